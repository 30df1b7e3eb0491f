-- A spec's kernels on a device. They are the general schedules, whose argument is here a constant that the device's
-- compiler folds. Each takes a buffer and an offset in elements for every operand, and then any size that is left free.
local chain = require("templates.epilogue.chain")
local list = require("gen.base.list")
local matmul = require("templates.backends.opencl.matmul")
local move = require("templates.backends.opencl.layout")
local operand = require("templates.problem.operand")
local piece = require("templates.backends.opencl.piece")
local pointwise = require("templates.backends.opencl.elementwise")
local product = require("templates.backends.opencl.operands")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local tiled = require("templates.backends.opencl.tiled")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local ordered = {}

local SKINNY, K_LANES, LEAST_TILE = thresholds.CL_SKINNY_SIDE, thresholds.CL_MOST_K_LANES, thresholds.CL_LEAST_TILE

---A kernel and its launch. The host takes the first that the device has room for.
---@class DeviceChoice
---@field kernel DeviceKernel
---@field items? string
---@field groups? string
---@field least_group? integer

---@param order FixedFunction
---@param suffix string
---@param declarations string[]
---@return Frame
local function frame_of(order, suffix, declarations)
  local parameters, lines = {}, {}
  for index, x in ipairs(order.parameters) do
    parameters[index] = text.format("$global char *$, ulong $_at", x.field == "out" and "" or "const ", x.name, x.name)
    lines[index] = text.format("$ += $_at * $;", x.name, x.name, types.get(x.type).size)
  end
  parameters[#parameters + 1] = order.free and "ulong " .. order.free
  local name = order.symbol .. "_" .. suffix
  local body = table.concat(list.flatten({ lines, declarations }), "\n    ")
  local opening = text.format("kernel void $($)\n{\n    $\n", name, text.join(parameters), body)
  return { name = name, role = "fixed", opening = opening }
end

---@param order FixedFunction
---@param rows Size
---@param cols Size
---@return string initialiser of a tw_cl_shape
local function shape_of(order, rows, cols)
  return text.format("{{1, 1, 1, $}, $, $}", order.batch, rows, cols)
end

---@param shape string
---@param tile Block
---@return string count as C, for the host or the device
local function count_tiles(shape, tile)
  return text.format("tw_cl_count_tiles((tw_cl_shape)$, $, $)", shape, tile.rows, tile.cols)
end

---@param x Operand
---@param row Size
---@param col Size
---@return string initialiser of a tw_cl_strides
local function strides_of(x, row, col)
  local strides = list.map({ x.matrix, row, col }, function(stride)
    return size.signed(size.times(stride, types.get(x.type).size), "int64_t")
  end)
  return text.format("{0, {0, 0, 0, $}, $, $}", strides[1], strides[2], strides[3])
end

---@param x Operand
---@return string
local function own_strides(x)
  return strides_of(x, x.stride, x.repeats and 0 or 1)
end

---@param device Device
---@param order FixedFunction
---@return DeviceChoice[]
function ordered.pointwise(device, order)
  local step, out, joins = order.steps[1], order.out, operand.are_one_run(order)
  local rows, cols = joins and 1 or order.rows, joins and size.times(order.rows, order.cols) or order.cols
  local first, second = assert(order.first), step.operands[1]
  local inputs = step.comes_second and { second, first }
    or { first, second, step.form.lists and (step.operands[2] or second) }
  local lanes = piece.BYTES / math.max(types.get(step.form.inputs[1]).size, types.get(out.type).size)
  local items = count_tiles(shape_of(order, rows, cols), { rows = 1, cols = lanes })
  local declarations = list.map(inputs, function(x, index)
    return text.format("const global char *in$ = $;", index - 1, x.name)
  end)
  declarations[#declarations + 1] = text.format(
    "const tw_cl_elementwise map = {.shape = $, .out = $, .in = {$}, .items = $};",
    shape_of(order, rows, cols),
    own_strides(out),
    text.join(list.map(inputs, own_strides)),
    items
  )
  local frame = frame_of(order, "opencl", declarations)
  local record = { name = frame.name, role = frame.role, type = order.type }
  return { { kernel = pointwise(device, record, step.form, frame.opening), items = items } }
end

---@param device Device
---@param order FixedFunction
---@return DeviceChoice[]
function ordered.cut(device, order)
  local a, out, flips = order.parameters[1], order.parameters[2], order.panels.of_transpose
  local argument = text.format(
    "tw_cl_cut((tw_cl_layout){.shape = $, .out = $, .a = $}, $, $)",
    shape_of(order, flips and a.cols or a.rows, flips and a.rows or a.cols),
    own_strides(out),
    flips and strides_of(a, 1, a.stride) or own_strides(a),
    types.get(a.type).size,
    order.panels.width
  )
  local frame, items =
    frame_of(order, "opencl", { "const tw_cl_layout move = " .. argument .. ";" }), argument .. ".items"
  return { { kernel = move.cut(device, types.raw(order.type), frame), items = items } }
end

---@param device Device
---@param order FixedFunction
---@return DeviceChoice[]
function ordered.transpose(device, order)
  local a, out = order.parameters[1], order.parameters[2]
  local shape = shape_of(order, a.rows, a.cols)
  local pattern = "const tw_cl_layout move = {.shape = $, .out = $, .a = $};"
  local argument = text.format(pattern, shape, own_strides(out), own_strides(a))
  local shorter_side = math.min(size.known(a.rows) or math.huge, a.cols --[[@as number]])
  if shorter_side * types.get(a.type).size < piece.BYTES then
    return ordered.cut(device, order)
  end
  local kernel = move.tiled(device, types.raw(order.type), frame_of(order, "tiled", { argument }))
  return { { kernel = kernel, groups = count_tiles(shape, kernel.block) }, ordered.cut(device, order)[1] }
end

---Defines TW_FINISH, which takes one accumulator of a work-item through the steps.
---@param k Builder
---@param order FixedFunction
local function define_finish(k, order)
  local x = assert(order.matmul)
  local operands = list.without(order.parameters, { x.a.operand, x.b.operand })
  local declared, passed = {}, {}
  for index, parameter in ipairs(operands) do
    local ctype =
      text.format("$global $ *", parameter.field == "out" and "" or "const ", types.get(parameter.type).ctype)
    declared[index], passed[index] = ctype .. parameter.name, text.format("($)$", ctype, parameter.name)
  end
  declared[#declared + 1], passed[#passed + 1] = order.free and "ulong " .. order.free, order.free
  k:text(text.format("#define TW_FINISH(total, where, i, j) finish($, total, (where).s3, i, j)", text.join(passed)))
  k:blank()
  local signature =
    text.format("TW_VERB void finish($, sum_type total, long matrix, long i, long j)", text.join(declared))
  k:define(signature, function()
    k:line("const $ sums[] = {total};", types.get(x.sum).ctype)
    local function from()
      return value.pointer("sums", x.sum)
    end
    chain.finish(k, chain.passes(x.sum, order.steps), { row = "i", col = "j", length = 1, from = from }, order.out)
  end)
end

---@param order FixedFunction
---@param suffix string
---@param more? string fields of the argument
---@return Frame
local function product_frame(order, suffix, more)
  local x, out = assert(order.matmul), order.out
  local fields =
    { text.format(".shape = $, .k = $, .out = $", shape_of(order, order.rows, order.cols), x.k, own_strides(out)) }
  for _, name in ipairs({ "a", "b" }) do
    local factor, flip = x[name], x[name].operand.type == "u8" and 128 or 0
    fields[#fields + 1] = text.format(".$ = $", name, strides_of(factor.operand, factor.row, factor.col))
    fields[#fields + 1] =
      text.format(".$_flip = $, .$_zero = $", name, flip, name, (factor.operand.zero_point or 0) - flip)
  end
  fields[#fields + 1] = more
  local frame = frame_of(order, suffix, { "const tw_cl_matmul product = {" .. text.join(fields) .. "};" })
  frame.has_steps = not x.is_bare or #order.following > 0
  function frame.finish(k)
    define_finish(k, order)
  end
  return frame
end

---@param device Device
---@param order FixedFunction
---@param suffix string
---@param lanes integer work-items that share an accumulator
---@return DeviceChoice
local function skinny(device, order, suffix, lanes)
  local x, sums = assert(order.matmul), size.times(order.batch, order.rows, order.cols)
  local along_k = order.cols <= SKINNY and x.a.col == 1 or order.cols > SKINNY and x.b.row == 1
  local more = text.format(".items = $, .k_lanes = $, .lanes_are_neighbours = $", sums, lanes, along_k and 1 or 0)
  local kernel = matmul.schedule(device, x.type, "skinny", product_frame(order, suffix, more))
  return { kernel = kernel, items = text.show(size.times(sums, lanes)), least_group = lanes }
end

---@param device Device
---@param order FixedFunction
---@return DeviceChoice[]
function ordered.matmul(device, order)
  local x = assert(order.matmul)
  if not product.ARITHMETIC[x.type] then
    return {}
  end
  local least = math.min(size.known(order.rows) or math.huge, order.cols)
  local first
  if least <= SKINNY then
    first = x.k >= K_LANES and skinny(device, order, "skinny", K_LANES) or nil
  else
    local has_room = size.known(order.rows) and types.get(x.sum).size < 8
    local side = LEAST_TILE * (least >= 1024 and has_room and 4 or least >= 256 and 2 or 1)
    local kernel = tiled(device, x.type, { rows = side, cols = side }, product_frame(order, "tiled"))
    first = { kernel = kernel, groups = count_tiles(shape_of(order, order.rows, order.cols), kernel.block) }
  end
  return list.flatten({ { first }, { skinny(device, order, "opencl", 1) } })
end

return ordered
