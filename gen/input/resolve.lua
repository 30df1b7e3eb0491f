-- Reads the spec and tuning files that the options name into the configuration, and then the cores that they name.
local cores = require("gen.target.cores")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local selection = require("gen.target.select")
local spec = require("gen.input.spec")
local tuning = require("gen.input.tuning")

---The options, with the files that they name read and the target looked up.
---@class Config: Options
---@field fixed_functions FixedFunction[]
---@field tuning Tuning
---@field triple? string the target is either this or target_core
---@field target_core? Core
---@field core? Core the target core, if it is a C7x
---@field preferred_core? Core

---@param options Options
---@return Config
return function(options)
  local config = options --[[@as Config]]
  config.fixed_functions = list.flat_map(config.specs, function(path)
    return spec.load(path)
  end)
  for number, fixed in ipairs(config.fixed_functions) do
    fixed.number = number
  end
  local tuned = tuning.load(config.tuning_file)
  local kept = list.filter(tuned.blocks, function(block)
    return #block.op:blocks_among(config.blocks, block.isa, block.type) == 0
  end)
  config.tuning = { core = tuned.core, tiles = tuned.tiles, blocks = list.flatten({ config.blocks, kept }) }

  local known = list.flatten({ cores.all, { tuned.core } })
  selection.resolve(config, known)
  if config.core_name then
    failure.unless_among("core", config.core_name, list.names(known))
  end
  config.preferred_core = list.named(known, config.core_name) or tuned.core or config.target_core
  return config
end
