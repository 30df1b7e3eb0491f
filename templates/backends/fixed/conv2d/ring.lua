-- The rows of the input that the windows of one line of out reach. Each is converted and padded once, into a slot of a
-- ring in the workspace. A depthwise convolution's slot also has its taps in groups, as in
-- runtime/ops/conv2d/depthwise.c. One more slot holds only padding, for the rows above and below the image.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local weights = require("templates.backends.fixed.matmul.weights")
local widen = require("templates.backends.cpu.widen")

---A depthwise convolution takes as many channels at once as fit in L1, and no fewer than fill a cache line of a.
local L1_BYTES = 32 * 1024

---Wider images are cut into strips, and a single window may take up to the limit.
local STRIP_BYTES, MOST_BYTES, MOST_RUNS = 256 * 1024, 3 * 2 ^ 20, 4096

---@class Ring
---@field job Job
---@field c Convolution
---@field depth integer taps that are interleaved
---@field slots integer
---@field keeps_rows boolean if a row stays for later lines; otherwise the slots hold only the rows that a line taps
---@field channels integer in a pixel of a slot, at most
---@field columns integer of out in a strip, at most
---@field run integer elements of K that lie together in a slot
---@field steps integer k-steps in a run
---@field runs_in_row integer
---@field is_by_pairs boolean if each run is one tap, and a k-step takes two of them
---@field runs_in_pass integer
---@field runs integer or pairs of them, in all the passes over a window
---@field panel integer elements in a panel of weights
---@field first Pointer
---@field slot integer elements
---@field row? Pointer where a row waits to be interleaved
---@field repeated? Pointer where its channels are repeated, for a depth multiplier
---@field pixel_step number for the strip at hand: elements between the windows of neighbouring pixels
---@field k_step number and between k-steps
local Ring = {}
Ring.__index = Ring

---@param columns integer
---@return integer pixels of a padded row that the windows of so many columns cover
function Ring:pixels(columns)
  local x = self.c.x
  return (columns - 1) * x.stride + (size.round_up(x.taps, self.depth) - 1) * x.dilation + 1
end

---Chooses the largest strip.
function Ring:choose_strip()
  local job, c = self.job, self.c
  local per_element = self.slots * self.depth * types.get(job.dot.a).size
  self.channels = c.channels
  if c.is_depthwise then
    local most =
      math.max(L1_BYTES / per_element / self:pixels(c.x.outputs), thresholds.CACHE_LINE / types.get(job.x.type).size)
    local parts = math.ceil(job.problem.cols / math.max(most, job.schedule.nr))
    self.channels = math.min(size.round_up(math.ceil(job.problem.cols / parts), job.schedule.nr), job.problem.cols)
  end
  local per_pixel = 1.0 * per_element * self.channels
  if per_pixel * self:pixels(1) > MOST_BYTES then
    local message = "filter height x span across x channels comes to $ bytes of workspace, and the limit is $"
    failure.raise(message, per_pixel * self:pixels(1), MOST_BYTES)
  elseif self.runs > MOST_RUNS then
    failure.raise("the filter has $ separate runs of adjacent taps, and the limit is $", self.runs, MOST_RUNS)
  end
  local most = math.max(math.floor((STRIP_BYTES / per_pixel - self:pixels(1)) / c.x.stride), 0) + 1
  self.columns = math.ceil(c.x.outputs / math.ceil(c.x.outputs / most))
end

---Plans a ring, and declares its buffers.
---@param job Job
---@param c Convolution
---@return Ring
function Ring.new(job, c)
  local dot = job.dot
  local ring = setmetatable({ job = job, c = c, depth = c.is_depthwise and dot.tap_depth or 1 }, Ring)
  local span = (c.y.taps - 1) * c.y.dilation + 1
  local one_window = 1.0 * span * ring:pixels(1) * (c.is_depthwise and job.schedule.nr or c.channels) * ring.depth
  ring.keeps_rows = c.y.dilation == 1 or one_window * types.get(dot.a).size <= STRIP_BYTES / 4
  ring.slots = ring.keeps_rows and span or c.y.taps
  ring.is_by_pairs = c.is_depthwise and dot.tap_depth < dot.depth
  ring.runs_in_row = (ring.is_by_pairs or not c.is_depthwise and c.x.dilation > 1) and c.x.taps or 1
  ring.run = math.floor(c.x.taps * c.channels / ring.runs_in_row)
  ring.steps = math.ceil(ring.run / dot.depth)
  ring.runs_in_pass = size.round_up(c.y.taps * ring.runs_in_row, ring.is_by_pairs and 2 or 1)
  ring.runs = math.floor(weights.passes(job) * ring.runs_in_pass / (ring.is_by_pairs and 2 or 1))
  ring.panel = ring.runs * ring.steps * dot.depth * weights.width(job)
  ring:choose_strip()

  local row = size.round_up(ring:pixels(ring.columns) * ring.channels, job.k.isa:lanes(dot.a)) + job.k.isa:lanes(dot.a)
  ring.slot = row * ring.depth
  ring.first = job:scratch("ring", dot.a, (ring.slots + 1) * ring.slot)
  ring.row = ring.depth > 1 and job:scratch("row", dot.a, row) or nil
  ring.repeated = c.is_depthwise and job.problem.cols > c.groups and job:scratch("repeated", job.x.a.operand.type, row)
    or nil
  local leaves_image = c.y.before > 0 or (c.y.outputs - 1) * c.y.stride + span > c.y.size
  ring:pad(ring.first:at(ring.slots * ring.slot), leaves_image and ring.slot or 0)
  return ring
end

---A row that is in the ring may be overwritten, if the image is gone through only once.
---@return number? bytes by which out must then start before a
function Ring:lead()
  local c, problem, lead = self.c, self.job.problem, 0
  local is_one_strip = self.columns == c.x.outputs
    and (c.groups == 1 or c.is_depthwise and self.channels == problem.cols)
  local row, line =
    c.y.in_step * types.get(problem.type).size, c.x.outputs * problem.cols * types.get(problem.out.type).size
  for y = 0, c.y.outputs - 1 do
    local held = math.min(math.max(y * c.y.stride + self.slots - c.y.before, 0), c.y.size)
    lead = math.max(lead, (y + 1) * line - held * row)
  end
  return is_one_strip and self.keeps_rows and lead or nil
end

---Writes padding from the start of `to`, in whole vectors.
---@param to Pointer
---@param count Size
function Ring:pad(to, count)
  local k, type = self.job.k, self.job.dot.a
  local zero, lanes = self.job.zero.a, k.isa:lanes(type)
  k:when(count ~= 0, function()
    k:loop(text.format("size_t q = 0; q < $; q += $", count, lanes), function()
      k:weigh(math.ceil((size.known(count) or 0) / lanes), function()
        k:store(to:at("q"), k:splat(type, type == "s8" and (zero + 128) % 256 - 128 or zero))
      end)
    end)
  end)
end

---The pixels of a padded row that lie before the image, and those within it.
---@param strip Strip
---@return Size before
---@return Size inside
---@return Size after
function Ring:split_row(strip)
  local k, x, pixels = self.job.k, self.c.x, self:pixels(strip.columns)
  if size.known(strip.column) then
    local left = strip.column * x.stride
    local before = math.min(math.max(x.before - left, 0), pixels)
    local inside = math.min(math.max(x.before + x.size - left, 0), pixels) - before
    return before, inside, pixels - before - inside
  end
  local function up_to(edge)
    return text.format("tw_min($ - tw_min($, $), $)", edge, size.times(strip.column, x.stride), edge, pixels)
  end
  k:line("const size_t before = $, inside = $ - before;", up_to(x.before), up_to(x.before + x.size))
  return "before", "inside", text.format("($ - before - inside)", pixels)
end

---@param strip Strip
---@param to Pointer
---@param channels integer
---@param before Size
---@param inside Size
function Ring:convert_row(strip, to, channels, before, inside)
  local job, k, c, a = self.job, self.job.k, self.c, self.job.x.a.operand
  local pixel = text.format(
    "((y - $) * $ + $ - $)",
    c.y.before,
    c.x.size,
    size.plus(size.times(strip.column, c.x.stride), before),
    c.x.before
  )
  k:when(size.known(inside) ~= nil or "inside != 0", function()
    local from, stride = operand.at(a, pixel, self.repeated and 0 or strip.a_channel), a.stride
    if self.repeated then
      k:loop(text.format("size_t q = 0; q < $; q++", size.times(inside, channels)), function()
        local channel = text.format("($ + q % $) / $", strip.channel, channels, job.problem.cols / c.groups)
        k:line("repeated[q] = ($)[q / $ * $ + $];", from, channels, stride, channel)
      end)
      from, stride = self.repeated, channels
    end
    local sizes = stride == channels and { 1, size.times(inside, channels) } or { inside, channels }
    local name = widen.define(job.kernel.file, job.dot, "TW_VERB")
    local flip = job.zero.a_flips and "0x80" or 0
    k:line(
      "$($, $, $, $, $, $);",
      name,
      from,
      stride,
      to:at(size.times(before, channels)),
      channels,
      text.join(sizes),
      flip
    )
    local vectors = self:pixels(strip.columns) * channels / k.isa:lanes(job.dot.a)
    k:count({ load = vectors, alu = vectors, store = vectors, iteration = vectors })
  end)
end

---As step_of and interleave_taps in the runtime.
---@param strip Strip
---@return integer pixels between the positions in a slot
function Ring:position_step(strip)
  local step = self.c.x.dilation == 1 and strip.cols >= self.job.k.isa:lanes(self.job.dot.a) and self.depth or 1
  while self.c.x.stride % step ~= 0 do
    step = math.floor(step / 2)
  end
  return step
end

---@param strip Strip
---@param slot Pointer
function Ring:interleave_taps(strip, slot)
  local k, file, type, depth = self.job.k, self.job.kernel.file, self.job.dot.a, self.depth
  local name, loop = file:inline(assert(list.named(file.catalog.ops, "interleave")), type, { rows = depth, cols = 1 })
  local step, dilation = self:position_step(strip), self.c.x.dilation
  local pixel, starts = strip.cols * types.get(type).size, self:pixels(strip.columns) - (depth - 1) * dilation
  local function call(first, out_stride, rows, cols)
    local from, to = self.row:at(first * strip.cols), slot:at(first / step * depth * strip.cols)
    k:line("$((const char *)($), $, (char *)($), $, $, $);", name, from, dilation * pixel, to, out_stride, rows, cols)
    k:weigh(rows * cols / loop.elements, function()
      k:count(loop.counts)
    end)
  end
  if step == 1 then
    call(0, 0, depth, size.round_up(starts * strip.cols, k.isa:lanes(type)))
    return
  end
  for first = 0, math.min(depth, starts) - 1, step do
    call(first, depth / step * depth * pixel, size.round_up(starts - first, depth), strip.cols)
  end
end

---Loops over the lines of out. For each, it packs the rows that are new, and points `runs` at the first window's.
---@param strip Strip
---@param body fun(line: Size)
function Ring:each_line(strip, body)
  local k, c, type = self.job.k, self.c, self.job.dot.a
  local channels, step = c.is_depthwise and strip.cols or c.channels, c.is_depthwise and self:position_step(strip) or 1
  self.pixel_step = c.x.stride / step * channels * self.depth
  self.k_step = c.is_depthwise and self.depth * c.x.dilation / step * channels * self.depth or self.job.dot.depth
  local before, inside, after = self:split_row(strip)
  k:comment("The padding of a row stays from one to the next.")
  k:iterate("held", 0, (before ~= 0 or after ~= 0) and (self.row and 1 or self.slots) or 0, 1, function(slot)
    local row = self.row or self.first:at(size.times(slot, self.slot))
    self:pad(row, size.times(before, channels))
    self:pad(row:at(size.times(size.plus(before, inside), channels)), size.times(after, channels))
  end)
  local function slot_of(row, tap)
    return self.keeps_rows and text.format("$ % $", row, self.slots) or tap
  end
  local function pack_row()
    local slot = k:output("slot", type, self.first:at(slot_of("y", "tap"), self.slot))
    self:convert_row(strip, self.row or slot, channels, before, inside)
    k:when(self.row ~= nil, function()
      self:interleave_taps(strip, slot)
    end)
  end
  k:when(self.keeps_rows, function()
    k:line("size_t y = $;", c.y.before)
  end)
  k:iterate("line", 0, c.y.outputs, 1, function(line)
    local top = size.times(line, c.y.stride)
    if self.keeps_rows then
      k:when(c.y.stride > self.slots, function()
        k:line("y = tw_max(y, $);", top)
      end)
      k:loop(text.format("; y < tw_min($, $); y++", size.plus(top, self.slots), c.y.before + c.y.size), function()
        k:weigh(math.min(c.y.stride, self.slots), pack_row)
      end)
    else
      k:loop(text.format("size_t tap = 0; tap < $; tap++", self.slots), function()
        k:line("const size_t y = $;", size.plus(top, size.times("tap", c.y.dilation)))
        k:when(text.format("y - $ < $", c.y.before, c.y.size), function()
          k:weigh(self.slots, pack_row)
        end)
      end)
    end
    local count = self.runs * (self.is_by_pairs and 2 or 1)
    k:line("const $ *runs[$];", types.get(type).ctype, count)
    k:loop(text.format("size_t run = 0; run < $; run++", count), function()
      k:line("const size_t within = run % $ % $;", self.runs_in_pass, c.y.taps * self.runs_in_row)
      local tap = text.format("within / $", self.runs_in_row)
      local along = self.runs_in_row > 1 and text.format("within % $ * $", self.runs_in_row, c.x.dilation * channels)
        or 0
      k:line("const size_t row_of_run = $;", size.plus(top, size.times(tap, c.y.dilation)))
      local slot =
        text.format("(row_of_run - $ < $ ? $ : $)", c.y.before, c.y.size, slot_of("row_of_run", tap), self.slots)
      k:line("runs[run] = $;", self.first:at(slot, self.slot):at(along))
    end)
    body(line)
  end)
end

---@param run Size
---@param i Size counts the strip's columns
---@param j Size and its channels, for a depthwise convolution
---@return Pointer
function Ring:at(run, i, j)
  local first = value.pointer(text.format("runs[$]", run), self.job.dot.a)
  return first:at(size.plus(size.times(i, self.pixel_step), size.times(j, self.c.is_depthwise and self.depth or 0)))
end

---Declares pointers to one run of a tile's windows. If a compiler saw that they overlap, it would keep what they share
---in registers, and spill the accumulators. A microcontroller has no registers for such pointers.
---@param run Size
---@param area { i: Size, rows: integer, j: Size }
---@return ViewOfA
function Ring:view(run, area)
  local dot = self.job.dot
  local function rows_at(name, index)
    local first = self.job.k:input(name, dot.a, self:at(index, area.i, area.j))
    return list.times(math.ceil(area.rows / dot.rows), function(x)
      if self.job.k.isa.is_for_microcontrollers then
        return first:at(x * dot.rows * self.pixel_step)
      end
      local row = self.job.k:input(name .. x, dot.a, first:at(x * dot.rows * self.pixel_step))
      self.job.k:line("TW_OPAQUE($);", row)
      return row
    end)
  end
  local view = { stride = self.k_step, partner = self.pixel_step, is_lanewise = self.c.is_depthwise }
  view.rows = rows_at("a_run", size.times(run, self.is_by_pairs and 2 or 1))
  view.others = self.is_by_pairs and rows_at("a_other", size.plus(size.times(run, 2), 1)) or nil
  return view
end

return Ring
