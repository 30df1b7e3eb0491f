-- A fixed-shape convolution on the matrix unit. Each job costs as much as a few dozen rows, so the windows of several
-- lines are first copied out of the ring, and then multiplied as one matrix.
local matrix_unit = require("templates.backends.fixed.matmul.matrix_unit")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")

---The limit on the windows that wait in the workspace, unless a single one is larger.
local MOST_BYTES = 256 * 1024

---@class UnitConvolution
---@field ring Ring
---@field depth integer bytes in a window
---@field most integer windows that wait
---@field windows Pointer
---@field accs? AccPanel
local UnitConvolution = {}
UnitConvolution.__index = UnitConvolution

---Declares its buffers.
---@param ring Ring
---@return UnitConvolution
function UnitConvolution.new(ring)
  local job, depth = ring.job, ring.runs * ring.run
  local most = math.max(math.floor(thresholds.MMA_STAGED_BYTES / depth), thresholds.MMA_WIDE_ROWS)
  most = math.max(math.min(most, math.floor(MOST_BYTES / depth), job.problem.rows, thresholds.MMA_DEPTH), 1)
  return setmetatable({
    ring = ring,
    depth = depth,
    most = most,
    windows = job:scratch("windows", "s8", most * depth + job.k.isa:lanes("s8")),
    accs = job.is_inline ~= true and matrix_unit.acc_panel(job) or nil,
  }, UnitConvolution)
end

---Copies whole vectors. What one writes past its run, the next overwrites.
---@param row Size of `windows`
---@param i Size the first of the line's pixels
---@param count integer
function UnitConvolution:gather(row, i, count)
  local ring, k = self.ring, self.ring.job.k
  local lanes = k.isa:lanes("s8")
  k:iterate("window", 0, count, 1, function(window)
    k:iterate("run", 0, ring.runs, 1, function(run)
      k:iterate("q", 0, math.ceil(ring.run / lanes), lanes, function(q)
        local to = self.windows:at(size.times(size.plus(row, window), self.depth)):at(size.times(run, ring.run))
        k:store(to:at(q), k:load(ring:at(run, size.plus(i, window), 0):at(q)))
      end)
    end)
  end)
end

---@param strip Strip
---@param pixel Size of out, for the first window that waits
---@param count integer
function UnitConvolution:multiply(strip, pixel, count)
  local job, ring, nr = self.ring.job, self.ring, self.ring.job.schedule.nr
  local area = { i = pixel, rows = count, j = strip.channel, cols = strip.cols, k = self.depth }
  function area.a(row)
    return matrix_unit.a_fields(job, self.windows:at(size.times(row, self.depth)), self.depth)
  end
  function area.b(column)
    local first = strip.panels:at(size.times(column, self.depth))
    return { text.format("b = (const char *)($), mma.b_row = $, mma.b_panel = $", first, nr, ring.panel) }
  end
  job.k:when(job.is_inline, function()
    matrix_unit.requantise(job, area)
  end, function()
    job.k:weigh(job.is_inline and 0 or 1, function()
      matrix_unit.through_the_steps(job, area, assert(self.accs))
    end)
  end)
end

---@param strip Strip
---@param line Size
---@param pixel Size of out, at which the strip's part of the line starts
function UnitConvolution:line(strip, line, pixel)
  local k, c, width = self.ring.job.k, self.ring.c, strip.columns
  local lines = width == c.x.outputs and math.floor(self.most / width) or 1
  if lines <= 1 then
    k:pieces("i", width, self.most, function(i, count)
      self:gather(0, i, count)
      self:multiply(strip, size.plus(pixel, i), count)
    end)
    return
  end
  local function after(condition, times, count)
    k:when(times > 0 and condition, function()
      k:weigh(times / c.y.outputs, function()
        self:multiply(strip, text.format("($ - $)", pixel, (count - 1) * width), count * width)
      end)
    end)
  end
  local rest = c.y.outputs % lines
  self:gather(text.format("$ % $ * $", line, lines, width), 0, width)
  after(text.format("$ % $ == $", line, lines, lines - 1), math.floor(c.y.outputs / lines), lines)
  after(text.format("$ == $", line, c.y.outputs - 1), math.min(rest, 1), rest)
end

return UnitConvolution
