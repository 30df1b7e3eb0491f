-- Gives a bundle's names another prefix.
local failure = require("gen.base.failure")
local list = require("gen.base.list")

local namespace = {}

---The headers of C and the usual ones of POSIX. A bundle of the same name would hide them from the user's files.
local HEADERS = " assert complex ctype dirent dlfcn endian errno fcntl features fenv float inttypes iso646 limits "
  .. "locale malloc math memory mmalib poll pthread regex sched semaphore setjmp signal stdalign stdarg stdatomic "
  .. "stdbool stddef stdint stdio stdlib stdnoreturn string strings syslog termios tgmath threads time uchar unistd "
  .. "wchar wctype "

---@param name? string
---@param path string
---@return string
function namespace.path(name, path)
  return name and path:gsub("^tilewright", name) or path
end

---Kernels' names in strings and in OpenCL's sources change along with the identifiers.
---@param name? string
---@param files File[]
---@return File[]
function namespace.apply(name, files)
  if not name then
    return files
  end
  local prefixes, words = { tw_ = name .. "_", TW_ = name:upper() .. "_" }, {}
  local function renamed(word)
    local prefix = prefixes[word:sub(1, 3)]
    return prefix and prefix .. word:sub(4)
  end
  for _, file in ipairs(files) do
    if file.content:find("#include <" .. name .. ".h>", 1, true) or HEADERS:find(" " .. name .. " ", 1, true) then
      failure.raise("--namespace=$ would hide the header $.h", name, name)
    end
    for word in file.content:gmatch("[%w_]+") do
      words[word] = true
    end
  end
  local taken = {}
  for _, word in ipairs(list.sorted_keys(words)) do
    local new = renamed(word) or word
    if taken[new] then
      failure.raise("--namespace=$ would give two things the name $", name, new)
    end
    taken[new] = true
  end
  return list.map(files, function(file)
    local content = file.content:gsub("[%w_]+", renamed):gsub("tilewright([%w_]*%.[ch])%f[^%w]", name .. "%1")
    return { path = namespace.path(name, file.path), content = content }
  end)
end

return namespace
