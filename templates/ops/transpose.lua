-- out[c][r] = in[r][c], a tile at a time.
local thin = require("templates.backends.cpu.thin")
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
---@param from Pointer
---@param to Pointer
---@param tile Block
local function transpose_tile(k, from, to, tile)
  local type = from.type
  local element, lanes, segment_lanes = types.get(type).size, k.isa:lanes(type), k.isa:segment_lanes(type)
  local squares = lanes == segment_lanes or (square_fits(k.isa, type) and tile.cols % lanes == 0)
  local width = squares and lanes or segment_lanes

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
---Small tiles are unrolled across the band, which gives each load a constant stride for the hardware to prefetch by.
---@param k Builder
---@param type string
---@param tile Block
---@param has_bands boolean
local function sweep(k, type, tile, has_bands)
  local element = types.get(type).size
  local unrolls = tile.rows * tile.cols <= 8 * k.isa:lanes(type)
  local function down_the_rows(width, region)
    local from = k:input("from", type, "in + " .. size.times("c", element))
    local to = k:output("to", type, "out + tw_offset(c, out_stride)")
    local advance =
      text.format("left -= step, from += tw_offset(step, in_stride), to += $", size.times("step", element))
    k:loop(text.format("size_t left = rows - $, step = 1; step != 0; $", tile.rows, advance), function()
      local function one_tile(c)
        k:region(region, function()
          transpose_tile(k, from:at(size.times(c, element)), to:at(c, "out_stride"), tile)
        end)
      end
      k:when(unrolls or width == tile.cols, function()
        for c = 0, width - 1, tile.cols do
          k:scope(function()
            one_tile(c)
          end, width == tile.cols)
        end
      end, function()
        k:loop(text.format("ptrdiff_t next = 0; next < $; next += $", width, tile.cols), function()
          one_tile("next")
        end)
      end)
      k:line("step = tw_min(left, $);", tile.rows)
    end)
  end
  local band = tile.cols * math.ceil(CACHE_LINE / element / tile.cols)
  k:line("size_t c = 0;")
  k:when(has_bands and band > tile.cols, function()
    k:loop(text.format("; c + $ <= cols; c += $", band, band), function()
      down_the_rows(band, "band")
    end)
  end)
  k:loop(text.format("; c < cols; c += $", tile.cols), function()
    k:line("c = tw_min(c, cols - $);", tile.cols)
    down_the_rows(tile.cols, "step")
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
      sweep(k, type, tile, lanes > 1 and not file.catalog.small and not instance.linkage)
    end, tile.rows * tile.cols)
    if thin.runs_on(file.isa) and not (file.catalog.small or instance.linkage or tile.is_for_set_aliasing) then
      description.fields[#description.fields + 1] = thin.define(file, type, description.loops)
    end
    return description
  end,
})
