-- The options of the generator's two programs, from which their parsers, their help and the manual page are made.
local argparse = require("argparse")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local ops = require("templates.ops")
local types = require("gen.lang.types")

local usage = {}

---@alias Program "configure"|"tilewright"

---@class Option
---@field name string
---@field value? string absent for a flag
---@field help string
---@field repeats? boolean
---@field only? Program

usage.SUMMARY = {
  configure = "Generates Tilewright's kernels and a ninja build for them.",
  tilewright = "Writes Tilewright's matrix kernels and their runtime as one C file and its header.",
}

usage.EXTRAS = { "selftest", "cblas", "mmalib" }

local ISAS = table.concat(isas.names, ", ")

---@type Option[]
local OPTIONS = {
  { name = "--output", value = "DIR", only = "tilewright", help = "Where to write. Default: the current folder." },
  {
    name = "--target",
    value = "TRIPLE|CORE",
    only = "configure",
    help = "Build for that machine: with its gcc unless CC is set, or for a C7x with CGT7X_ROOT's cl7x.",
  },
  {
    name = "--target",
    value = "TRIPLE|CORE",
    only = "tilewright",
    help = "For one architecture, or for one core such as cortex-a53 or c7100. Default: for every CPU together.",
  },
  { name = "--emulate", help = "Make a C7x target for this machine, against an emulator." },
  { name = "--isa", value = "LIST", repeats = true, help = "Of " .. ISAS .. "; or all. Default: all of the target's." },
  { name = "--ops", value = "LIST", repeats = true, help = "Default: " .. table.concat(list.names(ops), ", ") .. "." },
  {
    name = "--types",
    value = "LIST",
    repeats = true,
    help = "Default: " .. table.concat(list.names(types.public), ", ") .. ".",
  },
  {
    name = "--blocks",
    value = "[OP:]ISA:TYPE:SIZE,...",
    repeats = true,
    help = "Register blocks in place of the defaults, such as avx2:f32:4x24.",
  },
  { name = "--dispatch", value = "runtime|static", help = "Detect the CPU's ISAs (the default), or assume them." },
  { name = "--small", help = "Less code for matmul, which is slower on thin and ragged shapes." },
  { name = "--opencl", help = "Add OpenCL kernels, and tilewright_opencl.h." },
  { name = "--openmp", help = "Add tw_run_parallel." },
  { name = "--spec", value = "FILE", repeats = true, help = "Add the fixed-shape kernels that a Lua table lists." },
  { name = "--spec-only", help = "Generate only the fixed-shape kernels." },
  {
    name = "--model",
    value = "[NAME=]FILE",
    repeats = true,
    help = "Compile a .tflite model into the function tw_NAME. Without --ops, there are then no plans.",
  },
  { name = "--tuning", value = "FILE", help = "Take blocks and model parameters from what `ninja tune` wrote." },
  { name = "--core", value = "NAME", help = "Choose kernels and blocks for this core, and estimate for it." },
  {
    name = "--namespace",
    value = "NAME",
    help = "In the bundle, put NAME_ in the place of tw_ and TW_, and call the files NAME.c and NAME.h.",
  },
  {
    name = "--bundle-with",
    value = "LIST",
    repeats = true,
    help = "Add to the bundle: selftest, a program that tests every kernel; cblas or mmalib, those libraries' names.",
  },
  {
    name = "--cases",
    value = "FILE|DIR",
    repeats = true,
    help = "Compile case files into tw-check and the self-test.",
  },
  { name = "--sysroot", value = "DIR", only = "configure", help = "Pass it to the compilers." },
  { name = "--builddir", value = "DIR", only = "configure", help = "Default: out/host, or out/TARGET." },
  {
    name = "--prefix",
    value = "DIR",
    only = "configure",
    help = "Where `ninja install` installs. Default: /usr/local.",
  },
  {
    name = "--libdir",
    value = "DIR",
    only = "configure",
    help = "For the libraries, within the prefix. Default: lib.",
  },
  { name = "--setup", only = "configure", help = "Install missing packages with apt first." },
  { name = "--version", help = "Print the version." },
}

---@param program Program
---@return Option[]
function usage.options(program)
  return list.filter(OPTIONS, function(option)
    return (option.only or program) == program
  end)
end

---@param program Program
---@return table
function usage.parser(program)
  local parser = argparse(program, usage.SUMMARY[program])
  parser:help_max_width(100):usage_max_width(100)
  if program == "configure" then
    parser
      :argument("variables", "CC, CXX, CFLAGS, LDFLAGS, AR, CGT7X_ROOT or PEERS, if not from the environment.")
      :argname("NAME=VALUE")
      :args("*")
    parser:flag("--regenerating"):hidden(true)
  end
  for _, option in ipairs(usage.options(program)) do
    if option.value then
      parser:option(option.name, option.help):argname(option.value):count(option.repeats and "*" or "0-1")
    else
      parser:flag(option.name, option.help)
    end
  end
  return parser
end

return usage
