-- An elementwise op's kernels on a CPU: one loop over vectors for each of its variants.
local list = require("gen.base.list")
local text = require("gen.base.text")
local value = require("gen.lang.value")

local on_cpu = {}

on_cpu.parameters = "const tw_elementwise_run *run, TW_MAYBE_UNUSED const tw_op_constants *constants, size_t count"

---@param k Builder
---@param variant Variant
---@param unroll integer
---@param body Body
local function one_row(k, variant, unroll, body)
  local loaded = variant.loaded or variant.inputs[1]
  local lanes = k.isa:lanes(loaded)
  local inputs = list.map(list.flatten({ variant.inputs, variant.per_channel }), function(type, index)
    return k:input_at(
      "in" .. index - 1,
      type,
      text.format("(const void *)((const char *)rows.in[$] + tw_offset(r, rows.in_row[$]))", index - 1, index - 1)
    )
  end)
  local out = k:output_at("out", variant.out, "(void *)((char *)rows.out + tw_offset(r, rows.out_row))")

  local function one_vector(region, ahead, count)
    k:region(region, function()
      local x = list.map(inputs, function(input, index)
        local place = input:at(text.format("(i & rows.mask[$])", index - 1)):at(ahead)
        local vector = region == "streamed"
            and index == 2
            and k:vector(loaded, k:spell("next_in_stream", loaded, "", {}))
          or k:load(place, index <= #variant.inputs and loaded or nil, count)
        return k:let(("xyz"):sub(index, index), vector)
      end)
      k:store(out:at("i"):at(ahead), body(x[1], x[2], x[3]), count)
    end)
  end
  local width = unroll * lanes
  local function unrolled(region)
    k:loop(text.format("; i + $ <= count; i += $", width, width), function()
      for ahead = 0, width - lanes, lanes do
        k:scope(function()
          one_vector(region, ahead)
        end, unroll == 1)
      end
    end)
  end

  k:blank()
  k:line("size_t i = 0;")
  if variant.inputs[2] == loaded and k.isa:pattern("open_stream", loaded) then
    k:when(text.format("count >= $ && count <= UINT32_MAX && rows.in[1] != rows.out", width), function()
      local vectors = text.format("count / $", width) .. (unroll > 1 and " * " .. unroll or "")
      k:perform(
        "open_stream",
        loaded,
        inputs[2],
        value.scalar("size_t", vectors),
        value.scalar("size_t", "rows.mask[1]")
      )
      unrolled("streamed")
      k:perform("close_stream", loaded)
    end)
  elseif unroll > 1 then
    unrolled("unrolled")
  end
  k:each_vector("i", "count", lanes, function(count)
    one_vector(count and "edge" or "step", 0, count)
  end, true)
end

---@param k Builder
---@param variant Variant
---@param block Block
function on_cpu.on_cpu(k, variant, block)
  local body = variant.prepare(k, variant)
  k:line("const tw_elementwise_run rows = *run;")
  k:loop("size_t r = 0; r < rows.rows; r++", function()
    one_row(k, variant, block.cols, body)
  end)
end

---@param isa Isa
---@param variant Variant
---@param block Block
---@param regions table<string, Counts>
---@return table[]
function on_cpu.loops(isa, variant, block, regions)
  local elements = isa:lanes(variant.loaded or variant.inputs[1]) * (regions.streamed and block.cols or 1)
  return { { elements = elements, counts = regions.streamed or regions.step } }
end

return on_cpu
