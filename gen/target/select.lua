-- Reads --target, and chooses the ISAs for it, with or without a compiler to ask.
local cores = require("gen.target.cores")
local failure = require("gen.base.failure")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local spelling = require("gen.base.spelling")
local text = require("gen.base.text")
local triples = require("gen.target.triples")

local selection = {}

---@param word string
---@param known Core[]
local function fail_unknown_target(word, known)
  local respelled = word:lower():gsub("^x86%-64", "x86_64"):gsub("^x64", "x86_64"):gsub("^armv[89][%d.]*%-a", "aarch64")
  local rest = respelled:match("^[^-]*(%-.*)") or ""
  local architectures = list.flatten({ list.map(triples.COMMON, triples.architecture_of), { "arm64", "amd64" } })
  local given = respelled:match("^[^-]*")
  local architecture = list.find(architectures, function(each)
    return #given > 2 and each:sub(1, #given) == given
  end) or spelling.nearest(given, architectures)
  local machine = architecture and triples.machine_of(architecture)
  local whole = machine and triples.usual(machine)
    or architecture and list.matching(triples.COMMON, "^" .. architecture .. "%-")[1]
  local near = architecture and triples.is_real(architecture .. rest) and architecture .. rest
    or spelling.nearest(respelled, list.names(known))
    or whole
  local hint = near and "did you mean '" .. near .. "'? " or ""
  local message = "unknown target '$'; $--target is a triple such as aarch64-linux-gnu, or one of the cores $"
  failure.raise(message, word, hint, text.join(list.names(known)))
end

---Fills in what the configuration's `target` stands for.
---@param config Config
---@param known Core[] the tables, and a tuning file's core
function selection.resolve(config, known)
  local core = config.target and list.named(known, config.target:lower())
  if config.target and not core and not triples.is_real(config.target) then
    fail_unknown_target(config.target, known)
  end
  config.target, config.target_core = core and core.name or config.target, core
  config.triple = not core and config.target or nil
  config.core = core and core.kind == "c7x" and core or nil
  config.opencl = config.opencl or core ~= nil and core.kind == "device"
  if config.emulate and not config.core then
    failure.raise("--emulate needs a --target of $", text.join(list.names(cores.c7x)))
  end
  if config.core and (config.opencl or config.openmp and not config.emulate) then
    failure.raise("$ has no $", config.core.name, config.opencl and "OpenCL" or "OpenMP")
  end
end

---Whether the target has an ISA. An Arm core has NEON in 32 bits too, and a GPU may be beside any CPU.
---@param config Config
---@param isa Isa
---@return boolean
function selection.has(config, isa)
  local core = config.target_core
  if core and core.kind == "cpu" then
    return list.has(core.isas, isa.bit or isa.name)
  end
  return not isa.machine or not config.triple or isa.machine == triples.machine_of(config.triple)
end

---@param config Config
---@return string? machine that a compiler must be for
function selection.machine(config)
  local core = config.target_core
  return config.triple and triples.machine_of(config.triple)
    or core and core.kind == "cpu" and isas.load(core.isas[1]).machine
    or nil
end

---@param config Config
---@return Isa[] best first
function selection.candidates(config)
  return list.map(config.core and { "c7x", "scalar" } or isas.by_preference, function(name)
    return isas.load(name, config.core)
  end)
end

---@class Choice
---@field isas Isa[] best first
---@field native Isa[] those of them that the target has; the others stand behind their guards
---@field left_out { name: string, reason: string }[]

---The names in --isa. Where two tables share a TW_ISA_ bit, as neon and neon32 do, the name means the target's own.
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
---@param isa Isa
---@return string
local function why_not_native(config, isa)
  if not (isa.is_for_microcontrollers and config.target_core and config.target_core.triple) then
    return "for another architecture"
  end
  return selection.has(config, isa) and "CC and CFLAGS do not enable it" or config.target .. " lacks it"
end

---@param config Config
---@param is_native fun(isa: Isa): any
---@param objection fun(isa: Isa, is_named: boolean): string? why a native one cannot be had
---@return Choice
function selection.choose(config, is_native, objection)
  local candidates, choice = selection.candidates(config), { isas = {}, native = {}, left_out = {} }
  local native = list.filter(candidates, is_native)
  local named, offer = named_isas(config, native), table.concat(list.names(native), ", ")
  local has_one = #list.without(list.names(native), named or {}) < #native
  for _, name in ipairs(named or {}) do
    if not list.named(has_one and candidates or native, name) then
      failure.raise("--isa=$: for another architecture; this target has $", name, offer)
    end
  end
  for _, isa in ipairs(candidates) do
    local is_named, is_here = list.has(named or {}, isa.name), list.has(native, isa)
    local must_have = not is_named or is_here and config.dispatch == "static"
    local reason = not is_here and not is_named and why_not_native(config, isa)
      or isa.fallback and named and not is_named and "not in --isa"
      or must_have and config.target_core and not selection.has(config, isa) and config.target .. " lacks it"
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

---@param choice Choice
---@return string? remark if the user did not ask for that
function selection.why_scalar(choice)
  local other_reasons = list.without(list.pluck(choice.left_out, "reason"), { "for another architecture" })
  if #choice.native == 1 and #other_reasons == 0 then
    return "there are no vector kernels for this architecture, so all run as plain C"
  end
end

return selection
