-- A fixed-shape matmul: chooses between the matrix unit, GEMV and register tiles.
local Dot = require("templates.gemm.dot")
local Job = require("templates.backends.fixed.matmul.job")
local gemv = require("templates.backends.fixed.matmul.gemv")
local loops = require("templates.backends.fixed.matmul.loops")
local on_unit = require("templates.backends.fixed.matmul.matrix_unit")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")

---The multiply-adds up to which a plan prefers a fixed-shape kernel. That kernel saves the overhead of tw_run, but
---lacks the general kernels' cache blocking. Within these bounds, a matmul is also too small to share among threads.
local PAYS_UP_TO = { floats = 2 ^ 16, integers = 2 ^ 14, gathered = 2 ^ 10 }

---The limit on rows where each one pays again for a partial last vector, or for the totals of its dot products.
local MOST_RAGGED_ROWS = 8

---@param job Job before it has a schedule
---@return integer elements of out
local function pays_up_to(job)
  local x, n, is_float = job.x, job.problem.cols, job.dot.float
  local is_narrow = is_float and x.type ~= x.acc
  if is_narrow and n < job.lanes and not x.packed then
    return 0
  end
  local gathers = is_narrow and (x.a.col ~= 1 or x.b.col ~= 1) or not is_float and x.a.col ~= 1
  local work = PAYS_UP_TO[gathers and "gathered" or is_float and "floats" or "integers"]
  local is_ragged = is_float and gemv.serve(job) == math.huge or not is_float and n % job.lanes ~= 0
  return math.floor(math.min(work / x.k, is_ragged and MOST_RAGGED_ROWS * n or math.huge))
end

---@param read fun(entry: Entry, problem: FixedProblem, read_steps: fun(flow: Flow): Step[])
---@return FixedMaker
return function(read)
  return {
    read = read,
    serves = function(isa, problem)
      local dot = assert(Dot.of(isa, problem.matmul.type))
      local has_few_rows = (size.known(problem.rows) or 0) < thresholds.LEAST_GROUPED_ROWS
      return not (dot.float and dot.depth > 1 and has_few_rows and not problem.matmul.packed) -- as tw_repays_groups
        and not (dot.needs_flush_flag and not problem.matmul.may_flush)
        and (not dot.on_unit or on_unit.serves(problem))
    end,
    print = function(k, problem, kernel)
      local job = Job.new(k, problem, kernel)
      kernel.pays_up_to = pays_up_to(job)
      if job.dot.on_unit then
        return on_unit.print(job)
      end
      local most, m = gemv.serve(job), size.known(problem.rows)
      local depends = not m and most > 0 and most < math.huge
      kernel.reorders = depends or (m or 1) <= most
      k:when(depends and text.format("m <= $", most) or (m or 1) <= most, function()
        k:weigh(depends and 0 or 1, function()
          gemv.print(job)
        end)
      end, function()
        loops(job, kernel.tuned)
      end)
    end,
    on_device = require("templates.backends.fixed.opencl").matmul,
  }
end
