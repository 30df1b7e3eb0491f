-- The steps that an entry can list after its product.
local Entry = require("gen.input.entry")
local add = require("templates.ops.add")
local chain = require("templates.epilogue.chain")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local MOST_STEPS = 16

---@param flow Flow
---@param min? number
---@param max? number
---@return Step
local function clamp_between(flow, min, max)
  local limits = list.filter({ { "min", "at_least", min }, { "max", "at_most", max } }, function(limit)
    return limit[3]
  end)
  local described = { op = "clamp", tensors = { out = { type = flow.type } }, fields = {}, flags = {} }
  for index, limit in ipairs(limits) do
    described.fields[index] = text.format(".$ = $", limit[1], types.literal("f64", limit[3]))
    described.flags[index] = "TW_" .. limit[1]:upper()
  end
  local function apply(k, spots)
    for _, limit in ipairs(limits) do
      local bound = k:let(limit[2], k:splat(spots[1][1].value.type, types.literal(flow.type, limit[3])))
      for _, spot in ipairs(list.flatten(spots)) do
        k:update(spot.value, limit[2], bound)
      end
    end
  end
  return { operands = {}, out = flow, apply = apply, described = described }
end

---@type table<string, fun(entry: Entry, order: Order, flow: Flow): Step>
local STEPS = {
  add = add.step,
  mul = require("templates.ops.mul").step,
  qmul = require("templates.ops.qmul").step,
  requantize = require("templates.ops.requantize").step,
}

function STEPS.bias(entry, order, flow)
  return add.step(entry, order, flow, true)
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
---@param order Order
---@param flow Flow that the product gives
---@return Step[]
return function(entry, order, flow)
  return list.map(entry:list("steps", MOST_STEPS), function(given, index)
    return Entry.read("step " .. index, as_table(given), function(own)
      local name = own:choice("op", list.sorted_keys(STEPS), nil, { requantise = "requantize" })
      if (flow.zero_point or 0) ~= 0 and list.has({ "add", "bias", "mul" }, name) then
        failure.raise(
          "$ would ignore the zero point ($): put it before requantising$",
          name,
          flow.zero_point,
          name == "mul" and ", or use qmul" or ""
        )
      end
      local step = STEPS[name](own, order, flow)
      step.name = name
      for _, x in ipairs(step.operands) do
        x.name = text.format("step$_$", index, x.name)
      end
      flow = step.out
      return step
    end)
  end)
end
