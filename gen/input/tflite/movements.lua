-- The operators that move elements, or only give them another shape.
local Graph = require("gen.model.graph")
local Node = require("gen.input.tflite.node")
local activations = require("gen.input.tflite.activations")
local copies = require("gen.model.copies")
local failure = require("gen.base.failure")
local fixed_point = require("gen.model.fixed_point")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local LONGEST_RESIZED = 2 ^ 16

local operators = {}

---@param node Node
---@param shape integer[]
local function reshape(node, shape)
  local a = node:input(1)
  if Graph.count(shape) ~= Graph.count(a.shape) then
    failure.raise("$ cannot be reshaped to $", Graph.show(a.shape), Graph.show(shape))
  end
  node:out(shape).buffer = a.buffer
end

---@param node Node
function operators.RESHAPE(node)
  local count, declared, options = Graph.count(node:input(1).shape), node.given.outputs[1], node.given.options
  if declared and not declared.is_dynamic and #declared.shape > 0 then
    reshape(node, declared.shape)
    return
  end
  local shape = node.given.inputs[2] and node:integers(2, "the shape")
    or options and options:numbers("new_shape", Graph.MOST_RANK)
    or declared and declared.shape
  reshape(
    node,
    list.map(shape or {}, function(length)
      return length == -1 and Graph.count(shape) < 0 and math.floor(count / -Graph.count(shape)) or length
    end)
  )
end

---@param node Node
function operators.SQUEEZE(node)
  local a, shape, named = node:input(1), {}, {}
  for _, axis in ipairs(node.given.options and node.given.options:numbers("squeeze_dims", Graph.MOST_RANK) or {}) do
    named[Node.axis(axis, #a.shape)] = true
  end
  for d, length in ipairs(a.shape) do
    shape[#shape + 1] = not (named[d] or not next(named) and length == 1) and length or nil
  end
  reshape(node, shape)
end

---@param tensor Tensor
---@param axis number
---@return integer[] shape with a dimension of 1 there
local function expanded(tensor, axis)
  local shape = list.flatten({ tensor.shape })
  table.insert(shape, Node.axis(axis, #shape + 1), 1)
  return shape
end

---@param node Node
function operators.EXPAND_DIMS(node)
  reshape(node, expanded(node:input(1), node:integers(2, "the axis", 1)[1]))
end

---@param node Node
function operators.TRANSPOSE(node)
  local a = node:input(1)
  local given = node:integers(2, "the permutation", #a.shape)
  local order = list.map(given, function(axis)
    return Node.axis(axis, #a.shape)
  end)
  if #list.unique(order) < #order then
    failure.raise("$ is not a permutation", text.join(given))
  end
  copies.permute(node.graph, a, order, function(shape)
    return node:out(shape)
  end)
end

---@param node Node
function operators.PAD(node)
  local a = node:input(1)
  local amounts = node:integers(2, "the padding", 2 * #a.shape)
  local shape = list.map(a.shape, function(length, d)
    if math.min(amounts[2 * d - 1], amounts[2 * d]) < 0 then
      failure.raise("the padding ($) is negative", text.join(amounts))
    end
    return length + 0.0 + amounts[2 * d - 1] + amounts[2 * d]
  end)
  local out, box = node:out(shape), copies.box(a.shape, a.shape, shape)
  for d, axis in ipairs(box.axes) do
    box.to = box.to + amounts[2 * d - 1] * axis.to
  end
  copies.add(node.graph, { a }, { box }, out, (out.zero_point or 0) % 256)
end

---@param node Node
---@param inputs Tensor[]
---@param given number the axis
local function concatenate(node, inputs, given)
  local shape = list.flatten({ inputs[1].shape })
  local d, total = Node.axis(given, #shape), 0
  for _, input in ipairs(inputs) do
    shape[d] = input.shape[d] or 0
    if input.type ~= inputs[1].type or Graph.show(input.shape) ~= Graph.show(shape) then
      failure.raise("the inputs ($ and $) do not fit each other", Graph.show(inputs[1].shape), Graph.show(input.shape))
    end
    total = total + shape[d]
  end
  shape[d] = total
  local out, at = node:out(shape), 0
  local boxes = list.map(inputs, function(input, index)
    local box = copies.box(input.shape, input.shape, shape)
    inputs[index], box.to, at = activations.rescaled(node, input, out), at * box.axes[d].to, at + input.shape[d]
    return box
  end)
  copies.add(node.graph, inputs, boxes, out)
end

---@param node Node
---@return Tensor[]
local function all_inputs(node)
  return list.times(math.max(#node.given.inputs, 1), function(index)
    return node:input(index + 1)
  end)
end

---@param node Node
function operators.CONCATENATION(node)
  concatenate(node, all_inputs(node), node:option("axis"))
end

---@param node Node
function operators.PACK(node)
  local inputs = list.map(all_inputs(node), function(input)
    return Graph.view(input, expanded(input, node:option("axis")))
  end)
  concatenate(node, inputs, node:option("axis"))
end

---@class Range
---@field first number
---@field count number
---@field step? number
---@field is_dropped? boolean if out lacks this dimension

---@param node Node
---@param a Tensor
---@param ranges Range[] for the first dimensions
---@param position? integer of the output
local function slice(node, a, ranges, position)
  local box, shape = copies.box(a.shape, a.shape), {}
  for d, axis in ipairs(box.axes) do
    local range = ranges[d] or { first = 0, count = axis.count }
    local last = range.first + (range.count - 1) * (range.step or 1)
    if
      range.count < 0
      or range.count > 0 and (math.min(range.first, last) < 0 or math.max(range.first, last) >= axis.count)
    then
      failure.raise(
        "$ elements from $ on do not lie within dimension $ of $",
        range.count,
        range.first,
        d - 1,
        Graph.show(a.shape)
      )
    end
    box.from, axis.count, axis.from = box.from + range.first * axis.from, range.count, axis.from * (range.step or 1)
    shape[#shape + 1] = not range.is_dropped and range.count or nil
  end
  for d, axis in ipairs(box.axes) do
    axis.to = Graph.count(list.pluck(box.axes, "count"), d + 1)
  end
  copies.add(node.graph, { a }, { box }, node:out(shape, a.type, position))
end

---@param node Node
function operators.SLICE(node)
  local a = node:input(1)
  local sizes = node:integers(3, "the size", #a.shape)
  slice(
    node,
    a,
    list.map(node:integers(2, "the start", #a.shape), function(first, d)
      return { first = first, count = sizes[d] == -1 and a.shape[d] - first or sizes[d] }
    end)
  )
end

---@param node Node
function operators.SPLIT(node)
  local a, parts = node:input(2), math.max(#node.given.outputs, 1)
  local d = Node.axis(node:integers(1, "the axis", 1)[1], #a.shape)
  if a.shape[d] % parts ~= 0 then
    failure.raise("dimension $ of $ cannot be cut into $ equal parts", d - 1, Graph.show(a.shape), parts)
  end
  for part = 1, parts do
    slice(node, a, { [d] = { first = (part - 1) * a.shape[d] / parts, count = a.shape[d] / parts } }, part)
  end
end

---@param node Node
function operators.STRIDED_SLICE(node)
  local a, begins = node:input(1), node:integers(2, "the start")
  local ends, steps = node:integers(3, "the end", #begins), node:integers(4, "the strides", #begins)
  if #begins > #a.shape or list.has(steps, 0) then
    failure.raise("the strides ($) have a 0, or are too many for $", text.join(steps), Graph.show(a.shape))
  end
  slice(
    node,
    a,
    list.map(steps, function(step, d)
      local function has(mask)
        return math.floor(node:option(mask) / 2 ^ (d - 1)) % 2 == 1
      end
      local low, high = step > 0 and 0 or -1, a.shape[d] - (step > 0 and 0 or 1)
      local function within(index)
        return fixed_point.clamp(index < 0 and index + a.shape[d] or index, low, high)
      end
      local first = has("begin_mask") and (step > 0 and low or high) or within(begins[d])
      local stop = has("end_mask") and (step > 0 and high or low) or within(ends[d] + node:option("offset") * first)
      local count = has("shrink_axis_mask") and 1 or math.max(math.ceil((stop - first) / step), 0)
      return { first = first, count = count, step = step, is_dropped = has("shrink_axis_mask") }
    end)
  )
end

---@param node Node
function operators.GATHER(node)
  local a, indices = node:input(1), node:integers(2, "the indices")
  local d, shape = Node.axis(node:option("axis"), #a.shape), list.flatten({ a.shape })
  for _, index in ipairs(indices) do
    if index < 0 or index >= a.shape[d] then
      failure.raise("index $ is not within $", index, Graph.show(a.shape))
    end
  end
  shape[d] = #indices
  local box = copies.box(shape, a.shape)
  box.axes[d].indices = indices
  local dimensions = list.flat_map(shape, function(length, at)
    return at == d and node:input(2).shape or { length }
  end)
  copies.add(node.graph, { a }, { box }, node:out(dimensions))
end

---TensorFlow Lite works out each position in floats.
---@param node Node
function operators.RESIZE_NEAREST_NEIGHBOR(node)
  local a, sides = node:input(1, 4), node:integers(2, "the size", 2)
  local shape, aligns = { a.shape[1], sides[1], sides[2], a.shape[4] }, node:option("align_corners") ~= 0
  local out, box = node:out(shape), copies.box(shape, a.shape)
  for d = 2, 3 do
    local corner, size = aligns and shape[d] > 1 and 1 or 0, a.shape[d]
    local scale = types.round("f32", (size - corner) / (shape[d] - corner))
    local centre = node:option("half_pixel_centers") ~= 0 and 0.5 or 0
    if shape[d] > LONGEST_RESIZED then
      failure.raise("a side of $ is past the limit of $", shape[d], LONGEST_RESIZED)
    end
    node.graph:reserve(4 * shape[d])
    box.axes[d].indices = list.times(shape[d], function(at)
      return math.min(math.floor(types.round("f32", (at + centre) * scale) + (aligns and 0.5 or 0)), size - 1)
    end)
  end
  copies.add(node.graph, { a }, { box }, out)
end

return operators
