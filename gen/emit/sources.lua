-- Generates the library's sources in memory, and knows which of the runtime's go with them.
local Catalog = require("gen.emit.catalog")
local Device = require("gen.emit.opencl")
local cases = require("gen.input.cases")
local config_header = require("gen.emit.config_header")
local emit_fixed = require("gen.emit.fixed")
local emit_models = require("gen.emit.model")
local failure = require("gen.base.failure")
local fixed_kernels = require("gen.emit.fixed.kernels")
local headers = require("gen.emit.headers")
local list = require("gen.base.list")
local load_model = require("gen.model")
local model_references = require("gen.emit.model.reference")
local registry = require("gen.emit.registry")
local system = require("gen.base.system")
local text = require("gen.base.text")

local sources = {}

---One run of the generator: what it was asked for, and the kernels that it has made so far.
---@class Generation
---@field root string absolute
---@field config Config
---@field isas Isa[] best first
---@field catalog Catalog
---@field offered table<Op, Kernel[]?> best first; absent for an op that is left out
---@field device? Device
---@field models Model[]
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

---The runtime files that a spec's functions and the models need by themselves.
---@param generation Generation
---@param for_models ModelFiles
---@return string[]
local function spec_runtime(generation, for_models)
  local packer = "core/copy.c ops/matmul/pack.c"
  local parts = { "base/version.c base/cpu.c", for_models.packs and packer or nil }
  for _, fixed in ipairs(generation.config.fixed_functions) do
    for _, kernel in ipairs(fixed.kernels) do
      parts[#parts + 1] = (kernel.packs or fixed.weights) and packer or nil
    end
  end
  parts[#parts + 1] = generation.device and "base/report.c core/desc.c core/footprint.c backends/opencl/host"
  parts[#parts + 1] = generation.config.emulate and "backends/c7x/emulator" or nil
  return in_runtime(generation.root, parts)
end

---Whether even a small build compiles a file for speed. Optimising for size, gcc keeps a tile's pointers on the stack,
---and loses a third of its speed.
---@param generation Generation
---@param path string
---@return boolean
function sources.is_for_speed(generation, path)
  local topic, name = path:match("^generated/(%a+)_(%w+)%.c$")
  local isa = list.has({ "matmul", "fixed", "model" }, topic) and list.named(generation.isas, name) or nil
  return isa ~= nil and isa.vector_bytes ~= nil
end

---The runtime files that plans need. The cost model plans a matmul for any core, even in a build without that op.
---@param generation Generation
---@return string[]
local function plan_runtime(generation)
  local config = generation.config
  local parts = { "base core cost ops/output_stage.c ops/matmul/planning ops/matmul/pack.c" }
  for _, op in ipairs(config.ops) do
    parts[#parts + 1] = generation.offered[op] and text.format("ops/$ ops/$.c $", op.kind, op.name, op.runtime or "")
    parts[#parts + 1] = generation.offered[op] and config.core and op.kind == "matmul" and "backends/c7x" or nil
  end
  parts[#parts + 1] = generation.device and "backends/opencl"
  parts[#parts + 1] = fixed_kernels.findable(config)[1] and "fixed"
  return in_runtime(generation.root, parts)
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
---@return Generation
function sources.prepare(root, config, isas)
  local generation = { root = root, config = config, isas = isas, catalog = Catalog.new(config), offered = {} }
  for _, op in ipairs(config.ops) do
    local kernels = generation.catalog:offer(config.tuning.blocks, op, isas)
    generation.offered[op] = #kernels > 0 and kernels or nil
    if #kernels == 0 and config.names_ops then
      failure.raise("--ops asks for $, but --types leaves it no kernel; it needs one of: $", op.name, op:needs())
    end
  end
  generation.cblas_types = list.filter({ "f32", "f64" }, function(type)
    return list.has(config.types, type) and list.named(config.ops, "matmul")
  end)
  if list.has(config.bundle.extras, "cblas") and #generation.cblas_types == 0 then
    failure.raise("--bundle-with=cblas needs matmul in f32 or f64")
  end
  generation.models = list.map(config.models, load_model)
  generation.case_files = cases.find(config.cases)
  generation.device = config.opencl and device_kernels(config) or nil
  return generation
end

---Generates every file but generated/cores.c, which is slow and is left to ninja.
---@param generation Generation
---@param has_tools? boolean if the regression is wanted, which has a second copy of each model's weights
---@return Sources
function sources.generate(generation, has_tools)
  local for_spec = emit_fixed(generation)
  local for_models = emit_models(generation, for_spec.names)
  local kernels = list.flatten({ generation.catalog:files(), for_spec.library, for_models.library })
  local tables = { registry.source(generation), for_spec.records }
  local device_files = {}
  if generation.device then
    kernels[#kernels + 1], device_files = generation.device:files(generation.root)
    kernels[#kernels + 1] = for_spec.on_device
  end
  local files = list.flatten({
    kernels,
    tables,
    for_spec.others,
    for_models.others,
    { has_tools and model_references(generation.models, for_spec.names) or nil },
    device_files,
    headers.generate(generation, for_spec, for_models.declarations),
    generation.catalog:header_files(),
    registry.headers(),
    { config_header(generation), { path = "generated/cases.c", content = cases.source(generation.case_files) } },
  })
  local paths, for_functions = list.pluck(kernels, "path"), spec_runtime(generation, for_models)
  local for_plans = list.flatten({ list.pluck(tables, "path"), { "generated/cores.c" } })
  local whole = list.unique(list.flatten({ paths, for_plans, for_functions, plan_runtime(generation) }))
  local library = generation.config.spec_only and list.flatten({ paths, for_functions }) or whole
  return { files = files, library = library, ending = for_spec.names.reveal, for_tools = list.without(whole, library) }
end

return sources
