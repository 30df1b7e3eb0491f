-- A reduction's kernels on a CPU: the loops over the lines and the pixels of out. tw_reduction_fn in
-- runtime/core/kernel.h has the contract.
local on_cpu = {}

---One output pixel. `sliding` and `place`, a tw_sliding and a tw_place, are in scope as C.
---@class Pixel
---@field a Pointer to which place.in adds
---@field out Pointer at the pixel
---@field first Size channel
---@field last Size past the last one
---@field unroll integer vectors of channels that go together

---@alias AtPixel fun(pixel: Pixel)

on_cpu.parameters = "const tw_sliding *sliding, TW_MAYBE_UNUSED const tw_op_constants *constants, const void *from, "
  .. "void *to, size_t line, size_t line_end, TW_MAYBE_UNUSED size_t first, TW_MAYBE_UNUSED size_t last"

---@param k Builder
---@param variant Variant
---@param pixel Pixel whose out is at the first line
---@param lines string the clauses of a loop over `line`
function on_cpu.each_pixel(k, variant, pixel, lines)
  local at_pixel = variant.prepare(k, variant)
  k:line("const tw_axis across = sliding->x;")
  k:loop(lines, function()
    k:line("const tw_place start = tw_place_of_line(sliding, (int64_t)line);")
    k:loop("int64_t column = 0; column < across.outputs; column++", function()
      k:line("const tw_place place = tw_slide(start, &across, column);")
      at_pixel(setmetatable({ out = pixel.out:at("place.out") }, { __index = pixel }))
    end)
  end)
end

---@param k Builder
---@param variant Variant
---@param block Block
function on_cpu.on_cpu(k, variant, block)
  local a, out = k:input_at("a", variant.inputs[1], "from"), k:output_at("out", variant.out, "to")
  local pixel = { a = a, out = out, first = "first", last = "last", unroll = block.cols }
  on_cpu.each_pixel(k, variant, pixel, "; line < line_end; line++")
end

---An op counts the work on one vector of taps in the region `step`, and that on one of outputs in `finish`.
---@param isa Isa
---@param variant Variant
---@param regions table<string, Counts>
---@return table[]
function on_cpu.loops(isa, variant, _, regions)
  local lanes = isa:lanes(variant.loaded or variant.inputs[1])
  return {
    { elements = lanes, counts = regions.step },
    { name = "TW_FINISH_LOOPS", elements = lanes, counts = regions.finish },
  }
end

return on_cpu
