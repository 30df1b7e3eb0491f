-- The floats of 16 bits, which registers hold as f32. Where an ISA has no instruction to convert one, its loads and
-- stores are made here of the verbs for s32. No f32 on the way is subnormal, so a CPU that flushes those is right too.
local value = require("gen.lang.value")

local INFINITY = 0x7f800000

---@param k Builder
---@param verb string
---@param x Value
---@param constant integer
---@return Value
local function with(k, verb, x, constant)
  return k:apply(verb, x, k:splat("s32", constant))
end

---@param k Builder
---@param x Value
---@param limit integer
---@param bits integer
---@return Value those bits where x is above the limit, and 0 elsewhere
local function if_above(k, x, limit, bits)
  return with(k, "bit_and", k:shift_right(k:apply("subtract", k:splat("s32", limit), x), 31), bits)
end

---How one type converts. In both directions the 16 bits are sign-extended to an s32.
---@class NarrowFloat
---@field widen fun(k: Builder, narrow: Value): Value the bits of the f32
---@field round fun(k: Builder, size: Value): Value from the bits of an f32 with no sign, to nearest with ties to even
---@field quiet integer the bit that makes a NaN of infinity

local bf16, f16 = { quiet = 0x40 }, { quiet = 0x200 }

---@type table<string, NarrowFloat>
local TYPES = { bf16 = bf16, f16 = f16 }

---@param k Builder
---@param narrow Value
---@return Value
function bf16.widen(k, narrow)
  return k:shift_left(narrow, 16)
end

---@param k Builder
---@param size Value
---@return Value
function bf16.round(k, size)
  local finite = k:let("finite", with(k, "min", size, INFINITY))
  local is_odd = with(k, "bit_and", k:shift_right(finite, 16), 1)
  return k:shift_right(k:apply("add", with(k, "add", finite, 0x7fff), is_odd), 16)
end

---A subnormal x that is taken for normal becomes x / 2 + 2^-15. Undoing that would make any normal number larger.
---@param k Builder
---@param narrow Value
---@return Value
function f16.widen(k, narrow)
  local size, rebias = k:let("size", with(k, "bit_and", narrow, 0x7fff)), (127 - 15) * 2 ^ 23
  local normal = k:let("normal", with(k, "add", k:shift_left(size, 13), rebias))
  local twice = k:change("reinterpret", "f32", with(k, "add", normal, 2 ^ 23))
  local subnormal = k:change("reinterpret", "s32", k:apply("subtract", twice, k:splat("f32", "0x1p-14F")))
  local bits = k:apply("add", k:apply("min", normal, subnormal), if_above(k, size, 0x7bff, rebias))
  return k:apply("bit_xor", bits, k:shift_left(k:shift_right(narrow, 15), 31))
end

---Adding a power of two that is 2^13 times the number's own rounds it, and leaves its significand in the low bits.
---@param k Builder
---@param size Value
---@return Value
function f16.round(k, size)
  local finite = k:let("finite", with(k, "min", size, (127 + 16) * 2 ^ 23))
  local own = k:let("own", with(k, "max", with(k, "bit_and", finite, INFINITY), (127 - 14) * 2 ^ 23))
  local power = k:let("power", with(k, "add", own, 13 * 2 ^ 23))
  local sum = k:apply("add", k:change("reinterpret", "f32", finite), k:change("reinterpret", "f32", power))
  local significand = k:apply("subtract", k:change("reinterpret", "s32", sum), power)
  return k:apply("add", significand, k:shift_right(with(k, "subtract", own, (127 - 14) * 2 ^ 23), 13))
end

---@param k Builder
---@param type NarrowFloat
---@param x Value
---@return Value
local function narrowed(k, type, x)
  local bits = k:let("bits", k:change("reinterpret", "s32", x))
  local size = k:let("absolute", with(k, "bit_and", bits, 2 ^ 31 - 1))
  local unsigned = k:apply("add", type.round(k, size), if_above(k, size, INFINITY, type.quiet))
  return k:let("narrow", k:apply("bit_xor", unsigned, k:shift_left(k:shift_right(bits, 31), 15)))
end

---Prints the body of a helper function for a verb, whose arguments have the names of its parameters.
---@param k Builder
---@param verb string
---@param key string
---@return boolean whether it is such a verb
return function(k, verb, key)
  local type, access = TYPES[verb == "round_to_half" and "f16" or key:match("^(%w+) f32$")], verb:gsub("_part$", "")
  local x, count = k:vector("f32", "x"), access ~= verb and "count" or nil
  if type and access == "store" then
    k:store(value.pointer("to", "u16", true):as("s16"), narrowed(k, type, x), count)
  elseif type and (access == "load" or verb == "round_to_half") then
    local from = value.pointer("from", "u16"):as("s16")
    local narrow = access == "load" and k:let("narrow", k:load(from, "s32", count)) or narrowed(k, type, x)
    k:line("return $;", k:change("reinterpret", "f32", type.widen(k, narrow)))
  end
  return #k.lines > 0
end
