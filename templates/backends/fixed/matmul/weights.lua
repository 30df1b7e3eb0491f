-- The packed weights of a fixed-shape matmul.
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local weights = {}

---@param job Job
---@return integer columns in a panel of packed weights
function weights.width(job)
  return job.dot:panel_width(job.problem.cols, job.block.cols)
end

---@param job Job
---@return integer elements in that panel
function weights.panel(job)
  return size.round_up(job.x.k, job.dot.depth) * weights.width(job)
end

---Names the parts of the packed weights, which lie as in tw_weights_layout, and records their layout.
---@param job Job
---@param runs? { run: integer, group_cols: integer, panel: integer } for a convolution
---@return Pointer panels
function weights.open(job, runs)
  local k, x, b, n = job.k, job.x, job.x.b, job.problem.cols
  local element = types.get(x.type).size
  local bias = x.bias or x.type == "s8" and job.zero.a ~= 0 and operand.vector("bias", "s32", n)
  local bias_size = x.bias and types.get(x.bias.type).size or x.type == "s8" and 4 or 0
  local bias_bytes = size.round_up(n * bias_size, thresholds.CACHE_LINE)
  local width, group_cols = runs and job.schedule.nr or weights.width(job), runs and runs.group_cols or n
  local panels = math.floor(n / group_cols) * math.ceil(group_cols / width)
  local overread = width % job.lanes ~= 0 and thresholds.WIDEST_VECTOR or 0
  job.kernel.packed_size = bias_bytes + panels * (runs and runs.panel or weights.panel(job)) * element + overread
  job.kernel.weights = {
    ".packer = " .. job.dot:packer(width),
    text.format(".k = $, .n = $, .row = $, .col = $", x.k, n, b.row * element, b.col * element),
    text.format(".bias_step = $, .bias_size = $, .bias_bytes = $", bias_size, bias_size, bias_bytes),
    text.format(".is_unsigned = $, .flips = $", tostring(b.operand.type == "u8"), tostring(job.zero.b_flips)),
    text.format(".a_zero = $, .b_zero = $", job.zero.a, b.operand.zero_point or 0),
    runs and text.format(".run = $, .group_cols = $", runs.run, group_cols),
  }
  if bias then
    k:input_at("bias", bias.type, "packed")
  end
  return k:input_at("panels", x.type, "packed", bias_bytes > 0 and text.number(bias_bytes / element) or nil)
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
