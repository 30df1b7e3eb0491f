-- C expressions that carry their type, and the patterns of the ISA tables that combine them.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local value = {}

local type_of = type

---@class Value
---@field text string
---@field ctype string
---@field type? string of a vector's elements, or of what a pointer points at
---@field element? string what a pointer points at, as an lvalue

---@class Pointer: Value
---@field type string
---@field base string
---@field offsets Printable[]
---@field repeats? boolean if its one element serves every lane
---@field is_padded? boolean if it can be read to a whole vector
local Pointer = {}
Pointer.__index = Pointer

---@param type string
---@param ctype string
---@param base string
---@param offsets Printable[]
---@return Pointer
local function new_pointer(type, ctype, base, offsets)
  local offset = text.join(offsets, " + ")
  local element = base .. "[" .. (offset == "" and "0" or offset) .. "]"
  local last = #offsets
  while type_of(offsets[last]) == "number" do
    last = last - 1
  end
  if last > 1 then
    -- A signed and an unsigned offset must not be added to each other.
    local first = text.join(offsets, " + ", last - 1)
    element = text.format("($ + $)[$]", base, first, offset:sub(#(first .. " + ") + 1))
  end
  return setmetatable({
    text = offset == "" and base or base .. " + " .. offset,
    element = element,
    type = type,
    ctype = ctype,
    base = base,
    offsets = offsets,
  }, Pointer)
end

---A pointer to a raw type is a `char *`, and so its offsets count bytes.
---@param name string
---@param type string
---@param writable? boolean
---@return Pointer
function value.pointer(name, type, writable)
  local element = types.get(type)
  return new_pointer(type, (writable and "" or "const ") .. (element.raw and "char" or element.ctype) .. " *", name, {})
end

---The address `count` times `stride` further on.
---@param count Printable
---@param stride? Printable 1 by default
---@return Pointer
function Pointer:at(count, stride)
  local offsets = list.flatten({ self.offsets })
  if count ~= 0 then
    offsets[#offsets + 1] = not stride and count or count == 1 and stride or text.format("$ * $", count, stride)
  end
  return new_pointer(self.type, self.ctype, self.base, offsets)
end

---The same address, for elements of another type.
---@param type string
---@return Pointer
function Pointer:as(type)
  local cast = value.pointer(self.text, type, not self.ctype:find("^const"))
  return type == self.type and self or new_pointer(type, cast.ctype, text.format("(($)($))", cast.ctype, self), {})
end

---A plain C expression.
---@param ctype string
---@param expression Printable
---@return Value
function value.scalar(ctype, expression)
  return { text = text.show(expression), ctype = ctype }
end

---@param ctype string
---@param name string
---@return string
function value.declaration(ctype, name)
  return ctype .. (ctype:sub(-1) == "*" and "" or " ") .. name
end

---Whether an expression can be an operand as it is: a name, a number, a call, a member or a subscript.
---@param expression string
---@return boolean
local function is_postfix(expression)
  return expression:match("^[%w_]") and not expression:gsub("%b()", ""):gsub("%b[]", ""):find(" ") or false
end

---Fills in a pattern. `$x` is the argument x, in parentheses if it needs them, and `*$p` is what p points at.
---@param pattern string
---@param arguments table<string, Value>
---@return string
function value.fill(pattern, arguments)
  local filled = pattern:gsub("()(%*?)%$([%a_]+)()", function(first, star, name, after)
    local argument = arguments[name] or error("no argument " .. name .. " for " .. pattern)
    if star == "*" then
      return argument.element
    end
    local before = pattern:sub(1, first - 1)
    local stands_alone = (before == "" or before:find("%($") or before:find(", $")) and pattern:find("^[,)]", after)
    local bare = stands_alone
      or is_postfix(argument.text)
      or before:find("= $") and after > #pattern
      or pattern == "$" .. name
    return bare and argument.text or "(" .. argument.text .. ")"
  end)
  return filled
end

return value
