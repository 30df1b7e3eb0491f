-- Matmul's epilogue, as steps of the chain. Plans, fixed-shape kernels and OpenCL all print it from here.
--
--     floats    out = clamp(alpha * acc + bias + beta * c)
--     integers  out = clamp(requantised(acc + bias + the zero points' terms + c)) + zero_point
--     bytes into floats are scaled by row and by column, and then go on as floats
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local stage = require("templates.epilogue.stage")
local text = require("gen.base.text")

local steps = {}

---How a back end gives the epilogue its inputs. A constant that is not `known` is read through a pointer named
---`constants`, or from a tw_stage named `stage`.
---@class Bindings
---@field has table<string, string|boolean?> for each input, and for alpha, min and max: a C condition or the answer
---@field open fun(k: Builder, name: string): fun(position: Position): Pointer declares what it needs to reach an input

---@param action fun(spot: Spot, column: integer) the column counts vectors from 1
---@return fun(spots: Spot[][])
local function for_each(action)
  return function(spots)
    for _, row in ipairs(spots) do
      for column, spot in ipairs(row) do
        action(spot, column)
      end
    end
  end
end

---Names the limits, and returns the function that clamps a variable to them.
---@param k Builder
---@param limits Limits
---@param type string
---@return fun(x: Value): Value
function steps.clamper(k, limits, type)
  -- Variables named min and max would hide OpenCL's built-in functions.
  local min = limits.min and k:let("lowest", k:splat(type, limits.min)) or nil
  local max = limits.max and k:let("highest", k:splat(type, limits.max)) or nil
  return function(x)
    for _, side in ipairs(list.flatten({ { min and { "max", min } }, { max and { "min", max } } })) do
      k:update(x, side[1], side[2])
    end
    return x
  end
end

---@param limits Limits
---@param type string
---@param when? string|boolean
---@return Step
function steps.clamp(limits, type, when)
  local function prepare(k)
    local clamp = steps.clamper(k, limits, type)
    return for_each(function(spot)
      clamp(spot.value)
    end)
  end
  return { when = when, prepare = prepare }
end

---Adds a value for each column, which is loaded once for all the rows.
---@param bindings Bindings
---@param type string
---@return Step
local function add_bias(bindings, type)
  local function prepare(k, columns)
    local at = bindings.open(k, "bias")
    local biases = list.map(columns, function(column, index)
      return k:let("bias" .. index - 1, operand.load(k, at(column), type, column.count))
    end)
    return for_each(function(spot, column)
      k:update(spot.value, "add", biases[column])
    end)
  end
  return { when = bindings.has.bias or false, prepare = prepare }
end

---@param bindings Bindings
---@param name string
---@param type string
---@param factor? string as C
---@return Step
local function add(bindings, name, type, factor)
  local function prepare(k)
    local beta, at = factor and k:let("beta", k:splat(type, factor)), bindings.open(k, name)
    return for_each(function(spot)
      local addend = operand.load(k, at(spot), type, spot.count)
      local x = spot.value
      k:set(x, beta and k:apply("multiply_add", addend, beta, x) or k:apply("add", x, addend))
    end)
  end
  return { when = bindings.has[name] or false, prepare = prepare }
end

---@param bindings Bindings
---@param known table<string, string?> alpha, beta, min and max as C
---@param type string of the accumulators
---@return Step[]
function steps.of_floats(bindings, known, type)
  local function constant(name)
    return known[name] or text.format("constants->$.$", name, type)
  end
  local function scale(k)
    local alpha = k:let("alpha", k:splat(type, constant("alpha")))
    return for_each(function(spot)
      k:update(spot.value, "multiply_rounded", alpha)
    end)
  end
  local has = bindings.has
  local limits = { min = has.min and constant("min") or nil, max = has.max and constant("max") or nil }
  return {
    { when = has.alpha or false, prepare = scale },
    add_bias(bindings, type),
    add(bindings, "c", type, constant("beta")),
    steps.clamp(limits, type, has.min or has.max or false),
  }
end

---@param bindings Bindings
---@return Step
function steps.scale_rows_and_columns(bindings)
  local function prepare(k, columns)
    local of_row = bindings.open(k, "row_scales")
    local of_columns = list.map(columns, function(column, index)
      local scale = k:var("scale" .. index - 1, k:splat("f32", "constants->stage.scale"))
      k:when(bindings.has.scales, function()
        k:set(scale, operand.load(k, bindings.open(k, "scales")(column), "f32", column.count))
      end)
      return scale
    end)
    return for_each(function(spot, column)
      k:update(spot.value, "multiply_rounded", operand.load(k, of_row(spot)))
      k:update(spot.value, "multiply_rounded", of_columns[column])
    end)
  end
  return { prepare = prepare }
end

---The steps that add to the accumulators of bytes. They are the whole epilogue if out is s32.
---@param bindings Bindings
---@return Step[]
function steps.addends(bindings)
  return { add_bias(bindings, "s32"), add(bindings, "row_terms", "s32"), add(bindings, "c", "s32") }
end

---@param bindings Bindings
---@param known KnownStage it says at least whether the rounding is fp32
---@return Step
function steps.scale(bindings, known)
  local function prepare(k, columns)
    local scalings = list.map(columns, function(column, index)
      return stage.scaling(k, known, bindings.has, function(name)
        return operand.load(k, bindings.open(k, name)(column), nil, column.count)
      end, text.number(index - 1))
    end)
    return for_each(function(spot, column)
      scalings[column](spot.value)
    end)
  end
  return { prepare = prepare }
end

---Clamps the scaled accumulators, and adds the zero point.
---@param known KnownStage
---@param type? string of the accumulators, if not s32
---@return Step
function steps.to_output(known, type)
  local function prepare(k)
    local finish = stage.finisher(k, known, type)
    return for_each(function(spot)
      k:set(spot.value, finish(spot.value))
    end)
  end
  return { prepare = prepare }
end

---The epilogue of s64 accumulators, for an ISA whose vectors can round them.
---@param bindings Bindings
---@return Step[]
function steps.of_s64(bindings)
  local function prepare(k, columns)
    local inputs = list.map(columns, function(column, index)
      local function input(name, otherwise)
        local x = k:var(name .. index - 1, k:splat("s64", otherwise))
        k:when(bindings.has[name], function()
          k:set(x, operand.load(k, bindings.open(k, name)(column), "s64", column.count))
        end)
        return x
      end
      return { bias = input("bias", 0), shift = input("shifts", "stage.shift") }
    end)
    return for_each(function(spot, column)
      k:update(spot.value, "add", inputs[column].bias)
      k:update(spot.value, "shift_right_nearest", inputs[column].shift)
    end)
  end
  return { add(bindings, "c", "s64"), { prepare = prepare }, steps.to_output({}, "s64") }
end

---The same in plain C, and for 128 bits too. Beside microkernels it is fast enough: it runs once for K multiplies.
---@param bindings Bindings
---@param known KnownStage
---@param type "s64"|"s128" of the accumulators
---@return Step
function steps.of_wide(bindings, known, type)
  local function by_element(k, acc, position)
    local function input(name, otherwise)
      local has = bindings.has[name]
      local element = has and bindings.open(k, name)(position).element
      return has == true and element or has and text.format("($ ? $ : $)", tostring(has), element, otherwise)
    end
    for _, name in ipairs({ "bias", "c" }) do
      local addend = input(name, 0)
      acc = addend and text.format(type == "s64" and "$ + $" or "tw_int128_add($, $)", acc, addend) or acc
    end
    local shift = input("shifts", "stage.shift") or known.shift
    k:line("const int64_t scaled = tw_shift_$to_nearest($, (unsigned)$);", type == "s64" and "s64_" or "", acc, shift)
    k:count({ load = 2, alu = 10, store = 1 })
    local min, max = known.min or "stage.min", known.max or "stage.max"
    return text.format("tw_clamp(scaled, $, $) + $", min, max, known.zero_point or "stage.zero_point")
  end
  return { by_element = by_element }
end

return steps
