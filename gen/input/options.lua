-- Turns a command line into Options, and back.
local failure = require("gen.base.failure")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local ops = require("templates.ops")
local spec = require("gen.input.spec")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local usage = require("gen.input.usage")

local options = {}

local VARIABLES = { "CC", "CXX", "CFLAGS", "LDFLAGS", "AR", "LUA", "CGT7X_ROOT", "PEERS" }
local LARGEST_BLOCK_SIDE, LONGEST_NAMESPACE = 1024, 24

---@class BlockChoice
---@field text? string as it was typed, unless it is from a tuning file
---@field place string
---@field op Op
---@field isa string
---@field type string
---@field block Block

---@class ModelChoice
---@field name string
---@field path string

---How a build folder is set up.
---@class BuildOptions
---@field builddir? string
---@field sysroot? string
---@field prefix string
---@field libdir string
---@field variables table<string, string>
---@field installs boolean whether to install missing packages
---@field regenerating boolean

---@class BundleOptions
---@field namespace? string
---@field extras string[] of usage.EXTRAS
---@field output string

---What to generate, as the command line says it.
---@class Options
---@field target? string
---@field emulate boolean
---@field isas? string[] if the user named them
---@field ops Op[]
---@field names_ops boolean
---@field types string[]
---@field blocks BlockChoice[]
---@field dispatch "runtime"|"static"
---@field small boolean
---@field opencl boolean
---@field openmp boolean
---@field cases string[]
---@field specs string[]
---@field models ModelChoice[]
---@field spec_only boolean if there are no plans, and only the functions of the specs and the models
---@field tuning_file? string
---@field core_name? string to plan for
---@field build BuildOptions
---@field bundle BundleOptions
---@field tells_version boolean

---The items of a comma-separated option, which may be repeated.
---@param option string
---@param values string[]
---@return string[]
local function items(option, values)
  local found = text.matches(table.concat(values, ","):lower(), "[^,%s]+")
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
---@param aliases? table<string, string>
---@return string[]?
local function subset(option, what, values, choices, aliases)
  local chosen = list.map(items(option, values), function(name)
    return (aliases or {})[name] or name
  end)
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
  local block, sides = { rows = 1, cols = 1 }, { size:match("^" .. op.block_syntax:gsub("%u+", "(%%d+)") .. "$") }
  if #sides == 0 then
    failure.raise("the size of a $ block is $, not '$'", op.name, op.block_syntax, size)
  end
  for side in op.block_syntax:gmatch("%u+") do
    local digits = table.remove(sides, 1)
    if tonumber(digits) < 1 or tonumber(digits) > LARGEST_BLOCK_SIDE then
      failure.raise("$ is not from 1 to $", digits, LARGEST_BLOCK_SIDE)
    end
    block[side == "ROWS" and "rows" or "cols"] = tonumber(digits)
  end
  return block
end

---@param config Options
---@param item string
---@return BlockChoice
local function parse_block(config, item)
  local fields = text.matches(item .. ":", "([^:]*):")
  if #fields == 3 then
    table.insert(fields, 1, "matmul")
  end
  if #fields ~= 4 then
    failure.raise("a block is [OP:]ISA:TYPE:SIZE, such as avx2:f32:6x16")
  end
  fields[3] = types.canonical(fields[3])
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
  local block = parse_size(op, fields[4])
  return { text = item, place = "--blocks=" .. item, op = op, isa = fields[2], type = fields[3], block = block }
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

---@param given? string
---@return string?
local function read_namespace(given)
  local name = given and given:gsub("_+$", "")
  if name and (not name:find("^%a[%w_]*$") or #name > LONGEST_NAMESPACE) then
    local message = "--namespace is a letter and then letters, digits or _, up to $ in all; not '$'"
    failure.raise(message, LONGEST_NAMESPACE, given or "")
  end
  return name
end

---A shell leaves the ~ of --option=~/path as it is.
---@param option string
---@param path string
---@param getenv fun(name: string): string?
---@return string
local function read_path(option, path, getenv)
  if path == "" then
    failure.raise("--$ is empty", option)
  end
  if path ~= "~" and not path:find("^~/") then
    return path
  end
  return (getenv("HOME") or failure.raise("--$=$ needs HOME to be set", option, path)) .. path:sub(2)
end

---@param given string
---@param getenv fun(name: string): string?
---@return ModelChoice
local function read_model(given, getenv)
  local name, path = given:match("^([%w_]+)=(.*)$")
  path = read_path("model", path or given, getenv)
  name = name or path:match("[^/]*$"):gsub("%.%a+$", ""):gsub("[^%w]+", "_"):match("^_*(.-)_*$")
  if name == "" or #name > spec.LONGEST_NAME then
    local message = "--model=$: the name of a model has 1 to $ letters, digits or _; give one as --model=NAME=FILE"
    failure.raise(message, given, spec.LONGEST_NAME)
  end
  return { name = name, path = path }
end

---@param values string[]
---@return string[]?
local function read_isas(values)
  local named = subset("--isa", "ISA", values, list.flatten({ isas.names, { "all" } }))
  return named and list.has(named, "all") and subset("--isa", "ISA", isas.by_preference, isas.names) or named
end

---@param arguments string[]
---@param getenv fun(name: string): string?
---@param program? Program configure by default
---@return Options
function options.parse(arguments, getenv, program)
  local parsed, given = usage.parser(program or "configure"):pparse(arguments)
  if not parsed then
    local known = list.names(usage.options(program or "configure"))
    failure.raise("$; the options are $", given:match("[^\n]*"), table.concat(known, ", "))
  end
  given.dispatch = given.dispatch or "runtime"
  failure.unless_among("--dispatch", given.dispatch, { "runtime", "static" })
  for _, option in ipairs({ "builddir", "cases", "spec", "tuning", "output", "sysroot", "prefix", "libdir" }) do
    local function read(path)
      return read_path(option, path, getenv)
    end
    given[option] = type(given[option]) == "table" and list.map(given[option], read)
      or given[option] and read(given[option])
  end
  local prefix = (given.prefix or "/usr/local"):gsub("/*$", "/", 1)
  if given.libdir and given.libdir:sub(1, #prefix) == prefix and #given.libdir > #prefix then
    given.libdir = given.libdir:sub(#prefix + 1)
  end
  if given.spec_only and (#given.spec + #given.model == 0 or #given.ops + #given.types > 0 or given.openmp) then
    failure.raise("--spec-only needs a --spec, and goes with none of --ops, --types and --openmp")
  end
  given.spec_only = given.spec_only or #given.model > 0 and #given.ops == 0
  if given.spec_only and (#given.types > 0 or given.openmp) then
    failure.raise("--types and --openmp are for plans, which --model leaves out unless --ops is given")
  end
  if given.libdir and (given.libdir:find("^/") or ("/" .. given.libdir .. "/"):find("/%.%.?/")) then
    failure.raise("--libdir is a plain path within the prefix, such as lib64; not '$'", given.libdir)
  end
  local op_names = subset("--ops", "op", given.ops, list.names(ops), spec.OP_ALIASES) or list.names(ops)
  local type_names = list.names(types.public)
  local config = {
    target = given.target,
    emulate = given.emulate or false,
    isas = read_isas(given.isa),
    ops = list.filter(ops, function(op)
      return list.has(op_names, op.name) and not given.spec_only
    end),
    names_ops = #given.ops > 0,
    types = subset("--types", "type", given.types, type_names, types.aliases) or type_names,
    dispatch = given.dispatch,
    small = given.small or false,
    opencl = given.opencl or false,
    openmp = given.openmp or false,
    cases = given.cases,
    specs = list.unique(given.spec),
    models = list.map(list.unique(given.model), function(model)
      return read_model(model, getenv)
    end),
    spec_only = given.spec_only,
    tuning_file = given.tuning,
    core_name = given.core and given.core:lower(),
    bundle = {
      namespace = read_namespace(given.namespace),
      extras = subset("--bundle-with", "part of a bundle", given.bundle_with, usage.EXTRAS) or {},
      output = given.output or ".",
    },
    build = {
      builddir = given.builddir,
      sysroot = given.sysroot,
      prefix = given.prefix or "/usr/local",
      libdir = given.libdir or "lib",
      variables = read_variables(given.variables or {}, getenv),
      installs = given.setup or false,
      regenerating = given.regenerating or false,
    },
    tells_version = given.version or false,
  }
  for _, extra in ipairs({ "cblas", "mmalib" }) do
    if list.has(config.bundle.extras, extra) and config.spec_only then
      local cause = config.models[1] and "--model leaves out unless --ops is given" or "--spec-only leaves out"
      failure.raise("--bundle-with=$ needs plans, which $", extra, cause)
    end
  end
  config.blocks = list.map(items("--blocks", given.blocks), function(item)
    return failure.at("--blocks=" .. item, function()
      return parse_block(config, item)
    end)
  end)
  return config
end

---The options that choose what is generated: all but the cases, the folders and the tools.
---@param config Options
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
  add("--ops", list.names(config.ops), (#config.ops < #ops or config.models[1]) and not config.spec_only)
  add("--types", config.types, #config.types < #types.public)
  add("--blocks", list.pluck(config.blocks, "text"), #config.blocks > 0)
  add("--dispatch", { config.dispatch }, config.dispatch ~= "runtime")
  words[#words + 1] = config.small and "--small" or nil
  words[#words + 1] = config.opencl and "--opencl" or nil
  words[#words + 1] = config.openmp and "--openmp" or nil
  for _, path in ipairs(config.specs) do
    add("--spec", { (spell_path or tostring)(path) }, true)
  end
  for _, model in ipairs(config.models) do
    add("--model", { model.name .. "=" .. (spell_path or tostring)(model.path) }, true)
  end
  words[#words + 1] = config.spec_only and not config.models[1] and "--spec-only" or nil
  add("--tuning", { config.tuning_file and (spell_path or tostring)(config.tuning_file) }, config.tuning_file)
  add("--core", { config.core_name }, config.core_name)
  return words
end

---The same, followed by the options that shape a bundle.
---@param config Options
---@param spell_path? fun(path: string): string
---@return string[]
function options.spell_for_bundle(config, spell_path)
  local words = options.spell(config, spell_path)
  words[#words + 1] = config.bundle.namespace and "--namespace=" .. config.bundle.namespace
  words[#words + 1] = config.bundle.extras[1] and "--bundle-with=" .. table.concat(config.bundle.extras, ",")
  for _, place in ipairs(list.has(config.bundle.extras, "selftest") and config.cases or {}) do
    words[#words + 1] = "--cases=" .. (spell_path or tostring)(place)
  end
  return words
end

---@param config Options
---@return string[] NAME=VALUE for every variable, so that a later environment changes nothing
function options.assignments(config)
  return list.map(VARIABLES, function(name)
    return name .. "=" .. (config.build.variables[name] or "")
  end)
end

return options
