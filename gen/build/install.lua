-- `ninja install`, `ninja uninstall` and `ninja dist`. The scripts in gen/package do the work.
local Ninja = require("gen.build.ninja")
local list = require("gen.base.list")
local origin = require("gen.emit.origin")

---@param build Build
---@param libraries string[]
---@param generated string[]
return function(build, libraries, generated)
  local function script(name, inputs, arguments, writes)
    local words = list.flatten({ { build:source("gen/package/" .. name) }, arguments })
    build.ninja:build(name, "run", inputs, { writes = writes, variables = { run = Ninja.command(words) } })
  end
  local config, release = build.generation.config, "tilewright-" .. origin.version(build.generation.root)
  local places = { build.root, config.build.prefix, config.build.libdir }
  script("install", libraries, list.flatten({ places, list.matching(generated, "^include/"), libraries }))
  script("uninstall", {}, { config.build.prefix })
  script("dist", {}, { build.root, release }, { release .. ".tar.gz" })
end
