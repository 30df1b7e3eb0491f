-- The microkernels of a plan: an unrolled one for packed B, and others of every lower height for any strides.
local cores = require("gen.target.cores")
local list = require("gen.base.list")
local microkernel = require("templates.gemm.microkernel")
local prefetch = require("templates.backends.cpu.prefetch")
local store = require("templates.backends.cpu.store")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local tile = {}

---@class MicrokernelSet
---@field unit Unit
---@field variant Instance
---@field product Product
---@field lanes integer

---@param family MicrokernelSet
---@return integer count of k-steps in an iteration of the packed microkernel's loop
function tile.unroll(family)
  local unit, block = family.unit, family.variant.block
  local per_load = microkernel.steps_per_load(unit.isa, family.product, block.rows, block.cols / family.lanes)
  return per_load > 1 and per_load or unit.catalog.small and math.min(family.product.unroll, 2) or family.product.unroll
end

---Stores partial accumulators for the next cache block of K, and passes finished ones to the epilogue's store function.
---For bytes, the accumulators always stay in memory and the runtime calls that function.
---@param k Builder
---@param type string
---@param spots Spot[][]
---@param cols integer
local function hand_over(k, type, spots, cols)
  local ctype, is_left = types.get(type).ctype, type == "s32"
  local in_block = text.format("($ *)block->acc + i * acc_row + j", ctype)
  k:when(not is_left, function()
    k:line("$ finished[$];", ctype, #spots * cols)
  end)
  local acc_row = is_left and "block->acc_row" or "block->stores_partial ? block->acc_row : " .. text.number(cols)
  k:line("const size_t acc_row = $;", acc_row)
  local sums = k:output("sums", type, is_left and in_block or "block->stores_partial ? " .. in_block .. " : finished")
  for _, spot in ipairs(list.flatten(spots)) do
    k:store(sums:at(spot.row, "acc_row"):at(spot.col), spot.value)
  end
  k:when(not is_left and "!block->stores_partial", function()
    k:line("block->epilogue.store(&block->epilogue, finished, $, i, j, $, tw_min(j_end - j, $));", cols, #spots, cols)
  end)
end

---@param k Builder
---@param family MicrokernelSet
---@param shape Block
---@param packed boolean
local function one_tile(k, family, shape, packed)
  local product, block, nr = family.product, family.variant.block, family.variant.block.cols
  local rows = { k:input_at("a_row0", product.a, "block->a", "tw_offset(i, block->a_row)") }
  for r = 2, math.ceil(shape.rows / product.rows) do
    rows[r] = k:input("a_row" .. r - 1, product.a, rows[r - 1]:at(product.rows, "block->a_row"))
  end
  local within = "j % " .. nr .. (product.depth > 1 and " * " .. product.depth or "")
  local column = text.format("tw_offset(j / $, b_panel)", nr) .. (shape.cols < nr and " + " .. within or "")
  local b = { first = k:input_at("b", product.type, "block->b", column), nr = nr, panel = "b_panel", is_in_l2 = packed }
  b.step = packed and product.depth * nr or "b_step"
  local function partial_sums()
    k:line("const size_t acc_row = block->acc_row;")
    local sums = k:input_at("sums", product.sum, "block->acc", "i * acc_row + j")
    return function(r, at)
      return sums:at(r, "acc_row"):at(at)
    end
  end
  local vectors = list.times(shape.cols / family.lanes, function(v)
    return { at = v * family.lanes }
  end)
  local partial = { when = "block->loads_partial", at = partial_sums }
  local t = { k = k, product = product, rows = shape.rows, vectors = vectors, resume = partial }
  local spots = microkernel.print(t, function(reduce)
    reduce({
      a = { rows = rows, step = packed and product.depth * product.rows or "a_step" },
      b = b,
      depth = "k",
      unroll = packed and tile.unroll(family) or 1,
      prefetch = (packed and prefetch.packed or prefetch.strided)(k, product, block, shape),
    })
  end)

  local is_main = shape.cols >= nr and product.float and not family.unit.catalog.small
  local is_inline = text.format("block->epilogue.is_inline && !block->stores_partial && j + $ <= j_end", shape.cols)
  k:when(is_main and is_inline, function()
    k:line("const tw_epilogue *epilogue = &block->epilogue;")
    k:region("epilogue", function()
      store.floats(k, spots, product.outputs[1], { row = "i", col = "j" })
    end)
  end, function()
    k:region("edge", function()
      hand_over(k, product.sum, spots, shape.cols)
    end)
  end)
end

---@param family MicrokernelSet
---@param shape Block
---@param packed boolean
---@return string name
---@return table<string, Counts> regions
---@return Counts once
function tile.define(family, shape, packed)
  local unit, product, nr = family.unit, family.product, family.variant.block.cols
  local name = family.variant.name .. (packed and "_packed" or text.format("_$x$", shape.rows, shape.cols))
  local function comment(regions)
    local core, steps = cores.for_isa(unit.isa, unit.catalog.core), packed and tile.unroll(family) or 1
    local cycles = math.max(cores.cycles(core, regions.step) / steps, product.float and core.latency or 0)
    local kr, used = product.depth, product:registers(shape.rows, shape.cols / family.lanes)
    local packed_layout = text.format("A has dense rows, and B is packed as [N / $][K / $][$][$].", nr, kr, nr, kr)
    return table.concat({
      text.format("The $x$ microkernel, in $ of $ registers.", shape.rows, shape.cols, used, unit.isa.registers),
      packed and packed_layout or "A and B have the strides of the block.",
      text.format("A step covers $ of K, in an estimated $ cycles on $.", kr, math.ceil(4 * cycles) / 4, core.name),
    }, " ")
  end
  local parameters = "const tw_block *block, size_t i, size_t i_end, size_t j_first, size_t j_end"
  return unit:define(name, parameters, comment, function(k)
    k:line("const size_t k = block->k;")
    local strides = packed and "" or "a_step = block->a_step, b_step = block->b_step, "
    k:line("const ptrdiff_t $b_panel = block->b_panel;", strides)
    k:loop(text.format("; i < i_end; i += $", shape.rows), function()
      k:loop(text.format("size_t j = j_first; j < j_end; j += $", shape.cols), function()
        one_tile(k, family, shape, packed)
      end)
    end)
  end)
end

---The widths of the microkernels of one height, in vectors and widest first. Powers of two cover what is left of a last
---panel.
---@param family MicrokernelSet
---@param rows integer
---@return integer[]
local function widths(family, rows)
  local panel = math.floor(family.variant.block.cols / family.lanes)
  local found = { panel }
  if family.unit.catalog.small then
    return list.unique({ panel, 1 })
  end
  while found[1] < family.product:widest(rows, panel) do
    table.insert(found, 1, 2 * found[1])
  end
  for _, narrow in ipairs({ 16, 8, 4, 2, 1 }) do
    found[#found + 1] = narrow < panel and narrow or nil
  end
  return found
end

---The instruction counts of one iteration of a microkernel's loop, as C.
---@param counts Counts
---@return string
function tile.turn(counts)
  return cores.by_class(setmetatable({ iteration = 1 }, { __index = counts }), "u8")
end

---Defines the microkernels for any strides and their table, and returns the table's name.
---@param family MicrokernelSet
---@return string name
---@return string[] models the initialisers of each tw_microkernel, without its function
function tile.table(family)
  local entries, models, block, small = {}, {}, family.variant.block, family.unit.catalog.small
  local heights = small and list.unique({ block.rows, family.product.rows, 1 })
    or list.times(block.rows, function(less)
      return block.rows - less
    end)
  for _, rows in ipairs(heights) do
    for _, vectors in ipairs(widths(family, rows)) do
      local shape = { rows = rows, cols = vectors * family.lanes }
      local name, regions = tile.define(family, shape, false)
      models[#models + 1] = text.format("$, $, $", rows, shape.cols, tile.turn(regions.step))
      entries[#entries + 1] = text.format("{$, $}", models[#models], name)
    end
  end
  local name = family.variant.name .. "_tiles"
  family.unit.body:initialise(text.format("static const tw_microkernel $[]", name), entries)
  return name, models
end

return tile
