-- The elementwise product. Integers multiply exactly, in lanes of twice the size, and are then scaled down.
local elementwise = require("templates.ops.elementwise")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local variants = require("templates.problem.variant")

---All ones in the negative lanes.
---@param k Builder
---@param p Value
---@return Value
local function sign_of(k, p)
  return k:shift_right(p, 8 * types.get(p.type).size - 1)
end

---Each names its constants, and returns a function that scales a product in place.
---@type table<string, fun(k: Builder, variant: Variant, type: string, signed: boolean): fun(p: Value)>
local ROUNDINGS = {}

function ROUNDINGS.trunc(k, variant, type, signed)
  local toward_zero = signed
    and (variant.known or {}).toward_zero ~= 0
    and variants.constant(k, variant, type, "toward_zero")
  local shift = variants.count(k, variant, "shift")
  return function(p)
    if toward_zero then
      k:update(p, "add", k:apply("bit_and", sign_of(k, p), toward_zero))
    end
    if shift ~= 0 then
      k:set(p, k:shift_right(p, shift))
    end
  end
end

---The half is added just before the last bit is shifted out. Adding it first could overflow.
function ROUNDINGS.shift(k, variant, type)
  local shift = variants.count(k, variant, "shift")
  if k.isa:pattern("shift_right_nearest_by", type) then
    return function(p)
      k:update(p, "shift_right_nearest_by", value.scalar("int", size.plus(shift, 1)))
    end
  end
  local one = k:let("one", k:splat(type, 1))
  return function(p)
    k:set(p, k:shift_right(k:apply("add", k:shift_right(p, shift), one), 1))
  end
end

---255 is odd, so there are no ties and the result is q = floor((|p| + 127) / 255) with p's sign. That q is the fixed
---point of q = (|p| + 128 + q) >> 8, which from 0 gains a byte of it at each iteration. Two iterations are one multiply
---by 257.
function ROUNDINGS.div255(k, _, type, signed)
  local half = k:let("rounder", k:splat(type, 128))
  if k.isa:pattern("multiply_high", type) then
    local two_iterations = k:let("two_iterations", k:splat(type, 257))
    return function(p)
      k:set(p, k:apply("multiply_high", k:apply("add", p, half), two_iterations))
    end
  end
  return function(p)
    local sign = signed and k:let(p.text .. "_sign", sign_of(k, p))
    local function apply_sign()
      if sign then
        k:set(p, k:apply("subtract", k:apply("bit_xor", p, sign), sign))
      end
    end
    apply_sign()
    local biased = k:let(p.text .. "_biased", k:apply("add", p, half))
    k:set(p, k:shift_right(biased, 8))
    for _ = 2, types.get(type).size do
      k:set(p, k:shift_right(k:apply("add", biased, p), 8))
    end
    apply_sign()
  end
end

---@param k Builder
---@param variant Variant
---@return Body
local function narrowing(k, variant)
  local wide = types.wider(variant.out)
  local scale_down = ROUNDINGS[variant.rounding](k, variant, wide, types.get(wide).min < 0)
  return function(x, y)
    local products = k:parts("wide_product", "p", wide, x, y)
    for _, p in ipairs(products) do
      scale_down(p)
    end
    local fits = variant.out == "u8" and variant.rounding == "div255"
    return k:narrow(fits and "fitting" or variant.wraps and "wrapped" or "saturated", variant.out, products)
  end
end

---The low bits of the product, with no shift.
---@param k Builder
---@param variant Variant
---@return Body
local function unscaled(k, variant)
  return function(x, y)
    return k.isa:pattern("multiply", variant.out) and k:apply("multiply", x, y)
      or k:narrow("wrapped", variant.out, k:parts("wide_product", "p", types.wider(variant.out), x, y))
  end
end

---Bytes that are loaded as u16 have their exact product in a lane of the output's size.
---@param k Builder
---@param variant Variant
---@return Body
local function widening(k, variant)
  local scale_down = ROUNDINGS[variant.rounding](k, variant, "u16", false)
  return function(x, y)
    local p = k:var("p", k:apply("multiply", x, y))
    scale_down(p)
    return variant.wraps and p or k:apply("min", p, k:splat("u16", types.get(variant.out).max))
  end
end

---@param k Builder
---@param variant Variant
---@return Body
local function floats(k, variant)
  local scale = not (variant.known or {}).is_one
    and variants.constant(k, variant, variant.loaded or variant.out, "scale")
  return function(x, y)
    if not scale then
      return k:apply("multiply_rounded", x, y)
    end
    local product = k:apply("multiply", x, y)
    return k:apply("multiply_rounded", variant.out == "f16" and k:apply("round_to_half", product) or product, scale)
  end
end

---Every rounding and overflow policy for one combination of types. `floor` is `trunc` with other constants.
---@param a string
---@param b string
---@param out string
---@return Variant[]
local function integers(a, b, out)
  local found = {}
  for _, rounding in ipairs({ "trunc", "shift", "div255" }) do
    for _, wraps in ipairs({ false, true }) do
      found[#found + 1] = {
        inputs = { a, b },
        out = out,
        loaded = a == out and a or "u16",
        rounding = rounding,
        wraps = wraps,
        prepare = a == out and narrowing or widening,
      }
    end
  end
  if a == b and a == out then
    found[#found + 1] = { inputs = { a, b }, out = out, rounding = "none", wraps = true, prepare = unscaled }
  end
  return found
end

local VARIANTS = {
  u8 = list.flatten({ integers("u8", "u8", "u8"), integers("u8", "u8", "s16") }),
  s8 = integers("s8", "s8", "s8"),
  s16 = list.flatten({ integers("s16", "u8", "s16"), integers("s16", "s16", "s16") }),
  s32 = integers("s32", "s32", "s32"),
  f16 = { { inputs = { "f16", "f16" }, out = "f16", loaded = "f32", prepare = floats } },
  f32 = { { inputs = { "f32", "f32" }, out = "f32", prepare = floats } },
}

---@param entry Entry
---@param type string
---@param descriptor Descriptor
---@return Variant variant
---@return table known
local function settle_floats(entry, type, descriptor)
  local scale = descriptor:read(entry, "scale", "positive", type, 1)
  if not VARIANTS[type] and types.register(type) ~= type then
    failure.raise("mul does not take $: set out_type to f32", type)
  end
  local variant = VARIANTS[type] and VARIANTS[type][1] or { inputs = { type, type }, out = type, prepare = floats }
  return variant, { is_one = scale == 1, scale = types.literal(type, scale) }
end

---@param entry Entry
---@param wider string
---@param narrower string
---@param descriptor Descriptor
---@return Variant variant
---@return table known
local function settle_integers(entry, wider, narrower, descriptor)
  local out, rounding = descriptor.tensors.out.type, descriptor:read(entry, "rounding", "choice", "trunc")
  local shift =
    descriptor:read(entry, "shift", "integer", 0, rounding == "div255" and 0 or 16 * types.get(wider).size - 1, 0)
  local wraps, rounds_up =
    descriptor:read(entry, "overflow", "choice", "saturate") == "wrap", rounding == "shift" and shift > 0
  local is_plain = wraps and rounding ~= "div255" and shift == 0 and wider == narrower and wider == out
  local kind = is_plain and "none" or (rounds_up or rounding == "div255") and rounding or "trunc"
  local variant = variants.find(VARIANTS[wider], { second = narrower, out = out, rounding = kind, wraps = wraps })
    or failure.raise("mul does not take $ and $ to $", wider, narrower, out) --[[@as Variant]]
  local low_bits = text.format("0x$$", 2 ^ (shift % 4) - 1, ("f"):rep(math.floor(shift / 4)))
  return variant,
    { shift = rounds_up and shift - 1 or shift, toward_zero = rounding == "trunc" and shift > 0 and low_bits or 0 }
end

---@param entry Entry
---@param problem FixedProblem
---@param first Flow
---@param descriptor Descriptor
---@return Settled
local function read(entry, problem, first, descriptor)
  local a = types.get(first.type)
  local choices = a.name == "u8" and { "u8", "s16" } or a.name == "s16" and { "s16", "u8" } or { a.name }
  local b = operand.broadcasting(entry, problem, "b", entry:type("b_type", choices, a.name))
  local b_is_wider = types.get(b.type).size > a.size
  local out = { type = entry:type("out_type", choices, b_is_wider and b.type or a.name) }
  descriptor.tensors = { a = { type = a.name }, b = b, out = out }
  local variant, known
  if a.float then
    variant, known = settle_floats(entry, a.name, descriptor)
  else
    variant, known =
      settle_integers(entry, b_is_wider and b.type or a.name, b_is_wider and a.name or b.type, descriptor)
  end
  local result = a.name == "s32" and first or out
  return { variant = variant, known = known, operands = { b }, out = result, comes_second = b_is_wider }
end

return elementwise.op({
  name = "mul",
  variants = VARIANTS,
  unroll = { u8 = 2, s16 = 2, f32 = 2 },
  tensors = { a = "required", b = "required", out = "required" },
  fields = {
    rounding = { kind = "choice", choices = { "trunc", "floor", "shift", "div255" } },
    shift = { kind = "integer" },
    overflow = { kind = "choice", choices = { "saturate", "wrap" }, flag = "TW_WRAP" },
    scale = { kind = "number", flag = "TW_SCALE" },
  },
  constants = {
    "float scale",
    "int32_t shift", -- one less for the rounding `shift`
    "int64_t toward_zero", -- what a negative product gains before the shift; 0 makes `trunc` floor
  },
  calibration = { { type = "u8" }, { type = "s16", shift = 8 } },
  read = read,
})
