-- The tables behind tw_estimate. The kernels of every ISA are generated here only to count their instructions, so that
-- any build can estimate the cost on any core.
local Catalog = require("gen.emit.catalog")
local Writer = require("gen.lang.writer")
local cores = require("gen.target.cores")
local fixed_kernels = require("gen.emit.fixed.kernels")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local text = require("gen.base.text")

---@param c Writer
---@param kernel Kernel
---@param name string
local function model_of(c, kernel, name)
  local model = assert(kernel.model)
  local fields = Catalog.record_fields(kernel, { model = model, fields = {} })
  if model.microkernels then
    c:initialise(
      text.format("static const tw_microkernel $_microkernels[]", name),
      text.each("{$, NULL, NULL}", model.microkernels)
    )
    fields[#fields + 1] = ".microkernels = " .. name .. "_microkernels"
  end
  c:initialise(text.format("static const $ $", kernel.op.record, name), fields)
end

---@param catalog Catalog
---@param config Config
---@param isa Isa
---@return string[]
local function fixed_costs(catalog, config, isa)
  local entries = {}
  for index, fixed in ipairs(config.fixed_functions) do
    local counts = fixed_kernels.serves(fixed, isa) and fixed_kernels.define(catalog, fixed, isa, config).counts or {}
    local heights = list.sorted_keys(counts)
    for at = #heights, 1, -1 do
      entries[#entries + 1] = text.format("{$, $, $}", index, heights[at], cores.by_class(counts[heights[at]], "f32"))
    end
  end
  return entries
end

---Defines a tw_isa_costs.
---@param c Writer
---@param config Config
---@param isa Isa
---@param name string
local function isa_costs(c, config, isa, name)
  local catalog, loops, models = Catalog.new(config), {}, {}
  local blocks = (isa.name ~= "c7x" or config.core and config.core.vector_bytes == isa.vector_bytes)
      and config.tuning.blocks
    or {}
  local offered = list.flat_map(config.ops, function(op)
    return catalog:offer(blocks, op, { isa })
  end)
  for _, kernel in ipairs(list.unique(offered)) do
    for _, loop in ipairs(kernel.loops) do
      local counts = cores.by_class(loop.counts, "f32")
      loops[#loops + 1] =
        text.format("{$, {$}, $, $, $}", loop.name, loop.variant, loop.rows or 1, loop.elements, counts)
    end
    if kernel.model then
      models[#models + 1] = text.format("&$_$.kernel", name, #models)
      model_of(c, kernel, text.format("$_$", name, #models - 1))
    end
  end
  c:initialise(text.format("static const tw_kernel *const $_matmuls[]", name), models, "NULL")
  c:initialise(text.format("static const tw_loop $_loops[]", name), loops, "{0}")
  c:initialise(text.format("static const tw_fixed_cost $_fixed[]", name), fixed_costs(catalog, config, isa), "{0}")
  c:line("static const tw_isa_costs $ = {$_matmuls, $_loops, $_fixed};", name, name, name, name)
  c:blank()
end

---@param config Config
---@return File
return function(config)
  local about = "The timings of each core, and the instructions in the loops of each ISA."
  local c, printed = Writer.source(about, { "cost/estimate.h" }), {}
  local entries = list.map(list.flatten({ cores.all, { config.tuning.core } }), function(core, index)
    local costs = list.map(core.isas, function(isa_name)
      local isa = isas.load(isa_name, core)
      local name = text.format("tw_loops_of_$_$", isa.name, isa.vector_bytes or 0)
      if not printed[name] then
        printed[name] = true
        isa_costs(c, config, isa, name)
      end
      return "&" .. name
    end)
    local name = text.format("tw_isas_of_core_$", index)
    c:initialise(text.format("static const tw_isa_costs *const $[]", name), costs, "NULL")
    return text.format("{{$}, $}", text.join(cores.fields(core)), name)
  end)
  c:initialise("TW_PRIVATE const tw_core_model tw_cores[]", entries, "{.core.name = NULL}")
  local standing_for = list.pluck(
    list.map(isas.bits, function(name)
      return isas.load(name)
    end),
    "core"
  )
  c:initialise("TW_PRIVATE const char *const tw_core_of_isa[]", list.map(standing_for, text.c_string))
  return { path = "generated/cores.c", content = c:result() }
end
