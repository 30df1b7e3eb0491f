-- The microkernel: a tile of accumulators that stays in registers while it goes through K. Plans and fixed-shape
-- kernels both print it from here, over views whose sizes are numbers or C expressions. K counts groups of the dot
-- instruction's depth, and a k-step multiplies one such group.
local list = require("gen.base.list")
local scalar_sums = require("templates.gemm.scalar_sums")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local walk = require("templates.gemm.walk")

local microkernel = {}

---Group p of a row of A is at rows[r] + p * stride.
---@class ViewOfA
---@field rows Pointer[] one for each dot.rows rows
---@field stride Size
---@field partner? Size from one row to the next, unless the groups of a pair have been interleaved
---@field is_lanewise? boolean if each column has groups of its own, c * tap_depth further on for column c
---@field others? Pointer[] the same rows at the second tap of a group, where that lies apart

---Group p of column c of B is at first + c / nr * panel + p * stride + c % nr * depth. Without nr, the rows are dense.
---@class ViewOfB
---@field first Pointer
---@field stride Size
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
---@field prefetch? fun(b: Pointer) opens each iteration of the main loop

---Prints the loop over the taps, if there is more than one.
---@alias EachTap fun(reduce: fun(tap: Tap))

---@class Tile
---@field k Builder
---@field dot Dot
---@field rows integer
---@field vectors { at: integer, count?: integer }[] their first columns, and their lanes if those are not all
---@field sets? integer of accumulators, which share out the k-steps so as not to wait for each other
---@field starts? boolean if the first k-step may set the accumulators, which loses the sign of a zero
---@field partial? { when: string|boolean, at: fun(): fun(r: integer, column: integer): Pointer } sums to resume

---@param isa Isa
---@param dot Dot
---@param rows number
---@param vectors number
---@return integer count of k-steps that one load from each dense row of A serves, where the ISA multiplies by a lane
function microkernel.k_steps_per_load(isa, dot, rows, vectors)
  return dot:has_lanes() and rows * (vectors + 1) + 1 <= isa.registers and isa:lanes(dot.acc) or 1
end

---@param t Tile
---@param b ViewOfB
---@param row Pointer
---@param column number
---@return Pointer
local function place_in_panel(t, b, row, column)
  return row:at(size.times(math.floor(column / b.nr), b.panel)):at(column % b.nr * t.dot.depth)
end

---@param t Tile
---@param b ViewOfB
---@param row Pointer
---@param y integer counts vectors of columns, or halves of them for a dot instruction of two rows
---@return Value
local function load_b(t, b, row, y)
  local dot, vector = t.dot, t.vectors[math.floor(y / t.dot.rows) + 1]
  local column = vector.at + y % dot.rows * t.k.isa:lanes(dot.acc) / dot.rows
  if b.nr then
    return dot:load(t.k, place_in_panel(t, b, row, column))
  end
  return vector.count and t.k:load(row:at(column), dot.acc, vector.count) or dot:load(t.k, row:at(column))
end

---@param t Tile
---@param a ViewOfA
---@param from Pointer
---@param x integer counts the rows, or pairs of them
---@return Value
local function splat_a(t, a, from, x)
  if t.dot.rows == 1 or not a.partner then
    return t.dot:splat(t.k, from)
  end
  return t.dot:operand(t.k, "splat_two_groups", from, value.scalar("size_t", 2 * x + 1 < t.rows and a.partner or 0))
end

---Where a k-step reads: an offset in each row of A, and a row of B.
---@class Cursor
---@field a Printable[]
---@field b Pointer
---@field suffix string keeps the names of unrolled k-steps apart

---One k-step: adds a column of A times a row of B. A dot instruction of two rows covers half a vector's columns, so the
---accumulators of its two rows hold the left and the right half of both.
---@param t Tile
---@param accs Value[][]
---@param tap Tap
---@param at Cursor
---@param starts? boolean if the accumulators are to be set, and not added to
local function one_k_step(t, accs, tap, at, starts)
  local k, dot, a, b = t.k, t.dot, {}, {}
  -- Unrolled k-steps need the ISA's compiler workarounds. For 2 or 3 rows, gcc would reload B in each multiply-add.
  local has_into = at.suffix ~= "" and dot.is_plain and k.isa:pattern("multiply_add_into", dot.acc)
  local holds = at.suffix ~= "" and (#accs == 2 or #accs == 3) and k.isa:pattern("hold", dot.acc)
  local function multiply_add(x, y)
    if not b[y] and dot.two_vectors and tap.b.nr and tap.b.nr % 2 == 0 and y + 1 < #t.vectors then
      local from = place_in_panel(t, tap.b, at.b, t.vectors[y + 1].at)
      local two = k:let(
        "b" .. y .. at.suffix,
        value.scalar(dot.two_vectors, k:spell("load_two_groups", dot.key, dot.two_vectors, { from }))
      )
      b[y], b[y + 1] = value.scalar(dot.vector, two.text .. ".val[0]"), value.scalar(dot.vector, two.text .. ".val[1]")
    elseif not b[y] then
      b[y] = (holds and k.var or k.let)(k, "b" .. y .. at.suffix, load_b(t, tap.b, at.b, y))
      if holds then
        k:perform("hold", dot.acc, b[y])
      end
    end
    local from = tap.a.rows[x + 1]:at(at.a[1]):at(at.a[2])
    local lane = tap.a.is_lanewise and t.vectors[y + 1].at * dot.tap_depth
    a[x] = lane and dot:load_lanes(k, from:at(lane), tap.a.others and tap.a.others[x + 1]:at(lane))
      or a[x]
      or k:let("a" .. x .. at.suffix, splat_a(t, tap.a, from, x))
    local acc = accs[x * dot.rows + y % dot.rows + 1][math.floor(y / dot.rows) + 1]
    if starts then
      k:set(acc, k:apply("multiply", b[y], a[x]))
    elseif has_into then
      k:set(
        acc,
        k:apply("multiply_add_into", tap.a.is_lanewise and a[x] or b[y], tap.a.is_lanewise and b[y] or a[x], acc)
      )
    else
      dot:accumulate(k, acc, a[x], b[y])
    end
  end
  local xs, ys = math.floor(#accs / dot.rows), #accs[1] * dot.rows
  for outer = 0, math.max(xs, ys) - 1 do
    for inner = 0, math.min(xs, ys) - 1 do
      multiply_add(xs >= ys and outer or inner, xs >= ys and inner or outer)
    end
  end
end

---As many k-steps as a vector has lanes, with one load from each row of A.
---@param t Tile
---@param accs Value[][]
---@param tap Tap
---@param at Cursor
local function lane_k_steps(t, accs, tap, at)
  local k, dot = t.k, t.dot
  local a = list.map(tap.a.rows, function(row, r)
    return k:let("a" .. r - 1 .. at.suffix, dot:load(k, row:at(at.a[1]):at(at.a[2])))
  end)
  local is_one_panel = #t.vectors == 4 and tap.b.nr == 4 * k.isa:lanes(dot.acc)
  local is_one_load = dot.four_vectors and is_one_panel and 5 * #accs + 4 < k.isa.registers
  for lane = 0, k.isa:lanes(dot.acc) - 1 do
    k:blank()
    local from = at.b:at(size.times(lane, tap.b.stride))
    local four = is_one_load
      and k:let(
        text.format("b$_$", at.suffix, lane),
        value.scalar(dot.four_vectors, k:spell("load_four_groups", dot.key, dot.four_vectors, { from }))
      )
    for v = 1, #accs[1] do
      local b = four and value.scalar(dot.vector, text.format("$.val[$]", four, v - 1))
        or k:let(text.format("b$$_$", v - 1, at.suffix, lane), load_b(t, tap.b, from, v - 1))
      for r, row in ipairs(accs) do
        dot:accumulate(k, row[v], a[r], b, lane)
      end
    end
  end
end

---Prints the k-steps from `first` to `last`, counted from the loop's position.
---@param t Tile
---@param sets Value[][][]
---@param tap Tap
---@param loop { a: Size, b: Pointer, first: integer, last: integer, starts?: boolean }
local function k_steps(t, sets, tap, loop)
  local is_dense = tap.a.stride == t.dot.depth and #sets == 1 and not (loop.starts or tap.a.is_lanewise)
  local per_load = is_dense and microkernel.k_steps_per_load(t.k.isa, t.dot, t.rows, #t.vectors) or 1
  local ahead, is_unrolled = loop.first, loop.last > 0 or size.known(tap.depth)
  while ahead <= loop.last do
    local at = { a = { loop.a, size.times(ahead, tap.a.stride) }, b = loop.b:at(size.times(ahead, tap.b.stride)) }
    at.suffix = is_unrolled and "_" .. ahead or ""
    local by_lanes = per_load > 1 and ahead + per_load - 1 <= loop.last
    local print_k_steps = by_lanes and lane_k_steps or one_k_step
    t.k:blank()
    print_k_steps(t, sets[ahead % #sets + 1], tap, at, loop.starts)
    ahead = ahead + (by_lanes and per_load or 1)
  end
end

---The loop along a known K, for a CPU with few registers. Left to itself, a compiler gives every row and every offset
---a register of its own, and loads all of A ahead of the loop.
---@param t Tile
---@param sets Value[][][]
---@param tap Tap whose rows of A are offsets from one variable, as B is
---@param unroll integer
local function by_moving_pointers(t, sets, tap, unroll)
  local k, depth = t.k, tap.depth --[[@as integer]]
  local a, b = value.pointer(tap.a.rows[1].base, tap.a.rows[1].type), tap.b.first
  k:line("TW_OPAQUE_HERE($);", a)
  k:line("TW_OPAQUE_HERE($);", b)
  k:pieces("p", depth, unroll, function(p, count)
    k_steps(t, sets, tap, { a = 0, b = b, first = 0, last = count - 1 })
    k:when(not size.known(p) or p + count < depth, function()
      k:advance(a, size.times(count, tap.a.stride))
      k:advance(b, size.times(count, tap.b.stride))
    end)
  end)
end

---Prints the loop along K for one tap.
---@param t Tile
---@param sets Value[][][]
---@param tap Tap
local function along_k(t, sets, tap)
  local k, a_stride, b_stride, unroll = t.k, tap.a.stride, tap.b.stride, size.round_up(tap.unroll or 1, #sets)
  local function iteration(a, b, first, count)
    if tap.prefetch then
      tap.prefetch(b)
    end
    local distance, element = tap.b.is_in_l2 and t.dot.float and k.isa.b_prefetch_bytes, types.get(b.type).size
    for offset = 0, distance and count * b_stride * element - 1 or -1, thresholds.CACHE_LINE do
      k:line("TW_PREFETCH(1, $, $);", b, distance + offset)
    end
    k_steps(t, sets, tap, { a = a, b = b, first = first, last = first + count - 1 })
  end

  if t.dot.walks and #t.vectors == 1 then
    walk(t, sets[1], tap, 0)
  elseif size.known(tap.depth) and k.isa.is_for_microcontrollers and not t.starts then
    by_moving_pointers(t, sets, tap, unroll)
  elseif size.known(tap.depth) then
    local started = t.starts and #sets or 0
    k:count({ link = t.dot.float and tap.depth / #sets or 0 })
    k_steps(t, sets, tap, { a = 0, b = tap.b.first, first = 0, last = started - 1, starts = true })
    k:pieces("p", tap.depth - started, unroll, function(p, count)
      iteration(size.times(p, a_stride), tap.b.first:at(size.times(p, b_stride)), started, count)
    end)
  elseif size.known(a_stride) and size.known(b_stride) then
    local b, p = tap.b.first, size.times("p", a_stride)
    k:line("size_t p = 0;")
    local clauses = text.format("; p + $ <= $; p += $, $ += $", unroll, tap.depth, unroll, b, unroll * b_stride)
    k:counted_loop("step", clauses, function()
      iteration(p, b, 0, unroll)
    end)
    if unroll > 1 then
      k:counted_loop("last_steps", text.format("; p < $; p++, $ += $", tap.depth, b, b_stride), function()
        k_steps(t, sets, tap, { a = p, b = b, first = 0, last = 0 })
      end)
    end
  else
    k:line("ptrdiff_t p = 0, q = 0;")
    k:line("size_t left = $;", tap.depth)
    for _, count in ipairs(list.unique({ unroll, 1 })) do
      local a_step, b_step = size.times(count, a_stride), size.times(count, b_stride)
      local clauses = text.format("; left >= $; left -= $, p += $, q += $", count, count, a_step, b_step)
      k:counted_loop(count == 1 and "step" or "unrolled", clauses, function()
        iteration("p", tap.b.first:at("q"), 0, count)
      end)
    end
  end
end

---For a dot instruction of two rows, rearranges the accumulators into one row each, or back again.
---@param t Tile
---@param accs Value[][]
local function exchange_halves(t, accs)
  for r = 1, t.dot.rows == 2 and #accs or 0, 2 do
    for v, upper in ipairs(accs[r]) do
      local lower = accs[r + 1][v]
      local left = t.k:let("left_" .. upper.text, t.k:apply("low_halves", upper, lower))
      t.k:set(lower, t.k:apply("high_halves", upper, lower))
      t.k:set(upper, left)
    end
  end
end

---Clears the accumulators, or loads the partial ones. Sums that the reduction has left in memory are added.
---@param t Tile
---@param accs Value[][]
---@param sums_at? fun(r: integer, column: Size): Pointer
local function start(t, accs, sums_at)
  local k = t.k
  local function clear(first_row)
    for r = first_row, t.starts and 0 or #accs do
      k:when(sums_at ~= nil, function()
        for v, acc in ipairs(accs[r]) do
          k:set(acc, k:load(assert(sums_at)(r - 1, t.vectors[v].at)))
        end
      end, function()
        k:line("$ = $;", text.join(accs[r], " = "), k:zero(t.dot.acc))
      end)
    end
  end
  k:when(t.partial and t.partial.when or false, function()
    local at = t.partial.at()
    for r = 1, t.rows do
      for v, acc in ipairs(accs[r]) do
        local partial = k:load(at(r - 1, t.vectors[v].at))
        k:set(acc, sums_at and k:apply("add", partial, k:load(sums_at(r - 1, t.vectors[v].at))) or partial)
      end
    end
    clear(t.rows + 1)
    exchange_halves(t, accs)
  end, function()
    clear(1)
  end)
end

---Declares the accumulators, and takes them through the reduction.
---@param t Tile
---@param each_tap EachTap
---@return Spot[][] by row, then by vector, counted from the tile's corner
function microkernel.print(t, each_tap)
  local k, dot = t.k, t.dot
  local sums_at = dot.scalars and scalar_sums(t, each_tap)
  local sets = list.times(t.sets or 1, function(set)
    return list.times(size.round_up(t.rows, dot.rows), function(r)
      local names = list.times(#t.vectors, function(v)
        return text.format("$$_$", ("cdefghij"):sub(set + 1, set + 1), r, v)
      end)
      return k:declare(dot.acc, names)
    end)
  end)
  k:region(t.partial and "entry", function()
    start(t, sets[1], sums_at)
  end)
  k:blank()
  k:when(not sums_at, function()
    each_tap(function(tap)
      along_k(t, sets, tap)
    end)
  end)
  k:blank()
  while #sets > 1 do
    local others = list.flatten(table.remove(sets))
    for index, acc in ipairs(list.flatten(sets[math.ceil(#sets / 2)])) do
      k:update(acc, "add", others[index])
    end
  end
  exchange_halves(t, sets[1])
  return list.times(t.rows, function(r)
    return list.map(sets[1][r + 1], function(acc, v)
      return { value = acc, row = r, col = t.vectors[v].at, count = t.vectors[v].count }
    end)
  end)
end

return microkernel
