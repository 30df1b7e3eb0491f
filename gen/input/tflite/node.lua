-- One operator of a .tflite file while it is turned into layers. Each tensor and option is checked as it is read.
local Entry = require("gen.input.entry")
local FlatTable = require("gen.input.tflite.flatbuffer")
local Graph = require("gen.model.graph")
local binary = require("gen.lang.binary")
local failure = require("gen.base.failure")
local fixed_point = require("gen.model.fixed_point")
local list = require("gen.base.list")
local schema = require("gen.input.tflite.schema")
local types = require("gen.lang.types")

local MOST_INTEGERS = 2 ^ 16

---The real limits of each activation that is a clamp.
local LIMITS = { NONE = {}, RELU = { 0 }, RELU6 = { 0, 6 }, RELU_N1_TO_1 = { -1, 1 }, RELU_0_TO_1 = { 0, 1 } }

---@class Node
---@field graph Graph
---@field bytes string of the file
---@field made table<Declared, Tensor> so far
---@field given DeclaredNode
local Node = {}
Node.__index = Node

---@param declared Declared
---@return table like its name, type and quantisation
function Node.flow_of(declared)
  local type, given = types.get(declared.type), declared.quantization
  local flow = { name = declared.name, type = declared.type }
  local function first(field, of)
    local at, count = assert(given):vector(field, types.get(of).size)
    return count > 0 and binary.read(of, assert(given).bytes, at) or nil
  end
  if type.size == 1 then
    local scale = given and first("scale", "f32") or 0
    flow.scale = scale > 0 and scale < math.huge and scale or nil
    flow.zero_point = given and first("zero_point", "s64") or 0
    if flow.zero_point < type.min or flow.zero_point > type.max then
      failure.raise(
        "$ has the zero point $, which no $ holds",
        Entry.show(flow.name),
        flow.zero_point,
        declared.type_name
      )
    end
  end
  return flow
end

---@param declared Declared
---@param shape integer[]
---@return Tensor
function Node.tensor_for(declared, shape)
  local least = (declared.type == "s32" or declared.type == "s64") and 0 or 1
  for _, length in ipairs(shape) do
    if length < least then
      failure.raise("$ would have the shape $, which holds nothing", Entry.show(declared.name), Graph.show(shape))
    end
  end
  return Graph.tensor(Node.flow_of(declared), shape)
end

---@param declared Declared
---@return Tensor
function Node:tensor(declared)
  if self.made[declared] then
    return self.made[declared]
  end
  local tensor, data = Node.tensor_for(declared, declared.shape), declared.data or { at = 0, size = 0 }
  if data.size == 0 and tensor.buffer.bytes > 0 then
    failure.raise("$ has no data, and is neither an input nor an earlier node's output", Entry.show(declared.name))
  elseif data.size < tensor.buffer.bytes then
    failure.raise("$ has $ bytes of data, and needs $", Entry.show(declared.name), data.size, tensor.buffer.bytes)
  end
  self.graph:reserve(tensor.buffer.bytes)
  tensor.buffer.data, self.made[declared] = FlatTable.slice(self.bytes, data.at, tensor.buffer.bytes), tensor
  return tensor
end

---@param position integer from 1
---@param rank? integer that it must have
---@return Tensor
function Node:input(position, rank)
  local declared = self.given.inputs[position] or failure.raise("input $ is missing", position - 1)
  local tensor = self:tensor(declared --[[@as Declared]])
  if #tensor.shape ~= (rank or #tensor.shape) then
    failure.raise("input $ is $, and must have $ dimensions", position - 1, Graph.show(tensor.shape), rank or 0)
  end
  return tensor
end

---@param position integer
---@param what string
---@return string
function Node:constant(position, what)
  return self:input(position).buffer.data or failure.raise("$ must be a constant", what) --[[@as string]]
end

---@param position integer
---@param what string
---@param count? integer that there must be
---@return integer[]
function Node:integers(position, what, count)
  local tensor, data = self:input(position), self:constant(position, what)
  local given = Graph.count(tensor.shape)
  if tensor.type ~= "s32" and tensor.type ~= "s64" or given ~= (count or math.min(given, MOST_INTEGERS)) then
    failure.raise(
      "$ must be $ integers, and is $ of $",
      what,
      count or ("at most " .. math.floor(MOST_INTEGERS)),
      given,
      tensor.type
    )
  end
  return binary.decode(tensor.type, data)
end

---@param name string
---@return number
function Node:option(name)
  return self.given.options and self.given.options:number(name) or schema.OPTIONS[self.given.name][name][3] or 0
end

---@param given number negative ones count from the end
---@param rank integer
---@return integer dimension from 1
function Node.axis(given, rank)
  if given < -rank or given >= rank then
    failure.raise("axis $ is not one of $ dimensions", given, rank)
  end
  return math.floor(given % rank) + 1
end

---@param tensor Tensor
---@param rank integer
---@return Tensor view with leading dimensions of 1
function Node.in_rank(tensor, rank)
  return Graph.view(
    tensor,
    list.times(rank, function(d)
      return tensor.shape[d + 1 - rank + #tensor.shape] or 1
    end)
  )
end

---@param x integer[]
---@param y integer[]
---@param skipped? integer last dimensions that are left out
---@return integer[]
function Node.broadcast_shape(x, y, skipped)
  local rank = math.max(#x, #y)
  return list.times(rank - (skipped or 0), function(d)
    local first, second = x[d + 1 - rank + #x] or 1, y[d + 1 - rank + #y] or 1
    if first ~= second and math.min(first, second) ~= 1 then
      failure.raise("the inputs ($ and $) do not broadcast", Graph.show(x), Graph.show(y))
    end
    return math.max(first, second)
  end)
end

---Makes an output, for the shape that the operator gives it.
---@param shape integer[]
---@param type? string that it must have; that of the first input by default
---@param position? integer
---@return Tensor
function Node:out(shape, type, position)
  local declared = self.given.outputs[position or 1] or failure.raise("it has no output") --[[@as Declared]]
  local is_binding = not declared.is_dynamic and #declared.shape > 0
  type = type or self:input(1).type
  if self.made[declared] then
    failure.raise("$ is written a second time", Entry.show(declared.name))
  elseif declared.type ~= type then
    failure.raise("its output is $, and must be $", declared.type, type)
  elseif is_binding and Graph.count(declared.shape) ~= Graph.count(shape) then
    failure.raise("its output is declared as $, but comes to $", Graph.show(declared.shape), Graph.show(shape))
  end
  local tensor = Node.tensor_for(declared, shape)
  -- Later nodes see the declared shape, as in TensorFlow Lite Micro, and whichever buffer the tensor ends up with.
  local seen = { shape = is_binding and Node.tensor_for(declared, declared.shape).shape or shape }
  self.made[declared] = setmetatable(seen, { __index = tensor })
  return tensor
end

---@param tensor Tensor of bytes
---@return number
function Node.scale(tensor)
  return tensor.scale or failure.raise("$ needs a positive, finite scale", Entry.show(tensor.name)) --[[@as number]]
end

---The stored values at which an activation clamps.
---@param name string
---@param out Tensor
---@return number? min
---@return number? max
function Node.limits(name, out)
  local type = types.get(out.type)
  local limits = list.map(LIMITS[name], function(real)
    return type.float and real
      or fixed_point.clamp(
        out.zero_point + fixed_point.round(types.round("f32", real / Node.scale(out))),
        type.min,
        type.max
      )
  end)
  return limits[1], limits[2]
end

---Adds the limits of the operator's fused activation to a layer's keys.
---@param keys table<string, any>
---@param out Tensor
---@return table<string, any> keys
function Node:clamping(keys, out)
  keys.min, keys.max = Node.limits(schema.activation_name(self:option("activation")), out)
  return keys
end

---Adds the scales and zero points of those tensors that are bytes.
---@param keys table<string, any>
---@param tensors table<string, Tensor>
---@return table<string, any> keys
function Node.quantising(keys, tensors)
  for _, name in ipairs(list.sorted_keys(tensors)) do
    local tensor = tensors[name]
    keys[name .. "_scale"], keys[name .. "_zero_point"] = tensor.zero_point and Node.scale(tensor), tensor.zero_point
  end
  return keys
end

return Node
