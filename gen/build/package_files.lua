-- Fills in gen/package/*.in: what pkg-config, CMake and man read in an installation.
local library = require("gen.build.library")
local list = require("gen.base.list")
local origin = require("gen.emit.origin")
local system = require("gen.base.system")
local usage = require("gen.input.usage")

---@param path string
---@return string
local function for_pkg_config(path)
  return (path:gsub("[ #'\"\\]", "\\%0"):gsub("%${", "$\\{"))
end

---@return string
local function options_for_man()
  local entries = list.map(usage.options("tilewright"), function(option)
    local entry = ".TP\n\\fB" .. option.name .. (option.value and "\\fR=\\fI" .. option.value or "") .. "\\fR\n"
    return (entry:gsub("%-", "\\-")) .. option.help
  end)
  return table.concat(entries, "\n")
end

---@param generation Generation
---@param tools Toolchain
---@return File[]
return function(generation, tools)
  local config, version = generation.config, origin.version(generation.root)
  local fields = {
    version = version,
    prefix = for_pkg_config(config.build.prefix),
    libdir = for_pkg_config(config.build.libdir),
    flags = config.opencl and " " .. tools.opencl_library or "",
    private_flags = (config.opencl and " -pthread" or "") .. (config.openmp and " -fopenmp" or ""),
    up = config.build.libdir:gsub("[^/]+", ".."),
    opencl = config.opencl and "1" or "0",
    openmp = config.openmp and "1" or "0",
    pointer_bytes = tools.is_32_bit and "4" or "8",
    kind = tools.hosted and "SHARED" or "STATIC",
    library = tools.hosted and library.shared_name(tools, "libtilewright", version) or "libtilewright.a",
    summary = usage.SUMMARY.tilewright,
    options = options_for_man(),
  }
  return list.map(system.files_in(generation.root .. "/gen/package", ".in"), function(name)
    local content = system.read(generation.root .. "/gen/package/" .. name):gsub("@([%l_]+)@", fields)
    return { path = "package/" .. name:sub(1, -4), content = content }
  end)
end
