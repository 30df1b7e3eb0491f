-- A model, in terms that owe nothing to its file's format: layers in the order in which they run, and their tensors.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---The memory of a tensor. Reshaping makes another tensor of the same buffer.
---@class Buffer
---@field name string as the model has it, so it may hold any bytes
---@field bytes number
---@field data? string little-endian, if it is a constant
---@field is_used? boolean if a layer already has it for its weights, so that another makes a copy

---@class Tensor: Flow
---@field name string
---@field shape integer[] row-major and dense
---@field buffer Buffer

---@class Weights
---@field columns string[] for each channel of out, its weights in the order of K
---@field bias number[]
---@field multipliers? number[] these two for bytes
---@field shifts? integer[]

---@class Layer
---@field op string that of a spec's entry, or "activation", or "copy"
---@field keys table<string, any> of that entry, except for those that follow from the tensors' shapes and the weights
---@field inputs Tensor[] in the order of the kernel's parameters
---@field out Tensor
---@field weights? Weights
---@field copies? Copy[] one for each input
---@field fill? integer the byte that a copy leaves in the rest of out
---@field place string in the model's file

---@class Graph
---@field inputs Tensor[]
---@field outputs Tensor[]
---@field layers Layer[]
---@field constant_bytes number
---@field place string of the layers that are added next
local Graph = {}
Graph.__index = Graph

Graph.MOST_CONSTANT_BYTES, Graph.MOST_TENSOR_BYTES, Graph.MOST_RANK = 64 * 2 ^ 20, 256 * 2 ^ 20, 6

---@return Graph
function Graph.new()
  return setmetatable({ inputs = {}, outputs = {}, layers = {}, constant_bytes = 0, place = "" }, Graph)
end

---@param shape number[]
---@param first? integer
---@param last? integer
---@return number elements in those dimensions, or in all
function Graph.count(shape, first, last)
  local count = 1.0
  for d = first or 1, last or #shape do
    count = count * shape[d]
  end
  return count
end

---@param shape number[]
---@return string
function Graph.show(shape)
  return shape[1] and text.join(shape, "x") or "a scalar"
end

---The same elements in another shape.
---@param tensor Tensor
---@param shape integer[]
---@return Tensor
function Graph.view(tensor, shape)
  local type, scale, zero_point = tensor.type, tensor.scale, tensor.zero_point
  return {
    name = tensor.name,
    type = type,
    scale = scale,
    zero_point = zero_point,
    shape = shape,
    buffer = tensor.buffer,
  }
end

---A tensor with a buffer of its own.
---@param like table its name, type and quantisation
---@param shape integer[]
---@return Tensor
function Graph.tensor(like, shape)
  local tensor, bytes = Graph.view(like, shape), Graph.count(shape) * types.get(like.type).size
  if bytes > Graph.MOST_TENSOR_BYTES or #shape > Graph.MOST_RANK then
    local message = "a tensor of $ is past the limits, which are $ bytes and $ dimensions"
    failure.raise(message, Graph.show(shape), Graph.MOST_TENSOR_BYTES, Graph.MOST_RANK)
  end
  tensor.buffer = { name = like.name, bytes = bytes }
  return tensor
end

---Counts constants against their limit, ahead of making them.
---@param bytes number
function Graph:reserve(bytes)
  self.constant_bytes = self.constant_bytes + bytes
  if self.constant_bytes > Graph.MOST_CONSTANT_BYTES then
    failure.raise("the constants come to more than $ bytes, which is the limit", Graph.MOST_CONSTANT_BYTES)
  end
end

---@param op string
---@param keys table<string, any>
---@param inputs Tensor[]
---@param out Tensor
---@return Layer
function Graph:add(op, keys, inputs, out)
  self.layers[#self.layers + 1] = { op = op, keys = keys, inputs = inputs, out = out, place = self.place }
  return self.layers[#self.layers]
end

---@class Uses
---@field writer? Layer
---@field reads integer by layers, and by the caller

---@return table<Buffer, Uses>
function Graph:uses()
  local uses = {}
  local function of(tensor)
    uses[tensor.buffer] = uses[tensor.buffer] or { reads = 0 }
    return uses[tensor.buffer]
  end
  for _, layer in ipairs(self.layers) do
    of(layer.out).writer = layer
  end
  for _, tensor in ipairs(list.flatten({ self.outputs, list.flatten(list.pluck(self.layers, "inputs")) })) do
    of(tensor).reads = of(tensor).reads + 1
  end
  return uses
end

---Removes the layers on which no output depends.
function Graph:remove_unused()
  local needed = {}
  local function need(tensors)
    for _, tensor in ipairs(tensors) do
      needed[tensor.buffer] = true
    end
  end
  need(self.outputs)
  for index = #self.layers, 1, -1 do
    need(needed[self.layers[index].out.buffer] and self.layers[index].inputs or {})
  end
  self.layers = list.filter(self.layers, function(layer)
    return needed[layer.out.buffer]
  end)
end

return Graph
