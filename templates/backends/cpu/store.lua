-- How a plan's accumulators become out: the epilogue, bound to the tw_epilogue of a run. The main microkernels carry it
-- inline and the store functions loop over it, so an element has the same bits whichever of them writes it.
local chain = require("templates.epilogue.chain")
local list = require("gen.base.list")
local size = require("gen.lang.size")
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local store = {}

local PARAMETERS =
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

---@param k Builder
---@param acc_type string
---@param out_type string
local function store_by_rows(k, acc_type, out_type)
  local origin, is_float = { row = "i + r", col = "j + column" }, types.get(acc_type).float
  if not is_float then
    k:line("const tw_stage stage = epilogue->constants->stage;")
  end
  k:loop("size_t r = 0; r < rows; r++", function()
    local row = k:input_at("row", acc_type, "acc", "r * acc_row"):at("column")
    k:each_vector("column", "cols", is_float and k.isa:lanes(acc_type) or 1, function(count)
      local spot = { row = 0, col = 0, count = count }
      if is_float then
        spot.value = k:var("acc0", k:load(row, acc_type, count))
        store.floats(k, { { spot } }, out_type, origin)
      else
        local step = steps.of_wide(bindings_of(acc_type, out_type, origin), {}, acc_type)
        chain.apply_by_element(k, step, row, open_matrix(k, "out", out_type, origin)(spot), spot)
      end
    end)
  end)
end

---Goes down some vectors of columns, so that what varies by column is loaded once.
---@param k Builder
---@param loop { region: string, vectors: integer, count?: string }
---@param run Step[]
---@param out_at fun(position: Position): Pointer
local function down_columns(k, loop, run, out_at)
  local spots = list.times(loop.vectors, function(v)
    return { row = "r", col = size.plus("column", v * k.isa:lanes("s32")), count = loop.count }
  end)
  local apply = chain.prepare(k, run, spots)
  k:counted_loop(loop.count and "edge" or loop.region, "size_t r = 0; r < rows; r++", function()
    for v, spot in ipairs(spots) do
      spot.value = k:var("acc" .. v - 1, k:load(value.pointer("tile", "s32"):at("r * acc_row"):at(spot.col)))
    end
    apply({ spots })
    if #spots == 1 then
      return k:store(out_at(spots[1]), spots[1].value, loop.count)
    end
    -- Two vectors are clamped together, in lanes of half the width.
    local pair = k:var("pair", k:narrow("saturated", "s16", { spots[1].value, spots[2].value }))
    k:set(pair, k:apply("min", k:apply("max", pair, k:vector("s16", "narrow_min")), k:vector("s16", "narrow_max")))
    k:perform("store_narrowed", "s8 s16", out_at(spots[1]), k:apply("add", pair, k:vector("s16", "narrow_zero_point")))
  end)
end

---Declares what every store function for 8-bit inputs needs.
---@param k Builder
---@param type string
---@return Bindings
---@return fun(position: Position): Pointer out
local function open_bytes(k, type)
  local origin = { row = "i", col = "j" }
  if type ~= "s32" then
    k:line("const tw_stage stage = epilogue->constants->stage;")
  end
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
      down_columns(k, { region = region, vectors = 1, count = count }, run, out_at)
    end
    if type == "s32" then
      return through("TW_STORE_S32_LOOP", {})
    end
    stage.each_case(k, false, function(known)
      local region = known.rounding == "fp32" and "TW_STORE_FP32_LOOP" or "TW_STORE_FIXED_POINT_LOOP"
      through(region, { steps.scale(bindings, known), steps.to_output(known) })
    end)
  end)
end

---With a short K, storing takes as long as multiplying. So the requantisation fast path, for layers without c or a
---zero point of B, has a loop with no tests in it.
---@param k Builder
---@param type string
---@param most integer vectors
---@param general string the function for other layers, and for columns that do not fill a vector
local function store_bytes_fast(k, type, most, general)
  local bindings, out_at = open_bytes(k, type)
  bindings.has.row_terms, bindings.has.c, bindings.has.shifts = false, false, bindings.has.multipliers
  k:line("size_t column = 0;")
  k:when(stage.FAST_PATH.condition .. " && row_factor == 0 && epilogue->c == NULL", function()
    for _, field in ipairs(most == 2 and { "min", "max", "zero_point" } or {}) do
      k:let("narrow_" .. field, k:splat("s16", "(int16_t)stage." .. field))
    end
    for vectors = most, 1, -1 do
      local known, width = stage.FAST_PATH.known, vectors * k.isa:lanes("s32")
      local rest = { steps.scale(bindings, known), vectors == 1 and steps.to_output(known) or nil }
      local loop = { region = vectors == most and "TW_STORE_FAST_LOOP" or "last", vectors = vectors }
      k:loop(text.format("; column + $ <= cols; column += $", width, width), function()
        down_columns(k, loop, list.flatten({ steps.addends(bindings), rest }), out_at)
      end)
    end
  end)
  k:when("column < cols", function()
    k:line("$(epilogue, tile + column, acc_row, i, j + column, rows, cols - column);", general)
  end)
end

---Defines a tw_store_fn, and returns its name. Rows of s32 accumulators must be readable up to a whole vector.
---@param file SourceFile
---@param acc_type string
---@param out_type string
---@param loops Loop[] gains its loops
---@return string
function store.define(file, acc_type, out_type, loops)
  -- Once it is clamped, a byte of either sign is stored the same way.
  local type, is_wide = out_type == "u8" and "s8" or out_type, acc_type == "s64" or acc_type == "s128"
  local function define(name, comment, vectors, build)
    local _, regions = file:define(name, PARAMETERS, comment, build)
    for _, region in ipairs(list.sorted_keys(regions)) do
      local variant, elements = ".out = " .. types.get(type).enum, vectors * file.isa:lanes("s32")
      loops[#loops + 1] = region:find("^TW_")
        and { name = region, variant = variant, elements = elements, counts = regions[region] }
    end
    return name
  end
  local name = is_wide and file:symbol("store", acc_type, type) or file:symbol("store", type)
  define(
    name,
    text.format("Takes $ accumulators that lie in memory through the epilogue, to $.", acc_type, type),
    1,
    function(k)
      if acc_type == "s32" then
        return store_bytes(k, type)
      end
      store_by_rows(k, acc_type, type)
    end
  )
  if acc_type ~= "s32" or type == "s32" then
    return name
  end
  local most = type == "s8" and file.isa:pattern("store_narrowed", "s8 s16") and not file.catalog.small and 2 or 1
  return define(name .. "_fast", "The same for double rounding, with no c and no zero point of B.", most, function(k)
    store_bytes_fast(k, type, most, name)
  end)
end

return store
