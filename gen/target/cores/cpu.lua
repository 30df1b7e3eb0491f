-- What the tables of CPU cores share.

---The costs of the runtime's own code, and how well a core hides its memory. They are from `ninja tune` on a
---Skylake-SP, and stand for every core until that is run on it.
local CALIBRATED = {
  call = 40,
  pass = 225,
  tile = 60,
  edge = 20,
  float_slack = 0.07,
  integer_slack = 0.03,
  move_slack = 0.25,
  map_slack = 0.15,
  straddle = 4.4,
  fill = 1.75,
  overlap = 0.1,
  scatter = 2,
}

---@class Memory
---@field megahertz number of a usual part
---@field kibibytes number[] of L1, L2 and L3
---@field bytes_a_cycle number[] that one core reads from L2, L3 and memory

---@param core table a Core without its kind and model parameters
---@param memory Memory
---@return Core
return function(core, memory)
  core.kind, core.parameters = "cpu", setmetatable({ megahertz = memory.megahertz }, { __index = CALIBRATED })
  for level = 1, 3 do
    local nearer = level > 1 and 1 / memory.bytes_a_cycle[level - 1] or 0
    core.parameters["l" .. level .. "_bytes"] = memory.kibibytes[level] * 1024
    core.parameters["l" .. level .. "_miss"] = 1 / memory.bytes_a_cycle[level] - nearer
  end
  return core
end
