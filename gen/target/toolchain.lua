-- Finds out what the compiler can do. Nothing that it compiles is ever run.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local peers_in = require("gen.target.peers")
local selection = require("gen.target.select")
local system = require("gen.base.system")
local text = require("gen.base.text")
local triples = require("gen.target.triples")

local EMPTY_PROGRAM = "int main(void) { return 0; }"
local toolchain = {}

---@class Toolchain: Choice
---@field cc string like the flags, a piece of shell command
---@field cxx string
---@field ar string
---@field cflags string
---@field ldflags string
---@field hosted boolean whether the target has POSIX, and so gets shared libraries and the tools
---@field is_32_bit? boolean
---@field is_apple? boolean
---@field opencl_library? string
---@field has_check boolean the unit test library
---@field peers Peer[] those that can be built
---@field is_cross boolean
---@field ti? { root: string?, missing: string? } where the compiler is TI's; `missing` says why nothing can be built

---@param tools Toolchain
---@param flags string
---@param source string
---@return boolean succeeded
---@return string output
local function compile(tools, flags, source)
  -- From a file, as the build will: a wrapper around the compiler may not pass its input on.
  local command = 'd=$(mktemp -d) && { printf \'%%s\\n\' %s >"$d/probe.c" && %s %s "$d/probe.c" -o "$d/probe" %s; '
    .. 's=$?; rm -rf "$d"; exit $s; }'
  local freestanding = tools.hosted == false and " -ffreestanding" or ""
  return system.run(command:format(text.shell_word(source), tools.cc .. freestanding, tools.cflags, flags))
end

---@param output string
---@return string
local function first_error(output)
  return output:match("error: ([^\n]*)") or output:match("[^\n]*")
end

---Evaluates preprocessor conditions for the target.
---@param tools Toolchain
---@param conditions string[]
---@return table<string, boolean>
local function evaluate(tools, conditions)
  local source = list.map(conditions, function(condition, index)
    return text.format("#if $\nholds_$\n#endif", condition, index)
  end)
  local command = "printf '%%s\\n' %s | %s %s -E -x c -"
  local ran, output = system.run(command:format(text.shell_word(table.concat(source, "\n")), tools.cc, tools.cflags))
  if not ran then
    local compiler = (tools.cc .. " " .. tools.cflags):gsub(" $", "")
    failure.raise("the C compiler ($) does not work: $", compiler, first_error(output))
  end
  local holds = {}
  for index in output:gmatch("holds_(%d+)") do
    holds[conditions[tonumber(index)]] = true
  end
  return holds
end

---@param tools Toolchain
---@param wanted Isa[]
---@return string? reason why the compiler cannot build them all
local function try_isas(tools, wanted)
  local source = {}
  for _, isa in ipairs(wanted) do
    source[#source + 1] = isa.probe and isa:includes()
    source[#source + 1] = isa:attribute_definition()
    source[#source + 1] = text.format("void $(void *data);", isa.name)
    source[#source + 1] =
      text.format("$void $(void *data) { $ }", isa:function_attributes(), isa.name, isa.probe or "(void)data;")
  end
  local compiled, output = compile(tools, "-c", table.concat(source, "\n"))
  return not compiled and "the compiler refuses it: " .. first_error(output) or nil
end

---@param tools Toolchain
---@param config Config
---@param holds table<string, boolean>
---@return Choice
local function choose_isas(tools, config, holds)
  local function is_native(isa)
    return not isa.guard or holds[isa.guard]
  end
  -- The vendor headers take a while to compile, so one try serves all unless it fails.
  local some_refused = not config.core and try_isas(tools, list.filter(selection.candidates(config), is_native))
  return selection.choose(config, is_native, function(isa, is_named)
    local is_assumed = config.dispatch == "static" and not (config.target_core and selection.machine(config))
    if not isa.probe then
      return nil
    elseif is_assumed and not is_named and not holds[isa.enabled] then
      return "not enabled by CFLAGS"
    elseif isa.compilers and not holds[isa.compilers] then
      return isa.unmet or "the compiler is too old for it"
    end
    return some_refused and try_isas(tools, { isa }) or nil
  end)
end

---@param command string
---@param what string
---@param remedy string
local function need_program(command, what, remedy)
  if not system.run("set -- " .. command .. '; command -v "$1"') then
    failure.raise("$ ($) is not found; $", what, command, remedy)
  end
end

---TI's compiler is not probed, and may be absent: the sources are of use without it.
---@param config Config
---@return Toolchain
local function from_ti(config)
  local root = config.build.variables.CGT7X_ROOT
  local function program(name)
    return text.shell_word((root or "") .. "/bin/" .. name)
  end
  local cause = not root and "CGT7X_ROOT is not set"
    or not system.run("test -x " .. program("cl7x")) and text.format("CGT7X_ROOT ($) has no bin/cl7x", root)
  local remedy = "; set it to TI's C7000 compiler, or configure with --emulate to run on this machine"
  return {
    cc = program("cl7x"),
    cxx = config.build.variables.CXX or "c++",
    ar = program("ar7x"),
    cflags = config.build.variables.CFLAGS or "",
    ldflags = config.build.variables.LDFLAGS or "",
    hosted = false,
    has_check = false,
    is_cross = true,
    peers = {},
    ti = { root = root, missing = cause and cause .. remedy or nil },
  }
end

---@param config Config
---@param root string
---@return Toolchain
local function named_tools(config, root)
  local variables, host, wanted =
    config.build.variables, triples.machine_of(system.must("uname -m")), selection.machine(config)
  local core = config.target_core or {}
  local triple = config.triple
    or not variables.CC and (core.triple or wanted and wanted ~= host and triples.usual(wanted))
    or nil
  if triple and config.build.installs and not variables.CC then
    os.execute(text.shell_word(root .. "/gen/setup") .. " " .. text.shell_word("crossbuild:" .. triple))
  end
  if config.build.sysroot and not system.is_folder(config.build.sysroot) then
    failure.raise("--sysroot: $ is not a folder", config.build.sysroot)
  end
  if variables.PEERS and not system.is_folder(variables.PEERS) then
    failure.raise("PEERS: $ is not a folder", variables.PEERS)
  end
  local sysroot = config.build.sysroot and " " .. text.shell_word("--sysroot=" .. config.build.sysroot) or ""
  local cc, ar = variables.CC or "cc", nil
  if triple and not variables.CC then
    cc, ar = triples.compiler(triple)
  end
  local tools = {
    cc = cc .. sysroot,
    cxx = (variables.CXX or triple and triple .. "-g++" or "c++") .. sysroot,
    cflags = variables.CFLAGS or "",
    ldflags = variables.LDFLAGS or "",
  }
  local names_a_cpu = (tools.cc .. tools.cflags):find("%-mcpu=") or (tools.cc .. tools.cflags):find("%-march=")
  tools.cc = tools.cc .. (core.triple and not names_a_cpu and " " .. core.flags or "")
  need_program(tools.cc, "the C compiler", "set CC, or let --setup install one")
  local _, compiled_for = system.run(tools.cc .. " " .. tools.cflags .. " -dumpmachine")
  local prefix = (triple or compiled_for:match("^[%w_.-]*")) .. "-"
  tools.is_cross = triple ~= nil or triples.machine_of(compiled_for) ~= host
  tools.ar = variables.AR
    or ar
    or tools.is_cross and system.run("command -v " .. prefix .. "ar") and prefix .. "ar"
    or "ar"
  need_program(tools.ar, "the archiver", "set AR, or let --setup install one")
  return tools
end

---Some flags link an object that changes the floating-point mode of the whole process as soon as it is loaded.
---@param tools Toolchain
---@return string ldflags
local function without_float_start_up(tools)
  local exact = " -fno-fast-math -fno-unsafe-math-optimizations"
  -- Only a later -O undoes -Ofast.
  for _, undoing in ipairs({ "", exact, " -O3" .. exact }) do
    local _, commands = compile(tools, tools.ldflags .. undoing .. " -###", EMPTY_PROGRAM)
    if not commands:find("crtfastmath%.o") and not commands:find("crtprec%d+%.o") then
      return tools.ldflags .. undoing
    end
  end
  failure.raise(
    "a flag such as -mdaz-ftz or -mpc32 would change the floating-point mode of every program that "
      .. "loads the library; take it out of CC, CFLAGS and LDFLAGS"
  )
  return ""
end

---@param config Config
---@param root string
---@return Toolchain
---@return table<string, boolean> holds
local function from_the_system(config, root)
  local tools, apple, narrow = named_tools(config, root), "defined(__APPLE__)", "__SIZEOF_POINTER__ == 4"
  local hosted, check = "(defined(__unix__) || defined(__APPLE__)) && __STDC_HOSTED__", "__has_include(<check.h>)"
  local machine = selection.machine(config)
  local is_32_bit_arm_core = machine == "aarch64" and config.target_core and " || defined(__arm__)" or ""
  local right_machine = machine and text.format("defined(__$__) || defined(__$)$", machine, machine, is_32_bit_arm_core)
    or "1"
  local conditions = { hosted, apple, check, narrow, right_machine }
  for _, isa in ipairs(selection.candidates(config)) do
    conditions[#conditions + 1] = isa.guard
    conditions[#conditions + 1] = isa.enabled
    conditions[#conditions + 1] = isa.compilers
  end
  local peers = peers_in(config.build.variables.PEERS)
  local function has_library(peer)
    return peer.header and "__has_include(" .. peer.header .. ")" or "1"
  end
  local holds = evaluate(tools, list.flatten({ conditions, list.map(peers, has_library) }))
  local has_other_vectors = config.triple
    and not machine
    and list.filter(selection.candidates(config), function(isa)
      return holds[isa.guard]
    end)[1]
  if not holds[right_machine] or has_other_vectors then
    failure.raise("CC ($) does not compile for $; set it to a cross compiler, or unset it", tools.cc, config.target)
  end
  tools.hosted, tools.is_apple, tools.is_32_bit = holds[hosted] or false, holds[apple], holds[narrow]
  tools.opencl_library = tools.is_apple and "-framework OpenCL" or "-lOpenCL"
  tools.ldflags = without_float_start_up(tools)
  tools.has_check = not tools.is_cross and holds[check] and system.run("pkg-config --exists check") or false
  tools.peers = list.filter(peers, function(peer)
    return holds[has_library(peer)] and not ((tools.is_cross or config.core) and peer.header)
  end)

  local with_opencl = text.format("#include <$/cl.h>\n$", tools.is_apple and "OpenCL" or "CL", EMPTY_PROGRAM)
  if config.opencl and not compile(tools, tools.ldflags .. " " .. tools.opencl_library, with_opencl) then
    failure.raise("--opencl needs CL/cl.h and libOpenCL; --setup installs them")
  end
  if tools.hosted then
    local linked, output = compile(tools, (config.openmp and "-fopenmp " or "") .. tools.ldflags, EMPTY_PROGRAM)
    if not linked then
      local what = config.openmp and "a program with OpenMP" or "a program"
      failure.raise("$ cannot link $: $", tools.cc, what, first_error(output))
    end
  end
  return tools, holds
end

---@param root string
---@param config Config
---@return Toolchain
function toolchain.probe(root, config)
  need_program("ninja", "the build tool", "--setup installs it")
  local tools, holds = (config.core and not config.emulate and from_ti or from_the_system)(config, root)
  local choice = choose_isas(tools, config, holds or {})
  tools.isas, tools.native, tools.left_out = choice.isas, choice.native, choice.left_out
  return tools
end

return toolchain
