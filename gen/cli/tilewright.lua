-- The `tilewright` command. It needs no compiler: each ISA stands behind a guard that the user's compiler decides.
local bundle = require("gen.bundle")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local report = require("gen.cli.report")
local resolve = require("gen.input.resolve")
local selection = require("gen.target.select")
local sources = require("gen.emit.sources")
local system = require("gen.base.system")
local text = require("gen.base.text")

---@param root string
---@param options Options
return function(root, options)
  local config = resolve(options)
  local names_a_cpu = config.target_core and config.target_core.kind ~= "device"
  if config.dispatch == "static" and not config.isas and not names_a_cpu then
    failure.raise("--dispatch=static needs an --isa, or a core as --target, that says what the CPU has")
  end
  local choice = selection.choose(config, function(isa)
    return selection.has(config, isa) or isa.machine == selection.machine(config)
  end, function() end)
  local generation = sources.prepare(root, config, choice.isas)
  local files = bundle.files(generation)

  local folder = system.absolute(config.bundle.output)
  for _, file in ipairs(files) do
    local existing = system.try_read(folder .. "/" .. file.path)
    if existing and existing ~= "" and existing:sub(1, #bundle.MARK) ~= bundle.MARK then
      failure.raise("$/$ is not a bundle's file; move it, or choose another --output or --namespace", folder, file.path)
    end
  end
  system.must("mkdir -p -- $", folder)
  -- Even an unchanged file is written, or make would find it out of date for ever.
  system.exclusively(folder .. "/." .. files[1].path .. ".lock", function()
    system.write_all(folder, files)
  end)
  for _, model in ipairs(generation.models) do
    report(generation, model)
  end
  local built, remark = text.join(list.names(choice.isas)), selection.why_scalar(choice)
  print(
    text.format(
      "wrote $ in $, for $$",
      text.join(list.pluck(files, "path")),
      folder,
      built,
      remark and ": " .. remark or ""
    )
  )
end
