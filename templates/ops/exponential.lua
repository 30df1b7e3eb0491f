-- The exponential of a number that is not positive, for softmax.
local types = require("gen.lang.types")

local FRACTION_BITS = require("templates.thresholds").SOFTMAX_FRACTION_BITS

local exponential = {}

---e^x = 2^n e^r, with |r| at most ln(2) / 2, where Taylor's series to r^7 is as good as a float. ln(2) is taken in two
---parts, of which the first times any n is exact. Below about -87.7, the result is 0.
---@param k Builder
---@param x Value
---@return Value
function exponential.of_float(k, x)
  local function real(number)
    return k:splat("f32", types.literal("f32", types.round("f32", number)))
  end
  local ln2, ln2_head = 0.6931471805599453, 355 / 512
  local rest = k:var("rest", x)
  k:update(rest, "max", real(-88))
  local n = k:let("n", k:change("convert", "s32", k:apply("multiply", rest, real(1 / ln2))))
  local halvings = k:let("halvings", k:change("convert", "f32", n))
  k:set(rest, k:apply("multiply_add", halvings, real(-ln2_head), rest))
  k:set(rest, k:apply("multiply_add", halvings, real(ln2_head - ln2), rest))
  local factorial = 5040
  local series = k:var("series", real(1 / factorial))
  for power = 7, 1, -1 do
    factorial = factorial / power
    k:update(series, "multiply_add", rest, real(1 / factorial))
  end
  return k:apply("multiply_rounded", series, k:change("power_of_two", "f32", n))
end

---e^(-1/4), e^(-1/2), e^-1 and so on to e^-16, with 31 fraction bits; and e^(-1/8).
local POWERS, CENTRE = { 1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242 }, 1895147668
exponential.POWERS, exponential.CENTRE = POWERS, CENTRE

---Takes SOFTMAX_FRACTION_BITS and gives 31, with each rounding that TensorFlow Lite has. A series around -1/8 covers
---the last quarter of x, and each bit of its whole quarters brings in one more factor.
---@param k Builder
---@param x Value
---@return Value
function exponential.of_fixed_point(k, x)
  local function whole(number)
    return k:splat("s32", number)
  end
  local function times(left, right)
    return k:apply("doubling_high_nearest", left, right)
  end
  local function halved(y, count)
    return k:shift_right(k:apply("add", y, whole(2 ^ (count - 1))), count)
  end
  local function choose(mask, if_set, otherwise)
    return k:apply("bit_xor", otherwise, k:apply("bit_and", k:apply("bit_xor", otherwise, if_set), mask))
  end
  local quarter = 2 ^ (FRACTION_BITS - 2)
  local rest = k:let("rest", k:apply("subtract", k:apply("bit_and", x, whole(quarter - 1)), whole(quarter)))
  local d = k:let("d", k:apply("add", k:shift_left(rest, 31 - FRACTION_BITS), whole(2 ^ 28)))
  local square = k:let("square", times(d, d))
  local result = k:var("result", k:apply("add", halved(times(square, square), 2), times(d, square)))
  k:set(result, halved(k:apply("add", times(result, whole(math.ceil(2 ^ 31 / 3))), square), 1))
  k:set(result, k:apply("add", times(k:apply("add", d, result), whole(CENTRE)), whole(CENTRE)))
  local quarters = k:let("quarters", k:apply("subtract", rest, x))
  for bit, power in ipairs(POWERS) do
    local is_set = k:shift_right(k:shift_left(quarters, 34 - FRACTION_BITS - bit), 31)
    k:set(result, choose(is_set, times(result, whole(power)), result))
  end
  return choose(k:shift_right(x, 31), result, whole(2 ^ 31 - 1))
end

return exponential
