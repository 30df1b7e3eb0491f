-- The output stage by itself. Per-column lists are further inputs, which broadcast over the rows.
local chain = require("templates.epilogue.chain")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local pointwise = require("templates.ops.elementwise")
local read_stage = require("templates.problem.output_stage")
local stage = require("templates.epilogue.stage")

local OUTPUTS = { "u8", "s8", "s16" }

---@param k Builder
---@param form Form
---@param first? Value a vector of the first list
---@param second? Value
---@return Scaling
local function scaling(k, form, first, second)
  local known = form.known
  if form.rounding == "fp32" then
    local scale = first and stage.combine_scales(k, first, known) or stage.constant(k, "f32", "scale", known)
    return stage.in_floats(k, k:let("scale", scale))
  end
  local shift = second or k:let("shift", stage.constant(k, "s32", "shift", known))
  local multiplies = not known or known.rounding ~= "shift"
  local multiplier = first or multiplies and k:let("multiplier", stage.constant(k, "s32", "multiplier", known)) or shift
  return stage.in_fixed_point(k, multiplier, shift, known)
end

---@param k Builder
---@param form Form
---@return Body
local function prepare(k, form)
  local finish = stage.finisher(k, "constants", form.known)
  local per_tensor = #form.lists == 0 and scaling(k, form)
  return function(x, first, second)
    local scale = per_tensor or scaling(k, form, first, second)
    local sum = k:var("sum", x)
    scale(sum)
    return finish(sum)
  end
end

---`double` stands for all the integer roundings.
---@param out string
---@return Form[]
local function forms(out)
  local modes = { { "double", {} }, { "double", { "s32", "s32" } }, { "fp32", {} }, { "fp32", { "f32" } } }
  return list.map(modes, function(mode)
    return { inputs = { "s32" }, lists = mode[2], out = out, rounding = mode[1], prepare = prepare }
  end)
end

local FORMS = list.flatten(list.map(OUTPUTS, forms))

---@param entry Entry
---@param order Order
---@param sums Flow
---@return Step
local function step(entry, order, sums)
  if sums.type ~= "s32" then
    failure.raise("requantize takes s32, and what comes before it gives $", sums.type)
  end
  local out = entry:type("out_type", OUTPUTS, order.type ~= "s32" and order.type or nil)
  local x = read_stage(entry, order, sums, out, 32)
  local family = x.known.rounding == "fp32" and "fp32" or "double"
  local tensors = { a = { type = "s32", scale = sums.scale }, out = x.out }
  for _, vector in ipairs(x.lists) do
    tensors[vector.field] = vector
  end
  local form = assert(pointwise.find(FORMS, { second = (x.lists[1] or {}).type, out = out, rounding = family }))
  return chain.step_of(form, x.known, {
    operands = x.lists,
    out = x.out,
    described = { op = "requantize", tensors = tensors, fields = x.fields, flags = x.flags },
  })
end

return pointwise.op({
  name = "requantize",
  forms = { s32 = FORMS },
  unroll = {},
  case = { per_column = "a", tensors = { a = "required", out = "required" }, params = stage.case_params({}) },
  read_first = function(entry, type)
    return { type = type, row_scale = 1, scale = entry:has("a_scale") and entry:positive("a_scale", "f32") or nil }
  end,
  step = step,
})
