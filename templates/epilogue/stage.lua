-- The output stage, from s32 sums to quantised values: matmul's store and the op `requantize` both print it from here.
-- tw_stage in runtime/core/kernel.h has its constants.
local types = require("gen.lang.types")

local stage = {}

---Turns a variable into the integer that it scales to.
---@alias Scaling fun(sum: Value)

stage.ROUNDINGS = { "double", "double_up", "single", "fp32", "shift" }

---Most layers' stage, as a KnownStage and as a test.
stage.USUAL = { rounding = "double", shifts_left = false }
stage.IS_USUAL = "stage.rounding == TW_ROUND_DOUBLE && !stage.shifts_left"

---Adds the stage's parameters to those of an op's case files.
---@param params table<string, string|string[]>
---@return table<string, string|string[]>
function stage.case_params(params)
  params.rounding = stage.ROUNDINGS
  params.multiplier, params.shift, params.min, params.max = "integers", "integers", "number", "number"
  return params
end

---Rounds a float of any size, for a result that saturates to 16 bits or fewer.
---@param k Builder
---@param x Value
---@return Value
function stage.to_integer(k, x)
  return k:change("convert", "s32", k:apply("at_most", x, k:splat("f32", types.literal("f32", 2 ^ 30))))
end

---The fields of a tw_stage as C, where they are known while generating; and its `rounding` by name.
---@alias KnownStage table<string, any>

---@param k Builder
---@param type string
---@param field string
---@param known? KnownStage
---@return Value
function stage.constant(k, type, field, known)
  return k:splat(type, known and known[field] or "stage." .. field)
end

---Names the constants that do not vary by column, and returns what clamps a scaled sum and adds the zero point.
---@param k Builder
---@param constants string a pointer to the tw_map_constants
---@param known? KnownStage
---@return fun(sum: Value): Value
function stage.finisher(k, constants, known)
  if not known then
    k:line("const tw_stage stage = $->stage;", constants)
  end
  local min = k:let("lowest", stage.constant(k, "s32", "min", known))
  local max = k:let("highest", stage.constant(k, "s32", "max", known))
  local has_zero_point = not known or known.zero_point ~= 0
  local zero_point = has_zero_point and k:let("zero_point", stage.constant(k, "s32", "zero_point", known))
  return function(sum)
    k:set(sum, k:apply("at_most", k:apply("at_least", sum, min), max))
    return zero_point and k:apply("add", sum, zero_point) or sum
  end
end

---A product of floats that may be subnormal, and that a later factor may bring back into range.
---@param k Builder
---@param x Value
---@param y Value
---@return Value
function stage.product(k, x, y)
  return k:apply(k.isa.flushes and "multiply_subnormal" or "multiply_rounded", x, y)
end

---@param k Builder
---@param column_scales Value
---@param known? KnownStage
---@return Value
function stage.combine_scales(k, column_scales, known)
  local product = stage.product(k, stage.constant(k, "f32", "row_scale", known), column_scales)
  return k:apply("divide", product, stage.constant(k, "f32", "out_scale", known))
end

---@param k Builder
---@param scale Value
---@return Scaling
function stage.in_floats(k, scale)
  return function(sum)
    k:set(sum, stage.to_integer(k, k:apply("multiply", k:change("convert", "f32", sum), scale)))
  end
end

---`single` must not saturate a sum unless the result saturates too, which is so for a multiplier of 2^18 or more. A
---smaller one takes over the left shift, 13 bits at a time, until it is that large or no shift is left.
---@param k Builder
---@param multiplier Value
---@param left Value both are variables
local function shift_small_multiplier(k, multiplier, left)
  k:loop("int pass = 0; pass < 2; pass++", function()
    local is_small = k:shift_right(k:apply("subtract", multiplier, k:splat("s32", 2 ^ 18)), 31)
    local moved = k:let("moved", k:apply("bit_and", k:apply("at_most", left, k:splat("s32", 13)), is_small))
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
---@param known? KnownStage
---@param suffix? string keeps the names of several apart
---@return Scaling
function stage.in_fixed_point(k, multiplier, shift, known, suffix)
  local function rounds(rounding)
    return not known and "stage.rounding == TW_ROUND_" .. rounding:upper()
      or known ~= nil and known.rounding == rounding
  end
  local shifts_left = not known and "stage.shifts_left" or known ~= nil and known.shifts_left
  local least = not known and rounds("single") or rounds("single") and 1 or 0
  local right = shifts_left and k:let("right_by", k:apply("at_least", shift, k:splat("s32", least --[[@as Printable]])))
    or shift
  local left = shifts_left and k:var("left_by", k:apply("subtract", right, shift)) or shift
  if shifts_left and rounds("single") and (known and known.multiplier or 0) < 2 ^ 18 then
    multiplier = k:var("factor", multiplier)
    k:when(known ~= nil or rounds("single") .. " && " .. shifts_left, function()
      shift_small_multiplier(k, multiplier, left)
    end)
  end
  local always_shifts = known and (known.shift or 0) > 0
  local shifts_right = rounds("double")
    and not always_shifts
    and k:let("shifts_right" .. (suffix or ""), k:shift_right(k:apply("subtract", k:zero("s32"), right), 31))
  return function(sum)
    local function double()
      k:update(sum, "doubling_high_nearest", multiplier)
      local sign = k:shift_right(sum, 31)
      k:update(sum, "add", shifts_right and k:apply("bit_and", sign, shifts_right) or sign)
    end
    local function in_mode(rounding, verb)
      k:when(rounds(rounding), function()
        k:update(sum, verb, multiplier)
      end)
    end
    k:when(shifts_left, function()
      k:update(sum, "shift_left_saturated", left)
    end)
    k:when(rounds("double"), double)
    in_mode("double_up", "doubling_high_nearest")
    in_mode("single", "doubling_high")
    k:update(sum, "shift_right_nearest", right)
  end
end

return stage
