-- Turns configure's command line into a Config.
local argparse = require("argparse")
local cores = require("gen.cores")
local failure = require("gen.failure")
local isas = require("gen.isa")
local list = require("gen.list")
local ops = require("templates")
local types = require("gen.types")

local options = {}

local VARIABLES = { "CC", "CXX", "CFLAGS", "LDFLAGS", "AR", "LUA", "CGT7X_ROOT" }
local LARGEST_BLOCK_SIDE = 1024

---@class BlockChoice
---@field text? string as it was typed, unless it is from a tuning file
---@field place string
---@field op Op
---@field isa string
---@field type string
---@field block Block

---@class Config
---@field target? string
---@field core? Core if that is what the target names
---@field emulate boolean
---@field isas? string[] if the user named them
---@field ops Op[]
---@field types string[]
---@field blocks BlockChoice[]
---@field dispatch "runtime"|"static"
---@field opencl boolean
---@field openmp boolean
---@field cases string[]
---@field specs string[]
---@field spec_only boolean
---@field tuning_file? string
---@field core_name? string to plan for
---@field orders Order[] these three once gen/inputs.lua has read the files
---@field tuning Tuning
---@field preferred_core? Core
---@field builddir? string
---@field variables table<string, string>
---@field regenerating boolean

---@return table
local function new_parser()
  local parser = argparse("configure", "Generates Tilewright's kernels and a ninja build for them.")
  parser:help_max_width(100):usage_max_width(100)
  parser
    :argument("variables", "CC, CXX, CFLAGS, LDFLAGS, AR or CGT7X_ROOT, if not from the environment.")
    :argname("NAME=VALUE")
    :args("*")
  parser
    :option("--target", "Cross-compile: with TRIPLE-gcc unless CC is set, or for a C7x with CGT7X_ROOT's cl7x.")
    :argname("TRIPLE|" .. table.concat(list.names(cores.c7x), "|"))
  parser:flag("--emulate", "Build a C7x target for this machine, against an emulator.")
  parser
    :option("--isa", "Default: all that the compiler has, of " .. table.concat(isas.names, ", "))
    :argname("LIST")
    :count("*")
  parser:option("--ops", "Default: " .. table.concat(list.names(ops), ", ")):argname("LIST"):count("*")
  parser:option("--types", "Default: " .. table.concat(list.names(types.public), ", ")):argname("LIST"):count("*")
  parser
    :option("--blocks", "In place of the default blocks, as avx2:f32:4x24.")
    :argname("[OP:]ISA:TYPE:SIZE,...")
    :count("*")
  parser:option("--dispatch", "Detect the CPU's ISAs, or assume them."):argname("runtime|static"):default("runtime")
  parser:flag("--opencl", "Add OpenCL kernels, and tilewright_opencl.h.")
  parser:flag("--openmp", "Add tw_run_parallel.")
  parser:option("--spec", "Add the kernels of fixed shapes that a Lua table lists."):argname("FILE"):count("*")
  parser:flag("--spec-only", "Build nothing but those.")
  parser:option("--tuning", "Take blocks and timings from what `ninja tune` wrote."):argname("FILE")
  parser:option("--core", "Choose kernels and blocks for this core, and estimate for it."):argname("NAME")
  parser:option("--cases", "Compile case files into tw-check."):argname("FILE|DIR"):count("*")
  parser:option("--builddir", "Default: out/host, or out/TARGET."):argname("DIR")
  parser:flag("--setup", "Install missing packages with apt first.")
  parser:flag("--regenerating"):hidden(true)
  return parser
end

---The items of a comma-separated option, which may be repeated.
---@param option string
---@param values string[]
---@return string[]
local function items(option, values)
  local found = {}
  for item in table.concat(values, ","):lower():gmatch("[^,%s]+") do
    found[#found + 1] = item
  end
  if #values > 0 and #found == 0 then
    failure.raise("$ is empty; give a comma-separated list, or leave the option out", option)
  end
  return list.unique(found)
end

---The chosen names, in the order of `choices`; nil if the option is absent.
---@param option string
---@param what string
---@param values string[]
---@param choices string[]
---@return string[]?
local function subset(option, what, values, choices)
  local chosen = items(option, values)
  for _, name in ipairs(chosen) do
    failure.unless_among(what, name, choices)
  end
  return #chosen > 0 and list.filter(choices, function(name)
    return list.has(chosen, name)
  end) or nil
end

---@param op Op
---@param size string
---@return Block
local function parse_size(op, size)
  local block, sides = { rows = 1, cols = 1 }, { size:match("^" .. op.block_form:gsub("%u+", "(%%d+)") .. "$") }
  if #sides == 0 then
    failure.raise("the size of a $ block is $, not '$'", op.name, op.block_form, size)
  end
  for side in op.block_form:gmatch("%u+") do
    local digits = table.remove(sides, 1)
    if tonumber(digits) < 1 or tonumber(digits) > LARGEST_BLOCK_SIDE then
      failure.raise("$ is not from 1 to $", digits, LARGEST_BLOCK_SIDE)
    end
    block[side == "ROWS" and "rows" or "cols"] = tonumber(digits)
  end
  return block
end

---@param config Config
---@param item string
---@return BlockChoice
local function parse_block(config, item)
  local fields = {}
  for field in (item .. ":"):gmatch("([^:]*):") do
    fields[#fields + 1] = field
  end
  if #fields == 3 then
    table.insert(fields, 1, "matmul")
  end
  if #fields ~= 4 then
    failure.raise("a block is [OP:]ISA:TYPE:SIZE, such as avx2:f32:6x16")
  end
  failure.unless_among("op", fields[1], list.names(ops))
  failure.unless_among("ISA", fields[2], list.flatten({ isas.names, { "opencl" } }))
  if fields[2] == "opencl" and not (config.opencl and fields[1] == "matmul" and fields[3] ~= "s32") then
    failure.raise("OpenCL blocks need --opencl, and are for matmul of any type but s32")
  end
  local op = list.named(config.spec_only and ops or config.ops, fields[1])
    or failure.raise("--ops leaves out $", fields[1]) --[[@as Op]]
  failure.unless_among(op.name .. " type", fields[3], op.types)
  if not list.has(config.types, fields[3]) then
    failure.raise("--types leaves out $", fields[3])
  end
  return {
    text = item,
    place = "--blocks=" .. item,
    op = op,
    isa = fields[2],
    type = fields[3],
    block = parse_size(op, fields[4]),
  }
end

---@param assignments string[]
---@param getenv fun(name: string): string?
---@return table<string, string>
local function read_variables(assignments, getenv)
  local variables = {}
  for _, name in ipairs(VARIABLES) do
    variables[name] = getenv(name)
  end
  for _, assignment in ipairs(assignments) do
    local name, content = assignment:match("^([%w_]+)=(.*)$")
    if not name then
      failure.raise("'$' is neither an option nor NAME=VALUE; see --help", assignment)
    end
    failure.unless_among("variable", name, VARIABLES)
    variables[name] = content
  end
  for _, name in ipairs(VARIABLES) do
    variables[name] = (variables[name] or ""):find("%S") and variables[name]:gsub("[\r\n]", " ") or nil
  end
  return variables
end

---@param arguments string[]
---@param getenv fun(name: string): string?
---@return Config
function options.parse(arguments, getenv)
  local parser = new_parser()
  local parsed, given = parser:pparse(arguments)
  if not parsed then
    local known = {}
    for option in parser:get_usage():gmatch("%[(%-%-[%a-]+)") do
      known[#known + 1] = option
    end
    failure.raise("$; the options are $", given:match("[^\n]*"), table.concat(known, ", "))
  end
  failure.unless_among("--dispatch", given.dispatch, { "runtime", "static" })
  local core, core_names =
    list.named(cores.c7x, (given.target or ""):lower()), table.concat(list.names(cores.c7x), ", ")
  if given.target and not core and not given.target:match("^%w[%w_.]*%-[%w_.-]+$") then
    failure.raise("--target is a triple such as aarch64-linux-gnu, or one of $; not '$'", core_names, given.target)
  end
  if given.emulate and not core then
    failure.raise("--emulate needs a --target of $", core_names)
  end
  if core and (given.opencl or given.openmp and not given.emulate) then
    failure.raise("$ has no $", core.name, given.opencl and "OpenCL" or "OpenMP")
  end
  for _, option in ipairs({ "builddir", "cases", "spec", "tuning" }) do
    if given[option] == "" or type(given[option]) == "table" and list.has(given[option], "") then
      failure.raise("--$ is empty", option)
    end
  end
  if given.spec_only and (#given.spec == 0 or #given.ops + #given.types > 0 or given.openmp) then
    failure.raise("--spec-only needs a --spec, and goes with none of --ops, --types and --openmp")
  end
  local op_names = subset("--ops", "op", given.ops, list.names(ops)) or list.names(ops)
  local type_names = list.names(types.public)
  local config = {
    target = core and core.name or given.target,
    core = core,
    emulate = given.emulate or false,
    isas = subset("--isa", "ISA", given.isa, isas.names),
    ops = list.filter(ops, function(op)
      return list.has(op_names, op.name) and not given.spec_only
    end),
    types = subset("--types", "type", given.types, type_names) or type_names,
    dispatch = given.dispatch,
    opencl = given.opencl or false,
    openmp = given.openmp or false,
    cases = given.cases,
    specs = list.unique(given.spec),
    spec_only = given.spec_only or false,
    tuning_file = given.tuning,
    core_name = given.core and given.core:lower(),
    builddir = given.builddir,
    variables = read_variables(given.variables, getenv),
    regenerating = given.regenerating or false,
  }
  config.blocks = list.map(items("--blocks", given.blocks), function(item)
    return failure.at("--blocks=" .. item, function()
      return parse_block(config, item)
    end)
  end)
  return config
end

---The options that choose what is generated: all but the cases, the build folder and the tools.
---@param config Config
---@param spell_path? fun(path: string): string
---@return string[]
function options.spell(config, spell_path)
  local words = {}
  local function add(option, values, wanted)
    words[#words + 1] = wanted and option .. "=" .. table.concat(values, ",") or nil
  end
  add("--target", { config.target }, config.target)
  words[#words + 1] = config.emulate and "--emulate" or nil
  add("--isa", config.isas, config.isas)
  add("--ops", list.names(config.ops), #config.ops < #ops and not config.spec_only)
  add("--types", config.types, #config.types < #types.public)
  add(
    "--blocks",
    list.map(config.blocks, function(choice)
      return choice.text
    end),
    #config.blocks > 0
  )
  add("--dispatch", { config.dispatch }, config.dispatch ~= "runtime")
  words[#words + 1] = config.opencl and "--opencl" or nil
  words[#words + 1] = config.openmp and "--openmp" or nil
  for _, path in ipairs(config.specs) do
    add("--spec", { (spell_path or tostring)(path) }, true)
  end
  words[#words + 1] = config.spec_only and "--spec-only" or nil
  add("--tuning", { config.tuning_file and (spell_path or tostring)(config.tuning_file) }, config.tuning_file)
  add("--core", { config.core_name }, config.core_name)
  return words
end

---@param config Config
---@return string[] NAME=VALUE for every variable, so that a later environment changes nothing
function options.assignments(config)
  return list.map(VARIABLES, function(name)
    return name .. "=" .. (config.variables[name] or "")
  end)
end

return options
