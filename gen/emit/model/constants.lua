-- The arrays of constants in a C file. Each is printed once, however many layers and ISAs read it.
local Writer = require("gen.lang.writer")
local binary = require("gen.lang.binary")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local BYTES_IN_A_LINE = 24

---@type table<string, table<string, string>>
local SPELLED = { s8 = {}, u8 = {} }
for byte = 0, 255 do
  SPELLED.u8[string.char(byte)], SPELLED.s8[string.char(byte)] = byte .. ",", (byte + 128) % 256 - 128 .. ","
end

---@class Constant
---@field name string
---@field text string the address of its first element
---@field type string
---@field data string
---@field isas Isa[] that read it
---@field is_for_all? boolean if it is read whatever the ISA
---@field is_panels? boolean

---@class Constants
---@field prefix string
---@field all Constant[]
---@field by_data table<string, table<string, Constant>> and by type first
local Constants = {}
Constants.__index = Constants

---@param prefix string of their names
---@return Constants
function Constants.new(prefix)
  return setmetatable({ prefix = prefix, all = {}, by_data = {} }, Constants)
end

---@param role string for its name
---@param type string
---@param bytes string
---@param isa? Isa that reads it, unless all may
---@return Constant
function Constants:add(role, type, bytes, isa)
  self.by_data[type] = self.by_data[type] or {}
  local constant = self.by_data[type][bytes]
  if not constant then
    local name = text.format("$$$", self.prefix, role, #self.all)
    constant = { name = name, text = name .. (type == "f32" and ".values" or ""), type = type, data = bytes, isas = {} }
    constant.is_panels, self.by_data[type][bytes], self.all[#self.all + 1] = role == "panels", constant, constant
  end
  constant.isas[#constant.isas + 1], constant.is_for_all = isa, constant.is_for_all or not isa
  return constant
end

---@param role string
---@param type string
---@param numbers number[]
---@param isa? Isa
---@return Constant
function Constants:add_numbers(role, type, numbers, isa)
  return self:add(role, type, binary.encode(type, numbers), isa)
end

---@param constant Constant
---@return string
local function elements_of(constant)
  local type, data = constant.type, constant.data
  local lines = list.times(math.ceil(#data / BYTES_IN_A_LINE), function(line)
    local part = data:sub(line * BYTES_IN_A_LINE + 1, (line + 1) * BYTES_IN_A_LINE)
    return SPELLED[type] and part:gsub(".", SPELLED[type])
      or part:gsub("....", function(word)
        return (type == "f32" and "0x%08x," or "%d,"):format(binary.read(type == "f32" and "u32" or type, word, 0))
      end)
  end)
  return "    " .. table.concat(lines, "\n    ")
end

---@param constant Constant
---@return string? condition of the preprocessor
local function condition_of(constant)
  local conditions = list.unique(list.map(constant.isas, function(isa)
    return isa.guard and "(" .. isa:condition() .. ")" or "1"
  end))
  return not (constant.is_for_all or list.has(conditions, "1")) and text.join(conditions, " || ") or nil
end

---Floats are given by their bits, which is exact for every one of them and quick to compile.
---@return string
function Constants:result()
  local c = Writer.new()
  for _, constant in ipairs(self.all) do
    local type, condition = types.get(constant.type), condition_of(constant)
    local count = #constant.data / type.size
    local is_for_vectors = list.find(constant.isas, function(isa)
      return isa.vector_bytes
    end)
    local storage = "TW_MAYBE_UNUSED static "
      .. (constant.is_panels and is_for_vectors and "TW_ALIGNED " or "")
      .. "const"
    c.lines[#c.lines + 1] = condition and "#if " .. condition
    if type.float then
      c:line("$ union { uint32_t bits[$]; float values[$]; } $ = {{", storage, count, count, constant.name)
    else
      c:line("$ $ $[$] = {", storage, type.ctype, constant.name, count)
    end
    c.lines[#c.lines + 1] = elements_of(constant)
    c:line(type.float and "}};" or "};")
    c.lines[#c.lines + 1] = condition and "#endif"
    c:blank()
  end
  return c:result()
end

return Constants
