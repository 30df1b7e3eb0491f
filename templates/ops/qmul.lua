-- The product of quantised values. Bytes are centred on their zero points in s16, and scaled in f32.
local elementwise = require("templates.ops.elementwise")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local stage = require("templates.epilogue.stage")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---Turns two centred s16 vectors into the s16 result.
---@alias ScaledProduct fun(name: string, x: Value, y: Value): Value

---Each names its constants, and returns the function that multiplies.
---@type table<string, fun(k: Builder, variant: Variant, has_zero_points: boolean): ScaledProduct>
local ROUNDINGS = {}

function ROUNDINGS.fp32(k, variant, has_zero_points)
  local combined = elementwise.constant(k, variant, "f32", "combined")
  local out_zero = has_zero_points and elementwise.constant(k, variant, "s16", "out_zero")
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

function ROUNDINGS.stepwise(k, variant)
  local a_scale, b_scale =
    elementwise.constant(k, variant, "f32", "a_scale"), elementwise.constant(k, variant, "f32", "b_scale")
  local scale, out_scale =
    elementwise.constant(k, variant, "f32", "scale"), elementwise.constant(k, variant, "f32", "out_scale")
  local zero_point = (variant.known or {}).out_zero or "constants->qmul.out_zero"
  local out_zero = k:let("out_zero", k:splat("f32", text.format("(float)$", zero_point)))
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

---@param k Builder
---@param variant Variant
---@return Body
local function symmetric(k, variant)
  local multiply = ROUNDINGS[variant.rounding](k, variant, false)
  return function(x, y)
    return multiply("p", x, y)
  end
end

---@param k Builder
---@param variant Variant
---@return Body
local function asymmetric(k, variant)
  local a_zero, b_zero =
    elementwise.constant(k, variant, variant.out, "a_zero"), elementwise.constant(k, variant, variant.out, "b_zero")
  local multiply = ROUNDINGS[variant.rounding](k, variant, true)
  return function(x, y)
    local xs, ys =
      k:parts("wide_difference", "centred_a", "s16", x, a_zero),
      k:parts("wide_difference", "centred_b", "s16", y, b_zero)
    for part, result in ipairs(xs) do
      k:set(result, multiply(("pq"):sub(part, part), result, ys[part]))
    end
    return k:narrow("saturated", variant.out, xs)
  end
end

---@param type string
---@param prepare fun(k: Builder, variant: Variant): Body
---@return Variant[]
local function variants(type, prepare)
  return list.map(list.sorted_keys(ROUNDINGS), function(rounding)
    return { inputs = { type, type }, out = type, rounding = rounding, prepare = prepare }
  end)
end

local VARIANTS = { u8 = variants("u8", asymmetric), s8 = variants("s8", asymmetric), s16 = variants("s16", symmetric) }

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
    failure.raise("qmul takes u8, s8, or s16 with no zero point, from an output stage that gives its out_scale")
  end
  local b, out = operand.broadcasting(entry, problem, "b", a.type), { type = a.type }
  operand.read_quantisation(entry, b, "b", true)
  operand.read_quantisation(entry, out, "out", true)
  local rounding = descriptor:read(entry, "rounding", "choice", "fp32")
  local scale = descriptor:read(entry, "scale", "positive", "f32", 1)
  local combined = fl(fl(fl(a.scale * b.scale) / out.scale) * scale)
  local largest = rounding == "fp32" and combined or fl((a.type == "s16" and 32768 or 255) * math.max(a.scale, b.scale))
  if largest == math.huge then
    failure.raise("the scales overflow a float")
  end
  ---@type table<string, string|number>
  local known = { a_zero = a.zero_point, b_zero = b.zero_point, out_zero = out.zero_point }
  combined = math.min(combined, a.type == "s16" and 2 ^ 127 or 256)
  local reals = { a_scale = a.scale, b_scale = b.scale, out_scale = out.scale, scale = scale, combined = combined }
  for name, real in pairs(reals) do
    known[name] = types.literal("f32", real)
  end
  descriptor.tensors = { a = { type = a.type, scale = a.scale, zero_point = a.zero_point }, b = b, out = out }
  local variant = assert(elementwise.find(VARIANTS[a.type], { second = a.type, out = a.type, rounding = rounding }))
  return { variant = variant, known = known, operands = { b }, out = out }
end

return elementwise.op({
  name = "qmul",
  variants = VARIANTS,
  tensors = { a = "required", b = "required", out = "required" },
  fields = {
    rounding = { kind = "choice", choices = list.sorted_keys(ROUNDINGS) },
    scale = { kind = "number", flag = "TW_SCALE" },
  },
  constants = { "int32_t a_zero, b_zero, out_zero", "float a_scale, b_scale, out_scale, scale, combined" },
  calibration = { { type = "s8" } },
  is_quantised = true,
  read_first = function(entry, a)
    operand.read_quantisation(entry, a, "a", true)
  end,
  read = read,
})
