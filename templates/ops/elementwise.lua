-- Makes an Op of an elementwise op's variants, each of which says what it does to one vector of each input.
local Descriptor = require("templates.problem.descriptor")
local Op = require("templates.problem.op")
local fixed_maker = require("templates.backends.fixed.elementwise")
local list = require("gen.base.list")
local on_cpu = require("templates.backends.cpu.elementwise")
local on_device = require("templates.backends.opencl.elementwise")
local operand = require("templates.problem.operand")
local types = require("gen.lang.types")
local variants = require("templates.problem.variant")

local elementwise = {}

---@alias Body fun(...: Value): Value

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
---@field tensors table<string, string> these six as in an Op
---@field fields table<string, Field>
---@field constants? string[]
---@field runtime? string
---@field calibration? table[]
---@field is_quantised? boolean
---@field stands_alone? boolean
---@field variants table<string, Variant[]> by the type of the first input
---@field unroll? table<string, integer> the default by type, where it is not 1
---@field read_first? fun(entry: Entry, first: Flow) what an entry says of the first input, unless a step comes before
---@field read ReadRest reads the rest of the entry
---@field accumulates? boolean if the first input is out

---@param x Settled
---@param descriptor Descriptor
---@return Step
local function step_of(x, descriptor)
  local variant, type = variants.knowing(x.variant, x.known), x.variant.loaded or x.variant.inputs[1]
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
            return types.get(type).float and loaded or k:let("other" .. index, loaded)
          end)
          k:set(
            spot.result or spot.value,
            x.comes_second and body(y[1], spot.value) or body(spot.value, y[1], y[2] or y[1])
          )
        end, #list.flatten(spots) == 1)
      end
    end
  end
  return {
    prepare = prepare,
    operands = x.operands,
    out = x.out,
    loaded = type,
    stored = variant.stored ~= type and variant.stored or nil,
    descriptor = descriptor,
    variant = variant,
    comes_second = x.comes_second,
  }
end

---@param description ElementwiseOp
---@return Op
function elementwise.op(description)
  local op = description --[[@as table]]
  op.kind, op.fixed = "elementwise", fixed_maker(description)
  variants.complete(op, setmetatable({ on_device = on_device }, { __index = on_cpu }))

  function op.step(entry, problem, first, is_bias)
    local descriptor = Descriptor.new(description)
    return step_of(description.read(entry, problem, first, descriptor, is_bias), descriptor)
  end
  return Op.new(op)
end

return elementwise
