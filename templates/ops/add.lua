-- out += beta * c. The first input is out itself.
local elementwise = require("templates.ops.elementwise")
local failure = require("gen.base.failure")
local operand = require("templates.problem.operand")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")

---@param k Builder
---@param variant Variant
---@return Body
local function floats(k, variant)
  local type = variant.loaded or variant.out
  local is_one = variant.known and variant.known.is_one
  local beta = not is_one and variants.constant(k, variant, type, "beta", type)
  return function(dst, c)
    if not beta then
      return k:apply("add", dst, c)
    end
    local product = k:apply("multiply_rounded", c, beta)
    return k:apply("add", dst, variant.out == "f16" and k:apply("round_to_half", product) or product)
  end
end

---@param k Builder
---@param variant Variant
---@return Body
local function fixed_point(k, variant)
  local wide = types.wider(variant.out)
  local beta, half =
    variants.constant(k, variant, variant.out, "fixed_beta"), variants.constant(k, variant, wide, "rounder")
  local frac_bits = variants.count(k, variant, "frac_bits")
  return function(dst, c)
    local products = k:parts("wide_product", "p", wide, c, beta)
    for _, p in ipairs(products) do
      k:set(p, k:shift_right(k:apply("add", p, half), frac_bits))
    end
    return k:apply("add_saturated", dst, k:narrow("saturated", variant.out, products))
  end
end

---With a beta of 1.
---@param k Builder
---@return Body
local function unscaled(k)
  return function(dst, c)
    return k:apply("add_saturated", dst, c)
  end
end

---@param type string
---@return Variant[]
local function integers(type)
  return {
    { inputs = { type, type }, out = type, prepare = fixed_point },
    { inputs = { type, type }, out = type, rounding = "none", prepare = unscaled },
  }
end

---@param type string
---@param loaded? string
---@return Variant[]
local function of_floats(type, loaded)
  return { { inputs = { type, type }, out = type, loaded = loaded, prepare = floats } }
end

local VARIANTS = {
  s8 = integers("s8"),
  s16 = integers("s16"),
  -- An f32 holds the product of two halves exactly, and rounds their sum without disturbing the later rounding.
  f16 = of_floats("f16", "f32"),
  f32 = of_floats("f32"),
  f64 = of_floats("f64"),
}

---The accumulators of a matmul wrap, as they do with matmul's own c.
local ON_ACCUMULATORS = of_floats("s32")[1]

---@param entry Entry
---@param first Flow
---@param beta number
---@return Variant variant
---@return table known
local function in_fixed_point(entry, first, beta)
  local type = types.get(first.type)
  local frac_bits = entry:integer("frac_bits", 0, 8 * type.size - 1, 0)
  local nearest = (beta < 0 and -1 or 1)
    * math.floor(math.floor(math.min(math.abs(beta), 2 ^ 20) * 2 ^ (frac_bits + 1)) / 2 + 0.5)
  local fixed_beta = math.max(type.min, math.min(type.max, nearest + 0))
  local known = { fixed_beta = fixed_beta, frac_bits = frac_bits, rounder = math.floor(2 ^ (frac_bits - 1)) }
  return VARIANTS[first.type][fixed_beta == 2 ^ frac_bits and 2 or 1], known
end

---@param entry Entry
---@param problem FixedProblem
---@param first Flow
---@param descriptor Descriptor
---@param is_bias? boolean
---@return Settled
local function read(entry, problem, first, descriptor, is_bias)
  local type = types.get(first.type)
  local takes_beta = not is_bias and type.name ~= "s32"
  local beta = takes_beta and (type.float and entry:real("beta", type.name, 1) or entry:number("beta", 1)) or 1
  if beta == 0 then
    failure.raise("beta is 0 as an $, which leaves nothing to do", type.name)
  end
  local variant, known = ON_ACCUMULATORS, { is_one = beta == 1, beta = type.float and types.literal(type.name, beta) }
  if type.float then
    variant = (VARIANTS[type.name] or failure.raise("add does not take $: set out_type to f32", type.name))[1]
  elseif VARIANTS[type.name] then
    variant, known = in_fixed_point(entry, first, beta)
  elseif type.name ~= "s32" then
    failure.raise("nothing can be added to $: add before requantising, or requantise to s8 or s16", type.name)
  end
  local numbers = { type = type.name, frac_bits = known.frac_bits }
  local c = is_bias and operand.vector("c", type.name, problem.cols)
    or operand.broadcasting(entry, problem, "c", type.name)
  c.name = is_bias and "bias" or "c"
  descriptor.tensors, descriptor.values.beta = { c = operand.holding(c, numbers), out = numbers }, beta
  local out = known.frac_bits and not first.scale and numbers or first
  return { variant = variant, known = known, operands = { c }, out = out }
end

return elementwise.op({
  name = "add",
  variants = VARIANTS,
  unroll = { f32 = 4, f64 = 4 },
  tensors = { dst = "required", c = "required", out = "required" },
  fields = { beta = { kind = "number", flag = "TW_BETA" } },
  constants = { "tw_scalar beta", "int32_t fixed_beta, rounder, frac_bits" },
  calibration = { { type = "f32" } },
  read = read,
  accumulates = true,
})
