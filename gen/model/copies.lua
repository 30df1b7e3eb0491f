-- Layers that only move elements: slices, padding, concatenation, transposes, broadcasts and resizing.
local Graph = require("gen.model.graph")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local types = require("gen.lang.types")

local copies = {}

---A constant may grow to this many elements while generating. A larger one is made at run time, which saves flash too.
local MOST_GROWN = 2 ^ 12

---@class CopyAxis
---@field count number
---@field from number elements between neighbours in the input
---@field to number and in out
---@field indices? integer[] of the input's elements along this axis, if they are not 0, 1, 2 and so on

---A box of elements.
---@class Copy
---@field from number the offset of its first element in the input
---@field to number and in out
---@field axes CopyAxis[] outermost first

---The copy that fills a dense tensor, or a corner of it, from a dense input. Its caller then adjusts the axes.
---@param shape integer[] of the box
---@param from integer[] the shape of the input
---@param to? integer[] that of out, if it is larger than the box
---@return Copy
function copies.box(shape, from, to)
  local axes = list.map(shape, function(count, d)
    return { count = count, from = Graph.count(from, d + 1), to = Graph.count(to or shape, d + 1) }
  end)
  return { from = 0, to = 0, axes = axes }
end

---Drops the axes of one element, and joins those that lie one after the other on both sides.
---@param copy Copy
---@return Copy
local function simplified(copy)
  local result = { from = copy.from, to = copy.to, axes = {} }
  for _, axis in ipairs(copy.axes) do
    local outer = result.axes[#result.axes]
    local joins = outer and not (outer.indices or axis.indices) and outer.from == axis.count * axis.from
    if axis.count == 1 then
      result.from = result.from + (axis.indices or { 0 })[1] * axis.from
    elseif joins and outer.to == axis.count * axis.to then
      result.axes[#result.axes] = { count = outer.count * axis.count, from = axis.from, to = axis.to }
    else
      result.axes[#result.axes + 1] = axis
    end
  end
  return result
end

---@param copy Copy
---@return CopyAxis[] loops
---@return number run of elements that lie together on both sides, within those loops
function copies.loops(copy)
  local loops, last = list.flatten({ copy.axes }), copy.axes[#copy.axes]
  local is_run = last and last.from == 1 and last.to == 1 and not last.indices
  return loops, is_run and table.remove(loops).count or 1
end

---@param input Tensor a constant
---@param copy Copy
---@return string elements of the box, in the order of its axes
local function gathered(input, copy)
  local data, size, loops, run = assert(input.buffer.data), types.get(input.type).size, copies.loops(copy)
  local function walk(d, from)
    local axis = loops[d]
    return not axis and data:sub(math.floor(from * size + 1), math.floor((from + run) * size))
      or table.concat(list.times(axis.count, function(at)
        return walk(d + 1, from + (axis.indices and axis.indices[at + 1] or at) * axis.from)
      end))
  end
  return walk(1, copy.from)
end

---@param inputs Tensor[] constants
---@param boxes Copy[]
---@param out Tensor
---@param fill integer
---@return string
local function scattered(inputs, boxes, out, fill)
  local size = types.get(out.type).size
  local elements = list.times(Graph.count(out.shape), function()
    return string.char(fill):rep(size)
  end)
  for index, copy in ipairs(boxes) do
    local data = gathered(inputs[index], copy)
    for at = 0, #data / size - 1 do
      local to, rest = copy.to, at
      for d = #copy.axes, 1, -1 do
        to, rest = to + rest % copy.axes[d].count * copy.axes[d].to, math.floor(rest / copy.axes[d].count)
      end
      elements[to + 1] = data:sub(at * size + 1, (at + 1) * size)
    end
  end
  return table.concat(elements)
end

---@param copy Copy that fills out
---@param count number of the input's elements
---@return integer[]? shape of the input, as a batch of matrices, if the copy transposes each
local function as_transpose(copy, count)
  local axes = copy.axes
  local cols, rows, batch = axes[#axes - 1], axes[#axes], axes[#axes - 2]
  local matrix = cols and rows.count * cols.count
  local fits = cols and #axes <= 3 and cols.from == 1 and rows.from == cols.count and not (rows.indices or cols.indices)
  fits = fits and (not batch or batch.from == matrix and not batch.indices)
  return fits and (batch and batch.count or 1) * matrix == count and { count / matrix, rows.count, cols.count } or nil
end

---Makes out from boxes of the inputs. That takes no layer if the inputs are constants, or if nothing moves.
---@param graph Graph
---@param inputs Tensor[]
---@param boxes Copy[]
---@param out Tensor
---@param fill? integer the byte for what the boxes do not cover
---@return Tensor out
function copies.add(graph, inputs, boxes, out, fill)
  boxes = list.map(boxes, simplified)
  local loops = copies.loops(boxes[1])
  local is_whole = #inputs == 1 and inputs[1].buffer.bytes == out.buffer.bytes
  local transposed = is_whole and not fill and as_transpose(boxes[1], Graph.count(out.shape))
  local is_constant = not list.find(inputs, function(input)
    return not input.buffer.data
  end)
  if is_whole and #loops == 0 then
    out.buffer = inputs[1].buffer
  elseif is_constant and #inputs == 1 and not fill and out.buffer.bytes <= inputs[1].buffer.bytes then
    graph:reserve(out.buffer.bytes)
    out.buffer.data = gathered(inputs[1], boxes[1])
  elseif is_constant and Graph.count(out.shape) <= MOST_GROWN then
    graph:reserve(out.buffer.bytes)
    out.buffer.data = scattered(inputs, boxes, out, fill or 0)
  elseif types.get(out.type).size > 1 and out.type ~= "f32" then
    failure.raise("a tensor of $ would have more than $ elements, which is the limit", out.type, MOST_GROWN)
  elseif transposed then
    graph:add("transpose", {}, { Graph.view(inputs[1], transposed) }, out)
  else
    local layer = graph:add("copy", {}, inputs, out)
    layer.copies, layer.fill = boxes, fill
  end
  return out
end

---@param graph Graph
---@param input Tensor
---@param order integer[] for each dimension of out, that of the input, from 1
---@param make? fun(shape: integer[]): Tensor makes out, if it is not like the input
---@return Tensor
function copies.permute(graph, input, order, make)
  local shape = list.map(order, function(d)
    return input.shape[d]
  end)
  local box = copies.box(shape, shape)
  for d, axis in ipairs(box.axes) do
    axis.from = Graph.count(input.shape, order[d] + 1)
  end
  return copies.add(graph, { input }, { box }, make and make(shape) or Graph.tensor(input, shape))
end

---@param graph Graph
---@param input Tensor of the same rank
---@param shape integer[]
---@return Tensor
function copies.broadcast(graph, input, shape)
  local box = copies.box(shape, input.shape)
  for d, axis in ipairs(box.axes) do
    axis.from = input.shape[d] == 1 and 0 or axis.from
  end
  return copies.add(graph, { input }, { box }, Graph.tensor(input, shape))
end

---Gives each output a buffer that one layer writes, and that is no other output's.
---@param graph Graph
function copies.separate_outputs(graph)
  local uses, taken = graph:uses(), {}
  for index, output in ipairs(graph.outputs) do
    if taken[output.buffer] or not uses[output.buffer].writer then
      graph.outputs[index] = Graph.tensor(output, output.shape)
      local layer = graph:add("copy", {}, { output }, graph.outputs[index])
      layer.copies = { simplified(copies.box(output.shape, output.shape)) }
    end
    taken[output.buffer] = true
  end
end

return copies
