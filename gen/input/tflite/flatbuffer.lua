-- Reads FlatBuffers, and checks every offset before it follows it.
--
--     table   s32 distance back to its vtable | fields
--     vtable  u16 its size | u16 the table's size | u16 offset of each field in the table, or 0 for the default
--     vector  u32 count | elements
--
-- A field that is a table, a vector or a string holds the u32 distance from itself to that.
local binary = require("gen.lang.binary")
local failure = require("gen.base.failure")
local types = require("gen.lang.types")

---@class FlatTable
---@field bytes string the whole file
---@field at number
---@field fields table<string, [integer, string, number?]> the slot, the kind and the default of each
local FlatTable = {}
FlatTable.__index = FlatTable

---@param bytes string
---@param at number
---@param size number
local function check_inside(bytes, at, size)
  if at < 0 or size < 0 or at + size > #bytes then
    failure.raise("the file is cut short or damaged: it has $ bytes, and refers to $ bytes at $", #bytes, size, at)
  end
end

---@param bytes string
---@param type string
---@param at number
---@return number
local function number_at(bytes, type, at)
  check_inside(bytes, at, types.get(type).size)
  return binary.read(type, bytes, at)
end

---@param bytes string
---@param reference number the position of an offset
---@param fields table
---@return FlatTable
function FlatTable.at_offset(bytes, reference, fields)
  return setmetatable(
    { bytes = bytes, at = reference + number_at(bytes, "u32", reference), fields = fields },
    FlatTable
  )
end

---@param bytes string
---@param at number
---@param size number
---@return string
function FlatTable.slice(bytes, at, size)
  check_inside(bytes, at, size)
  return bytes:sub(math.floor(at + 1), math.floor(at + size))
end

---@param name string
---@return number? position unless the field is absent
function FlatTable:find(name)
  local vtable, entry = self.at - number_at(self.bytes, "s32", self.at), 4 + 2 * self.fields[name][1]
  local offset = entry + 2 <= number_at(self.bytes, "u16", vtable) and number_at(self.bytes, "u16", vtable + entry) or 0
  return offset ~= 0 and self.at + offset or nil
end

---@param name string
---@return number
function FlatTable:number(name)
  local at, field = self:find(name), self.fields[name]
  return at and number_at(self.bytes, field[2], at) or field[3] or 0
end

---@param name string
---@param fields table
---@return FlatTable?
function FlatTable:table(name, fields)
  local at = self:find(name)
  return at and FlatTable.at_offset(self.bytes, at, fields)
end

---@param name string
---@param size integer of an element
---@param most? number elements
---@return number first position
---@return integer count which is 0 if the vector is absent
function FlatTable:vector(name, size, most)
  local at = self:find(name)
  at = at and at + number_at(self.bytes, "u32", at)
  local first, count = at and at + 4 or 0, at and number_at(self.bytes, "u32", at) or 0
  check_inside(self.bytes, first, count * size)
  if count > (most or count) then
    failure.raise("$ has $ entries, and the limit is $", name, count, most or 0)
  end
  return first, math.floor(count)
end

---@param name string
---@param most number
---@return number[]
function FlatTable:numbers(name, most)
  local type = types.get(self.fields[name][2])
  local first, count = self:vector(name, type.size, most)
  return binary.decode(type.name, FlatTable.slice(self.bytes, first, count * type.size))
end

---@param name string
---@param most integer bytes, after which it is cut off
---@return string
function FlatTable:string(name, most)
  local first, count = self:vector(name, 1)
  return FlatTable.slice(self.bytes, first, math.min(count, most))
end

---One table of a vector of them.
---@param name string
---@param index number from 0
---@param fields table
---@return FlatTable
function FlatTable:element(name, index, fields)
  local first, count = self:vector(name, 4)
  if index < 0 or index >= count then
    failure.raise("the file is damaged: it refers to number $ of its $ $", index, count, name)
  end
  return FlatTable.at_offset(self.bytes, first + 4 * index, fields)
end

return FlatTable
