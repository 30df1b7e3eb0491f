-- Sizes that are known while generating, or only at run time. What is known is worked out here, and not printed.
local text = require("gen.base.text")

local size = {}

---A number, or a C expression of type size_t.
---@alias Size number|string

---@param x Size
---@return string
local function factor(x)
  local shown = text.show(x)
  return shown:gsub("%b()", ""):find("[-+/]") and "(" .. shown .. ")" or shown
end

---@param x Size
---@return number?
function size.known(x)
  return type(x) == "number" and x or nil
end

---@param x Size
---@param y Size
---@param ... Size
---@return Size
function size.plus(x, y, ...)
  local sum = size.known(x) and size.known(y) and x + y or x == 0 and y or y == 0 and x or text.format("$ + $", x, y)
  return ... and size.plus(sum, ...) or sum
end

---@param x Size
---@param y Size
---@param ... Size
---@return Size
function size.times(x, y, ...)
  local product = size.known(x) and size.known(y) and (x + 0.0) * y
    or (x == 0 or y == 0) and 0
    or x == 1 and y
    or y == 1 and x
    or factor(x) .. " * " .. factor(y)
  return ... and size.times(product, ...) or product
end

---@param x Size
---@param divisor number
---@return Size
function size.divide(x, divisor)
  return size.known(x) and math.floor(x / divisor) or divisor == 1 and x or text.format("$ / $", factor(x), divisor)
end

---@param x Size
---@param divisor number
---@return Size
function size.divide_up(x, divisor)
  return size.divide(size.plus(x, divisor - 1), divisor)
end

---A stride as a signed C value.
---@param x Size
---@param ctype string
---@return Size
function size.signed(x, ctype)
  return size.known(x) or text.format("($)($)", ctype, x)
end

---@param x number
---@param divisor number
---@return integer
function size.round_up(x, divisor)
  return math.floor(math.ceil(x / divisor) * divisor)
end

return size
