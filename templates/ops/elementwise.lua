-- Makes an Op of an elementwise op's variants, each of which says what it does to one vector of each input.
local Descriptor = require("templates.problem.descriptor")
local Op = require("templates.problem.op")
local fixed_maker = require("templates.backends.fixed.elementwise")
local list = require("gen.base.list")
local on_cpu = require("templates.backends.cpu.elementwise")
local on_device = require("templates.backends.opencl.elementwise")
local operand = require("templates.problem.operand")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local elementwise = {}

---@alias Body fun(...: Value): Value

---One function of a kernel; tw_variant in runtime/core/kernel.h.
---@class Variant
---@field inputs string[] their types in memory
---@field per_channel? string[] the types of further inputs that hold parameters
---@field out string
---@field loaded? string the type that the inputs are loaded as, if not the first one's
---@field rounding? string
---@field wraps? boolean
---@field op? string
---@field known? table<string, any> its constants as C, where they are known while generating
---@field prepare fun(k: Builder, variant: Variant): Body names the constants, ahead of the loop

---The vector of one of an op's tw_elementwise_constants.
---@param k Builder
---@param variant Variant
---@param type string
---@param name string
---@param member? string of a tw_scalar
---@return Value
function elementwise.constant(k, variant, type, name, member)
  local loaded = text.format("constants->$.$$", variant.op or "", name, member and "." .. member or "")
  return k:let(name, k:splat(type, variant.known and variant.known[name] or loaded))
end

---An op's constant that is the count of a shift.
---@param k Builder
---@param variant Variant
---@param name string
---@return number|string
function elementwise.count(k, variant, name)
  if variant.known then
    return variant.known[name]
  end
  k:line("const int $ = constants->$.$;", name, variant.op, name)
  return name
end

---@param variants Variant[]
---@param wanted table the fields that tell it from the others, and its `second` input
---@return Variant?
function elementwise.find(variants, wanted)
  return list.find(variants, function(variant)
    return (variant.inputs[2] or (variant.per_channel or {})[1]) == wanted.second
      and variant.out == wanted.out
      and variant.rounding == wanted.rounding
      and (variant.wraps or false) == (wanted.wraps or false)
  end)
end

---@param variants Variant[]
---@param wanted string[] types
---@return Variant[]
local function wanted_variants(variants, wanted)
  return list.filter(variants, function(variant)
    return list.has(wanted, variant.inputs[#variant.inputs]) and list.has(wanted, variant.out)
  end)
end

---What an op reads from a spec's entry.
---@class Settled
---@field variant Variant
---@field known table<string, any> its constants
---@field operands Operand[] the inputs after the first
---@field out Flow
---@field comes_second? boolean if the variant takes the further input first

---@alias ReadRest fun(entry: Entry, problem: FixedProblem, first: Flow, desc: Descriptor, is_bias?: boolean): Settled

---@class ElementwiseOp
---@field name string
---@field tensors table<string, string> these five as in an Op
---@field fields table<string, Field>
---@field constants? string[]
---@field calibration? table[]
---@field is_quantised? boolean
---@field variants table<string, Variant[]> by the type of the first input
---@field unroll? table<string, integer> the default by type, where it is not 1
---@field read_first? fun(entry: Entry, first: Flow) what an entry says of the first input, unless a step comes before
---@field read ReadRest reads the rest of the entry
---@field accumulates? boolean if the first input is out

---@param x Settled
---@param descriptor Descriptor
---@return Step
local function step_of(x, descriptor)
  local variant, type =
    setmetatable({ known = x.known }, { __index = x.variant }), x.variant.loaded or x.variant.inputs[1]
  local function prepare(k)
    local body = variant.prepare(k, variant)
    return function(spots)
      for _, spot in ipairs(list.flatten(spots)) do
        k:scope(function()
          local y = list.map(x.operands, function(input, index)
            local loaded = operand.load(
              k,
              operand.at(input, spot.row, spot.col),
              not variant.per_channel and type or nil,
              spot.count
            )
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
    variant = variant,
    comes_second = x.comes_second,
  }
end

---@param description ElementwiseOp
---@return Op
function elementwise.op(description)
  local variants = list.flat_map(types.public, function(type)
    return description.variants[type.name] or {}
  end)
  for _, variant in ipairs(variants) do
    variant.op = description.name
  end
  local op = description --[[@as table]]
  op.kind, op.block_syntax, op.fixed = "elementwise", "UNROLL", fixed_maker(description)
  op.types = list.filter(list.names(types.public), function(type)
    return description.variants[type]
  end)
  op.type_sets = list.map(variants, function(variant)
    return list.unique(list.flatten({ variant.inputs, { variant.out } }))
  end)

  function op.step(entry, problem, first, is_bias)
    local descriptor = Descriptor.new(description)
    return step_of(description.read(entry, problem, first, descriptor, is_bias), descriptor)
  end

  function op.runs_on(isa, type)
    return not isa.extends and not (isa.flushes and types.get(type).float)
  end

  function op.on_device(device, type)
    for _, variant in ipairs(wanted_variants(description.variants[type], device.config.types)) do
      local name = text.format("tw_$_$", op.name, on_cpu.name_of(variant))
      on_device(device, { name = name, role = op.name, type = type, variant = on_cpu.fields_of(variant) }, variant)
    end
  end

  function op.default_blocks(isa, type)
    local gains_nothing = isa:lanes(type) == 1 or isa:pattern("open_stream", type)
    return { { rows = 1, cols = not gains_nothing and (description.unroll or {})[type] or 1 } }
  end

  function op.describe(file, instance)
    return on_cpu.describe(file, instance, wanted_variants(description.variants[instance.type], file.catalog.types))
  end
  return Op.new(op)
end

return elementwise
