-- Replaces each byte by its entry in a table of 256, which the byte's bits index.
local elementwise = require("templates.ops.elementwise")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local ENTRIES = 256

---@param k Builder
---@param variant Variant
---@return Body
local function prepare(k, variant)
  local entries = variant.known and k:byte_table(variant.known.table)
    or k:input("table", "u8", "constants->lookup.table").text
  return function(x)
    return k:apply("look_up", x, value.scalar("const uint8_t *", entries))
  end
end

local VARIANTS = {}
for _, type in ipairs({ "u8", "s8" }) do
  VARIANTS[type] = { { inputs = { type }, out = type, prepare = prepare } }
end

---@param entry Entry
---@param a Flow
---@param descriptor Descriptor
---@return Settled
local function read(entry, _, a, descriptor)
  if not VARIANTS[a.type] then
    failure.raise("lookup takes u8 or s8, and what comes before it gives $", a.type)
  end
  local type, out = types.get(a.type), { type = a.type }
  local bytes = list.map(entry:integers("table", ENTRIES, type.min, type.max), function(given)
    return given % ENTRIES
  end)
  operand.read_quantisation(entry, out, "out")
  descriptor.values.table, descriptor.tensors = bytes, { a = { type = a.type }, out = out }
  return { variant = VARIANTS[a.type][1], known = { table = bytes }, operands = {}, out = out }
end

return elementwise.op({
  name = "lookup",
  variants = VARIANTS,
  tensors = { a = "required", out = "required" },
  fields = { table = { kind = "array", length = ENTRIES, min = -128, max = 255, is_required = true } },
  constants = { text.format("uint8_t table[$]", ENTRIES) },
  is_quantised = true,
  read = read,
})
