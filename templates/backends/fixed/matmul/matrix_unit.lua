-- A fixed-shape matmul of integers on the matrix unit. With shift-only requantisation it is one job. Otherwise the unit
-- writes full-width accumulators, a micro-panel at a time, and vector code takes them through the steps.
local list = require("gen.base.list")
local on_unit = require("templates.backends.c7x.matmul")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local weights = require("templates.backends.fixed.matmul.weights")

local matrix_unit = {}

local MOST_DEPTH, MOST_STRIDE, ACC_BYTES = thresholds.MMA_DEPTH, thresholds.MMA_STRIDE, thresholds.MMA_ACC_BYTES

local MICRO_PANEL_ROWS = 32
matrix_unit.MICRO_PANEL_ROWS = MICRO_PANEL_ROWS

---Rows in one job, where the height is known only at run time. With MOST_STRIDE, they fit a stream's 32 bits.
local MOST_ROWS = 4096

---@param problem FixedProblem
---@return boolean
local function is_shift_only(problem)
  local x, out = assert(problem.matmul), types.get(problem.out.type)
  local stage = x.stage or {}
  return stage.rounding == "shift"
    and stage.shift ~= nil
    and #problem.following == 0
    and not (x.bias or x.c)
    and (x.a.operand.zero_point or 0) == 0
    and (x.b.operand.zero_point or 0) == 0
    and out.size == types.get(x.type).size
    and stage.zero_point == 0
    and (stage.min == out.min or stage.min == 0)
    and stage.max == out.max
end

---@param problem FixedProblem
---@return boolean
function matrix_unit.serves(problem)
  local x, out = assert(problem.matmul), problem.out
  local element = types.get(x.type).size
  local widest = 0
  for _, stride in ipairs({ x.a.row, x.b.row, x.b.col, out.stride }) do
    widest = math.max(widest, (size.known(stride) or math.huge) * element)
  end
  local streams = x.a.col == 1 and widest <= MOST_STRIDE and x.k <= MOST_DEPTH and problem.cols <= MOST_DEPTH
  return streams and (x.type == "s8" or is_shift_only(problem))
end

---@param job Job
---@param panels? Pointer
---@param j Size
---@return string[] fields
local function b_fields(job, panels, j)
  local x, element = job.x, types.get(job.x.type).size
  local transposed = not panels and x.b.col ~= 1
  local b = panels and panels:at(size.times(j, x.k)) or job.element(x.b, 0, j)
  return {
    text.format("mma.b = (const char *)($)", b),
    text.format("mma.b_row = $", (panels and weights.width(job) or transposed and x.b.col or x.b.row) * element),
    text.format("mma.b_panel = $", (panels and weights.panel(job) or job.schedule.nr * x.b.col) * element),
    "mma.b_is_transposed = " .. tostring(transposed),
    "mma.b_is_unsigned = " .. tostring(x.b.operand.type == "u8"),
  }
end

---@param job Job
---@param i Size
---@return string[] fields
local function a_fields(job, i)
  return {
    text.format("mma.a = (const char *)($)", job.element(job.x.a, i, 0)),
    text.format("mma.a_row = $", job.x.a.row * types.get(job.x.type).size),
    "mma.a_is_unsigned = " .. tostring(job.x.a.operand.type == "u8"),
  }
end

---Prints a call of one of the unit's kernels. The job's fields are assigned one by one, because TI's host emulation
---compiles this as C++, which has no designated initialisers.
---@param job Job
---@param which "narrow"|"wide"
---@param to { first: Pointer, row: number, rows: Size, cols: integer, k?: integer }
---@param ... string[] assignments to the job's other fields
function matrix_unit.run(job, which, to, ...)
  local fields, depth = list.flatten({ ... }), to.k or job.x.k
  local k, name = job.k, on_unit.define(job.kernel.file, job.x.type, which)
  k:scope(function()
    k:line("tw_mma_job mma;")
    k:line("memset(&mma, 0, sizeof mma);")
    k:line("mma.m = $, mma.n = $, mma.k = $;", to.rows, to.cols, depth)
    k:line("mma.out = (char *)($), mma.out_row = $;", to.first, to.row * types.get(to.first.type).size)
    for _, field in ipairs(fields) do
      k:line("$;", field)
    end
    k:line("$(&mma);", name)
  end)
  local rows, side = size.known(to.rows), job.schedule.nr
  local passes = math.ceil(to.cols / side) * math.ceil(depth / side)
  k:count({ dot = rows and math.ceil(rows / side) * side * passes + 2 * side + 61 or passes })
end

---@param job Job
---@return integer columns of a micro-panel's accumulators that are made at once
function matrix_unit.acc_cols(job)
  return math.floor(math.min(size.round_up(job.problem.cols, job.block.cols), ACC_BYTES / 4 / MICRO_PANEL_ROWS))
end

---@param job Job
---@param panels? Pointer
local function through_the_steps(job, panels)
  local k, n, ones = job.k, job.problem.cols, "(const char *)tw_ones()->s8"
  local width = matrix_unit.acc_cols(job)
  local accs = job:scratch("acc", "s32", MICRO_PANEL_ROWS * width)
  local function make_terms(terms, vectors, term)
    k:iterate("v", 0, vectors, 1, function(v)
      local place = terms:at(size.times(v, job.lanes))
      k:store(place, term(job.zero, k, k:let("sum", k:load(place))))
    end)
  end
  k:pieces("j", n, width, function(j, cols)
    local terms = { columns = weights.terms(job, j) }
    if job.zero.a ~= 0 and not panels then
      local columns = job:on_stack("column_terms", "s32", width)
      local to = { first = columns, row = width, rows = 1, cols = cols }
      matrix_unit.run(job, "wide", to, { "mma.a = " .. ones, "mma.a_repeats = true" }, b_fields(job, nil, j))
      make_terms(columns, math.ceil(cols / job.lanes), job.zero.column_term)
      terms.columns = function(column)
        return columns:at(column)
      end
    end
    job:micro_panels(MICRO_PANEL_ROWS, function(i, rows)
      if job.zero.b ~= 0 then
        terms.rows = job:on_stack("row_terms", "s32", MICRO_PANEL_ROWS * job.lanes)
        local to = { first = terms.rows, row = job.lanes, rows = rows, cols = job.lanes }
        matrix_unit.run(job, "wide", to, a_fields(job, i), { "mma.b = " .. ones })
        make_terms(terms.rows, rows, job.zero.row_term)
      end
      local to = { first = accs, row = width, rows = rows, cols = cols }
      matrix_unit.run(job, "wide", to, a_fields(job, i), b_fields(job, panels, j))
      job:finish(accs, width, { i = i, rows = rows, j = j, cols = cols, is_padded = true }, terms)
    end)
  end)
end

---@param job Job
function matrix_unit.print(job)
  local panels, stage = job.x.packed and weights.open(job) or nil, job.x.stage
  if not (stage and is_shift_only(job.problem)) then
    through_the_steps(job, panels)
    return
  end
  local out = job.problem.out
  local narrowing = {
    text.format("mma.shift = $", stage.shift),
    "mma.out_is_unsigned = " .. tostring(out.type == "u8"),
    "mma.overflow = TW_MMA_" .. (stage.min == 0 and "RECTIFY" or "SATURATE"),
  }
  job:micro_panels(MOST_ROWS, function(i, rows)
    local to =
      { first = operand.at(out, i, 0), row = assert(size.known(out.stride)), rows = rows, cols = job.problem.cols }
    matrix_unit.run(job, "narrow", to, a_fields(job, i), b_fields(job, panels, 0), narrowing)
  end)
end

return matrix_unit
