-- Reads a .tflite file into a Graph. docs/models.md says what it takes.
local Graph = require("gen.model.graph")
local Node = require("gen.input.tflite.node")
local check_support = require("gen.input.tflite.support")
local copies = require("gen.model.copies")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local read_file = require("gen.input.tflite.file")
local text = require("gen.base.text")

---@type table<string, fun(node: Node)>
local OPERATORS = {}
for _, group in ipairs({
  require("gen.input.tflite.activations").operators,
  (require("gen.input.tflite.arithmetic")),
  (require("gen.input.tflite.movements")),
  (require("gen.input.tflite.products")),
}) do
  for name, add_layers in pairs(group) do
    OPERATORS[name] = add_layers
  end
end

---@param bytes string
---@return Graph
return function(bytes)
  local file, graph, made = read_file(bytes), Graph.new(), {}
  check_support(file, OPERATORS)
  if #file.outputs == 0 then
    failure.raise("the model has no output")
  end
  local function node_for(given)
    return setmetatable({ graph = graph, bytes = bytes, made = made, given = given }, Node)
  end
  graph.inputs = list.map(file.inputs, function(declared, position)
    local shape = list.map(declared.shape, function(length, d)
      if d > 1 and declared.signature[d] == -1 and math.abs(length) == 1 then
        local message = "dimension $ of input $ is dynamic, as only the batch may be; convert again with a fixed shape"
        failure.raise(message, d - 1, position - 1)
      end
      return d == 1 and length == -1 and 1 or length
    end)
    made[declared] = Node.tensor_for(declared, shape)
    return made[declared]
  end)
  for _, given in ipairs(file.nodes) do
    graph.place = text.format("node $ ($)", given.number, given.name)
    failure.at(graph.place, function()
      OPERATORS[given.name](node_for(given))
    end)
  end
  graph.outputs, graph.place =
    list.map(file.outputs, function(declared)
      return node_for():tensor(declared)
    end), "an output"
  copies.separate_outputs(graph)
  graph:remove_unused()
  return graph
end
