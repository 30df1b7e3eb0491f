-- Tries other tiles for one of the spec's matmuls.
local Catalog = require("gen.emit.catalog")
local failure = require("gen.base.failure")
local ffi = require("ffi")
local kernels = require("gen.emit.fixed.kernels")
local list = require("gen.base.list")
local records = require("gen.emit.fixed.records")
local size = require("gen.lang.size")
local text = require("gen.base.text")

local MOST_CANDIDATES, HIGHEST_TILE = 10, 16

---The value at which a size that is left to run time is timed.
local USUAL_SIZE = 24

---@param catalog Catalog
---@param session Session
---@param fixed FixedFunction
---@param isa Isa
---@param tiling? Tiling
---@param number integer
---@return FixedKernel? unless the tiling does not fit
local function candidate(catalog, session, fixed, isa, tiling, number)
  local renamed = setmetatable({ symbol = "candidate" .. number }, { __index = fixed })
  local made, kernel = pcall(kernels.define, catalog, renamed, isa, session.config, { tuned = tiling })
  assert(made or type(kernel) == "table", kernel)
  return made and kernel or nil
end

---@param kernel FixedKernel
---@param fixed FixedFunction
---@return number
local function estimate(kernel, fixed)
  return kernels.cycles(kernel, false) + (fixed.free and USUAL_SIZE * kernels.cycles(kernel, true) or 0)
end

---The tilings with the lowest estimates, each with two unroll factors.
---@param session Session
---@param fixed FixedFunction
---@param isa Isa
---@param own FixedKernel
---@return Tiling[]
local function promising(session, fixed, isa, own)
  local ranked, seen, catalog = {}, {}, Catalog.new()
  for rows = 1, math.min(size.known(fixed.rows) or HIGHEST_TILE, HIGHEST_TILE) do
    for vectors = 1, own.is_free and 6 or 1 do
      local tiling = { rows = rows, vectors = own.is_free and vectors or nil, unroll = 1 }
      local kernel = candidate(catalog, session, fixed, isa, tiling, 8 * rows + vectors)
      local counts = kernel and text.format("$ $", estimate(kernel, fixed), kernel.counts[0].load or rows) or ""
      if kernel and not seen[counts] then
        seen[counts], ranked[#ranked + 1] = true, { tiling = tiling, cycles = estimate(kernel, fixed) + #ranked / 1000 }
      end
    end
  end
  table.sort(ranked, function(x, y)
    return x.cycles < y.cycles
  end)
  return list.times(math.min(2 * #ranked, MOST_CANDIDATES), function(index)
    local tiling = ranked[math.floor(index / 2) + 1].tiling
    return { rows = tiling.rows, vectors = tiling.vectors, unroll = index % 2 == 1 and 2 or nil }
  end)
end

---@param probe Probe
---@param catalog Catalog
---@param fixed FixedFunction
---@param made FixedKernel[]
---@return number[]
local function time(probe, catalog, fixed, made)
  local all = { setmetatable({ kernels = made }, { __index = fixed }) }
  local for_tools = records.without_functions(all, "candidates")
  local files = list.flatten({ catalog:files(), { made[1].file:render() }, for_tools, catalog:header_files() })
  local library = probe:load(files, { "candidates" }, "extern const char candidates[];")
  local fault = probe.c.probe_open_fixed(library.candidate(0), USUAL_SIZE)
  if fault ~= nil then
    failure.raise("a candidate for $ is wrong: $", fixed.symbol, ffi.string(fault))
  end
  return probe:race(#made, 0.6)
end

---@param session Session
---@param fixed FixedFunction
---@param isa Isa
return function(session, fixed, isa)
  local catalog = Catalog.new()
  local made = { candidate(catalog, session, fixed, isa, nil, 0) }
  local own = assert(made[1])
  if not own.tiling then
    session:say("$ has no register tiles on $", fixed.symbol, isa.name)
    return
  end
  for index, tiling in ipairs(promising(session, fixed, isa, own)) do
    made[#made + 1] = candidate(catalog, session, fixed, isa, tiling, index)
  end
  local costs = session.probe and time(session.probe, catalog, fixed, made)
    or list.map(made, function(kernel)
      return estimate(kernel, fixed)
    end)
  local best, gain = session.choose(costs)
  if best == 1 then
    session:say("$ on $: none of $ other tiles is better", fixed.symbol, isa.name, #made - 1)
    return
  end
  session.tuning.tiles[kernels.shape(fixed, isa)] = made[best].tuned
  session:keep("$ on $: tiles of $ rows, $% less time", fixed.symbol, isa.name, made[best].tuned.rows, gain)
end
