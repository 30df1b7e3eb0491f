-- The product of quantised values. Bytes are centred on their zero points in s16, and scaled in f32 or in s32.
local elementwise = require("templates.ops.elementwise")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local output_stage = require("templates.problem.output_stage")
local quantised = require("templates.ops.quantised")
local stage = require("templates.epilogue.stage")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")

---Each names its constants, and returns the function that multiplies.
---@type table<string, fun(k: Builder, variant: Variant, known: KnownStage): Combine>
local ROUNDINGS = {}

function ROUNDINGS.double(k, _, known)
  local rescale = quantised.rescaler(k, known)
  return function(name, x, y)
    return rescale(k:parts("wide_product", name, "s32", x, y))
  end
end

function ROUNDINGS.fp32(k, variant, known)
  local combined, has_zero_points = variants.constant(k, variant, "f32", "combined"), variant.out ~= "s16"
  local out_zero = has_zero_points and k:let("out_zero", k:splat("s16", known.zero_point or "stage.zero_point"))
  return function(name, x, y)
    local products = k:parts("wide_product", name, "s32", x, y)
    for _, p in ipairs(products) do
      local scaled = k:apply("multiply", k:change("convert", "f32", p), combined)
      -- The runtime caps the factor so that a product of bytes stays in range.
      k:set(p, has_zero_points and k:change("convert", "s32", scaled) or stage.to_integer(k, scaled))
    end
    local result = k:narrow("saturated", "s16", products)
    return out_zero and k:apply("add_saturated", result, out_zero) or result
  end
end

function ROUNDINGS.stepwise(k, variant, known)
  local a_scale, b_scale =
    variants.constant(k, variant, "f32", "a_scale"), variants.constant(k, variant, "f32", "b_scale")
  local scale, out_scale =
    variants.constant(k, variant, "f32", "scale"), variants.constant(k, variant, "f32", "out_scale")
  local out_zero = k:let("out_zero", k:splat("f32", text.format("(float)$", known.zero_point or "stage.zero_point")))
  return function(name, x, y)
    local xs, ys = k:parts("widen", name .. "_x", "s32", x), k:parts("widen", name .. "_y", "s32", y)
    for part, result in ipairs(xs) do
      local real = k:var(name .. part - 1, stage.product(k, k:change("convert", "f32", result), a_scale))
      k:set(real, stage.product(k, real, stage.product(k, k:change("convert", "f32", ys[part]), b_scale)))
      k:set(real, k:apply("divide", stage.product(k, real, scale), out_scale))
      k:set(result, stage.to_integer(k, k:apply("add", real, out_zero)))
    end
    return k:narrow("saturated", "s16", xs)
  end
end

local VARIANTS = {}
for _, type in ipairs({ "u8", "s8", "s16" }) do
  VARIANTS[type] = list.map(list.sorted_keys(ROUNDINGS), function(rounding)
    local prepare = quantised.variant(ROUNDINGS[rounding])
    return { inputs = { type, type }, out = type, rounding = rounding, prepare = prepare }
  end)
end

---@param x number
---@return number
local function fl(x)
  return types.round("f32", x)
end

---@param entry Entry
---@param problem FixedProblem
---@param a Flow
---@param descriptor Descriptor
---@return Settled
local function read(entry, problem, a, descriptor)
  if not (VARIANTS[a.type] and a.scale and (a.type ~= "s16" or a.zero_point == 0)) then
    failure.raise("qmul takes u8, s8, or s16 with no zero point, and a scale: give out_scale to what comes before it")
  end
  local b, out = operand.broadcasting(entry, problem, "b", a.type), { type = a.type }
  operand.read_quantisation(entry, b, "b", true)
  operand.read_quantisation(entry, out, "out", true)
  local rounding = descriptor:read(entry, "rounding", "choice", "fp32")
  local scale = descriptor:read(entry, "scale", "positive", "f32", 1)
  local combined = fl(fl(fl(a.scale * b.scale) / out.scale) * scale)
  local largest = rounding == "fp32" and combined or fl((a.type == "s16" and 32768 or 255) * math.max(a.scale, b.scale))
  if largest == math.huge and rounding ~= "double" then
    failure.raise("the scales overflow a float")
  end
  ---@type table<string, any>
  local known = { a_zero = a.zero_point, b_zero = b.zero_point }
  local exact = rounding == "double" and a.scale * fl(b.scale * scale) / out.scale or 0
  known.stage = output_stage.with_scale(entry, descriptor, out, exact)
  combined = math.min(combined, a.type == "s16" and 2 ^ 127 or 256)
  local reals = { a_scale = a.scale, b_scale = b.scale, out_scale = out.scale, scale = scale, combined = combined }
  for name, real in pairs(reals) do
    known[name] = types.literal("f32", real)
  end
  descriptor.tensors = { a = operand.quantisation_of(a), b = b, out = out }
  local variant = assert(variants.find(VARIANTS[a.type], { second = a.type, out = a.type, rounding = rounding }))
  return { variant = variant, known = known, operands = { b }, out = out }
end

return elementwise.op({
  name = "qmul",
  variants = VARIANTS,
  tensors = { a = "required", b = "required", out = "required" },
  fields = output_stage.with_limits({
    rounding = { kind = "choice", choices = list.sorted_keys(ROUNDINGS) },
    scale = { kind = "number", flag = "TW_SCALE" },
  }),
  constants = { "tw_stage stage", "int32_t a_zero, b_zero", "float a_scale, b_scale, out_scale, scale, combined" },
  calibration = { { type = "s8" } },
  is_quantised = true,
  read_first = operand.read_first_quantisation,
  read = read,
})
