-- The steps of the epilogue that a spec's entry can list after its matmul.
local Descriptor = require("templates.problem.descriptor")
local Entry = require("gen.input.entry")
local chain = require("templates.epilogue.chain")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local ops = require("templates.ops")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local MOST_STEPS = 16

---A clamp has no descriptor of its own, and borrows that of requantize.
---@param flow Flow
---@param min? number
---@param max? number
---@return Step
local function clamp_between(flow, min, max)
  local descriptor = Descriptor.new(assert(list.named(ops, "requantize")))
  descriptor.values, descriptor.tensors = { min = min, max = max }, { out = { type = flow.type } }
  local limits = { min = min and types.literal(flow.type, min), max = max and types.literal(flow.type, max) }
  local function prepare(k, columns)
    return steps.clamp(limits, columns[1].value.type).prepare(k, columns)
  end
  return { operands = {}, out = flow, prepare = prepare, descriptor = descriptor, is_clamp = true }
end

---@type table<string, fun(entry: Entry, fixed: FixedFunction, flow: Flow, is_bias?: boolean): Step>
local STEPS = {}
for _, op in ipairs(ops) do
  STEPS[op.name] = not op.stands_alone and op.step or nil
end

function STEPS.bias(entry, fixed, flow)
  return STEPS.add(entry, fixed, flow, true)
end

function STEPS.relu(_, _, flow)
  return clamp_between(flow, flow.zero_point or 0)
end

function STEPS.clamp(entry, _, flow)
  local min, max = chain.read_limits(entry, flow.type)
  if not (min or max) then
    failure.raise("a clamp needs min or max")
  end
  return clamp_between(flow, min, max)
end

---@param given any a name, or a table with one as its `op` or its first item
---@return any
local function as_table(given)
  if type(given) ~= "table" or given[1] == nil or given.op ~= nil then
    return type(given) == "string" and { op = given } or given
  end
  local keyed = {}
  for key, field in pairs(given) do
    keyed[key == 1 and "op" or key] = field
  end
  return keyed
end

---@param entry Entry
---@param fixed FixedFunction
---@param flow Flow that the matmul gives
---@return Step[]
return function(entry, fixed, flow)
  return list.map(entry:list("steps", MOST_STEPS), function(given, index)
    return Entry.read("step " .. index, as_table(given), function(own)
      local name = own:choice("op", list.sorted_keys(STEPS), nil, { requantise = "requantize" })
      local op = list.named(ops, name == "bias" and "add" or name)
      if (flow.zero_point or 0) ~= 0 and op and not op.is_quantised then
        local hint = name == "mul" and ", or use qmul" or ""
        failure.raise("$ would ignore the zero point ($): put it before requantising$", name, flow.zero_point, hint)
      end
      local step = STEPS[name](own, fixed, flow)
      step.name = name
      for _, x in ipairs(step.operands) do
        x.name = text.format("step$_$", index, x.name)
      end
      flow = step.out
      return step
    end)
  end)
end
