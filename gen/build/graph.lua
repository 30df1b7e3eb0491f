-- The edges that every part of a build adds to its ninja file.
local Device = require("gen.emit.opencl")
local Ninja = require("gen.build.ninja")
local headers = require("gen.emit.headers")
local list = require("gen.base.list")
local options = require("gen.input.options")
local origin = require("gen.emit.origin")
local system = require("gen.base.system")
local text = require("gen.base.text")

---@class Build
---@field ninja Ninja
---@field generation Generation
---@field tools Toolchain
---@field watched table<string, string>
---@field root string the checkout, as seen from the build folder
---@field modules string[] the files of the checkout that the generator reads
---@field library string[] what the tools link
---@field probed? string[] what the tuner's probe links
local Build = {}
Build.__index = Build

---@param generation Generation
---@param tools Toolchain
---@param builddir string
---@return Build
function Build.new(generation, tools, builddir)
  local inside = builddir:sub(1, #generation.root + 1) == generation.root .. "/" and builddir:sub(#generation.root + 2)
  local root = inside and inside:gsub("[^/]+", "..") or generation.root
  local modules = list.flatten({
    system.files_under(generation.root, "gen templates", "*.lua"),
    system.files_under(generation.root, "gen/package", "*.in"),
    { origin.SOURCE },
    headers.inputs(generation),
    generation.device and Device.INPUTS or {},
  })
  local build =
    { ninja = Ninja.new(), generation = generation, tools = tools, root = root, modules = modules, watched = {} }
  return setmetatable(build, Build)
end

---@param path string in the checkout
---@return string
function Build:source(path)
  return self.root .. "/" .. path
end

---@param folder string in the checkout
---@param suffix string
---@return string[]
function Build:sources_in(folder, suffix)
  return text.each("$/$", system.files_in(self.generation.root .. "/" .. folder, suffix), self:source(folder))
end

---@param paths string[] in generated/, or in the checkout
---@return string[]
function Build:located(paths)
  return list.map(paths, function(path)
    return path:find("^generated/") and path or self:source(path)
  end)
end

---@param files string[]
---@param flags? string
---@return string[] objects
function Build:compile(files, flags)
  return list.map(files, function(source)
    local inside = source:sub(1, #self.root + 1) == self.root .. "/" and source:sub(#self.root + 2) or source
    local object = "obj/" .. inside:gsub("%.c$", ".o")
    local edge =
      { variables = { flags = flags }, writes = { object .. ".d" }, also_needs = { self.tools.ti and "headers" } }
    return self.ninja:build(object, "cc", { source }, edge)
  end)
end

---@param output string
---@param inputs string[][]
---@param flags? string
---@return string output
function Build:link(output, inputs, flags)
  return self.ninja:build(output, "link", list.flatten(inputs), { variables = { flags = flags } })
end

---The words that run one of the generator's programs with this configuration.
---@param program string
---@param arguments string[]
---@return string[]
function Build:generator(program, arguments)
  local lua = self.generation.config.build.variables.LUA or "lua"
  return list.flatten({ { lua, self:source(program) }, arguments, options.spell(self.generation.config) })
end

---@param what string
---@param outputs string[]
---@param isas string
---@param also_needs? string[]
---@return string[] outputs
function Build:derive(what, outputs, isas, also_needs)
  self.ninja:build(outputs[1], "generate", list.flatten({ self:inputs(), also_needs }), {
    also_makes = list.without(outputs, { outputs[1] }),
    variables = { run = Ninja.command(self:generator("gen/cli/derived.lua", { what, isas })) },
  })
  return outputs
end

---@return string[] files that what is generated depends on
function Build:inputs()
  local config = self.generation.config
  return list.flatten({
    text.each("$/$", self.modules, self.root),
    config.specs,
    list.pluck(config.models, "path"),
    { config.tuning_file },
  })
end

---Lets a file go missing without stopping ninja. A compiler or configure then reports it, or does without it.
---@param path string
---@return string path
function Build:watch(path)
  self.watched[path] = self.watched[path] or self.ninja:build(path, "phony", {})
  return path
end

return Build
