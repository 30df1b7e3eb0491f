-- GEMV: one vector times a matrix that is read once, in place, because packing it would cost more than multiplying.
local list = require("gen.base.list")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")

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

---A row is added up in the same order however many rows go with it, so its bits do not depend on its position.
---@param k Builder
---@param dot Dot
---@param x Pointer
---@param out Pointer
---@param count integer of rows
local function dot_rows(k, dot, x, out, count)
  local type, lanes = dot.acc, k.isa:lanes(dot.acc)
  local rows = { k:input_at("row0", dot.type, "rows", "tw_offset(r, stride)") }
  for r = 2, count do
    rows[r] = k:input("row" .. r - 1, dot.type, rows[r - 1]:at("stride"))
  end
  local accs = list.times(count, function(r)
    return list.times(ACCS_PER_ROW, function(v)
      return k:var(text.format("c$_$", r, v), k:zero(type))
    end)
  end)
  local function multiply_add(v, part)
    local factor = k:let("x" .. v - 1, k:load(x:at("p"):at((v - 1) * lanes), type, part))
    for r, row in ipairs(rows) do
      local y = k:load(row:at("p"):at((v - 1) * lanes), type, part)
      k:set(accs[r][v], k:apply("multiply_add", y, factor, accs[r][v]))
    end
  end

  k:line("size_t p = 0;")
  local width = ACCS_PER_ROW * lanes
  k:counted_loop(region_of(count), text.format("; p + $ <= k; p += $", width, width), function()
    for v = 1, ACCS_PER_ROW do
      multiply_add(v)
    end
  end)
  k:each_vector("p", "k", lanes, function(part)
    multiply_add(1, part)
  end, true)
  for r, row_accs in ipairs(accs) do
    local place = out:at(r == 1 and "r" or text.format("(r + $)", r - 1), "acc_stride")
    k:line("$ = $;", place.element, k:total(k:apply("add", row_accs[1], row_accs[2])))
  end
end

---Defines a tw_gemv_dot_fn, and returns its name.
---@param file SourceFile
---@param dot Dot
---@param loops Loop[] gains its loops
---@return string
function gemv.by_dot(file, dot, loops)
  local parameters = "const void *vector, const void *rows, ptrdiff_t stride, size_t count, size_t k, void *acc, "
    .. "size_t acc_stride"
  local comment = text.format("Dot products of one vector with $ rows at a time.", ROWS_AT_ONCE)
  local about =
    { name = "dot", parameters = parameters, comment = comment, most = ROWS_AT_ONCE, vectors = ACCS_PER_ROW }
  return define(file, dot, about, loops, function(k)
    local x, out = k:input_at("x", dot.type, "vector"), k:output_at("out", dot.acc, "acc")
    k:each_group("r", "count", { ROWS_AT_ONCE, 1 }, function(rows)
      dot_rows(k, dot, x, out, rows)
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
