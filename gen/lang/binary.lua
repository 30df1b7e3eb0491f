-- Numbers as little-endian bytes. LuaJIT has no string.pack.
local list = require("gen.base.list")
local types = require("gen.lang.types")

local binary = {}

---@param type Type
---@param bits number
---@return number
local function float_of(type, bits)
  local fraction_bits, sign_bit = type.precision - 1, 2 ^ (8 * type.size - 1)
  local exponent, fraction = math.floor(bits % sign_bit / 2 ^ fraction_bits), bits % 2 ^ fraction_bits
  local size = exponent == 3 - 2 * type.least_exponent and (fraction == 0 and math.huge or 0 / 0)
    or exponent == 0 and fraction * 2 ^ (type.least_exponent - fraction_bits)
    or (fraction + 2 ^ fraction_bits) * 2 ^ (exponent - 1 + type.least_exponent - fraction_bits)
  return bits >= sign_bit and -size or size
end

---An s64 past 2^53 is rounded.
---@param name string an integer type, f16 or f32
---@param data string
---@param offset number from 0
---@return number
function binary.read(name, data, offset)
  local type = types.get(name)
  local number = data:byte(math.floor(offset) + type.size)
  number = number - (number > 127 and (type.min or 0) < 0 and 256 or 0)
  for at = type.size - 1, 1, -1 do
    number = number * 256 + data:byte(math.floor(offset) + at)
  end
  return type.float and float_of(type, number) or number
end

---@param name string
---@param data string
---@return number[]
function binary.decode(name, data)
  local size = types.get(name).size
  return list.times(#data / size, function(index)
    return binary.read(name, data, index * size)
  end)
end

---@param x number that an f32 holds
---@return number
local function bits_of(x)
  local size, sign = math.abs(x), (x < 0 or 1 / x < 0) and 2 ^ 31 or 0
  if x ~= x or size == math.huge then
    return x ~= x and 0x7fc00000 or sign + 0x7f800000
  end
  -- The logarithm may fall short at a power of two, but there an exponent that is one too low gives the same bits.
  local exponent = math.max(math.floor(math.log(size, 2)), -126)
  exponent = exponent > -126 and size < 2 ^ exponent and exponent - 1 or exponent
  return sign + (exponent + 126) * 2 ^ 23 + size * 2 ^ (23 - exponent)
end

---Integers wrap around.
---@param name string an integer type, or f32
---@param numbers number[]
---@return string
function binary.encode(name, numbers)
  local type, bytes = types.get(name), {}
  for _, number in ipairs(numbers) do
    number = type.float and bits_of(number) or number
    for _ = 1, type.size do
      bytes[#bytes + 1], number = string.char(math.floor(number % 256)), math.floor(number / 256)
    end
  end
  return table.concat(bytes)
end

return binary
