-- Chooses the ISAs for a target, with or without a compiler to ask.
local failure = require("gen.failure")
local isas = require("gen.isa")
local list = require("gen.list")

local targets = {}

---How triples begin, the longer forms first.
local MACHINES = {
  { prefix = "x86_64", name = "x86_64" },
  { prefix = "amd64", name = "x86_64" },
  { prefix = "aarch64", name = "aarch64" },
  { prefix = "arm64", name = "aarch64" },
  { prefix = "arm", name = "arm" },
  { prefix = "thumb", name = "arm" },
}

---@param triple string
---@return string? machine as in an ISA's table
function targets.machine_of(triple)
  local known = list.filter(MACHINES, function(machine)
    return triple:sub(1, #machine.prefix) == machine.prefix
  end)
  return known[1] and known[1].name
end

---@param config Config
---@return Isa[] best first
function targets.candidates(config)
  return list.map(config.core and { "c7x", "scalar" } or isas.by_preference, function(name)
    return isas.load(name, config.core)
  end)
end

---@class Choice
---@field isas Isa[] best first
---@field native Isa[] those of them that the target has; the others stand behind their guards
---@field left_out { name: string, reason: string }[]

---The names in --isa, with that of a bit taken for the target's own table.
---@param config Config
---@param native Isa[]
---@return string[]?
local function named_isas(config, native)
  local named = config.isas
  for _, isa in ipairs(named and native or {}) do
    if isa.bit and not list.has(named or {}, isa.name) and not list.named(native, isa.bit) then
      named = list.map(named or {}, function(name)
        return name == isa.bit and isa.name or name
      end)
    end
  end
  return named
end

---@param config Config
---@param is_native fun(isa: Isa): any
---@param objection fun(isa: Isa, is_named: boolean): string? why a native one cannot be had
---@return Choice
function targets.choose(config, is_native, objection)
  local candidates, choice = targets.candidates(config), { isas = {}, native = {}, left_out = {} }
  local native = list.filter(candidates, is_native)
  local named, offer = named_isas(config, native), table.concat(list.names(native), ", ")
  local has_one = #list.filter(native, function(isa)
    return list.has(named or {}, isa.name)
  end) > 0
  for _, name in ipairs(named or {}) do
    if not list.named(has_one and candidates or native, name) then
      failure.raise("--isa=$: for another architecture; this target has $", name, offer)
    end
  end
  for _, isa in ipairs(candidates) do
    local is_named, is_here = list.has(named or {}, isa.name), list.has(native, isa)
    local reason = not is_here and not is_named and "for another architecture"
      or isa.fallback and named and not is_named and "not in --isa"
      or isa.fallback and is_here and objection(isa, is_named)
    if reason and is_named then
      failure.raise("--isa=$: $; this target has $", isa.name, reason, offer)
    end
    table.insert(reason and choice.left_out or choice.isas, reason and { name = isa.name, reason = reason } or isa)
    choice.native[#choice.native + 1] = is_here and not reason and isa or nil
  end
  for _, block in ipairs(config.blocks) do
    if block.isa ~= "opencl" and not list.named(choice.isas, block.isa) then
      local missing = list.named(choice.left_out, block.isa) or { reason = "for another architecture" }
      failure.raise("--blocks=$: $ is left out ($)", block.text, block.isa, missing.reason)
    end
  end
  return choice
end

return targets
