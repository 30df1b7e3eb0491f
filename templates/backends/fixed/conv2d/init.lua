-- A fixed-shape convolution. Its microkernels read the windows from a ring of the input's rows (ring.lua), with a loop
-- over the runs of taps that lie together there. Windows of one tap are a plain fixed-shape matmul.
local Job = require("templates.backends.fixed.matmul.job")
local Ring = require("templates.backends.fixed.conv2d.ring")
local UnitConvolution = require("templates.backends.fixed.conv2d.matrix_unit")
local fixed_matmul = require("templates.backends.fixed.matmul")
local list = require("gen.base.list")
local matrix_unit = require("templates.backends.fixed.matmul.matrix_unit")
local microkernel = require("templates.gemm.microkernel")
local size = require("gen.lang.size")
local thresholds = require("templates.thresholds")
local tile = require("templates.backends.fixed.matmul.tile")
local tiling = require("templates.backends.fixed.matmul.tiling")
local weights = require("templates.backends.fixed.matmul.weights")

---The most dot instructions in a tile whose whole window is unrolled, and in one iteration of a loop along a run.
local MOST_UNROLLED, MOST_PER_ITERATION = 160, 32

---Over a window, for B's zero point.
local MOST_PASSES = 3

---Some channels and some columns of out, which go down the image together.
---@class Strip
---@field channel Size of out
---@field cols integer of the matmul, which are channels of out
---@field a_channel Size
---@field panels Pointer of its group
---@field first_col Size of those panels
---@field column Size
---@field columns integer

---@param ring Ring
---@param strip Strip
---@param area { i: Size, rows: integer, j: Size, cols: integer } within the strip
---@return Tile
---@return EachTap
local function tile_of(ring, strip, area)
  local job, k, dot = ring.job, ring.job.k, ring.job.dot
  local vectors = list.times(math.ceil(area.cols / job.lanes), function(v)
    local rest = area.cols - v * job.lanes
    return { at = v * job.lanes, count = rest < job.lanes and rest or nil }
  end)
  local accs = area.rows * (job.sums_panel or #vectors)
  local unrolls = accs * ring.runs * ring.steps <= MOST_UNROLLED and not job.kernel.file.catalog.small
  local per_load = microkernel.k_steps_per_load(k.isa, dot, area.rows, #vectors)
  local unroll = unrolls and ring.steps or size.round_up(math.max(math.floor(MOST_PER_ITERATION / accs), 1), per_load)
  return { k = k, dot = dot, rows = area.rows, vectors = vectors }, function(reduce)
    local function along(run)
      local column = size.plus(strip.first_col, area.j)
      local view = weights.view(job, strip.panels, ring.panel, column, size.times(run, ring.steps * dot.depth))
      view.first = k:input("b_run", view.first.type, view.first)
      reduce({ a = ring:view(run, area), b = view, depth = ring.steps, unroll = unroll })
    end
    for run = 0, unrolls and ring.runs - 1 or -1 do
      k:braces(nil, function()
        along(run)
      end)
    end
    k:iterate("run", 0, unrolls and 0 or ring.runs, 1, along)
  end
end

---@param ring Ring
---@param strip Strip
---@param pixel Size of out, at which the strip's part of the line starts
local function line_in_tiles(ring, strip, pixel)
  local job, k = ring.job, ring.job.k
  local function micro_panel(i, rows)
    k:pieces("j", strip.cols, job.schedule.nr, function(j, cols)
      local t, each_tap = tile_of(ring, strip, { i = i, rows = rows, j = j, cols = cols })
      local area =
        { i = size.plus(pixel, i), rows = rows, j = size.plus(strip.channel, j), cols = cols, is_padded = true }
      tile.print(job, area, { columns = weights.terms(job, area.j) }, t, each_tap)
    end)
  end
  local most = job.schedule.nr == job.lanes and job.lanes > 1 and math.max(job.dot.in_flight, job.block.rows)
    or job.block.rows
  if job.dot.rows > 1 then
    k:pieces("i", strip.columns, most, micro_panel)
  else
    tiling.each_even(k, strip.columns, most, micro_panel)
  end
  tile.follow(job, { i = pixel, rows = strip.columns, j = strip.channel, cols = strip.cols })
end

---@param k Builder
---@param problem FixedProblem
---@param kernel FixedKernel
local function convolve(k, problem, kernel)
  local job, c = Job.new(k, problem, kernel), assert(problem.convolution)
  job.schedule.nr = math.min(job.block.cols, size.round_up(job.group_cols, job.lanes))
  job.is_inline = (job.dot.on_unit and matrix_unit or tile).is_inline(job)
  local ring = Ring.new(job, c)
  kernel.lead = ring:lead()
  local panels_in_group = math.ceil(job.group_cols / weights.width(job))
  local panels = weights.open(job, { run = ring.is_by_pairs and job.x.k or ring.run, panel = ring.panel })
  local on_unit = job.dot.on_unit and UnitConvolution.new(ring)

  local function convolve_channels(strip)
    k:pieces("first_column", c.x.outputs, ring.columns, function(column, columns)
      strip.column, strip.columns = column, columns
      ring:each_line(strip, function(line)
        local pixel = size.plus(size.times(line, c.x.outputs), column)
        if on_unit then
          return on_unit:line(strip, line, pixel)
        end
        line_in_tiles(ring, strip, pixel)
      end)
    end)
  end
  if c.is_depthwise then
    k:pieces("channel", problem.cols, ring.channels, function(channel, cols)
      convolve_channels({ channel = channel, a_channel = channel, cols = cols, panels = panels, first_col = channel })
    end)
    return
  end
  k:iterate("group", 0, c.groups, 1, function(group)
    local own = panels:at(size.times(group, panels_in_group * ring.panel))
    convolve_channels({
      channel = size.times(group, job.group_cols),
      a_channel = size.times(group, c.channels),
      cols = job.group_cols,
      panels = own,
      first_col = 0,
    })
  end)
end

---@param read fun(entry: Entry, problem: FixedProblem, read_steps: fun(flow: Flow): Step[])
---@return FixedMaker
return function(read)
  local plain = fixed_matmul(read)
  return {
    read = read,
    serves = function(isa, problem)
      local c = problem.convolution
      if not c then
        return plain.serves(isa, problem)
      end
      local dot = Job.dot_for(isa, problem)
      local x = assert(problem.matmul)
      local streams = math.max(MOST_PASSES * x.k, size.known(problem.out.stride) or math.huge) <= thresholds.MMA_STRIDE
        and x.k * problem.cols < 2 ^ 28
      return dot ~= nil and not (dot.needs_flush_flag and not problem.matmul.may_flush) and (streams or not dot.on_unit)
    end,
    print = function(k, problem, kernel)
      (problem.convolution and convolve or plain.print)(k, problem, kernel)
    end,
    on_device = require("templates.backends.fixed.opencl").conv2d,
  }
end
