-- Packs a layer's weights while generating, as tw_pack_weight_matrix would at run time.
local list = require("gen.base.list")
local size = require("gen.lang.size")
local thresholds = require("templates.thresholds")

local packing = {}

local FLIPPED = {}
for byte = 0, 255 do
  FLIPPED[string.char(byte)] = string.char((byte + 128) % 256)
end

---One column as the microkernel goes through it: each run padded to whole groups, and then the passes for a zero point.
---@param layout WeightsLayout
---@param column string
---@return string
local function along_k(layout, column)
  local run = math.floor((layout.run or layout.k) * layout.element)
  local padding = ("\0"):rep(size.round_up(run, layout.depth * layout.element) - run)
  local flips = layout.flips or layout.run and layout.is_unsigned
  local extra = ((layout.is_unsigned and 128 or 0) - layout.b_zero) / math.max(layout.passes - 1, 1)
  local runs = list.times(#column / run, function(at)
    return column:sub(at * run + 1, (at + 1) * run)
  end)
  local own = table.concat(list.map(runs, function(bytes)
    return (flips and bytes:gsub(".", FLIPPED) or bytes) .. padding
  end))
  return own .. (string.char(math.floor(extra % 256)):rep(run) .. padding):rep(#runs * (layout.passes - 1))
end

---@param layout WeightsLayout
---@param weights Weights
---@return string
function packing.panels(layout, weights)
  local group, nr, panels = layout.depth * layout.element, layout.nr, {}
  local nothing = ("\0"):rep(#along_k(layout, weights.columns[1]))
  for first = 0, layout.n - 1, layout.group_cols do
    for j = 0, layout.group_cols - 1, nr do
      local columns, groups =
        list.times(nr, function(at)
          return j + at < layout.group_cols and along_k(layout, weights.columns[first + j + at + 1]) or nothing
        end), {}
      for at = 1, #nothing, group do
        for _, column in ipairs(columns) do
          groups[#groups + 1] = column:sub(at, at + group - 1)
        end
      end
      panels[#panels + 1] = table.concat(groups)
    end
  end
  return table.concat(panels) .. ("\0"):rep(layout.is_overread and thresholds.WIDEST_VECTOR or 0)
end

---@param layout WeightsLayout
---@param weights Weights
---@return number[] bias with the terms of A's zero point
function packing.bias(layout, weights)
  local signed_from = layout.is_unsigned and 256 or 128
  return layout.a_zero == 0 and weights.bias
    or list.map(weights.columns, function(column, at)
      local sum = -#column * layout.b_zero
      for p = 1, #column do
        local byte = column:byte(p)
        sum = sum + (byte >= signed_from and byte - 256 or byte)
      end
      return weights.bias[at] - layout.a_zero * sum
    end)
end

return packing
