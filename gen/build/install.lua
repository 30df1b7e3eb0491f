-- `ninja install` and `ninja dist`. The scripts in gen/package do the copying.
local Ninja = require("gen.ninja")
local list = require("gen.list")
local origin = require("gen.origin")

---@param build Build
---@param libraries string[]
---@param generated string[]
return function(build, libraries, generated)
  local config = build.plan.config
  local headers = list.filter(generated, function(path)
    return path:find("^include/") and not (config.spec_only and path == "include/mmalib.h")
  end)
  local install = { build:source("gen/package/install"), build.root, config.prefix, config.libdir }
  build.ninja:build("install", "run", libraries, {
    variables = { run = Ninja.command(list.flatten({ install, headers, libraries })) },
  })
  local dist = { build:source("gen/package/dist"), build.root, "tilewright-" .. origin.version(build.plan.root) }
  build.ninja:build("dist", "run", {}, { variables = { run = Ninja.command(dist) } })
end
