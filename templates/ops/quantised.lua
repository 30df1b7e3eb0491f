-- What qadd and qmul share. They centre their inputs on the zero points in s16, combine them, and narrow the result.
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local variants = require("templates.problem.variant")

local quantised = {}

---Turns two centred s16 vectors into the s16 result, which has its zero point.
---@alias Combine fun(name: string, x: Value, y: Value): Value

---Names the stage's constants, and returns the function that takes s32 parts through it in the rounding `double`.
---@param k Builder
---@param known KnownStage
---@return fun(parts: Value[]): Value
function quantised.rescaler(k, known)
  local scale = stage.scaling(k, known, {}, error, "")
  local out_zero = k:let("out_zero", k:splat("s16", known.zero_point or "stage.zero_point"))
  return function(parts)
    for _, part in ipairs(parts) do
      scale(part)
    end
    return k:apply("add_saturated", k:narrow("saturated", "s16", parts), out_zero)
  end
end

---@param k Builder
---@param variant Variant
---@param combine Combine
---@return Body
local function by_halves(k, variant, combine)
  local a_zero, b_zero =
    variants.constant(k, variant, variant.out, "a_zero"), variants.constant(k, variant, variant.out, "b_zero")
  return function(x, y)
    local xs, ys =
      k:parts("wide_difference", "centred_a", "s16", x, a_zero),
      k:parts("wide_difference", "centred_b", "s16", y, b_zero)
    for part, result in ipairs(xs) do
      k:set(result, combine(("pq"):sub(part, part), result, ys[part]))
    end
    return k:narrow("saturated", variant.out, xs)
  end
end

---Makes a variant's `prepare`. The op's constants are a_zero, b_zero and a stage, whose limits clamp the result.
---@param prepare fun(k: Builder, variant: Variant, known: KnownStage): Combine
---@return fun(k: Builder, variant: Variant): Body
function quantised.variant(prepare)
  return function(k, variant)
    local known = variants.stage(k, variant)
    local combine = prepare(k, variant, known)
    local body = variant.out ~= "s16" and by_halves(k, variant, combine)
    local clamp = steps.clamper(k, stage.limits(known, variant.out), variant.out)
    return function(x, y)
      return clamp(k:var("result", body and body(x, y) or combine("p", x, y)))
    end
  end
end

return quantised
