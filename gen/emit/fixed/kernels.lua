-- Generates the kernel of each fixed-shape function, for every ISA that serves it.
local cores = require("gen.target.cores")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local tuning = require("gen.input.tuning")

local kernels = {}

---@type Topic
local TOPIC = { name = "fixed", source = "a spec and templates/backends/fixed", header = "fixed_kernels.h" }

---@type Topic
kernels.OF_MODELS = { name = "model", source = "the models and templates/backends/fixed", header = "model_kernels.h" }

---@class FixedKernel
---@field name string
---@field isa Isa
---@field file SourceFile
---@field core Core that it is tiled for
---@field block Block of the op's general kernel, whose packed weights it shares
---@field tuned? Tiling
---@field tiling? Tiling
---@field is_free? boolean if its tiles can have any width, because B is not cut into panels
---@field workspace number bytes
---@field pays_up_to integer the size of out, in elements, up to which it beats the general kernels
---@field packed_size? number
---@field weights? string[] the initialisers of a tw_weights_layout
---@field layout? WeightsLayout
---@field borrowed_depth? integer of the groups in its packed weights, if those are another ISA's
---@field lead? number bytes by which out must start before a, if the two may overlap at all
---@field packs? boolean if it calls the runtime's packer
---@field reorders? boolean if it adds floats in another order than the general tiles
---@field instructions number in its code, roughly
---@field counts table<number, Counts> by the number of rows that they cover; [0] is what a call does only once

---@param fixed FixedFunction
---@param isa Isa
---@return boolean
function kernels.serves(fixed, isa)
  return fixed.op:runs(isa, fixed.type) and (not fixed.op.fixed.serves or fixed.op.fixed.serves(isa, fixed))
end

---@param catalog Catalog
---@param fixed FixedFunction
---@param isa Isa
---@param config Config
---@param choices? { tuned?: Tiling, borrowed_depth?: integer } a tile here overrides the tuning file's
---@return FixedKernel
function kernels.define(catalog, fixed, isa, config, choices)
  -- Not every block can read the panels that a model's ISAs share.
  local tuned = fixed.is_layer and { blocks = {}, tiles = {} } or config.tuning
  local kernel = {
    name = fixed.symbol .. "_" .. isa.name,
    isa = isa,
    file = catalog:file_for(fixed.is_layer and kernels.OF_MODELS or TOPIC, isa),
    core = cores.for_isa(isa, config.preferred_core),
    block = (fixed.block_op or fixed.op):first_block(tuned.blocks, isa, fixed.type),
    tuned = (choices or {}).tuned or (fixed.matmul or {}).shape and tuned.tiles[kernels.shape(fixed, isa)],
    borrowed_depth = (choices or {}).borrowed_depth,
    workspace = 0,
    pays_up_to = 0,
  }
  local function build(k)
    if fixed.has_workspace then
      k:line("(void)workspace;")
    end
    local function matrix()
      fixed.op.fixed.print(k, fixed, kernel)
    end
    if fixed.batch == 1 then
      matrix()
    else
      k:iterate("matrix", 0, fixed.batch, 1, matrix)
    end
    kernel.instructions = k.instructions
  end
  -- Inlined layers would add up their stack frames.
  local linkage = isa.is_for_microcontrollers and "TW_PRIVATE TW_OUTLINED" or "TW_PRIVATE"
  local _, regions, once =
    kernel.file:define(kernel.name, signature.parameters(fixed), signature.summary(fixed), build, linkage)
  kernel.counts = { [0] = once }
  for name, counts in pairs(regions) do
    kernel.counts[tonumber(name:match("%d+$"))] = counts
  end
  return kernel
end

---The estimated cycles, with all data in L1.
---@param kernel FixedKernel
---@param per_size boolean for the cost per unit of the run-time size; otherwise for the cost that does not depend on it
---@return integer
function kernels.cycles(kernel, per_size)
  local highest = 0
  for rows in pairs(per_size and kernel.counts or {}) do
    highest = math.max(highest, rows)
  end
  local counts = kernel.counts[highest]
  return math.ceil(
    math.max(cores.cycles(kernel.core, counts), (counts.link or 0) * kernel.core.latency) / math.max(highest, 1)
  )
end

---The fixed-shape functions that init can match with a descriptor in this build.
---@param config Config
---@return FixedFunction[]
function kernels.findable(config)
  return list.filter(config.fixed_functions, function(fixed)
    local needed = fixed.first and { fixed.first, fixed.out, fixed.descriptor.tensors.b } or { fixed }
    local lacking = list.without(list.pluck(needed, "type"), config.types)
    return #fixed.following == 0 and not fixed.is_unfindable and list.has(config.ops, fixed.op) and #lacking == 0
  end)
end

---The key under which a tuning file lists this matmul's tile.
---@param fixed FixedFunction
---@param isa Isa
---@return string
function kernels.shape(fixed, isa)
  return tuning.key(isa.name, fixed.matmul.shape)
end

---@param catalog Catalog
---@param fixed_functions FixedFunction[]
---@param isas Isa[] best first
---@param config Config
---@return File[]
function kernels.generate(catalog, fixed_functions, isas, config)
  local source_files = {}
  for _, fixed in ipairs(fixed_functions) do
    fixed.kernels = {}
    for _, isa in ipairs(isas) do
      if kernels.serves(fixed, isa) then
        source_files[isa] = catalog:file_for(TOPIC, isa)
        fixed.kernels[#fixed.kernels + 1] = failure.at(fixed.place, function()
          return kernels.define(catalog, fixed, isa, config)
        end)
      end
    end
  end
  return list.flat_map(isas, function(isa)
    return { source_files[isa] and source_files[isa]:render() }
  end)
end

return kernels
