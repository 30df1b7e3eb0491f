-- One tile of a fixed-shape matmul: the microkernel, and then the steps.
local chain = require("templates.epilogue.chain")
local inline = require("templates.epilogue.inline")
local list = require("gen.base.list")
local microkernel = require("templates.gemm.microkernel")
local operand = require("templates.problem.operand")
local scalar_sums = require("templates.gemm.scalar_sums")
local size = require("gen.lang.size")
local stage = require("templates.epilogue.stage")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local tiling = require("templates.backends.fixed.matmul.tiling")
local types = require("gen.lang.types")

local tile = {}

---@alias Area { i: Size, rows: integer, j: Size, cols: integer, is_padded: boolean }

---A matmul of one low tile deals its k-steps out to several sets of accumulators, to hide the multiply-add's latency.
---@param job Job
---@param rows integer
---@param vectors integer
---@return integer
local function sets_for(job, rows, vectors)
  local sets, dot = 1, job.dot
  while
    rows == job.problem.rows
    and sets * rows * vectors < dot.in_flight
    and dot:registers(2 * sets * rows, vectors) <= job.k.isa.registers
    and 8 * sets <= job.x.k
  do
    sets = 2 * sets
  end
  return sets
end

---@param job Job
---@param rows integer
---@param cols integer
---@param sources { a: ViewSource, b: ViewSource }
---@return Tile
---@return EachTap
function tile.of(job, rows, cols, sources)
  local k, dot, schedule = job.k, job.dot, job.schedule
  local vectors = list.times(math.ceil(cols / job.lanes), function(v)
    local at = v * job.lanes
    local is_ragged = cols - at < job.lanes
    return {
      at = is_ragged and schedule.shifts_back and cols - job.lanes or at,
      count = is_ragged and not schedule.shifts_back and cols - at or nil,
    }
  end)
  local starts = schedule.reorders and schedule.depth == job.x.k and job.x.k > 1
  local t = { k = k, dot = dot, rows = rows, vectors = vectors, starts = starts }
  t.sets = starts and sets_for(job, rows, #vectors) or 1
  return t,
    function(reduce)
      k:pieces("part", job.x.k, schedule.depth, function(part, depth)
        local a, b, groups = sources.a(part, depth), sources.b(part, depth), math.ceil(depth / dot.depth)
        local first = k:input("a_tile", a.first.type, a.first)
        b.first, b.is_in_l2 = k:input("b_tile", b.first.type, b.first), b.is_in_l2 and rows == schedule.tiling.rows
        local a_rows = list.times(math.ceil(rows / dot.rows), function(x)
          return first:at(size.times(x * dot.rows, a.row))
        end)
        local unroll = tiling.unroll(job, rows, #vectors, groups - (starts and t.sets or 0))
        reduce({ a = { rows = a_rows, stride = a.stride, partner = a.row }, b = b, depth = groups, unroll = unroll })
      end)
    end
end

---Decides whether the tiles requantise in their registers. With per-channel shifts, that takes a look at each call's.
---@param job Job
---@param roundings? string[] that they can apply, if not those of the ISA's microkernels
---@return string|boolean
function tile.is_inline(job, roundings)
  roundings = roundings or stage.is_inline_on(job.k.isa) and { "double", "double_up" } or {}
  local known, least = job.x.stage, thresholds.LEAST_INLINE_SHIFT
  local suits = job.x.bindings
    and list.has(roundings, known and known.rounding)
    and types.get(job.problem.out.type).size == 1
    and (#job.problem.following == 0 or job.problem.is_layer)
    and not job.kernel.file.catalog.small
  if not (suits and known) or known.shift then
    return suits and known and known.shift >= least or false
  elseif known.has_inline_shifts ~= nil then
    return known.has_inline_shifts
  end
  local test = text.format("tw_any_outside(shifts, $, $, $)", job.problem.cols, least, thresholds.DEAD_SHIFT)
  job.k:line("const bool is_inline = !$;", test)
  return "is_inline"
end

---@param job Job
---@param spots Spot[][]
---@param area { i: Size, j: Size }
---@param terms Terms
local function finish_in_registers(job, spots, area, terms)
  local k = job.k
  for _, spot in ipairs(list.flatten(spots)) do
    local of_row = terms.rows and terms.rows:at(spot.row * job.lanes)
    for _, term in ipairs(list.flatten({ { terms.columns and terms.columns(spot.col) }, { of_row } })) do
      k:update(spot.value, "add", k:load(term))
    end
  end
  local placed = list.map(spots, function(row)
    return list.map(row, function(spot)
      return {
        value = spot.value,
        row = size.plus(area.i, spot.row),
        col = size.plus(area.j, spot.col),
        count = spot.count,
      }
    end)
  end)
  if job.dot.float then
    job:finish_in_registers(placed)
    return
  end
  inline.finish(k, placed, assert(job.x.bindings), assert(job.x.stage), function(at)
    return operand.at(job.problem.out, at.row, at.col)
  end)
end

---Takes a tile's accumulators through the steps, and stores them.
---@param job Job
---@param spots Spot[][]
---@param area Area
---@param terms Terms
local function finish(job, spots, area, terms)
  local k = job.k
  k:when(job.dot.float or job.is_inline, function()
    finish_in_registers(job, spots, area, terms)
  end, function()
    -- Any other output stage is long, so it is printed once, in a loop.
    local row = #spots[1] * job.lanes
    k:weigh(job.is_inline and 0 or 1, function()
      local finished = job:on_stack("acc", job.dot.acc, area.rows * row)
      for _, spot in ipairs(list.flatten(spots)) do
        k:store(finished:at(spot.row * row + spot.col), spot.value)
      end
      job:finish(finished, row, area, terms)
    end)
  end)
end

---Prints a tile's microkernel, and then its steps.
---@param job Job
---@param area Area
---@param terms Terms
---@param t Tile
---@param each_tap EachTap
function tile.print(job, area, terms, t, each_tap)
  if not job.sums_panel then
    finish(job, microkernel.print(t, each_tap), area, terms)
    return
  end
  local k, sums_at = job.k, scalar_sums(t, each_tap, job.sums_panel)
  k:pieces("first_col", area.cols, job.lanes, function(first, cols)
    local count = cols < job.lanes and cols or nil
    local spots = list.times(area.rows, function(r)
      return { { value = k:var("c" .. r, k:load(sums_at(r, first), nil, count)), row = r, col = 0, count = count } }
    end)
    local part = { i = area.i, rows = area.rows, j = size.plus(area.j, first), cols = cols, is_padded = true }
    finish(job, spots, part, { rows = terms.rows })
  end)
end

---Tiles that requantise in their registers store their bytes at once. The steps that follow then go over those, in out.
---@param job Job
---@param area { i: Size, rows: integer, j: Size, cols: integer }
function tile.follow(job, area)
  local k, problem = job.k, job.problem
  local joins = area.cols == problem.cols
  k:iterate("r", 0, not (job.is_inline and problem.following[1]) and 0 or joins and 1 or area.rows, 1, function(r)
    local row = size.plus(area.i, r)
    chain.finish(k, chain.passes(problem.out.type, problem.following), {
      row = row,
      col = area.j,
      length = (joins and area.rows or 1) * area.cols,
      from = function(column)
        return operand.at(problem.out, row, size.plus(area.j, column))
      end,
    }, problem.out)
  end)
end

return tile
