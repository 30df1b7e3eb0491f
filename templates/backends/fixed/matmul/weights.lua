-- The packed weights of a fixed-shape matmul.
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local weights = {}

---The columns in a panel of a model's weights. It is the same for every ISA, so that those whose dot instructions have
---the same depth share one copy. A tile then spans several panels, or a part of one.
local SHARED_WIDTH = 16

---A tw_weights_layout, as far as it concerns the panels.
---@class WeightsLayout
---@field k integer
---@field n integer
---@field element integer bytes
---@field nr integer
---@field depth integer
---@field is_unsigned boolean
---@field flips boolean
---@field a_zero integer
---@field b_zero integer
---@field run? integer for a convolution
---@field group_cols integer
---@field passes integer
---@field is_overread boolean if a vector may reach past the last panel

---A microcontroller's flash is fast only if it is read in order, and so its panels are as wide as its tiles.
---@param problem FixedProblem
---@param dot Dot
---@return boolean
function weights.are_shared(problem, dot)
  return problem.is_layer and not (dot.on_unit or dot.isa.is_for_microcontrollers) or false
end

---@param job Job
---@return boolean
local function is_shared(job)
  return weights.are_shared(job.problem, job.dot)
end

---@param job Job
---@return integer columns in a panel of packed weights
function weights.width(job)
  return is_shared(job) and math.min(job.group_cols, SHARED_WIDTH)
    or job.sums_panel
    or job.problem.convolution and job.schedule.nr
    or job.dot:panel_width(job.problem.cols, job.block.cols)
end

---@param job Job
---@return integer elements in that panel
function weights.panel(job)
  return size.round_up(job.x.k, job.dot.depth) * weights.width(job)
end

---As tw_weight_passes.
---@param job Job
---@return integer
function weights.passes(job)
  local b = job.x.b.operand
  local zero = (b.zero_point or 0) - (b.type == "u8" and 128 or 0)
  return (zero == 0 or not job.problem.convolution) and 1 or zero == -128 and 3 or 2
end

---@param job Job
---@param layout WeightsLayout
---@param bias_size integer
---@param bias_bytes integer
---@return string[] initialisers of a tw_weights_layout
local function initialisers(job, layout, bias_size, bias_bytes)
  local b = job.x.b
  return {
    ".packer = " .. job.dot:packer(layout.nr),
    text.format(
      ".k = $, .n = $, .row = $, .col = $",
      layout.k,
      layout.n,
      b.row * layout.element,
      b.col * layout.element
    ),
    text.format(".bias_step = $, .bias_size = $, .bias_bytes = $", bias_size, bias_size, bias_bytes),
    text.format(".is_unsigned = $, .flips = $", tostring(layout.is_unsigned), tostring(layout.flips)),
    text.format(".a_zero = $, .b_zero = $", layout.a_zero, layout.b_zero),
    layout.run and text.format(".run = $, .group_cols = $", layout.run, layout.group_cols),
  }
end

---Names the parts of the packed weights, and records their layout. A model's layer has its bias apart from them, since
---that depends on the sign in which the ISA takes A.
---@param job Job
---@param runs? { run: integer, panel: integer } for a convolution
---@return Pointer panels
function weights.open(job, runs)
  local k, x, b, n = job.k, job.x, job.x.b.operand, job.problem.cols
  local width, element = weights.width(job), types.get(x.type).size
  job.kernel.layout = {
    k = x.k,
    n = n,
    element = element,
    nr = width,
    depth = job.dot.depth,
    is_unsigned = b.type == "u8",
    flips = job.zero.b_flips,
    a_zero = job.zero.a,
    b_zero = b.zero_point or 0,
    run = runs and runs.run,
    group_cols = job.group_cols,
    passes = weights.passes(job),
    is_overread = width % (is_shared(job) and SHARED_WIDTH or job.sums_panel or job.lanes) ~= 0,
  }
  if job.problem.is_layer then
    return k:input_at("panels", x.type, "packed")
  end
  local bias = x.bias or x.type == "s8" and job.zero.a ~= 0 and operand.vector("bias", "s32", n)
  local bias_size = x.bias and types.get(x.bias.type).size or x.type == "s8" and 4 or 0
  local bias_bytes = size.round_up(n * bias_size, thresholds.CACHE_LINE)
  local panels = math.floor(n / job.group_cols) * math.ceil(job.group_cols / width)
  local overread = job.kernel.layout.is_overread and thresholds.WIDEST_VECTOR or 0
  job.kernel.packed_size = bias_bytes + panels * (runs and runs.panel or weights.panel(job)) * element + overread
  job.kernel.weights = initialisers(job, job.kernel.layout, bias_size, bias_bytes)
  if bias then
    k:input_at("bias", bias.type, "packed")
  end
  return k:input_at("panels", x.type, "packed", bias_bytes > 0 and text.number(bias_bytes / element) or nil)
end

---@param job Job
---@param panels Pointer
---@param panel number elements in each
---@param j Size the first column of a tile
---@param p Size counts the rows of the panel, up to the start of a group
---@return View
function weights.view(job, panels, panel, j, p)
  local width, depth, known = weights.width(job), job.dot.depth, size.known(j)
  local column = known and math.floor(known / width) * panel + known % width * depth
    or job.schedule.nr % width == 0 and size.times(j, panel / width)
    or text.format("($) / $ * $ + ($) % $ * $", j, width, panel, j, width, depth)
  local first = panels:at(size.plus(column, size.times(p, width)))
  return {
    first = first,
    stride = width * depth,
    nr = is_shared(job) and SHARED_WIDTH or job.sums_panel or job.schedule.nr,
    panel = panel,
  }
end

---Packing adds the columns' zero-point terms to the bias. If the entry has no bias step, they must be added here.
---@param job Job
---@param j Size
---@return (fun(column: Size): Pointer)?
function weights.terms(job, j)
  local is_only_terms = job.x.packed and job.x.type == "s8" and job.zero.a ~= 0 and not job.x.bias
  return is_only_terms and function(column)
    return value.pointer("bias", "s32"):at(size.plus(j, column))
  end or nil
end

return weights
