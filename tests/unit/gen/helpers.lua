local system = require("gen.base.system")
local text = require("gen.base.text")

local helpers = {}

-- The message of the failure that `action` raises.
function helpers.failure_of(action)
  local ok, fault = pcall(action)
  assert(not ok, "nothing failed")
  assert(type(fault) == "table", fault)
  return fault.message
end

-- A folder that is removed when the running test ends.
function helpers.scratch(finally)
  local folder = system.must("mktemp -d"):sub(1, -2)
  finally(function()
    system.must("rm -rf $", folder)
  end)
  return folder
end

function helpers.write(folder, path, content)
  system.write_changed(folder, { { path = path, content = content } })
  return folder .. "/" .. path
end

-- Runs a command given as words, and returns whether it succeeded and what it printed.
function helpers.run(...)
  local words = { ... }
  for index, word in ipairs(words) do
    words[index] = text.shell_word(word)
  end
  return system.run(table.concat(words, " "))
end

return helpers
