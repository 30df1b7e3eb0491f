-- How a spec's entry describes images and the windows that slide over them, as runtime/ops/axes.c would read it.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local text = require("gen.base.text")

local LONGEST = require("templates.thresholds").LONGEST_AXIS

local windows = {}

---A tw_axis.
---@class Axis
---@field size integer
---@field outputs integer
---@field taps integer
---@field stride integer
---@field dilation integer
---@field before integer
---@field in_step? number
---@field out_step? number

---Adds the fields that conv2d and pool2d share.
---@param fields table<string, Field>
---@return table<string, Field>
function windows.with_fields(fields)
  fields.stride = { kind = "array", length = 2, min = 1, max = LONGEST }
  fields.dilation = fields.stride
  fields.padding = { kind = "array", length = 4, min = 0, max = LONGEST }
  fields.same = { kind = "boolean", flag = "TW_SAME" }
  return fields
end

---One window over all of an axis.
---@param size integer
---@param step number
---@return Axis
function windows.whole(size, step)
  return { size = size, outputs = 1, taps = size, stride = 1, dilation = 1, before = 0, in_step = step, out_step = 0 }
end

---@param entry Entry
---@param descriptor Descriptor
---@param taps integer[]
---@return Axis[] y and x, without their steps
function windows.read(entry, descriptor, taps)
  local strides = descriptor:read(entry, "stride", "integers", 2, 1, LONGEST, 1)
  local dilations = descriptor:read(entry, "dilation", "integers", 2, 1, LONGEST, 1)
  local is_same = descriptor:read(entry, "same", "flag")
  if is_same and entry:has("padding") then
    failure.raise("same chooses the padding, so padding cannot be given as well")
  end
  local paddings = not is_same and descriptor:read(entry, "padding", "integers", 4, 0, LONGEST, 0) or {}
  return list.map({ "height", "width" }, function(key, d)
    local size, stride, span = operand.size(entry, key), strides[d], (taps[d] - 1) * dilations[d] + 1
    local padding = is_same and math.max(math.floor((size - 1) / stride) * stride + span - size, 0)
      or paddings[2 * d - 1] + paddings[2 * d]
    if span > math.min(size + padding, LONGEST) then
      failure.raise("the window spans $, and the padded $ is $", span, key, math.min(size + padding, LONGEST))
    end
    return {
      size = size,
      outputs = math.floor((size + padding - span) / stride) + 1,
      taps = taps[d],
      stride = stride,
      dilation = dilations[d],
      before = is_same and math.floor(padding / 2) or paddings[2 * d - 1],
    }
  end)
end

---The operand a or out, as a matrix with a row for each pixel. This also gives the axes their steps in it.
---@param entry Entry
---@param problem FixedProblem
---@param name "a"|"out"
---@param type string
---@param axes Axis[]
---@param channels integer
---@return Operand
function windows.images(entry, problem, name, type, axes, channels)
  local length, step = name == "a" and "size" or "outputs", name == "a" and "in_step" or "out_step"
  local height, width = axes[1][length], axes[2][length]
  local x = operand.matrix(entry, problem, name, type, height * width, channels)
  x.image, axes[1][step], axes[2][step] = { height, width }, width * x.stride, x.stride
  return x
end

---@param x Axis
---@return string initialiser
function windows.axis(x)
  local fields = { x.size, x.outputs, x.taps, x.stride, x.dilation, x.before, x.in_step, x.out_step or 0 }
  return "{" .. text.join(fields) .. "}"
end

return windows
