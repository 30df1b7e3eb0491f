-- The output stage by itself. Per-channel parameters are further inputs, which broadcast over the rows.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local output_stage = require("templates.problem.output_stage")
local pointwise = require("templates.ops.elementwise")
local stage = require("templates.epilogue.stage")

local OUTPUTS = { "u8", "s8", "s16" }

---@param k Builder
---@param form Variant
---@return Body
local function prepare(k, form)
  local known = form.known or { rounding = form.rounding == "fp32" and "fp32" or nil }
  if not form.known then
    k:line("const tw_stage stage = constants->requantize.stage;")
  end
  local finish = stage.finisher(k, known)
  local per_tensor = #form.lists == 0 and stage.scaling(k, known, {}, error, "")
  return function(x, first, second)
    local scale = per_tensor
      or stage.scaling(k, known, { multipliers = true, shifts = true, scales = true }, function(name)
        return name == "shifts" and second or first
      end, "")
    local sum = k:var("sum", x)
    scale(sum)
    return finish(sum)
  end
end

---`double` stands for all the integer roundings.
---@param out string
---@return Variant[]
local function forms(out)
  local modes = { { "double", {} }, { "double", { "s32", "s32" } }, { "fp32", {} }, { "fp32", { "f32" } } }
  return list.map(modes, function(mode)
    return { inputs = { "s32" }, lists = mode[2], out = out, rounding = mode[1], prepare = prepare }
  end)
end

local FORMS = list.flat_map(OUTPUTS, forms)

---@param entry Entry
---@param order FixedProblem
---@param sums Flow
---@param descriptor Descriptor
---@return Settled
local function read(entry, order, sums, descriptor)
  if sums.type ~= "s32" then
    failure.raise("requantize takes s32, and what comes before it gives $", sums.type)
  end
  local out = entry:type("out_type", OUTPUTS, order.type ~= "s32" and order.type or nil)
  local x = output_stage.read(entry, order, descriptor, sums, out)
  local family = x.known.rounding == "fp32" and "fp32" or "double"
  descriptor.tensors = { a = { type = "s32", scale = sums.scale }, out = x.out }
  for _, vector in ipairs(x.lists) do
    descriptor.tensors[vector.field] = vector
  end
  local form = assert(pointwise.find(FORMS, { second = (x.lists[1] or {}).type, out = out, rounding = family }))
  return { form = form, known = x.known, operands = x.lists, out = x.out }
end

return pointwise.op({
  name = "requantize",
  forms = { s32 = FORMS },
  tensors = { a = "per_channel", out = "required" },
  fields = output_stage.with_fields({}),
  constants = { "tw_stage stage" },
  is_quantised = true,
  read_first = function(entry, a)
    a.row_scale, a.scale = 1, entry:has("a_scale") and entry:positive("a_scale", "f32") or nil
  end,
  read = read,
})
