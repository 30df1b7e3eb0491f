-- Interleaves each H rows: out[i][H * c + k] = in[H * i + k][c].
local failure = require("gen.base.failure")
local layout = require("templates.backends.cpu.layout")
local list = require("gen.base.list")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local zip = require("templates.backends.cpu.zip")

local DEFAULT_HEIGHT = require("templates.thresholds").DEFAULT_HEIGHT

---@param isa Isa
---@param height integer
---@return boolean
local function can_interleave(isa, height)
  return height <= 32 and (not isa.vector_bytes or list.has({ 1, 2, 4, 8, 16, 32 }, height))
end

---@param k Builder
---@param type string
---@param height integer
local function interleave_rows(k, type, height)
  local element, lanes = types.get(type).size, k.isa:lanes(type)
  k:loop(text.format("size_t c = 0; c < cols; c += $", lanes), function()
    if lanes > 1 then
      k:line("c = tw_min(c, cols - $);", lanes)
    end
    local from = k:input("from", type, "in + tw_offset(r, in_stride) + " .. size.times("c", element))
    local to = k:output("to", type, text.format("out + tw_offset(r / $, out_stride) + c * $", height, height * element))
    local rows = list.times(height, function(r)
      return k:let("r" .. r, k:load(from:at(r, "in_stride")))
    end)
    for index, vector in ipairs(lanes > 1 and zip.interleave(k, "", rows) or rows) do
      k:store(to:at((index - 1) * lanes * element), vector)
    end
  end)
end

return layout.op({
  name = "interleave",
  block_syntax = "ROWS",
  on_device = require("templates.backends.opencl.layout").cut,
  fixed = require("templates.backends.fixed.layout")({
    field = "rows",
    of_transpose = true,
    default = function()
      return DEFAULT_HEIGHT
    end,
    blocks = function(isa, height)
      return { can_interleave(isa, height) and { rows = height, cols = 1 } or nil }
    end,
  }, require("templates.backends.fixed.opencl").cut),
  fields = { rows = { kind = "size", spec_key = "height" } },
  calibration = { { type = "u16" } },

  default_blocks = function()
    return { { rows = DEFAULT_HEIGHT, cols = 1 } }
  end,

  describe = function(file, instance)
    local height, lanes = instance.block.rows, file.isa:lanes(instance.type)
    if not can_interleave(file.isa, height) then
      local allowed = lanes > 1 and "a power of two" or "any"
      failure.raise("$ interleaves $ up to 32 rows, not $", file.isa.name, allowed, height)
    end
    local comment =
      text.format("Interleaves groups of $ rows. The last vector of a row overlaps the one before it.", height)
    local description = layout.describe(file, instance, comment, function(k)
      k:counted_loop("step", text.format("size_t r = 0; r < rows; r += $", height), function()
        interleave_rows(k, instance.type, height)
      end)
    end, height * lanes)
    description.block = { rows = height, cols = lanes }
    return description
  end,
})
