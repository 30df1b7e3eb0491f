-- A fixed-shape kernel's call of the matrix unit: the tw_mma_job that it fills in, and the cycles that the call takes.
-- Those follow runtime/cost/c7x.c.
local cores = require("gen.target.cores")
local define_bias = require("templates.backends.c7x.bias")
local list = require("gen.base.list")
local on_unit = require("templates.backends.c7x.matmul")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")

---@alias UnitShape { rows: Size, most_rows?: integer, cols: integer, k: integer }

---@class UnitJob
---@field job Job
---@field shape UnitShape
---@field assignments string[]
local UnitJob = {}
UnitJob.__index = UnitJob

---@param job Job
---@param shape UnitShape
---@param out Pointer
---@param out_row number
---@return UnitJob
function UnitJob.new(job, shape, out, out_row)
  local assignments = {
    text.format("m = $, mma.n = $, mma.k = $", shape.rows, shape.cols, shape.k),
    text.format("out = (char *)($), mma.out_row = $", out, out_row * types.get(out.type).size),
  }
  return setmetatable({ job = job, shape = shape, assignments = assignments }, UnitJob)
end

---@param ... string[] assignments to its fields
function UnitJob:set(...)
  self.assignments = list.flatten({ self.assignments, ... })
end

---The fields are assigned one by one, because TI's host emulation compiles this as C++, which has no designated
---initialisers.
function UnitJob:declare()
  self.job.k:text("tw_mma_job mma;\nmemset(&mma, 0, sizeof mma);")
  for _, assignment in ipairs(self.assignments) do
    self.job.k:line("mma.$;", assignment)
  end
end

---@param name string
---@param steps fun(m: number): number the cycles for m rows, without those to start and stop
function UnitJob:call(name, steps)
  local m, most = size.known(self.shape.rows), self.shape.most_rows
  self.job.k:line("$(&mma);", name)
  self.job.k:count({ dot = (steps(m or assert(most)) + thresholds.MMA_START_CYCLES) / (m and 1 or most) })
end

---@param tiles Pointer
---@return string call that says whether the bias fits
function UnitJob:lay_out_bias(tiles)
  return text.format("$(&mma, $)", define_bias(self.job.kernel.file, self.job.x.type), tiles)
end

---@param stage KnownStage
---@param has_bias boolean
function UnitJob:shift(stage, has_bias)
  local job, shape, side = self.job, self.shape, self.job.block.cols
  local out = types.get(job.problem.out.type)
  local clamps = stage.min ~= 0 and stage.min ~= out.min or stage.max ~= out.max
  local passes = math.ceil(shape.k / side) + (has_bias and 1 or 0) + (clamps and 1 or 0)
  self:call(on_unit.narrow(job.kernel.file, job.x.type), function(m)
    return side * (math.ceil(m / side) * math.ceil(shape.cols / side) * passes + 2)
  end)
end

---@param finish WideFinish
function UnitJob:wide(finish)
  local job, shape, side = self.job, self.shape, self.job.block.cols
  local name, loop = on_unit.wide(job.kernel.file, finish)
  local function row_cycles(loads)
    local counts = setmetatable({ alu = loop.counts.alu + loads }, { __index = loop.counts })
    return math.max(math.ceil(cores.cycles(job.core, counts)), 4)
  end
  self:call(name, function(m)
    local down, ops = math.ceil(m / math.min(side, thresholds.MMA_WIDE_ROWS)), size.round_up(shape.k, side)
    local rows = math.ceil(m / down)
    local saved = math.min(rows, ops / 4) * (4 + row_cycles(0) - row_cycles(4))
    return side + down * math.ceil(shape.cols / side) * (ops + rows * row_cycles(0) - saved) + saved
  end)
end

---@param stage KnownStage
function UnitJob:requantise(stage)
  local vectors = math.ceil(self.shape.cols / self.job.lanes)
  self:wide({
    rounding = stage.rounding == "double" and stage.min >= 0 and "double_up" or stage.rounding,
    vectors = vectors < 4 and vectors or nil,
  })
end

return UnitJob
