-- The version and the generation that generated files carry, so that a mixture of them does not build.
local list = require("gen.base.list")
local options = require("gen.input.options")
local system = require("gen.base.system")
local text = require("gen.base.text")

local origin = {}

origin.SOURCE = "runtime/base/version.h"

---@param root string
---@return string version
---@return string[] numbers major, minor and patch
function origin.version(root)
  local numbers = text.matches(system.read(root .. "/" .. origin.SOURCE), "#define TW_RUNTIME_%u+ (%d+)")
  return table.concat(numbers, "."), numbers
end

---What a build's files depend on beside the version. The generated text is left out, or any edit of a template would
---recompile every file.
---@param config Config
---@return string[]
function origin.choices(config)
  local files = list.map(list.flatten({ config.specs, { config.tuning_file } }), function(path)
    return system.read_text(path, 2 ^ 30)
  end)
  return list.flatten({
    options.spell(config, function()
      return ""
    end),
    files,
    list.map(list.pluck(config.models, "path"), function(path)
      return system.read(path)
    end),
  })
end

---@class Origin
---@field name string
---@field generation string
---@field numbers string[]
local Origin = {}
Origin.__index = Origin

---@param root string
---@param texts string[] whatever tells this generation from another
---@return Origin
function origin.new(root, texts)
  local version, numbers = origin.version(root)
  local generation = text.hash(list.flatten({ { version }, texts }))
  local name = text.format("$ (generation $)", version, generation)
  return setmetatable({ name = name, generation = generation, numbers = numbers }, Origin)
end

---Stamps a C file. tilewright.h defines the origin, and every other file checks it after its first #include.
---@param file File
---@return File
function Origin:stamp(file)
  if file.path:find("tilewright%.h$") then
    local macros = [[
#define TW_VERSION_MAJOR $
#define TW_VERSION_MINOR $
#define TW_VERSION_PATCH $
#define TW_VERSION "$"
#define TW_GENERATION $ /* differs between sets of generated files that do not go together */
#define TW_ORIGIN "$"
]]
    local major, minor, patch = self.numbers[1], self.numbers[2], self.numbers[3]
    local version =
      text.format(macros, major, minor, patch, table.concat(self.numbers, "."), self.generation, self.name)
    return { path = file.path, content = text.insert(file.content, { version = version }) }
  end
  local check = text.format('\n#if TW_GENERATION != $\nTW_MIXED_WITH("$");\n#endif\n', self.generation, self.name)
  return { path = file.path, content = (file.content:gsub("\n#include [^\n]*\n", "%0" .. check, 1)) }
end

return origin
