-- The sum or difference of two tensors. Quantised values meet on a grid 2^19 times finer than the coarser one's.
local chain = require("templates.epilogue.chain")
local elementwise = require("templates.ops.elementwise")
local failure = require("gen.base.failure")
local operand = require("templates.problem.operand")
local output_stage = require("templates.problem.output_stage")
local quantised = require("templates.ops.quantised")
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")
local zip = require("templates.backends.cpu.zip")

local FRACTION_BITS = thresholds.QADD_FRACTION_BITS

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

---Where the exact roundings are slow, this takes the real sum with 16 fraction bits. They could change its rounding
---only if it is very near a tie. estimate_sum in runtime/ops/qadd.c has the constants.
---@param k Builder
---@param variant Variant
---@return Shortcut?
local function by_estimate(k, variant)
  if not k.isa:pattern("dot_pairs", "s16 s32") then
    return nil
  end
  local function as(type, x)
    return k:vector(type, x.text)
  end
  local function constant(name)
    return variants.constant(k, variant, "s32", name)
  end
  local high, low, offset, doubt = constant("high"), constant("low"), constant("offset"), constant("doubt")
  local function signed(x)
    return as("x8", variant.out == "u8" and k:apply("bit_xor", x, k:splat("u8", 128)) or x)
  end
  return function(x, y)
    local halves, least = {}, nil
    for half, bytes in ipairs(zip.network(k, "zip", "bytes", { signed(x), signed(y) })) do
      local sums = {}
      for part, pairs in ipairs(zip.network(k, "zip", "pairs" .. half, { as("x8", k:zero("u8")), bytes })) do
        local function times(factors)
          return k:change("dot_pairs", "s32", as("s16", pairs), as("s16", factors))
        end
        local fine = k:apply("add", k:shift_right(times(low), 15), offset)
        local sum = k:let(text.format("sum$_$", half, part), k:apply("add", times(high), fine))
        sums[part], least = k:shift_right(sum, 16), least and k:apply("min", least, as("u16", sum)) or as("u16", sum)
      end
      halves[half] = k:let("half" .. half, k:narrow("saturated", "s16", sums))
    end
    local is_near_a_tie = k:spell("any_below", "u16", "bool", { k:let("least", least), as("u16", doubt) })
    return k:narrow("saturated", variant.out, halves), is_near_a_tie
  end
end

---As estimate_sum.
---@param known table<string, any> gains its constants
---@param alpha number
---@param beta number
---@param out Flow
local function estimate_sum(known, alpha, beta, out)
  local size, centre = math.abs(alpha) + math.abs(beta), out.type == "u8" and 128 or 0
  known.high, known.low, known.offset, known.doubt = 0, 0, 0, 1
  if size >= thresholds.QADD_ESTIMATED_SCALE then
    return
  end
  for position, factor in ipairs({ alpha, beta }) do
    local high = math.floor(factor * 256 + 0.5)
    for name, part in pairs({ high = high, low = math.floor((factor * 256 - high) * 2 ^ 15 + 0.5) }) do
      known[name] = known[name] + (position == 1 and part % 2 ^ 16 or part * 2 ^ 16)
    end
  end
  local margin = 5 + math.floor(size)
  local constant = out.zero_point + 0.5 - alpha * (known.a_zero - centre) - beta * (known.b_zero - centre)
  known.offset, known.doubt = math.floor(constant * 2 ^ 16 + 0.5) + margin, 2 * margin + 1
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
for type, prepare in pairs({
  u8 = quantised.variant(of_bytes, by_estimate),
  s8 = quantised.variant(of_bytes, by_estimate),
  f32 = of_floats,
}) do
  VARIANTS[type] = { { inputs = { type, type }, out = type, prepare = prepare } }
end

---@param entry Entry
---@param problem FixedProblem
---@param a Flow
---@param descriptor Descriptor
---@return Settled
local function read(entry, problem, a, descriptor)
  if not (VARIANTS[a.type] and (a.scale or a.type == "f32")) then
    failure.raise("qadd takes f32, or else u8 or s8 with a scale: give out_scale to whatever comes just before it")
  end
  local b, out = operand.broadcasting(entry, problem, "b", a.type), { type = a.type }
  local subtracts, x = descriptor:read(entry, "subtract", "flag"), { variant = VARIANTS[a.type][1], operands = { b } }
  x.out, descriptor.tensors = out, { a = operand.quantisation_of(a), b = b, out = out }
  if a.type == "f32" then
    x.known = chain.read_float_limits(entry, descriptor) --[[@as table<string, any>]]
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
  estimate_sum(
    x.known,
    x.known.a_sign * coarse.scale / out.scale,
    (1 + 2 * x.known.b_mask) * fine.scale / out.scale,
    out
  )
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
    "int32_t high, low, offset, doubt",
    "float sign, min, max",
  },
  is_quantised = true,
  read_first = operand.read_first_quantisation,
  read = read,
})
