-- Arm cores. The resources are simulated: they are fitted to what llvm-mca 19 makes of our inner loops as gcc 12
-- compiles them, and tests/run holds them there. For the two in-order cores that includes the compiler's stalls. LLVM
-- has no model of the Cortex-A76, which takes that of the Neoverse N1, its server twin. Clocks, caches and memory are
-- round numbers for a typical board; none is measured.
local cpu = require("gen.target.cores.cpu")

local WITH_SDOT = { "neondot", "neon", "scalar" }

---@param pipes integer
---@param loads integer in a cycle
---@param convert number
---@return Resource[]
local function out_of_order(pipes, loads, convert)
  local each = 1 / pipes
  return {
    { load = 1 / loads, store = 1 / loads },
    { store = 2 / pipes },
    { multiply = each, integer = each, dot = each, shuffle = each, alu = each, convert = convert },
  }
end

return {
  cpu({
    name = "cortex-a53",
    isas = { "neon", "scalar" },
    vector_bytes = 16,
    latency = 8,
    resources = {
      { load = 3, store = 2, multiply = 2, integer = 1, shuffle = 2, alu = 1, convert = 2, stall = 4, iteration = 9 },
    },
  }, { megahertz = 1400, kibibytes = { 32, 512, 512 }, bytes_a_cycle = { 6, 6, 1.5 } }),
  cpu({
    name = "cortex-a55",
    isas = WITH_SDOT,
    vector_bytes = 16,
    latency = 4,
    resources = {
      { load = 2, store = 1 },
      { multiply = 1, integer = 1, dot = 1, shuffle = 1, alu = 1, convert = 1, stall = 3, iteration = 10 },
    },
  }, { megahertz = 1800, kibibytes = { 32, 128, 2048 }, bytes_a_cycle = { 8, 5, 2.5 } }),
  cpu({
    name = "cortex-a72",
    isas = { "neon", "scalar" },
    vector_bytes = 16,
    latency = 7,
    resources = {
      { load = 1 },
      { store = 2 },
      { multiply = 1, integer = 0.7, alu = 0.5, convert = 1.5 },
      { shuffle = 0.5, alu = 0.5 },
    },
  }, { megahertz = 1800, kibibytes = { 32, 1024, 1024 }, bytes_a_cycle = { 8, 8, 2.5 } }),
  cpu(
    { name = "cortex-a76", isas = WITH_SDOT, vector_bytes = 16, latency = 4, resources = out_of_order(2, 2, 1.5) },
    { megahertz = 2400, kibibytes = { 64, 512, 2048 }, bytes_a_cycle = { 20, 12, 5 } }
  ),
  cpu(
    { name = "neoverse-n1", isas = WITH_SDOT, vector_bytes = 16, latency = 4, resources = out_of_order(2, 2, 1.5) },
    { megahertz = 2500, kibibytes = { 64, 1024, 32768 }, bytes_a_cycle = { 20, 10, 6 } }
  ),
  cpu({
    name = "neoverse-v2",
    isas = { "neoni8mm", "neondot", "neonbf16", "neon", "scalar" },
    vector_bytes = 16,
    latency = 4,
    resources = out_of_order(4, 3, 0.85),
  }, { megahertz = 2800, kibibytes = { 64, 2048, 32768 }, bytes_a_cycle = { 30, 12, 8 } }),
}
