-- Faults in the user's input. They end the run with one line, where a bug in the generator ends it with a traceback.
local list = require("gen.base.list")
local text = require("gen.base.text")

local failure = {}

---@class Failure
---@field message string

---@param pattern string as for text.format
---@param ... Printable
function failure.raise(pattern, ...)
  error({ message = text.format(pattern, ...) }, 0)
end

---Runs `action`, and puts `place` in front of any failure that it raises.
---@param place string
---@param action function
---@return any
function failure.at(place, action)
  local ok, result = xpcall(action, debug.traceback)
  if not ok then
    result = result == "not enough memory" and { message = result } or result
    error(type(result) == "table" and { message = place .. ": " .. result.message } or result, 0)
  end
  return result
end

---@param what string such as "ISA"
---@param name string
---@param choices string[]
function failure.unless_among(what, name, choices)
  if not list.has(choices, name) then
    failure.raise("unknown $ '$'; the choices are $", what, name, table.concat(choices, ", "))
  end
end

---Runs a program's body and exits.
---@param program string
---@param main fun()
function failure.run(program, main)
  local ok, fault = xpcall(main, debug.traceback)
  if not ok then
    local message = type(fault) == "table" and fault.message:gsub("%c", "?") or fault
    io.stderr:write(program, ": ", message, "\n")
  end
  os.exit(ok and 0 or 1)
end

return failure
