-- A fixed-shape matmul as a GEMV by dot products, for a few rows or columns whose operands both lie along K.
local size = require("gen.lang.size")
local thresholds = require("templates.thresholds")
local vector = require("templates.gemm.gemv")

local dots = {}

---Up to this many vectors, dot products always win. For more, a plan compares the costs, and a fixed-shape kernel tiles.
local MOST_VECTORS = 4

local SUMS_AT_ONCE = 256

---@param job Job
---@return number rows the most for which this strategy is used
function dots.serve(job)
  local x, n = job.x, job.order.cols
  if not job.product.float or x.packed or x.a.col ~= 1 or x.b.row ~= 1 or x.k < thresholds.GEMV_LEAST_DEPTH then
    return 0
  end
  return n <= math.min(MOST_VECTORS, job.lanes / 2) and math.huge or MOST_VECTORS
end

---@param job Job
function dots.print(job)
  local k, x, n = job.k, job.x, job.order.cols
  local name = vector.dot(job.variant.unit, job.product, {})
  local sums = job:on_stack("sums", x.sum, SUMS_AT_ONCE)
  local function dot(one, others, stride, count, to, step)
    k:line("$($, $, $, $, $, $, $);", name, one, others, stride, count, x.k, to, step)
    local vectors = (size.known(count) or 1) * math.ceil(x.k / job.lanes)
    k:count({ load = 1.25 * vectors, multiply = vectors, shuffle = 4 * (size.known(count) or 1) })
  end
  if dots.serve(job) == math.huge then
    job:strips(math.floor(SUMS_AT_ONCE / n), function(i, rows)
      for j = 0, n - 1 do
        dot(job.element(x.b, 0, j), job.element(x.a, i, 0), x.a.row, rows, sums:at(j), n)
      end
      job:finish(sums, n, { i = i, rows = rows, j = 0, cols = n }, {})
    end)
    return
  end
  k:pieces("j", n, SUMS_AT_ONCE, function(j, cols)
    k:turns("i", 0, job.order.rows, 1, function(i)
      dot(job.element(x.a, i, 0), job.element(x.b, 0, j), x.b.col, cols, sums, 1)
      job:finish(sums, 0, { i = i, rows = 1, j = j, cols = cols }, {})
    end)
  end)
end

return dots
