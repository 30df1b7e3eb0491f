-- What qadd and qmul share. They centre their inputs on the zero points in s16, combine them, and narrow the result.
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local variants = require("templates.problem.variant")

local quantised = {}

---Turns two centred s16 vectors into the s16 result, which has its zero point.
---@alias Combine fun(name: string, x: Value, y: Value): Value

---A faster way to the result, before its clamp. It also gives a C condition, which says that the result may be wrong.
---@alias Shortcut fun(x: Value, y: Value): Value, string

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
---@param shortcut? fun(k: Builder, variant: Variant): Shortcut?
---@return fun(k: Builder, variant: Variant): Body
function quantised.variant(prepare, shortcut)
  return function(k, variant)
    local known = variants.stage(k, variant)
    local function prepare_exact()
      local combine = prepare(k, variant, known)
      return variant.out ~= "s16" and by_halves(k, variant, combine)
        or function(x, y)
          return combine("p", x, y)
        end
    end
    local guess = shortcut and shortcut(k, variant)
    local first = guess or prepare_exact()
    local clamp = steps.clamper(k, stage.limits(known, variant.out), variant.out)
    return function(x, y)
      local computed, is_in_doubt = first(x, y)
      local result = k:var("result", computed)
      k:when(is_in_doubt and "TW_UNLIKELY(" .. is_in_doubt .. ")" or false, function()
        k:weigh(0, function()
          k:set(result, prepare_exact()(x, y))
        end)
      end)
      return clamp(result)
    end
  end
end

return quantised
