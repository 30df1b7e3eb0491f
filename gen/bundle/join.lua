-- Joins C files into one, with each of the project's headers in the place of its first #include.
local list = require("gen.base.list")
local system = require("gen.base.system")

local INCLUDE_PATH = { "generated/", "runtime/", "include/", "tests/tools/check/", "tests/tools/support/" }

---@param root string
---@param generated File[]
---@param paths string[] of those, or in the checkout
---@param is_static boolean if all tables are static, which rules out `extern` declarations
---@return string
return function(root, generated, paths, is_static)
  local contents, included = {}, {}
  for _, file in ipairs(generated) do
    contents[file.path] = file.content
  end

  local function find(name, folder)
    for _, place in ipairs(list.flatten({ { folder }, INCLUDE_PATH })) do
      local path = (place .. name):gsub("[^/]+/%.%./", "")
      contents[path] = contents[path] or system.try_read(root .. "/" .. path)
      if contents[path] then
        return path
      end
    end
    error("no header is named " .. name)
  end

  local function expand(path)
    local source = ("\n" .. (contents[path] or system.read(root .. "/" .. path)))
      :gsub("\r\n", "\n")
      :gsub("\n#include <tilewright[%w_]*.h>", "")
      :gsub("\n#include <mmalib.h>", "")
      :gsub("\n#define _DEFAULT_SOURCE", "")
    source = is_static and source:gsub("\nextern const [^\n]*", "") or source
    source = contents["include/c7x.h"] and source:gsub("\n#include <c7x.h>", '\n#include "c7x.h"') or source
    return (
      source:gsub('\n#include "([^"]*)"', function(name)
        local header = find(name, path:match("^.*/"))
        local is_first = not included[header]
        included[header] = true
        return is_first and expand(header) or ""
      end)
    )
  end

  return (table.concat(list.map(paths, expand)):gsub("\n\n\n+", "\n\n"))
end
