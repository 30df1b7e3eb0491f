-- The logistic function and tanh in fixed point, with each rounding that TensorFlow Lite Micro has. An argument has 27
-- fraction bits, and a result 31.
local exponential = require("templates.ops.exponential")
local fixed_point = require("gen.model.fixed_point")

local times, ONE = fixed_point.times, 2 ^ 31 - 1

local sigmoids = {}

---As exponential.of_fixed_point, on numbers.
---@param x number below 0
---@param fraction_bits integer
---@return number
local function exponential_of(x, fraction_bits)
  local quarter = 2 ^ (fraction_bits - 2)
  local rest = x % quarter - quarter
  local d = rest * 2 ^ (31 - fraction_bits) + 2 ^ 28
  local square = times(d, d)
  local series = times(fixed_point.round(times(square, square) / 4) + times(d, square), math.ceil(2 ^ 31 / 3))
  local result =
    math.min(exponential.CENTRE + times(exponential.CENTRE, d + fixed_point.round((series + square) / 2)), ONE)
  for bit, power in ipairs(exponential.POWERS) do
    result = math.floor((rest - x) / quarter / 2 ^ (bit - 1)) % 2 == 1 and times(result, power) or result
  end
  return result
end

---As in tw_softmax_scale.
---@param x number from 0 to 1
---@return number inverse of (1 + x) / 2, with 29 fraction bits
local function inverse_of_mean(x)
  local mean = math.floor((x + ONE + 1) / 2)
  local inverse = 1515870810 + times(mean, -1010580540)
  for _ = 1, 3 do
    inverse = inverse + 4 * times(inverse, 2 ^ 29 - times(mean, inverse))
  end
  return inverse
end

---@param x number
---@return number
function sigmoids.logistic(x)
  local upper = x == 0 and 2 ^ 30 or math.min(2 * inverse_of_mean(exponential_of(-math.abs(x), 27)), ONE)
  return x < 0 and ONE - upper or upper
end

---@param x number
---@return number
function sigmoids.tanh(x)
  local size = x == 0 and 0 or math.min(4 * (inverse_of_mean(exponential_of(-math.abs(x), 26)) - 2 ^ 29), ONE)
  return x < 0 and -size or size
end

return sigmoids
