-- Cuts a matrix into panels of W columns, each of them dense: out[j][W * r + k] = in[r][W * j + k]. It is also how
-- matmul packs B.
local layout = require("templates.backends.cpu.layout")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local types = require("gen.lang.types")

---Rows that are read side by side: enough to write whole cache lines, and few enough for the prefetchers to follow.
local ROWS_AT_ONCE = 4

---Copies `rows` rows of one panel.
---@param k Builder
---@param from Pointer
---@param to Pointer
---@param rows integer
---@param bytes integer in a row of the panel
local function copy_rows(k, from, to, rows, bytes)
  local isa = k.isa
  local vector_bytes = isa.vector_bytes or math.huge
  if bytes == isa.segment_bytes and bytes < vector_bytes and rows * bytes % vector_bytes == 0 then
    for r = 0, rows - 1, vector_bytes / bytes do
      k:store(to:at(r * bytes), k:load_segments(from:at(r, "in_stride"), "in_stride"))
    end
    return
  end
  for r = 0, rows - 1 do
    local source, done = from:at(r, "in_stride"), 0
    while done + vector_bytes <= bytes do
      k:store(to:at(r * bytes + done), k:load(source:at(done)))
      done = done + vector_bytes
    end
    while done + 16 <= bytes and isa:pattern("copy_16_bytes", from.type) do
      k:perform("copy_16_bytes", from.type, to:at(r * bytes + done), source:at(done))
      done = done + 16
    end
    if done < bytes then
      k:line("memcpy($, $, $);", to:at(r * bytes + done), source:at(done), bytes - done)
      k:count({ load = math.ceil((bytes - done) / 16), store = math.ceil((bytes - done) / 16) })
    end
  end
end

---Each row of the last panel is `rest` bytes, and then zeros.
---@param k Builder
---@param bytes integer in a row of the panel
local function last_panel(k, bytes)
  local vector = k.isa.vector_bytes or 1
  local by_vectors = (k.isa.gather_part or k.isa.patterns["load_part u8"]) and bytes % vector == 0 and bytes > 16
  local last, first = "out + tw_offset(panels, out_stride)", text.format("in + panels * $", bytes)
  if not by_vectors then
    k:line("tw_copy_rows(memset($, 0, rows * $), $, $, in_stride, rows, rest);", last, bytes, bytes, first)
    return
  end
  k:loop("r = 0; r < rows; r++", function()
    local from = k:input_at("from", "u8", "(" .. first .. ")", "tw_offset(r, in_stride)")
    local to = k:output_at("to", "u8", "(" .. last .. ")", "r * " .. bytes)
    -- The zeros go first, at constant offsets. A compiler would make a loop over the rest of the row into a memset,
    -- which takes longer to start than the whole row does.
    for at = vector, bytes - vector, vector do
      k:store(to:at(at), k:zero("u8"))
    end
    k:line("size_t at = 0;")
    k:loop(text.format("; at + $ <= rest; at += $", vector, vector), function()
      k:store(to:at("at"), k:load(from:at("at")))
    end)
    k:store(to:at("at"), k:load(from:at("at"), "u8", "rest - at"))
  end)
end

---@param k Builder
---@param type string
---@param width integer
local function cut_panels(k, type, width)
  local element = types.get(type).size
  local bytes = width * element
  local function whole_panels(rows)
    local from = k:input("from", type, "in + tw_offset(r, in_stride)")
    k:loop(text.format("size_t panel = 0; panel < panels; panel++, from += $", bytes), function()
      local to = k:output("to", type, text.format("out + tw_offset(panel, out_stride) + r * $", bytes))
      copy_rows(k, from, to, rows, bytes)
    end)
  end

  k:line("const size_t panels = cols / $, rest = $;", width, size.times("cols % " .. width, element))
  k:line("size_t r = 0;")
  local clauses = text.format("; r < rows / $ * $; r += $", ROWS_AT_ONCE, ROWS_AT_ONCE, ROWS_AT_ONCE)
  k:counted_loop("step", clauses, function()
    whole_panels(ROWS_AT_ONCE)
  end)
  k:loop("; r < rows; r++", function()
    whole_panels(1)
  end)
  k:when("rest != 0", function()
    last_panel(k, bytes)
  end)
end

---@param type string
---@return integer
local function default_width(type)
  return math.floor(thresholds.DEFAULT_PANEL_BYTES / types.get(type).size)
end

return layout.op({
  name = "transpose1xw",
  block_syntax = "COLS",
  on_device = require("templates.backends.opencl.layout").cut,
  fixed = require("templates.backends.fixed.layout")({
    field = "w",
    default = default_width,
    blocks = function(_, width)
      return { { rows = 1, cols = width } }
    end,
  }, require("templates.backends.fixed.opencl").cut),
  fields = { w = { kind = "size" } },
  calibration = { { type = "f32" } },

  default_blocks = function(_, type)
    return { { rows = 1, cols = default_width(type) } }
  end,

  describe = function(file, instance)
    local comment = "Writes panels of $ columns, out_stride apart, and pads the last one with zeros."
    local description = layout.describe(file, instance, text.format(comment, instance.block.cols), function(k)
      cut_panels(k, instance.type, instance.block.cols)
    end, ROWS_AT_ONCE * instance.block.cols)
    description.loops[1].rows = ROWS_AT_ONCE
    return description
  end,
})
