-- GEMV: one vector times a matrix that is read once, in place, because packing it would cost more than multiplying.
local list = require("gen.base.list")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local gemv = {}

local ROWS_AT_ONCE, ACCS_PER_ROW, STREAMS = 4, 2, thresholds.STREAM_ROWS

---@param rows integer that a loop takes at once
---@return string
local function region_of(rows)
  return rows == 1 and "single" or "step"
end

---Defines a function, and adds its loops over `most` rows and over one.
---@param file SourceFile
---@param dot Dot
---@param about { name: string, parameters: string, comment: string, most: integer, vectors: integer }
---@param loops Loop[]
---@param build fun(k: Builder)
---@return string name
local function define(file, dot, about, loops, build)
  local name, regions = file:define(file:symbol(dot.type, about.name), about.parameters, about.comment, build)
  for _, rows in ipairs({ about.most, 1 }) do
    loops[#loops + 1] = regions[region_of(rows)]
      and {
        name = "TW_GEMV_" .. about.name:upper() .. "_LOOP",
        variant = ".a = " .. types.get(dot.type).enum,
        rows = rows,
        elements = rows * about.vectors * file.isa:lanes(dot.acc),
        counts = regions[region_of(rows)],
      }
  end
  return name
end

---How a GEMV by dot products multiplies one type.
---@class Multiplier
---@field lanes integer elements in a vector of either factor
---@field accumulator fun(name: string): Value
---@field load fun(from: Pointer, side: integer, count?: string): Value the side is 0 for the vector, and 1 for a row
---@field accumulate fun(acc: Value, x: Value, y: Value)
---@field element? fun(from: Pointer, side: integer): string for a type whose last elements are multiplied in plain C

---Bytes lose their zero points as they are loaded, so their sums need no correction.
---@param k Builder
---@return Multiplier
local function of_bytes(k)
  local flips, zeros = {}, {}
  for side = 0, 1 do
    flips[side] = k:let("flip" .. side, k:splat("s16", text.format("mode.flips[$]", side)))
    zeros[side] = k:let("zero" .. side, k:splat("s16", text.format("mode.zeros[$]", side)))
  end
  return {
    lanes = k.isa:lanes("s16"),
    accumulator = function(name)
      return k:var(name, k:zero("s32"))
    end,
    load = function(from, side)
      return k:apply("subtract", k:apply("bit_xor", k:load(from, "s16"), flips[side]), zeros[side])
    end,
    accumulate = function(acc, x, y)
      k:set(acc, k:vector("s32", k:spell("multiply_add_wide", "s16 s32", acc.ctype, { x, y, acc })))
    end,
    element = function(from, side)
      return text.format("(($ ^ mode.flips[$]) - mode.zeros[$])", from.element, side, side)
    end,
  }
end

---@param k Builder
---@param dot Dot
---@return Multiplier
local function of_wider(k, dot)
  return {
    lanes = (dot.scalars and 1 or k.isa:lanes(dot.acc)) * dot.depth,
    accumulator = function(name)
      return dot:accumulator(k, name)
    end,
    load = function(from, _, count)
      return count and k:load(from, dot.acc, count) or dot:load(k, from)
    end,
    accumulate = function(acc, x, y)
      dot:accumulate(k, acc, x, y)
    end,
    element = not dot.float and function(from)
      return from.element
    end or nil,
  }
end

---@param k Builder
---@param acc Value
local function add_lanes_to_total(k, acc)
  local ctype, lanes = types.get(acc.type).ctype, k.isa:lanes(acc.type)
  k:when(k.isa:pattern("total", acc.type) ~= nil, function()
    k:line("total += (u$)$;", ctype, k:total(k:let("sum", acc)))
  end, function()
    k:line("$ lanes[$];", ctype, lanes)
    k:store(value.pointer("lanes", acc.type, true), acc)
    k:loop(text.format("size_t lane = 0; lane < $; lane++", lanes), function()
      k:line("total += (u$)lanes[lane];", ctype)
    end)
  end)
end

---Adds up the integer accumulators of a row and the products that no whole vector covered.
---@param k Builder
---@param by Multiplier
---@param accs Value[]
---@param x Pointer
---@param row Pointer
---@param place string
local function finish_integers(k, by, accs, x, row, place)
  local ctype = types.get(accs[1].type).ctype
  k:line("u$ total = mode.adds ? (u$)$ : 0;", ctype, ctype, place)
  k:when(accs[1].ctype == ctype, function()
    k:line("total += (u$)$ + (u$)$;", ctype, accs[1], ctype, accs[2])
  end, function()
    add_lanes_to_total(k, k:apply("add", accs[1], accs[2]))
  end)
  k:loop("size_t q = p; q < k; q++", function()
    k:line("total += (u$)($ * $);", ctype, by.element(x:at("q"), 0), by.element(row:at("q"), 1))
  end)
  k:line("$ = ($)total;", place, ctype)
end

---A row is added up in the same order however many rows go with it, so its bits do not depend on its position.
---@param k Builder
---@param dot Dot
---@param by Multiplier
---@param x Pointer
---@param out Pointer
---@param count integer of rows
local function dot_rows(k, dot, by, x, out, count)
  local rows = { k:input_at("row0", x.type, "rows", "tw_offset(r, stride)") }
  for r = 2, count do
    rows[r] = k:input("row" .. r - 1, x.type, rows[r - 1]:at("stride"))
  end
  local accs = list.times(count, function(r)
    return list.times(ACCS_PER_ROW, function(v)
      return by.accumulator(text.format("c$_$", r, v))
    end)
  end)
  local function multiply_add(v, part, mask)
    local loaded = by.load(x:at("p"):at((v - 1) * by.lanes), 0, part)
    local factor = k:let("x" .. v - 1, mask and k:apply("bit_and", loaded, mask) or loaded)
    for r, row in ipairs(rows) do
      local y = k:let(text.format("y$_$", r - 1, v - 1), by.load(row:at("p"):at((v - 1) * by.lanes), 1, part))
      by.accumulate(accs[r][v], factor, y)
    end
  end

  k:line("size_t p = 0;")
  local width = ACCS_PER_ROW * by.lanes
  k:counted_loop(region_of(count), text.format("; p + $ <= k; p += $", width, width), function()
    for v = 1, ACCS_PER_ROW do
      multiply_add(v)
    end
  end)
  if by.element then
    k:loop(text.format("; p + $ <= k; p += $", by.lanes, by.lanes), function()
      multiply_add(1)
    end)
    k:when(dot.type == "s8" and by.lanes > 1 and text.format("p < k && k >= $", by.lanes), function()
      k:comment("The last vector moves back to end where the rows do, and a mask clears the elements that are done.")
      k:line("const int16_t *const mask = tw_last_lanes(k - p, $);", by.lanes)
      k:line("p = k - $;", by.lanes)
      multiply_add(1, nil, k:load(value.pointer("mask", "s16")))
      k:line("p = k;")
    end)
  else
    k:each_vector("p", "k", by.lanes, function(part)
      multiply_add(1, part)
    end, true)
  end
  for r, row_accs in ipairs(accs) do
    local place = assert(out:at(r == 1 and "r" or text.format("(r + $)", r - 1), "acc_stride").element)
    k:scope(function()
      if by.element then
        return finish_integers(k, by, row_accs, x, rows[r], place)
      end
      k:line("const $ total = $;", types.get(dot.acc).ctype, k:total(k:apply("add", row_accs[1], row_accs[2])))
      k:line("$ = mode.adds ? $ + total : total;", place, place)
    end)
  end
end

---Defines a tw_gemv_dot_fn, and returns its name.
---@param file SourceFile
---@param dot Dot
---@param loops Loop[] gains its loops
---@return string
function gemv.by_dot(file, dot, loops)
  local parameters = "const void *vector, const void *rows, ptrdiff_t stride, size_t count, size_t k, void *acc, "
    .. "size_t acc_stride, tw_gemv_mode mode"
  dot = dot:without_groups() -- a row may end within a group
  local comment = text.format("Dot products of one vector with $ rows at a time.", ROWS_AT_ONCE)
  local about =
    { name = "dot", parameters = parameters, comment = comment, most = ROWS_AT_ONCE, vectors = ACCS_PER_ROW }
  return define(file, dot, about, loops, function(k)
    local by = dot.type == "s8" and of_bytes(k) or of_wider(k, dot)
    local x = k:input_at("x", dot.type == "s8" and "u8" or dot.type, "vector")
    local out = k:output_at("out", dot.acc, "acc")
    k:each_group("r", "count", { ROWS_AT_ONCE, 1 }, function(rows)
      dot_rows(k, dot, by, x, out, rows)
    end)
  end)
end

---Adds `count` rows of the matrix, each times its element of x, to the accumulators.
---@param k Builder
---@param dot Dot
---@param x Pointer
---@param accs Pointer
---@param count integer
local function add_rows(k, dot, x, accs, count)
  local type, lanes = dot.acc, k.isa:lanes(dot.acc)
  local row = k:input_at("row", dot.type, "rows", "tw_offset(p, stride)")
  local factors = list.times(count, function(r)
    return k:let("x" .. r, k:splat(type, x:at("p"):at(r).element))
  end)
  local function accumulate(part)
    local acc = k:var("total", k:load(accs:at("j"), type, part))
    for r, factor in ipairs(factors) do
      k:set(acc, k:apply("multiply_add", k:load(row:at(r - 1, "stride"):at("j"), type, part), factor, acc))
    end
    k:store(accs:at("j"), acc, part)
  end
  k:each_vector("j", "n", lanes, function(part)
    k:region(part and "edge" or region_of(count), function()
      accumulate(part)
    end)
  end)
end

---Defines a tw_gemv_axpy_fn, and returns its name.
---@param file SourceFile
---@param dot Dot
---@param loops Loop[] gains its loops
---@return string
function gemv.by_axpy(file, dot, loops)
  local parameters = "const void *vector, const void *rows, ptrdiff_t stride, size_t k, size_t n, void *acc"
  local comment =
    text.format("Reads $ rows side by side, each from end to end, and keeps the accumulators in L1.", STREAMS)
  local about = { name = "axpy", parameters = parameters, comment = comment, most = STREAMS, vectors = 1 }
  return define(file, dot, about, loops, function(k)
    local x, out = k:input_at("x", dot.acc, "vector"), k:output_at("out", dot.acc, "acc")
    k:each_group("p", "k", { STREAMS, 1 }, function(rows)
      add_rows(k, dot, x, out, rows)
    end)
  end)
end

return gemv
