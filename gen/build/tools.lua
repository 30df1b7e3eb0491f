-- The programs beside the library: the regression, the benchmark, the Check suites, the fuzzer and the tuner.
local Ninja = require("gen.build.ninja")
local list = require("gen.base.list")
local text = require("gen.base.text")

local tools = {}

---The regression's objects, without its main function.
---@param build Build
---@return string[]
local function regression_objects(build)
  local trials = list.filter(build:sources_in("tests/tools/check", ".c"), function(source)
    return not source:find("main%.c$")
  end)
  return list.flatten({
    build:compile(trials),
    build:compile({ "generated/cases.c" }, Ninja.command({ "-I" .. build:source("tests/tools/check") })),
  })
end

---What every tool links.
---@param build Build
---@param sources string[] in tests/tools/support
---@return string[]
local function support_objects(build, sources)
  local orders =
    build:compile({ "generated/test_problems.c" }, Ninja.command({ "-I" .. build:source("tests/tools/support") }))
  return list.flatten({ build:compile(sources), orders })
end

---Without POSIX, tw-check takes no options. It is not built by default, because only the user knows how to link it.
---@param build Build
---@return string[]
function tools.bare(build)
  local support = list.filter(build:sources_in("tests/tools/support", ".c"), function(source)
    return not source:find("command_line%.c$")
  end)
  local main = build:compile({ build:source("tests/tools/check/bare_main.c") })
  build:link("tw-check", { main, regression_objects(build), support_objects(build, support), build.library })
  return {}
end

---@param build Build
---@param regression string[]
---@param rest string[] what else they all link
local function check_suites(build, regression, rest)
  local cflags, libraries = "$$(pkg-config --cflags check)", "$$(pkg-config --libs check)"
  local unit = build:compile(build:sources_in("tests/unit/api", ".c"), cflags)
  build:link("tw-unit", { unit, regression, rest }, libraries .. " -pthread")
  if build.plan.device then
    local own = build:compile({ build:source("tests/unit/opencl/main.c") }, cflags)
    build:link("tw-unit-opencl", { own, { "obj/tests/unit/api/unit.o" }, rest }, libraries .. " -ldl")
  end
  if build.plan.config.emulate then
    local shared = { "obj/tests/unit/api/unit.o", "obj/tests/unit/api/mmalib.o", "obj/tests/unit/api/quantised.o" }
    build:link(
      "tw-unit-c7x",
      { build:compile(build:sources_in("tests/unit/c7x", ".c"), cflags), shared, rest },
      libraries
    )
  end
end

---@param build Build
---@return string[] sources
local function tiny_kernels(build)
  local isas = list.names(list.filter(build.tools.native, function(isa)
    return not isa.extends and isa.vector_bytes and not isa.flushes
  end))
  isas = isas[1] and isas or { "scalar" }
  local sources = list.map(isas, function(isa)
    return "generated/tiny/fixed_" .. isa .. ".c"
  end)
  sources[#sources + 1] = "generated/tiny/fixed_problems.c"
  return build:derive("tiny", sources, table.concat(isas, ","), { build:source("tests/tools/bench/tiny.lua") })
end

---@param build Build
function tools.tuner(build)
  local config = build.plan.config
  local bench = not config.target and not build.tools.is_cross and build.probed
  local probe = bench
      and build:link(
        "tuner/probe.so",
        { build:compile({ build:source("tests/tools/tune/probe.c") }), bench },
        "-fPIC -shared -ldl -lm"
      )
    or nil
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
    return build.plan.device and build:compile({ build:source("tests/tools/opencl/" .. name .. ".c") }) or {}
  end
  support = list.flatten({ support, on_device("device") })
  local regression = list.flatten({ regression_objects(build), on_device("check") })

  local bench = list.flatten({
    build:compile(build:sources_in("tests/tools/bench", ".c")),
    build:compile(tiny_kernels(build), Ninja.command({ "-I" .. build:source("tests/tools/support") })),
    on_device("bench"),
    support,
    library,
  })
  local programs = {
    build:link(
      "tw-check",
      { build:compile({ build:source("tests/tools/check/main.c") }), regression, support, library }
    ),
    build:link("tw-bench", { bench }, "-ldl -lm -pthread"),
  }
  for _, peer in ipairs(build.tools.peers) do
    local is_c = peer.source:find("%.c$")
    programs[#programs + 1] = ninja:build(
      "peers/" .. peer.name .. ".so",
      "peer",
      { build:source("tests/tools/bench/peers/" .. peer.source) },
      {
        writes = { "peers/" .. peer.name .. ".so.log" },
        also_needs = {
          build:source("tests/tools/bench/peer.h"),
          build:source("tests/tools/bench/peers/blas.h"),
          "include/tilewright.h",
        },
        variables = { flags = Ninja.literal(peer.flags), compiler = is_c and "$cc" or Ninja.literal(build.tools.cxx) },
      }
    )
  end
  ninja:build(
    "bench",
    "run",
    list.flatten({ programs, libraries }),
    { writes = { "bench.html" }, variables = { run = "./tw-bench --html=bench.html" } }
  )
  build.probed = list.unique(list.flatten({ regression, bench }))
  ninja:build("test", "run", { "tw-check" }, { variables = { run = "./tw-check" } })

  build:link(
    "tw-fuzz",
    { build:compile(build:sources_in("tests/unit/fuzz", ".c")), support, library },
    build.tools.is_apple and "-pthread" or "-pthread -Wl,-z,now"
  )
  if build.tools.has_check and not build.plan.config.spec_only then
    check_suites(build, regression, list.flatten({ support, library }))
  end
  return programs
end

return tools
