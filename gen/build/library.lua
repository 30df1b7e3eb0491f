-- The static and shared libraries, and the bundle.
local Ninja = require("gen.build.ninja")
local bundle = require("gen.bundle")
local list = require("gen.base.list")
local options = require("gen.input.options")
local origin = require("gen.emit.origin")
local sources = require("gen.emit.sources")
local system = require("gen.base.system")
local text = require("gen.base.text")

local library = {}

---@param build Build
---@param source string
---@return string?
local function flags_for(build, source)
  local small = build.generation.config.small
  local flags = list.flatten({
    { not build.tools.hosted and "-ffreestanding" or nil },
    { small and "-fno-asynchronous-unwind-tables -fno-unwind-tables" or nil },
    { small and not sources.is_for_speed(build.generation, source) and "-Os" or nil },
  })
  return not build.tools.ti and flags[1] and table.concat(flags, " ") or nil
end

---@param build Build
---@param made Sources
---@return string[] objects
function library.static(build, made)
  local mmalib = build.generation.config.spec_only and {} or build:sources_in("runtime/compat/mmalib", ".c")
  local objects = list.map(list.flatten({ build:located(made.library), mmalib }), function(source)
    return build:compile({ source }, flags_for(build, source))[1]
  end)
  local archive = build.ninja:build("libtilewright.a", "archive", objects)
  build.library = list.flatten({ build:compile(build:located(made.for_tools)), { archive } })
  return objects
end

---The `tilewright` command makes the bundle, for the ISAs that configure chose.
---@param build Build
function library.bundle(build)
  local config = setmetatable({ isas = list.names(build.generation.isas) }, { __index = build.generation.config })
  local command =
    { "env", "LUA=" .. (config.build.variables.LUA or ""), build:source("gen/tilewright"), "--output=bundle" }
  local outputs = text.each("bundle/$", bundle.paths(config))
  local joined = list.map(system.files_under(build.generation.root, bundle.FOLDERS, "*.[ch]"), function(path)
    return build:watch(build:source(path))
  end)
  local first = table.remove(outputs, 1)
  build.ninja:build(first, "generate", list.flatten({ build:inputs(), build.generation.case_files, joined }), {
    also_makes = outputs,
    variables = { run = Ninja.command(list.flatten({ command, options.spell_for_bundle(config) })) },
  })
  build.ninja:build("bundle", "phony", { first })
end

---The generated kernels as C++, against TI's host emulation.
---@param build Build
---@param paths string[]
function library.typecheck(build, paths)
  local root, core = build.generation.config.build.variables.CGT7X_ROOT, assert(build.generation.config.core)
  local kernels = list.matching(paths, "_c7x%.c$")
  local flags = " -x c++ -std=c++14 -fsyntax-only -fno-strict-aliasing -Werror=overflow "
  local emulation = (root or "") .. "/host_emulation/include/" .. core.emulation
  -- Our own include/ comes last, so that the emulator's c7x.h there does not hide TI's.
  local search = { "-Igenerated", "-I" .. build:source("runtime"), "-isystem", emulation, "-idirafter", "include" }
  local check = Ninja.literal(build.tools.cxx) .. flags .. Ninja.command(list.flatten({ search, kernels }))
  local cause = not root and "typecheck needs CGT7X_ROOT; set it, and configure again"
    or #kernels == 0 and "typecheck: this build has no C7x kernel"
  build.ninja:build("typecheck", "run", {}, { variables = { run = cause and Ninja.failing(cause) or check } })
end

---@param tools Toolchain
---@param name string
---@param version? string
---@return string
function library.shared_name(tools, name, version)
  local suffix = version and "." .. version or ""
  return tools.is_apple and name .. suffix .. ".dylib" or name .. ".so" .. suffix
end

---Links a shared library under its whole version, and gives it its two shorter names.
---@param build Build
---@param name string
---@param inputs string[][]
---@param flags string
---@return string[]
local function versioned(build, name, inputs, flags)
  local tools, version, numbers = build.tools, origin.version(build.generation.root)
  local soname = library.shared_name(tools, name, numbers[1])
  local naming = tools.is_apple and "-dynamiclib -Wl,-install_name,@rpath/" .. soname .. ",-current_version," .. version
    or "-fPIC -shared -Wl,-soname," .. soname
  local file = build:link(library.shared_name(tools, name, version), inputs, naming .. flags)
  return {
    file,
    build.ninja:build(soname, "symlink", { file }),
    build.ninja:build(library.shared_name(tools, name), "symlink", { soname }),
  }
end

---@param build Build
---@param objects string[]
---@return string[]
function library.shared(build, objects)
  local made = versioned(build, "libtilewright", { objects }, "")
  if #build.generation.cblas_types == 0 then
    return made
  end
  local own = build:compile(build:sources_in("runtime/compat/cblas", ".c"))
  -- It exports BLAS's names alone.
  local flags = build.tools.is_apple and " '-Wl,-unexported_symbol,_tw_*,-dead_strip'"
    or " -Wl,--exclude-libs,ALL,--gc-sections"
  return list.flatten({ made, versioned(build, "libtilewright-cblas", { own, { "libtilewright.a" } }, flags) })
end

return library
