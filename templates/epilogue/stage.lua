-- The output stage, from s32 accumulators to quantised values. Matmul's epilogue and the op `requantize` both print it
-- from here. A constant that is not known while generating is read from a tw_stage named `stage`.
local types = require("gen.lang.types")

local stage = {}

---Turns a variable into the integer that it scales to.
---@alias Scaling fun(acc: Value)

---The fields of a tw_stage as C, as far as they are known while generating; and its `rounding` by name. `is_inline`
---says that the rounding is double or double_up, and that every shift is at least LEAST_INLINE_SHIFT.
---`has_inline_shifts` says whether per-channel shifts are, where that is known.
---@alias KnownStage table<string, any>

---The requantisation fast path, which most layers take.
stage.FAST_PATH = {
  condition = "stage.rounding == TW_ROUND_DOUBLE && !stage.shifts_left",
  known = { rounding = "double", shifts_left = false },
}

---@param isa Isa
---@return boolean whether its microkernels can requantise to bytes in their registers
function stage.is_inline_on(isa)
  return (isa:pattern("store_quarters", "1") or isa:pattern("saturate", "s32 s8")) ~= nil
end

---Tests the rounding at run time, and builds the body for each case that needs other code.
---@param k Builder
---@param has_fast_path boolean
---@param body fun(known: KnownStage)
function stage.each_case(k, has_fast_path, body)
  local function with(known)
    return function()
      body(known)
    end
  end
  k:when("stage.rounding == TW_ROUND_FP32", with({ rounding = "fp32" }), function()
    k:when(has_fast_path and stage.FAST_PATH.condition, with(stage.FAST_PATH.known), with({}))
  end)
end

---Rounds a float of any size, for a result that saturates to 16 bits or fewer.
---@param k Builder
---@param x Value
---@return Value
function stage.to_integer(k, x)
  return k:change("convert", "s32", k:apply("min", x, k:splat("f32", types.literal("f32", 2 ^ 30))))
end

---@param k Builder
---@param type string
---@param field string
---@param known KnownStage
---@return Value
local function constant(k, type, field, known)
  return k:splat(type, known[field] or ("stage." .. field))
end

---Names the limits, and returns a function that clamps a scaled accumulator and adds the zero point.
---@param k Builder
---@param known KnownStage
---@param type? string of the accumulators, if not s32
---@return fun(acc: Value): Value
function stage.finisher(k, known, type)
  type = type or "s32"
  local min = k:let("lowest", constant(k, type, "min", known))
  local max = k:let("highest", constant(k, type, "max", known))
  local zero_point = known.zero_point ~= 0 and k:let("zero_point", constant(k, type, "zero_point", known))
  return function(acc)
    k:set(acc, k:apply("min", k:apply("max", acc, min), max))
    return zero_point and k:apply("add", acc, zero_point) or acc
  end
end

---@class Limits as C
---@field min? string
---@field max? string

---The limits of out as C, with the zero point added. One that is known to be the type's own is left out.
---@param known KnownStage
---@param type string
---@return Limits
function stage.limits(known, type)
  local function limit(side)
    local stored = known[side] and known[side] + known.zero_point
    return not stored and "stage." .. side .. " + stage.zero_point"
      or stored ~= types.get(type)[side] and types.literal(type, stored)
      or nil
  end
  return { min = limit("min"), max = limit("max") }
end

---A product of floats that may be subnormal, and that a later factor may bring back into range.
---@param k Builder
---@param x Value
---@param y Value
---@return Value
function stage.product(k, x, y)
  return k:apply(k.isa:pattern("multiply_subnormal", "f32") and "multiply_subnormal" or "multiply_rounded", x, y)
end

---`single` must not saturate an accumulator unless the result saturates too, which holds for a multiplier of 2^18 or
---more. A smaller one takes over the left shift, 13 bits at a time, until it is that large or no shift is left.
---@param k Builder
---@param multiplier Value
---@param left Value both are variables
local function shift_small_multiplier(k, multiplier, left)
  k:loop("int pass = 0; pass < 2; pass++", function()
    local is_small = k:shift_right(k:apply("subtract", multiplier, k:splat("s32", 2 ^ 18)), 31)
    local moved = k:let("moved", k:apply("bit_and", k:apply("min", left, k:splat("s32", 13)), is_small))
    k:update(multiplier, "shift_left_saturated", moved)
    k:update(left, "subtract", moved)
  end)
end

---One sequence serves the four integer roundings: shift left, keep the high half of a doubled product, shift right.
---
---    double_up   rounds both the product and the shift, ties up
---    double      takes one from a negative product first, so that the shift's ties go away from zero
---    single      truncates the product; the shift then rounds for both, so it is always by at least one
---    shift       has no product
---@param k Builder
---@param multiplier Value
---@param shift Value
---@param known KnownStage
---@param suffix string
---@return Scaling
local function in_fixed_point(k, multiplier, shift, known, suffix)
  local function rounds(rounding)
    return not known.rounding and "stage.rounding == TW_ROUND_" .. rounding:upper() or known.rounding == rounding
  end
  local shifts_left = known.shifts_left == nil and "stage.shifts_left" or known.shifts_left
  local least = not known.rounding and rounds("single") or rounds("single") and 1 or 0
  local right = shifts_left
      and k:let("right_by" .. suffix, k:apply("max", shift, k:splat("s32", least --[[@as Printable]])))
    or shift
  local left = shifts_left and k:var("left_by" .. suffix, k:apply("subtract", right, shift)) or shift
  if shifts_left and rounds("single") and (known.multiplier or 0) < 2 ^ 18 then
    multiplier = k:var("factor" .. suffix, multiplier)
    k:when(known.rounding ~= nil or rounds("single") .. " && " .. shifts_left, function()
      shift_small_multiplier(k, multiplier, left)
    end)
  end
  local shifts_right = rounds("double")
    and not known.is_inline
    and (known.shift or 0) <= 0
    and k:let("shifts_right" .. suffix, k:shift_right(k:apply("subtract", k:zero("s32"), right), 31))
  return function(acc)
    local function double()
      k:update(acc, "doubling_high_nearest", multiplier)
      local sign = k:shift_right(acc, 31)
      k:update(acc, "add", shifts_right and k:apply("bit_and", sign, shifts_right) or sign)
    end
    local function in_mode(rounding, verb)
      k:when(rounds(rounding), function()
        k:update(acc, verb, multiplier)
      end)
    end
    k:when(shifts_left, function()
      k:update(acc, "shift_left_saturated", left)
    end)
    k:when(rounds("double"), double)
    in_mode("double_up", "doubling_high_nearest")
    in_mode("single", "doubling_high")
    k:update(acc, "shift_right_nearest", right)
  end
end

---The rounding `double` by a scale that is below 1, for an op that scales an input.
---@param k Builder
---@param multiplier Value
---@param shift Value
---@param suffix string
---@return Scaling
function stage.shrinking(k, multiplier, shift, suffix)
  return in_fixed_point(k, multiplier, shift, stage.FAST_PATH.known, suffix)
end

---The two double roundings for a shift r of at least LEAST_INLINE_SHIFT, folded into one:
---
---    double_up   (acc * m + 2^30 + 2^(30 + r)) >> (31 + r)
---    double      the same, with -2^30 in place of 2^30 for a negative acc
---@param k Builder
---@param multiplier Value
---@param shift Value
---@param known KnownStage
---@param suffix string
---@return Scaling
local function folded(k, multiplier, shift, known, suffix)
  local right = k:let("right_by" .. suffix, k:apply("subtract", shift, k:splat("s32", 1)))
  local to_half = k:apply("subtract", k:splat("s32", 32), shift)
  local half = k:let("half" .. suffix, k:apply("shift_right_each", k:splat("s32", 2 ^ 30), to_half))
  return function(acc)
    k:update(acc, known.rounding == "double" and "nudged_high_away" or "nudged_high", multiplier, half)
    k:update(acc, "shift_right_each", right)
  end
end

---Names the multiplier and the shift, or the scale, of one vector of columns.
---@param k Builder
---@param known KnownStage it says at least whether the rounding is fp32
---@param has table<string, string|boolean?> whether there are multipliers, shifts and scales for each channel
---@param load fun(name: string): Value of those
---@param suffix string keeps the names of several apart
---@return Scaling
function stage.scaling(k, known, has, load, suffix)
  local function per_channel(name)
    if name ~= "scale" then
      return load(name .. "s")
    end
    local product = stage.product(k, constant(k, "f32", "row_scale", known), load("scales"))
    return k:apply("divide", product, constant(k, "f32", "out_scale", known))
  end
  local function parameter(name, type)
    local is_listed = has[name .. "s"] or false
    local x = k:var(name .. suffix, is_listed == true and per_channel(name) or constant(k, type, name, known))
    k:when(is_listed ~= true and is_listed, function()
      k:set(x, per_channel(name))
    end)
    return x
  end
  if known.rounding == "fp32" then
    local scale = parameter("scale", "f32")
    return function(acc)
      k:set(acc, stage.to_integer(k, k:apply("multiply", k:change("convert", "f32", acc), scale)))
    end
  end
  local shift = parameter("shift", "s32")
  local scaling = known.is_inline and k.isa:pattern("nudged_high", "s32") and folded or in_fixed_point
  return scaling(k, known.rounding == "shift" and shift or parameter("multiplier", "s32"), shift, known, suffix)
end

return stage
