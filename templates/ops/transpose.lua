-- out[c][r] = in[r][c], a tile at a time.
local channels = require("templates.backends.cpu.channels")
local failure = require("gen.base.failure")
local layout = require("templates.backends.cpu.layout")
local list = require("gen.base.list")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local zip = require("templates.backends.cpu.zip")

local CACHE_LINE = require("templates.thresholds").CACHE_LINE

---A square of whole vectors touches each cache line once, but needs a register for every row, and as many again.
---@param isa Isa
---@param type string
---@return boolean
local function square_fits(isa, type)
  return 2 * isa:lanes(type) <= isa.registers
end

---@param k Builder
---@param from Pointer
---@param prefix string
---@return Value[] columns
local function square(k, from, prefix)
  local rows = list.times(k.isa:lanes(from.type), function(r)
    return k:let(prefix .. "r" .. r, k:load(from:at(r, "in_stride")))
  end)
  return zip.interleave(k, prefix, rows)
end

---A tile as tall as a vector and as wide as a segment. The loads put each row in its segment, so no shuffle crosses
---one.
---@param k Builder
---@param from Pointer
---@param prefix string
---@return Value[] columns
local function column_of_segments(k, from, prefix)
  local segment_lanes = k.isa:segment_lanes(from.type)
  local rows = list.times(segment_lanes, function(r)
    return k:let(
      prefix .. "r" .. r,
      k:load_segments(from:at(r, "in_stride"), text.format("$ * in_stride", segment_lanes))
    )
  end)
  return zip.network(k, "zip", prefix .. "x", rows)
end

---@param k Builder
---@param type string
---@param tile Block
local function transpose_tile(k, type, tile)
  local element, lanes, segment_lanes = types.get(type).size, k.isa:lanes(type), k.isa:segment_lanes(type)
  local squares = lanes == segment_lanes or (square_fits(k.isa, type) and tile.cols % lanes == 0)
  local width = squares and lanes or segment_lanes
  local from = k:input("from", type, text.format("in + tw_offset(r, in_stride) + $", size.times("c", element)))
  local to = k:output("to", type, text.format("out + tw_offset(c, out_stride) + $", size.times("r", element)))

  -- All of a column's vectors are stored together, so that they can fill a cache line at one go.
  local function columns_from(c)
    local parts = list.times(tile.rows / lanes, function(part)
      local source = from:at(part * lanes, "in_stride"):at(c * element)
      return lanes == 1 and { k:load(source) }
        or (squares and square or column_of_segments)(k, source, "p" .. part .. "_")
    end)
    for column = 1, width do
      for part, columns in ipairs(parts) do
        k:store(to:at(c + column - 1, "out_stride"):at((part - 1) * lanes * element), columns[column])
      end
    end
  end
  for c = 0, tile.cols - 1, width do
    k:scope(function()
      columns_from(c)
    end, width == tile.cols or lanes == 1)
  end
end

---Goes down a band of the input that is a cache line wide, so that each line is used up before it is evicted.
---@param k Builder
---@param type string
---@param tile Block
local function sweep(k, type, tile)
  local band = tile.cols * math.ceil(CACHE_LINE / types.get(type).size / tile.cols)
  local function at_column(column)
    k:line("const size_t c = tw_min($, cols - $);", column, tile.cols)
    k:region("step", function()
      transpose_tile(k, type, tile)
    end)
  end
  k:loop(text.format("size_t band = 0; band < cols; band += $", band), function()
    k:loop(text.format("size_t r = 0; r < rows; r += $", tile.rows), function()
      k:line("r = tw_min(r, rows - $);", tile.rows)
      if band == tile.cols then
        return at_column("band")
      end
      k:loop(text.format("size_t next = band; next < tw_min(band + $, cols); next += $", band, tile.cols), function()
        at_column("next")
      end)
    end)
  end)
end

return layout.op({
  name = "transpose",
  block_syntax = "ROWSxCOLS",
  on_matrix_unit = require("templates.backends.c7x.transpose"),
  on_device = require("templates.backends.opencl.layout").transpose,
  fixed = require("templates.backends.fixed.layout")({}, require("templates.backends.fixed.opencl").transpose),
  fields = { perm = { kind = "integers" } },
  calibration = { { type = "u8" }, { type = "f32" }, { type = "u16" } },

  default_blocks = function(isa, type)
    local lanes, segment_lanes = isa:lanes(type), isa:segment_lanes(type)
    local least = { rows = math.max(lanes, 4), cols = math.max(segment_lanes, 4) }
    -- With cache-set aliasing, a line is evicted between its parts. Without it, the smallest tile is faster.
    local whole_lines = {
      rows = 2 * lanes * types.get(type).size == CACHE_LINE and 2 * lanes or least.rows,
      cols = square_fits(isa, type) and math.max(lanes, least.cols) or least.cols,
      is_for_set_aliasing = true,
    }
    return whole_lines.rows * whole_lines.cols > least.rows * least.cols and { whole_lines, least } or { least }
  end,

  describe = function(file, instance)
    local type, tile = instance.type, instance.block
    local lanes, segment_lanes = file.isa:lanes(type), file.isa:segment_lanes(type)
    if tile.rows % lanes ~= 0 or tile.cols % segment_lanes ~= 0 then
      failure.raise("$ needs a tile that is a multiple of $x$", file.isa.name, lanes, segment_lanes)
    end
    if tile.rows * tile.cols > 256 * lanes then
      failure.raise("a tile of $x$ is more than the limit of 256 vectors", tile.rows, tile.cols)
    end
    local comment = "Transposes at least $ rows and $ columns. The last tile each way overlaps the one before it."
    local description = layout.describe(file, instance, text.format(comment, tile.rows, tile.cols), function(k)
      sweep(k, type, tile)
    end, tile.rows * tile.cols)
    if channels.runs_on(file.isa) and not (file.catalog.small or instance.linkage or tile.is_for_set_aliasing) then
      description.fields[#description.fields + 1] = channels.define(file, type, description.loops)
    end
    return description
  end,
})
