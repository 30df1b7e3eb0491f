-- The sum or difference of two tensors. Quantised values meet on a grid that is 2^19 times finer than the coarser one's.
local chain = require("templates.epilogue.chain")
local elementwise = require("templates.ops.elementwise")
local failure = require("gen.base.failure")
local operand = require("templates.problem.operand")
local output_stage = require("templates.problem.output_stage")
local quantised = require("templates.ops.quantised")
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")

local FRACTION_BITS = require("templates.thresholds").QADD_FRACTION_BITS

---The first input is the one with the larger scale, so that its own multiplier is exactly a half.
---@param k Builder
---@param variant Variant
---@param known KnownStage
---@return Combine
local function of_bytes(k, variant, known)
  local function constant(type, name)
    return variants.constant(k, variant, type, name)
  end
  local a_sign, b_mask = constant("s16", "a_sign"), constant("s32", "b_mask")
  local to_grid = stage.shrinking(k, constant("s32", "b_multiplier"), constant("s32", "b_shift"), "_of_b")
  local rescale = quantised.rescaler(k, known)
  return function(name, x, y)
    k:update(x, "multiply", a_sign)
    local sums, ys = k:parts("widen", name .. "_x", "s32", x), k:parts("widen", name .. "_y", "s32", y)
    for part, sum in ipairs(sums) do
      k:set(ys[part], k:shift_left(ys[part], FRACTION_BITS))
      to_grid(ys[part])
      local signed = k:apply("subtract", k:apply("bit_xor", ys[part], b_mask), b_mask)
      k:set(sum, k:apply("add", k:shift_left(sum, FRACTION_BITS - 1), signed))
    end
    return rescale(sums)
  end
end

---@param k Builder
---@param variant Variant
---@return Body
local function of_floats(k, variant)
  local sign = variants.constant(k, variant, "f32", "sign")
  local clamp = steps.clamper(k, variants.limits(variant), "f32")
  return function(x, y)
    return clamp(k:var("result", k:apply("multiply_add", y, sign, x)))
  end
end

local VARIANTS = {}
for type, prepare in pairs({ u8 = quantised.variant(of_bytes), s8 = quantised.variant(of_bytes), f32 = of_floats }) do
  VARIANTS[type] = { { inputs = { type, type }, out = type, prepare = prepare } }
end

---@param entry Entry
---@param problem FixedProblem
---@param a Flow
---@param descriptor Descriptor
---@return Settled
local function read(entry, problem, a, descriptor)
  if not (VARIANTS[a.type] and (a.scale or a.type == "f32")) then
    failure.raise("qadd takes f32, or else u8 or s8 from an output stage that gives its out_scale")
  end
  local b, out = operand.broadcasting(entry, problem, "b", a.type), { type = a.type }
  local subtracts, x = descriptor:read(entry, "subtract", "flag"), { variant = VARIANTS[a.type][1], operands = { b } }
  x.out, descriptor.tensors = out, { a = operand.quantisation_of(a), b = b, out = out }
  if a.type == "f32" then
    x.known = chain.read_float_limits(entry, descriptor)
    x.known.sign = types.literal("f32", subtracts and -1 or 1)
    return x
  end
  operand.read_quantisation(entry, b, "b", true)
  operand.read_quantisation(entry, out, "out", true)
  x.comes_second = b.scale > a.scale
  local coarse, fine = x.comes_second and b or a, x.comes_second and a or b
  x.known = {
    a_zero = coarse.zero_point,
    b_zero = fine.zero_point,
    a_sign = subtracts and x.comes_second and -1 or 1,
    b_mask = subtracts and not x.comes_second and -1 or 0,
    stage = output_stage.with_scale(entry, descriptor, out, 2 * coarse.scale / (2 ^ FRACTION_BITS * out.scale)),
  }
  x.known.b_multiplier, x.known.b_shift = output_stage.multiplier_for(fine.scale / (2 * coarse.scale))
  return x
end

return elementwise.op({
  name = "qadd",
  variants = VARIANTS,
  tensors = { a = "required", b = "required", out = "required" },
  fields = output_stage.with_limits({ subtract = { kind = "boolean", flag = "TW_SUBTRACT" } }),
  constants = {
    "tw_stage stage",
    "int32_t a_zero, b_zero, a_sign, b_mask, b_multiplier, b_shift",
    "float sign, min, max",
  },
  is_quantised = true,
  read_first = operand.read_first_quantisation,
  read = read,
})
