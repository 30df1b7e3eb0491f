-- One ISA's header: what its kernels include, and those of its verbs that take more than an expression.
local Writer = require("gen.lang.writer")
local text = require("gen.base.text")
local value = require("gen.lang.value")
local verbs = require("gen.lang.verbs")

---@class Helpers
---@field isa Isa
---@field code Writer
---@field defined table<string, boolean>
---@field tables integer that it has defined
local Helpers = {}
Helpers.__index = Helpers

---@param isa Isa
---@return Helpers
function Helpers.new(isa)
  local code = Writer.new()
  code:text(isa:opening())
  code:blank()
  if isa.attributes then
    code:directive(isa:attribute_definition())
    code:blank()
  end
  return setmetatable({ isa = isa, code = code, defined = {}, tables = 0 }, Helpers)
end

---Defines a verb as an inline function, and returns its name.
---@param verb string
---@param key string
---@param result string
---@param arguments Value[]
---@param statements string[]
---@return string
function Helpers:define(verb, key, result, arguments, statements)
  local name = text.format("tw_$_$_$", verb, (key:gsub(" ", "_")), self.isa.name)
  if self.defined[name] then
    return name
  end
  self.defined[name] = true
  local named, declarations = {}, {}
  for index, parameter in ipairs(verbs[verb].parameters) do
    local ctype = arguments[index].ctype
    ctype = parameter == "from" and "const " .. ctype:gsub("^const ", "") or ctype
    named[parameter] = { text = parameter, element = "*" .. parameter, ctype = ctype }
    declarations[index] = value.declaration(ctype, parameter)
  end
  local signature =
    text.format("TW_VERB $$ $($)", self.isa:function_attributes(), result, name, text.join(declarations))
  self.code:define(signature, function()
    for _, statement in ipairs(statements) do
      self.code:line("$", value.fill(statement, named))
    end
  end)
  return name
end

---Defines a constant table, and returns its name.
---@param declaration string of its elements
---@param entries integer[]
---@return string
function Helpers:define_table(declaration, entries)
  self.tables = self.tables + 1
  local name = text.format("tw_table_$", self.tables)
  self.code:line("$ $[] = {$};", declaration, name, text.join(entries))
  self.code:blank()
  return name
end

---@return File
function Helpers:file()
  local body = '#include "core/kernel.h"\n\n' .. self.isa:guarded(self.code:result())
  return Writer.header("verbs_" .. self.isa.name, "What the " .. self.isa.name .. " kernels share.", body)
end

return Helpers
