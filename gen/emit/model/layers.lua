-- Compiles a model's layers: their kernels for every ISA, the constants that those read, and the memory they need.
local Job = require("templates.backends.fixed.matmul.job")
local entries = require("gen.model.entries")
local failure = require("gen.base.failure")
local isas = require("gen.target.isa")
local kernels = require("gen.emit.fixed.kernels")
local list = require("gen.base.list")
local packing = require("gen.model.packing")
local text = require("gen.base.text")
local weights = require("templates.backends.fixed.matmul.weights")

local LINE = require("templates.thresholds").CACHE_LINE

---What a layer does on one ISA.
---@class Call
---@field isa Isa that the CPU must have; the kernel may be that of the ISA which it extends
---@field kernel FixedKernel
---@field constants table<string, Constant> by the kernel's parameter

---@class CompiledLayer: Demand
---@field name string of its function
---@field fixed? FixedFunction unless it is a copy
---@field calls Call[] best first

---@class LayerCompiler
---@field generation Generation
---@field bodies FixedFunction[]
---@field by_likeness table<string, { fixed: FixedFunction, isas: Isa[] }>
local LayerCompiler = {}
LayerCompiler.__index = LayerCompiler

---@param generation Generation
---@return LayerCompiler
function LayerCompiler.new(generation)
  return setmetatable({ generation = generation, bodies = {}, by_likeness = {} }, LayerCompiler)
end

---Plain C reads the weights of another ISA where it can, since it is then only a fallback and not worth a copy.
---@param fixed FixedFunction
---@param isa Isa
---@return integer?
local function depth_to_borrow(fixed, isa)
  local depths, least = fixed.weights and (isa.dots[fixed.matmul.type] or {}).for_depth or {}, nil
  for _, kernel in ipairs(next(depths) and fixed.kernels or {}) do
    local dot = assert(Job.dot_for(kernel.isa, fixed))
    least = weights.are_shared(fixed, dot) and depths[dot.depth] and dot.tap_depth == dot.depth and dot.depth or least
  end
  return least
end

---@param fixed FixedFunction gains its kernels
---@return Isa[] for each of them
function LayerCompiler:define_kernels(fixed)
  local generation, chosen = self.generation, {}
  fixed.kernels = {}
  for _, isa in ipairs(generation.isas) do
    local base = isa.extends and not list.named(generation.isas, isa.extends) and isas.load(isa.extends)
    local own = kernels.serves(fixed, isa) and isa or base and kernels.serves(fixed, base) and base
    local is_reached = not chosen[1] or chosen[#chosen].guard or not generation.config.core
    if own and is_reached then
      chosen[#chosen + 1] = isa
      fixed.kernels[#chosen] = list.named(fixed.kernels, own, "isa")
        or kernels.define(
          generation.catalog,
          fixed,
          own,
          generation.config,
          { borrowed_depth = depth_to_borrow(fixed, own) }
        )
    end
  end
  return chosen
end

---@param layer Layer
---@param call Call
---@param constants Constants
---@param packed table<string, string> the layer's panels so far, by their layout
local function add_constants(layer, call, constants, packed)
  local own, layout, isa = assert(layer.weights), assert(call.kernel.layout), call.isa
  local key = text.join({ layout.nr, layout.depth, layout.run or 0, tostring(layout.flips) })
  packed[key] = packed[key] or packing.panels(layout, own)
  call.constants.packed = constants:add("panels", own.shifts and "s8" or "f32", packed[key], isa)
  call.constants.bias = constants:add_numbers("bias", own.shifts and "s32" or "f32", packing.bias(layout, own), isa)
end

---@param layer Layer
---@param name string
---@param constants Constants
---@return CompiledLayer
function LayerCompiler:compile(layer, name, constants)
  local compiled = { name = name, calls = {}, scratch = 0 }
  if layer.op == "copy" then
    return compiled
  end
  local fixed, likeness = entries.read(layer, name)
  if not self.by_likeness[likeness] then
    self.bodies[#self.bodies + 1] = fixed
    self.by_likeness[likeness] = failure.at(layer.place, function()
      return { fixed = fixed, isas = self:define_kernels(fixed) }
    end)
  end
  local body, packed, lead = self.by_likeness[likeness], {}, fixed.batch == 1 and 0 or math.huge
  for index, kernel in ipairs(body.fixed.kernels) do
    local call = { isa = body.isas[index], kernel = kernel, constants = {} }
    if layer.weights then
      add_constants(layer, call, constants, packed)
    end
    for _, parameter in ipairs({ "multipliers", "shifts" }) do
      call.constants[parameter] = list.named(fixed.parameters, parameter)
        and constants:add_numbers(parameter, "s32", layer.weights[parameter], call.isa)
    end
    -- A kernel allows for a workspace of any alignment, and the arena's is a cache line.
    compiled.scratch, lead =
      math.max(compiled.scratch, kernel.workspace - (LINE - 1)), math.max(lead, kernel.lead or math.huge)
    compiled.calls[index] = call
  end
  compiled.fixed, compiled.lead = body.fixed, lead < math.huge and lead or nil
  return compiled
end

return LayerCompiler
