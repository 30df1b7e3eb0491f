-- The functions that enqueue a spec's kernels on an OpenCL device.
local Writer = require("gen.lang.writer")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local device = {}

---@param fixed FixedFunction
---@return string
local function prototype(fixed)
  local parameters = text.each("tw_cl_buffer $", list.names(fixed.parameters))
  parameters[#parameters + 1] = fixed.free and "size_t " .. fixed.free
  local rest = "cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list, cl_event *done, tw_error *error"
  return text.format("tw_status tw_cl_$(tw_cl *cl, $, $)", fixed.name, text.join(parameters), rest)
end

---@param fixed FixedFunction
---@return integer
local function terms_of_an_output(fixed)
  local window = fixed.reduction
  return window and window.y.taps * window.x.taps or fixed.matmul and fixed.matmul.k or 1
end

---@param c Writer
---@param fixed FixedFunction
---@param choices DeviceChoice[]
---@param positions table<DeviceKernel, integer>
local function define(c, fixed, choices, positions)
  local arguments = list.map(fixed.parameters, function(x)
    local shape = text.join({ x.matrix == 0 and 1 or fixed.batch, x.rows, x.cols, x.stride })
    return text.format('{"$", $, $, $}', x.name, x.name, types.get(x.type).size, shape)
  end)
  local launches = list.map(choices, function(choice)
    local extent = text.format(".$ = (size_t)($)", choice.groups and "groups" or "items", choice.groups or choice.items)
    local pattern = "{.kernel = &tw_cl_kernels[$], $, .least_group = $}"
    return text.format(pattern, positions[choice.kernel], extent, choice.least_group or 0)
  end)
  local free = text.format("$, $", tostring(fixed.free ~= nil), fixed.free or 0)
  local needs_f64 = tostring(fixed.type == "f64" and not fixed.panels)
  c:define(prototype(fixed), function()
    c:initialise("tw_cl_argument arguments[]", arguments)
    c:initialise("const tw_cl_launch launches[]", launches)
    c:line("tw_cl_place places[$];", #arguments)
    local pattern = 'const tw_cl_fixed_call call = {"$", arguments, $, places, launches, $, $, $, $};'
    c:line(pattern, fixed.symbol, #arguments, #launches, free, needs_f64, terms_of_an_output(fixed))
    c:line("return tw_cl_run_fixed(cl, &call, (tw_cl_queueing){queue, wait_count, wait_list, done}, error);")
  end)
end

---@param collected Device
---@param fixed_functions FixedFunction[]
---@return File source
---@return string declarations
function device.generate(collected, fixed_functions)
  local c = Writer.source("The spec's functions for OpenCL.", { "backends/opencl/device.h" })
  local header, positions = Writer.new(), {}
  header:comment("The spec's kernels, enqueued as by tw_cl_run. They take no workspace, and their weights as they are.")
  for _, fixed in ipairs(fixed_functions) do
    local first = #collected.kernels
    local choices = fixed.op.fixed.on_device(collected, fixed)
    for position = first, #collected.kernels - 1 do
      positions[collected.kernels[position + 1]] = position
    end
    fixed.on_device = #choices > 0
    if fixed.on_device then
      define(c, fixed, choices, positions)
      header:blank()
      header:comment("$", signature.summary(fixed))
      header:line("TW_API $;", prototype(fixed))
    end
  end
  return { path = "generated/fixed_opencl.c", content = c:result() }, header:result()
end

---Defines a test_problem's `enqueue`, and returns its initialiser.
---@param c Writer
---@param fixed FixedFunction
---@param prefix string
---@return string
function device.for_tools(c, fixed, prefix)
  local parameters =
    "tw_cl *cl, const tw_cl_buffer x[], TW_MAYBE_UNUSED size_t size, cl_command_queue queue, tw_error *error"
  local arguments = list.times(#fixed.parameters, function(index)
    return text.format("x[$]", index)
  end)
  arguments[#arguments + 1] = fixed.free and "size"
  c:define(text.format("static tw_status $enqueue($)", prefix, parameters), function()
    c:line("return tw_cl_$(cl, $, queue, 0, NULL, NULL, error);", fixed.name, text.join(arguments))
  end)
  return ".enqueue = " .. prefix .. "enqueue"
end

return device
