-- Collects the OpenCL kernels: a file for each, and the same text as C data (runtime/backends/opencl/device.h).
local Builder = require("gen.lang.builder")
local Helpers = require("gen.lang.helpers")
local Writer = require("gen.lang.writer")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local ops = require("templates.ops")
local registry = require("gen.emit.registry")
local system = require("gen.base.system")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---@class DeviceKernel
---@field name string
---@field role string
---@field type string
---@field variant? string the C initialisers of its tw_variant, if they say more than the type
---@field block Block
---@field group_size? integer
---@field local_bytes? number
---@field speed? number multiply-adds in a cycle of one compute unit
---@field traits? string[] each a TW_CL_ bit of device.h
---@field source? string

---@class Device
---@field config Config
---@field kernels DeviceKernel[]
---@field named table<string, boolean>
local Device = {}
Device.__index = Device

---The checkout's files that go into every kernel.
Device.INPUTS = {
  "templates/backends/opencl/prelude.cl",
  "runtime/core/constants.h",
  "runtime/core/sliding.h",
  "runtime/backends/opencl/arguments.h",
}

---@param config Config
---@return Device
function Device.new(config)
  return setmetatable({ config = config, kernels = {}, named = {} }, Device)
end

---Adds a kernel, unless another op has already added it.
---@param kernel DeviceKernel
---@param build fun(k: Builder)
---@return DeviceKernel
function Device:add(kernel, build)
  if self.named[kernel.name] then
    return kernel
  end
  self.named[kernel.name] = true
  local helpers = Helpers.new(isas.load("opencl"))
  local k = Builder.new(helpers)
  build(k)
  kernel.source = (#helpers.code.lines > 0 and helpers.code:result() .. "\n" or "") .. k:result()
  self.kernels[#self.kernels + 1] = kernel
  return kernel
end

---@param root string
---@return string
local function prelude(root)
  local function body_of(path)
    return system.read(root .. "/" .. path):match("#include [^\n]*\n\n(.*)\n#endif")
  end
  local rounding =
    system.read(root .. "/runtime/include/tilewright.h"):match("typedef enum tw_rounding.-tw_rounding;\n")
  local shared = {
    rounding,
    registry.thresholds(),
    body_of(Device.INPUTS[2]),
    registry.constants(),
    body_of(Device.INPUTS[3]),
    body_of(Device.INPUTS[4]),
  }
  return (
    system.read(root .. "/" .. Device.INPUTS[1]):gsub("/%* shared with the host %*/\n", function()
      return table.concat(shared, "\n")
    end)
  )
end

---@param c Writer
---@param declaration string
---@param source string
local function embed(c, declaration, source)
  c:braces(declaration .. "[] =", function()
    for line in source:gmatch("[^\n]+") do
      c.lines[#c.lines + 1] = "    " .. text.c_string(line):sub(1, -2) .. '\\n",'
    end
    c:line("NULL,")
  end, ";")
  c:blank()
end

---@param root string
---@return File embedded
---@return File[] others
function Device:files(root)
  local c = Writer.source("The files in opencl/, and their records.", { "backends/opencl/device.h" })
  local shared, files = prelude(root), {}
  embed(c, "TW_PRIVATE const char *const tw_cl_prelude", shared)
  local records = list.map(self.kernels, function(kernel, index)
    local opening = "/* " .. kernel.name .. ", in OpenCL C 1.2. Generated; the kernel is at the end. */\n"
    files[#files + 1] =
      { path = "opencl/" .. kernel.name .. ".cl", content = opening .. shared .. "\n" .. kernel.source }
    embed(c, text.format("static const char *const tw_cl_source_$", index), kernel.source)
    local variant = kernel.role == "fixed" and "0" or kernel.variant or (".a = " .. types.get(kernel.type).enum)
    local limits = text.join({ kernel.block.rows, kernel.block.cols, kernel.group_size or 0, kernel.local_bytes or 0 })
    local traits = kernel.traits and text.join(text.each("TW_CL_$", kernel.traits), " | ") or 0
    local role = (list.named(ops, kernel.role) or {}).id or ("TW_CL_" .. kernel.role:upper())
    return text.format(
      '{"$", $, {$}, $, $, $, tw_cl_source_$}',
      kernel.name,
      role,
      variant,
      limits,
      kernel.speed or 0,
      traits,
      index
    )
  end)
  c:initialise("TW_PRIVATE const tw_cl_kernel tw_cl_kernels[]", records, "{0}")
  return { path = "generated/opencl.c", content = c:result() }, files
end

return Device
