-- A fixed-shape matmul as a GEMV by dot products, for a few rows or columns whose operands both lie along K.
local shared_gemv = require("templates.gemm.gemv")
local size = require("gen.lang.size")
local thresholds = require("templates.thresholds")

local gemv = {}

---Up to this many vectors, dot products always beat register tiles. Only plans compare the costs for more.
local MOST_VECTORS = 4

local ACCS_AT_ONCE = 256

---@param job Job
---@return number rows the most for which this strategy is used
function gemv.serve(job)
  local x, n = job.x, job.problem.cols
  if not job.dot.float or x.packed or x.a.col ~= 1 or x.b.row ~= 1 or x.k < thresholds.GEMV_LEAST_DEPTH then
    return 0
  end
  return n <= math.min(MOST_VECTORS, job.lanes / 2) and math.huge or MOST_VECTORS
end

---@param job Job
function gemv.print(job)
  local k, x, n = job.k, job.x, job.problem.cols
  local name = shared_gemv.by_dot(job.kernel.file, job.dot, {})
  local accs = job:on_stack("acc", x.acc, ACCS_AT_ONCE)
  local function dot_products(one, others, stride, count, to, to_stride)
    k:line("$($, $, $, $, $, $, $, (tw_gemv_mode){0});", name, one, others, stride, count, x.k, to, to_stride)
    local vectors = (size.known(count) or 1) * math.ceil(x.k / job.lanes)
    k:count({ load = 1.25 * vectors, multiply = vectors, shuffle = 4 * (size.known(count) or 1) })
  end
  if gemv.serve(job) == math.huge then
    job:micro_panels(math.floor(ACCS_AT_ONCE / n), function(i, rows)
      for j = 0, n - 1 do
        dot_products(job.element(x.b, 0, j), job.element(x.a, i, 0), x.a.row, rows, accs:at(j), n)
      end
      job:finish(accs, n, { i = i, rows = rows, j = 0, cols = n }, {})
    end)
    return
  end
  k:pieces("j", n, ACCS_AT_ONCE, function(j, cols)
    k:iterate("i", 0, job.problem.rows, 1, function(i)
      dot_products(job.element(x.a, i, 0), job.element(x.b, 0, j), x.b.col, cols, accs, 1)
      job:finish(accs, 0, { i = i, rows = 1, j = j, cols = cols }, {})
    end)
  end)
end

return gemv
