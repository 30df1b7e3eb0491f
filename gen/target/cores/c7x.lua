-- TI's C7x. The ports are from its C7000 Optimization Guide (SPRUIV4), section 1.2: one vector load and one store, two
-- streaming engines, M2 and N2 to multiply, L2 and S2 for other arithmetic, and C to shuffle. A `dot` is one cycle of
-- a job of the matrix unit, beside which a fixed-shape kernel does nothing else. All data are taken to be on the chip.
local RESOURCES = {
  { load = 1, dot = 1 },
  { store = 1, dot = 1 },
  { stream = 0.5 },
  { multiply = 0.5, integer = 0.5, dot = 1 },
  { alu = 0.5, convert = 0.5, dot = 1 },
  { shuffle = 1, dot = 1 },
}

---@param number string
---@param vector_bytes integer
---@param mma string
---@param emulation? string
---@return Core
local function core(number, vector_bytes, mma, emulation)
  return {
    name = "c" .. number,
    kind = "c7x",
    isas = { "c7x", "scalar" },
    vector_bytes = vector_bytes,
    resources = RESOURCES,
    latency = 4,
    parameters = { megahertz = 1000, call = 35, pass = 70, tile = 20, edge = 20 },
    flags = "-mv" .. number .. " --mma_version=" .. mma,
    macros = { "__C" .. number .. "__", "__C7X_MMA_" .. mma .. "__" },
    emulation = emulation or ("C" .. number),
  }
end

return {
  core("7100", 64, "1"),
  core("7120", 64, "2"),
  core("7504", 32, "2_256"),
  core("7524", 32, "2_256", "C7524-MMA2_256"),
}
