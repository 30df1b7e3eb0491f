-- A model as its caller sees it.
local Graph = require("gen.model.graph")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local interface = {}

---An input or an output.
---@class Port
---@field tensor Tensor
---@field parameter string
---@field declaration string
---@field macro string the prefix of its macros

---@param model Model
---@return Port[]
function interface.ports(model)
  return list.flat_map({ "input", "output" }, function(side)
    return list.map(model.graph[side .. "s"], function(tensor, index)
      local parameter, ctype = side .. index - 1, (side == "input" and "const " or "") .. types.get(tensor.type).ctype
      local macro = text.format("$_$", model.symbol, parameter):upper()
      return { tensor = tensor, parameter = parameter, declaration = ctype .. " *" .. parameter, macro = macro }
    end)
  end)
end

---@param name string any bytes
---@return string that cannot end a comment
function interface.quoted(name)
  return '"' .. name:gsub("[^%w_ /;:.,()=+-]", "_") .. '"'
end

---@param model Model
---@return string
local function parameters_of(model)
  return text.join(list.pluck(interface.ports(model), "declaration"))
end

---@param model Model
---@return string
function interface.signature(model)
  return text.format("void $($, void *workspace)", model.symbol, parameters_of(model))
end

---The function that runs a model on given ISAs, as the regression must.
---@param model Model
---@return string
function interface.private_name(model)
  return text.format("tw_lib_$_layers", model.name)
end

---@param model Model
---@return string
function interface.private_signature(model)
  local pattern = "TW_PRIVATE void $(uint32_t isas, $, TW_MAYBE_UNUSED void *workspace)"
  return text.format(pattern, interface.private_name(model), parameters_of(model))
end

---@param c Writer
---@param model Model
function interface.declare(c, model)
  c:line("TW_API $;", interface.signature(model))
  c:line("#define $ $", signature.size_macro(model, "workspace"), model.arena.bytes)
  for _, port in ipairs(interface.ports(model)) do
    local tensor = port.tensor
    local function define(suffix, content)
      c.lines[#c.lines + 1] = text.format("#define $_$ $", port.macro, suffix, content)
    end
    c:comment("$: $", port.parameter, interface.quoted(tensor.name:sub(1, 90)))
    define("TYPE", types.get(tensor.type).ctype)
    define("RANK", math.max(#tensor.shape, 1))
    define("SHAPE", "{" .. text.join(tensor.shape[1] and tensor.shape or { 1 }) .. "}")
    define("COUNT", Graph.count(tensor.shape))
    define("SCALE", types.literal("f32", tensor.scale or 1))
    define("ZERO_POINT", text.format((tensor.zero_point or 0) < 0 and "($)" or "$", tensor.zero_point or 0))
    define("OFFSET", model.arena.offsets[tensor.buffer])
  end
  c:blank()
end

return interface
