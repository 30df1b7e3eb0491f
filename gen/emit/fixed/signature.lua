-- A fixed-shape function as its caller sees it.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local signature = {}

---@class Parameter
---@field name string
---@field ctype string with the space or star that goes before a name
---@field operand? Operand

---@param x Operand
---@return Parameter
local function of_operand(x)
  local ctype = (x.field == "out" and "" or "const ") .. types.get(x.type).ctype .. " *"
  return { name = x.name, ctype = ctype, operand = x }
end

---@param order FixedFunction
---@return Parameter[]
function signature.list(order)
  local found = {}
  for _, x in ipairs(order.parameters) do
    if not list.has(order.weights or {}, x) then
      found[#found + 1] = of_operand(x)
    elseif x == order.weights[1] then
      found[#found + 1] = { name = "packed", ctype = "const void *" }
    end
  end
  found[#found + 1] = order.free and { name = order.free, ctype = "size_t " }
  found[#found + 1] = order.has_workspace and { name = "workspace", ctype = "void *" } or nil
  return found
end

---@param parameters Parameter[]
---@return string
local function declare(parameters)
  return text.join(list.map(parameters, function(parameter)
    return parameter.ctype .. parameter.name
  end))
end

---@param order FixedFunction
---@return string
function signature.parameters(order)
  return declare(signature.list(order))
end

---@param order FixedFunction
---@return string
function signature.of_packing(order)
  return declare(list.map(assert(order.weights), of_operand)) .. ", void *packed"
end

---@param x Operand
---@return string
local function shape_of(x)
  local shape = x.is_vector and text.show(x.cols) or text.format("$ x $", x.rows, x.cols)
  local has_gaps = not x.is_vector and x.stride ~= x.cols
  return text.format("$ [$$]", x.name, shape, has_gaps and text.format(", rows $ apart", x.stride) or "")
end

---@param order FixedFunction
---@return string
function signature.summary(order)
  local steps = table.concat(text.each(", then $", list.names(order.following)))
  local batch = order.batch == 1 and "" or text.format(", for each of $ matrices", order.batch)
  local shapes = list.map(order.parameters, function(x)
    local is_shared = order.batch ~= 1 and x.matrix == 0
    return shape_of(x) .. (list.has(order.weights or {}, x) and " packed" or "") .. (is_shared and " for all" or "")
  end)
  return text.format("$$$: $.", order.op.name, steps, batch, text.join(shapes))
end

---@param order FixedFunction
---@param what "workspace"|"packed"
---@return string
function signature.size_macro(order, what)
  return text.format("$_$_size", order.symbol, what):upper()
end

return signature
