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
---@field names PublicNames
---@field declarations string for tilewright.h
---@field device_declarations string for tilewright_opencl.h

---@param generation Generation
---@return FixedFiles
return function(generation)
  local config, fixed_functions, findable =
    generation.config, generation.config.fixed_functions, kernels.findable(generation.config)
  local made = { library = {}, declarations = "", device_declarations = "" }
  local public = list.flatten({ fixed_functions, generation.models })
  local names = public[1] and check_names(public, generation.root, generation.catalog:files())
    or { renamed = {}, hide = "", reveal = "" }
  made.names = names
  if #fixed_functions > 0 then
    made.library = list.flatten({
      kernels.generate(generation.catalog, fixed_functions, generation.isas, config),
      { functions.source(fixed_functions, names) },
    })
    made.declarations = functions.declarations(fixed_functions)
    made.records = findable[1] and records.for_init(findable)
  end
  if #fixed_functions > 0 and generation.device then
    made.on_device, made.device_declarations = device.generate(generation.device, fixed_functions)
  end
  made.others = {
    functions.header(fixed_functions),
    {
      path = "generated/test_problems.c",
      content = records.for_tools(fixed_functions, "test_problems", findable, names),
    },
    Writer.header("names", "The runtime gives up the names that a spec takes.", names.hide),
  }
  return made
end
