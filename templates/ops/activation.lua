-- The activations of a model's layers of floats. Only a model can ask for them, so they have no plans.
local chain = require("templates.epilogue.chain")
local elementwise = require("templates.ops.elementwise")
local exponential = require("templates.ops.exponential")
local list = require("gen.base.list")
local steps = require("templates.epilogue.steps")
local types = require("gen.lang.types")

---@param k Builder
---@param number number
---@return Value
local function real(k, number)
  return k:splat("f32", types.literal("f32", types.round("f32", number)))
end

---e^min(x, 0) and e^min(-x, 0), neither of which can overflow.
---@param k Builder
---@param x Value
---@return Value
---@return Value
local function exponentials(k, x)
  local both = k:declare("f32", { "rising", "falling" })
  for index, argument in ipairs({ x, k:apply("subtract", k:zero("f32"), x) }) do
    k:braces(nil, function()
      k:set(both[index], exponential.of_float(k, k:apply("min", argument, k:zero("f32"))))
    end)
  end
  return both[1], both[2]
end

---@type table<string, fun(k: Builder, x: Value, known: table<string, any>): Value>
local KINDS = {}

function KINDS.clamp(k, x, known)
  return steps.clamper(k, known, "f32")(x)
end

function KINDS.leaky_relu(k, x, known)
  local below = k:apply("multiply_rounded", k:apply("min", x, k:zero("f32")), real(k, known.alpha))
  return k:apply("add", k:apply("max", x, k:zero("f32")), below)
end

function KINDS.hard_swish(k, x)
  local gate = k:let("gate", k:apply("max", k:let("raised", k:apply("add", x, real(k, 3))), k:zero("f32")))
  return k:apply("divide", k:apply("multiply", x, k:apply("min", gate, real(k, 6))), real(k, 6))
end

function KINDS.logistic(k, x)
  local rising, falling = exponentials(k, x)
  return k:apply("divide", rising, k:apply("add", rising, falling))
end

---Near 0 the difference loses its digits, but there x and x - x^3/3 lie close on either side of the result.
function KINDS.tanh(k, x)
  local rising, falling = exponentials(k, k:let("twice", k:apply("add", x, x)))
  local ratio = k:var("ratio", k:apply("divide", k:apply("subtract", rising, falling), k:apply("add", rising, falling)))
  local cubic = k:apply("multiply", x, k:apply("multiply_add", k:apply("multiply", x, x), real(k, -1 / 3), real(k, 1)))
  local bound = k:let("bound", cubic)
  k:update(ratio, "max", k:let("below", k:apply("min", x, bound)))
  return k:apply("min", ratio, k:let("above", k:apply("max", x, bound)))
end

---@param k Builder
---@param variant Variant
---@return Body
local function prepare(k, variant)
  return function(x)
    return KINDS[variant.known.kind](k, x, variant.known)
  end
end

local VARIANT = { inputs = { "f32" }, out = "f32", prepare = prepare }

return elementwise.op({
  name = "activation",
  variants = { f32 = { VARIANT } },
  tensors = { a = "required", out = "required" },
  fields = {},
  read = function(entry, _, a, descriptor)
    local known = chain.read_float_limits(entry, descriptor) --[[@as table<string, any>]]
    known.kind, known.alpha = entry:choice("kind", list.sorted_keys(KINDS)), entry:real("alpha", "f32", 0)
    return { variant = VARIANT, known = known, operands = {}, out = a }
  end,
})
