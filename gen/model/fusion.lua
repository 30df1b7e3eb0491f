-- The pass that fuses clamps, tables and residual sums into the layers that make their inputs.
local Graph = require("gen.model.graph")
local fixed_point = require("gen.model.fixed_point")
local list = require("gen.base.list")
local types = require("gen.lang.types")

local MOST_STEPS = 4

local HAS_LIMITS = { conv2d = true, matmul = true, pool2d = true, qadd = true, qmul = true }

---@param layer Layer
---@return { min?: number, max?: number }? limits if it only clamps
local function as_clamp(layer)
  local entries, type = layer.keys.table, types.get(layer.out.type)
  if not entries then
    return layer.keys.kind == "clamp" and layer.keys or nil
  end
  local min, max = entries[type.min % 256 + 1], entries[type.max + 1]
  for value = type.min, type.max do
    if min > max or entries[value % 256 + 1] ~= fixed_point.clamp(value, min, max) then
      return nil
    end
  end
  return { min = min, max = max }
end

---@param keys table<string, any> of the op before a clamp
---@param limits { min?: number, max?: number }
local function tighten(keys, limits)
  local function clamped(own, otherwise)
    return own and fixed_point.clamp(own, limits.min or -math.huge, limits.max or math.huge) or otherwise
  end
  keys.min, keys.max = clamped(keys.min, limits.min), clamped(keys.max, limits.max)
end

---@param layer Layer a sum
---@param position integer of the input that the step takes from the producer
---@return table<string, any> step
local function sum_step(layer, position)
  local keys, other = layer.keys, layer.inputs[3 - position]
  return {
    op = "qadd",
    subtract = keys.subtract,
    min = keys.min,
    max = keys.max,
    b_scale = other.scale,
    b_zero_point = other.zero_point,
    out_scale = keys.out_scale,
    out_zero_point = keys.out_zero_point,
  }
end

---@param producer Layer
---@param layer Layer
---@param position integer of the input that the producer makes
---@return boolean fused
local function fuse(producer, layer, position)
  local steps, input, out = producer.keys.steps or {}, layer.inputs[position], layer.out
  local last, last_op = steps[#steps] or producer.keys, (steps[#steps] or producer).op
  local has_room, limits = producer.weights and #steps < MOST_STEPS, as_clamp(layer)
  if input.scale ~= producer.out.scale or input.zero_point ~= producer.out.zero_point then
    return false
  elseif layer.op == "lookup" and last_op == "lookup" then
    last.table = list.map(last.table, function(value)
      return layer.keys.table[value % 256 + 1]
    end)
    last.out_scale, last.out_zero_point = out.scale, out.zero_point
  elseif limits and HAS_LIMITS[last_op] and out.scale == input.scale and out.zero_point == input.zero_point then
    tighten(last, limits)
  elseif has_room and layer.op == "lookup" then
    steps[#steps + 1] =
      { op = "lookup", table = layer.keys.table, out_scale = out.scale, out_zero_point = out.zero_point }
  elseif
    has_room
    and layer.op == "qadd"
    and not layer.keys.broadcast
    and (position == 1 or not layer.keys.subtract)
  then
    steps[#steps + 1] = sum_step(layer, position)
    table.insert(producer.inputs, layer.inputs[3 - position])
  else
    return false
  end
  producer.keys.steps, producer.out = steps[1] and steps, Graph.view(out, producer.out.shape)
  return true
end

---A fused layer runs in the place of its last part, by when all its inputs are ready.
---@param graph Graph
return function(graph)
  local uses, place_of = graph:uses(), {}
  for index, layer in ipairs(graph.layers) do
    place_of[layer] = index
    local function producer_at(position)
      local use = layer.inputs[position] and uses[layer.inputs[position].buffer]
      return use and use.reads == 1 and use.writer or nil
    end
    local is_second_later = (place_of[producer_at(2) or false] or 0) > (place_of[producer_at(1) or false] or 0)
    for _, position in ipairs(is_second_later and { 2, 1 } or { 1, 2 }) do
      local producer = place_of[layer] and producer_at(position)
      if producer and fuse(producer, layer, position) then
        place_of[producer], place_of[layer], uses[layer.out.buffer].writer = index, nil, producer
      end
    end
  end
  graph.layers = list.filter(graph.layers, function(layer)
    return place_of[layer]
  end)
  table.sort(graph.layers, function(x, y)
    return place_of[x] < place_of[y]
  end)
end
