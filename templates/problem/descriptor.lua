-- The descriptor that a spec's entry stands for. init compares a caller's with it, and tw-check computes from it.
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---A parameter of an op. It has the same name in the C descriptor, in a spec and in a case file.
---@class Field
---@field kind "boolean"|"number"|"size"|"integer"|"integers"|"array"|"choice" `integers` may be one for each channel
---@field length? integer of an array, whose elements are integers from min to max
---@field min? integer
---@field max? integer
---@field is_required? boolean
---@field choices? string[] without a flag, they are roundings
---@field flag? string goes with a number, or stands for true or for the second choice
---@field spec_key? string where a spec has another name for it
---@field is_spec_only? boolean

---@class Descriptor
---@field op string
---@field fields table<string, Field>
---@field values table<string, any>
---@field tensors table<string, Operand|Flow>
local Descriptor = {}
Descriptor.__index = Descriptor

---@param op { name: string, fields: table<string, Field> }
---@return Descriptor
function Descriptor.new(op)
  return setmetatable({ op = op.name, fields = op.fields, values = {}, tensors = {} }, Descriptor)
end

---Reads a field from an entry, and keeps it.
---@param entry Entry
---@param name string
---@param method "flag"|"choice"|"integer"|"integers"|"number"|"real"|"positive" of Entry
---@param ... any its arguments after the key, or after the choices
---@return any
function Descriptor:read(entry, name, method, ...)
  local field, key = self.fields[name], self.fields[name].spec_key or name
  self.values[name] = field.choices and entry:choice(key, field.choices, ...) or entry[method](entry, key, ...)
  return self.values[name]
end

---@param batch Size
---@return string[] initialisers of the C struct
function Descriptor:initialisers(batch)
  local members, flags = { text.format(".size = sizeof(tw_$_desc)", self.op) }, {}
  for _, name in ipairs(list.sorted_keys(self.tensors)) do
    members[#members + 1] = text.format(".$ = $", name, operand.tensor(self.tensors[name], batch))
  end
  for _, name in ipairs(list.sorted_keys(self.values)) do
    local field, given = self.fields[name], self.values[name]
    flags[#flags + 1] = given and given ~= (field.choices or {})[1] and field.flag or nil
    if field.kind == "number" or not field.flag then
      local shown = field.choices and "TW_ROUND_" .. given:upper()
        or field.kind == "array" and "{" .. text.join(given) .. "}"
        or types.literal(field.kind == "number" and "f64" or "s32", given)
      members[#members + 1] = text.format(".$ = $", name, shown)
    end
  end
  members[#members + 1] = flags[1] and ".flags = " .. table.concat(flags, " | ")
  return members
end

return Descriptor
