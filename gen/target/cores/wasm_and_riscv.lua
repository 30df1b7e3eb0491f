-- A core for WebAssembly and one for RISC-V. Nothing here is measured or simulated: the tables only choose among
-- kernels, and give a rough estimate.
local cpu = require("gen.target.cores.cpu")

local FOUR_WIDE = {
  load = 0.25,
  store = 0.25,
  multiply = 0.25,
  integer = 0.25,
  shuffle = 0.25,
  alu = 0.25,
  convert = 0.25,
  iteration = 1,
}

return {
  -- The engine of Chrome and node, on an x86 core of four instructions a cycle.
  cpu({
    name = "v8",
    isas = { "wasm", "scalar" },
    vector_bytes = 16,
    latency = 4,
    resources = { { load = 0.5 }, { store = 1 }, { multiply = 0.5, integer = 0.5 }, { shuffle = 0.5 }, FOUR_WIDE },
  }, { megahertz = 3000, kibibytes = { 32, 512, 8192 }, bytes_a_cycle = { 24, 10, 5 } }),
  -- An in-order core with registers of 256 bits, on which an instruction for a group of two takes two cycles or more.
  cpu({
    name = "spacemit-x60",
    isas = { "rvv", "scalar" },
    vector_bytes = 32,
    latency = 4,
    resources = {
      { load = 4, store = 4, iteration = 2 },
      { multiply = 2, integer = 2, dot = 2, shuffle = 4, alu = 2, convert = 2, iteration = 2 },
    },
  }, { megahertz = 1600, kibibytes = { 32, 512, 512 }, bytes_a_cycle = { 8, 8, 3 } }),
}
