-- The generator's entry point, which gen/launch runs by its absolute path.
local root, program = arg[0]:match("^(.*)/gen/main%.lua$"), table.remove(arg, 1)
package.path = root .. "/?.lua;" .. root .. "/?/init.lua;" .. package.path

require("gen.failure").run(program, function()
  local config = require("gen.options").parse(arg, os.getenv, program)
  if config.tells_version then
    print("Tilewright " .. require("gen.origin").version(root))
    return
  end
  require(program == "configure" and "gen.configure" or "gen.bundle.command")(root, config)
end)
