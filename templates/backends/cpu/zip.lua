-- The shuffle network behind every transpose.
local list = require("gen.base.list")

local zip = {}

---Zips vector i with vector i + n/2, log2(n) times over. Lane l of vector v ends up at position l * n + v:
---
---    a0 a1 a2 a3        a0 c0 a1 c1        a0 b0 c0 d0
---    b0 b1 b2 b3   ->   a2 c2 a3 c3   ->   a1 b1 c1 d1
---    c0 c1 c2 c3        b0 d0 b1 d1        a2 b2 c2 d2
---    d0 d1 d2 d3        b2 d2 b3 d3        a3 b3 c3 d3
---@param k Builder
---@param verb "zip"|"zip_segments"
---@param prefix string of the names of the results
---@param vectors Value[] a power of two of them
---@return Value[]
function zip.network(k, verb, prefix, vectors)
  local half, stage = math.floor(#vectors / 2), 1
  while 2 ^ stage <= #vectors do
    local zipped = {}
    for index = 1, half do
      for _, side in ipairs({ "_low", "_high" }) do
        local name = prefix .. stage .. "_" .. #zipped
        zipped[#zipped + 1] = k:let(name, k:apply(verb .. side, vectors[index], vectors[index + half]))
      end
    end
    vectors, stage = zipped, stage + 1
  end
  return vectors
end

---Runs the network on each `size` vectors in turn, and lists all the first results, then all the second, and so on.
---@param k Builder
---@param verb "zip"|"zip_segments"
---@param prefix string
---@param vectors Value[]
---@param size number
---@return Value[]
local function in_groups(k, verb, prefix, vectors, size)
  size = math.min(size, #vectors)
  local groups = list.times(#vectors / size, function(group)
    local members = list.times(size, function(index)
      return vectors[group * size + index + 1]
    end)
    return zip.network(k, verb, prefix .. (size < #vectors and group .. "_" or ""), members)
  end)
  return list.times(#vectors, function(index)
    return groups[index % #groups + 1][math.floor(index / #groups) + 1]
  end)
end

---The elements of these rows, column by column. It zips the lanes within each segment, and then the segments.
---@param k Builder
---@param prefix string
---@param rows Value[] a power of two of them
---@return Value[]
function zip.interleave(k, prefix, rows)
  local lanes, segment_lanes = k.isa:lanes(rows[1].type), k.isa:segment_lanes(rows[1].type)
  local within_segments = in_groups(k, "zip", prefix .. "x", rows, segment_lanes)
  return in_groups(k, "zip_segments", prefix .. "y", within_segments, lanes / segment_lanes)
end

return zip
