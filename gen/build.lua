-- What a build folder builds, and how.
local Ninja = require("gen.ninja")
local list = require("gen.list")
local options = require("gen.options")
local ordered = require("gen.orders.kernels")
local system = require("gen.system")
local text = require("gen.text")

local PLAN_RUNTIME = { "report.c", "tensor.c", "footprint.c", "plan.c", "window.c", "stage.c", "run.c" }
local ESTIMATE_RUNTIME = {
  "price.c",
  "matmul/price.c",
  "matmul/blocking.c",
  "matmul/choice.c",
  "estimate/estimate.c",
  "estimate/cpu.c",
  "estimate/c7x.c",
}
local PACKING_RUNTIME = { "move/copy.c", "matmul/pack.c" }
local EMULATOR = { "c7x/emulator/machine.c", "c7x/emulator/streams.c", "c7x/emulator/mma.c" }
local OPENCL_RUNTIME = { "opencl/device.c", "opencl/program.c", "opencl/enqueue.c" }

---@class Build
---@field ninja Ninja
---@field plan BuildPlan
---@field watched table<string, string>
---@field root string the checkout, as seen from the build folder
---@field library string[] what the tools link
---@field probed? string[] and the tuner
local Build = {}
Build.__index = Build

---@param words string[]
---@return string
local function command(words)
  return Ninja.literal(table.concat(list.map(words, text.shell_word), " "))
end

---@param message string
---@return string
local function failing(message)
  return command({ "echo", message }) .. " >&2 && false"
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
  return list.map(system.files_in(self.plan.root .. "/" .. folder, suffix), function(name)
    return self:source(folder .. "/" .. name)
  end)
end

---@param sources string[]
---@param flags? string
---@return string[] objects
function Build:compile(sources, flags)
  return list.map(sources, function(source)
    local inside = source:sub(1, #self.root + 1) == self.root .. "/" and source:sub(#self.root + 2) or source
    local edge = { variables = { flags = flags }, also_needs = { self.plan.tools.ti and "headers" } }
    return self.ninja:build("obj/" .. inside:gsub("%.c$", ".o"), "cc", { source }, edge)
  end)
end

---@param output string
---@param inputs string[][]
---@param flags? string
---@return string output
function Build:link(output, inputs, flags)
  return self.ninja:build(output, "link", list.flatten(inputs), { variables = { flags = flags } })
end

function Build:rules_for_gcc()
  local ninja = self.ninja
  ninja:rule("cc", {
    command = "$cc -std=c11 -O2 -Wall -Wextra -fPIC -fvisibility=hidden -fno-semantic-interposition "
      .. "-ffunction-sections -fdata-sections $includes "
      .. "$flags $cflags -MMD -MF $out.d -c $in -o $out",
    depfile = "$out.d",
    deps = "gcc",
    description = "compile $in",
  })
  ninja:rule("archive", { command = "rm -f $out && $ar rcs $out $in", description = "archive $out" })
  ninja:rule("link", { command = "$cc $cflags $ldflags $in $flags $libraries -o $out", description = "link $out" })
  -- A peer's library may be another version than its plug-in knows, and that must not stop the build.
  ninja:rule("peer", {
    command = "$compiler -O2 -fPIC -shared -Iinclude $in $ldflags $flags -o $out 2>$out.log "
      .. "|| { echo $out is left out: see $out.log; : >$out; }",
    description = "plug-in $out",
  })
end

---Reassociating floats would change the bytes of qmul and of TW_ROUND_FP32.
---@param root string
function Build:rules_for_cl7x(root)
  local ninja, compiler = self.ninja, "$cc " .. self.plan.config.core.flags
  ninja:rule("cc", {
    command = compiler .. " --c11 -O3 --fp_reassoc=off --gen_func_subsections=on $includes " .. command({
      "-I" .. root .. "/include",
    }) .. " $flags $cflags --output_file=$out $in",
    description = "compile $in",
  })
  ninja:rule("archive", { command = "rm -f $out && $ar r $out $in", description = "archive $out" })
  ninja:rule("link", {
    command = compiler .. " $cflags --run_linker --rom_model $in $ldflags " .. command({
      "--search_path=" .. root .. "/lib",
    }) .. " --library=libc.a --output_file=$out",
    description = "link $out",
  })
end

function Build:rules()
  local ninja, tools = self.ninja, self.plan.tools
  local needed = (self.plan.config.openmp and " -fopenmp" or "") .. (self.plan.config.emulate and " -Wno-psabi" or "")
  ninja:bind({
    cc = Ninja.literal(tools.cc) .. needed,
    ar = Ninja.literal(tools.ar),
    cflags = Ninja.literal(tools.cflags),
    ldflags = Ninja.literal(tools.ldflags),
    libraries = self.plan.device and "-Wl,--as-needed -lOpenCL -pthread" or nil,
    includes = command({ "-Iinclude", "-Igenerated", "-I" .. self:source("runtime") })
      .. (self.plan.device and " -DCL_TARGET_OPENCL_VERSION=120" or ""),
  }, "")
  if tools.ti then
    self:rules_for_cl7x(tools.ti.root or "")
  else
    self:rules_for_gcc()
  end
  ninja:rule("generate", { command = "$run", description = "generate $out", restat = "1" })
  ninja:rule("run", { command = "$run", description = "$out", pool = "console" })
  ninja.lines[#ninja.lines + 1] = ""
end

---@param files string[][]
---@return string[]
function Build:in_runtime(files)
  return list.map(list.unique(list.flatten(files)), function(file)
    return self:source("runtime/" .. file)
  end)
end

---What the spec's functions need by themselves.
---@return string[]
function Build:spec_runtime()
  local config, files = self.plan.config, { { "cpu.c" } }
  for _, order in ipairs(config.orders) do
    files[#files + 1] = order.weights and { "matmul/pack_ordered.c" }
    for _, kernel in ipairs(order.kernels) do
      files[#files + 1] = (kernel.packs or order.weights) and PACKING_RUNTIME
    end
  end
  files[#files + 1] = self.plan.device and list.flatten({ { "report.c", "footprint.c" }, OPENCL_RUNTIME })
  files[#files + 1] = config.emulate and EMULATOR or nil
  return self:in_runtime(files)
end

---@return string[]
function Build:plan_runtime()
  local config, files =
    self.plan.config, { PLAN_RUNTIME, ESTIMATE_RUNTIME, PACKING_RUNTIME, { "matmul/pack_ordered.c" } }
  for _, op in ipairs(config.ops) do
    files[#files + 1] = self.plan.offered[op] and op.runtime
  end
  files[#files + 1] = self.plan.device and { "opencl/task.c", "opencl/run.c" }
  files[#files + 1] = config.core and list.has(list.flatten(files), "matmul/run.c") and { "c7x/matmul.c" } or nil
  files[#files + 1] = ordered.findable(config)[1] and { "find_order.c" }
  return self:in_runtime(files)
end

---The words that run one of the generator's programs with this configuration.
---@param program string
---@param arguments string[]
---@return string[]
function Build:generator(program, arguments)
  local lua = self.plan.config.variables.LUA or "lua"
  return list.flatten({ { lua, self:source(program) }, arguments, options.spell(self.plan.config) })
end

---@param what string
---@param outputs string[]
---@param isas string
---@param also_needs? string[]
---@return string[] outputs
function Build:derive(what, outputs, isas, also_needs)
  self.ninja:build(outputs[1], "generate", list.flatten({ self:inputs(), also_needs }), {
    also_makes = list.filter(outputs, function(path)
      return path ~= outputs[1]
    end),
    variables = { run = command(self:generator("gen/derived.lua", { what, isas })) },
  })
  return outputs
end

---@return string[] files that what is generated depends on
function Build:inputs()
  local config = self.plan.config
  local own = list.map(self.plan.modules, function(module)
    return self:source(module)
  end)
  return list.flatten({ own, config.specs, { config.tuning_file } })
end

---@param sources string[]
function Build:bundle(sources)
  local script = self:source("gen/bundle.lua")
  local words = options.spell(self.plan.config, function(path)
    return (path:match("[^/]*$"):gsub("[^%w._-]", "_"))
  end)
  local made_by = table.concat(list.flatten({ { "./configure" }, words }), " ")
  local run = { self.plan.config.variables.LUA or "lua", script, self:source("runtime"), made_by }
  self.ninja:build("bundle/tilewright.c", "run", { script }, {
    also_makes = { "bundle/tilewright.h", self.plan.device and "bundle/tilewright_opencl.h" or nil },
    also_needs = list.flatten({ sources, { "headers" } }),
    variables = { run = command(list.flatten({ run, sources })) },
  })
  self.ninja:build("bundle", "phony", { "bundle/tilewright.c" })
end

---Lets a file go missing, which is for a compiler or configure to report, or to do without.
---@param path string
---@return string path
function Build:watch(path)
  self.watched[path] = self.watched[path] or self.ninja:build(path, "phony", {})
  return path
end

---One name for every header, for the commands that do not list those that they read.
---@param generated string[]
function Build:headers(generated)
  local headers = list.filter(generated, function(path)
    return path:find("%.h$")
  end)
  for path in system.must("cd $ && find runtime tests -name '*.h' | LC_ALL=C sort", self.plan.root):gmatch("[^\n]+") do
    headers[#headers + 1] = self:watch(self:source(path))
  end
  self.ninja:build("headers", "phony", headers)
end

---The generated kernels as C++, against TI's host emulation.
---@param sources string[]
function Build:typecheck(sources)
  local root, core = self.plan.config.variables.CGT7X_ROOT, assert(self.plan.config.core)
  local kernels = list.filter(sources, function(path)
    return path:find("_c7x%.c$")
  end)
  -- Our own include/ comes last, so that the emulator's c7x.h there does not hide TI's.
  local flags = {
    "-x",
    "c++",
    "-std=c++14",
    "-fsyntax-only",
    "-fno-strict-aliasing",
    "-Werror=overflow",
    "-Igenerated",
    "-I" .. self:source("runtime"),
    "-isystem",
    (root or "") .. "/host_emulation/include/" .. core.emulation,
    "-idirafter",
    "include",
  }
  local check = Ninja.literal(self.plan.tools.cxx) .. " " .. command(list.flatten({ flags, kernels }))
  local cause = not root and "typecheck needs CGT7X_ROOT; set it, and configure again"
    or #kernels == 0 and "typecheck: this build has no C7x kernel"
  self.ninja:build("typecheck", "run", {}, { variables = { run = cause and failing(cause) or check } })
end

---@param objects string[]
---@return string[]
function Build:shared_libraries(objects)
  local made = { self:link("libtilewright.so", { objects }, "-shared -Wl,-soname,libtilewright.so") }
  local precisions = list.filter({ "f32", "f64" }, function(type)
    return list.has(self.plan.config.types, type) and list.named(self.plan.config.ops, "matmul")
  end)
  if #precisions > 0 then
    local defines = list.map(precisions, function(type)
      return "-DTW_CBLAS_" .. type:upper()
    end)
    local own = self:compile(self:sources_in("runtime/cblas", ".c"), table.concat(defines, " "))
    local flags = "-shared -pthread -Wl,--exclude-libs,ALL,--gc-sections,-z,nodelete,-soname,libtilewright-cblas.so"
    made[2] = self:link("libtilewright-cblas.so", { own, { "libtilewright.a" } }, flags)
  end
  return made
end

---The regression's objects, without its main function.
---@param support string[] sources
---@return string[]
function Build:regression(support)
  local trials = list.filter(self:sources_in("tests/check", ".c"), function(source)
    return not source:find("main%.c$")
  end)
  return list.flatten({
    self:compile(list.flatten({ trials, support })),
    self:compile({ "generated/cases.c" }, command({ "-I" .. self:source("tests/check") })),
    self:compile({ "generated/test_orders.c" }, command({ "-I" .. self:source("tests/support") })),
  })
end

---Without POSIX, tw-check takes no options. It is not built by default, because only the user knows how to link it.
---@return string[]
function Build:bare_tools()
  local support = list.filter(self:sources_in("tests/support", ".c"), function(source)
    return not source:find("command_line%.c$")
  end)
  self:link(
    "tw-check",
    { self:compile({ self:source("tests/check/bare_main.c") }), self:regression(support), self.library }
  )
  return {}
end

---@param regression string[]
---@param rest string[] what else they all link
function Build:check_suites(regression, rest)
  local cflags, libraries = "$$(pkg-config --cflags check)", "$$(pkg-config --libs check)"
  local unit = self:compile(self:sources_in("tests/unit", ".c"), cflags)
  self:link("tw-unit", { unit, regression, rest }, libraries .. " -pthread")
  if self.plan.device then
    local own = self:compile({ self:source("tests/opencl/unit.c") }, cflags)
    self:link("tw-unit-opencl", { own, { "obj/tests/unit/unit.o" }, rest }, libraries .. " -ldl")
  end
  if self.plan.config.emulate then
    local shared = { "obj/tests/unit/unit.o", "obj/tests/unit/mmalib.o", "obj/tests/unit/quantised.o" }
    self:link("tw-unit-c7x", { self:compile(self:sources_in("tests/c7x", ".c"), cflags), shared, rest }, libraries)
  end
end

---@return string[] sources
function Build:tiny_kernels()
  local isas = list.names(list.filter(self.plan.tools.isas, function(isa)
    return not isa.extends and isa.vector_bytes
  end))
  isas = isas[1] and isas or { "scalar" }
  local sources = list.map(isas, function(isa)
    return "generated/tiny/ordered_" .. isa .. ".c"
  end)
  sources[#sources + 1] = "generated/tiny/orders.c"
  return self:derive("tiny", sources, table.concat(isas, ","), { self:source("tests/bench/tiny.lua") })
end

function Build:tuner()
  local config = self.plan.config
  local bench = not config.target and self.probed
  local probe = bench
      and self:link(
        "tuner/probe.so",
        { self:compile({ self:source("tests/tune/probe.c") }), bench },
        "-shared -ldl -lm"
      )
    or nil
  local words = self:generator("gen/tune/main.lua", { table.concat(list.names(self.plan.tools.isas), ",") })
  words[1] = "luajit"
  local compiler = text.format(
    "$ -std=c11 -O2 -fPIC -shared -Wl,-Bsymbolic -Iinclude -Igenerated $ $ $",
    self.plan.tools.cc,
    text.shell_word("-I" .. self:source("runtime")),
    text.shell_word("-I" .. self:source("tests/support")),
    self.plan.tools.cflags
  )
  table.insert(words, 3, probe and compiler or "")
  local run = "exec " .. command(words)
  self.ninja:build("tune", "run", { probe }, { variables = { run = run } })
end

---@return string[]
function Build:tools()
  local ninja, library = self.ninja, self.library
  local support = self:compile(self:sources_in("tests/support", ".c"))
  local function on_device(name)
    return self.plan.device and self:compile({ self:source("tests/opencl/" .. name .. ".c") }) or {}
  end
  support = list.flatten({ support, on_device("device") })
  local regression = list.flatten({ self:regression({}), on_device("check") })

  local bench = list.flatten({
    self:compile(self:sources_in("tests/bench", ".c")),
    self:compile(self:tiny_kernels(), command({ "-I" .. self:source("tests/support") })),
    on_device("bench"),
    support,
    library,
  })
  local programs = {
    self:link("tw-check", { self:compile({ self:source("tests/check/main.c") }), regression, support, library }),
    self:link("tw-bench", { bench }, "-ldl -lm"),
  }
  for _, peer in ipairs(self.plan.tools.peers) do
    local name, is_c = peer.source:match("^[%w_]+"), peer.source:find("%.c$")
    programs[#programs + 1] = ninja:build(
      "peers/" .. name .. ".so",
      "peer",
      { self:source("tests/bench/peers/" .. peer.source) },
      {
        also_needs = { self:source("tests/bench/peer.h"), "include/tilewright.h" },
        variables = { flags = peer.flags, compiler = is_c and "$cc" or Ninja.literal(self.plan.tools.cxx) },
      }
    )
  end
  ninja:build("bench", "run", programs, { variables = { run = "./tw-bench --html=bench.html" } })
  self.probed = list.unique(list.flatten({ regression, bench }))
  ninja:build("test", "run", { "tw-check" }, { variables = { run = "./tw-check" } })

  if self.plan.tools.has_check and not self.plan.config.spec_only then
    self:check_suites(regression, list.flatten({ support, library }))
  end
  return programs
end

---Ninja runs configure again when a template, a table or a case file changes.
---@param generated string[]
function Build:regeneration(generated)
  local config = self.plan.config
  local cases = list.map(config.cases, function(place)
    return "--cases=" .. place
  end)
  local configure = { self:source("configure"), "--regenerating", "--builddir=." }
  local inputs = { self:source("configure"), self:source("runtime/include/tilewright.h") }
  local watched = list.unique(list.flatten({ inputs, self:inputs(), config.cases, self.plan.case_files }))
  self.ninja:rule("configure", {
    command = command(
      list.flatten({ { "env" }, options.assignments(config), configure, options.spell(config), cases })
    ),
    description = "configure",
    generator = "1",
    restat = "1",
  })
  self.ninja:build("build.ninja", "configure", watched, { also_makes = generated })
  for _, path in ipairs(watched) do
    self:watch(path)
  end
end

---@param plan BuildPlan
---@param kernel_sources string[] generated ones, each after those that it refers to
---@param record_sources string[] those that only plans need
---@param generated string[] every file that configure writes beside build.ninja
---@return string
return function(plan, kernel_sources, record_sources, generated)
  local inside = plan.builddir:sub(1, #plan.root + 1) == plan.root .. "/" and plan.builddir:sub(#plan.root + 2)
  local root = inside and inside:gsub("[^/]+", "..") or plan.root
  local build = setmetatable({ ninja = Ninja.new(), plan = plan, root = root, watched = {} }, Build)
  build:rules()
  build:headers(generated)
  local for_spec = list.flatten({ kernel_sources, build:spec_runtime() })
  local whole = list.unique(list.flatten({
    kernel_sources,
    record_sources,
    build:derive("cores", { "generated/cores.c" }, "all"),
    build:spec_runtime(),
    build:plan_runtime(),
  }))
  local sources = plan.config.spec_only and for_spec or whole

  local all = { { "libtilewright.a" } }
  if plan.tools.ti and plan.tools.ti.missing then
    build.ninja:build("libtilewright.a", "run", {}, { variables = { run = failing(plan.tools.ti.missing) } })
    build.ninja:build("tw-check", "phony", { "libtilewright.a" })
  else
    local objects =
      build:compile(list.flatten({ sources, plan.config.spec_only and {} or build:sources_in("runtime/mmalib", ".c") }))
    local for_tools = build:compile(list.filter(whole, function(source)
      return not list.has(sources, source)
    end))
    build.library = list.flatten({ for_tools, { build.ninja:build("libtilewright.a", "archive", objects) } })
    all[2] = plan.tools.hosted and list.flatten({ build:shared_libraries(objects), build:tools() })
      or build:bare_tools()
  end
  if plan.config.core then
    build:typecheck(sources)
  end
  build:bundle(sources)
  build:tuner()
  build.ninja:build("lint", "run", {}, { variables = { run = command({ build:source("tests/lint") }) } })
  build.ninja:build("all", "phony", list.flatten(all))
  build:regeneration(generated)
  return build.ninja:result("all")
end
