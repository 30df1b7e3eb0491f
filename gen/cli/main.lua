-- The generator's entry point, which gen/cli/launch runs by its absolute path.
local root, program = arg[0]:match("^(.*)/gen/cli/main%.lua$"), table.remove(arg, 1)
package.path = root .. "/?.lua;" .. root .. "/?/init.lua;" .. package.path

require("gen.base.failure").run(program, function()
  local config = require("gen.input.options").parse(arg, os.getenv, program)
  if config.tells_version then
    print("Tilewright " .. require("gen.emit.origin").version(root))
    return
  end
  require("gen.cli." .. program)(root, config)
end)
