-- The models as their files have them, before any pass, for the regression's reference loops
-- (tests/tools/support/model_problems.h).
local Constants = require("gen.emit.model.constants")
local Writer = require("gen.lang.writer")
local entries = require("gen.model.entries")
local interface = require("gen.emit.model.interface")
local list = require("gen.base.list")
local records = require("gen.emit.fixed.records")
local signature = require("gen.emit.fixed.signature")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---@class ReferencePrinter
---@field c Writer
---@field constants Constants
---@field tensors string[] initialisers of each model_tensor
---@field index_of table<Buffer|Constant, integer>
local Printer = {}
Printer.__index = Printer

---@param owner Buffer|Constant
---@param type string
---@param bytes number
---@param zero_point? integer
---@return integer
function Printer:index(owner, type, bytes, zero_point)
  if not self.index_of[owner] then
    local data = owner.data and self.constants:add("tensor", type, owner.data) or "NULL"
    self.index_of[owner] = #self.tensors
    table.insert(
      self.tensors,
      text.format("{$, $, $, $}", types.get(type).enum, zero_point or 0, bytes / types.get(type).size, data)
    )
  end
  return self.index_of[owner]
end

---@param tensor Tensor
---@return integer
function Printer:tensor(tensor)
  return self:index(tensor.buffer, tensor.type, tensor.buffer.bytes, tensor.zero_point)
end

---@param layer Layer
---@param name string of a parameter that its weights give
---@param type string
---@return integer
function Printer:weights(layer, name, type)
  local constant = name == "b" and self.constants:add("tensor", type, table.concat(layer.weights.columns))
    or self.constants:add_numbers("tensor", type, layer.weights[name])
  return self:index(constant, type, #constant.data)
end

---@param copy Copy
---@return string initialiser of a model_copy
function Printer:copy(copy)
  local axes = list.map(copy.axes, function(axis)
    local indices = axis.indices and self.constants:add_numbers("indices", "s32", axis.indices) or "NULL"
    return text.format("{$, $, $, $}", axis.count, axis.from, axis.to, indices)
  end)
  return text.format("{$, $, $, {$}}", copy.from, copy.to, #axes, axes[1] and text.join(axes) or "{0}")
end

---@param layer Layer
---@param prefix string
---@return string initialiser of a model_layer
function Printer:layer(layer, prefix)
  local c, keys = self.c, layer.keys
  local fields
  local inputs = list.map(layer.inputs, function(input)
    return self:tensor(input)
  end)
  if layer.copies then
    c:initialise(
      text.format("static const model_copy $copies[]", prefix),
      list.map(layer.copies, function(copy)
        return self:copy(copy)
      end)
    )
    fields = text.format(".copies = $copies, .fill = $", prefix, layer.fill or 0)
  elseif layer.op == "activation" then
    local limits = text.format(".min = $, .max = $", keys.min or "-DBL_MAX", keys.max or "DBL_MAX")
    fields = text.format('.activation = "$", .alpha = $, $', keys.kind, keys.alpha or 0, limits)
  else
    local fixed = entries.read(layer, prefix)
    for at = 2, layer.weights and #fixed.parameters - 1 or 0 do
      inputs[at] = self:weights(layer, fixed.parameters[at].name, fixed.parameters[at].type)
    end
    records.define_describe(c, fixed, prefix, { fixed.descriptor })
    c:initialise(text.format("static const fixed_operand $operands[]", prefix), records.operands_of(fixed), "{0}")
    local problem =
      'static const test_problem ${p}problem = {.ops = {"${op}"}, .describe = ${p}describe, .operands = ${p}operands};'
    c:text(problem, { p = prefix, op = layer.op })
    fields = text.format(".problem = &$problem", prefix)
  end
  c:line("static const size_t $inputs[] = {$};", prefix, text.join(inputs))
  c:blank()
  return text.format(
    "{.inputs = $inputs, .input_count = $, .out = $, $}",
    prefix,
    #inputs,
    self:tensor(layer.out),
    fields
  )
end

---@param graph Graph
---@return boolean whether it adds or multiplies floats, which the kernels may round otherwise than the reference
local function is_inexact(graph)
  return nil
    ~= list.find(graph.layers, function(layer)
      return layer.out.type == "f32" and not list.has({ "convert", "copy", "transpose" }, layer.op)
    end)
end

---@param model Model
---@param prefix string
---@return string initialiser of a model_problem
function Printer:model(model, prefix)
  local c, graph, ports = self.c, model.as_written(), interface.ports(model)
  self.tensors, self.index_of = {}, {}
  local listed = list.map(list.flatten({ graph.inputs, graph.outputs }), function(tensor, index)
    return text.format("{$, $_OFFSET}", self:tensor(tensor), ports[index].macro)
  end)
  c:initialise(
    text.format("static const model_layer $layers[]", prefix),
    list.map(graph.layers, function(layer, number)
      return self:layer(layer, text.format("$$_", prefix, number - 1))
    end)
  )
  c:initialise(text.format("static const model_tensor $tensors[]", prefix), self.tensors)
  c:initialise(text.format("static const model_port $ports[]", prefix), listed)
  c:line("$;", interface.private_signature(model))
  c:define(text.format("static void $call(uint32_t isas, void *const x[], void *workspace)", prefix), function()
    local arguments = text.join(list.times(#ports, function(at)
      return text.format("x[$]", at)
    end))
    c:line(
      "isas != 0 ? $(isas, $, workspace) : $($, workspace);",
      interface.private_name(model),
      arguments,
      model.symbol,
      arguments
    )
  end)
  local counts =
    text.join({ #graph.layers, #self.tensors, #graph.inputs, #ports, signature.size_macro(model, "workspace") })
  local arrays = text.fill("${p}layers, ${p}tensors, ${p}ports", { p = prefix })
  return text.format('{"$", $, $, $, $call}', model.symbol, arrays, counts, tostring(is_inexact(graph)), prefix)
end

---@param models Model[]
---@param names PublicNames
---@return File
return function(models, names)
  local printer = setmetatable({ c = Writer.new(), constants = Constants.new("model_") }, Printer)
  local problems = list.map(models, function(model, index)
    return printer:model(model, text.format("model$_", index))
  end)
  printer.c:initialise("const model_problem model_problems[]", problems, "{0}")
  local opening = Writer.source("The models, for the regression.", { "model_problems.h" }, names.reveal):result()
  local content = text.join({ opening, printer.constants:result(), printer.c:result() .. names.hide }, "\n")
  return { path = "generated/test_models.c", content = content }
end
