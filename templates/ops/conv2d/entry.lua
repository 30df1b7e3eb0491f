-- Reads a spec's entry for conv2d, as a matmul with packed weights and a row for each pixel of out.
local failure = require("gen.base.failure")
local matmul_entry = require("templates.ops.matmul.entry")
local operand = require("templates.problem.operand")
local types = require("gen.lang.types")
local windows = require("templates.problem.windows")

local LONGEST = require("templates.thresholds").LONGEST_AXIS

---A tw_convolution.
---@class Convolution
---@field y Axis
---@field x Axis
---@field groups integer
---@field channels integer of a, in each group
---@field is_depthwise boolean

---@param entry Entry
---@param descriptor Descriptor
---@param inputs integer
---@param outputs integer
---@return integer
local function read_groups(entry, descriptor, inputs, outputs)
  local groups = descriptor.values.depthwise and inputs or descriptor:read(entry, "groups", "integer", 1, inputs, 1)
  if inputs % groups ~= 0 or outputs % groups ~= 0 then
    failure.raise("$ groups do not divide both the channels ($) and the outputs ($)", groups, inputs, outputs)
  end
  return groups
end

---@param entry Entry
---@param problem FixedProblem
---@param taps integer[]
---@param channels integer of a group
---@param outputs integer
---@return Factor
local function read_filter(entry, problem, taps, channels, outputs)
  local type, k = matmul_entry.type_of_b(entry, problem.type), 1.0 * taps[1] * taps[2] * channels
  if k * outputs * types.get(type).size >= 2 ^ 31 then
    failure.raise("b would span 2 GiB or more, which is the limit")
  end
  local by_taps = problem.descriptor.values.depthwise
  local b = operand.dense("b", type, { by_taps and 1 or outputs, taps[1], taps[2], by_taps and outputs or channels })
  return matmul_entry.factor(entry, b, by_taps and outputs or 1, by_taps and 1 or math.floor(k))
end

---@param axis Axis
---@return boolean
local function is_pointwise(axis)
  return axis.taps == 1 and axis.stride == 1 and axis.outputs == axis.size
end

---@param entry Entry
---@param problem FixedProblem
---@param read_steps fun(flow: Flow): Step[]
return function(entry, problem, read_steps)
  local descriptor, inputs = problem.descriptor, operand.size(entry, "channels")
  local outputs = operand.size(entry, "outputs", descriptor:read(entry, "depthwise", "flag") and inputs or nil)
  local groups, taps = read_groups(entry, descriptor, inputs, outputs), entry:integers("filter", 2, 1, LONGEST)
  local axes, channels = windows.read(entry, descriptor, taps), math.floor(inputs / groups)
  local a, b =
    windows.images(entry, problem, "a", problem.type, axes, inputs),
    read_filter(entry, problem, taps, channels, outputs)
  problem.image = { axes[1].outputs, axes[2].outputs }
  problem.rows, problem.cols, problem.free_at = axes[1].outputs * axes[2].outputs, outputs, { "out", 4 }
  descriptor.values.packed = true
  matmul_entry.complete(
    entry,
    problem,
    read_steps,
    { k = taps[1] * taps[2] * channels, a = matmul_entry.factor(entry, a, a.stride, 1), b = b, packed = true }
  )

  local is_depthwise = channels == 1 and groups > 1
  entry:expect("workspace", problem.has_workspace, "true; a convolution always has one")
  problem.has_workspace, problem.is_unfindable = true, true
  problem.block_op = not is_depthwise and problem.op.builds_on or nil
  if groups > 1 or not (is_pointwise(axes[1]) and is_pointwise(axes[2])) then
    problem.convolution =
      { y = axes[1], x = axes[2], groups = groups, channels = channels, is_depthwise = is_depthwise }
  end
end
