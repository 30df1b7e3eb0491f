-- Loads a model, and takes it through the passes.
local Graph = require("gen.model.graph")
local failure = require("gen.base.failure")
local read_tflite = require("gen.input.tflite")
local system = require("gen.base.system")

---Each keeps the bytes of every output.
local PASSES = { (require("gen.model.padding")), (require("gen.model.channels")), (require("gen.model.fusion")) }

---@class Model
---@field name string
---@field symbol string
---@field place string
---@field graph Graph
---@field as_written fun(): Graph without the passes
---@field layers table<Layer, CompiledLayer> these three once it has been compiled
---@field arena Arena
---@field constants Constants

---@param choice ModelChoice
---@return Model
return function(choice)
  local bytes = system.read(choice.path, Graph.MOST_CONSTANT_BYTES)
  local function as_written()
    return failure.at(choice.path, function()
      return read_tflite(bytes)
    end)
  end
  local graph = as_written()
  for _, pass in ipairs(PASSES) do
    pass(graph)
  end
  return {
    name = choice.name,
    symbol = "tw_" .. choice.name,
    place = choice.path,
    graph = graph,
    as_written = as_written,
  }
end
