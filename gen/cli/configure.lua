-- Runs configure. Everything is generated in memory first, so a failure leaves the last build as it was.
local build = require("gen.build")
local failure = require("gen.base.failure")
local folder = require("gen.build.folder")
local kernels_json = require("gen.emit.kernels_json")
local list = require("gen.base.list")
local origin = require("gen.emit.origin")
local package_files = require("gen.build.package_files")
local resolve = require("gen.input.resolve")
local sources = require("gen.emit.sources")
local summarise = require("gen.cli.summary")
local system = require("gen.base.system")
local text = require("gen.base.text")
local toolchain = require("gen.target.toolchain")

---@param path string
---@return string
local function path_for_ninja(path)
  local absolute = system.absolute(path)
  if absolute:find("[%c|]") then
    failure.raise("ninja cannot name a path with a control character or a '|' in it: $", absolute)
  end
  return absolute
end

---@param root string
---@param config Config
---@return string
local function choose_builddir(root, config)
  local builddir = path_for_ninja(config.build.builddir or root .. "/out/" .. (config.target or "host"))
  if builddir == root .. "/out" or folder.has_foreign_ninja_file(builddir) then
    failure.raise("--builddir: $ is in use for something else; name a folder of its own", builddir)
  end
  return builddir
end

---Ninja runs in another folder than configure did, so relative paths would break.
---@param config Config
local function make_paths_absolute(config)
  for _, name in ipairs({ "CGT7X_ROOT", "PEERS" }) do
    config.build.variables[name] = config.build.variables[name] and system.absolute(config.build.variables[name])
  end
  config.specs, config.cases = list.map(config.specs, path_for_ninja), list.map(config.cases, path_for_ninja)
  for _, model in ipairs(config.models) do
    model.path = path_for_ninja(model.path)
  end
  config.tuning_file = config.tuning_file and path_for_ninja(config.tuning_file)
  config.build.sysroot = config.build.sysroot and path_for_ninja(config.build.sysroot)
  -- The prefix names a place on the target, so this machine's symbolic links are not resolved in it.
  config.build.prefix = config.build.prefix:find("^/") and config.build.prefix:gsub("(.)/+$", "%1")
    or system.absolute(config.build.prefix)
  if (config.build.prefix .. config.build.libdir):find("%c") then
    failure.raise("--prefix and --libdir cannot have a control character in them")
  end
end

---@param generation Generation
---@param tools Toolchain
---@param builddir string
---@return File[] files
---@return string[] outputs of the build
local function generate(generation, tools, builddir)
  local made, stamps =
    sources.generate(generation, true), origin.new(generation.root, origin.choices(generation.config))
  local files = list.map(made.files, function(file)
    local is_stamped = file.path:find("^generated/") or file.path:find("^include/tilewright")
    return is_stamped and stamps:stamp(file) or file
  end)
  files = list.flatten({
    files,
    package_files(generation, tools),
    { { path = "kernels.json", content = kernels_json(generation) } },
  })
  local ninja =
    build(generation, tools, builddir, made, list.flatten({ list.pluck(files, "path"), { folder.FINISHED } }))
  files[#files + 1] = { path = "build.ninja", content = ninja:result("all") }
  return files, ninja.outputs
end

---@param checkout string
---@param options Options
return function(checkout, options)
  local root = path_for_ninja(checkout)
  local config = resolve(options)
  local builddir = choose_builddir(root, config)
  make_paths_absolute(config)
  local tools = toolchain.probe(root, config)
  local generation = sources.prepare(root, config, tools.isas)
  generation.case_files = list.map(generation.case_files, path_for_ninja)
  folder.write(builddir, generate(generation, tools, builddir))
  if config.build.regenerating then
    return
  end
  local out = system.absolute(root .. "/out") .. "/"
  local link = text.shell_word(out .. "current")
  local is_current = builddir:sub(1, #out) == out and builddir ~= out .. "current"
  is_current = is_current and system.run(text.format("test -L $ || test ! -e $", link, link))
  if is_current then
    system.must("ln -sfn -- $ $", builddir:sub(#out + 1), out .. "current")
  end
  summarise(generation, tools, is_current and "ninja" or "ninja -C " .. text.shell_word(builddir))
end
