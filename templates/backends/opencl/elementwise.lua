-- A variant of an elementwise op on a device: the CPU's body, once for each lane of a work-item's piece.
local list = require("gen.base.list")
local piece = require("templates.backends.opencl.piece")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local OPENING = [[
ulong index = get_global_id(0);
if (index >= args.items)
    return;
const long j = tw_take(&index, tw_divide_up(args.shape.cols, ${lanes})) * ${lanes}, count = args.shape.cols - j;
const long i = tw_take(&index, args.shape.rows);
const long4 batch = tw_batch_of(&args.shape, index);
]]

---@param k Builder
---@param variant Variant
---@param inputs string[]
---@param lanes number
local function body(k, variant, inputs, lanes)
  local operands = list.map(list.flatten({ inputs, { variant.out } }), function(type, index)
    local is_out = index > #inputs
    return {
      name = is_out and "out" or "in" .. index - 1,
      strides = is_out and "args.out" or text.format("args.in[$]", index - 1),
      type = type,
      ctype = (is_out and "" or "const ") .. "global " .. types.get(type).ctype,
      size = types.get(type).size,
    }
  end)
  k:text(OPENING, { lanes = lanes })
  for _, x in ipairs(operands) do
    k:line("$ += tw_at(&$, batch, i, j);", x.name, x.strides)
  end
  k:blank()
  if not variant.known then
    k:line("const tw_op_constants *constants = &args.constants;")
  end
  local compute = variant.prepare(k, variant)

  ---@param lane_of fun(operand: table): Pointer
  local function make_lane(lane_of)
    local x = list.map(inputs, function(_, index)
      local loaded = index <= #variant.inputs and (variant.loaded or inputs[1]) or nil
      return k:let(("xyz"):sub(index, index), k:load(lane_of(operands[index]), loaded))
    end)
    k:store(lane_of(operands[#operands]), compute(x[1], x[2], x[3]))
  end

  k:blank()
  k:line("bool has_words = count >= $;", lanes)
  for _, x in ipairs(operands) do
    k:line("has_words &= tw_has_words($, 0, $.col, $, $);", x.name, x.strides, x.size, x.size * lanes)
  end
  k:when("has_words", function()
    for index = 1, #inputs do
      k:text("const ${type}_piece ${name}_piece = {((const global ${type}_piece *)${name})->word};", operands[index])
    end
    k:line("$_piece out_piece;", variant.out)
    k:text("#pragma unroll")
    k:loop(text.format("int lane = 0; lane < $; lane++", lanes), function()
      make_lane(function(x)
        return value.pointer(x.name .. "_piece.lanes", x.type, true):at("lane")
      end)
    end)
    k:line("((global $_piece *)out)->word = out_piece.word;", variant.out)
    k:line("return;")
  end)
  k:text("#pragma unroll 1")
  k:loop(text.format("int lane = 0; lane < min(count, $L); lane++", lanes), function()
    make_lane(function(x)
      return value.pointer(text.fill("((${ctype} *)(${name} + lane * ${strides}.col))", x), x.type, true)
    end)
  end)
end

---@param device Device
---@param record table a DeviceKernel without its block
---@param variant Variant
---@param opening? string for a spec's kernel
---@return DeviceKernel
return function(device, record, variant, opening)
  local inputs = list.flatten({ variant.inputs, variant.per_channel or {} })
  local lanes = piece.BYTES / math.max(types.get(inputs[1]).size, types.get(variant.out).size)
  local buffers = "global char *out, const global char *in0, const global char *in1, const global char *in2"
  record.block = { rows = 1, cols = math.floor(lanes) }
  opening = opening or text.format("kernel void $($, const tw_cl_elementwise args)\n{", record.name, buffers)
  return device:add(record, function(k)
    for _, type in ipairs(list.unique(list.flatten({ inputs, { variant.out } }))) do
      piece.declare(k, type .. "_piece", type, lanes)
    end
    k:opened(opening, function()
      body(k, variant, inputs, lanes)
    end)
  end)
end
