-- The microkernels of a plan: an unrolled one for packed B, and others of every lower height for any strides.
local cores = require("gen.target.cores")
local dequantise = require("templates.backends.cpu.dequantise")
local list = require("gen.base.list")
local microkernel = require("templates.gemm.microkernel")
local prefetch = require("templates.backends.cpu.prefetch")
local row_layer = require("templates.backends.cpu.row_layer")
local size = require("gen.lang.size")
local stage = require("templates.epilogue.stage")
local store = require("templates.backends.cpu.store")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local microkernel_set = {}

---@class MicrokernelSet
---@field file SourceFile
---@field instance Instance
---@field dot Dot
---@field lanes integer
---@field is_depthwise? boolean
---@field dequantises? boolean if it multiplies bytes, and one of its outputs is a float

---@param set MicrokernelSet
---@return integer count of k-steps in an iteration of the packed microkernel's loop
function microkernel_set.unroll(set)
  local file, block = set.file, set.instance.block
  local per_load = microkernel.k_steps_per_load(file.isa, set.dot, block.rows, block.cols / set.lanes)
  return per_load > 1 and per_load or file.catalog.small and math.min(set.dot.unroll, 2) or set.dot.unroll
end

---@param set MicrokernelSet
---@return boolean whether its microkernels carry the epilogue
function microkernel_set.is_inline(set)
  return not set.file.catalog.small and (set.dot.float or set.dot.acc == "s32" and stage.is_inline_on(set.file.isa))
end

---The narrowest tile has too few accumulators to hide the latency of its multiply-adds, unless it is higher than mr.
---@param set MicrokernelSet
---@return integer rows or 0
function microkernel_set.tall_rows(set)
  local rows = set.dot.in_flight
  return not set.file.catalog.small and set.lanes > 1 and set.instance.block.rows < rows and rows or 0
end

---Stores partial accumulators for the next cache block of K, and passes finished ones to the epilogue's store function.
---If the accumulators are left in the block's own memory, the runtime calls that function, unless it dequantises.
---@param k Builder
---@param set MicrokernelSet
---@param spots Spot[][]
---@param cols integer
---@param is_left boolean
local function store_accumulators(k, set, spots, cols, is_left)
  local type = set.dot.acc
  local ctype = types.get(type).ctype
  local in_block = text.format("($ *)block->acc + i * acc_row + j", ctype)
  k:when(not is_left, function()
    k:line("$ finished[$];", ctype, #spots * cols)
  end)
  local acc_row = is_left and "block->acc_row" or "block->stores_partial ? block->acc_row : " .. text.number(cols)
  k:line("const size_t acc_row = $;", acc_row)
  local accs = k:output("acc", type, is_left and in_block or "block->stores_partial ? " .. in_block .. " : finished")
  for _, spot in ipairs(list.flatten(spots)) do
    k:store(accs:at(spot.row, "acc_row"):at(spot.col), spot.value)
  end
  local calls = not is_left and "!block->stores_partial"
    or set.dequantises and "!block->stores_partial && block->epilogue.dequantises"
  k:when(calls or false, function()
    local from = is_left and "acc, acc_row" or text.format("finished, $", cols)
    k:line("block->epilogue.store(&block->epilogue, $, i, j, $, tw_min(j_end - j, $));", from, #spots, cols)
  end)
end

---@param k Builder
---@param set MicrokernelSet
---@param spots Spot[][]
---@param cols integer
---@param has_ragged boolean if the tile may end within its last vector
local function finish_floats(k, set, spots, cols, has_ragged)
  local function through_the_epilogue()
    store.floats(k, spots, set.dot.outputs[1], { row = "i", col = "j" })
  end
  k:when(not has_ragged or text.format("j + $ <= j_end", cols), function()
    k:region("epilogue", through_the_epilogue)
  end, function()
    k:line("const size_t count = (j_end - j) % $;", set.lanes)
    for _, row in ipairs(spots) do
      row[#row].count = "count"
    end
    k:region("ragged", through_the_epilogue)
  end)
end

---@param k Builder
---@param set MicrokernelSet
---@param spots Spot[][]
---@param cols integer
local function finish_tile(k, set, spots, cols)
  local dot, is_inline = set.dot, microkernel_set.is_inline(set)
  local has_ragged = set.lanes > 1 and not k.isa.has_matrix_unit -- a C7x has no partial loads
  local is_complete = is_inline and dot.float and #dot.outputs == 1 and not k.isa.has_matrix_unit
  local condition = (is_complete and "" or "block->epilogue.is_inline && ")
    .. "!block->stores_partial"
    .. (k.isa.has_matrix_unit and text.format(" && j + $ <= j_end", cols) or "")
  k:when(is_inline and condition, function()
    k:line("const tw_epilogue *epilogue = &block->epilogue;")
    if dot.float then
      return finish_floats(k, set, spots, cols, has_ragged)
    end
    k:region("epilogue", function()
      store.bytes(k, spots)
    end)
  end, function()
    k:region("edge", function()
      store_accumulators(k, set, spots, cols, is_complete or dot.acc == "s32")
    end)
  end)
end

---Each k-step of a depthwise microkernel finds its group of A through the block's table.
---@param k Builder
---@param dot Dot
---@param rows Pointer[]
---@param b ViewOfB
---@param reduce fun(tap: Tap)
local function along_taps(k, dot, rows, b, reduce)
  local entries = dot.depth / dot.tap_depth
  local function at_entry(index)
    return list.map(rows, function(row)
      return row:at(text.format("tap[$]", index))
    end)
  end
  local clauses = "const ptrdiff_t *tap = block->taps; tap < block->taps + $; tap += $, b += b_stride"
  k:counted_loop("step", text.format(clauses, size.times("k", entries), entries), function()
    local a = { rows = at_entry(0), others = entries > 1 and at_entry(1) or nil, stride = 0, is_lanewise = true }
    reduce({ a = a, b = b, depth = 1 })
  end)
end

---@param k Builder
---@param set MicrokernelSet
---@param shape Block
---@param packed boolean
local function one_tile(k, set, shape, packed)
  local dot, block, nr = set.dot, set.instance.block, set.instance.block.cols
  local corner = size.plus("tw_offset(i, block->a_row)", set.is_depthwise and size.times("j", dot.tap_depth) or 0)
  local rows = { k:input_at("a_row0", dot.a, "block->a", text.show(corner)) }
  for r = 2, math.ceil(shape.rows / dot.rows) do
    rows[r] = k:input("a_row" .. r - 1, dot.a, rows[r - 1]:at(dot.rows, "block->a_row"))
  end
  local within = "j % " .. nr .. (dot.depth > 1 and " * " .. dot.depth or "")
  local column = text.format("tw_offset(j / $, b_panel)", nr) .. (shape.cols < nr and " + " .. within or "")
  local b = { first = k:input_at("b", dot.type, "block->b", column), nr = nr, panel = "b_panel", is_in_l2 = packed }
  b.stride = packed and dot.depth * nr or "b_stride"
  local function partial_accs()
    k:line("const size_t acc_row = block->acc_row;")
    local accs = k:input_at("acc", dot.acc, "block->acc", "i * acc_row + j")
    return function(r, at)
      return accs:at(r, "acc_row"):at(at)
    end
  end
  local vectors = list.times(shape.cols / set.lanes, function(v)
    return { at = v * set.lanes }
  end)
  local partial = { when = "block->loads_partial", at = partial_accs }
  local t = { k = k, dot = dot, rows = shape.rows, vectors = vectors, partial = partial }
  local spots = microkernel.print(t, function(reduce)
    if set.is_depthwise then
      return along_taps(k, dot, rows, b, reduce)
    end
    reduce({
      a = { rows = rows, stride = packed and dot.depth * dot.rows or "a_stride" },
      b = b,
      depth = "k",
      unroll = packed and microkernel_set.unroll(set) or 1,
      prefetch = not k.isa.is_for_microcontrollers
          and (packed and prefetch.packed or prefetch.strided)(k, dot, block, shape)
        or nil,
    })
  end)
  local may_dequantise = packed
    and set.dequantises
    and microkernel_set.is_inline(set)
    and dequantise.is_inline_on(k.isa)
  k:when(may_dequantise and dequantise.condition(shape.cols) or false, function()
    k:region("dequantised", function()
      dequantise.inline(k, spots)
    end)
  end, function()
    finish_tile(k, set, spots, shape.cols)
  end)
end

---@param set MicrokernelSet
---@param shape Block
---@param packed boolean
---@return string name
---@return table<string, Counts> regions
---@return Counts once
function microkernel_set.define(set, shape, packed)
  local file, dot, nr = set.file, set.dot, set.instance.block.cols
  local name = set.instance.name .. (packed and "_packed" or text.format("_$x$", shape.rows, shape.cols))
  local function comment(regions)
    local core, k_steps = cores.for_isa(file.isa, file.catalog.core), packed and microkernel_set.unroll(set) or 1
    local cycles = math.max(cores.cycles(core, regions.step) / k_steps, dot.float and core.latency or 0)
    local kr, used = dot.depth, dot:registers(shape.rows, shape.cols / set.lanes)
    local packed_layout = text.format("A has dense rows, and B is packed as [N / $][K / $][$][$].", nr, kr, nr, kr)
    return table.concat({
      text.format("The $x$ microkernel, in $ of $ registers.", shape.rows, shape.cols, used, file.isa.registers),
      packed and packed_layout
        or set.is_depthwise and "Each column has an A of its own."
        or "A and B have the strides of the cache block.",
      text.format("A k-step covers $ of K, in an estimated $ cycles on $.", kr, math.ceil(4 * cycles) / 4, core.name),
    }, " ")
  end
  local parameters = "const tw_block *block, size_t i, size_t i_end, size_t j_first, size_t j_end"
  return file:define(name, parameters, comment, function(k)
    k:line("const size_t k = block->k;")
    local strides = packed and ""
      or (set.is_depthwise and "" or "a_stride = block->a_step, ") .. "b_stride = block->b_step, "
    k:line("const ptrdiff_t $b_panel = block->b_panel;", strides)
    k:loop(text.format("; i < i_end; i += $", shape.rows), function()
      k:loop(text.format("size_t j = j_first; j < j_end; j += $", shape.cols), function()
        one_tile(k, set, shape, packed)
      end)
    end)
  end)
end

---The widths of the microkernels of one height, in vectors and widest first. Powers of two cover what is left of a last
---panel.
---@param set MicrokernelSet
---@param rows integer
---@return integer[]
local function widths(set, rows)
  local panel = math.floor(set.instance.block.cols / set.lanes)
  local found = { panel }
  if set.file.catalog.small then
    return list.unique({ panel, 1 })
  end
  while not set.is_depthwise and found[1] < set.dot:widest(rows, panel) do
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
function microkernel_set.iteration_counts(counts)
  return cores.by_class(setmetatable({ iteration = 1 }, { __index = counts }), "u8")
end

---A microkernel loops over tiles, so a smaller one can stand in for it. A small build does that for the tiles that
---it seldom runs: it always packs B, and so its main tile is the unrolled one.
---@param set MicrokernelSet
---@param shape Block
---@return Block
local function served_by(set, shape)
  if not set.file.catalog.small or set.lanes > 1 and shape.rows < set.instance.block.rows then
    return shape
  end
  return { rows = set.lanes > 1 and shape.rows or 1, cols = set.lanes }
end

---Defines the microkernels for any strides and their table, and returns the table's name.
---@param set MicrokernelSet
---@return string name
---@return string[] models the initialisers of each tw_microkernel, without its function
---@return [string, table<string, Counts>] main the name and the regions of the one for a whole register block
function microkernel_set.table(set)
  local entries, models, block, small = {}, {}, set.instance.block, set.file.catalog.small
  local heights = small and list.unique({ block.rows, set.dot.rows, 1 })
    or list.times(block.rows, function(less)
      return block.rows - less
    end)
  local tall = microkernel_set.tall_rows(set)
  local defined = {}
  for _, rows in ipairs(list.flatten({ { tall > 0 and tall or nil }, heights })) do
    for _, vectors in ipairs(rows == tall and { 1 } or widths(set, rows)) do
      local shape = served_by(set, { rows = rows, cols = vectors * set.lanes })
      local key = text.format("$x$", shape.rows, shape.cols)
      defined[key] = defined[key] or { microkernel_set.define(set, shape, false) }
      local name, counts = defined[key][1], microkernel_set.iteration_counts(defined[key][2].step)
      models[#models + 1] = text.format("$, $, $", rows, vectors * set.lanes, counts)
      local is_layer = rows == 1
        and not set.file.isa.is_for_microcontrollers -- which have no flash to spare for it
        and set.dot.rows == 1
        and not (set.dot.float or set.is_depthwise)
        and microkernel_set.is_inline(set)
      local layer = is_layer and row_layer(set, vectors * set.lanes) or "NULL"
      entries[#entries + 1] = text.format("{$, $, $}", models[#models], name, layer)
    end
  end
  local name = set.instance.name .. "_microkernels"
  set.file.body:initialise(text.format("static const tw_microkernel $[]", name), entries)
  local main = served_by(set, block)
  return name, models, defined[text.format("$x$", main.rows, main.cols)]
end

return microkernel_set
