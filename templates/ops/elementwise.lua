-- The loop that every pointwise op runs in. An op gives only its forms: what it does to one vector of each input.
local Descriptor = require("templates.problem.descriptor")
local Op = require("templates.problem.op")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local on_device = require("templates.backends.opencl.elementwise")
local operand = require("templates.problem.operand")
local ordered = require("templates.backends.fixed.elementwise")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local pointwise = {}

local MOST_UNROLLED = 8

---@alias Body fun(...: Value): Value

---One function of a kernel; tw_variant in runtime/core/kernel.h.
---@class Variant
---@field inputs string[] their types in memory
---@field lists? string[] the types of further inputs that hold parameters
---@field out string
---@field loaded? string the type that the inputs are loaded as, if not the first one's
---@field rounding? string
---@field wraps? boolean
---@field op? string
---@field known? table<string, any> its constants as C, where they are known while generating
---@field prepare fun(k: Builder, form: Variant): Body names the constants, ahead of the loop

---The vector of one of an op's tw_elementwise_constants.
---@param k Builder
---@param form Variant
---@param type string
---@param name string
---@param member? string of a tw_scalar
---@return Value
function pointwise.constant(k, form, type, name, member)
  local loaded = text.format("constants->$.$$", form.op or "", name, member and "." .. member or "")
  return k:let(name, k:splat(type, form.known and form.known[name] or loaded))
end

---One of them that is the count of a shift.
---@param k Builder
---@param form Variant
---@param name string
---@return number|string
function pointwise.count(k, form, name)
  if form.known then
    return form.known[name]
  end
  k:line("const int $ = constants->$.$;", name, form.op, name)
  return name
end

---@param forms Variant[]
---@param wanted table the fields that tell it from the others, and its `second` input
---@return Variant?
function pointwise.find(forms, wanted)
  return list.filter(forms, function(form)
    return (form.inputs[2] or (form.lists or {})[1]) == wanted.second
      and form.out == wanted.out
      and form.rounding == wanted.rounding
      and (form.wraps or false) == (wanted.wraps or false)
  end)[1]
end

---@param k Builder
---@param form Variant
---@param unroll integer
local function map_loop(k, form, unroll)
  local loaded = form.loaded or form.inputs[1]
  local lanes = k.isa:lanes(loaded)
  local inputs = list.map(list.flatten({ form.inputs, form.lists or {} }), function(type, index)
    k:line("const size_t mask$ = map->mask[$];", index - 1, index - 1)
    return k:input_at("in" .. index - 1, type, text.format("map->in[$]", index - 1))
  end)
  local out = k:output_at("out", form.out, "map->out")
  local body = form.prepare(k, form)

  local function step(ahead, count, streamed)
    local x = list.map(inputs, function(input, index)
      local place = input:at(text.format("(i & mask$)", index - 1)):at(ahead)
      local vector = streamed and index == 2 and k:vector(loaded, k:spell("next_in_stream", loaded, "", {}))
        or k:load(place, index <= #form.inputs and loaded or nil, count)
      return k:let(("xyz"):sub(index, index), vector)
    end)
    k:store(out:at("i"):at(ahead), body(x[1], x[2], x[3]), count)
  end
  local iteration = unroll * lanes
  local function unrolled(streamed)
    k:loop(text.format("; i + $ <= count; i += $", iteration, iteration), function()
      for ahead = 0, iteration - lanes, lanes do
        local function one()
          k:region(streamed and "streamed" or "unrolled", function()
            step(ahead, nil, streamed)
          end)
        end
        if unroll > 1 then
          k:block(nil, one)
        else
          one()
        end
      end
    end)
  end

  k:blank()
  k:line("size_t i = 0;")
  if form.inputs[2] == loaded and k.isa:pattern("open_stream", loaded) then
    k:when(text.format("count >= $ && count <= UINT32_MAX && map->in[1] != map->out", iteration), function()
      local vectors =
        value.scalar("size_t", text.format("count / $", iteration) .. (unroll > 1 and " * " .. unroll or ""))
      k:perform("open_stream", loaded, inputs[2], vectors, value.scalar("size_t", "mask1"))
      unrolled(true)
      k:perform("close_stream", loaded)
    end)
  elseif unroll > 1 then
    unrolled()
  end
  k:each_vector("i", "count", lanes, function(count)
    k:region(count and "edge" or "step", function()
      step(0, count)
    end)
  end, true)
end

---@param form Variant
---@return string
local function form_name(form)
  local lists, wrap = (form.lists or {})[1] and "lists" or nil, form.wraps and "wrap" or nil
  return text.join(list.flatten({ form.inputs, { form.out }, { form.rounding }, { lists }, { wrap } }), "_")
end

---The initialisers of a tw_variant.
---@param form Variant
---@return string
local function form_fields(form)
  local second = form.inputs[2] or (form.lists or {})[1]
  return text.join({
    types.get(form.inputs[1]).enum,
    second and types.get(second).enum or "TW_NONE",
    types.get(form.out).enum,
    "TW_ROUND_" .. (form.rounding or "default"):upper(),
    tostring(form.wraps or false),
  })
end

---@param forms Variant[]
---@param wanted string[] types
---@return Variant[]
local function wanted_forms(forms, wanted)
  return list.filter(forms, function(form)
    return list.has(wanted, form.inputs[#form.inputs]) and list.has(wanted, form.out)
  end)
end

---@param unit Unit
---@param variant Instance
---@param form Variant
---@return string name
---@return table facts
---@return Loop loop
local function define_form(unit, variant, form)
  local comment = text.format(
    "$ to $$$.",
    text.join(form.inputs, " and "),
    form.out,
    form.rounding and ", rounding " .. form.rounding or "",
    form.wraps and ", wrapping" or ""
  )
  local parameters =
    "const tw_elementwise_run *map, TW_MAYBE_UNUSED const tw_elementwise_constants *constants, size_t count"
  local name, regions = unit:define(variant.name .. "_" .. form_name(form), parameters, comment, function(k)
    map_loop(k, form, variant.block.cols)
  end)
  return name,
    { inputs = form.inputs, out = form.out, rounding = form.rounding, wraps = form.wraps, instructions = regions },
    {
      name = variant.op.id,
      form = form_fields(form),
      elements = unit.isa:lanes(form.loaded or form.inputs[1]) * (regions.streamed and variant.block.cols or 1),
      counts = regions.streamed or regions.step,
    }
end

---What an op reads from a spec's entry.
---@class Settled
---@field form Variant
---@field known table<string, any> its constants
---@field operands Operand[] the inputs after the first
---@field out Flow
---@field comes_second? boolean if the form takes the further input first

---@class ElementwiseOp
---@field name string
---@field tensors table<string, string> these five as in an Op
---@field fields table<string, Field>
---@field constants? string[]
---@field calibration? table[]
---@field is_quantised? boolean
---@field forms table<string, Variant[]> by the type of the first input
---@field unroll? table<string, integer> the default by type, where it is not 1
---@field read_first? fun(entry: Entry, first: Flow) what an entry says of the first input, unless a step comes before
---@field read fun(entry: Entry, order: FixedProblem, first: Flow, descriptor: Descriptor, is_bias?: boolean): Settled the rest
---@field accumulates? boolean if the first input is out

---@param x Settled
---@param descriptor Descriptor
---@return Step
local function step_of(x, descriptor)
  local form, type = setmetatable({ known = x.known }, { __index = x.form }), x.form.loaded or x.form.inputs[1]
  local function prepare(k)
    local body = form.prepare(k, form)
    return function(spots)
      for _, spot in ipairs(list.flatten(spots)) do
        k:scope(function()
          local y = list.map(x.operands, function(input, index)
            local loaded =
              operand.load(k, operand.at(input, spot.row, spot.col), not form.lists and type or nil, spot.count)
            return types.get(type).float and loaded or k:let(("yz"):sub(index, index), loaded)
          end)
          k:set(spot.value, x.comes_second and body(y[1], spot.value) or body(spot.value, y[1], y[2] or y[1]))
        end, #list.flatten(spots) == 1)
      end
    end
  end
  return {
    prepare = prepare,
    operands = x.operands,
    out = x.out,
    loaded = type,
    descriptor = descriptor,
    form = form,
    comes_second = x.comes_second,
  }
end

---@param description ElementwiseOp
---@return Op
function pointwise.op(description)
  local forms = list.flatten(list.map(types.public, function(type)
    return description.forms[type.name] or {}
  end))
  for _, form in ipairs(forms) do
    form.op = description.name
  end
  return Op.new({
    name = description.name,
    tensors = description.tensors,
    fields = description.fields,
    constants = description.constants,
    calibration = description.calibration,
    is_quantised = description.is_quantised,
    types = list.filter(list.names(types.public), function(type)
      return description.forms[type]
    end),
    type_sets = list.map(forms, function(form)
      return list.unique(list.flatten({ form.inputs, { form.out } }))
    end),
    block_form = "UNROLL",
    kind = "elementwise",
    fixed = ordered(description),
    step = function(entry, order, first, is_bias)
      local descriptor = Descriptor.new(description)
      return step_of(description.read(entry, order, first, descriptor, is_bias), descriptor)
    end,
    runs_on = function(isa, type)
      return not isa.extends and not (isa.flushes and types.get(type).float)
    end,

    on_device = function(device, type)
      for _, form in ipairs(wanted_forms(description.forms[type], device.config.types)) do
        local name = text.format("tw_$_$", description.name, form_name(form))
        local record = {
          name = name,
          role = description.name,
          type = type,
          form = form_fields(form),
          block = { rows = 1, cols = 1 },
        }
        device:add(on_device(record, form))
      end
    end,

    default_blocks = function(isa, type)
      local gains_nothing = isa:lanes(type) == 1 or isa:pattern("open_stream", type)
      return { { rows = 1, cols = not gains_nothing and (description.unroll or {})[type] or 1 } }
    end,

    describe = function(unit, variant)
      if variant.block.cols > MOST_UNROLLED then
        failure.raise("a pointwise loop unrolls up to $ vectors, not $", MOST_UNROLLED, variant.block.cols)
      end
      local name, entries, functions, facts, loops = variant.name, {}, {}, {}, {}
      for index, form in ipairs(wanted_forms(description.forms[variant.type], unit.catalog.types)) do
        entries[index], functions[index], facts[index], loops[index] =
          "{" .. form_fields(form) .. "}", define_form(unit, variant, form)
      end
      unit.body:initialise(text.format("static const tw_variant $_forms[]", name), entries, "{0}")
      unit.body:initialise(text.format("static tw_elementwise_fn *const $_functions[]", name), functions)
      local fields = { text.format(".variants = $_forms, .functions = $_functions", name, name) }
      return { fields = fields, facts = { forms = facts }, loops = loops }
    end,
  })
end

return pointwise
