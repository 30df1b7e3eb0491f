-- Reads spec files (docs/spec.md has the format) into fixed-shape functions.
local Descriptor = require("templates.problem.descriptor")
local Entry = require("gen.input.entry")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local ops = require("templates.ops")
local read_steps = require("gen.input.steps")
local sandbox = require("gen.input.sandbox")
local text = require("gen.base.text")

local spec = {}

spec.OP_ALIASES = { requantise = "requantize" }

local VERSION, MOST_KERNELS, LONGEST_NAME = 1, 10000, 48
spec.LONGEST_NAME = LONGEST_NAME

---One entry of a spec: a problem, and the function that solves it.
---@class FixedFunction: FixedProblem
---@field name string
---@field symbol string
---@field place string
---@field number integer among the build's, from 1
---@field kernels FixedKernel[] best first
---@field on_device? boolean

---@param entry Entry
---@return string
local function read_name(entry)
  local name = entry:get("name")
  entry:expect("name", type(name) == "string" and name:find("^[A-Za-z_][A-Za-z0-9_]*$") ~= nil, "a C identifier")
  entry:expect("name", #name <= LONGEST_NAME, text.format("within $ characters", LONGEST_NAME))
  return name
end

---Reads all of an entry but its name.
---@param entry Entry
---@param fixed table with a name and a symbol
---@param private_ops? Op[] that it may name beside the public ones
---@return FixedFunction
function spec.read_function(entry, fixed, private_ops)
  local choices = list.flatten({ ops, private_ops })
  fixed.steps, fixed.following = {}, {}
  fixed.op = assert(list.named(choices, entry:choice("op", list.names(choices), nil, spec.OP_ALIASES)))
  fixed.type = entry:type("type", fixed.op.types, #fixed.op.types == 1 and fixed.op.types[1] or nil)
  fixed.batch, fixed.has_workspace = operand.free_size(entry, fixed, "batch", 1), entry:flag("workspace")
  fixed.descriptor = Descriptor.new(fixed.op)
  fixed.op.fixed.read(entry, fixed, function(flow)
    return read_steps(entry, fixed, flow)
  end)
  fixed.out = fixed.parameters[#fixed.parameters]
  return fixed
end

---The lines on which each name is written out.
---@param source string
---@return table<string, integer[]>
local function lines_of_names(source)
  local found, number = {}, 0
  for line in (source .. "\n"):gmatch("([^\n]*)\n") do
    number = number + 1
    for _, name in line:gmatch("%f[%w]name ?= ?([\"'])([^\"']*)%1") do
      found[name] = found[name] or {}
      found[name][#found[name] + 1] = number
    end
  end
  return found
end

---@param file Entry
function spec.read_version(file)
  local version = file:integer("version", 1, 2 ^ 31, VERSION)
  if version > VERSION then
    failure.raise("version $ is from a later release; this one reads up to $", version, VERSION)
  end
end

---@param path string
---@param prefix? string of the functions' names
---@return FixedFunction[]
function spec.load(path, prefix)
  local content, source = sandbox(path)
  local entries = Entry.read(path, content, function(file)
    spec.read_version(file)
    file:get("kernels")
    return file:list("kernels", MOST_KERNELS)
  end)
  if #entries == 0 then
    failure.raise("$ lists no kernel", path)
  end
  local lines, seen = lines_of_names(source), {}
  return list.map(entries, function(given, index)
    local name = type(given) == "table" and type(given.name) == "string" and given.name or nil
    seen[name or ""] = (seen[name or ""] or 0) + 1
    local line = (lines[name] or {})[seen[name or ""]]
    local label = name and " (" .. Entry.show(name) .. ")" or ""
    local place = text.format("$$: kernel $$", path, line and ":" .. line or "", index, label)
    local fixed = Entry.read(place, given, function(entry)
      return spec.read_function(entry, { name = read_name(entry), symbol = (prefix or "tw_") .. read_name(entry) })
    end)
    fixed.place = place
    return fixed
  end)
end

return spec
