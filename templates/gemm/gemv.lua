-- GEMV: one vector times a matrix that is read once, in place, because packing it would cost more than multiplying.
local list = require("gen.base.list")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")

local vector = {}

local ROWS_AT_ONCE, SUMS_PER_ROW, STREAMS = 4, 2, thresholds.STREAM_ROWS

---@param rows integer that a loop takes at once
---@return string
local function region_of(rows)
  return rows == 1 and "single" or "step"
end

---Defines a function, and adds its loops over `most` rows and over one.
---@param unit Unit
---@param product Product
---@param about { name: string, parameters: string, comment: string, most: integer, vectors: integer }
---@param loops Loop[]
---@param build fun(k: Builder)
---@return string name
local function define(unit, product, about, loops, build)
  local name, regions = unit:define(unit:symbol(product.type, about.name), about.parameters, about.comment, build)
  for _, rows in ipairs({ about.most, 1 }) do
    loops[#loops + 1] = regions[region_of(rows)]
      and {
        name = "TW_GEMV_" .. about.name:upper() .. "_LOOP",
        form = ".a = " .. types.get(product.type).enum,
        rows = rows,
        elements = rows * about.vectors * unit.isa:lanes(product.sum),
        counts = regions[region_of(rows)],
      }
  end
  return name
end

---A row is added up in the same order however many rows go with it, so its bits do not depend on its position.
---@param k Builder
---@param product Product
---@param x Pointer
---@param out Pointer
---@param count integer of rows
local function dot_rows(k, product, x, out, count)
  local type, lanes = product.sum, k.isa:lanes(product.sum)
  local rows = { k:input_at("row0", product.type, "rows", "tw_offset(r, stride)") }
  for r = 2, count do
    rows[r] = k:input("row" .. r - 1, product.type, rows[r - 1]:at("stride"))
  end
  local sums = list.times(count, function(r)
    return list.times(SUMS_PER_ROW, function(v)
      return k:var(text.format("c$_$", r, v), k:zero(type))
    end)
  end)
  local function multiply_add(v, part)
    local factor = k:let("x" .. v - 1, k:load(x:at("p"):at((v - 1) * lanes), type, part))
    for r, row in ipairs(rows) do
      local y = k:load(row:at("p"):at((v - 1) * lanes), type, part)
      k:set(sums[r][v], k:apply("multiply_add", y, factor, sums[r][v]))
    end
  end

  k:line("size_t p = 0;")
  local width = SUMS_PER_ROW * lanes
  k:counted_loop(region_of(count), text.format("; p + $ <= k; p += $", width, width), function()
    for v = 1, SUMS_PER_ROW do
      multiply_add(v)
    end
  end)
  k:each_vector("p", "k", lanes, function(part)
    multiply_add(1, part)
  end, true)
  for r, row_sums in ipairs(sums) do
    local place = out:at(r == 1 and "r" or text.format("(r + $)", r - 1), "acc_step")
    k:line("$ = $;", place.element, k:total(k:apply("add", row_sums[1], row_sums[2])))
  end
end

---Defines a tw_gemv_dot_fn, and returns its name.
---@param unit Unit
---@param product Product
---@param loops Loop[] gains its loops
---@return string
function vector.dot(unit, product, loops)
  local parameters = "const void *vector, const void *rows, ptrdiff_t stride, size_t count, size_t k, void *sums, "
    .. "size_t acc_step"
  local comment = text.format("Dot products of one vector with $ rows at a time.", ROWS_AT_ONCE)
  local about =
    { name = "dot", parameters = parameters, comment = comment, most = ROWS_AT_ONCE, vectors = SUMS_PER_ROW }
  return define(unit, product, about, loops, function(k)
    local x, out = k:input_at("x", product.type, "vector"), k:output_at("out", product.sum, "sums")
    k:each_group("r", "count", { ROWS_AT_ONCE, 1 }, function(rows)
      dot_rows(k, product, x, out, rows)
    end)
  end)
end

---Adds `count` rows of the matrix, each times its element of x, to the sums.
---@param k Builder
---@param product Product
---@param x Pointer
---@param sums Pointer
---@param count integer
local function add_rows(k, product, x, sums, count)
  local type, lanes = product.sum, k.isa:lanes(product.sum)
  local row = k:input_at("row", product.type, "rows", "tw_offset(p, stride)")
  local factors = list.times(count, function(r)
    return k:let("x" .. r, k:splat(type, x:at("p"):at(r).element))
  end)
  local function add_to_sums(part)
    local sum = k:var("sum", k:load(sums:at("j"), type, part))
    for r, factor in ipairs(factors) do
      k:set(sum, k:apply("multiply_add", k:load(row:at(r - 1, "stride"):at("j"), type, part), factor, sum))
    end
    k:store(sums:at("j"), sum, part)
  end
  k:each_vector("j", "n", lanes, function(part)
    k:region(part and "edge" or region_of(count), function()
      add_to_sums(part)
    end)
  end)
end

---Defines a tw_gemv_axpy_fn, and returns its name.
---@param unit Unit
---@param product Product
---@param loops Loop[] gains its loops
---@return string
function vector.gemv_axpy(unit, product, loops)
  local parameters = "const void *vector, const void *rows, ptrdiff_t stride, size_t k, size_t n, void *sums"
  local comment = text.format("Reads $ rows side by side, each from end to end, and keeps the sums in L1.", STREAMS)
  local about = { name = "axpy", parameters = parameters, comment = comment, most = STREAMS, vectors = 1 }
  return define(unit, product, about, loops, function(k)
    local x, out = k:input_at("x", product.sum, "vector"), k:output_at("out", product.sum, "sums")
    k:each_group("p", "k", { STREAMS, 1 }, function(rows)
      add_rows(k, product, x, out, rows)
    end)
  end)
end

return vector
