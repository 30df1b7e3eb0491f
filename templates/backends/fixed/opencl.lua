-- A spec's kernels on a device. They are the general schedules, whose argument is here a constant that the device's
-- compiler folds. Each takes a buffer and an offset in elements for every operand, and then any size that is left free.
local chain = require("templates.epilogue.chain")
local elementwise = require("templates.backends.opencl.elementwise")
local layout = require("templates.backends.opencl.layout")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local operands = require("templates.backends.opencl.operands")
local piece = require("templates.backends.opencl.piece")
local size = require("gen.lang.size")
local skinny = require("templates.backends.opencl.skinny")
local tensor = require("templates.backends.opencl.tensor")
local text = require("gen.base.text")
local thresholds = require("templates.thresholds")
local tiled = require("templates.backends.opencl.tiled")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local by_windows = require("templates.backends.opencl.windows")
local windows = require("templates.problem.windows")

local on_device = {}

local SKINNY, K_LANES, LEAST_TILE = thresholds.CL_SKINNY_SIDE, thresholds.CL_K_LANES, thresholds.CL_LEAST_TILE

local ENOUGH_TILES = 100

---A kernel and its launch. The host takes the first that the device has room for.
---@class DeviceChoice
---@field kernel DeviceKernel
---@field items? string
---@field groups? string
---@field least_group? integer

---@param problem FixedFunction
---@param suffix string
---@param declarations string[]
---@return Frame
function on_device.frame(problem, suffix, declarations)
  local parameters, lines = {}, {}
  for index, x in ipairs(problem.parameters) do
    parameters[index] = text.format("$global char *$, ulong $_at", x.field == "out" and "" or "const ", x.name, x.name)
    lines[index] = text.format("$ += $_at * $;", x.name, x.name, types.get(x.type).size)
  end
  parameters[#parameters + 1] = problem.free and "ulong " .. problem.free
  local name = problem.symbol .. "_" .. suffix
  local body = table.concat(list.flatten({ lines, declarations }), "\n    ")
  local opening = text.format("kernel void $($)\n{\n    $\n", name, text.join(parameters), body)
  return { name = name, role = "fixed", opening = opening }
end

---@param problem FixedFunction
---@param rows Size
---@param cols Size
---@return string a tw_cl_shape, as C
local function shape_of(problem, rows, cols)
  return text.format("tw_cl_stack_shape($, $, $)", problem.batch, rows, cols)
end

---@param shape string
---@param tile Block
---@return string count as C, for the host or the device
local function count_tiles(shape, tile)
  return text.format("tw_cl_count_tiles($, $, $)", shape, tile.rows, tile.cols)
end

---@param x Operand
---@param row Size
---@param col Size
---@return string a tw_cl_strides, as C
local function strides_of(x, row, col)
  local strides = list.map({ x.matrix, row, col }, function(stride)
    return size.signed(size.times(stride, types.get(x.type).size), "int64_t")
  end)
  return text.format("tw_cl_stack_strides($, $, $)", strides[1], strides[2], strides[3])
end

---@param x Operand
---@return string
local function own_strides(x)
  return strides_of(x, x.stride, x.repeats and 0 or 1)
end

---@param device Device
---@param problem FixedFunction
---@return DeviceChoice[]
function on_device.elementwise(device, problem)
  local step, out, joins = problem.steps[1], problem.out, operand.are_one_run(problem)
  local rows, cols = joins and 1 or problem.rows, joins and size.times(problem.rows, problem.cols) or problem.cols
  local first, second = assert(problem.first), step.operands[1]
  local inputs = step.comes_second and { second, first }
    or { first, second, step.variant.per_channel and (step.operands[2] or second) }
  local lanes = piece.BYTES / math.max(types.get(step.variant.inputs[1]).size, types.get(out.type).size)
  local items = count_tiles(shape_of(problem, rows, cols), { rows = 1, cols = lanes })
  local declarations = list.map(inputs, function(x, index)
    return text.format("const global char *in$ = $;", index - 1, x.name)
  end)
  declarations[#declarations + 1] = text.format(
    "const tw_cl_elementwise args = {.shape = $, .out = $, .in = {$}, .items = $};",
    shape_of(problem, rows, cols),
    own_strides(out),
    text.join(list.map(inputs, own_strides)),
    items
  )
  local frame = on_device.frame(problem, "opencl", declarations)
  local record = { name = frame.name, role = frame.role, type = problem.type }
  return { { kernel = elementwise(device, record, step.variant, frame.opening), items = items } }
end

---@param device Device
---@param problem FixedFunction
---@return DeviceChoice[]
function on_device.cut(device, problem)
  local a, out, flips = problem.parameters[1], problem.parameters[2], problem.panels.of_transpose
  local argument = text.format(
    "tw_cl_cut((tw_cl_layout){.shape = $, .out = $, .a = $}, $, $)",
    shape_of(problem, flips and a.cols or a.rows, flips and a.rows or a.cols),
    own_strides(out),
    flips and strides_of(a, 1, a.stride) or own_strides(a),
    types.get(a.type).size,
    problem.panels.width
  )
  local frame, items =
    on_device.frame(problem, "opencl", { "const tw_cl_layout layout = " .. argument .. ";" }), argument .. ".items"
  return { { kernel = layout.cut(device, types.raw(problem.type), frame), items = items } }
end

---@param device Device
---@param problem FixedFunction
---@return DeviceChoice[]
function on_device.transpose(device, problem)
  local a, out = problem.parameters[1], problem.parameters[2]
  local shape = shape_of(problem, a.rows, a.cols)
  local pattern = "const tw_cl_layout layout = {.shape = $, .out = $, .a = $};"
  local argument = text.format(pattern, shape, own_strides(out), own_strides(a))
  local shorter_side = math.min(size.known(a.rows) or math.huge, a.cols --[[@as number]])
  if shorter_side * types.get(a.type).size < piece.BYTES then
    return on_device.cut(device, problem)
  end
  local kernel = layout.tiled(device, types.raw(problem.type), on_device.frame(problem, "tiled", { argument }))
  return { { kernel = kernel, groups = count_tiles(shape, kernel.block) }, on_device.cut(device, problem)[1] }
end

---Defines TW_FINISH, which takes one accumulator of a work-item through the steps.
---@param k Builder
---@param problem FixedFunction
local function define_finish(k, problem)
  local x = assert(problem.matmul)
  local others = list.without(problem.parameters, { x.a.operand, x.b.operand })
  local declared, passed = {}, {}
  for index, parameter in ipairs(others) do
    local ctype =
      text.format("$global $ *", parameter.field == "out" and "" or "const ", types.get(parameter.type).ctype)
    declared[index], passed[index] = ctype .. parameter.name, text.format("($)$", ctype, parameter.name)
  end
  declared[#declared + 1], passed[#passed + 1] = problem.free and "ulong " .. problem.free, problem.free
  k:text(
    text.format("#define TW_FINISH(total, share, i, j) finish($, total, (share)->batch.s3, i, j)", text.join(passed))
  )
  k:text("#define TW_OUT(share) (out + (share)->out_at)\n#define TW_WORKSPACE 0\n#define TW_PREFETCH_COLUMN(j)")
  k:blank()
  local signature =
    text.format("TW_VERB void finish($, acc_type total, long matrix, long i, long j)", text.join(declared))
  k:define(signature, function()
    k:line("const $ accs[] = {total};", types.get(x.acc).ctype)
    local function from()
      return value.pointer("accs", x.acc)
    end
    chain.finish(k, chain.passes(x.acc, problem.steps), { row = "i", col = "j", length = 1, from = from }, problem.out)
  end)
end

---@param problem FixedFunction
---@param suffix string
---@param more? string fields of the argument
---@return Frame
local function matmul_frame(problem, suffix, more)
  local x, out = assert(problem.matmul), problem.out
  local fields = {
    text.format(".shape = $, .k = $, .out = $", shape_of(problem, problem.rows, problem.cols), x.k, own_strides(out)),
  }
  for _, name in ipairs({ "a", "b" }) do
    local factor, flip = x[name], x[name].operand.type == "u8" and 128 or 0
    fields[#fields + 1] = text.format(".$ = $", name, strides_of(factor.operand, factor.row, factor.col))
    fields[#fields + 1] =
      text.format(".$_flip = $, .$_zero = $", name, flip, name, (factor.operand.zero_point or 0) - flip)
  end
  fields[#fields + 1] = text.format(".parts = 1, .out_size = $", types.get(out.type).size)
  fields[#fields + 1] = more
  local frame = on_device.frame(problem, suffix, { "const tw_cl_matmul matmul = {" .. text.join(fields) .. "};" })
  local keeps_integers = x.acc == "s32" and out.type == "s32" and not (x.bias or x.c)
  frame.has_steps = not (x.is_bare or keeps_integers) or #problem.following > 0
  function frame.finish(k)
    define_finish(k, problem)
  end
  return frame
end

---@param device Device
---@param problem FixedFunction
---@param suffix string
---@param block Block of skinny.add
---@param lanes integer work-items that share an accumulator
---@return DeviceChoice
local function by_lines(device, problem, suffix, block, lanes)
  local x, shape = assert(problem.matmul), shape_of(problem, problem.rows, problem.cols)
  local items = text.format("tw_cl_count_skinny($, $, $)", shape, block.rows, block.cols)
  local has_few_rows = (size.known(problem.rows) or math.huge) <= problem.cols
  local along_k = has_few_rows and x.b.row == 1 or not has_few_rows and x.a.col == 1
  local more = text.format(".items = $, .k_lanes = $, .is_along_k = $", items, lanes, along_k and 1 or 0)
  local kernel = skinny.add(device, x.type, block, matmul_frame(problem, suffix, more))
  return { kernel = kernel, items = text.show(size.times(items, lanes)), least_group = lanes }
end

---Without a workspace, the tensor cores serve only operands that they can read in place. The host checks the offsets.
---@param problem FixedFunction
---@return boolean
local function suits_tensor_cores(problem)
  local x = assert(problem.matmul)
  local element = types.get(x.type).size
  local function is_readable(factor, stride)
    local matrix = size.known(factor.operand.matrix) or factor.operand.stride
    local starts = size.known(stride)
      and size.known(matrix)
      and { stride * element, problem.batch == 1 and 0 or matrix * element }
    return factor.operand.type == x.type
      and starts
      and starts[1] % 16 == 0
      and starts[1] < 2 ^ 31
      and starts[2] % 16 == 0
  end
  return list.has(tensor.TYPES, x.type)
    and x.a.col == 1
    and is_readable(x.a, x.a.row)
    and (x.b.row == 1 and is_readable(x.b, x.b.col) or x.type == "f16" and is_readable(x.b, x.b.row))
    and x.k * element < 2 ^ 30
end

---For each schedule of the tensor cores, the largest tile of which there are enough to fill a Hopper.
---@param device Device
---@param problem FixedFunction
---@return DeviceChoice[]
local function on_tensor_cores(device, problem)
  local x, rows = assert(problem.matmul), size.known(problem.rows) or 1024
  return list.map(tensor.SCHEDULES, function(schedule)
    local tiling = list.find(schedule.tilings, function(each)
      local tiles = (size.known(problem.batch) or 1) * math.ceil(rows / each.rows) * math.ceil(problem.cols / each.cols)
      return tiles >= ENOUGH_TILES and rows > each.rows / 2 and problem.cols > each.cols * 3 / 4
    end) or schedule.tilings[#schedule.tilings]
    local how = { schedule = schedule, tiling = tiling, is_b_across = x.b.row ~= 1 }
    local kernel = tensor.add(device, x.type, how, matmul_frame(problem, schedule.role))
    return { kernel = kernel, groups = count_tiles(shape_of(problem, problem.rows, problem.cols), tiling) }
  end)
end

---@param device Device
---@param problem FixedFunction
---@return DeviceChoice[]
function on_device.matmul(device, problem)
  local x = assert(problem.matmul)
  if not operands.ARITHMETIC[x.type] then
    return {}
  end
  local least, choices = math.min(size.known(problem.rows) or math.huge, problem.cols), {}
  if least <= SKINNY then
    local block = { rows = math.floor(least), cols = skinny.WIDE[x.type] }
    choices[1] = x.k >= K_LANES and by_lines(device, problem, "skinny", block, K_LANES) or nil
  else
    local has_room = size.known(problem.rows) and types.get(x.acc).size < 8
    local side = LEAST_TILE * (least >= 1024 and has_room and 4 or least >= 256 and 2 or 1)
    choices = suits_tensor_cores(problem) and on_tensor_cores(device, problem) or {}
    local kernel = tiled(device, x.type, { rows = side, cols = side }, matmul_frame(problem, "tiled"))
    choices[#choices + 1] =
      { kernel = kernel, groups = count_tiles(shape_of(problem, problem.rows, problem.cols), kernel.block) }
  end
  return list.flatten({ choices, { by_lines(device, problem, "opencl", { rows = 1, cols = 1 }, 1) } })
end

---@param device Device
---@param problem FixedFunction
---@return DeviceChoice[]
function on_device.conv2d(device, problem)
  local x, c = assert(problem.matmul), problem.convolution
  if not c then
    return on_device.matmul(device, problem)
  end
  local group_cols = c.groups == problem.cols and problem.cols or problem.cols / c.groups
  local block = { rows = thresholds.CL_WINDOW_PIXELS, cols = group_cols }
  local blocks = count_tiles(shape_of(problem, problem.rows, problem.cols), block)
  local items = text.format("$ * $", blocks, math.ceil(group_cols / 4))
  local fields = { windows.axis(c.y), windows.axis(c.x), x.a.operand.matrix, c.groups, c.channels }
  local frame = matmul_frame(
    problem,
    "opencl",
    text.format(".items = $, .group_cols = $, .convolution = {$}", items, group_cols, text.join(fields))
  )
  return { { kernel = by_windows(device, x.type, frame), items = items } }
end

return on_device
