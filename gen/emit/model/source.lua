-- A model's C: a function for each layer, and one that calls them in turn.
local Graph = require("gen.model.graph")
local copies = require("gen.model.copies")
local functions = require("gen.emit.fixed.functions")
local interface = require("gen.emit.model.interface")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local LONGEST_VARIABLE = 32

---@param c Writer
---@param copy Copy
---@param input string
---@param constants Constants
local function print_copy(c, copy, input, constants)
  local loops, run = copies.loops(copy)
  local function nest(d, from, to)
    local axis, index = loops[d], "i" .. d
    if not axis then
      return c:line("memcpy(out + ($), $ + ($), $ * sizeof *out);", to, input, from, run)
    end
    local source = axis.indices and text.format("$[$]", constants:add_numbers("indices", "s32", axis.indices), index)
    c:loop(text.format("ptrdiff_t $ = 0; $ < $; $++", index, index, axis.count, index), function()
      nest(d + 1, size.plus(from, size.times(source or index, axis.from)), size.plus(to, size.times(index, axis.to)))
    end)
  end
  nest(1, copy.from, copy.to)
end

---@param c Writer
---@param layer Layer
---@param compiled CompiledLayer
---@param constants Constants
local function define_layer(c, layer, compiled, constants)
  local names, fixed = {}, compiled.fixed
  local parameters = list.map(layer.inputs, function(input, index)
    names[index] = #layer.inputs > 1 and "in" .. index - 1 or "in"
    return text.format("const $ *$", types.get(input.type).ctype, names[index])
  end)
  table.insert(parameters, 1, "TW_MAYBE_UNUSED uint32_t isas")
  parameters[#parameters + 1] = types.get(layer.out.type).ctype .. " *out"
  parameters[#parameters + 1] = compiled.scratch > 0 and "void *workspace" or nil
  c:comment("$", fixed and signature.summary(fixed) or "copy to " .. Graph.show(layer.out.shape) .. ".")
  c:define(text.format("static void $($)", compiled.name, text.join(parameters)), function()
    c:when(layer.fill ~= nil, function()
      c:line("memset(out, $, $);", layer.fill, layer.out.buffer.bytes)
    end)
    for index, copy in ipairs(layer.copies or {}) do
      print_copy(c, copy, names[index], constants)
    end
    functions.dispatch(c, compiled.calls, function(call)
      local inputs, others =
        list.flatten({ names }), { out = "out", workspace = compiled.scratch > 0 and "workspace" or "NULL" }
      local arguments = list.map(signature.list(assert(fixed)), function(parameter)
        return call.constants[parameter.name] or others[parameter.name] or table.remove(inputs, 1)
      end)
      return text.format("$($)", call.kernel.name, text.join(arguments))
    end)
  end)
end

---@param name string a tensor's
---@param number integer
---@return string identifier that is no other's, and no keyword or macro
local function variable_for(name, number)
  local words = name:match("^[^;]*"):lower():gsub("[^a-z0-9]+", "_"):sub(-LONGEST_VARIABLE):match("^_*(.-)_*$")
  return text.join(list.flatten({ { "t" .. number }, { words ~= "" and words or nil } }), "_")
end

---@param c Writer
---@param model Model
---@param constants Constants
local function call_layers(c, model, constants)
  local variables = {}
  for _, port in ipairs(interface.ports(model)) do
    variables[port.tensor.buffer] = port.parameter
  end
  local uses = model.graph:uses()
  for _, input in ipairs(model.graph.inputs) do
    c:when(not uses[input.buffer], function()
      c:line("(void)$;", variables[input.buffer])
    end)
  end
  for number, layer in ipairs(model.graph.layers) do
    local compiled, out, offsets = model.layers[layer], layer.out.buffer, model.arena.offsets
    c:blank()
    c:comment("$", interface.quoted(layer.out.name:match("^[^;]*"):sub(1, 100)))
    if not variables[out] then
      variables[out] = variable_for(layer.out.name, number - 1)
      c:line("$ *const $ = tw_scratch(workspace, $);", types.get(layer.out.type).ctype, variables[out], offsets[out])
    end
    local arguments = list.map(layer.inputs, function(input)
      return variables[input.buffer] or constants:add("tensor", input.type, assert(input.buffer.data)).text
    end)
    arguments[#arguments + 1] = variables[out]
    arguments[#arguments + 1] = offsets[layer] and text.format("tw_scratch(workspace, $)", offsets[layer])
    c:line("$(isas, $);", compiled.name, text.join(arguments))
  end
end

---@param c Writer
---@param model Model
---@param constants Constants
return function(c, model, constants)
  for _, layer in ipairs(model.graph.layers) do
    define_layer(c, layer, model.layers[layer], constants)
  end
  c:define(interface.private_signature(model), function()
    call_layers(c, model, constants)
  end)
end
