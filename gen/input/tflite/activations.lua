-- The activations. On bytes, each becomes a table of what TensorFlow Lite Micro gives for every input. That library has
-- no uint8, for which the tables are those of TensorFlow Lite.
local Graph = require("gen.model.graph")
local Node = require("gen.input.tflite.node")
local failure = require("gen.base.failure")
local fixed_point = require("gen.model.fixed_point")
local list = require("gen.base.list")
local output_stage = require("templates.problem.output_stage")
local sigmoids = require("gen.input.tflite.sigmoids")
local types = require("gen.lang.types")

local clamp, round = fixed_point.clamp, fixed_point.round

local activations = { operators = {} }

---@param x number
---@return number
local function fl(x)
  return types.round("f32", x)
end

---Takes an input less its zero point, and gives a stored value that may still be out of range.
---@alias Curve fun(x: number): number

---@param scale number
---@return Curve
local function scaling_by(scale)
  local multiplier, shift = output_stage.multiplier_for(math.abs(scale))
  return function(x)
    return (scale < 0 and -1 or 1) * fixed_point.scale(x, multiplier, shift)
  end
end

---@param node Node
---@param a Tensor
---@param out Tensor
---@return Curve
local function relu(node, a, out)
  -- TensorFlow Lite Micro's RELU6 takes it that out is quantised as its input is.
  out = node.given.name == "RELU6" and a.type == "s8" and a or out
  -- Its RELU divides the scales as floats. It lacks the other kinds, for which TensorFlow Lite divides doubles.
  local ratio, min, max = Node.scale(a) / Node.scale(out), Node.limits(node.given.name, out)
  local scale = scaling_by(node.given.name == "RELU" and a.type == "s8" and fl(ratio) or ratio)
  return function(x)
    return clamp(out.zero_point + scale(x), min --[[@as number]], max or math.huge)
  end
end

---@param node Node
---@param a Tensor
---@param out Tensor
---@return Curve
local function leaky_relu(node, a, out)
  local above = scaling_by(fl(Node.scale(a) / Node.scale(out)))
  local below = scaling_by(fl(fl(a.scale * node:option("alpha")) / out.scale))
  return function(x)
    return out.zero_point + (x < 0 and below or above)(x)
  end
end

---@param node Node
---@param a Tensor
---@param out Tensor
---@return Curve
local function sigmoid(node, a, out)
  local is_tanh = node.given.name == "TANH"
  if a.type == "u8" then
    return function(x)
      local logistic = 1 / (1 + math.exp(-fl(Node.scale(a) * x) * (is_tanh and 2 or 1)))
      return out.zero_point + round(fl(fl(is_tanh and 2 * logistic - 1 or logistic) * fl(1 / Node.scale(out))))
    end
  end
  local multiplier, shift = output_stage.multiplier_for(math.min(Node.scale(a), 16))
  shift = shift - 27
  local radius = math.floor(15 * 2 ^ (27 + shift))
  return function(x)
    if math.abs(x) >= radius then
      return x <= -radius and -128 or 127
    end
    local argument = fixed_point.scale(x, multiplier, shift)
    return is_tanh and round(sigmoids.tanh(argument) / 2 ^ 24) or round(sigmoids.logistic(argument) / 2 ^ 23) - 128
  end
end

---x * clamp(x / 3 + 1, 0, 2) / 2, with 15 fraction bits in each factor.
---@param a Tensor
---@param out Tensor
---@return Curve
local function hard_swish(_, a, out)
  local function in_16_bits(scale)
    local multiplier, shift = output_stage.multiplier_for(fl(fl(Node.scale(a) / 128) / scale))
    return math.min(math.floor(multiplier / 2 ^ 16 + 0.5), 2 ^ 15 - 1), shift
  end
  local function saturated(x)
    return clamp(x, -2 ^ 15, 2 ^ 15 - 1)
  end
  local to_out, out_shift = in_16_bits(Node.scale(out))
  local to_thirds, thirds_shift = in_16_bits(3 / 2 ^ 15)
  if out_shift < 0 then
    failure.raise("the scale of its input must be less than 128 times that of its output")
  end
  return function(x)
    local third = math.floor(saturated(128 * x * 2 ^ math.max(-thirds_shift - 1, 0)) * to_thirds / 2 ^ 15 + 0.5)
    third = thirds_shift < 0 and saturated(2 * third) or round(third / 2 ^ thirds_shift)
    local product = math.floor((third + 2 ^ 15) / 2) * math.floor(128 * x * to_out / 2 ^ 15 + 0.5)
    return out.zero_point + round((product - math.fmod(product, 2 ^ 15)) / 2 ^ 15 / 2 ^ out_shift)
  end
end

---@param node Node
---@param a Tensor
---@param out Tensor
---@param curve Curve
---@return Tensor out
local function add_lookup(node, a, out, curve)
  local type = types.get(a.type)
  local entries = list.times(256, function(bits)
    return clamp(curve((bits > type.max and bits - 256 or bits) - a.zero_point), type.min, type.max)
  end)
  return node.graph:add("lookup", Node.quantising({ table = entries }, { out = out }), { a }, out).out
end

for name, curve_for in pairs({
  HARD_SWISH = hard_swish,
  LEAKY_RELU = leaky_relu,
  LOGISTIC = sigmoid,
  RELU = relu,
  RELU6 = relu,
  RELU_0_TO_1 = relu,
  RELU_N1_TO_1 = relu,
  TANH = sigmoid,
}) do
  activations.operators[name] = function(node)
    local a, alpha = node:input(1), name == "LEAKY_RELU" and node:option("alpha") or nil
    local out = node:out(a.shape)
    if alpha and (alpha ~= alpha or math.abs(alpha) == math.huge) then
      failure.raise("alpha is not finite")
    elseif a.type ~= "f32" then
      return add_lookup(node, a, out, curve_for(node, a, out))
    end
    local keys = { kind = curve_for == relu and "clamp" or name:lower(), alpha = alpha }
    keys.min, keys.max = Node.limits(curve_for == relu and name or "NONE", out)
    node.graph:add("activation", keys, { a }, out)
  end
end

---An input of a concatenation, quantised as its output is. Only uint8 models have any that differ.
---@param node Node
---@param a Tensor
---@param out Tensor
---@return Tensor
function activations.rescaled(node, a, out)
  if a.scale == out.scale and a.zero_point == out.zero_point then
    return a
  end
  local scale = fl(Node.scale(a) * fl(1 / Node.scale(out)))
  if scale > 2 ^ 100 then
    failure.raise("the scales of an input and of the output are too far apart")
  end
  return add_lookup(node, a, Graph.tensor(out, a.shape), function(x)
    return out.zero_point + round(fl(fl((x + a.zero_point) * scale) - fl(a.zero_point * scale)))
  end)
end

return activations
