-- A fixed-shape reduction: the general loops over a constant tw_sliding, which the compiler folds.
local on_cpu = require("templates.backends.cpu.reduction")
local on_device = require("templates.backends.opencl.reduction")
local operand = require("templates.problem.operand")
local fixed_opencl = require("templates.backends.fixed.opencl")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local windows = require("templates.problem.windows")

---What a reduction reads from a spec's entry.
---@class FixedReduction
---@field variant Variant with its constants
---@field y Axis
---@field x Axis
---@field channels integer
---@field images? { count: Size, in_step: Size, out_step: Size } within one matrix of the batch

---@param x FixedReduction
---@param dimensions { count: Size, in_step: Size, out_step: Size }[] of the images, innermost first
---@return string initialiser of a tw_sliding
local function sliding_of(x, dimensions)
  ---@type Size, Size[][]
  local count, columns = 1, { {}, {}, {} }
  for d, dimension in ipairs(dimensions) do
    count = size.times(count, dimension.count)
    for index, field in ipairs({ "count", "in_step", "out_step" }) do
      columns[index][d] = size.signed(dimension[field], "int64_t")
    end
  end
  local images = text.format(
    "{$, {$}, {$}, {$}}",
    size.signed(count, "int64_t"),
    text.join(columns[1]),
    text.join(columns[2]),
    text.join(columns[3])
  )
  return text.format("{$, {1, {0}, {0}, {0}}, $, $, $}", images, windows.axis(x.y), windows.axis(x.x), x.channels)
end

---As tw_count_reduction.
---@param k Builder
---@param x FixedReduction
---@param regions table<string, Counts>
local function count_image(k, x, regions)
  local lanes = k.isa:lanes(x.variant.loaded or x.variant.inputs[1])
  local finishes = x.y.outputs * x.x.outputs * math.ceil(x.channels / lanes)
  local steps = x.y.taps * math.ceil(x.x.taps / (x.channels == 1 and x.x.in_step == 1 and lanes or 1))
  for _, region in ipairs({ "step", "finish" }) do
    k:weigh(region == "step" and finishes * steps or finishes, function()
      k:count(regions[region])
    end)
  end
end

local ONE_IMAGE = { count = 1, in_step = 0, out_step = 0 }

---@param op ReductionOp
---@return FixedMaker
return function(op)
  local maker = {}

  function maker.read(entry, problem)
    problem.reduction = op.read(entry, problem)
    local tensors = problem.descriptor.tensors
    problem.parameters, problem.free_at = { tensors.a, tensors.out }, { "a", 2 }
    problem.rows, problem.cols = tensors.out.rows, tensors.out.cols
  end

  function maker.print(k, problem, kernel)
    local x, a = assert(problem.reduction), problem.parameters[1]
    local images = x.images or ONE_IMAGE
    k:line(
      "$ tw_sliding windows = $;",
      size.known(images.count) and "static const" or "const",
      sliding_of(x, { images })
    )
    k:line("const tw_sliding *sliding = &windows;")
    local pixel = { a = operand.at(a, 0, 0), out = operand.at(problem.out, 0, 0), first = 0, last = x.channels }
    pixel.unroll = kernel.block.cols
    local lines = text.format("size_t line = 0; line < $; line++", size.times(images.count, x.y.outputs))
    local regions = k:count_apart(function()
      on_cpu.each_pixel(k, x.variant, pixel, lines)
    end)
    k:repeated(images.count, 1, function()
      count_image(k, x, regions)
    end)
  end

  function maker.on_device(device, problem)
    local x, a = assert(problem.reduction), problem.parameters[1]
    local images, batch =
      x.images or ONE_IMAGE, { count = problem.batch, in_step = a.matrix, out_step = problem.out.matrix }
    local argument = text.format("const tw_cl_reduction args = {.sliding = $};", sliding_of(x, { images, batch }))
    local frame = fixed_opencl.frame(problem, "opencl", { argument })
    local kernel =
      on_device(device, { name = frame.name, role = frame.role, type = problem.type }, x.variant, frame.opening)
    local items = size.times(problem.batch, images.count, x.y.outputs, x.x.outputs, x.channels)
    return { { kernel = kernel, items = text.show(items) } }
  end

  return maker
end
