-- The loops of a tile over K.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local step = {}

local CACHE_LINE, PAGE, STRIPS_SHARING = 64, 4096, 8

---@class Tile
---@field k Builder
---@field family Family
---@field shape Block
---@field a Pointer[] one for each product.rows rows
---@field b Pointer
---@field sums Value[][] by row, then by vector

---Whether the packed tile loads A a vector at a time along K, and multiplies by each lane in turn.
---@param family Family
---@return boolean
local function uses_lanes(family)
  local block = family.variant.block
  return family.product:has_lanes() and block.rows * (block.cols / family.lanes + 1) + 1 <= family.unit.isa.registers
end

---@param family Family
---@return number
function step.unroll(family)
  local unit = family.unit
  return uses_lanes(family) and family.lanes or math.min(family.product.unroll, unit.catalog.small and 2 or math.huge)
end

---A tile that is wider than nr goes on into the next panels.
---@param t Tile
---@param row Pointer
---@param column number
---@return Pointer
local function b_column(t, row, column)
  local nr = t.family.variant.block.cols
  return row:at(math.floor(column / nr), "b_panel"):at(column % nr * t.family.product.depth)
end

---@class Factors
---@field suffix string keeps the names of unrolled steps apart
---@field a fun(x: integer): Value for each product.rows rows, from 0
---@field b fun(y: integer): Value for each vector of columns, or half of one
---@field starts? boolean if the sums are to be set, and not added to
---@field is_unrolled? boolean many times over, which calls for an ISA's remedies against its compilers

---sums += a column of A times a row of B. A product of two rows covers half a vector's columns, and so the sums of the
---two rows hold the left and the right half of both.
---@param k Builder
---@param product Product
---@param sums Value[][]
---@param factors Factors
function step.multiply(k, product, sums, factors)
  local a, b = {}, {}
  local has_into = factors.is_unrolled and k.isa:pattern("multiply_add_into", product.sum)
  -- For so few rows gcc loads B again in each multiply-add, and the loads then bound the step.
  local holds = factors.is_unrolled and (#sums == 2 or #sums == 3) and k.isa:pattern("hold", product.sum)
  local function multiply_add(x, y)
    if not b[y] then
      b[y] = (holds and k.var or k.let)(k, "y" .. y .. factors.suffix, factors.b(y))
      if holds then
        k:perform("hold", product.sum, b[y])
      end
    end
    a[x] = a[x] or k:let("x" .. x .. factors.suffix, factors.a(x))
    local sum = sums[x * product.rows + y % product.rows + 1][math.floor(y / product.rows) + 1]
    if factors.starts then
      k:set(sum, k:apply("multiply", b[y], a[x]))
    elseif has_into then
      k:set(sum, k:apply("multiply_add_into", b[y], a[x], sum))
    else
      product:accumulate(k, sum, a[x], b[y])
    end
  end
  local xs, ys = math.floor(#sums / product.rows), #sums[1] * product.rows
  for outer = 0, math.max(xs, ys) - 1 do
    for inner = 0, math.min(xs, ys) - 1 do
      multiply_add(xs >= ys and outer or inner, xs >= ys and inner or outer)
    end
  end
end

---Turns the sums of a product of two rows into one row each, or back: the exchange is its own inverse.
---@param k Builder
---@param product Product
---@param sums Value[][]
function step.exchange_halves(k, product, sums)
  for r = 1, product.rows == 2 and #sums or 0, 2 do
    for v, upper in ipairs(sums[r]) do
      local lower, left = sums[r + 1][v], k:let("left_" .. upper.text, k:apply("low_halves", upper, sums[r + 1][v]))
      k:set(lower, k:apply("high_halves", upper, lower))
      k:set(upper, left)
    end
  end
end

---@param t Tile
---@param suffix string
---@param a_at fun(row: Pointer): Pointer
---@param b_row Pointer
local function one_step(t, suffix, a_at, b_row)
  local k, product = t.k, t.family.product
  step.multiply(k, product, t.sums, {
    suffix = suffix,
    is_unrolled = suffix ~= "",
    a = function(x)
      return product:splat(k, a_at(t.a[x + 1]))
    end,
    b = function(y)
      return product:load(k, b_column(t, b_row, y * t.family.lanes / product.rows))
    end,
  })
end

---As many steps as a vector has lanes, with one load from each row of A.
---@param t Tile
---@param p string the offset in A's rows
local function lane_steps(t, p)
  local k, family, product = t.k, t.family, t.family.product
  local a = list.map(t.a, function(row, r)
    return k:let("x" .. r - 1, product:load(k, row:at(p)))
  end)
  for lane = 0, family.lanes - 1 do
    k:blank()
    local b_row = t.b:at(lane * family.variant.block.cols * product.depth)
    for v = 1, #t.sums[1] do
      local b = k:let(text.format("y$_$", v - 1, lane), product:load(k, b_column(t, b_row, (v - 1) * family.lanes)))
      for r, sums in ipairs(t.sums) do
        product:accumulate(k, sums[v], a[r], b, lane)
      end
    end
  end
end

---The hardware prefetches only rows of A that go on for a page. Floats, with more bytes for their work, need help.
---@param t Tile
---@return string? arguments of TW_PREFETCH
local function prefetch_short_rows(t)
  local k, product, rows = t.k, t.family.product, t.shape.rows
  if not product.float then
    return nil
  end
  k:comment("Each tile prefetches one row of the next strip: rows a power of two apart share a set of L1.")
  k:line("const ptrdiff_t next_a = tw_offset($ + j / $ % $, block->a_row);", rows, t.shape.cols, rows)
  return text.format("a0 + p, next_a * $", types.get(product.a).size)
end

---What each turn prefetches: the next block of B, or where there is none, the next rows of A.
---@param t Tile
---@return string? arguments of TW_PREFETCH
local function prefetch_ahead(t)
  local k, product, rows, cols = t.k, t.family.product, t.shape.rows, t.shape.cols
  if (t.family.variant.block.strip_bytes or k.isa.strip_bytes) < PAGE then
    return prefetch_short_rows(t)
  end
  local group = product.depth * types.get(product.type).size
  local share = math.ceil(cols * group / STRIPS_SHARING)
  local panels = math.ceil(rows * group / share)
  local part = panels > 1 and text.format(" + j / $ % $ * k * $", cols, panels, share) or ""
  k:comment("Each of $ strips prefetches a part of this panel's successor, or else the next rows of A.", STRIPS_SHARING)
  k:line("const uintptr_t next_b = (uintptr_t)b + block->next_b + i / $ % $ * k * $;", rows, STRIPS_SHARING, share)
  k:line("const uintptr_t next_a = block->next_a + i * block->next_a_row$;", part)
  k:line("const uintptr_t ahead = block->next_b != 0 ? next_b : next_a;")
  return text.format("ahead, p * $", share)
end

---A lower tile has no loads to spare for this.
---@param t Tile
---@param elements number of B, that a turn reads
local function prefetch_from_l2(t, elements)
  local distance, size = t.k.isa.b_prefetch_bytes, types.get(t.family.product.type).size
  if distance and t.family.product.float and t.shape.rows == t.family.variant.block.rows then
    for offset = 0, elements * size - 1, CACHE_LINE do
      t.k:line("TW_PREFETCH(1, b, $);", distance + offset)
    end
  end
end

---@param t Tile
function step.packed(t)
  local k, product, unroll = t.k, t.family.product, step.unroll(t.family)
  local a_step, b_step = product.depth * product.rows, product.depth * t.family.variant.block.cols
  local p = a_step == 1 and "p" or "p * " .. a_step
  local function plain_step(ahead, suffix)
    one_step(t, suffix, function(row)
      return row:at(p):at(ahead * a_step)
    end, t.b:at(ahead * b_step))
  end

  local prefetch = prefetch_ahead(t)
  k:line("size_t p = 0;")
  k:loop(text.format("; p + $ <= k; p += $, b += $", unroll, unroll, unroll * b_step), function()
    if prefetch then
      k:line("TW_PREFETCH(1, $);", prefetch)
    end
    prefetch_from_l2(t, (unroll - 1) * b_step + t.shape.cols)
    k:region("step", function()
      if uses_lanes(t.family) then
        lane_steps(t, p)
        return
      end
      for ahead = 0, unroll - 1 do
        k:blank()
        plain_step(ahead, unroll > 1 and "_" .. ahead or "")
      end
    end)
  end)
  if unroll > 1 then
    k:loop(text.format("; p < k; p++, b += $", b_step), function()
      k:region("last_steps", function()
        plain_step(0, "")
      end)
    end)
  end
end

---A low tile does too little with each line of B to hide the wait for it, and one panel is too few streams for the
---hardware to keep memory busy.
---@param t Tile
local function prefetch_panel(t)
  local block, product = t.family.variant.block, t.family.product
  if t.shape.rows == block.rows or t.shape.cols ~= block.cols then
    return
  end
  for offset = 0, block.cols * product.depth - 1, CACHE_LINE / types.get(product.type).size do
    t.k:line("TW_PREFETCH(2, $, block->next_b);", t.b:at("q"):at(offset))
  end
end

---@param t Tile
function step.strided(t)
  t.k:line("ptrdiff_t p = 0, q = 0;")
  t.k:loop("size_t left = k; left != 0; left--, p += a_step, q += b_step", function()
    prefetch_panel(t)
    t.k:region("step", function()
      one_step(t, "", function(row)
        return row:at("p")
      end, t.b:at("q"))
    end)
  end)
end

return step
