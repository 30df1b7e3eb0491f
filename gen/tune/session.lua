-- One run of the tuner: its clock, what it prints, and the file that it keeps up to date.
local cores = require("gen.target.cores")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local system = require("gen.base.system")
local text = require("gen.base.text")
local tuning = require("gen.input.tuning")

---A candidate must save this fraction of the current choice's time, or the gain may be noise.
local LEAST_GAIN = 0.03

---@class Session
---@field config Config
---@field probe? Probe absent for a cross target
---@field isas Isa[] of the build that run here or, without a probe, on its core; best first
---@field tuning Tuning
---@field is_calibrated boolean if the tuning's core is the tuner's own work
---@field path string
---@field saved? string what this run last wrote there
---@field seconds number
---@field started number
---@field shown number when the last progress was
local Session = {}
Session.__index = Session

---@param config Config
---@param built string[] ISAs
---@param seconds number
---@param probe? Probe
---@return Session
function Session.new(config, built, seconds, probe)
  local session = setmetatable({ config = config, probe = probe, seconds = seconds, shown = 0 }, Session)
  local runnable = list.filter(isas.names, function(name)
    return not config.preferred_core or list.has(config.preferred_core.isas, name)
  end)
  if probe then
    runnable = list.flat_map(isas.bits, function(name, position)
      return { probe.c.tw_available_isas() % 2 ^ position >= 2 ^ (position - 1) and name or nil }
    end)
  end
  session.isas = list.flat_map(built, function(name)
    local isa = isas.load(name, config.core)
    return { list.has(runnable, isa.bit or name) and isa or nil }
  end)
  session.tuning, session.path = tuning.load(config.tuning_file), config.tuning_file or system.absolute("tuning.lua")
  local core = session.tuning.core
  session.is_calibrated = core ~= nil and system.read(session.path):find(tuning.calibration_mark(core), 1, true) ~= nil
  session.started = session:now()
  return session
end

---@return number
function Session:now()
  return self.probe and self.probe.c.probe_seconds() or os.time()
end

---@return boolean
function Session:is_over()
  return self:now() >= self.started + self.seconds
end

---@param pattern string as for text.format
---@param ... Printable
function Session:say(pattern, ...)
  self.shown = self:now()
  print(("[%3.0f/%.0f s] %s"):format(self.shown - self.started, self.seconds, text.format(pattern, ...)))
  io.stdout:flush()
end

---The same, but no more often than every few seconds.
---@param pattern string
---@param ... Printable
function Session:progress(pattern, ...)
  if self:now() >= self.shown + 4 then
    self:say(pattern, ...)
  end
end

---A core that was written or edited by hand, or calibrated on another kind of CPU, describes some other machine.
---@return boolean
function Session:may_calibrate()
  local core = self.tuning.core
  return not core or self.is_calibrated and list.named(self:cores_at_hand(), core.like) ~= nil
end

---Writes the tuning file. Content that this run did not write is first copied to a numbered backup.
function Session:save()
  local path = system.exists(self.path) and system.must("readlink -f -- $", self.path):sub(1, -2) or self.path
  local folder, name = path:match("^(.*)/(.*)$")
  local before, content = system.try_read(path), tuning.source(self.tuning, self.is_calibrated)
  if before and before ~= self.saved and before ~= content then
    local number = 1
    while system.exists(text.format("$.$.bak", path, number)) do
      number = number + 1
    end
    system.write_all(folder, { { path = text.format("$.$.bak", name, number), content = before } })
    self:say("the file as it was is kept in $.$.bak", path, number)
  end
  system.write_changed(folder, { { path = name, content = content } })
  self.saved = content
end

---Says what was found, and writes the file at once, so that an interruption loses nothing.
---@param pattern string
---@param ... Printable
function Session:keep(pattern, ...)
  self:save()
  self:say(pattern, ...)
end

---The tables of the CPUs whose best ISA is the nearest to this machine's.
---@return Core[]
function Session:cores_at_hand()
  for _, isa in ipairs(self.isas) do
    local found = list.filter(cores.all, function(core)
      return core.isas[1] == isa.name
    end)
    if found[1] then
      return found
    end
  end
  return {}
end

---@param costs number[] the first is that of the current choice
---@return integer best
---@return integer gain in percent
function Session.choose(costs)
  local best = 1
  for index, cost in ipairs(costs) do
    best = cost < math.min(costs[best], costs[1] * (1 - LEAST_GAIN)) and index or best
  end
  return best, math.floor(100 * (1 - costs[best] / costs[1]) + 0.5)
end

return Session
