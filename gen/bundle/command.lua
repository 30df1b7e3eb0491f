-- The `tilewright` command. It needs no compiler: each ISA stands behind a guard that the user's compiler decides.
local bundle = require("gen.bundle")
local failure = require("gen.failure")
local list = require("gen.list")
local read_inputs = require("gen.inputs")
local sources = require("gen.sources")
local system = require("gen.system")
local targets = require("gen.targets")
local text = require("gen.text")

---@param root string
---@param config Config
return function(root, config)
  if config.dispatch == "static" and not config.isas and not config.core then
    failure.raise("--dispatch=static needs an --isa that says what the CPU has")
  end
  read_inputs(config)
  local choice = targets.choose(config, function(isa)
    return not isa.machine or not config.target or isa.machine == targets.machine_of(config.target)
  end, function() end)
  local files = bundle.files(sources.plan(root, config, choice.isas))

  local folder = system.absolute(config.output)
  for _, file in ipairs(files) do
    local existing = system.try_read(folder .. "/" .. file.path)
    if existing and existing ~= "" and existing:sub(1, #bundle.MARK) ~= bundle.MARK then
      failure.raise("$/$ is not a bundle's file; move it, or choose another --output or --namespace", folder, file.path)
    end
  end
  system.must("mkdir -p -- $", folder)
  -- Even a file that is unchanged is written, or make would find it out of date for ever.
  system.exclusively(folder .. "/." .. files[1].path .. ".lock", function()
    system.write_all(folder, files)
  end)
  print(text.format("wrote $ in $, for $", text.join(sources.paths(files)), folder, text.join(list.names(choice.isas))))
end
