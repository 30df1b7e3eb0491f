-- All the files that the models add to the library.
local Constants = require("gen.emit.model.constants")
local LayerCompiler = require("gen.emit.model.layers")
local Writer = require("gen.lang.writer")
local define_layers = require("gen.emit.model.source")
local failure = require("gen.base.failure")
local functions = require("gen.emit.fixed.functions")
local interface = require("gen.emit.model.interface")
local kernels = require("gen.emit.fixed.kernels")
local list = require("gen.base.list")
local place = require("gen.model.arena")
local text = require("gen.base.text")

local MOST_WORKSPACE_BYTES = 2 ^ 30

local ABOUT = "The models. Their functions check nothing. A workspace needs no alignment, and keeps nothing between "
  .. "calls, so each thread needs only one of its own. An input or output may lie inside it, at its OFFSET; such an "
  .. "input is overwritten."

---@class ModelFiles
---@field library File[]
---@field others File[]
---@field declarations string for tilewright.h
---@field packs? boolean if a kernel calls the runtime's packer

---@param compiler LayerCompiler
---@param model Model
---@param names PublicNames
---@return string
local function source_of(compiler, model, names)
  local prefix = text.format("tw_lib_$_", model.name)
  local c, constants = Writer.new(), Constants.new(prefix)
  model.layers, model.constants = {}, constants
  for number, layer in ipairs(model.graph.layers) do
    model.layers[layer] = compiler:compile(layer, text.format("$$_$", prefix, layer.op, number - 1), constants)
  end
  model.arena = place(model.graph, model.layers)
  if model.arena.bytes > MOST_WORKSPACE_BYTES then
    failure.raise("its workspace would be $ bytes, and the limit is $", model.arena.bytes, MOST_WORKSPACE_BYTES)
  end
  define_layers(c, model, constants)
  c:text(names.reveal)
  c:define(interface.signature(model), function()
    local arguments = text.join(list.pluck(interface.ports(model), "parameter"))
    c:line("$(tw_usable_isas(), $, workspace);", interface.private_name(model), arguments)
  end)
  return constants:result() .. "\n" .. c:result() .. names.hide
end

---@param generation Generation
---@param names PublicNames
---@return ModelFiles
return function(generation, names)
  if #generation.models == 0 then
    return { library = {}, others = {}, declarations = "" }
  end
  local compiler, declarations = LayerCompiler.new(generation), Writer.new()
  declarations:comment(ABOUT)
  declarations:blank()
  local opening =
    Writer.source("The models: their constants, their layers and their functions.", { "base/cpu.h", "model_kernels.h" })
  local parts = list.map(generation.models, function(model)
    return failure.at(model.place, function()
      local source = source_of(compiler, model, names)
      interface.declare(declarations, model)
      return source
    end)
  end)
  local all_kernels = list.flatten(list.pluck(compiler.bodies, "kernels"))
  local library = list.map(list.unique(list.pluck(all_kernels, "isa")), function(isa)
    return generation.catalog:file_for(kernels.OF_MODELS, isa):render()
  end)
  library[#library + 1] =
    { path = "generated/models.c", content = opening:result() .. "\n" .. table.concat(parts, "\n") }
  local packs = list.find(all_kernels, function(kernel)
    return kernel.packs
  end) ~= nil
  local header = functions.header(compiler.bodies, "model_kernels")
  return { library = library, others = { header }, declarations = declarations:result(), packs = packs }
end
