-- Every op that configure offers.
local list = require("gen.base.list")

---@type Op[]
return list.map({
  "matmul",
  "requantize",
  "transpose",
  "interleave",
  "transpose1xw",
  "add",
  "mul",
  "qmul",
}, function(module)
  return (require("templates.ops." .. module))
end)
