-- Files and commands.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local text = require("gen.base.text")

local system = {}

---@param command string
---@return boolean succeeded
---@return string output both streams
function system.run(command)
  -- LuaJIT's popen does not give the exit status, so the shell prints it.
  local pipe = assert(io.popen("(" .. command .. "\n) 2>&1 </dev/null; printf ' %s' $?"))
  local output, status = pipe:read("*a"):match("^(.*) (%d+)$")
  pipe:close()
  return status == "0", output
end

---Like system.run, but a command that fails is a failure.
---@param pattern string each `$` becomes an argument, quoted for the shell
---@param ... string
---@return string output
function system.must(pattern, ...)
  local words = { ... }
  local succeeded, output = system.run((pattern:gsub("%$", function()
    return text.shell_word(table.remove(words, 1))
  end)))
  if not succeeded then
    failure.raise("$", output:match("[^\n]*"))
  end
  return output
end

---@param path string
---@param limit? number in bytes
---@return string? content
---@return string? fault
function system.try_read(path, limit)
  local file, fault = io.open(path, "rb")
  if not file then
    return nil, fault
  end
  local content, read_fault = file:read(limit and math.floor(limit) + 1 or "*a")
  file:close()
  if read_fault or limit and #(content or "") > limit then
    return nil, path .. ": " .. (read_fault or text.format("it is larger than the limit of $ bytes", limit or 0))
  end
  return content or ""
end

---@param path string
---@param limit? number in bytes
---@return string
function system.read(path, limit)
  local content, fault = system.try_read(path, limit)
  return content or failure.raise("cannot read $", fault or path) --[[@as string]]
end

---A user's file, without byte-order marks and with one kind of line ending.
---@param path string
---@param limit number in bytes
---@return string
function system.read_text(path, limit)
  local content = system.read(path, limit)
  if content:find("\0", 1, true) then
    failure.raise("$ is not UTF-8 text; if it is UTF-16, save it again as UTF-8", path)
  end
  return (("\n" .. content):gsub("\r\n?", "\n"):gsub("\n\239\187\191", "\n"):sub(2))
end

---The absolute form of a path that need not exist, without links in the part that does.
---@param path string
---@return string
function system.absolute(path)
  local entered, physical = system.run("CDPATH= cd -- " .. text.shell_word(path) .. " && pwd -P")
  if entered then
    return physical:sub(1, -2)
  end
  local parent, name = path:match("^(.-)([^/]+)/*$")
  parent = system.absolute(parent == "" and "." or parent)
  if name == "." or name == ".." then
    return name == "." and parent or parent:match("^(.+)/") or "/"
  end
  return parent:gsub("/$", "") .. "/" .. name
end

---@param path string
---@return boolean
function system.is_folder(path)
  return (system.run("test -d " .. text.shell_word(path)))
end

---A link counts even if it leads nowhere. Lua has no stat, but renaming a file to its own name changes nothing.
---@param path string
---@return boolean
function system.exists(path)
  return os.rename(path, path) or false
end

---The names of the files directly in a folder that end with a suffix, sorted.
---@param folder string
---@param suffix string
---@return string[]
function system.files_in(folder, suffix)
  local names = list.filter(text.matches(system.must("ls -- $", folder .. "/"), "[^\n]+"), function(name)
    return name:sub(-#suffix):lower() == suffix
  end)
  table.sort(names)
  return names
end

---The files under some folders of the checkout, sorted.
---@param root string
---@param folders string with spaces between them
---@param name string a pattern of the shell
---@return string[]
function system.files_under(root, folders, name)
  local command = "cd $ && find " .. folders .. " -type f -name $ | LC_ALL=C sort"
  return text.matches(system.must(command, root, name), "[^\n]+")
end

---@class File
---@field path string relative to a folder that the caller knows
---@field content string

---The suffix of a file that is still being written. A user's file might end in `.new` or `.tmp`, but not in this.
local PARTIAL = ".tilewright-partial"

---@param path string
---@param content string
---@return string? fault
local function write(path, content)
  local stream, fault = io.open(path, "wb")
  if stream then
    local _, write_fault = stream:write(content)
    local _, close_fault = stream:close()
    fault = write_fault or close_fault
  end
  return fault
end

---Writes the files, and replaces no old one until all the new ones are on the disk.
---@param folder string
---@param files File[]
---@param before_replacing? fun()
function system.write_all(folder, files, before_replacing)
  local made = {}
  for index, file in ipairs(files) do
    local path = folder .. "/" .. file.path
    local parent = path:match("^(.*)/")
    made[parent] = made[parent] or system.must("mkdir -p -- $", parent)
    local fault = write(path .. PARTIAL, file.content)
    if fault then
      for written = 1, index do
        os.remove(folder .. "/" .. files[written].path .. PARTIAL)
      end
      failure.raise("cannot write $: $", path, fault:match("([^: ][^:]*)$"))
    end
  end
  if before_replacing and #files > 0 then
    before_replacing()
  end
  for _, file in ipairs(files) do
    local path = folder .. "/" .. file.path
    local renamed, fault = os.rename(path .. PARTIAL, path)
    if not renamed then
      failure.raise("cannot write $: $", path, fault or "")
    end
  end
end

---Writes the files that differ, and leaves the others with their dates.
---@param folder string
---@param files File[]
---@param before_replacing? fun()
function system.write_changed(folder, files, before_replacing)
  local changed = list.filter(files, function(file)
    return system.try_read(folder .. "/" .. file.path) ~= file.content
  end)
  system.write_all(folder, changed, before_replacing)
end

---Runs `action` under a lock. The lock is a link to its holder's process id, so a dead holder's lock can be taken.
---@param lock string
---@param action fun()
function system.exclusively(lock, action)
  local taking = [[
    lock=%s holder=$(readlink -- "$lock")
    [ -z "$holder" ] || kill -0 "$holder" 2>/dev/null || [ "$(readlink -- "$lock")" != "$holder" ] || rm -f -- "$lock"
    ln -s -- "$PPID" "$lock"]]
  -- A holder may let go between our attempt and our look at who it is.
  for attempts_left = 4, 0, -1 do
    local taken, refusal = system.run(taking:format(text.shell_word(lock)))
    if taken then
      break
    end
    local held, holder = system.run("readlink -- " .. text.shell_word(lock))
    if held or attempts_left == 0 then
      local cause = held and text.format("process $ is writing there; wait for it", holder:match("[^\n]*"))
      failure.raise("cannot lock $: $", lock, cause or refusal:match("([^: ][^:\n]*)\n") or "")
    end
  end
  local finished, fault = xpcall(action, debug.traceback)
  os.remove(lock)
  if not finished then
    error(fault, 0)
  end
end

return system
