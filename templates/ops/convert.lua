-- Quantises, dequantises and requantises. Integers are loaded as s32, and floats as f32.
local by_rows = require("templates.backends.cpu.by_rows")
local elementwise = require("templates.ops.elementwise")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local output_stage = require("templates.problem.output_stage")
local stage = require("templates.epilogue.stage")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")

local TYPES, ROUNDINGS = { "u8", "s8", "s16", "f16", "bf16", "f32" }, { "away", "even" }

---Rounds to nearest, with ties away from zero. Where the ISA has no verb for that, the difference from the nearest even
---integer rounds to 1 or -1 exactly for a tie, once it is enlarged by one unit in its last place.
---@param k Builder
---@param x Value
---@return Value
local function away(k, x)
  if k.isa:pattern("convert_away", "f32 s32") then
    return k:change("convert_away", "s32", x)
  end
  local even = k:let("even", k:change("convert", "s32", x))
  local rest = k:apply("subtract", x, k:change("convert", "f32", even))
  local tie = k:change("convert", "s32", k:apply("multiply", rest, k:splat("f32", types.literal("f32", 1 + 2 ^ -23))))
  local twice = k:let("twice", k:apply("add", k:shift_left(even, 1), tie))
  return k:shift_right(k:apply("add", k:apply("add", twice, k:splat("s32", 1)), k:shift_right(twice, 31)), 1)
end

---@param k Builder
---@param variant Variant
---@return Body
local function quantise(k, variant)
  local known, scale = variants.stage(k, variant), variants.constant(k, variant, "f32", "scale")
  local function limit(name, side)
    return k:let(name, k:splat("f32", text.format("(float)$", known[side] or ("stage." .. side))))
  end
  local min, max = limit("lowest", "min"), limit("highest", "max")
  local zero_point = k:let("zero_point", k:splat("s32", known.zero_point or "stage.zero_point"))
  return function(x)
    local real = k:var("real", k:apply("zero_nan", k:apply("divide", x, scale)))
    k:update(real, "max", min)
    k:update(real, "min", max)
    return k:apply("add", variant.rounding == "away" and away(k, real) or k:change("convert", "s32", real), zero_point)
  end
end

---@param k Builder
---@param variant Variant
---@return Body
local function dequantise(k, variant)
  local zero, scale = variants.constant(k, variant, "s32", "a_zero"), variants.constant(k, variant, "f32", "scale")
  return function(x)
    return stage.product(k, k:change("convert", "f32", k:apply("subtract", x, zero)), scale)
  end
end

---@param k Builder
---@param variant Variant
---@return Body
local function requantise(k, variant)
  local known, zero = variants.stage(k, variant), variants.constant(k, variant, "s32", "a_zero")
  local scale, finish = stage.scaling(k, known, {}, error, ""), stage.finisher(k, known)
  return function(x)
    local acc = k:var("scaled", k:apply("subtract", x, zero))
    scale(acc)
    return finish(acc)
  end
end

---Between bytes of one scale, as from u8 to s8, only the zero point moves.
---@param k Builder
---@param variant Variant
---@return Body
local function move_zero(k, variant)
  local known, zero = variants.stage(k, variant), variants.constant(k, variant, variant.inputs[1], "a_zero")
  local out_zero = k:let("out_zero", k:splat("s16", known.zero_point or "stage.zero_point"))
  return function(x)
    local parts = k:parts("wide_difference", "centred", "s16", x, zero)
    for _, part in ipairs(parts) do
      k:update(part, "add", out_zero)
    end
    return k:narrow("saturated", variant.out, parts)
  end
end

---The load and the store do all the work.
---@return Body
local function keep()
  return function(x)
    return x
  end
end

local VARIANTS = {}
for _, from in ipairs(TYPES) do
  VARIANTS[from] = list.flat_map(TYPES, function(to)
    local from_float, to_float = types.get(from).float, types.get(to).float
    local prepare = from_float and (to_float and keep or quantise) or to_float and dequantise or requantise
    local found = list.map(prepare == quantise and ROUNDINGS or { "default" }, function(rounding)
      return {
        inputs = { from },
        out = to,
        loaded = from_float and "f32" or "s32",
        stored = to_float and "f32" or "s32",
        rounding = rounding ~= "default" and rounding or nil,
        prepare = prepare,
      }
    end)
    local is_of_bytes = types.get(from).size * types.get(to).size == 1
    found[#found + 1] = is_of_bytes
        and { inputs = { from }, out = to, stored = to, rounding = "none", prepare = move_zero }
      or nil
    found[#found + 1] = from_float
        and types.get(to).size == 1
        and { inputs = { from }, out = to, loaded = "f32", rounding = "by_row", printer = by_rows }
      or nil
    return found
  end)
end

---@param entry Entry
---@param a Flow
---@param descriptor Descriptor
---@return Settled
local function read(entry, _, a, descriptor)
  local out, rounding = { type = entry:type("out_type", TYPES) }, nil
  local known = { a_zero = a.zero_point, scale = a.scale and types.literal("f32", a.scale) }
  if not types.get(out.type).float then
    operand.read_quantisation(entry, out, "out", true)
    known.stage = output_stage.with_scale(nil, descriptor, out, a.scale and a.scale / out.scale or 0)
    known.scale = types.literal("f32", out.scale)
    rounding = not a.scale and descriptor:read(entry, "rounding", "choice", "away") or nil
    rounding = a.scale == out.scale and types.get(a.type).size * types.get(out.type).size == 1 and "none" or rounding
  end
  descriptor.tensors = { a = operand.quantisation_of(a), out = out }
  local variant = assert(variants.find(VARIANTS[a.type], { out = out.type, rounding = rounding }))
  return { variant = variant, known = known, operands = {}, out = out }
end

return elementwise.op({
  name = "convert",
  runtime = "ops/convert",
  variants = VARIANTS,
  tensors = { a = "required", out = "required", row_scales = "optional" },
  fields = { rounding = { kind = "choice", choices = ROUNDINGS } },
  constants = { "tw_stage stage", "int32_t a_zero", "float scale" },
  stands_alone = true,
  read_first = operand.read_first_quantisation,
  read = read,
})
