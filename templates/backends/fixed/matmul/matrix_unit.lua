-- A fixed-shape matmul of integers on the matrix unit. It has the three ways to finish of
-- runtime/backends/c7x/blocking.h: within the unit, inline, or through memory and then the steps.
local UnitJob = require("templates.backends.fixed.matmul.unit_job")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local tile = require("templates.backends.fixed.matmul.tile")
local types = require("gen.lang.types")
local weights = require("templates.backends.fixed.matmul.weights")

local matrix_unit = {}

local MOST_DEPTH, MOST_STRIDE, ACC_BYTES = thresholds.MMA_DEPTH, thresholds.MMA_STRIDE, thresholds.MMA_ACC_BYTES

---The rows whose accumulators go through memory together.
local PANEL_ROWS = 32

---The tiles of columns whose bias is laid out at once, and the bytes of out that later steps go over at once.
local BIASED_TILES, FOLLOWED_BYTES = 4, 1024

---As tw_is_shift_only, but a c or a further step rules it out.
---@param problem FixedProblem
---@return boolean
local function is_shift_only(problem)
  local x = assert(problem.matmul)
  local stage = x.stage or {}
  return stage.rounding == "shift"
    and stage.shift ~= nil
    and stage.zero_point == 0
    and not (problem.following[1] or x.c or x.bias and x.b.operand.type == "u8")
    and (x.a.operand.zero_point or 0) == 0
    and (x.b.operand.zero_point or 0) == 0
    and types.get(problem.out.type).size == types.get(x.type).size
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

---Part of the matmul, and where the unit finds its factors.
---@class UnitArea
---@field i Size
---@field rows Size
---@field most_rows? integer if `rows` is known only at run time
---@field j Size
---@field cols integer
---@field k integer
---@field a fun(row: Size): string[] assignments to a job, for an A from that row of the area on
---@field b fun(column: Size): string[] and for a B from that column

---Whether the vector unit can requantise accumulators as they leave, as in tile.is_inline.
---@param job Job
---@return string|boolean
function matrix_unit.is_inline(job)
  local x = job.x
  local has_terms = job.zero.a ~= 0 and not x.packed or job.zero.b ~= 0 and not job.problem.convolution
  return not (x.c or has_terms) and tile.is_inline(job, { "double", "double_up", "single", "shift" })
end

---A job that writes an area of out itself.
---@param job Job
---@param area UnitArea
---@return UnitJob
local function into_out(job, area)
  local x, out, terms = job.x, job.problem.out, weights.terms(job, area.j)
  local unit = UnitJob.new(job, area, operand.at(out, area.i, area.j), assert(size.known(out.stride)))
  unit:set(area.a(0), area.b(0))
  for _, field in ipairs({ "multiplier", "shift", "min", "max", "zero_point" }) do
    unit:set({ x.stage[field] and text.format("stage.$ = $", field, types.literal("s32", x.stage[field])) })
  end
  for _, input in ipairs(job.problem.steps[1].operands) do
    unit:set({ text.format("$ = $", input.name, operand.at(input, 0, area.j)) })
  end
  unit:set({ terms and text.format("bias = $", terms(0)) })
  return unit
end

---@param job Job
---@param area UnitArea
function matrix_unit.requantise(job, area)
  local unit = into_out(job, area)
  job.k:scope(function()
    unit:declare()
    unit:requantise(job.x.stage)
  end)
  if job.problem.following[1] then
    job.k:pieces("done", area.rows --[[@as number]], math.ceil(FOLLOWED_BYTES / area.cols), function(done, rows)
      tile.follow(job, { i = size.plus(area.i, done), rows = rows, j = area.j, cols = area.cols })
    end)
  end
end

---@param job Job
---@param area UnitArea
---@param bias_tiles? Pointer
local function shift_in_unit(job, area, bias_tiles)
  local k, unit = job.k, into_out(job, area)
  unit:set({ "out_is_unsigned = " .. tostring(job.problem.out.type == "u8") })
  k:scope(function()
    unit:declare()
    local laid_out = bias_tiles and unit:lay_out_bias(bias_tiles)
    if laid_out and job.x.type ~= "s8" then
      k:line("$;", laid_out)
    end
    k:when(job.x.type == "s8" and laid_out or true, function()
      unit:shift(job.x.stage, bias_tiles ~= nil)
    end, function()
      k:weigh(0, function()
        unit:requantise(job.x.stage)
      end)
    end)
  end)
end

---The accumulators that go through memory together.
---@class AccPanel
---@field first Pointer
---@field cols integer

---@param job Job
---@return AccPanel
function matrix_unit.acc_panel(job)
  local cols = math.floor(math.min(size.round_up(job.problem.cols, job.block.cols), ACC_BYTES / 4 / PANEL_ROWS))
  return { first = job:scratch("acc", "s32", PANEL_ROWS * cols), cols = cols }
end

---@param job Job
---@param area { rows: Size, cols: integer, k: integer }
---@param to Pointer
---@param row number
---@param ... string[] the job's A and B
local function accumulate(job, area, to, row, ...)
  local unit = UnitJob.new(job, { rows = area.rows, most_rows = PANEL_ROWS, cols = area.cols, k = area.k }, to, row)
  unit:set(...)
  job.k:scope(function()
    unit:declare()
    unit:wide({ rounding = "none" })
  end)
end

---Takes an area of a known height through the steps, if the zero points need no sums.
---@param job Job
---@param area UnitArea
---@param accs AccPanel
function matrix_unit.through_the_steps(job, area, accs)
  job.k:pieces("panel_row", area.rows --[[@as number]], PANEL_ROWS, function(i, rows)
    job.k:pieces("j", area.cols, accs.cols, function(j, cols)
      local part = { i = size.plus(area.i, i), rows = rows, j = size.plus(area.j, j), cols = cols, is_padded = true }
      accumulate(job, { rows = rows, cols = cols, k = area.k }, accs.first, accs.cols, area.a(i), area.b(j))
      job:finish(accs.first, accs.cols, part, { columns = weights.terms(job, part.j) })
    end)
  end)
end

---@param job Job
---@param panels? Pointer
---@param j Size
---@return string[] assignments
local function b_fields(job, panels, j)
  local x, element = job.x, types.get(job.x.type).size
  local transposed = not panels and x.b.col ~= 1
  local b = panels and panels:at(size.times(j, x.k)) or job.element(x.b, 0, j)
  return {
    text.format("b = (const char *)($)", b),
    text.format("b_row = $", (panels and weights.width(job) or transposed and x.b.col or x.b.row) * element),
    text.format("b_panel = $", (panels and weights.panel(job) or job.schedule.nr * x.b.col) * element),
    "b_is_transposed = " .. tostring(transposed),
    "b_is_unsigned = " .. tostring(x.b.operand.type == "u8"),
  }
end

---@param job Job
---@param first Pointer
---@param row number
---@return string[] assignments
function matrix_unit.a_fields(job, first, row)
  return {
    text.format("a = (const char *)($)", first),
    text.format("a_row = $", row * types.get(job.x.type).size),
    "a_is_unsigned = " .. tostring(job.x.a.operand.type == "u8"),
  }
end

---@param job Job
---@param i Size
---@return string[] assignments
local function rows_of_a(job, i)
  return matrix_unit.a_fields(job, job.element(job.x.a, i, 0), job.x.a.row --[[@as number]])
end

---The general case, in which the unit also makes the sums for the zero points.
---@param job Job
---@param panels? Pointer
local function with_sums(job, panels)
  local k, depth, ones = job.k, job.x.k, "(const char *)tw_ones()->s8"
  local accs = matrix_unit.acc_panel(job)
  local function make_terms(terms, vectors, term)
    k:iterate("v", 0, vectors, 1, function(v)
      local place = terms:at(size.times(v, job.lanes))
      k:store(place, term(job.zero, k, k:let("sum", k:load(place))))
    end)
  end
  k:pieces("j", job.problem.cols, accs.cols, function(j, cols)
    local terms = { columns = weights.terms(job, j) }
    if job.zero.a ~= 0 and not panels then
      local columns, a = job:on_stack("column_terms", "s32", accs.cols), { "a = " .. ones, "a_repeats = true" }
      accumulate(job, { rows = 1, cols = cols, k = depth }, columns, accs.cols, a, b_fields(job, nil, j))
      make_terms(columns, math.ceil(cols / job.lanes), job.zero.column_term)
      terms.columns = function(column)
        return columns:at(column)
      end
    end
    job:micro_panels(PANEL_ROWS, function(i, rows)
      if job.zero.b ~= 0 then
        terms.rows = job:on_stack("row_terms", "s32", PANEL_ROWS * job.lanes)
        local sums = { rows = rows, cols = job.lanes, k = depth }
        accumulate(job, sums, terms.rows, job.lanes, rows_of_a(job, i), { "b = " .. ones })
        make_terms(terms.rows, rows, job.zero.row_term)
      end
      local area = { i = i, rows = rows, j = j, cols = cols, k = depth, is_padded = true }
      accumulate(job, area, accs.first, accs.cols, rows_of_a(job, i), b_fields(job, panels, j))
      job:finish(accs.first, accs.cols, area, terms)
    end)
  end)
end

---@param job Job
function matrix_unit.print(job)
  local k, n, panels = job.k, job.problem.cols, job.x.packed and weights.open(job) or nil
  local function each_area(width, body)
    k:pieces("j", n, width, function(j, cols)
      job:micro_panels(MOST_DEPTH, function(i, rows)
        local area = { i = i, rows = rows, most_rows = MOST_DEPTH, j = j, cols = cols, k = job.x.k }
        function area.a(row)
          return rows_of_a(job, size.plus(i, row))
        end
        function area.b(column)
          return b_fields(job, panels, size.plus(j, column))
        end
        body(area)
      end)
    end)
  end
  local side = job.block.cols
  local repays_digits = not job.x.bias or job.x.type ~= "s8" or (size.known(job.problem.rows) or side) > side / 2
  if is_shift_only(job.problem) and repays_digits then
    local width = job.x.bias and math.min(BIASED_TILES * side, size.round_up(n, side)) or n
    local bias_tiles = job.x.bias and job:scratch("bias_tiles", job.x.type, (1 + width) * side)
    each_area(width, function(area)
      shift_in_unit(job, area, bias_tiles)
    end)
    return
  end
  job.is_inline = matrix_unit.is_inline(job)
  k:when(job.is_inline, function()
    each_area(n, function(area)
      matrix_unit.requantise(job, area)
    end)
  end, function()
    k:weigh(job.is_inline and 0 or 1, function()
      with_sums(job, panels)
    end)
  end)
end

return matrix_unit
