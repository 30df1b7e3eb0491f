-- The output stage by itself. Per-channel parameters are further inputs, which broadcast over the rows.
local elementwise = require("templates.ops.elementwise")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local output_stage = require("templates.problem.output_stage")
local stage = require("templates.epilogue.stage")
local variants = require("templates.problem.variant")

local OUTPUTS = { "u8", "s8", "s16" }

---@param k Builder
---@param variant Variant
---@return Body
local function prepare(k, variant)
  local known = variant.known or { rounding = variant.rounding == "fp32" and "fp32" or nil }
  if not variant.known then
    k:line("const tw_stage stage = constants->requantize.stage;")
  end
  local finish = stage.finisher(k, known)
  local per_tensor = #variant.per_channel == 0 and stage.scaling(k, known, {}, error, "")
  return function(x, first, second)
    local scale = per_tensor
      or stage.scaling(k, known, { multipliers = true, shifts = true, scales = true }, function(name)
        return name == "shifts" and second or first
      end, "")
    local acc = k:var("scaled", x)
    scale(acc)
    return finish(acc)
  end
end

---`double` stands for all the integer roundings.
---@param out string
---@return Variant[]
local function variants_for(out)
  local modes = { { "double", {} }, { "double", { "s32", "s32" } }, { "fp32", {} }, { "fp32", { "f32" } } }
  return list.map(modes, function(mode)
    return { inputs = { "s32" }, per_channel = mode[2], out = out, rounding = mode[1], prepare = prepare }
  end)
end

local VARIANTS = list.flat_map(OUTPUTS, variants_for)

---@param entry Entry
---@param problem FixedProblem
---@param accs Flow
---@param descriptor Descriptor
---@return Settled
local function read(entry, problem, accs, descriptor)
  if accs.type ~= "s32" then
    failure.raise("requantize takes s32, and what comes before it gives $", accs.type)
  end
  local out = entry:type("out_type", OUTPUTS, problem.type ~= "s32" and problem.type or nil)
  local x = output_stage.read(entry, problem, descriptor, accs, out)
  local kind = x.known.rounding == "fp32" and "fp32" or "double"
  descriptor.tensors = { a = { type = "s32", scale = accs.scale }, out = x.out }
  for _, vector in ipairs(x.per_channel) do
    descriptor.tensors[vector.field] = vector
  end
  local variant =
    assert(variants.find(VARIANTS, { second = (x.per_channel[1] or {}).type, out = out, rounding = kind }))
  return { variant = variant, known = x.known, operands = x.per_channel, out = x.out }
end

return elementwise.op({
  name = "requantize",
  variants = { s32 = VARIANTS },
  tensors = { a = "per_channel", out = "required" },
  fields = output_stage.with_fields({}),
  constants = { "tw_stage stage" },
  is_quantised = true,
  read_first = function(entry, a)
    a.row_scale, a.scale = 1, entry:has("a_scale") and entry:positive("a_scale", "f32") or nil
  end,
  read = read,
})
