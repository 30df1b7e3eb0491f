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

---@param fixed FixedFunction
---@return Parameter[]
function signature.list(fixed)
  local found = {}
  for _, x in ipairs(fixed.parameters) do
    if not list.has(fixed.weights or {}, x) then
      found[#found + 1] = of_operand(x)
    elseif x == fixed.weights[1] then
      found[#found + 1] = { name = "packed", ctype = "const void *" }
    end
  end
  found[#found + 1] = fixed.free and { name = fixed.free, ctype = "size_t " }
  found[#found + 1] = fixed.has_workspace and { name = "workspace", ctype = "void *" } or nil
  return found
end

---@param parameters Parameter[]
---@return string
local function declare(parameters)
  return text.join(list.map(parameters, function(parameter)
    return parameter.ctype .. parameter.name
  end))
end

---@param fixed FixedFunction
---@return string
function signature.parameters(fixed)
  return declare(signature.list(fixed))
end

---@param fixed FixedFunction
---@return string
function signature.of_packing(fixed)
  return declare(list.map(assert(fixed.weights), of_operand)) .. ", void *packed"
end

---@param x Operand
---@return string
local function shape_of(x)
  local shape = x.is_vector and text.show(x.cols)
    or text.format("$ x $", x.image and text.join(x.image, " x ") or x.rows, x.cols)
  local has_gaps = not x.is_vector and x.stride ~= x.cols
  return text.format(
    "$ [$$]",
    x.name,
    shape,
    has_gaps and text.format(", $ $ apart", x.image and "pixels" or "rows", x.stride) or ""
  )
end

---@param fixed FixedFunction
---@return string
function signature.summary(fixed)
  local steps = table.concat(text.each(", then $", list.names(fixed.following)))
  local batch = fixed.batch == 1 and ""
    or text.format(", for each of $ $", fixed.batch, fixed.out.image and "images" or "matrices")
  local shapes = list.map(fixed.parameters, function(x)
    local is_shared = fixed.batch ~= 1 and x.matrix == 0
    return shape_of(x) .. (list.has(fixed.weights or {}, x) and " packed" or "") .. (is_shared and " for all" or "")
  end)
  return text.format("$$$: $.", fixed.op.name, steps, batch, text.join(shapes))
end

---@param fixed { symbol: string }
---@param what "workspace"|"packed"
---@return string
function signature.size_macro(fixed, what)
  return text.format("$_$_size", fixed.symbol, what):upper()
end

return signature
