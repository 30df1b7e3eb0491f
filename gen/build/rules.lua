-- The commands of a build folder's toolchain.
local Ninja = require("gen.build.ninja")

local rules = {}

---@param build Build
local function rules_for_gcc(build)
  local ninja = build.ninja
  local is_elf = build.tools.hosted and not build.tools.is_apple
  local for_sharing = (build.tools.hosted and "-fvisibility=hidden " or "")
    .. (is_elf and "-fno-semantic-interposition " or "")
  -- The user's flags may have -fPIE. Firmware has no loader to fill in a table of addresses.
  local overriding = (build.tools.hosted and "-fPIC " or "") .. "-fno-fast-math"
  ninja:rule("cc", {
    command = "$cc -std=c11 -O2 -Wall -Wextra -Wvla "
      .. for_sharing
      .. "-ffunction-sections -fdata-sections $includes $flags $cflags "
      .. overriding
      .. " -MMD -MF $out.d -c $in -o $out",
    depfile = "$out.d",
    deps = "gcc",
    description = "compile $in",
  })
  ninja:rule("archive", { command = "rm -f $out && $ar rcs $out $in", description = "archive $out" })
  ninja:rule("link", { command = "$cc $cflags $ldflags $in $flags $libraries -o $out", description = "link $out" })
  ninja:rule("symlink", { command = "ln -sf $in $out", description = "link $out" })
  -- A peer's library may be another version than its plug-in knows, and that must not stop the build.
  ninja:rule("peer", {
    command = "$compiler -O2 -fPIC -shared -Iinclude $in $ldflags $flags -o $out 2>$out.log "
      .. "|| { echo $out is left out: see $out.log; : >$out; }",
    description = "plug-in $out",
  })
end

---Reassociating floats would change the bytes of qmul and of TW_ROUND_FP32.
---@param build Build
---@param root string
local function rules_for_cl7x(build, root)
  local ninja, compiler = build.ninja, "$cc " .. build.generation.config.core.flags
  ninja:rule("cc", {
    command = compiler .. " --c11 -O3 --fp_reassoc=off --gen_func_subsections=on $includes " .. Ninja.command({
      "-I" .. root .. "/include",
    }) .. " $flags $cflags --output_file=$out $in",
    description = "compile $in",
  })
  ninja:rule("archive", { command = "rm -f $out && $ar r $out $in", description = "archive $out" })
  ninja:rule("link", {
    command = compiler .. " $cflags --run_linker --rom_model $in $ldflags " .. Ninja.command({
      "--search_path=" .. root .. "/lib",
    }) .. " --library=libc.a --output_file=$out",
    description = "link $out",
  })
end

---@param build Build
function rules.write(build)
  local ninja, tools = build.ninja, build.tools
  local needed = (build.generation.config.openmp and " -fopenmp" or "")
    .. (build.generation.config.emulate and " -Wno-psabi" or "")
  ninja:bind({
    cc = Ninja.literal(tools.cc) .. needed,
    ar = Ninja.literal(tools.ar),
    cflags = Ninja.literal(tools.cflags),
    ldflags = Ninja.literal(tools.ldflags),
    libraries = build.generation.device
        and (tools.is_apple and "" or "-Wl,--as-needed ") .. tools.opencl_library .. " -pthread"
      or nil,
    includes = Ninja.command({ "-Iinclude", "-Igenerated", "-I" .. build:source("runtime") })
      .. (build.generation.device and " -DCL_TARGET_OPENCL_VERSION=120" or ""),
  }, "")
  if tools.ti then
    rules_for_cl7x(build, tools.ti.root or "")
  else
    rules_for_gcc(build)
  end
  ninja:rule("generate", { command = "$run", description = "generate $out", restat = "1" })
  ninja:rule("run", { command = "$run", description = "$out", pool = "console" })
  ninja.lines[#ninja.lines + 1] = ""
end

return rules
