-- The register tile: rows x vectors of sums that stay in registers through the whole depth of a block.
local cores = require("gen.target.cores")
local epilogue = require("templates.epilogue.steps")
local list = require("gen.base.list")
local step = require("templates.gemm.microkernel")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local tile = {}

---@class Family
---@field unit Unit
---@field variant Variant
---@field product Product
---@field lanes integer

---@param t Tile
---@param first Pointer
---@param row_stride string
---@param action fun(sum: Value, place: Pointer)
local function each_sum(t, first, row_stride, action)
  for r = 1, t.shape.rows do
    for v, sum in ipairs(t.sums[r]) do
      action(sum, first:at(r - 1, row_stride):at((v - 1) * t.family.lanes))
    end
  end
end

---@param t Tile
local function start_sums(t)
  local k, type = t.k, t.family.product.sum
  k:when("block->resume", function()
    k:line("const size_t sums_row = block->sums_row;")
    each_sum(t, k:input_at("sums", type, "block->sums", "i * sums_row + j"), "sums_row", function(sum, place)
      k:set(sum, k:load(place))
    end)
    if #t.sums > t.shape.rows then
      k:line("$ = $;", text.join(t.sums[#t.sums], " = "), k:zero(type))
    end
    step.exchange_halves(k, t.family.product, t.sums)
  end, function()
    for _, sums in ipairs(t.sums) do
      k:line("$ = $;", text.join(sums, " = "), k:zero(type))
    end
  end)
end

---Sums that are not finished wait for the next block of K. The rest go out through the block's store function, which
---for bytes the runtime calls.
---@param t Tile
---@param cols integer
local function hand_over(t, cols)
  local k, type, rows = t.k, t.family.product.sum, t.shape.rows
  local ctype = types.get(type).ctype
  step.exchange_halves(k, t.family.product, t.sums)
  local function leave_in(sums)
    each_sum(t, sums, "sums_row", function(sum, place)
      k:store(place, sum)
    end)
  end
  if t.family.product.type == "s8" then
    k:line("const size_t sums_row = block->sums_row;")
    leave_in(k:output_at("sums", type, "block->sums", "i * sums_row + j"))
    return
  end
  k:line("$ finished[$];", ctype, rows * cols)
  k:line("const size_t sums_row = block->suspend ? block->sums_row : $;", cols)
  leave_in(
    k:output("sums", type, text.format("block->suspend ? ($ *)block->sums + i * sums_row + j : finished", ctype))
  )
  k:when("!block->suspend", function()
    k:line("block->store(block, finished, $, i, j, $, tw_min(j_end - j, $));", cols, rows, cols)
  end)
end

---@param k Builder
---@param family Family
---@param shape Block
---@param depth fun(t: Tile)
local function one_tile(k, family, shape, depth)
  local product, nr = family.product, family.variant.block.cols
  local a = { k:input_at("a0", product.a, "block->a", "tw_offset(i, block->a_row)") }
  for r = 2, math.ceil(shape.rows / product.rows) do
    a[r] = k:input("a" .. r - 1, product.a, a[r - 1]:at(product.rows, "block->a_row"))
  end
  local within = "j % " .. nr .. (product.depth > 1 and " * " .. product.depth or "")
  local column = text.format("tw_offset(j / $, b_panel)", nr) .. (shape.cols < nr and " + " .. within or "")
  local b = k:input_at("b", product.type, "block->b", column)
  local sums = list.times(#a * product.rows, function(r)
    return k:declare(
      product.sum,
      list.times(shape.cols / family.lanes, function(v)
        return text.format("c$_$", r, v)
      end)
    )
  end)
  local t = { k = k, family = family, shape = shape, a = a, b = b, sums = sums }

  k:region("entry", function()
    start_sums(t)
  end)
  k:blank()
  depth(t)
  k:blank()
  local function edge()
    k:region("edge", function()
      hand_over(t, shape.cols)
    end)
  end
  if shape.cols < nr or not product.float or family.unit.catalog.small then
    edge()
    return
  end
  k:when(text.format("block->fused && !block->suspend && j + $ <= j_end", shape.cols), function()
    k:region("epilogue", function()
      epilogue.finish(k, product.outputs[1], sums, { i = "i", j = "j" })
    end)
  end, edge)
end

---@param family Family
---@param shape Block
---@param packed boolean
---@return string name
---@return table<string, Counts> regions
---@return Counts once
local function define(family, shape, packed)
  local name = family.variant.name .. (packed and "_packed" or text.format("_$x$", shape.rows, shape.cols))
  local comment = text.format(
    "$x$ sums, in $ of $ registers, from $.",
    shape.rows,
    shape.cols,
    shape.rows * shape.cols / family.lanes,
    family.unit.isa.registers,
    packed and "dense rows of A and packed panels of B" or "A and B at any strides"
  )
  local parameters = "const tw_block *block, size_t i, size_t i_end, size_t j_first, size_t j_end"
  return family.unit:define(name, parameters, comment, function(k)
    k:line("const size_t k = block->k;")
    k:line(
      "const ptrdiff_t $b_panel = block->b_panel;",
      packed and "" or "a_step = block->a_step, b_step = block->b_step, "
    )
    k:loop(text.format("; i < i_end; i += $", shape.rows), function()
      k:loop(text.format("size_t j = j_first; j < j_end; j += $", shape.cols), function()
        one_tile(k, family, shape, packed and step.packed or step.strided)
      end)
    end)
  end)
end

---@param family Family
---@return string name
---@return table<string, Counts> regions
---@return Counts once
function tile.packed(family)
  return define(family, family.variant.block, true)
end

---The widths of the tiles of one height, in vectors and widest first. Powers of two cover what is left of a
---last panel.
---@param family Family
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

---The counts of a turn of a tile's loop, as C.
---@param counts Counts
---@return string
function tile.turn(counts)
  return cores.by_class(setmetatable({ turn = 1 }, { __index = counts }), "u8")
end

---Defines the tiles for any strides and their table, and returns its name.
---@param family Family
---@return string name
---@return string[] models each tw_tile, up to its function
function tile.table(family)
  local entries, models, block, small = {}, {}, family.variant.block, family.unit.catalog.small
  local heights = small and list.unique({ block.rows, family.product.rows, 1 })
    or list.times(block.rows, function(less)
      return block.rows - less
    end)
  for _, rows in ipairs(heights) do
    for _, vectors in ipairs(widths(family, rows)) do
      local shape = { rows = rows, cols = vectors * family.lanes }
      local name, regions = define(family, shape, false)
      models[#models + 1] = text.format("$, $, $", rows, shape.cols, tile.turn(regions.step))
      entries[#entries + 1] = text.format("{$, $}", models[#models], name)
    end
  end
  local name = family.variant.name .. "_tiles"
  family.unit.body:initialise(text.format("static const tw_tile $[]", name), entries)
  return name, models
end

return tile
