-- The pass that folds a layer of padding into the windows that read it.
local Graph = require("gen.model.graph")
local list = require("gen.base.list")
local types = require("gen.lang.types")

---@param pad Layer
---@param padded Tensor as the windows see it
---@return integer[]? amounts at the top, bottom, left and right, if there is no other padding
local function margins_of(pad, padded)
  local inner, outer = pad.inputs[1].shape, padded.shape
  if #inner ~= 4 or Graph.show(pad.out.shape) ~= Graph.show(outer) or inner[1] ~= outer[1] or inner[4] ~= outer[4] then
    return nil
  end
  local pixels = pad.copies[1].to / outer[4]
  local top, left = math.floor(pixels / outer[3]), pixels % outer[3]
  return { top, outer[2] - inner[2] - top, left, outer[3] - inner[3] - left }
end

---A convolution pads with the zero point. A maximum leaves its padding out, which is the same as padding with the least
---value, as long as every window reaches the image.
---@param layer Layer
---@param fill integer
---@param padding integer[]
---@return boolean
local function pads_alike(layer, fill, padding)
  local a, window = layer.inputs[1], layer.keys.window
  if layer.op == "conv2d" then
    return fill == (a.zero_point or 0) % 256
  end
  local reaches = math.max(padding[1], padding[2]) < window[1] and math.max(padding[3], padding[4]) < window[2]
  return reaches and not layer.keys.average and a.zero_point ~= nil and fill == types.get(a.type).min % 256
end

---@param graph Graph
return function(graph)
  local uses = graph:uses()
  for _, layer in ipairs(graph.layers) do
    local a = layer.inputs[1]
    local pad = layer.keys.padding and uses[a.buffer].writer
    local margins = pad and pad.fill and margins_of(pad, a)
    local padding = margins
      and list.map(margins, function(amount, side)
        return amount + layer.keys.padding[side]
      end)
    if pad and padding and pads_alike(layer, pad.fill, padding) then
      layer.keys.padding, layer.inputs[1] = padding, Graph.view(a, pad.inputs[1].shape)
      layer.inputs[1].buffer = pad.inputs[1].buffer
    end
  end
  graph:remove_unused()
end
