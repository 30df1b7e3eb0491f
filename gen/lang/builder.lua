-- Builds the body of one kernel function. A verb prints its pattern from the ISA table and is counted; nothing is
-- analysed or rewritten afterwards.
local Writer = require("gen.lang.writer")
local list = require("gen.base.list")
local narrow_floats = require("gen.lang.narrow_floats")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")
local verbs = require("gen.lang.verbs")

---@alias Counts table<InstructionClass, number>

---@class Builder: Writer
---@field helpers Helpers
---@field isa Isa
---@field regions table<string, Counts>
---@field counts Counts of the region that is being built
---@field instructions number of the verbs that have been printed, however often they run
---@field weight number how many times the current line runs, as far as the lengths of the loops around it are known
local Builder = setmetatable({}, Writer)
Builder.__index = Builder

---@param helpers Helpers of the ISA to print for
---@return Builder
function Builder.new(helpers)
  local builder = { lines = {}, depth = 0, helpers = helpers, isa = helpers.isa, regions = {}, counts = {}, weight = 1 }
  builder.instructions = 0
  return setmetatable(builder, Builder)
end

---Counts the verbs of `body` under a name of their own.
---@param name? string without one, they stay in the present region
---@param body fun()
function Builder:region(name, body)
  if not name then
    body()
    return
  end
  local outer = self.counts
  self.regions[name] = self.regions[name] or {}
  self.counts = self.regions[name]
  body()
  self.counts = outer
end

---Leaves the verbs of `body` out of this function's counts.
---@param body fun()
---@return table<string, Counts> regions of `body`, for one pass through each
function Builder:count_apart(body)
  local regions, counts, weight, own = self.regions, self.counts, self.weight, {}
  self.regions, self.counts, self.weight = own, {}, 1
  body()
  self.regions, self.counts, self.weight = regions, counts, weight
  return own
end

---@param counts Counts
function Builder:count(counts)
  for class, count in pairs(counts) do
    self.counts[class] = (self.counts[class] or 0) + count * self.weight
  end
end

---@param times number
---@param body fun()
function Builder:weigh(times, body)
  local outer = self.weight
  self.weight = outer * times
  body()
  self.weight = outer
end

---Builds with another width of the same ISA's vectors.
---@generic T
---@param isa Isa
---@param body fun(): T?
---@return T
function Builder:using(isa, body)
  local outer = self.isa
  self.isa = isa
  local result = body()
  self.isa = outer
  return result
end

---@param type string
---@param expression string
---@return Value
function Builder:vector(type, expression)
  return { text = expression, type = type, ctype = self.isa:vector_ctype(type) }
end

---Names a value that will not change.
---@param name string
---@param initial Value
---@return Value
function Builder:let(name, initial)
  self:line("const $ $ = $;", initial.ctype, name, initial)
  return { text = name, type = initial.type, ctype = initial.ctype }
end

---@param name string
---@param initial Value
---@return Value
function Builder:var(name, initial)
  self:line("$ $ = $;", initial.ctype, name, initial)
  return { text = name, type = initial.type, ctype = initial.ctype }
end

---Declares vectors that are set later.
---@param type string
---@param names string[]
---@return Value[]
function Builder:declare(type, names)
  self:line("$ $;", self.isa:vector_ctype(type), text.join(names))
  return list.map(names, function(name)
    return self:vector(type, name)
  end)
end

---@param variable Value
---@param new Value
function Builder:set(variable, new)
  assert(variable.type == new.type, text.format("$ is $, and cannot take $", variable, variable.ctype, new))
  if new.text ~= variable.text then -- clang warns of that
    self:line("$ = $;", variable, new)
  end
end

---Declares a pointer to constant data.
---@param name string
---@param type string
---@param initial Printable
---@return Pointer
function Builder:input(name, type, initial)
  local pointer = value.pointer(name, type)
  self:line("$$ = $;", pointer.ctype, name, initial)
  return pointer
end

---@param name string
---@param type string
---@param initial Printable
---@return Pointer
function Builder:output(name, type, initial)
  local pointer = value.pointer(name, type, true)
  self:line("$$ = $;", pointer.ctype, name, initial)
  return pointer
end

---Declares a pointer to `offset` elements past a `const void *`.
---@param name string
---@param type string
---@param untyped string
---@param offset? string
---@return Pointer
function Builder:input_at(name, type, untyped, offset)
  local cast = text.format("(const $ *)$", types.get(type).ctype, untyped)
  return self:input(name, type, size.plus(cast, offset or 0))
end

---@param name string
---@param type string
---@param untyped string
---@param offset? string
---@return Pointer
function Builder:output_at(name, type, untyped, offset)
  local cast = text.format("($ *)$", types.get(type).ctype, untyped)
  return self:output(name, type, size.plus(cast, offset or 0))
end

---Declares a constant table of bytes, and returns its name.
---@param bytes integer[]
---@return string
function Builder:byte_table(bytes)
  if self.isa.constant_space then
    return self.helpers:define_table(self.isa.constant_space .. " uint8_t", bytes)
  end
  self:line("static const uint8_t table[] = {$};", text.join(bytes))
  return "table"
end

---Moves a pointer on, and hides its new value from the compiler, which then keeps it in one register.
---@param pointer Pointer a variable
---@param elements Size
function Builder:advance(pointer, elements)
  self:line("$ += $;", pointer, elements)
  self:line("TW_OPAQUE_HERE($);", pointer)
end

---@param clauses string
---@param body fun()
function Builder:loop(clauses, body)
  self:braces((self.helpers.isa.before_loop or "") .. "for (" .. clauses .. ")", body)
end

---Makes a verb that the ISA's table leaves out from those that it has.
---@param name string
---@param key string
---@return Pattern
---@return Counts
function Builder:derive(name, key)
  local inner = Builder.new(self.helpers)
  inner.isa = self.isa
  if not narrow_floats(inner, name, key) then
    error(text.format("$ has no $ for $", self.isa.name, name, key))
  end
  return inner.lines, inner.counts
end

---Spells a verb, inline or as a call to a helper.
---@param name string
---@param key string its types
---@param result string a C type
---@param arguments Value[]
---@return string
function Builder:spell(name, key, result, arguments)
  local verb = verbs[name] or error("no verb is named " .. name)
  assert(#arguments == #verb.parameters, name)
  local pattern, cost = self.isa:pattern(name, key), self.isa:cost(name, key)
  if not pattern then
    pattern, cost = self:derive(name, key)
  end
  self:count(cost)
  for class, count in pairs(cost) do
    self.instructions = self.instructions + (class ~= "stall" and count or 0)
  end
  if type(pattern) == "table" then
    local helper = self.helpers:define(name, key .. (self.isa.suffix or ""), result, arguments, pattern)
    return text.format("$($)", helper, text.join(arguments))
  end
  local named = {}
  for index, parameter in ipairs(verb.parameters) do
    named[parameter] = arguments[index]
  end
  return value.fill(pattern, named)
end

---A verb with no result.
---@param name string
---@param type string
---@param ... Value
function Builder:perform(name, type, ...)
  self:line("$;", self:spell(name, type, "void", { ... }))
end

---A verb whose vectors, the result included, all have one type.
---@param name string
---@param x Value
---@param ... Value
---@return Value
function Builder:apply(name, x, ...)
  for _, other in ipairs({ ... }) do
    if other.type and other.type ~= x.type then
      error(text.format("$ of $ ($) and $ ($)", name, x, x.type, other, other.type))
    end
  end
  return self:vector(x.type, self:spell(name, x.type, x.ctype, { x, ... }))
end

---A verb whose result has another type than its arguments.
---@param name string
---@param type string
---@param x Value
---@param y? Value
---@return Value
function Builder:change(name, type, x, y)
  assert(not y or y.type == x.type, name)
  return self:vector(type, self:spell(name, x.type .. " " .. type, self.isa:vector_ctype(type), { x, y }))
end

---A verb whose result is of another width than its arguments.
---@param name string
---@param width Isa
---@param x Value
---@param y? Value
---@return Value
function Builder:change_width(name, width, x, y)
  local ctype = width:vector_ctype(x.type)
  return { text = self:spell(name, x.type, ctype, { x, y }), type = x.type, ctype = ctype }
end

---@param x Value
---@param count number|string a literal, or the name of an int
---@return Value
function Builder:shift_right(x, count)
  if count == 0 then
    return x
  end
  return self:apply(type(count) == "number" and "shift_right" or "shift_right_by", x, value.scalar("int", count))
end

---@param x Value
---@param count number
---@return Value
function Builder:shift_left(x, count)
  return self:apply("shift_left", x, value.scalar("int", count))
end

---The parts that `widen`, `wide_difference` or `wide_product` makes of one vector.
---@param verb string
---@param name string
---@param type string
---@param x Value
---@param y? Value
---@return Value[]
function Builder:parts(verb, name, type, x, y)
  if self.isa:lanes(x.type) == 1 then
    return { self:var(name, self:change(verb .. "_low", type, x, y)) }
  end
  return list.map({ "_low", "_high" }, function(side)
    return self:var(name .. side, self:change(verb .. side, type, x, y))
  end)
end

---@param how "fitting"|"saturated"|"wrapped"
---@param type string
---@param parts Value[]
---@return Value
function Builder:narrow(how, type, parts)
  return self:change("narrow_" .. how, type, parts[1], parts[#parts])
end

---variable = verb(variable, ...)
---@param variable Value
---@param verb string
---@param ... Value
function Builder:update(variable, verb, ...)
  self:set(variable, self:apply(verb, variable, ...))
end

---@param type string
---@return Value
function Builder:zero(type)
  return self:vector(type, self:spell("zero", type, self.isa:vector_ctype(type), {}))
end

---@param type string
---@param scalar Printable
---@return Value
function Builder:splat(type, scalar)
  local argument = value.scalar(types.get(type).ctype, scalar)
  return self:vector(type, self:spell("splat", type, self.isa:vector_ctype(type), { argument }))
end

---@param x Value
---@return string
function Builder:total(x)
  return self:spell("total", x.type, types.get(x.type).ctype, { x })
end

---@param memory string
---@param register string
---@return string
local function access_key(memory, register)
  return memory == register and memory or memory .. " " .. register
end

---@param from Pointer
---@param type? string to convert the elements to
---@param count? Size of lanes, if not all
---@return Value
function Builder:load(from, type, count)
  type = type or from.type
  local arguments = { from, count and value.scalar("size_t", count) }
  local key, ctype = access_key(from.type, type), self.isa:vector_ctype(type)
  return self:vector(type, self:spell(count and "load_part" or "load", key, ctype, arguments))
end

---@param from Pointer
---@param stride string
---@return Value
function Builder:load_segments(from, stride)
  local arguments = { from, value.scalar("ptrdiff_t", stride) }
  return self:vector(from.type, self:spell("load_segments", from.type, self.isa:vector_ctype(from.type), arguments))
end

---Converts the elements if `to` points at another type.
---@param to Pointer
---@param x Value
---@param count? Size of lanes, if not all
function Builder:store(to, x, count)
  local arguments = { to, x, count and value.scalar("size_t", count) }
  self:line("$;", self:spell(count and "store_part" or "store", access_key(to.type, x.type), "void", arguments))
end

---A loop whose body is counted as a region.
---@param region string
---@param clauses string
---@param body fun()
function Builder:counted_loop(region, clauses, body)
  self:loop(clauses, function()
    self:region(region, body)
  end)
end

---Loops `iterations` times from `first`, and prints no loop for a single iteration. If their number is known only at
---run time, the counts of one iteration go to the region "each STRIDE".
---@param index string
---@param first Size
---@param iterations Size
---@param stride number
---@param body fun(at: Size)
function Builder:iterate(index, first, iterations, stride, body)
  if iterations == 1 then
    self:scope(function()
      body(first)
    end)
  end
  if iterations == 0 or iterations == 1 then
    return
  end
  local last, advance =
    size.plus(first, size.times(iterations, stride)), stride == 1 and "++" or " += " .. text.number(stride)
  self:loop(text.format("size_t $ = $; $ < $; $$", index, first, index, last, index, advance), function()
    self:repeated(iterations, stride, function()
      body(index)
    end)
  end)
end

---Counts `body` as a loop's body, without printing a loop.
---@param iterations Size
---@param stride number
---@param body fun()
function Builder:repeated(iterations, stride, body)
  local function iteration()
    self:count({ iteration = 1 })
    body()
  end
  if type(iterations) == "number" then
    self:weigh(iterations, iteration)
  else
    self:region("each " .. text.number(stride), iteration)
  end
end

---Cuts a known length into pieces of `most`, and a shorter last one.
---@param index string
---@param length number
---@param most number
---@param body fun(at: Size, count: integer)
function Builder:pieces(index, length, most, body)
  local whole, rest = math.floor(length / most), math.floor(length % most)
  if length <= most then
    body(0, math.floor(length))
    return
  end
  self:iterate(index, 0, whole, most, function(at)
    body(at, math.floor(most))
  end)
  self:iterate(index, whole * most, rest > 0 and 1 or 0, rest, function(at)
    body(at, rest)
  end)
end

---Loops `index` over [0, length) a vector at a time, and builds the body once more for a partial last vector.
---@param index string
---@param length string
---@param lanes integer
---@param body fun(count?: string)
---@param started? boolean if an earlier loop has declared the index
function Builder:each_vector(index, length, lanes, body, started)
  if not started then
    self:line("size_t $ = 0;", index)
  end
  if lanes == 1 then
    self:loop(text.format("; $ < $; $++", index, length, index), body)
    return
  end
  self:loop(text.format("; $ + $ <= $; $ += $", index, lanes, length, index, lanes), body)
  self:when(text.format("$ < $", index, length), function()
    body(text.format("$ - $", length, index))
  end)
end

---Goes through `length` items in groups of the first size, then through the rest in groups of the next, and so on.
---@param index string
---@param length string
---@param sizes integer[] ending with 1
---@param body fun(count: integer)
function Builder:each_group(index, length, sizes, body)
  self:line("size_t $ = 0;", index)
  for _, count in ipairs(sizes) do
    -- The first loop's end is spelt out, or gcc 12 warns of the last loop where a constant length leaves it nothing.
    local clauses = count == 1 and text.format("; $ < $; $++", index, length, index)
      or count == sizes[1] and text.format("; $ < $ / $ * $; $ += $", index, length, count, count, index, count)
      or text.format("; $ + $ <= $; $ += $", index, count, length, index, count)
    self:loop(clauses, function()
      self:repeated(length, count, function()
        body(count)
      end)
    end)
  end
end

return Builder
