-- The operators that work element by element or along rows. On the integers of shapes, they are folded.
local Graph = require("gen.model.graph")
local Node = require("gen.input.tflite.node")
local binary = require("gen.lang.binary")
local copies = require("gen.model.copies")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local types = require("gen.lang.types")

local operators = {}

---@param node Node
---@param shape integer[]
---@param numbers number[]
local function give_integers(node, shape, numbers)
  local out = node:out(shape, (node.given.outputs[1] or {}).type == "s64" and "s64" or "s32")
  for _, number in ipairs(numbers) do
    if math.abs(number) >= 2 ^ 31 then
      failure.raise("the arithmetic of a shape comes to 2^31 or more")
    end
  end
  node.graph:reserve(out.buffer.bytes)
  out.buffer.data = binary.encode(out.type, numbers)
end

---@param node Node
function operators.SHAPE(node)
  give_integers(node, { #node:input(1).shape }, node:input(1).shape)
end

---@param node Node
function operators.CAST(node)
  give_integers(node, node:input(1).shape, node:integers(1, "the input"))
end

---@param node Node
function operators.REDUCE_PROD(node)
  node:input(1, 1)
  give_integers(node, node:option("keep_dims") ~= 0 and { 1 } or {}, { Graph.count(node:integers(1, "the input")) })
end

---@param node Node
---@param shape integer[]
local function fold_binary(node, shape)
  local x, y, name = node:integers(1, "an input"), node:integers(2, "an input"), node.given.name
  if #shape > 1 or #x * #y == 0 then
    failure.raise("arithmetic on integers is supported only for the vectors of a shape")
  end
  give_integers(
    node,
    shape,
    list.times(Graph.count(shape), function(at)
      local first, second = (x[at + 1] or x[1]) + 0.0, y[at + 1] or y[1]
      return name == "MUL" and first * second or first + (name == "SUB" and -second or second)
    end)
  )
end

---How a kernel can broadcast b, if out is cut into rows before some dimension.
---@param b integer[]
---@param shape integer[]
---@return string? broadcast
---@return number? cols
local function broadcast_of(b, shape)
  for d = #shape + 1, 1, -1 do
    local rows, cols = Graph.count(shape, 1, d - 1), Graph.count(shape, d)
    local own_rows, own_cols = Graph.count(b, 1, d - 1), Graph.count(b, d)
    local kind = own_rows == 1 and own_cols == cols and "row" or own_rows == rows and own_cols == 1 and "column"
    if kind and rows > 1 and cols > 1 then
      return kind, cols
    end
  end
  return Graph.count(b) == 1 and "scalar" or nil
end

---@param node Node
local function binary_operator(node)
  local a, b, name, graph = node:input(1), node:input(2), node.given.name, node.graph
  local shape = Node.broadcast_shape(a.shape, b.shape)
  if a.type ~= b.type then
    failure.raise("its inputs are $ and $, and must be the same", a.type, b.type)
  elseif a.type == "s32" or a.type == "s64" then
    fold_binary(node, shape)
    return
  end
  local out, count = node:out(shape), Graph.count(shape)
  if name ~= "SUB" and Graph.count(a.shape) < Graph.count(b.shape) then
    a, b = b, a
  end
  a, b = copies.broadcast(graph, Node.in_rank(a, #shape), shape), Node.in_rank(b, #shape)
  local keys = Node.quantising({}, { a = a, b = b, out = out })
  if Graph.count(b.shape) < count then
    local broadcast, cols = broadcast_of(b.shape, shape)
    keys.broadcast = broadcast
    a, b =
      cols and Graph.view(a, { count / cols, cols }) or a, keys.broadcast and b or copies.broadcast(graph, b, shape)
  end
  if name ~= "MUL" or a.type ~= "f32" then
    keys.subtract, keys.rounding = name == "SUB" or nil, name == "MUL" and "double" or nil
    graph:add(name == "MUL" and "qmul" or "qadd", node:clamping(keys, out), { a, b }, out)
    return
  end
  local clamp = node:clamping({ kind = "clamp" }, out)
  local product = graph:add("mul", keys, { a, b }, clamp.min and Graph.tensor(out, shape) or out).out
  if clamp.min then
    graph:add("activation", clamp, { product }, out)
  end
end

operators.ADD, operators.SUB, operators.MUL = binary_operator, binary_operator, binary_operator

---@param node Node
function operators.MEAN(node)
  local a, is_reduced, order, shape = node:input(1), {}, {}, {}
  for _, axis in ipairs(node:integers(2, "the axes")) do
    is_reduced[Node.axis(axis, #a.shape)] = true
  end
  local reduced, count, cols, is_scattered = {}, 1, 1, false
  for d, length in ipairs(a.shape) do
    table.insert(is_reduced[d] and reduced or order, d)
    shape[#shape + 1] = not is_reduced[d] and length or node:option("keep_dims") ~= 0 and 1 or nil
    is_scattered = is_scattered or is_reduced[d] and length > 1 and cols > 1
    count, cols = count * (is_reduced[d] and length or 1), cols * (not is_reduced[d] and count > 1 and length or 1)
  end
  if is_scattered then
    a, cols = copies.permute(node.graph, a, list.flatten({ order, reduced })), 1
  end
  local out, batch = node:out(shape), Graph.count(a.shape) / count / cols
  local keys = Node.quantising({ over = cols > 1 and "rows" or "cols" }, { a = a, out = out })
  node.graph:add("reduce", keys, { Graph.view(a, cols > 1 and { batch, count, cols } or { 1, batch, count }) }, out)
end

---@param node Node
function operators.SOFTMAX(node)
  local a = node:input(1)
  local out = node:out(a.shape)
  if out.zero_point and (out.zero_point ~= types.get(out.type).min or math.abs(256 * Node.scale(out) - 1) > 0.001) then
    failure.raise("its output must have the scale 1/256 and the zero point $", types.get(out.type).min)
  end
  node.graph:add("softmax", Node.quantising({ beta = node:option("beta") }, { a = a }), { a }, out)
end

---@param node Node
function operators.QUANTIZE(node)
  local a, type = node:input(1), (node.given.outputs[1] or {}).type
  local out = node:out(a.shape, type == "u8" and type or "s8")
  node.graph:add("convert", Node.quantising({ out_type = out.type }, { a = a, out = out }), { a }, out)
end

---Converters store the weights of a float model in 16 bits behind this operator.
---@param node Node
function operators.DEQUANTIZE(node)
  local a = node:input(1)
  local out = node:out(a.shape, "f32")
  if a.type == "f32" then
    failure.raise("its input is f32 already")
  elseif a.type == "f16" then
    node.graph:reserve(out.buffer.bytes)
    out.buffer.data = binary.encode("f32", binary.decode("f16", node:constant(1, "an input of float16")))
  else
    node.graph:add("convert", Node.quantising({ out_type = "f32" }, { a = a }), { a }, out)
  end
end

return operators
