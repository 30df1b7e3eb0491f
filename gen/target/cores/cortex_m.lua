-- Cortex-M cores. The resources are simulated: they are fitted to what llvm-mca 19 makes of our inner loops, and
-- tests/run holds those of the M4, M7 and M55 there. The M33 takes the M4's and the M85 the M55's. Clocks are those of
-- a common part. Memory has no wait states, as tightly coupled memory has none; a slower flash adds to the time.
local cpu = require("gen.target.cores.cpu")

local WITH_DSP, WITH_HELIUM = { "armdsp", "scalar" }, { "mve", "armdsp", "scalar" }

---One instruction at a time. Loads in a row share the cycle that each would wait.
local SINGLE_ISSUE = {
  { load = 1.3, store = 1, multiply = 1, integer = 1, dot = 1, shuffle = 1, alu = 1, convert = 1, iteration = 6 },
}

---The DSP extension's instructions seldom pair with each other.
local DUAL_ISSUE = {
  { load = 0.6, store = 1, multiply = 1, integer = 1, dot = 1, shuffle = 0.9, alu = 1, convert = 1, iteration = 3 },
}

---A vector instruction takes its unit for two cycles, and mostly overlaps the next one if that is for another unit.
local TWO_BEATS = {
  { load = 1.25, store = 1.25, multiply = 1.25, integer = 1.25, dot = 1.25, shuffle = 1.25, alu = 1.25, iteration = 1 },
  { load = 2, store = 2 },
  { multiply = 2, integer = 2, dot = 2, convert = 2 },
  { shuffle = 2, alu = 2 },
}

---@param name string
---@param megahertz number
---@param isas string[]
---@param resources Resource[]
---@param flags? string
---@return Core
local function core(name, megahertz, isas, resources, flags)
  return cpu({
    name = name,
    isas = isas,
    vector_bytes = require("gen.target.isa." .. isas[1]).vector_bytes,
    latency = 2,
    resources = resources,
    triple = "arm-none-eabi",
    flags = (flags or ("-mcpu=" .. name)) .. " -mthumb -mfloat-abi=hard",
  }, { megahertz = megahertz, kibibytes = { 1024, 1024, 1024 }, bytes_a_cycle = { math.huge, math.huge, math.huge } })
end

return {
  core("cortex-m4", 120, WITH_DSP, SINGLE_ISSUE),
  core("cortex-m7", 480, WITH_DSP, DUAL_ISSUE),
  core("cortex-m33", 160, WITH_DSP, SINGLE_ISSUE),
  core("cortex-m55", 400, WITH_HELIUM, TWO_BEATS),
  -- gcc 12 does not know this name.
  core("cortex-m85", 480, WITH_HELIUM, TWO_BEATS, "-march=armv8.1-m.main+mve.fp+fp.dp"),
}
