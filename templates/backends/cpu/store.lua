-- How a plan's accumulators become out: the epilogue, bound to the tw_epilogue of a run. The main microkernels carry it
-- inline and the store functions loop over it, so an element has the same bits whichever of them writes it.
local chain = require("templates.epilogue.chain")
local inline = require("templates.epilogue.inline")
local list = require("gen.base.list")
local size = require("gen.lang.size")
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local store = {}

store.PARAMETERS =
  "const tw_epilogue *epilogue, const void *acc, size_t acc_row, size_t i, size_t j, size_t rows, size_t cols"

---Declares a pointer to the origin in c or out, and returns a function from a position to its address.
---@param k Builder
---@param name "c"|"out"
---@param type string
---@param origin Position
---@return fun(position: Position): Pointer
local function open_matrix(k, name, type, origin)
  local stride = name .. "_row"
  k:line("const ptrdiff_t $ = epilogue->$;", stride, stride)
  local offset = text.format("tw_offset($, $) + $", origin.row, stride, origin.col)
  local first = (name == "out" and k.output_at or k.input_at)(k, name, type, "epilogue->" .. name, offset)
  return function(at)
    local row = size.known(at.row) and first:at(at.row, stride)
      or first:at(text.format("tw_offset($, $)", at.row, stride))
    return row:at(at.col)
  end
end

---@param acc_type string
---@param out_type string
---@param origin Position
---@return Bindings
local function bindings_of(acc_type, out_type, origin)
  local has = { alpha = "constants->scaled", min = "constants->clamped", max = "constants->clamped" }
  for _, name in ipairs({ "bias", "c", "multipliers", "shifts", "scales" }) do
    has[name] = "epilogue->" .. name .. " != NULL"
  end
  has.row_terms, has.bias = "row_factor != 0", acc_type == "s32" or has.bias
  local function open(k, name)
    if name == "c" and acc_type ~= "s64" and acc_type ~= "s128" then
      return open_matrix(k, "c", out_type, origin)
    end
    local type = name == "scales" and "f32" or (name == "c" or types.get(acc_type).float) and out_type or "s32"
    return function(at)
      local row, col = size.plus(origin.row, at.row), size.plus(origin.col, at.col)
      if name == "row_terms" then
        local term = text.format("(int32_t)(row_factor * epilogue->row_sums[($) * $])", row, k.isa:lanes("s32"))
        return { type = "s32", element = term, repeats = true }
      end
      local first = value.pointer(text.format("((const $ *)epilogue->$)", types.get(type).ctype, name), type)
      local pointer = first:at(name == "c" and text.format("tw_offset($, epilogue->c_row)", row) or 0):at(col)
      pointer.is_padded = name == "bias" and acc_type == "s32"
      return pointer
    end
  end
  return { has = has, open = open }
end

store.open_matrix, store.bindings_of = open_matrix, bindings_of

---Takes floats in registers through the epilogue, and stores them.
---@param k Builder
---@param spots Spot[][] counted from the origin
---@param out_type string
---@param origin Position
function store.floats(k, spots, out_type, origin)
  local type = assert(spots[1][1].value.type)
  k:line("const tw_epilogue_constants *constants = epilogue->constants;")
  chain.apply(k, steps.of_floats(bindings_of(type, out_type, origin), {}, type), spots)
  local at = open_matrix(k, "out", out_type, origin)
  for _, spot in ipairs(list.flatten(spots)) do
    k:store(at(spot), spot.value, spot.count)
  end
end

---The same for a tile of bytes at (i, j). If it reaches past j_end, it is stored on the stack and then copied.
---@param k Builder
---@param spots Spot[][]
function store.bytes(k, spots)
  local bindings, rows, cols =
    bindings_of("s32", "s8", { row = "i", col = "j" }), #spots, #spots[1] * k.isa:lanes("s32")
  bindings.has.bias, bindings.has.c, bindings.has.shifts = "epilogue->bias != NULL", false, bindings.has.multipliers
  k:line("const tw_stage stage = epilogue->constants->stage;")
  k:line("const uint32_t row_factor = epilogue->row_factor;")
  local first, has_ragged = "(uint8_t *)epilogue->out + tw_offset(i, epilogue->out_row) + j", k.isa:lanes("s32") > 1
  k:when(has_ragged, function()
    k:line("uint8_t ragged[$], *const first = $;", rows * cols, first)
    k:line("const bool is_whole = j + $ <= j_end;", cols)
  end)
  k:when(rows > 1, function()
    k:line(
      "const ptrdiff_t out_row = $;",
      has_ragged and "is_whole ? epilogue->out_row : " .. text.number(cols) or "epilogue->out_row"
    )
  end)
  local out = k:output("out", "u8", has_ragged and "is_whole ? first : ragged" or first)
  inline.finish(k, spots, bindings, {}, function(at)
    return out:at(at.row, "out_row"):at(at.col)
  end)
  k:when(has_ragged and "!is_whole", function()
    k:line("tw_copy_rows(first, epilogue->out_row, ragged, $, $, (j_end - j) % $);", cols, rows, cols)
  end)
end

---@param k Builder
---@param acc_type string
---@param out_type string
local function store_by_rows(k, acc_type, out_type)
  local origin, is_float = { row = "i + r", col = "j + column" }, types.get(acc_type).float
  local is_wide = not is_float and acc_type ~= "s32"
  k:comment("A copy, which no store to out can alias.")
  k:line("const tw_epilogue copy = *epilogue;")
  k:line("epilogue = &copy;")
  if not is_float then
    k:line(
      is_wide and "const tw_stage stage = epilogue->constants->stage;"
        or "const uint32_t row_factor = epilogue->row_factor;"
    )
  end
  local bindings = bindings_of(acc_type, out_type, origin)
  k:loop("size_t r = 0; r < rows; r++", function()
    local row = k:input_at("row", acc_type, "acc", "r * acc_row"):at("column")
    k:each_vector("column", "cols", is_wide and 1 or k.isa:lanes(acc_type), function(count)
      local spot = { row = 0, col = 0, count = count }
      if is_wide then
        return chain.apply_by_element(
          k,
          steps.of_wide(bindings, {}, acc_type),
          row,
          open_matrix(k, "out", out_type, origin)(spot),
          spot
        )
      end
      k:region(not is_float and (count and "edge" or "TW_STORE_S32_LOOP") or nil, function()
        spot.value = k:var("acc0", k:load(row, acc_type, is_float and count or nil))
        if is_float then
          return store.floats(k, { { spot } }, out_type, origin)
        end
        chain.apply(k, steps.addends(bindings), { { spot } })
        k:store(open_matrix(k, "out", out_type, origin)(spot), spot.value, count)
      end)
    end)
  end)
end

---Goes down one vector of columns, so that what varies by column is loaded once.
---@param k Builder
---@param region string
---@param count? string
---@param run Step[]
---@param out_at fun(position: Position): Pointer
---@param acc_type? string if not s32
local function down_columns(k, region, count, run, out_at, acc_type)
  local spot = { row = "r", col = "column", count = count }
  local apply = chain.prepare(k, run, { spot })
  k:counted_loop(count and "edge" or region, "size_t r = 0; r < rows; r++", function()
    spot.value = k:var("acc0", k:load(value.pointer("tile", acc_type or "s32"):at("r * acc_row"):at(spot.col)))
    apply({ { spot } })
    k:store(out_at(spot), spot.value, count)
  end)
end

---Declares what a store function needs to requantise.
---@param k Builder
---@param type string
---@return Bindings
---@return fun(position: Position): Pointer out
local function open_bytes(k, type)
  local origin = { row = "i", col = "j" }
  k:line("const tw_stage stage = epilogue->constants->stage;")
  k:line("const uint32_t row_factor = epilogue->row_factor;")
  k:input_at("tile", "s32", "acc")
  return bindings_of("s32", type, origin), open_matrix(k, "out", type, origin)
end

---@param k Builder
---@param type string
local function store_bytes(k, type)
  local bindings, out_at = open_bytes(k, type)
  k:each_vector("column", "cols", k.isa:lanes("s32"), function(count)
    local function through(region, rest)
      local run = list.flatten({ steps.addends(bindings), rest })
      down_columns(k, region, count, run, out_at)
    end
    stage.each_case(k, false, function(known)
      local region = known.rounding == "fp32" and "TW_STORE_FP32_LOOP" or "TW_STORE_FIXED_POINT_LOOP"
      through(region, { steps.scale(bindings, known), steps.to_output(known) })
    end)
  end)
end

---@param k Builder
---@param type string
local function store_s64(k, type)
  local origin = { row = "i", col = "j" }
  k:line("const tw_stage stage = epilogue->constants->stage;")
  k:input_at("tile", "s64", "acc")
  local run, out_at = steps.of_s64(bindings_of("s64", type, origin)), open_matrix(k, "out", type, origin)
  k:each_vector("column", "cols", k.isa:lanes("s64"), function(count)
    down_columns(k, "TW_STORE_S64_LOOP", count, run, out_at, "s64")
  end)
end

---The requantisation fast path, for layers without c or a zero point of B, has a loop with no tests in it. It serves
---where the microkernels do not requantise.
---@param k Builder
---@param type string
---@param general string the function for other layers, and for columns that do not fill a vector
local function store_bytes_fast(k, type, general)
  local bindings, out_at = open_bytes(k, type)
  bindings.has.row_terms, bindings.has.c, bindings.has.shifts = false, false, bindings.has.multipliers
  k:line("size_t column = 0;")
  k:when(stage.FAST_PATH.condition .. " && row_factor == 0 && epilogue->c == NULL", function()
    local known, lanes = stage.FAST_PATH.known, k.isa:lanes("s32")
    local run = list.flatten({ steps.addends(bindings), { steps.scale(bindings, known), steps.to_output(known) } })
    k:loop(text.format("; column + $ <= cols; column += $", lanes, lanes), function()
      down_columns(k, "TW_STORE_FAST_LOOP", nil, run, out_at)
    end)
  end)
  k:when("column < cols", function()
    k:line("$(epilogue, tile + column, acc_row, i, j + column, rows, cols - column);", general)
  end)
end

---@param loops Loop[]
---@param regions table<string, Counts>
---@param type string of out
---@param lanes integer
function store.add_loops(loops, regions, type, lanes)
  for _, region in ipairs(list.sorted_keys(regions)) do
    loops[#loops + 1] = region:find("^TW_")
      and { name = region, variant = ".out = " .. types.get(type).enum, elements = lanes, counts = regions[region] }
  end
end

---Defines a tw_store_fn, and returns its name. Rows of integer accumulators must be readable up to a whole vector.
---@param file SourceFile
---@param acc_type string
---@param out_type string
---@param loops Loop[] gains its loops
---@return string
function store.define(file, acc_type, out_type, loops)
  -- Once it is clamped, a byte of either sign is stored the same way.
  local type, is_wide = out_type == "u8" and "s8" or out_type, acc_type == "s64" or acc_type == "s128"
  local function define(name, comment, build)
    local _, regions = file:define(name, store.PARAMETERS, comment, build)
    store.add_loops(loops, regions, type, file.isa:lanes(acc_type))
    return name
  end
  local name = is_wide and file:symbol("store", acc_type, type) or file:symbol("store", type)
  define(
    name,
    text.format("Takes $ accumulators that lie in memory through the epilogue, to $.", acc_type, type),
    function(k)
      if acc_type == "s32" and type ~= "s32" then
        return store_bytes(k, type)
      elseif acc_type == "s64" and file.isa:pattern("shift_right_nearest", "s64") then
        return store_s64(k, type)
      end
      store_by_rows(k, acc_type, type)
    end
  )
  if acc_type ~= "s32" or type == "s32" or file.catalog.small then
    return name
  end
  return define(name .. "_fast", "The same for double rounding, with no c and no zero point of B.", function(k)
    store_bytes_fast(k, type, name)
  end)
end

return store
