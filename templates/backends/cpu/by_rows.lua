-- Quantises rows of floats to bytes, each with the scale that takes its largest magnitude to 127; see tw_by_rows_fn.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local by_rows = {}

by_rows.parameters = "const char *in, ptrdiff_t in_row, char *out, ptrdiff_t out_row, char *scales, "
  .. "ptrdiff_t scale_row, size_t rows, size_t count"

---With a magnitude of at least 2^-119, both the scale and its inverse are normal floats.
local LEAST_BITS, INFINITY_BITS = (127 - 119) * 2 ^ 23, 0x7f800000

---Independent maxima, so that the loop does not wait for their latency.
local CHAINS = 4

---Sets `top` to the bits of the row's largest magnitude. As integers they are in the same order, with NaNs last.
---@param k Builder
---@param row Pointer
local function find_largest(k, row)
  local lanes, mask = k.isa:lanes("f32"), k:let("mask", k:splat("s32", "INT32_MAX"))
  local tops = list.times(lanes > 1 and CHAINS or 1, function(chain)
    return k:var("tops" .. chain, k:splat("s32", LEAST_BITS))
  end)
  local function take(chain, count)
    local bits = k:change("reinterpret", "s32", k:load(row:at("i"):at((chain - 1) * lanes), "f32", count))
    k:update(tops[chain], "max", k:let("size" .. chain - 1, k:apply("bit_and", bits, mask)))
  end
  k:line("size_t i = 0;")
  k:when(#tops > 1, function()
    k:loop(text.format("; i + $ <= count; i += $", #tops * lanes, #tops * lanes), function()
      for chain = 1, #tops do
        take(chain)
      end
    end)
  end)
  k:each_vector("i", "count", lanes, function(count)
    k:region(count and "edge" or "step", function()
      take(1, count)
    end)
  end, true)
  for chain = 2, #tops do
    k:update(tops[1], "max", tops[chain])
  end
  k:line("int32_t lanes[$];", lanes)
  k:store(value.pointer("lanes", "s32", true), tops[1])
  k:loop(text.format("size_t lane = 0; lane < $; lane++", lanes), function()
    k:line("top = lanes[lane] > top ? lanes[lane] : top;")
  end)
end

---Meanwhile it prefetches the next row that is to be measured.
---@param k Builder
---@param row Pointer
---@param to Pointer
---@param middle integer
local function quantise(k, row, to, middle)
  local inverse = k:let("factor", k:splat("f32", "inverse"))
  k:each_vector("j", "count", k.isa:lanes("f32"), function(count)
    k:region(count and "edge" or "step", function()
      k:when(not (count or k.isa.is_for_microcontrollers) and k.isa:lanes("f32") > 1, function()
        k:line("TW_PREFETCH(1, $, 2 * in_row);", row:at("j"))
      end)
      local real = k:let("real", k:apply("multiply_rounded", k:load(row:at("j"), "f32", count), inverse))
      local rounded = k:change("convert", "s32", real)
      k:store(to:at("j"), middle ~= 0 and k:apply("add", rounded, k:splat("s32", middle)) or rounded, count)
    end)
  end)
end

---Each iteration measures one row and quantises the row before it, whose division has ended by then.
---@param k Builder
---@param variant Variant
function by_rows.on_cpu(k, variant)
  local middle = types.get(variant.out).max - 127
  local function row_at(r)
    return k:input_at("row", variant.inputs[1], text.format("(const void *)(in + tw_offset($, in_row))", r))
  end
  k:line("float inverse = 0;")
  k:line("bool is_finite = false;")
  k:loop("size_t r = 0; r <= rows; r++", function()
    k:line("int32_t top = 0;")
    k:when("r < rows", function()
      find_largest(k, row_at("r"))
    end)
    k:when("r != 0", function()
      local to = k:output_at("to", variant.out, "(void *)(out + tw_offset(r - 1, out_row))")
      k:when("is_finite", function()
        quantise(k, row_at("r - 1"), to, middle)
      end, function()
        k:line("memset(to, $, count);", middle)
      end)
    end)
    k:when("r < rows", function()
      k:line("float largest;")
      k:line("memcpy(&largest, &top, sizeof largest);")
      k:line("*(float *)(void *)(scales + tw_offset(r, scale_row)) = tw_divide(largest, 127);")
      k:line("inverse = tw_divide(127, largest);")
      k:line("is_finite = top < $;", INFINITY_BITS)
    end)
  end)
end

return by_rows
