-- Runs the epilogue's steps one after another on values in registers. Where a step changes the size of a lane, its
-- vectors do not match those of the next step, so one row of a tile goes through the stack in between.
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local chain = {}

---The position of an element of out.
---@class Position
---@field row Size
---@field col Size

---A vector, and where it belongs.
---@class Spot: Position
---@field value Value
---@field result? Value where a step leaves the vector, if it changes its type
---@field count? Size of lanes, if not all
---@field lane? integer of its row in the tile, at which it starts

---One step of the epilogue. `prepare` names its constants, and returns the function that applies it.
---@class Step
---@field prepare? fun(k: Builder, columns: Spot[]): fun(spots: Spot[][])
---@field when? string|boolean unless it always applies
---@field by_element? fun(k: Builder, acc: string, position: Position): string instead, where no lane is wide enough
---@field name? string as an entry lists it; the fields from here on are for the steps of a spec
---@field operands? Operand[] its further inputs
---@field out? Flow
---@field loaded? string the type of its registers; without one, any type that holds its input will do
---@field stored? string the type of its result's registers, where that is another
---@field descriptor? Descriptor
---@field is_clamp? boolean
---@field variant? Variant with its constants
---@field comes_second? boolean if the variant takes the further input first

---Consecutive steps that work on one type of register.
---@class Pass
---@field steps Step[]
---@field loaded string
---@field out string

---@param type string of the first input
---@param steps Step[]
---@return Pass[]
function chain.passes(type, steps)
  local passes, pass = {}, nil
  for _, step in ipairs(steps) do
    local holds = pass and not pass.steps[1].by_element and pass.loaded ~= "u16"
    local was_narrowed = pass and pass.loaded == "s32" and type ~= "s32"
    if not (holds and pass and (not step.loaded or step.loaded == pass.loaded and not was_narrowed)) then
      pass = { steps = {}, loaded = step.loaded or types.register(type) }
      passes[#passes + 1] = pass
    end
    type = step.out.type
    pass.steps[#pass.steps + 1], pass.out = step, type
  end
  return passes[1] and passes or { { steps = {}, loaded = types.register(type), out = type } }
end

---@param k Builder
---@param steps Step[]
---@param spots Spot[][] by row, then by vector
function chain.apply(k, steps, spots)
  for index, step in ipairs(steps) do
    local changed = step.stored and list.flatten(spots) or {}
    for _, spot in ipairs(changed) do
      spot.result = k:declare(step.stored, { spot.value.text .. "_" .. step.stored })[1]
    end
    k:when(step.when == nil or step.when --[[@as string|boolean]], function()
      k:scope(function()
        step.prepare(k, spots[1])(spots)
      end, step.when ~= nil and step.when ~= true)
    end)
    for _, spot in ipairs(changed) do
      spot.value, spot.result = spot.result, nil
    end
    for _, spot in ipairs((step.out or {}).type == "f16" and steps[index + 1] and list.flatten(spots) or {}) do
      k:update(spot.value, "round_to_half")
    end
  end
end

---The same for a loop over rows: the steps that always apply name their constants here, ahead of it.
---@param k Builder
---@param steps Step[]
---@param columns Spot[]
---@return fun(spots: Spot[][])
function chain.prepare(k, steps, columns)
  local prepared = list.map(steps, function(step)
    return (step.when == nil or step.when == true) and step.prepare(k, columns)
      or function(spots)
        chain.apply(k, { step }, spots)
      end
  end)
  return function(spots)
    for _, apply in ipairs(prepared) do
      apply(spots)
    end
  end
end

---@param k Builder
---@param step Step
---@param from { element: string }
---@param to Pointer
---@param position Position
function chain.apply_by_element(k, step, from, to, position)
  k:line("$ = ($)($);", to.element, types.get(to.type).ctype, step.by_element(k, from.element, position))
end

---Joins several steps into one step of a spec.
---@param steps Step[]
---@param loaded string
---@param operands Operand[]
---@param out Flow
---@return Step
function chain.join(steps, loaded, operands, out)
  local function prepare(k)
    return function(spots)
      chain.apply(k, steps, spots)
    end
  end
  return { prepare = prepare, loaded = loaded, operands = operands, out = out }
end

---A run of consecutive elements of one row.
---@class Run
---@field row Size
---@field col Size of its first element in out
---@field length Size
---@field from fun(column: Size): Pointer
---@field is_padded? boolean if the source can be read up to a whole vector
---@field begin? fun(acc: Value, column: Size) goes before the steps
---@field unroll? integer
---@field known_length? number of each row, where `length` joins rows whose number is known only at run time

---@param k Builder
---@param pass Pass
---@param run Run
---@param to fun(column: Size): Pointer
local function one_pass(k, pass, run, to)
  local by_element = (pass.steps[1] or {}).by_element
  local lanes = by_element and 1 or k.isa:lanes(pass.loaded)
  local function vectors(first, counts)
    if by_element then
      local position = { row = run.row, col = size.plus(run.col, first) }
      return chain.apply_by_element(k, pass.steps[1], run.from(first), to(first), position)
    end
    local spots = list.map(counts, function(count, index)
      local column, part = size.plus(first, (index - 1) * lanes), count ~= lanes and count or nil
      local x = k:var("value" .. index - 1, k:load(run.from(column), pass.loaded, not run.is_padded and part or nil))
      if run.begin then
        run.begin(x, column)
      end
      return { value = x, row = run.row, col = size.plus(run.col, column), count = part, to = to(column) }
    end)
    chain.apply(k, pass.steps, { spots })
    for _, spot in ipairs(spots) do
      k:store(spot.to, spot.value, spot.count)
    end
  end
  if run.known_length then
    k:each_vector("column", run.length --[[@as string]], lanes, function(count)
      k:weigh(count and 0 or run.known_length / lanes, function()
        k:repeated(run.length, 1, function()
          vectors("column", { count or lanes })
        end)
      end)
    end)
    return
  end
  k:pieces("column", run.length --[[@as number]], lanes * (run.unroll or 1), function(first, length)
    local counts = list.times(math.ceil(length / lanes), function(index)
      return math.min(lanes, length - index * lanes)
    end)
    vectors(first, counts)
  end)
end

---Takes a run through the passes, and writes it to out.
---@param k Builder
---@param passes Pass[]
---@param run Run
---@param out Operand
function chain.finish(k, passes, run, out)
  local function in_out(column)
    return operand.at(out, run.row, size.plus(run.col, column))
  end
  for index, pass in ipairs(passes) do
    if index == #passes then
      one_pass(k, pass, run, in_out)
      return
    end
    local between = value.pointer(text.format("after$", index), pass.out, true)
    local function in_between(column)
      return between:at(column)
    end
    k:line("$ $[$];", types.get(pass.out).ctype, between, run.length)
    k:braces(nil, function()
      one_pass(k, pass, run, in_between)
    end)
    run = { row = run.row, col = run.col, length = run.length, from = in_between }
  end
end

---The limits of a clamp, as its registers hold them.
---@param entry Entry
---@param name string of the type
---@return number? min
---@return number? max
function chain.read_limits(entry, name)
  local type = types.get(name)
  local function limit(key)
    local is_given = entry:has(key) and entry:get(key) ~= (key == "min" and -math.huge or math.huge)
    return is_given and (type.float and entry:real(key, types.register(name)) or entry:integer(key, type.min, type.max))
      or nil
  end
  local min, max = limit("min"), limit("max")
  entry:expect("max", not (min and max and min > max), "at or above min")
  return min, max
end

---The same for an op of f32 that has them in its descriptor.
---@param entry Entry
---@param descriptor Descriptor
---@return table<string, string?> limits as C
function chain.read_float_limits(entry, descriptor)
  local min, max = chain.read_limits(entry, "f32")
  descriptor.values.min, descriptor.values.max = min, max
  return { min = min and types.literal("f32", min), max = max and types.literal("f32", max) }
end

return chain
