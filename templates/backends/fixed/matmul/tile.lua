-- One tile of a fixed-shape matmul: the microkernel, and then the steps.
local list = require("gen.base.list")
local microkernel = require("templates.gemm.microkernel")
local size = require("gen.lang.size")
local tiling = require("templates.backends.fixed.matmul.tiling")

local tile = {}

---A matmul of one low tile deals its k-steps out to several sets of accumulators, to hide the multiply-add's latency.
---@param job Job
---@param rows integer
---@param vectors integer
---@return integer
local function sets_for(job, rows, vectors)
  local sets, dot = 1, job.dot
  while
    rows == job.problem.rows
    and sets * rows * vectors < dot.ACCUMULATORS_IN_FLIGHT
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
---@return Spot[][] accumulators
function tile.accumulate(job, rows, cols, sources)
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
  return microkernel.print(t, function(reduce)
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
  end)
end

---@param job Job
---@param window { i: Size, rows: integer, j: Size, cols: integer, is_padded: boolean }
---@param sources { a: ViewSource, b: ViewSource }
---@param terms Terms
function tile.print(job, window, sources, terms)
  local spots = tile.accumulate(job, window.rows, window.cols, sources)
  if job.dot.float then
    for _, spot in ipairs(list.flatten(spots)) do
      spot.row, spot.col = size.plus(window.i, spot.row), size.plus(window.j, spot.col)
    end
    job:finish_in_registers(spots)
    return
  end
  -- The output stage is long, so it is printed once, in a loop.
  local row = #spots[1] * job.lanes
  local finished = job:on_stack("acc", job.dot.acc, window.rows * row)
  for _, spot in ipairs(list.flatten(spots)) do
    job.k:store(finished:at(spot.row * row + spot.col), spot.value)
  end
  job:finish(finished, row, window, terms)
end

return tile
