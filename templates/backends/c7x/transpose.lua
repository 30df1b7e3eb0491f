-- A transpose on the matrix unit: rows are loaded as B's columns, and multiplied by the identity. It has no
-- type of 64 bits, and there a streaming engine transposes by itself.
local failure = require("gen.base.failure")
local layout = require("templates.backends.cpu.layout")
local mma = require("templates.backends.c7x.mma")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

---Below this many rows or columns, starting the unit takes longer than moving each element.
local LEAST = 8

local UNSTREAMABLE = [[
for (size_t r = 0; r < rows; r++)
    for (size_t c = 0; c < cols; c++)
        memcpy(out + tw_offset(c, out_stride) + ${r}, in + tw_offset(r, in_stride) + ${c}, ${size});
return;
]]

---The engine has no mask for rows here, so the last group of rows overlaps the one before it.
local BY_ENGINE = [[
__SE_TEMPLATE_v1 from = __gen_SE_TEMPLATE_v1();
from.ELETYPE = __SE_ELETYPE_64BIT, from.TRANSPOSE = __SE_TRANSPOSE_64BIT;
from.DIMFMT = __SE_DIMFMT_3D;
from.VECLEN = __SE_VECLEN_${T}ELEMS;
from.ICNT0 = cols;
from.ICNT1 = ${T}, from.DIM1 = in_stride / 8;
from.DIM2 = ${T} * (in_stride / 8);
]]

---@param k Builder
---@param type string
local function move_unstreamable(k, type)
  local unit = mma.of(k, type)
  local test = "!tw_can_stream(rows, in_stride, $) || !tw_can_stream(cols, out_stride, $)"
  k:when(text.format(test, mma.bytes(unit, "cols"), mma.bytes(unit, "rows")), function()
    k:text(UNSTREAMABLE, { r = mma.bytes(unit, "r"), c = mma.bytes(unit, "c"), size = unit.size })
  end)
end

---@param k Builder
---@param type string
local function by_engine(k, type)
  local T = k.isa:lanes(type)
  k:text(BY_ENGINE, { T = T })
  k:loop("size_t r = 0; r < rows;", function()
    k:line("r = tw_min(r, rows - $);", T)
    k:line("from.ICNT2 = (rows - r) / $;", T)
    k:line("__SE0_OPEN(in + r * in_stride, from);")
    k:loop(text.format("; r + $ <= rows; r += $", T, T), function()
      k:counted_loop("step", "size_t c = 0; c < cols; c++", function()
        local column = k:vector(type, k:spell("next_in_stream", type, "", {}))
        k:store(value.pointer("out + c * out_stride + r * 8", type), column)
      end)
    end)
    k:line("__SE0_CLOSE();")
  end)
end

---@param k Builder
---@param type string
---@param configuration string
local function on_unit(k, type, configuration)
  local unit = mma.of(k, type)
  local T, row_bytes = unit.side, mma.bytes(unit, "cols")
  k:line("const uint32_t down = tw_divide_up(cols, $), across = tw_divide_up(rows, $);", T, T)
  k:blank()
  k:comment("Each row of the identity starts one element earlier in this.")
  k:line("static const $ one[$] = {$1};", types.get(type).ctype, 2 * T, ("0, "):rep(T))
  local identity = { name = "identity", on = "SE0", from = "one + " .. T, height = T, stride = text.number(-unit.size) }
  mma.open(unit, identity, { { "down * across", 0 } })
  mma.open(unit, { name = "from", on = "SE1", from = "in", height = T, stride = "in_stride" }, {
    { "across", T .. " * in_stride", rows = "rows" },
    { "down", unit.fields.V, columns = row_bytes },
  })
  mma.open_output(unit, { m = "cols", n = "rows", stride = "out_stride" })
  k:blank()
  k:line("__HWA_CONFIG_REG_v1 config = $(1);", configuration)
  k:line("config.B_ORDER = __MMA_B_CONFIG_COL;")
  k:line("config.X_SAT = 1;")
  local function store()
    mma.store(unit, k:vector("x8", "row"))
  end
  mma.open_unit(unit)
  mma.loop(unit, mma.EACH_ROW, { b = mma.NEXT_B })
  mma.loop(unit, mma.EACH_ROW, { a = mma.NEXT_A, b = mma.NEXT_B })
  local rest = "size_t op = ${T}; op < (size_t)down * across * ${T}; op++"
  mma.loop(unit, rest, { a = mma.NEXT_A, b = mma.NEXT_B, drains = "row" }, store)
  k:line("__HWAFENCE_OPXFER();")
  mma.loop(unit, mma.EACH_ROW, { drains = "row" }, store)
  mma.close(unit, true)
end

---@type Maker
return {
  types = { "x8", "x16", "x32", "x64" },
  default_blocks = function()
    return { { rows = LEAST, cols = LEAST } }
  end,
  describe = function(file, instance)
    if instance.block.rows ~= LEAST or instance.block.cols ~= LEAST then
      failure.raise("the matrix unit transposes $x$ and anything larger, and has no other block", LEAST, LEAST)
    end
    local type = instance.type
    local configuration = type ~= "x64" and mma.configuration(file, type)
    return layout.describe(file, instance, "Transposes a tile in as many operations as it has rows.", function(k)
      move_unstreamable(k, type)
      if configuration then
        on_unit(k, type, configuration)
      else
        by_engine(k, type)
      end
    end, not configuration and file.isa:lanes(type) or nil)
  end,
}
