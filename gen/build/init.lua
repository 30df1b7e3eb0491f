-- What a build folder builds.
local Build = require("gen.build.graph")
local Ninja = require("gen.ninja")
local library = require("gen.build.library")
local list = require("gen.list")
local options = require("gen.options")
local rules = require("gen.build.rules")
local system = require("gen.system")
local tools = require("gen.build.tools")

---One name for every header, for the commands that do not list those that they read.
---@param build Build
---@param generated string[]
local function headers(build, generated)
  local all = list.filter(generated, function(path)
    return path:find("%.h$")
  end)
  for path in system.must("cd $ && find runtime tests -name '*.h' | LC_ALL=C sort", build.plan.root):gmatch("[^\n]+") do
    all[#all + 1] = build:watch(build:source(path))
  end
  build.ninja:build("headers", "phony", all)
end

---Ninja runs configure again when a template, a table or a case file changes.
---@param build Build
---@param generated string[]
local function regeneration(build, generated)
  local config = build.plan.config
  local cases = list.map(config.cases, function(place)
    return "--cases=" .. place
  end)
  local configure = { build:source("configure"), "--regenerating", "--builddir=." }
  local inputs = { build:source("configure"), build:source("runtime/include/tilewright.h") }
  local watched = list.unique(list.flatten({ inputs, build:inputs(), config.cases, build.plan.case_files }))
  build.ninja:rule("configure", {
    command = Ninja.command(
      list.flatten({ { "env" }, options.assignments(config), configure, options.spell(config), cases })
    ),
    description = "configure",
    generator = "1",
    restat = "1",
  })
  build.ninja:build("build.ninja", "configure", watched, { also_makes = generated })
  for _, path in ipairs(watched) do
    build:watch(path)
  end
end

---@param plan BuildPlan
---@param kernel_sources string[] generated ones, each after those that it refers to
---@param record_sources string[] those that only plans need
---@param generated string[] every file that configure writes beside build.ninja
---@return string
return function(plan, kernel_sources, record_sources, generated)
  local build = Build.new(plan)
  rules.write(build)
  headers(build, generated)
  local for_spec = list.flatten({ kernel_sources, library.spec_runtime(build) })
  local whole = list.unique(list.flatten({
    kernel_sources,
    record_sources,
    build:derive("cores", { "generated/cores.c" }, "all"),
    library.spec_runtime(build),
    library.plan_runtime(build),
  }))
  local sources = plan.config.spec_only and for_spec or whole

  local all = { { "libtilewright.a" } }
  if plan.tools.ti and plan.tools.ti.missing then
    build.ninja:build("libtilewright.a", "run", {}, { variables = { run = Ninja.failing(plan.tools.ti.missing) } })
    build.ninja:build("tw-check", "phony", { "libtilewright.a" })
  else
    local objects =
      build:compile(list.flatten({ sources, plan.config.spec_only and {} or build:sources_in("runtime/mmalib", ".c") }))
    local for_tools = build:compile(list.filter(whole, function(source)
      return not list.has(sources, source)
    end))
    build.library = list.flatten({ for_tools, { build.ninja:build("libtilewright.a", "archive", objects) } })
    all[2] = plan.tools.hosted and list.flatten({ library.shared(build, objects), tools.hosted(build) })
      or tools.bare(build)
  end
  if plan.config.core then
    library.typecheck(build, sources)
  end
  library.bundle(build, sources)
  tools.tuner(build)
  build.ninja:build("lint", "run", {}, { variables = { run = Ninja.command({ build:source("tests/lint") }) } })
  build.ninja:build("all", "phony", list.flatten(all))
  regeneration(build, generated)
  return build.ninja:result("all")
end
