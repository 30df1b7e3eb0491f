-- Generates the library's sources in memory, and knows which of the runtime's go with them.
local Catalog = require("gen.catalog")
local Device = require("gen.opencl")
local cases = require("gen.cases")
local failure = require("gen.failure")
local headers = require("gen.headers")
local list = require("gen.list")
local ordered = require("gen.orders.kernels")
local orders = require("gen.orders")
local records = require("gen.records")
local system = require("gen.system")

local sources = {}

---@class Plan
---@field root string absolute
---@field config Config
---@field isas Isa[] best first
---@field catalog Catalog
---@field offered table<Op, Kernel[]?> best first; absent for an op that is left out
---@field device? Device
---@field case_files string[]

---Each list of C files has those that others refer to first. A path is in generated/ or in runtime/.
---@class Sources
---@field files File[] with no origin yet
---@field library string[]
---@field for_tools string[] the rest of what plans need, where the library has only a spec

local PLAN_RUNTIME = { "report.c", "desc.c", "tensor.c", "footprint.c", "plan.c", "window.c", "stage.c", "run.c" }
local ESTIMATE_RUNTIME = {
  "price.c",
  "matmul/price.c",
  "matmul/blocking.c",
  "matmul/choice.c",
  "estimate/estimate.c",
  "estimate/cpu.c",
  "estimate/c7x.c",
}
local PACKING_RUNTIME = { "move/copy.c", "matmul/pack.c" }
local EMULATOR = { "c7x/emulator/machine.c", "c7x/emulator/streams.c", "c7x/emulator/mma.c" }
local OPENCL_RUNTIME = { "opencl/device.c", "opencl/program.c", "opencl/enqueue.c" }

---@param files string[][]
---@return string[]
local function in_runtime(files)
  return list.map(list.unique(list.flatten(files)), function(file)
    return "runtime/" .. file
  end)
end

---What the spec's functions need by themselves.
---@param plan Plan
---@return string[]
local function spec_runtime(plan)
  local files = { { "version.c", "cpu.c" } }
  for _, order in ipairs(plan.config.orders) do
    files[#files + 1] = order.weights and { "matmul/pack_ordered.c" }
    for _, kernel in ipairs(order.kernels) do
      files[#files + 1] = (kernel.packs or order.weights) and PACKING_RUNTIME or nil
    end
  end
  files[#files + 1] = plan.device and list.flatten({ { "report.c", "desc.c", "footprint.c" }, OPENCL_RUNTIME })
  files[#files + 1] = plan.config.emulate and EMULATOR or nil
  return in_runtime(files)
end

---@param plan Plan
---@return string[]
local function plan_runtime(plan)
  local config, files = plan.config, { PLAN_RUNTIME, ESTIMATE_RUNTIME, PACKING_RUNTIME, { "matmul/pack_ordered.c" } }
  for _, op in ipairs(config.ops) do
    files[#files + 1] = plan.offered[op] and op.runtime
  end
  files[#files + 1] = plan.device and { "opencl/task.c", "opencl/product.c", "opencl/run.c" }
  files[#files + 1] = config.core and list.has(list.flatten(files), "matmul/run.c") and { "c7x/matmul.c" } or nil
  files[#files + 1] = ordered.findable(config)[1] and { "find_order.c" }
  return in_runtime(files)
end

---@param config Config
---@return Device
local function device_kernels(config)
  local device = Device.new(config)
  for _, op in ipairs(config.ops) do
    for _, type in ipairs(op.types) do
      if list.has(config.types, type) then
        op.on_device(device, (op.kernel_type or tostring)(type))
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
      failure.raise("--ops asks for $, but --types leaves it no kernel; it needs one of: $", op.name, Catalog.needs(op))
    end
  end
  if list.has(config.extras, "cblas") and #records.cblas_types(plan) == 0 then
    failure.raise("--bundle-with=cblas needs matmul in f32 or f64")
  end
  plan.case_files = cases.find(config.cases)
  plan.device = config.opencl and device_kernels(config) or nil
  return plan
end

---All but generated/cores.c, which takes long.
---@param plan Plan
---@return Sources
function sources.generate(plan)
  local for_spec = orders(plan)
  local kernels = list.flatten({ plan.catalog:files(), for_spec.library })
  local tables = { { path = "generated/records.c", content = records.source(plan) }, for_spec.records }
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
    {
      { path = "generated/config.h", content = records.config_header(plan) },
      { path = "generated/cases.c", content = cases.source(plan.case_files) },
    },
  })
  local whole = list.unique(list.flatten({
    system.paths(kernels),
    system.paths(tables),
    { "generated/cores.c" },
    spec_runtime(plan),
    plan_runtime(plan),
  }))
  local library = plan.config.spec_only and list.flatten({ system.paths(kernels), spec_runtime(plan) }) or whole
  return {
    files = files,
    library = library,
    for_tools = list.filter(whole, function(path)
      return not list.has(library, path)
    end),
  }
end

return sources
