-- The functions that enqueue a spec's kernels on an OpenCL device.
local Writer = require("gen.lang.writer")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local device = {}

---@param order FixedFunction
---@return string
local function prototype(order)
  local parameters = text.each("tw_cl_buffer $", list.names(order.parameters))
  parameters[#parameters + 1] = order.free and "size_t " .. order.free
  local rest = "cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list, cl_event *done, tw_error *error"
  return text.format("tw_status tw_cl_$(tw_cl *cl, $, $)", order.name, text.join(parameters), rest)
end

---@param c Writer
---@param order FixedFunction
---@param choices DeviceChoice[]
---@param positions table<DeviceKernel, integer>
local function define(c, order, choices, positions)
  local arguments = list.map(order.parameters, function(x)
    local shape = text.join({ x.matrix == 0 and 1 or order.batch, x.rows, x.cols, x.stride })
    return text.format('{"$", $, $, $}', x.name, x.name, types.get(x.type).size, shape)
  end)
  local launches = list.map(choices, function(choice)
    local extent = text.format(".$ = (size_t)($)", choice.groups and "groups" or "items", choice.groups or choice.items)
    local pattern = "{.kernel = &tw_cl_kernels[$], $, .least_group = $}"
    return text.format(pattern, positions[choice.kernel], extent, choice.least_group or 0)
  end)
  local free = text.format("$, $", tostring(order.free ~= nil), order.free or 0)
  local needs_f64 = tostring(order.type == "f64" and not order.panels)
  c:define(prototype(order), function()
    c:initialise("const tw_cl_argument arguments[]", arguments)
    c:initialise("const tw_cl_launch launches[]", launches)
    local pattern = 'const tw_cl_fixed_call ordered = {"$", arguments, $, launches, $, $, $};'
    c:line(pattern, order.symbol, #arguments, #launches, free, needs_f64)
    c:line("return tw_cl_run_fixed(cl, &ordered, (tw_cl_queueing){queue, wait_count, wait_list, done}, error);")
  end)
end

---@param collected Device
---@param orders FixedFunction[]
---@return File source
---@return string declarations
function device.generate(collected, orders)
  local c = Writer.source("The spec's functions for OpenCL.", { "backends/opencl/device.h" })
  local header, positions = Writer.new(), {}
  header:comment("The spec's kernels, enqueued as by tw_cl_run. They take no workspace, and their weights as they are.")
  for _, order in ipairs(orders) do
    local first = #collected.kernels
    local choices = order.op.fixed.on_device(collected, order)
    for position = first, #collected.kernels - 1 do
      positions[collected.kernels[position + 1]] = position
    end
    order.on_device = #choices > 0
    if order.on_device then
      define(c, order, choices, positions)
      header:blank()
      header:comment("$", signature.summary(order))
      header:line("TW_API $;", prototype(order))
    end
  end
  return { path = "generated/fixed_opencl.c", content = c:result() }, header:result()
end

---Defines a test_problem's `enqueue`, and returns its initialiser.
---@param c Writer
---@param order FixedFunction
---@param prefix string
---@return string
function device.for_tools(c, order, prefix)
  local parameters =
    "tw_cl *cl, const tw_cl_buffer x[], TW_MAYBE_UNUSED size_t size, cl_command_queue queue, tw_error *error"
  local arguments = list.times(#order.parameters, function(index)
    return text.format("x[$]", index)
  end)
  arguments[#arguments + 1] = order.free and "size"
  c:define(text.format("static tw_status $enqueue($)", prefix, parameters), function()
    c:line("return tw_cl_$(cl, $, queue, 0, NULL, NULL, error);", order.name, text.join(arguments))
  end)
  return ".enqueue = " .. prefix .. "enqueue"
end

return device
