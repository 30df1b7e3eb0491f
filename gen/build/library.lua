-- Which sources make the library, and the forms that it comes in.
local Ninja = require("gen.ninja")
local list = require("gen.list")
local options = require("gen.options")
local ordered = require("gen.orders.kernels")

local library = {}

local PLAN_RUNTIME = { "report.c", "desc.c", "tensor.c", "footprint.c", "plan.c", "window.c", "stage.c", "run.c" }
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

---@param build Build
---@param files string[][]
---@return string[]
local function in_runtime(build, files)
  return list.map(list.unique(list.flatten(files)), function(file)
    return build:source("runtime/" .. file)
  end)
end

---What the spec's functions need by themselves.
---@param build Build
---@return string[]
function library.spec_runtime(build)
  local config, files = build.plan.config, { { "cpu.c" } }
  for _, order in ipairs(config.orders) do
    files[#files + 1] = order.weights and { "matmul/pack_ordered.c" }
    for _, kernel in ipairs(order.kernels) do
      files[#files + 1] = (kernel.packs or order.weights) and PACKING_RUNTIME
    end
  end
  files[#files + 1] = build.plan.device and list.flatten({ { "report.c", "desc.c", "footprint.c" }, OPENCL_RUNTIME })
  files[#files + 1] = config.emulate and EMULATOR or nil
  return in_runtime(build, files)
end

---@param build Build
---@return string[]
function library.plan_runtime(build)
  local config, files =
    build.plan.config, { PLAN_RUNTIME, ESTIMATE_RUNTIME, PACKING_RUNTIME, { "matmul/pack_ordered.c" } }
  for _, op in ipairs(config.ops) do
    files[#files + 1] = build.plan.offered[op] and op.runtime
  end
  files[#files + 1] = build.plan.device and { "opencl/task.c", "opencl/run.c" }
  files[#files + 1] = config.core and list.has(list.flatten(files), "matmul/run.c") and { "c7x/matmul.c" } or nil
  files[#files + 1] = ordered.findable(config)[1] and { "find_order.c" }
  return in_runtime(build, files)
end

---@param build Build
---@param sources string[]
function library.bundle(build, sources)
  local script = build:source("gen/bundle.lua")
  local words = options.spell(build.plan.config, function(path)
    return (path:match("[^/]*$"):gsub("[^%w._-]", "_"))
  end)
  local made_by = table.concat(list.flatten({ { "./configure" }, words }), " ")
  local run = { build.plan.config.variables.LUA or "lua", script, build:source("runtime"), made_by }
  build.ninja:build("bundle/tilewright.c", "run", { script }, {
    also_makes = { "bundle/tilewright.h", build.plan.device and "bundle/tilewright_opencl.h" or nil },
    also_needs = list.flatten({ sources, { "headers" } }),
    variables = { run = Ninja.command(list.flatten({ run, sources })) },
  })
  build.ninja:build("bundle", "phony", { "bundle/tilewright.c" })
end

---The generated kernels as C++, against TI's host emulation.
---@param build Build
---@param sources string[]
function library.typecheck(build, sources)
  local root, core = build.plan.config.variables.CGT7X_ROOT, assert(build.plan.config.core)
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
    "-I" .. build:source("runtime"),
    "-isystem",
    (root or "") .. "/host_emulation/include/" .. core.emulation,
    "-idirafter",
    "include",
  }
  local check = Ninja.literal(build.plan.tools.cxx) .. " " .. Ninja.command(list.flatten({ flags, kernels }))
  local cause = not root and "typecheck needs CGT7X_ROOT; set it, and configure again"
    or #kernels == 0 and "typecheck: this build has no C7x kernel"
  build.ninja:build("typecheck", "run", {}, { variables = { run = cause and Ninja.failing(cause) or check } })
end

---@param build Build
---@param objects string[]
---@return string[]
function library.shared(build, objects)
  local made = { build:link("libtilewright.so", { objects }, "-shared -Wl,-soname,libtilewright.so") }
  local precisions = list.filter({ "f32", "f64" }, function(type)
    return list.has(build.plan.config.types, type) and list.named(build.plan.config.ops, "matmul")
  end)
  if #precisions > 0 then
    local defines = list.map(precisions, function(type)
      return "-DTW_CBLAS_" .. type:upper()
    end)
    local own = build:compile(build:sources_in("runtime/cblas", ".c"), table.concat(defines, " "))
    local flags = "-shared -pthread -Wl,--exclude-libs,ALL,--gc-sections,-z,nodelete,-soname,libtilewright-cblas.so"
    made[2] = build:link("libtilewright-cblas.so", { own, { "libtilewright.a" } }, flags)
  end
  return made
end

return library
