-- All the files that a spec adds to a build.
local Writer = require("gen.lang.writer")
local check_names = require("gen.emit.fixed.names")
local device = require("gen.emit.fixed.device")
local functions = require("gen.emit.fixed.functions")
local kernels = require("gen.emit.fixed.kernels")
local list = require("gen.base.list")
local records = require("gen.emit.fixed.records")

---@class FixedFiles
---@field library File[]
---@field records? File the table that init searches
---@field on_device? File
---@field others File[]
---@field public_names string see PublicNames.reveal
---@field declarations string for tilewright.h
---@field device_declarations string for tilewright_opencl.h

---@param plan Plan
---@return FixedFiles
return function(plan)
  local config, orders, findable = plan.config, plan.config.orders, kernels.findable(plan.config)
  local made = { library = {}, declarations = "", device_declarations = "" }
  local names = orders[1] and check_names(orders, plan.root, plan.catalog:files()) or { hide = "", reveal = "" }
  made.public_names = names.reveal
  if #orders > 0 then
    made.library =
      list.flatten({ kernels.generate(plan.catalog, orders, plan.isas, config), { functions.source(orders, names) } })
    made.declarations = functions.declarations(orders)
    made.records = findable[1] and records.for_init(findable)
  end
  if #orders > 0 and plan.device then
    made.on_device, made.device_declarations = device.generate(plan.device, orders)
  end
  made.others = {
    functions.header(orders),
    { path = "generated/test_problems.c", content = records.for_tools(orders, "test_problems", findable, names) },
    Writer.header("names", "The runtime gives up the names that a spec takes.", names.hide),
  }
  return made
end
