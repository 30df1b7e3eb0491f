-- A variant of a reduction on a device: the CPU's code for one pixel, with a work-item for each of its channels.
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local OPENING = [[
const tw_sliding *sliding = &args.sliding;
ulong line = get_global_id(0);
if (line >= tw_cl_count_outputs(sliding))
    return;
const size_t first = tw_take(&line, sliding->channels);
const long column = tw_take(&line, sliding->x.outputs);
const tw_place place = tw_slide(tw_place_of_line(sliding, line), &sliding->x, column);
const global ${ctype} *from = (const global ${ctype} *)(a + args.a_offset);
global ${ctype} *to = (global ${ctype} *)(out + args.out_offset) + place.out;
]]

---@param device Device
---@param record table a DeviceKernel without its block
---@param variant Variant
---@param opening? string for a spec's kernel
---@return DeviceKernel
return function(device, record, variant, opening)
  local parameters = "global char *out, const global char *a, const tw_cl_reduction args"
  record.block = { rows = 1, cols = 1 }
  return device:add(record, function(k)
    k:opened(opening or text.format("kernel void $($)\n{", record.name, parameters), function()
      k:text(OPENING, types.get(variant.out))
      k:when(not variant.known, function()
        k:line("const tw_op_constants *constants = &args.constants;")
      end)
      local a, out = value.pointer("from", variant.out), value.pointer("to", variant.out, true)
      variant.prepare(k, variant)({ a = a, out = out, first = "first", last = "first + 1", unroll = 1 })
    end)
  end)
end
