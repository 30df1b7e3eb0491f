-- The files that tell the runtime, and other programs, what was generated.
local Writer = require("gen.lang.writer")
local cores = require("gen.target.cores")
local isas = require("gen.target.isa")
local json = require("dkjson")
local list = require("gen.base.list")
local ops = require("templates.ops")
local ordered = require("gen.emit.fixed.kernels")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local records = {}

---@param c Writer
---@param op Op
---@param kernels Kernel[]
local function kernel_list(c, op, kernels)
  for _, kernel in ipairs(kernels) do
    c:line("extern const $ $;", op.record, kernel.name)
  end
  c:block(text.format("TW_PRIVATE const tw_kernel *const tw_$_kernels[] =", op.name), function()
    c:each_guarded(kernels, function(kernel)
      c:line("&$.kernel,", kernel.name)
    end)
    c:line("NULL,")
  end, ";")
  c:blank()
end

---An op that is left out keeps its init function, so that a program links with any build.
---@param c Writer
---@param op Op
local function absent_op(c, op)
  c:define(
    text.format("tw_status tw_$_init(tw_plan *plan, const tw_$_desc *desc, tw_error *error)", op.name, op.name),
    function()
      c:line("(void)desc;")
      c:line('return tw_refuse_op(plan, "$", error);', op.name)
    end
  )
end

---@param isa Isa
---@return string
local function with_fallbacks(isa)
  return isa:macro("ISA") .. (isa.fallback and " | " .. with_fallbacks(isas.load(isa.fallback)) or "")
end

---@param plan Plan
---@return string
function records.source(plan)
  local c = Writer.new()
  c:comment("The lists of kernels, best first, and the names of the types and the ISAs. Generated.")
  c:line('#include "core/plan.h"')
  c:blank()
  c:initialise(
    "TW_PRIVATE const tw_type_info tw_types[TW_F64 + 1]",
    list.flatten({
      { '[TW_NONE] = {"none", 1, 0, 0}' },
      list.map(types.public, function(type)
        local min, max = type.min or 0, math.min(type.max or 0, 2 ^ 31 - 1)
        return text.format('[$] = {"$", $, $, $}', type.enum, type.name, type.size, min, max)
      end),
    })
  )
  c:initialise(
    "TW_PRIVATE const tw_isa_info tw_isas[]",
    list.flatten({
      list.map(isas.bits, function(name)
        return text.format('{"$", "$", $}', name, isas.load(name).core, with_fallbacks(isas.load(name)))
      end),
      { "{0}" },
    })
  )
  for _, op in ipairs(ops) do
    kernel_list(c, op, plan.offered[op] or {})
    if not plan.offered[op] then
      absent_op(c, op)
    end
  end
  return c:result()
end

---@param plan Plan
---@return string[]
function records.cblas_types(plan)
  return list.filter({ "f32", "f64" }, function(type)
    return list.has(plan.config.types, type) and list.named(plan.config.ops, "matmul")
  end)
end

---Prints one enumerator.
---@param c Writer
---@param name string
---@param built Isa[]
---@param condition fun(isa: Isa): string? for the preprocessor
local function isa_mask(c, name, built, condition)
  c:line("    $ = 0", name)
  for _, isa in ipairs(built) do
    local bit, needed = "        | " .. isa:macro("ISA"), condition(isa)
    c:text(needed and text.format("#if $\n$\n#endif", needed, bit) or bit)
  end
  c:line("    ,")
end

---@param plan Plan
---@return string
function records.config_header(plan)
  local c = Writer.new()
  c:comment("What configure chose. Generated.")
  c:text("#ifndef TW_CONFIG_H\n#define TW_CONFIG_H\n\n#include <tilewright.h>")
  c:blank()
  c:line("enum {")
  isa_mask(c, "TW_BUILT_ISAS", plan.isas, function(isa)
    return isa:condition()
  end)
  c:line("    /* Those of them that the compiler's flags say that the CPU has. */")
  isa_mask(c, "TW_GUARANTEED_ISAS", plan.isas, function(isa)
    return isa.guard and isa:condition() .. " && " .. isa.enabled
  end)
  c:line("};")
  local type_bits = list.map(plan.config.types, function(name)
    return "1 << " .. types.get(name).enum
  end)
  c:line("#define TW_BUILT_TYPES ($)", text.join(type_bits, " | "))
  c:line("#define TW_IS_SMALL $", plan.config.small and 1 or 0)
  for _, type in ipairs(records.cblas_types(plan)) do
    c:line("#define TW_CBLAS_$ 1", type:upper())
  end
  if plan.config.dispatch == "static" or plan.config.core then
    c:line("#define TW_STATIC_DISPATCH 1")
  end
  c:line('#define TW_CONFIGURED_CORE "$"', (plan.config.preferred_core or {}).name or "")
  c:line('#define TW_TUNED_CORE "$"', (plan.config.tuning.core or {}).name or "")
  c:line('#define TW_MMALIB_CORE "$"', (plan.config.core or cores.c7x[1]).name)
  if ordered.findable(plan.config)[1] then
    c:line("#define TW_HAS_ORDERS 1")
  end
  if plan.config.emulate then
    c:line("#define TW_EMULATED 1")
  end
  c:text("\n#endif")
  return c:result()
end

---@param node any
---@param keys table<string, boolean>
---@return table<string, boolean>
local function collect_keys(node, keys)
  for key, child in pairs(type(node) == "table" and node or {}) do
    keys[tostring(key)] = true
    collect_keys(child, keys)
  end
  return keys
end

---Lua 5.4 would print a whole float as 5.0, where LuaJIT prints 5.
---@param node any
---@return any
local function with_integers(node)
  if type(node) ~= "table" then
    return type(node) == "number" and node % 1 == 0 and math.floor(node) or node
  end
  local copy = {}
  for key, child in pairs(node) do
    copy[key] = with_integers(child)
  end
  return copy
end

---@param plan Plan
---@return string
function records.json(plan)
  local kernels = list.map(plan.catalog.kernels, function(kernel)
    local entry =
      { name = kernel.name, op = kernel.op.name, type = kernel.type, isa = kernel.isa.name, block = kernel.block }
    for key, fact in pairs(kernel.facts) do
      entry[key] = fact
    end
    return entry
  end)
  for _, order in ipairs(plan.config.orders) do
    for _, kernel in ipairs(order.kernels) do
      local tile = kernel.tiling
      kernels[#kernels + 1] = {
        name = kernel.name,
        op = order.op.name,
        type = order.type,
        isa = kernel.isa.name,
        ordered = order.symbol,
        tile = tile and { rows = tile.rows, vectors = tile.vectors, unroll = tile.unroll },
        workspace = kernel.workspace,
        cycles = {
          core = kernel.core.name,
          once = ordered.cycles(kernel, false),
          per_size = order.free and ordered.cycles(kernel, true),
        },
      }
    end
  end
  for _, kernel in ipairs(plan.device and plan.device.kernels or {}) do
    kernels[#kernels + 1] = {
      name = kernel.name,
      role = kernel.role,
      type = kernel.type,
      isa = "opencl",
      block = kernel.block,
      local_bytes = kernel.local_bytes,
    }
  end
  local first = { "name", "op", "type", "isa", "block", "rows", "cols" }
  local order = list.unique(list.flatten({ first, list.sorted_keys(collect_keys(kernels, {})) }))
  local lines = list.map(kernels, function(kernel)
    return json.encode(with_integers(kernel), { keyorder = order })
  end)
  return '{"kernels":[\n' .. table.concat(lines, ",\n") .. "\n]}\n"
end

return records
