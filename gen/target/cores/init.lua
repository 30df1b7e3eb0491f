-- The cores that tw_estimate has a cost model for, and that the planners choose for.
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---A port or pipe that instructions queue for, as the cycles that one instruction of each class occupies it. The busiest
---resource sets a loop's pace.
---@alias Resource table<InstructionClass, number>

---@class Core
---@field name string
---@field kind "cpu"|"c7x"|"device"
---@field isas string[] that it runs, best first
---@field vector_bytes integer for a device, 4 for each multiply-add of f32 in a cycle
---@field resources Resource[]
---@field latency number of a multiply-add
---@field parameters table<string, number> runtime/core/cost.h explains them
---@field like? string the built-in core from which a tuned one differs only in its model parameters
---@field triple? string of its usual compiler, if it runs no Linux
---@field flags? string that a compiler needs for it
---@field macros? string[] that those flags define in TI's compiler
---@field emulation? string its folder among TI's host emulation headers

local cores = {}

---@type InstructionClass[]
cores.CLASSES =
  { "load", "store", "stream", "multiply", "integer", "dot", "shuffle", "alu", "convert", "stall", "iteration" }

---The model parameters, which a tuning file can set.
cores.PARAMETERS = {
  "megahertz",
  "call",
  "pass",
  "tile",
  "edge",
  "float_slack",
  "integer_slack",
  "move_slack",
  "map_slack",
  "l1_bytes",
  "l2_bytes",
  "l3_bytes",
  "l1_miss",
  "l2_miss",
  "l3_miss",
  "straddle",
  "fill",
  "overlap",
  "scatter",
}

---@type Core[]
cores.c7x = require("gen.target.cores.c7x")

---@type Core[]
cores.all = list.flatten({
  cores.c7x,
  require("gen.target.cores.x86"),
  require("gen.target.cores.arm"),
  require("gen.target.cores.cortex_m"),
  require("gen.target.cores.wasm_and_riscv"),
  require("gen.target.cores.gpu"),
})

---@param name? string
---@return Core?
function cores.named(name)
  return name and list.named(cores.all, name:lower()) or nil
end

---A core that differs from one of the tables in its model parameters alone.
---@param like Core
---@param name string
---@param parameters table<string, number>
---@return Core
function cores.like(like, name, parameters)
  return setmetatable({ name = name, like = like.name, parameters = parameters }, { __index = like })
end

---The core that an ISA's kernels are chosen for.
---@param isa Isa
---@param preferred? Core
---@return Core
function cores.for_isa(isa, preferred)
  return preferred and list.has(preferred.isas, isa.name) and preferred or assert(cores.named(isa.core))
end

---@param core Core
---@param counts Counts
---@return number
function cores.cycles(core, counts)
  local most = 0
  for _, resource in ipairs(core.resources) do
    local cycles = 0
    for _, class in ipairs(cores.CLASSES) do
      cycles = cycles + (resource[class] or 0) * (counts[class] or 0)
    end
    most = math.max(most, cycles)
  end
  return most
end

---The C initialiser of an array by class.
---@param counts Counts
---@param type "f32"|"u8"
---@return string
function cores.by_class(counts, type)
  local entries = {}
  for _, class in ipairs(cores.CLASSES) do
    local count = type == "u8" and math.min(math.ceil(counts[class] or 0), 255) or types.round(type, counts[class] or 0)
    entries[#entries + 1] = count ~= 0 and text.format("/* $ */ $", class, types.literal(type, count)) or "0"
  end
  return "{" .. text.join(entries) .. "}"
end

---The fields of a tw_core.
---@param core Core
---@return string[]
function cores.fields(core)
  local resources = list.map(core.resources, function(resource)
    return cores.by_class(resource, "f32")
  end)
  local parameters = list.map(cores.PARAMETERS, function(name)
    return text.format(".$ = $", name, types.literal("f32", types.round("f32", core.parameters[name] or 0)))
  end)
  return {
    text.format('.name = "$", .kind = TW_$_CORE, .vector_bytes = $', core.name, core.kind:upper(), core.vector_bytes),
    text.format(".resources = {$}", resources[1] and text.join(resources) or "{0}"),
    text.format(".latency = $, $", core.latency, text.join(parameters)),
  }
end

return cores
