-- The operators that multiply matrices, and the pools, which share their windows.
local Graph = require("gen.model.graph")
local Node = require("gen.input.tflite.node")
local binary = require("gen.lang.binary")
local copies = require("gen.model.copies")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local output_stage = require("templates.problem.output_stage")
local types = require("gen.lang.types")

local operators = {}

---@param node Node
---@param a Tensor
---@param taps integer[]
---@param dilations integer[]
---@return table<string, any> keys
---@return integer[] shape of out, without its channels
local function read_windows(node, a, taps, dilations)
  local keys, shape =
    { stride = { node:option("stride_h"), node:option("stride_w") }, dilation = dilations }, { a.shape[1] }
  local is_same, padding = node:option("padding") == 0, {}
  for d, side in ipairs({ "height", "width" }) do
    local size, stride, span = a.shape[d + 1], keys.stride[d], (taps[d] - 1.0) * dilations[d] + 1
    if math.min(stride, dilations[d], taps[d]) < 1 then
      local message = "along the $, the stride is $, the dilation $ and the window $; each must be at least 1"
      failure.raise(message, side, stride, dilations[d], taps[d])
    end
    shape[d + 1] = math.ceil((is_same and size or size - span + 1) / stride)
    local total = math.max((shape[d + 1] - 1) * stride + span - size, 0)
    padding[2 * d - 1], padding[2 * d] = math.floor(total / 2), math.ceil(total / 2)
  end
  keys.padding = padding
  return keys, shape
end

---@param node Node
---@param columns integer
---@return number[] scales of the second input, one for each column
local function weight_scales(node, columns)
  local quantization = (node.given.inputs[2] --[[@as Declared]]).quantization
  local scales = quantization and quantization:numbers("scale", columns) or {}
  if #scales ~= 1 and #scales ~= columns then
    failure.raise("the weights have $ scales, and need 1 or $", #scales, columns)
  end
  for _, scale in ipairs(scales) do
    if not (scale >= 0 and scale < math.huge) then
      failure.raise("a scale of the weights is negative or not finite")
    end
  end
  return scales
end

---TensorFlow Lite multiplies the scales in doubles for a convolution of int8, and for scales that go by the channel.
---Otherwise it rounds their product to a float.
---@param node Node
---@param a Tensor
---@param out Tensor
---@param columns integer
---@return number[] multipliers
---@return integer[] shifts
local function output_stage_of(node, a, out, columns)
  local scales, multipliers, shifts = weight_scales(node, columns), {}, {}
  local is_rounded = #scales == 1 and not (a.type == "s8" and node.given.name:find("CONV"))
  for column = 1, columns do
    local product = Node.scale(a) * (scales[column] or scales[1])
    product = is_rounded and types.round("f32", product) or product
    multipliers[column], shifts[column] = output_stage.multiplier_for(product / Node.scale(out))
  end
  return multipliers, shifts
end

---@param node Node
---@param keys table<string, any>
---@param a Tensor
---@param b Tensor
---@param out Tensor
local function add_zero_points(node, keys, a, b, out)
  if b.type ~= a.type then
    failure.raise("it multiplies $ by $, and those must be the same", a.type, b.type)
  end
  -- TensorFlow Lite Micro takes the zero point of a convolution's int8 weights for 0, whatever the file says.
  keys.b_zero_point = not (b.type == "s8" and node.given.name:find("CONV")) and b.zero_point or nil
  keys.a_zero_point = a.zero_point
  Node.quantising(keys, { out = out })
end

---@param node Node
---@param op string
---@param keys table<string, any>
---@param tensors { a: Tensor, b: Tensor, out: Tensor } b is a constant, whose first dimension counts out's channels
local function add_weighted(node, op, keys, tensors)
  local a, b, out = tensors.a, tensors.b, tensors.out
  local data = b.buffer.data or failure.raise("the weights must be a constant") --[[@as string]]
  local count = b.shape[1]
  local length, bias_type = math.floor(#data / count), a.type == "f32" and "f32" or "s32"
  add_zero_points(node, keys, a, b, out)
  node.graph:reserve(4 * count + (b.buffer.is_used and #data or 0))
  b.buffer.is_used = true
  local bias = node.given.inputs[3] and node:constant(3, "the bias") or ("\0"):rep(4 * count)
  if node.given.inputs[3] and (node:input(3).type ~= bias_type or #bias ~= 4 * count) then
    failure.raise(
      "the bias must be $ of $, and is $ of $",
      count,
      bias_type,
      Graph.show(node:input(3).shape),
      node:input(3).type
    )
  end
  local weights = { bias = binary.decode(bias_type, bias) }
  weights.columns = list.times(count, function(column)
    return data:sub(column * length + 1, (column + 1) * length)
  end)
  if a.type ~= "f32" then
    weights.multipliers, weights.shifts = output_stage_of(node, a, out, count)
  end
  node.graph:add(op, keys, { a }, out).weights = weights
end

---@param node Node
---@param b Tensor outputs x height x width x the channels of a group
local function convolution(node, b)
  local a, taps = node:input(1, 4), { b.shape[2], b.shape[3] }
  local keys, shape = read_windows(node, a, taps, { node:option("dilation_h"), node:option("dilation_w") })
  keys.filter, keys.groups, shape[4] = taps, a.shape[4] / b.shape[4], b.shape[1]
  if keys.groups % 1 ~= 0 or shape[4] % keys.groups ~= 0 then
    failure.raise("the weights ($) do not fit the input ($)", Graph.show(node:input(2).shape), Graph.show(a.shape))
  end
  local out = node:out(shape)
  add_weighted(node, "conv2d", node:clamping(keys, out), { a = a, b = b, out = out })
end

---@param node Node
function operators.CONV_2D(node)
  convolution(node, node:input(2, 4))
end

---The shapes give the depth multiplier, whatever the options say.
---@param node Node
function operators.DEPTHWISE_CONV_2D(node)
  if node:input(2, 4).shape[1] ~= 1 then
    failure.raise("the weights are $, and their first dimension must be 1", Graph.show(node:input(2).shape))
  end
  convolution(node, copies.permute(node.graph, node:input(2), { 4, 2, 3, 1 }))
end

---@param node Node
---@param keys table<string, any>
---@param a Tensor these two as batch x rows x cols
---@param b Tensor
---@param out Tensor
local function add_matmul(node, keys, a, b, out)
  add_zero_points(node, keys, a, b, out)
  if a.type ~= "f32" then
    local multipliers, shifts = output_stage_of(node, a, out, 1)
    keys.multiplier, keys.shift = multipliers[1], shifts[1]
  end
  node.graph:add("matmul", keys, { a, b }, out)
end

---@param node Node
function operators.FULLY_CONNECTED(node)
  local a, b = node:input(1), node:input(2, 2)
  local rows, keeps = Graph.count(a.shape) / b.shape[2], node:option("keep_num_dims") ~= 0
  if rows % 1 ~= 0 or keeps and a.shape[#a.shape] ~= b.shape[2] then
    failure.raise("the weights ($) do not fit the input ($)", Graph.show(b.shape), Graph.show(a.shape))
  end
  local shape = keeps and list.flatten({ a.shape }) or { rows, 0 }
  shape[#shape] = b.shape[1]
  local out = node:out(shape)
  local keys = node:clamping({ transpose_b = true }, out)
  if b.buffer.data or node.given.inputs[3] then
    add_weighted(node, "matmul", keys, { a = Graph.view(a, { rows, b.shape[2] }), b = b, out = out })
    return
  end
  add_matmul(node, keys, Graph.view(a, { 1, rows, b.shape[2] }), Graph.view(b, { 1, b.shape[1], b.shape[2] }), out)
end

---@param node Node
function operators.BATCH_MATMUL(node)
  local a, b, graph = node:input(1), node:input(2), node.graph
  local keys = { transpose_a = node:option("adj_x") ~= 0, transpose_b = node:option("adj_y") ~= 0 }
  local function sides(x, is_transposed)
    local rows, cols = x.shape[#x.shape - 1] or failure.raise("an input has fewer than 2 dimensions"), x.shape[#x.shape]
    return is_transposed and cols or rows, is_transposed and rows or cols
  end
  local m, k = sides(a, keys.transpose_a)
  local depth, n = sides(b, keys.transpose_b)
  if depth ~= k then
    failure.raise("the inputs ($ and $) do not fit each other", Graph.show(a.shape), Graph.show(b.shape))
  end
  local shape = Node.broadcast_shape(a.shape, b.shape, 2)
  local batch, out = Graph.count(shape), node:out(list.flatten({ shape, { m, n } }))
  local function matrices(x)
    local own = { x.shape[#x.shape - 1], x.shape[#x.shape] }
    local whole = list.flatten({ shape, own })
    return Graph.view(copies.broadcast(graph, Node.in_rank(x, #whole), whole), { batch, own[1], own[2] })
  end
  if not (b.buffer.data and Graph.count(b.shape) == k * n) then
    add_matmul(node, keys, matrices(a), matrices(b), out)
    return
  end
  a = keys.transpose_a and copies.permute(graph, matrices(a), { 1, 3, 2 }) or a
  b = keys.transpose_b and Graph.view(b, { n, k }) or copies.permute(graph, Graph.view(b, { k, n }), { 2, 1 })
  add_weighted(node, "matmul", { transpose_b = true }, { a = Graph.view(a, { batch * m, k }), b = b, out = out })
end

---@param node Node
local function pool(node)
  local a, taps = node:input(1, 4), { node:option("filter_h"), node:option("filter_w") }
  local keys, shape = read_windows(node, a, taps, { 1, 1 })
  keys.window, keys.average, shape[4] = taps, node.given.name == "AVERAGE_POOL_2D", a.shape[4]
  local out = node:out(shape)
  node.graph:add("pool2d", node:clamping(keys, out), { a }, out)
end

operators.AVERAGE_POOL_2D, operators.MAX_POOL_2D = pool, pool

return operators
