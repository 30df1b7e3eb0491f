-- Element types.
local list = require("gen.base.list")
local text = require("gen.base.text")

---@class Type
---@field name string
---@field size integer bytes
---@field ctype string
---@field enum? string its tw_type
---@field float? boolean
---@field min? number
---@field max? number
---@field precision? integer of a float, in bits
---@field least_exponent? integer of a normal one
---@field register? string the type that a vector holds it as, for a float that has no arithmetic of its own
---@field raw? boolean bits that are only moved, from addresses of any alignment

local types = {}

---@param name string
---@param size integer
---@return Type
local function integer(name, size)
  local signed, count = name:sub(1, 1) == "s", 2 ^ (8 * size)
  return {
    name = name,
    size = size,
    ctype = (signed and "int" or "uint") .. name:sub(2) .. "_t",
    enum = size < 8 and "TW_" .. name:upper() or nil,
    min = signed and -count / 2 or 0,
    max = (signed and count / 2 or count) - 1,
  }
end

---@param name string
---@param precision integer
---@param least_exponent integer
---@return Type
local function narrow_float(name, precision, least_exponent)
  local type = { name = name, size = 2, ctype = "uint16_t", enum = "TW_" .. name:upper(), float = true }
  type.precision, type.least_exponent, type.register = precision, least_exponent, "f32"
  return type
end

---The types that a user can name.
---@type Type[]
types.public = {
  integer("u8", 1),
  integer("s8", 1),
  integer("u16", 2),
  integer("s16", 2),
  integer("u32", 4),
  integer("s32", 4),
  narrow_float("f16", 11, -14),
  { name = "f32", size = 4, ctype = "float", enum = "TW_F32", float = true, precision = 24, least_exponent = -126 },
  { name = "f64", size = 8, ctype = "double", enum = "TW_F64", float = true },
  narrow_float("bf16", 8, -126),
}

---@type Type[]
local internal = {
  integer("s64", 8),
  { name = "s128", size = 16, ctype = "tw_int128" },
  { name = "x8", size = 1, ctype = "uint8_t", enum = "TW_U8", raw = true },
  { name = "x16", size = 2, ctype = "uint16_t", enum = "TW_U16", raw = true },
  { name = "x32", size = 4, ctype = "uint32_t", enum = "TW_U32", raw = true },
  { name = "x64", size = 8, ctype = "uint64_t", enum = "TW_F64", raw = true },
}

---@type table<string, Type>
local by_name = {}
for _, type in ipairs(list.flatten({ types.public, internal })) do
  by_name[type.name] = type
end

---The other names that a user may type.
types.aliases = { half = "f16", float = "f32", double = "f64" }
for _, type in ipairs(types.public) do
  local stem = type.float and type.name:gsub("f", "float") or type.ctype:sub(1, -3)
  types.aliases[stem], types.aliases[stem .. "_t"] = type.name, type.name
end

---@param name string
---@return string
function types.canonical(name)
  return types.aliases[name] or name
end

---@param name string
---@return Type
function types.get(name)
  return by_name[name] or error("no type is named " .. name)
end

---@param name string
---@return string type that a vector holds it as
function types.register(name)
  return types.get(name).register or name
end

---@param name string
---@param element string as C
---@return string element as C, in the type that a vector holds it as
function types.widened(name, element)
  local register = types.get(name).register
  return register and text.format("tw_$_from_$($)", register, name, element) or element
end

---@param names string[]
---@return string bits as C, one at the position of each type
function types.mask(names)
  local enums = list.pluck(list.map(names, types.get), "enum")
  return "(" .. text.join(text.each("1 << $", enums), " | ") .. ")"
end

---The integer type of twice the size and the same sign.
---@param name string
---@return string
function types.wider(name)
  return name:sub(1, 1) .. 16 * types.get(name).size
end

---The nearest float of a type, with ties to even.
---@param name string
---@param x number
---@return number
function types.round(name, x)
  local type, size = types.get(name), math.abs(x)
  if not type.precision or size == 0 then
    return x
  end
  local exponent = type.least_exponent --[[@as integer]]
  while size >= 2 ^ (exponent + 1) and exponent < 1 - type.least_exponent do
    exponent = exponent + 1
  end
  local ulp = 2 ^ (exponent + 1 - type.precision)
  local rest = size / ulp % 1
  local ulps = size / ulp - rest
  size = (ulps + ((rest > 0.5 or rest == 0.5 and ulps % 2 == 1) and 1 or 0)) * ulp
  return (x < 0 and -1 or 1) * (size < 2 ^ (2 - type.least_exponent) and size or math.huge)
end

---A C literal of a number that the type holds.
---@param name string
---@param x number
---@return string
function types.literal(name, x)
  if not types.get(name).float then
    return text.number(x)
  end
  local short = ("%.6g"):format(x)
  local digits = types.round(types.register(name), tonumber(short) --[[@as number]]) == x and short
    or name == "f64" and text.number(x)
    or text.digits(x, 9)
  return digits .. (digits:find("[.e]") and "" or ".0") .. (name == "f64" and "" or "F")
end

---The raw type that moves elements of this one.
---@param name string
---@return string
function types.raw(name)
  return "x" .. 8 * types.get(name).size
end

return types
