-- The microkernel: a tile of sums that stays in registers while it goes through K. Plans and fixed-shape kernels both
-- print it from here, over views whose sizes are numbers or C expressions. K counts groups of the dot instruction's
-- depth, and a k-step multiplies one such group.
local list = require("gen.base.list")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local microkernel = {}

---Group p of a row of A is at rows[r] + p * stride.
---@class ViewOfA
---@field rows Pointer[] one for each dot.rows rows
---@field step Size
---@field partner? Size from the first row of a pair to the second, unless their groups have been interleaved

---Group p of column c of B is at first + c / nr * panel + p * stride + c % nr * depth. Without nr, the rows are dense.
---@class ViewOfB
---@field first Pointer
---@field step Size
---@field nr? integer
---@field panel? Size
---@field is_in_l2? boolean if B comes from L2, and the tile has loads to spare for prefetching it

---One stretch of the reduction. A matmul has one, or one for each part of K that it packs. A convolution has one for
---each tap of its filter.
---@class Tap
---@field a ViewOfA
---@field b ViewOfB
---@field depth Size
---@field unroll? integer
---@field prefetch? fun(b: Pointer) opens each turn of the main loop

---@class Tile
---@field k Builder
---@field product Product
---@field rows integer
---@field vectors { at: integer, count?: integer }[] their first columns, and their lanes if those are not all
---@field sets? integer of accumulators, which share out the k-steps so as not to wait for each other
---@field starts? boolean if the first k-step may set the accumulators, which loses the sign of a zero
---@field resume? { when: string, at: fun(): fun(r: integer, column: integer): Pointer } accumulators to start from

---@param isa Isa
---@param product Product
---@param rows number
---@param vectors number
---@return integer count of k-steps that one load from each dense row of A serves, where the ISA multiplies by a lane
function microkernel.steps_per_load(isa, product, rows, vectors)
  return product:has_lanes() and rows * (vectors + 1) + 1 <= isa.registers and isa:lanes(product.sum) or 1
end

---@param t Tile
---@param b ViewOfB
---@param row Pointer
---@param y integer counts vectors of columns, or halves of them for a dot instruction of two rows
---@return Value
local function load_b(t, b, row, y)
  local product, vector = t.product, t.vectors[math.floor(y / t.product.rows) + 1]
  local column = vector.at + y % product.rows * t.k.isa:lanes(product.sum) / product.rows
  if b.nr then
    return product:load(t.k, row:at(size.times(math.floor(column / b.nr), b.panel)):at(column % b.nr * product.depth))
  end
  return vector.count and t.k:load(row:at(column), product.sum, vector.count) or product:load(t.k, row:at(column))
end

---@param t Tile
---@param a ViewOfA
---@param from Pointer
---@param x integer counts the rows, or pairs of them
---@return Value
local function splat_a(t, a, from, x)
  if t.product.rows == 1 or not a.partner then
    return t.product:splat(t.k, from)
  end
  return t.product:operand(t.k, "splat_two_groups", from, value.scalar("size_t", 2 * x + 1 < t.rows and a.partner or 0))
end

---Where a k-step reads: an offset in each row of A, and a row of B.
---@class Cursor
---@field a Printable[]
---@field b Pointer
---@field suffix string keeps the names of unrolled k-steps apart

---One k-step: adds a column of A times a row of B. A dot instruction of two rows covers half a vector's columns, so the
---accumulators of its two rows hold the left and the right half of both.
---@param t Tile
---@param sums Value[][]
---@param tap Tap
---@param at Cursor
---@param starts? boolean if the sums are to be set, and not added to
local function one_step(t, sums, tap, at, starts)
  local k, product, a, b = t.k, t.product, {}, {}
  -- Unrolled k-steps need the ISA's compiler workarounds. For 2 or 3 rows, gcc would reload B in each multiply-add.
  local has_into = at.suffix ~= "" and k.isa:pattern("multiply_add_into", product.sum)
  local holds = at.suffix ~= "" and (#sums == 2 or #sums == 3) and k.isa:pattern("hold", product.sum)
  local function multiply_add(x, y)
    if not b[y] then
      b[y] = (holds and k.var or k.let)(k, "b" .. y .. at.suffix, load_b(t, tap.b, at.b, y))
      if holds then
        k:perform("hold", product.sum, b[y])
      end
    end
    a[x] = a[x] or k:let("a" .. x .. at.suffix, splat_a(t, tap.a, tap.a.rows[x + 1]:at(at.a[1]):at(at.a[2]), x))
    local sum = sums[x * product.rows + y % product.rows + 1][math.floor(y / product.rows) + 1]
    if starts then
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

---As many k-steps as a vector has lanes, with one load from each row of A.
---@param t Tile
---@param sums Value[][]
---@param tap Tap
---@param at Cursor
local function lane_steps(t, sums, tap, at)
  local k, product = t.k, t.product
  local a = list.map(tap.a.rows, function(row, r)
    return k:let("a" .. r - 1 .. at.suffix, product:load(k, row:at(at.a[1]):at(at.a[2])))
  end)
  for lane = 0, k.isa:lanes(product.sum) - 1 do
    k:blank()
    for v = 1, #sums[1] do
      local b = k:let(text.format("b$$_$", v - 1, at.suffix, lane), load_b(t, tap.b, at.b:at(lane * tap.b.step), v - 1))
      for r, row in ipairs(sums) do
        product:accumulate(k, row[v], a[r], b, lane)
      end
    end
  end
end

---Prints the k-steps from `first` to `last`, counted from the loop's position.
---@param t Tile
---@param sets Value[][][]
---@param tap Tap
---@param loop { a: Size, b: Pointer, first: integer, last: integer, starts?: boolean }
local function steps(t, sets, tap, loop)
  local is_dense = tap.a.step == t.product.depth and #sets == 1 and not loop.starts
  local per_load = is_dense and microkernel.steps_per_load(t.k.isa, t.product, t.rows, #t.vectors) or 1
  local ahead, is_unrolled = loop.first, loop.last > 0 or size.known(tap.depth)
  while ahead <= loop.last do
    local at = { a = { loop.a, size.times(ahead, tap.a.step) }, b = loop.b:at(size.times(ahead, tap.b.step)) }
    at.suffix = is_unrolled and "_" .. ahead or ""
    local by_lanes = per_load > 1 and ahead + per_load - 1 <= loop.last
    local print_steps = by_lanes and lane_steps or one_step
    t.k:blank()
    print_steps(t, sets[ahead % #sets + 1], tap, at, loop.starts)
    ahead = ahead + (by_lanes and per_load or 1)
  end
end

---Prints the loop along K for one tap.
---@param t Tile
---@param sets Value[][][]
---@param tap Tap
local function through(t, sets, tap)
  local k, a_step, b_step, unroll = t.k, tap.a.step, tap.b.step, size.round_up(tap.unroll or 1, #sets)
  local function turn(a, b, first, count)
    if tap.prefetch then
      tap.prefetch(b)
    end
    local distance, element = tap.b.is_in_l2 and t.product.float and k.isa.b_prefetch_bytes, types.get(b.type).size
    for offset = 0, distance and count * b_step * element - 1 or -1, thresholds.CACHE_LINE do
      k:line("TW_PREFETCH(1, $, $);", b, distance + offset)
    end
    steps(t, sets, tap, { a = a, b = b, first = first, last = first + count - 1 })
  end

  if size.known(tap.depth) then
    local started = t.starts and #sets or 0
    k:count({ link = t.product.float and tap.depth / #sets or 0 })
    steps(t, sets, tap, { a = 0, b = tap.b.first, first = 0, last = started - 1, starts = true })
    k:pieces("p", tap.depth - started, unroll, function(p, count)
      turn(size.times(p, a_step), tap.b.first:at(size.times(p, b_step)), started, count)
    end)
  elseif size.known(a_step) and size.known(b_step) then
    local b, p = tap.b.first, size.times("p", a_step)
    k:line("size_t p = 0;")
    local clauses = text.format("; p + $ <= $; p += $, $ += $", unroll, tap.depth, unroll, b, unroll * b_step)
    k:counted_loop("step", clauses, function()
      turn(p, b, 0, unroll)
    end)
    if unroll > 1 then
      k:counted_loop("last_steps", text.format("; p < $; p++, $ += $", tap.depth, b, b_step), function()
        steps(t, sets, tap, { a = p, b = b, first = 0, last = 0 })
      end)
    end
  else
    k:line("ptrdiff_t p = 0, q = 0;")
    local clauses = text.format("size_t left = $; left != 0; left--, p += $, q += $", tap.depth, a_step, b_step)
    k:counted_loop("step", clauses, function()
      turn("p", tap.b.first:at("q"), 0, 1)
    end)
  end
end

---For a dot instruction of two rows, rearranges the accumulators into one row each, or back again.
---@param t Tile
---@param sums Value[][]
local function exchange_halves(t, sums)
  for r = 1, t.product.rows == 2 and #sums or 0, 2 do
    for v, upper in ipairs(sums[r]) do
      local lower = sums[r + 1][v]
      local left = t.k:let("left_" .. upper.text, t.k:apply("low_halves", upper, lower))
      t.k:set(lower, t.k:apply("high_halves", upper, lower))
      t.k:set(upper, left)
    end
  end
end

---Clears the accumulators, or loads the partial ones.
---@param t Tile
---@param sums Value[][]
local function start(t, sums)
  local k = t.k
  local function clear(first_row)
    for r = first_row, t.starts and 0 or #sums do
      k:line("$ = $;", text.join(sums[r], " = "), k:zero(t.product.sum))
    end
  end
  k:when(t.resume and t.resume.when or false, function()
    local at = t.resume.at()
    for r = 1, t.rows do
      for v, sum in ipairs(sums[r]) do
        k:set(sum, k:load(at(r - 1, t.vectors[v].at)))
      end
    end
    clear(t.rows + 1)
    exchange_halves(t, sums)
  end, function()
    clear(1)
  end)
end

---Declares the sums, and takes them through the reduction.
---@param t Tile
---@param each_tap fun(reduce: fun(tap: Tap)) prints the loop over the taps, if there is more than one
---@return Spot[][] by row, then by vector, counted from the tile's corner
function microkernel.print(t, each_tap)
  local k, product = t.k, t.product
  local sets = list.times(t.sets or 1, function(set)
    return list.times(size.round_up(t.rows, product.rows), function(r)
      local names = list.times(#t.vectors, function(v)
        return text.format("$$_$", ("cdefghij"):sub(set + 1, set + 1), r, v)
      end)
      return k:declare(product.sum, names)
    end)
  end)
  k:region(t.resume and "entry", function()
    start(t, sets[1])
  end)
  k:blank()
  each_tap(function(tap)
    through(t, sets, tap)
  end)
  k:blank()
  while #sets > 1 do
    local others = list.flatten(table.remove(sets))
    for index, sum in ipairs(list.flatten(sets[math.ceil(#sets / 2)])) do
      k:update(sum, "add", others[index])
    end
  end
  exchange_halves(t, sets[1])
  return list.times(t.rows, function(r)
    return list.map(sets[1][r + 1], function(sum, v)
      return { value = sum, row = r, col = t.vectors[v].at, count = t.vectors[v].count }
    end)
  end)
end

return microkernel
