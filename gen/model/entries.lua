-- The fixed-shape function of a layer. It is read from an entry, just as a spec's is.
local Graph = require("gen.model.graph")
local Entry = require("gen.input.entry")
local activation = require("templates.ops.activation")
local list = require("gen.base.list")
local spec = require("gen.input.spec")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")

local entries = {}

---@param layer Layer
---@return table<string, any> keys that the shapes give
local function sizes_of(layer)
  local a, op = layer.inputs[1].shape, layer.op
  if op == "conv2d" or op == "pool2d" then
    local outputs = layer.weights and #layer.weights.columns
    return { batch = a[1], height = a[2], width = a[3], channels = a[4], outputs = outputs }
  elseif op == "matmul" and layer.weights then
    return { m = a[1], k = a[2], n = #layer.weights.columns, packed = true, workspace = true }
  elseif op == "matmul" then
    local m, k = a[layer.keys.transpose_a and 3 or 2], a[layer.keys.transpose_a and 2 or 3]
    return { batch = a[1], m = m, k = k, n = Graph.count(layer.inputs[2].shape, 2) / k, workspace = true }
  elseif op == "reduce" or op == "transpose" then
    return { batch = a[1], rows = a[2], cols = a[3] }
  end
  return { rows = Graph.count(a, 1, #a - 1), cols = a[#a] or 1 }
end

---@param layer Layer
---@return table<string, any>
local function entry_of(layer)
  local entry, weights = sizes_of(layer), layer.weights
  for key, given in pairs(layer.keys) do
    entry[key] = given
  end
  entry.type, entry.op, entry.bias = layer.inputs[1].type, layer.op, weights and true
  entry.flush = entry.type == "f32" and (layer.op == "matmul" or layer.op == "conv2d") or nil
  if weights and weights.shifts then
    entry.per_column = #list.unique(weights.multipliers) + #list.unique(weights.shifts) > 2
    entry.multiplier, entry.shift =
      not entry.per_column and weights.multipliers[1] or nil, not entry.per_column and weights.shifts[1] or nil
    entry.out_scale = entry.steps and entry.out_scale -- only a step reads it, and it would keep like layers apart
  end
  return entry
end

---@param value any
---@return string
local function spelled(value)
  if type(value) ~= "table" then
    return type(value) == "number" and text.number(value) or tostring(value)
  end
  return "{"
    .. text.join(list.map(list.sorted_keys(value), function(key)
      return spelled(key) .. "=" .. spelled(value[key])
    end))
    .. "}"
end

---@param layer Layer
---@param symbol string
---@return FixedFunction
---@return string likeness which is the same for layers that can share their kernels
function entries.read(layer, symbol)
  local given = entry_of(layer)
  local fixed = Entry.read(layer.place, given, function(entry)
    return spec.read_function(entry, { name = symbol, symbol = symbol }, { activation })
  end)
  local least_shift = given.per_column and math.huge or nil
  for _, shift in ipairs(least_shift and layer.weights.shifts or {}) do
    least_shift = math.min(least_shift, shift)
  end
  fixed.place, fixed.is_layer = layer.place, true
  if least_shift then
    local stage = assert(fixed.matmul.stage)
    stage.shifts_left, stage.has_inline_shifts = least_shift < 0, least_shift >= thresholds.LEAST_INLINE_SHIFT
    given.shifts = { stage.shifts_left, stage.has_inline_shifts }
  end
  fixed.weights = fixed.weights and { fixed.weights[1] }
  return fixed, spelled(given)
end

return entries
