-- The pass that removes channels of bytes which hold the same value for every input, or which nothing reads. Training
-- leaves many such channels in small networks.
local Graph = require("gen.model.graph")
local fixed_point = require("gen.model.fixed_point")
local list = require("gen.base.list")
local types = require("gen.lang.types")

---The channels that stay are a multiple of this many, since a part of a vector costs more than a whole one.
local GRANULE = 8

---The least and the greatest stored value of each channel.
---@class Ranges
---@field low number[]
---@field high number[]

---@param tensor Tensor
---@return integer
local function channels_of(tensor)
  return math.floor(tensor.shape[#tensor.shape] or 1)
end

---@param layer Layer
---@return boolean
local function is_padded(layer)
  return #list.without(layer.keys.padding or {}, { 0 }) > 0
end

---@param layer Layer
---@return number[] weights for each byte, counted from 1, less the zero point
local function weight_values(layer)
  local max = types.get(layer.inputs[1].type).max
  return list.times(256, function(bits)
    return (bits > max and bits - 256 or bits) - (layer.keys.b_zero_point or 0)
  end)
end

---@param layer Layer
---@param value number
---@return number
local function clamped(layer, value)
  local type = types.get(layer.out.type)
  return fixed_point.clamp(value, layer.keys.min or type.min, layer.keys.max or type.max)
end

---@param layer Layer with weights
---@param input Ranges
---@return Ranges
local function weighted_ranges(layer, input)
  local weights, values, zero = assert(layer.weights), weight_values(layer), layer.keys.a_zero_point
  local groups, padded, ranges = layer.keys.groups or 1, is_padded(layer), { low = {}, high = {} }
  local in_group = math.floor(#input.low / groups)
  local lows, highs = {}, {}
  for channel, low in ipairs(input.low) do
    lows[channel] = math.min(low - zero, padded and 0 or math.huge)
    highs[channel] = math.max(input.high[channel] - zero, padded and 0 or -math.huge)
  end
  for at, column in ipairs(weights.columns) do
    local first, low, high =
      math.floor((at - 1) * groups / #weights.columns) * in_group, weights.bias[at], weights.bias[at]
    for p = 0, #column - 1 do
      local weight, channel = values[column:byte(p + 1) + 1], first + p % in_group + 1
      low, high =
        low + weight * (weight < 0 and highs or lows)[channel], high + weight * (weight < 0 and lows or highs)[channel]
    end
    local wraps = low < -2 ^ 31 or high >= 2 ^ 31
    for side, acc in pairs({ low = wraps and -2 ^ 31 or low, high = wraps and 2 ^ 31 - 1 or high }) do
      ranges[side][at] =
        clamped(layer, layer.out.zero_point + fixed_point.scale(acc, weights.multipliers[at], weights.shifts[at]))
    end
  end
  return ranges
end

---@param layer Layer a pool or a lookup
---@param input Ranges
---@return Ranges
local function mapped_ranges(layer, input)
  local ranges, entries = { low = {}, high = {} }, layer.keys.table
  for channel, first in ipairs(input.low) do
    local low, high = math.huge, -math.huge
    for value = first, input.high[channel] do
      local result = entries and entries[value % 256 + 1] or clamped(layer, value)
      low, high = math.min(low, result), math.max(high, result)
    end
    ranges.low[channel], ranges.high[channel] = low, high
  end
  return ranges
end

---@param graph Graph
---@return table<Layer, Ranges> ranges of the first input of each layer of bytes that has weights
local function find_ranges(graph)
  local of_buffer, of_layer = {}, {}
  for _, layer in ipairs(graph.layers) do
    local a = layer.inputs[1]
    local known, type = of_buffer[a.buffer], types.get(a.type)
    known = known and #known.low == channels_of(a) and known or nil
    if layer.weights and not type.float then
      of_layer[layer] = known or { low = {}, high = {} }
      for channel = 1, known and 0 or channels_of(a) do
        of_layer[layer].low[channel], of_layer[layer].high[channel] = type.min, type.max
      end
      of_buffer[layer.out.buffer] = weighted_ranges(layer, of_layer[layer])
    elseif known and (layer.op == "pool2d" or layer.op == "lookup") then
      of_buffer[layer.out.buffer] = mapped_ranges(layer, known)
    end
  end
  return of_layer
end

---The layers that make a tensor, where nothing else reads what they write: some that treat each channel by itself, and
---last the one that makes the channels.
---@param uses table<Buffer, Uses>
---@param tensor Tensor
---@return Layer[]?
local function makers_of(uses, tensor)
  local makers, channels = {}, channels_of(tensor)
  while uses[tensor.buffer].reads == 1 and channels_of(tensor) == channels do
    local layer = uses[tensor.buffer].writer
    local groups = layer and layer.weights and (layer.keys.groups or 1)
    if not layer or channels_of(layer.out) ~= channels then
      return nil
    end
    makers[#makers + 1], tensor = layer, layer.inputs[1]
    if groups == 1 then
      return makers
    elseif not (groups == channels or layer.op == "pool2d" or layer.op == "lookup" or layer.keys.over == "rows") then
      return nil
    end
  end
end

---@param layer Layer
---@param ranges Ranges
---@return boolean[] needed for each channel of its input
local function needed_by(layer, ranges)
  local values, columns, channels, padded = weight_values(layer), layer.weights.columns, #ranges.low, is_padded(layer)
  local function is_read(channel)
    for _, column in ipairs(columns) do
      for at = channel, #column, channels do
        if values[column:byte(at) + 1] ~= 0 then
          return true
        end
      end
    end
    return false
  end
  return list.map(ranges.low, function(low, channel)
    local is_constant = low == ranges.high[channel] and (not padded or low == layer.keys.a_zero_point)
    return not is_constant and is_read(channel)
  end)
end

---@generic T
---@param values T[]
---@param stays boolean[]
---@return T[]
local function those_that_stay(values, stays)
  local kept = {}
  for index, value in ipairs(values) do
    kept[#kept + 1] = stays[index] and value or nil
  end
  return kept
end

---What the channels that go would add to each accumulator moves into the bias.
---@param layer Layer
---@param ranges Ranges
---@param stays boolean[]
local function drop_inputs(layer, ranges, stays)
  local weights, values = assert(layer.weights), weight_values(layer)
  for at, column in ipairs(weights.columns) do
    local kept = {}
    for p = 1, #column do
      local channel = (p - 1) % #stays + 1
      local centred = stays[channel] and 0 or ranges.low[channel] - layer.keys.a_zero_point
      kept[#kept + 1], weights.bias[at] =
        stays[channel] and column:sub(p, p) or nil, weights.bias[at] + centred * values[column:byte(p) + 1]
    end
    weights.columns[at] = table.concat(kept)
  end
end

---@param tensor Tensor
---@param channels integer
---@return Tensor
local function narrowed(tensor, channels)
  local shape = list.flatten({ tensor.shape })
  shape[#shape] = channels
  tensor.buffer.bytes = Graph.count(shape)
  return Graph.view(tensor, shape)
end

---@param layer Layer
---@param ranges Ranges
---@param makers Layer[]
local function remove_before(layer, ranges, makers)
  local stays = needed_by(layer, ranges)
  local count = #those_that_stay(stays, stays)
  for channel = 1, #stays do
    if not stays[channel] and (count == 0 or count % GRANULE ~= 0) then
      stays[channel], count = true, count + 1
    end
  end
  if count == #stays then
    return
  end
  drop_inputs(layer, ranges, stays)
  for _, maker in ipairs(makers) do
    layer.inputs[1], maker.out = narrowed(layer.inputs[1], count), narrowed(maker.out, count)
    for field, values in pairs(maker.weights or {}) do
      maker.weights[field] = those_that_stay(values, stays)
    end
    maker.keys.groups, layer = maker ~= makers[#makers] and maker.weights and count or maker.keys.groups, maker
  end
end

---Goes backwards, because a layer that loses outputs may then read fewer of its inputs.
---@param graph Graph
return function(graph)
  local uses, ranges = graph:uses(), find_ranges(graph)
  for index = #graph.layers, 1, -1 do
    local layer = graph.layers[index]
    local makers = ranges[layer] and (layer.keys.groups or 1) == 1 and makers_of(uses, layer.inputs[1])
    if makers then
      remove_before(layer, ranges[layer], makers)
    end
  end
end
