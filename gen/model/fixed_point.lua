-- The integer arithmetic of the output stage, for constants. Every intermediate value stays below 2^53.
local fixed_point = {}

---@param x number
---@param min number
---@param max number
---@return number
function fixed_point.clamp(x, min, max)
  return math.min(math.max(x, min), max)
end

---To the nearest integer, with ties away from zero.
---@param x number
---@return number
function fixed_point.round(x)
  return x < 0 and 0 - math.floor(0.5 - x) or math.floor(x + 0.5)
end

---The product of two numbers with 31 fraction bits, with ties up.
---@param x number
---@param y number
---@return number
function fixed_point.times(x, y)
  local low = y % 2 ^ 16
  return math.floor((x * ((y - low) / 2 ^ 16) + math.floor((x * low + 2 ^ 30) / 2 ^ 16)) / 2 ^ 15)
end

---The rounding `double`.
---@param x number
---@param multiplier number
---@param shift integer to the right
---@return number
function fixed_point.scale(x, multiplier, shift)
  local shifted = fixed_point.clamp(x * 2 ^ math.max(-shift, 0), -2 ^ 31, 2 ^ 31 - 1)
  return fixed_point.round(fixed_point.times(shifted, multiplier) / 2 ^ math.max(shift, 0))
end

return fixed_point
