-- Tells the runtime what the generator knows: the ops, the types, the ISAs and the thresholds.
local Writer = require("gen.lang.writer")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local ops = require("templates.ops")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")

local registry = {}

---The host and the OpenCL kernels both compile the text of this function and of the next.
---@return string
function registry.thresholds()
  local c = Writer.new()
  c:braces("enum", function()
    for _, name in ipairs(list.sorted_keys(thresholds)) do
      c:line("TW_$ = $,", name, thresholds[name])
    end
  end, ";")
  return c:result()
end

---@return string
function registry.constants()
  local c = Writer.new()
  c:braces("typedef union tw_op_constants", function()
    for _, op in ipairs(ops) do
      if op.constants then
        c:line("struct { $; } $;", table.concat(op.constants, "; "), op.name)
      end
    end
    c:comment("A driver takes the union's layout from its largest member, which must have no padding.")
    c:line("uint64_t words[32];")
  end, " tw_op_constants;")
  return c:result()
end

---@return File[]
function registry.headers()
  local function for_each_op(pattern, separator)
    local lines = list.map(ops, function(op)
      return text.fill(pattern, op)
    end)
    return text.join(lines, separator)
  end
  local floats = list.filter(types.public, function(type)
    return type.float
  end)
  local c = Writer.new()
  c:text('#include "core/constants.h"\n\n')
  c:line("typedef enum tw_op_id { $, TW_OP_COUNT } tw_op_id;", for_each_op("${id}"))
  c:text("#define TW_FOR_EACH_OP(X) " .. for_each_op("X(${name})", " ") .. "\n\n")
  c:text("/* Each list is ordered best first, and ends with NULL. */\nstruct tw_kernel;")
  c:text(for_each_op("extern const struct tw_kernel *const tw_${name}_kernels[];", "\n") .. "\n\n")
  c:text("typedef union tw_any_desc {\n" .. for_each_op("    tw_${name}_desc ${name};\n", "") .. "} tw_any_desc;\n\n")
  c:line("enum { TW_TYPE_COUNT = $, TW_FLOAT_TYPES = $ };", #types.public + 1, types.mask(list.names(floats)))
  return {
    Writer.header("thresholds", "The sizes in templates/thresholds.lua.", registry.thresholds()),
    Writer.header("registry", "The ops of templates/ops, and the types.", c:result() .. "\n" .. registry.constants()),
  }
end

---@param isa Isa
---@return string
local function with_fallbacks(isa)
  return isa:macro("ISA") .. (isa.fallback and " | " .. with_fallbacks(isas.load(isa.fallback)) or "")
end

---An op that is left out keeps its init function, so that a program links with any build.
---@param c Writer
---@param op Op
---@param kernels? Kernel[]
local function list_kernels(c, op, kernels)
  for _, kernel in ipairs(kernels or {}) do
    c:line("extern const $ $;", op.record, kernel.name)
  end
  c:guarded_table(
    text.format("TW_PRIVATE const tw_kernel *const tw_$_kernels[]", op.name),
    kernels or {},
    function(kernel)
      return "&" .. kernel.name .. ".kernel"
    end,
    "NULL"
  )
  if not kernels then
    local init = "tw_status tw_${name}_init(tw_plan *plan, const tw_${name}_desc *desc, tw_error *error)"
    c:define(text.fill(init, op), function()
      c:text('(void)desc;\nreturn tw_refuse_op(plan, "${name}", error);', op)
    end)
  end
end

---@param generation Generation
---@return File
function registry.source(generation)
  local about = "The lists of kernels, best first, and the properties of the types and the ISAs."
  local c = Writer.source(about, { "core/plan.h" })
  local type_entries = list.map(types.public, function(type)
    local min, max = type.min or 0, math.min(type.max or 0, 2 ^ 31 - 1)
    return text.format('[$] = {"$", $, $, $}', type.enum, type.name, type.size, min, max)
  end)
  c:initialise("TW_PRIVATE const tw_type_info tw_types[TW_TYPE_COUNT]", type_entries, '[TW_NONE] = {"none", 1, 0, 0}')
  local isa_entries = list.map(isas.bits, function(name)
    return text.format('{"$", $}', name, with_fallbacks(isas.load(name)))
  end)
  c:initialise("TW_PRIVATE const tw_isa_info tw_isas[]", isa_entries, '{"", 0}')
  for _, op in ipairs(ops) do
    list_kernels(c, op, generation.offered[op])
  end
  return { path = "generated/records.c", content = c:result() }
end

return registry
