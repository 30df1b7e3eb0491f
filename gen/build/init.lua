-- What a build folder builds.
local Build = require("gen.build.graph")
local Ninja = require("gen.build.ninja")
local install = require("gen.build.install")
local library = require("gen.build.library")
local list = require("gen.base.list")
local options = require("gen.input.options")
local rules = require("gen.build.rules")
local system = require("gen.base.system")
local text = require("gen.base.text")
local tools = require("gen.build.tools")

---Adds a target that stands for every header, for compilers that do not list the headers that they read.
---@param build Build
---@param generated string[]
local function headers(build, generated)
  local all = list.matching(generated, "%.h$")
  for _, path in ipairs(system.files_under(build.generation.root, "runtime tests", "*.h")) do
    all[#all + 1] = build:watch(build:source(path))
  end
  build.ninja:build("headers", "phony", all)
end

---Ninja runs configure again when a template, a table or a case file changes.
---@param build Build
---@param generated string[]
local function regeneration(build, generated)
  local config = build.generation.config
  local places = text.each("--cases=$", config.cases)
  places[#places + 1] = config.build.sysroot and "--sysroot=" .. config.build.sysroot
  local configure = { build:source("configure"), "--regenerating", "--builddir=." }
  local folders = { "--prefix=" .. config.build.prefix, "--libdir=" .. config.build.libdir }
  local words = list.unique(list.flatten({ configure, options.spell_for_bundle(config), places, folders }))
  local watched =
    list.unique(list.flatten({ { configure[1] }, build:inputs(), config.cases, build.generation.case_files }))
  build.ninja:rule("configure", {
    command = Ninja.command(list.flatten({ { "env" }, options.assignments(config), words })),
    description = "configure",
    generator = "1",
    restat = "1",
  })
  build.ninja:build("build.ninja", "configure", watched, { also_makes = generated })
  for _, path in ipairs(watched) do
    build:watch(path)
  end
end

---@param generation Generation
---@param toolchain Toolchain
---@param builddir string
---@param made Sources
---@param generated string[] every file that configure writes beside build.ninja
---@return Ninja
return function(generation, toolchain, builddir, made, generated)
  local build = Build.new(generation, toolchain, builddir)
  rules.write(build)
  headers(build, generated)
  build:derive("cores", { "generated/cores.c" }, "all")

  local libraries, programs = { "libtilewright.a" }, {}
  if toolchain.ti and toolchain.ti.missing then
    build.ninja:build("libtilewright.a", "run", {}, { variables = { run = Ninja.failing(toolchain.ti.missing) } })
    build.ninja:build("tw-check", "phony", { "libtilewright.a" })
  else
    local objects = library.static(build, made)
    libraries = list.flatten({ libraries, toolchain.hosted and library.shared(build, objects) or {} })
    programs = toolchain.hosted and tools.hosted(build, libraries) or tools.bare(build)
  end
  if generation.config.core then
    library.typecheck(build, made.library)
  end
  library.bundle(build)
  install(build, libraries, generated)
  tools.tuner(build)
  build.ninja:build("lint", "run", {}, { variables = { run = Ninja.command({ build:source("tests/lint") }) } })
  build.ninja:build("all", "phony", list.flatten({ libraries, programs }))
  regeneration(build, generated)
  return build.ninja
end
