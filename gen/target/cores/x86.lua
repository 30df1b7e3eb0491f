-- x86 cores, each for its widest vectors. The ports, latencies and cache sizes are read from Intel's Optimization
-- Reference Manual and from AMD's Software Optimization Guides for Families 19h and 1Ah. Skylake-SP's clock and
-- memory are measured on a shared server; those of the others are round numbers for a typical part.
local cpu = require("gen.target.cores.cpu")

---@param width integer instructions that enter the core in a cycle
---@return Resource
local function front_end(width)
  local each = 1 / width
  local resource = { iteration = 2 * each }
  for _, class in ipairs({ "load", "store", "multiply", "integer", "dot", "shuffle", "alu", "convert" }) do
    resource[class] = each
  end
  return resource
end

---With 512 bits, port 1 is closed, and ports 0 and 5 do all the arithmetic.
local TWO_WIDE_PORTS = { multiply = 0.5, integer = 0.5, dot = 0.5, shuffle = 0.5, alu = 0.5, convert = 0.5 }

return {
  cpu({
    name = "haswell",
    isas = { "avx2", "scalar" },
    vector_bytes = 32,
    latency = 5,
    resources = {
      { load = 0.5 },
      { store = 1 },
      { multiply = 0.5, integer = 1 },
      { shuffle = 1 },
      { multiply = 1 / 3, integer = 1 / 3, shuffle = 1 / 3, alu = 1 / 3, convert = 1 / 3 },
      front_end(4),
    },
  }, { megahertz = 3000, kibibytes = { 32, 256, 8192 }, bytes_a_cycle = { 24, 10, 5 } }),
  cpu({
    name = "skylake-sp",
    isas = { "avx512", "avx2", "scalar" },
    vector_bytes = 64,
    latency = 4,
    resources = { { load = 0.5 }, { store = 1 }, { shuffle = 1 }, TWO_WIDE_PORTS, front_end(4) },
  }, { megahertz = 1800, kibibytes = { 32, 1024, 8192 }, bytes_a_cycle = { 30, 11, 2.8 } }),
  cpu({
    name = "sapphire-rapids",
    isas = { "avx512vnni", "avxvnni", "avx512bf16", "avx512", "avx2", "scalar" },
    vector_bytes = 64,
    latency = 4,
    resources = { { load = 0.5 }, { store = 1 }, { shuffle = 1 }, TWO_WIDE_PORTS, front_end(6) },
  }, { megahertz = 2500, kibibytes = { 48, 2048, 32768 }, bytes_a_cycle = { 40, 9, 4 } }),
  cpu({
    name = "zen3",
    isas = { "avx2", "scalar" },
    vector_bytes = 32,
    latency = 4,
    resources = {
      { load = 0.5 },
      { store = 1 },
      { multiply = 0.5, integer = 0.5 },
      { shuffle = 0.5 },
      { multiply = 0.25, integer = 0.25, shuffle = 0.25, alu = 0.25, convert = 0.25 },
      front_end(6),
    },
  }, { megahertz = 3500, kibibytes = { 32, 512, 32768 }, bytes_a_cycle = { 30, 20, 6 } }),
  cpu({
    name = "zen5",
    isas = { "avx512vnni", "avxvnni", "avx512bf16", "avx512", "avx2", "scalar" },
    vector_bytes = 64,
    latency = 4,
    resources = {
      { load = 0.5 },
      { store = 1 },
      { multiply = 0.5, integer = 0.5, dot = 0.5 },
      { shuffle = 0.5, convert = 0.5 },
      { multiply = 0.25, integer = 0.25, dot = 0.25, shuffle = 0.25, alu = 0.25, convert = 0.25 },
      front_end(8),
    },
  }, { megahertz = 3500, kibibytes = { 48, 1024, 32768 }, bytes_a_cycle = { 50, 25, 7 } }),
}
