-- Generates the library's sources in memory, and knows which of the runtime's go with them.
local Catalog = require("gen.emit.catalog")
local Device = require("gen.emit.opencl")
local cases = require("gen.input.cases")
local config_header = require("gen.emit.config_header")
local failure = require("gen.base.failure")
local headers = require("gen.emit.headers")
local list = require("gen.base.list")
local ordered = require("gen.emit.fixed.kernels")
local orders = require("gen.emit.fixed")
local registry = require("gen.emit.registry")
local system = require("gen.base.system")
local text = require("gen.base.text")

local sources = {}

---One run of the generator: what it was asked for, and the kernels that it has made so far.
---@class Plan
---@field root string absolute
---@field config Config
---@field isas Isa[] best first
---@field catalog Catalog
---@field offered table<Op, Kernel[]?> best first; absent for an op that is left out
---@field device? Device
---@field cblas_types string[]
---@field case_files string[]

---In each list, a C file comes before those that refer to it. A path is in generated/ or in runtime/.
---@class Sources
---@field files File[] that are not yet stamped with their origin
---@field library string[]
---@field ending string the last lines of a bundle
---@field for_tools string[] with --spec-only, the files for plans that the library leaves out and the tools need

---@param root string
---@param parts string[] files and folders of runtime/, each of which may hold several with spaces between
---@return string[]
local function in_runtime(root, parts)
  local paths = text.each("runtime/$", text.matches(table.concat(parts, " "), "%S+"))
  return list.unique(list.flat_map(paths, function(path)
    return path:find("%.c$") and { path } or text.each("$/$", system.files_in(root .. "/" .. path, ".c"), path)
  end))
end

---The runtime files that a spec's functions need by themselves.
---@param plan Plan
---@return string[]
local function spec_runtime(plan)
  local parts = { "base/version.c base/cpu.c" }
  for _, order in ipairs(plan.config.orders) do
    for _, kernel in ipairs(order.kernels) do
      parts[#parts + 1] = (kernel.packs or order.weights) and "core/copy.c ops/matmul/pack.c" or nil
    end
  end
  parts[#parts + 1] = plan.device and "base/report.c core/desc.c core/footprint.c backends/opencl/host"
  parts[#parts + 1] = plan.config.emulate and "backends/c7x/emulator" or nil
  return in_runtime(plan.root, parts)
end

---The runtime files that plans need. The cost model plans a matmul for any core, even in a build without that op.
---@param plan Plan
---@return string[]
local function plan_runtime(plan)
  local config = plan.config
  local parts = { "base core cost ops/output_stage.c ops/matmul/planning ops/matmul/pack.c" }
  for _, op in ipairs(config.ops) do
    parts[#parts + 1] = plan.offered[op] and text.format("ops/$ ops/$.c", op.kind, op.name)
    parts[#parts + 1] = plan.offered[op] and config.core and op.kind == "matmul" and "backends/c7x" or nil
  end
  parts[#parts + 1] = plan.device and "backends/opencl"
  parts[#parts + 1] = ordered.findable(config)[1] and "fixed"
  return in_runtime(plan.root, parts)
end

---@param config Config
---@return Device
local function device_kernels(config)
  local device = Device.new(config)
  for _, op in ipairs(config.ops) do
    for _, type in ipairs(op.types) do
      if list.has(config.types, type) then
        op.on_device(device, op.kernel_type(type))
      end
    end
  end
  return device
end

---@param root string
---@param config Config with its inputs read
---@param isas Isa[]
---@return Plan
function sources.plan(root, config, isas)
  local plan = { root = root, config = config, isas = isas, catalog = Catalog.new(config), offered = {} }
  for _, op in ipairs(config.ops) do
    local kernels = plan.catalog:offer(config.tuning.blocks, op, isas)
    plan.offered[op] = #kernels > 0 and kernels or nil
    if #kernels == 0 and config.names_ops then
      failure.raise("--ops asks for $, but --types leaves it no kernel; it needs one of: $", op.name, op:needs())
    end
  end
  plan.cblas_types = list.filter({ "f32", "f64" }, function(type)
    return list.has(config.types, type) and list.named(config.ops, "matmul")
  end)
  if list.has(config.bundle.extras, "cblas") and #plan.cblas_types == 0 then
    failure.raise("--bundle-with=cblas needs matmul in f32 or f64")
  end
  plan.case_files = cases.find(config.cases)
  plan.device = config.opencl and device_kernels(config) or nil
  return plan
end

---Generates every file but generated/cores.c, which is slow and is left to ninja.
---@param plan Plan
---@return Sources
function sources.generate(plan)
  local for_spec = orders(plan)
  local kernels = list.flatten({ plan.catalog:files(), for_spec.library })
  local tables = { registry.source(plan), for_spec.records }
  local device_files = {}
  if plan.device then
    kernels[#kernels + 1], device_files = plan.device:files(plan.root)
    kernels[#kernels + 1] = for_spec.on_device
  end
  local files = list.flatten({
    kernels,
    tables,
    for_spec.others,
    device_files,
    headers.generate(plan, for_spec),
    plan.catalog:header_files(),
    registry.headers(),
    { config_header(plan), { path = "generated/cases.c", content = cases.source(plan.case_files) } },
  })
  local paths, for_functions = list.pluck(kernels, "path"), spec_runtime(plan)
  local for_plans = list.flatten({ list.pluck(tables, "path"), { "generated/cores.c" } })
  local whole = list.unique(list.flatten({ paths, for_plans, for_functions, plan_runtime(plan) }))
  local library = plan.config.spec_only and list.flatten({ paths, for_functions }) or whole
  return { files = files, library = library, ending = for_spec.public_names, for_tools = list.without(whole, library) }
end

return sources
