-- An ordered product in register tiles: for each block of columns, for each strip of rows, tiles through all of K.
-- Unless the product is small, each sum is one chain of multiply-adds, as in the general kernels, and so has the same
-- bits.
--
-- An operand that must be staged is staged once for its block or strip. If that would not fit, each tile stages it
-- again, a part of K at a time.

local feed = require("templates.backends.fixed.matmul.pack")
local folded = require("templates.backends.fixed.matmul.folded")
local list = require("gen.base.list")
local size = require("gen.lang.size")
local step = require("templates.gemm.microkernel")
local text = require("gen.base.text")
local tiling = require("templates.backends.fixed.matmul.tiling")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local STACK_BYTES = { a = 12 * 1024, b = 16 * 1024 }
local WORKSPACE_BYTES = { a = 256 * 1024, b = 2 * 1024 * 1024 }

---A B that spans no more than this stays in the nearest cache as it lies.
local SMALL_B_BYTES = 32 * 1024

---Multiply-adds in a product that no one would share among threads.
local SMALL_PRODUCT = 2 ^ 20

---Independent sums that keep the multipliers busy.
local SUMS_IN_FLIGHT = 8

---Columns in one block; it bounds the zero points' terms.
local WIDEST_STAGED = 512

---@class Tiles
---@field job Job
---@field depth integer of K that is staged at once
---@field a? Pointer the buffers for staging, if there is any
---@field b? Pointer
---@field hoists_a boolean
---@field hoists_b boolean
---@field centre integer taken from each element of A as it is staged, in place of the columns' terms
---@field panels? Pointer packed weights

---A vector of a tile's columns.
---@class Lanes
---@field at integer
---@field count? integer

---@param job Job
---@param cols integer
---@return Lanes[]
local function vectors_of(job, cols)
  return list.times(math.ceil(cols / job.lanes), function(v)
    local at = v * job.lanes
    local is_ragged = cols - at < job.lanes
    return {
      at = is_ragged and job.shifts_back and cols - job.lanes or at,
      count = is_ragged and not job.shifts_back and cols - at or nil,
    }
  end)
end

---@param job Job
---@param sums Value[][]
---@param shape { rows: integer, vectors: Lanes[] }
---@param views { a: View, b: View }
---@param at { p: Size, ahead: integer, starts?: boolean } counting groups
local function one_step(job, sums, shape, views, at)
  local k, product, a, b = job.k, job.product, views.a, views.b
  local function place(view, offset)
    return view.first:at(size.plus(size.times(at.p, view.step), size.plus(size.times(at.ahead, view.step), offset)))
  end
  local function a_of(x)
    local from = place(a, size.times(x * product.rows, a.row))
    if product.rows == 1 then
      return product:splat(k, from)
    end
    return product:operand(k, "splat_two_groups", from, value.scalar("size_t", 2 * x + 1 < shape.rows and a.row or 0))
  end
  local function b_of(y)
    local vector = shape.vectors[math.floor(y / product.rows) + 1]
    local column = vector.at + y % product.rows * job.lanes / product.rows
    local from = place(b, b.nr and math.floor(column / b.nr) * b.panel + column % b.nr * product.depth or column)
    return vector.count and not b.nr and k:load(from, product.sum, vector.count) or product:load(k, from)
  end
  step.multiply(
    k,
    product,
    sums,
    { suffix = (at.starts and "_first" or "_") .. at.ahead, a = a_of, b = b_of, starts = at.starts, is_unrolled = true }
  )
end

---A product of one low tile deals its steps out to several sets of sums, so as not to wait for each multiply-add.
---@param job Job
---@param rows integer
---@param vectors integer
---@return integer
local function sets_for(job, rows, vectors)
  local sets = 1
  while
    job.reorders
    and rows == job.order.rows
    and sets * rows * vectors < SUMS_IN_FLIGHT
    and job.product:registers(2 * sets * rows, vectors) <= job.k.isa.registers
    and 8 * sets <= job.x.k
  do
    sets = 2 * sets
  end
  return sets
end

---@param t Tiles
---@param rows integer
---@param cols integer
---@param feeds { a: Feed, b: Feed }
---@return Value[][] sums
---@return Lanes[] vectors
local function sums_of(t, rows, cols, feeds)
  local job, shape = t.job, { rows = rows, vectors = vectors_of(t.job, cols) }
  local k, product = job.k, job.product
  local starts = job.reorders and t.depth == job.x.k and job.x.k > 1
  local sets = list.times(starts and sets_for(job, rows, #shape.vectors) or 1, function(set)
    return list.times(size.round_up(rows, product.rows), function(r)
      local names = list.times(#shape.vectors, function(v)
        return text.format("$$_$", ("cdefghij"):sub(set + 1, set + 1), r, v)
      end)
      return starts and k:declare(product.sum, names)
        or list.map(names, function(name)
          return k:var(name, k:zero(product.sum))
        end)
    end)
  end)
  k:pieces("part", job.x.k, t.depth, function(part, depth)
    local views, steps = { a = feeds.a(part, depth), b = feeds.b(part, depth) }, math.ceil(depth / product.depth)
    for _, name in ipairs({ "a", "b" }) do
      views[name].first = k:input(name == "a" and "left" or "right", views[name].first.type, views[name].first)
    end
    k:count({ link = product.float and steps / #sets or 0 })
    local started = starts and #sets or 0
    for ahead = 0, started - 1 do
      one_step(job, sets[ahead + 1], shape, views, { p = 0, ahead = ahead, starts = true })
    end
    local unroll = size.round_up(tiling.unroll(job, rows, #shape.vectors, steps - started), #sets)
    k:pieces("p", steps - started, unroll, function(p, count)
      for ahead = started, started + count - 1 do
        k:blank()
        one_step(job, sets[ahead % #sets + 1], shape, views, { p = p, ahead = ahead })
      end
    end)
  end)
  k:blank()
  while #sets > 1 do
    local others = list.flatten(table.remove(sets))
    for index, sum in ipairs(list.flatten(sets[math.ceil(#sets / 2)])) do
      k:update(sum, "add", others[index])
    end
  end
  step.exchange_halves(k, product, sets[1])
  sets[1][rows + 1] = nil
  return sets[1], shape.vectors
end

---@param t Tiles
---@param window { i: Size, rows: integer, j: Size, cols: integer }
---@param feeds { a: Feed, b: Feed }
---@param terms Terms
local function one_tile(t, window, feeds, terms)
  local job, k = t.job, t.job.k
  local sums, vectors = sums_of(t, window.rows, window.cols, feeds)
  local spots = list.map(sums, function(row, r)
    return list.map(row, function(sum, v)
      return {
        value = sum,
        row = size.plus(window.i, r - 1),
        col = size.plus(window.j, vectors[v].at),
        count = vectors[v].count,
      }
    end)
  end)
  if job.product.float then
    job:finish_in_registers(spots)
    return
  end
  -- The output stage is long, so it is printed once, in a loop.
  local finished, row = job:on_stack("sums", job.product.sum, window.rows * #vectors * job.lanes), #vectors * job.lanes
  for index, spot in ipairs(list.flatten(spots)) do
    k:store(finished:at((index - 1) * job.lanes), spot.value)
  end
  job:finish(
    finished,
    row,
    { i = window.i, rows = window.rows, j = window.j, cols = window.cols, is_padded = true },
    terms
  )
end

---@param job Job
---@param rows integer
---@param cols integer
---@param body fun(j: Size, cols: integer)
local function each_tile(job, rows, cols, body)
  local k, vectors = job.k, job.tiling.vectors or assert(tiling.best_width(job, rows))
  if job.b_is ~= "in place" or not job.product.float then
    k:pieces("j", cols, job.product:widest(rows, vectors) * job.lanes, body)
    return
  end
  local groups, first = tiling.even(math.ceil(cols / job.lanes), vectors), 0
  for index, group in ipairs(groups) do
    local width, has_ragged = group.size * job.lanes, index == #groups and cols % job.lanes ~= 0
    local whole = group.count - (has_ragged and 1 or 0)
    k:turns("j", first, whole, width, function(j)
      body(j, width)
    end)
    first = first + whole * width
    k:turns("j", first, has_ragged and 1 or 0, width, function(j)
      body(j, cols - first)
    end)
  end
end

---@param job Job
---@param body fun(i: Size, rows: integer)
local function each_strip(job, body)
  local k, m, most, pair = job.k, job.order.rows, job.tiling.rows, job.product.rows
  if type(m) == "string" then
    k:each_group("i", m, list.unique({ most, math.min(most, 2), 1 }), function(rows)
      body("i", rows)
    end)
  elseif pair > 1 then
    k:pieces("i", m, most, body)
  else
    tiling.each_even(k, m, most, body)
  end
end

---@param t Tiles
---@param i Size
---@param rows integer
---@return Feed
local function feed_for_strip(t, i, rows)
  local job, staged = t.job, t.a
  if not staged then
    return feed.rows(job, job.element(job.x.a, i, 0), job.x.a.row, job.x.a.col)
  end
  local function stage(p, depth)
    return feed.rows(job, staged, feed.stage_a(job, staged, { i = i, rows = rows, p = p, depth = depth }, t.centre), 1)
  end
  return t.hoists_a and stage(0, job.x.k) or function(p, depth)
    return stage(p, depth)(0, depth)
  end
end

---@param t Tiles
---@param first Size of the block
---@param cols integer
---@return fun(j: Size, cols: integer): Feed for columns of the block
local function feeds_for_block(t, first, cols)
  local job, staged = t.job, t.b
  local panel = staged and t.hoists_b and feed.stage_b(job, staged, { j = first, cols = cols, p = 0, depth = job.x.k })
  return function(j, width)
    if t.panels then
      return feed.panels(job, t.panels, job:panel(), size.plus(first, j))
    elseif not staged then
      return feed.columns(job, size.plus(first, j))
    end
    return panel and feed.panels(job, staged, panel, j)
      or function(p, depth)
        local window = { j = size.plus(first, j), cols = width, p = p, depth = depth }
        return feed.panels(job, staged, feed.stage_b(job, staged, window), 0)(0, depth)
      end
  end
end

---@param t Tiles
---@param first Size
---@param cols integer
local function one_block(t, first, cols)
  local job, k = t.job, t.job.k
  local b_for, column_terms = feeds_for_block(t, first, cols), nil
  if job.a_zero ~= t.centre and not t.panels then
    column_terms = job:on_stack("column_terms", "s32", size.round_up(cols, job.lanes))
    k:pieces("j", cols, job.nr, function(j, width)
      k:scope(function()
        for v, sum in ipairs(sums_of(t, 1, width, { a = feed.ones(job.product.a), b = b_for(j, width) })[1]) do
          k:store(column_terms:at(size.plus(j, (v - 1) * job.lanes)), job:column_term(sum))
        end
      end)
    end)
  end
  each_strip(job, function(i, rows)
    local a, row_terms = feed_for_strip(t, i, rows), nil
    if job.b_zero ~= 0 then
      row_terms = job:on_stack("row_terms", "s32", rows * job.lanes)
      k:scope(function()
        for r, sums in ipairs((sums_of(t, rows, job.lanes, { a = a, b = feed.ones("s8") }))) do
          k:store(row_terms:at((r - 1) * job.lanes), job:row_term(sums[1]))
        end
      end)
    end
    each_tile(job, rows, cols, function(j, width)
      local window = { i = i, rows = rows, j = size.plus(first, j), cols = width }
      local function from_block(column)
        return assert(column_terms):at(size.plus(j, column))
      end
      local terms = { rows = row_terms, columns = column_terms and from_block or job:packed_terms(window.j) }
      one_tile(t, window, { a = a, b = b_for(j, width) }, terms)
    end)
  end)
end

---@param job Job
---@param room number bytes to stage B in
local function route_b(job, room)
  local x, product, m, n = job.x, job.product, job.order.rows, job.order.cols
  local element = types.get(x.type).size
  local is_readable = product.depth == 1 and x.b.col == 1 and not job.b_flips and (product.float or n % job.lanes == 0)
  local gains = x.k * x.b.row * element > SMALL_B_BYTES
    and type(m) == "number"
    and m > 4 * job.block.rows
    and x.k * job.nr * element <= room
  job.b_is = x.packed and "packed" or is_readable and not gains and "in place" or "staged"
  if not x.packed then
    job.nr = math.min(job.nr, size.round_up(n, job.lanes))
  end
  while
    job.b_is == "staged"
    and job.nr % (2 * job.lanes) == 0
    and size.round_up(x.k, product.depth) * job.nr * element > room
  do
    job.nr = math.floor(job.nr / 2)
  end
end

---@param job Job
---@param room { a: number, b: number }
local function multiply(job, room)
  local x, product, n = job.x, job.product, job.cols
  local element, a_size = types.get(x.type).size, types.get(product.a).size
  local rows = math.min(job.tiling.rows, size.known(job.order.rows) or math.huge)
  local whole, stages_a, stages_b = size.round_up(x.k, product.depth), feed.stages_a(job), job.b_is == "staged"
  local widest = job.tiling.vectors and product:widest(1, job.tiling.vectors) * job.lanes or job.nr
  local t = {
    job = job,
    hoists_a = rows * whole * a_size <= room.a,
    hoists_b = job.nr * whole * element <= room.b,
    centre = stages_a and a_size > element and not x.packed and job.a_zero or 0,
    panels = x.packed and job:open_weights() or nil,
  }
  local a_depth = stages_a and not t.hoists_a and room.a / a_size / rows or math.huge
  local b_depth = stages_b and not t.hoists_b and room.b / element / job.nr or math.huge
  t.depth = math.floor(math.min(x.k, math.floor(math.min(a_depth, b_depth, 2 ^ 30) / 64) * 64))

  local b_bytes = stages_b and math.min(room.b, job.k.isa.b_bytes) or job.k.isa.b_bytes
  local width = math.floor(
    math.min(b_bytes / element / whole, (stages_b or x.type == "s8" and not x.packed) and WIDEST_STAGED or n)
  )
  local unit = stages_b and job.nr or widest
  local is_one_strip = not stages_b and size.known(job.order.rows) == rows and x.type ~= "s8"
  width = (width >= n or is_one_strip or job.shifts_back) and size.round_up(n, job.nr)
    or math.max(width - width % unit, unit)
  if stages_b then
    width = math.min(width, math.max(math.floor(room.b / element / whole / job.nr), 1) * job.nr)
    t.b =
      job:scratch("staged_b", x.type, t.hoists_b and whole * width or size.round_up(t.depth, product.depth) * job.nr)
  end
  if stages_a then
    t.a = job:scratch("staged_a", product.a, rows * (t.hoists_a and whole or size.round_up(t.depth, product.depth)))
  end
  job.k:pieces("block", n, width, function(first, cols)
    one_block(t, first, cols)
  end)
end

---@param job Job
---@param tuned? Tiling
return function(job, tuned)
  local k, x = job.k, job.x
  local room = job.order.has_workspace and WORKSPACE_BYTES or STACK_BYTES
  route_b(job, room.b)
  local isa, is_free = k.isa, job.b_is == "in place" and job.product.float
  local work = size.known(size.times(job.order.batch, job.order.rows, job.order.cols, x.k))
  job.reorders = is_free and job.lanes > 1 and (work or math.huge) <= SMALL_PRODUCT
  local folding = job.reorders and folded.choose(job) or nil
  job.cols = folding and folding.first or job.order.cols
  job.variant.is_free, job.variant.reorders = is_free, job.variant.reorders or job.reorders

  local n = job.cols
  for _, narrower in ipairs(is_free and x.type ~= "f16" and k.isa.widths or {}) do
    isa = (n <= narrower:lanes(x.sum) or not isa:has_masks(x.sum) and n < isa:lanes(x.sum)) and narrower or isa
  end
  k:using(isa, function()
    job.lanes = isa:lanes(x.sum)
    job.shifts_back = is_free and n % job.lanes ~= 0 and n > job.lanes and not isa:has_masks(x.sum)
    if n > 0 then
      job.tiling = tiling.choose(job, tuned)
      job.variant.tiling = job.tiling
      k:scope(function()
        multiply(job, room)
      end)
    end
  end)
  if folding then
    folded.print(job, folding)
  end
end
