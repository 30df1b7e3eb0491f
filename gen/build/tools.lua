-- The programs beside the library: the regression, the benchmark, the Check suites, the fuzzer and the tuner.
local Ninja = require("gen.build.ninja")
local list = require("gen.base.list")
local text = require("gen.base.text")

local tools = {}

---Compiles generated files that include a header from a folder of tests/tools.
---@param build Build
---@param sources string[]
---@param folder string
---@return string[] objects
local function compile_for(build, sources, folder)
  return build:compile(sources, Ninja.command({ "-I" .. build:source("tests/tools/" .. folder) }))
end

---The regression's objects, without its main function.
---@param build Build
---@return string[]
local function regression_objects(build)
  local sources = build:sources_in("tests/tools/check", ".c")
  local trials = list.without(sources, list.matching(sources, "main%.c$"))
  local generated = {
    compile_for(build, { "generated/cases.c" }, "check"),
    compile_for(build, { "generated/test_models.c" }, "support"),
  }
  return list.flatten({ build:compile(trials), list.flatten(generated) })
end

---What every tool links.
---@param build Build
---@param sources string[] in tests/tools/support
---@return string[]
local function support_objects(build, sources)
  local problems = compile_for(build, { "generated/test_problems.c" }, "support")
  return list.flatten({ build:compile(sources), problems })
end

---Without POSIX, tw-check takes no options. It is not built by default, because only the user knows how to link it.
---@param build Build
---@return string[]
function tools.bare(build)
  local posix_only = { build:source("tests/tools/support/command_line.c") }
  local support = list.without(build:sources_in("tests/tools/support", ".c"), posix_only)
  local main = build:compile({ build:source("tests/tools/check/bare_main.c") })
  build:link("tw-check", { main, regression_objects(build), support_objects(build, support), build.library })
  return {}
end

---@param build Build
---@param regression string[]
---@param rest string[] what else they all link
local function check_suites(build, regression, rest)
  local cflags, libraries = "$$(pkg-config --cflags check)", "$$(pkg-config --libs check)"
  local suites = build:compile(build:sources_in("tests/unit/api", ".c"), cflags)
  build:link("tw-unit", { suites, regression, rest }, libraries .. " -pthread")
  if build.generation.device then
    local own = build:compile(build:sources_in("tests/unit/opencl", ".c"), cflags)
    build:link("tw-unit-opencl", { own, { "obj/tests/unit/api/unit.o" }, rest }, libraries .. " -ldl")
  end
  if build.generation.config.emulate then
    local shared = { "obj/tests/unit/api/unit.o", "obj/tests/unit/api/mmalib.o", "obj/tests/unit/api/quantised.o" }
    local own = build:compile(build:sources_in("tests/unit/c7x", ".c"), cflags)
    build:link("tw-unit-c7x", { own, shared, rest }, libraries)
  end
end

---@param build Build
---@param suite string
---@param kernels "of floats"|"of bytes too"|"none" only bytes need the ISAs that add a dot instruction
---@return string[] objects
local function suite_kernels(build, suite, kernels)
  local isas = list.names(list.filter(build.tools.native, function(isa)
    return (kernels == "of bytes too" and isa.dots.s8 or not isa.extends and not isa.flushes) and isa.vector_bytes
  end))
  isas = kernels == "none" and {} or isas[1] and isas or { "scalar" }
  local sources = text.each("generated/" .. suite .. "/fixed_$.c", list.flatten({ isas, { "problems" } }))
  local spec = build:source("tests/tools/bench/" .. suite .. ".lua")
  return compile_for(build, build:derive(suite, sources, table.concat(isas, ","), { spec }), "support")
end

---@param build Build
function tools.tuner(build)
  local config = build.generation.config
  local probe
  if build.probed and not config.target and not build.tools.is_cross then
    local own = build:compile({ build:source("tests/tools/tune/probe.c") })
    probe = build:link("tuner/probe.so", { own, build.probed }, "-fPIC -shared -ldl -lm")
  end
  local words = build:generator("gen/tune/main.lua", { table.concat(list.names(build.tools.native), ",") })
  words[1] = "luajit"
  local compiler = text.format(
    "$ -std=c11 -O2 -Iinclude -Igenerated $ $ $ $ -fPIC -fno-fast-math -shared $",
    build.tools.cc,
    text.shell_word("-I" .. build:source("runtime")),
    text.shell_word("-I" .. build:source("tests/tools/support")),
    build.tools.cflags,
    build.tools.ldflags,
    build.tools.is_apple and "-Wl,-undefined,dynamic_lookup" or "-Wl,-Bsymbolic"
  )
  table.insert(words, 3, probe and compiler or "")
  local run = "exec " .. Ninja.command(words)
  build.ninja:build("tune", "run", { probe }, { variables = { run = run } })
end

---@param build Build
---@param libraries string[] tw-bench loads one of them
---@return string[]
function tools.hosted(build, libraries)
  local ninja, library = build.ninja, build.library
  local support = support_objects(build, build:sources_in("tests/tools/support", ".c"))
  local function on_device(name)
    return build.generation.device and build:compile({ build:source("tests/tools/opencl/" .. name .. ".c") }) or {}
  end
  support = list.flatten({ support, on_device("device") })
  local regression = list.flatten({ regression_objects(build), on_device("check") })

  local bench = list.flatten({
    build:compile(build:sources_in("tests/tools/bench", ".c")),
    suite_kernels(build, "tiny", "of floats"),
    suite_kernels(build, "layers", "of bytes too"),
    suite_kernels(build, "conv", "none"),
    on_device("bench"),
    on_device("cuda"),
    support,
    library,
  })
  local main = build:compile({ build:source("tests/tools/check/main.c") })
  local programs = {
    build:link("tw-check", { main, regression, support, library }),
    ninja:build("tw-bench", "link", bench, { also_needs = libraries, variables = { flags = "-ldl -lm -pthread" } }),
  }
  local folder = build:source("tests/tools/bench")
  for _, peer in ipairs(build.tools.peers) do
    local plug_in = "peers/" .. peer.name .. ".so"
    local compiler = peer.source:find("%.c$") and "$cc" or Ninja.literal(build.tools.cxx)
    programs[#programs + 1] = ninja:build(plug_in, "peer", { folder .. "/peers/" .. peer.source }, {
      writes = { plug_in .. ".log" },
      also_needs = {
        folder .. "/peer.h",
        folder .. "/peers/blas.h",
        folder .. "/peers/loading.h",
        "include/tilewright.h",
      },
      variables = { flags = Ninja.literal(peer.flags), compiler = compiler },
    })
  end
  local report = { writes = { "bench.html" }, variables = { run = "./tw-bench --html=bench.html" } }
  ninja:build("bench", "run", list.flatten({ programs, libraries }), report)
  build.probed = list.unique(list.flatten({ regression, bench }))
  ninja:build("test", "run", { "tw-check" }, { variables = { run = "./tw-check" } })

  local fuzzer = build:compile(build:sources_in("tests/unit/fuzz", ".c"))
  build:link("tw-fuzz", { fuzzer, support, library }, build.tools.is_apple and "-pthread" or "-pthread -Wl,-z,now")
  if build.tools.has_check and not build.generation.config.spec_only then
    check_suites(build, regression, list.flatten({ support, library }))
  end
  return programs
end

return tools
