-- The public headers. Each is a file of runtime/include, whose `/* configure: NAME */` lines say where a build differs.
local Writer = require("gen.lang.writer")
local cores = require("gen.target.cores")
local list = require("gen.base.list")
local system = require("gen.base.system")
local text = require("gen.base.text")

local headers = {}

local FOLDER, EMULATOR = "runtime/include/", "runtime/backends/c7x/emulator/include/"

---@param generation Generation
---@return string[] paths in the checkout
function headers.inputs(generation)
  return list.flatten({
    system.files_under(generation.root, FOLDER:sub(1, -2), "*.h"),
    generation.config.emulate and system.files_under(generation.root, EMULATOR:sub(1, -2), "*.h") or {},
  })
end

---@param root string
---@param core Core
---@return File[]
local function of_emulator(root, core)
  local macros = text.each("#define $ 1\n", core.macros)
  local defined = table.concat(macros) .. text.format("#define __C7X_VEC_SIZE_BYTES__ $\n", core.vector_bytes)
  return list.map(system.files_in(root .. "/" .. EMULATOR, ".h"), function(name)
    local content = system.read(root .. "/" .. EMULATOR .. name)
    return { path = "include/" .. name, content = content:gsub("/%* configure: core %*/\r?\n", defined) }
  end)
end

---@param generation Generation
---@param for_spec FixedFiles
---@param models string their declarations
---@return File[] that are not yet stamped with the version
function headers.generate(generation, for_spec, models)
  local config, files, for_tools = generation.config, {}, {}
  local function add(name, parts)
    local declarations = { text.format("#include <$>\n", name) }
    local template = system.read(generation.root .. "/" .. FOLDER .. name):gsub("\r\n", "\n")
    template = template:gsub("%f[%w_]tw_[%w_]+", for_spec.names.renamed)
    local content = template:gsub("\n/%* configure: plans %*/\n(.-)/%* configure: end %*/\n", function(of_plans)
      declarations[#declarations + 1] = of_plans
      return config.spec_only and "" or "\n" .. of_plans
    end)
    files[#files + 1] = { path = "include/" .. name, content = text.insert(content, parts) }
    for_tools[#for_tools + 1] = table.concat(declarations, "\n")
  end
  local options = (config.openmp and "#define TW_OPENMP 1\n" or "") .. (config.opencl and "#define TW_OPENCL 1\n" or "")
  add("tilewright.h", { options = options, spec = for_spec.declarations, models = models })
  if generation.device then
    add("tilewright_opencl.h", { spec = for_spec.device_declarations })
  end
  local about = "What --spec-only takes out of the public headers, and the tools still need."
  files[#files + 1] = Writer.header("plan_api", about, config.spec_only and table.concat(for_tools, "\n") or "")
  if not config.spec_only then
    local mmalib, tile =
      system.read(generation.root .. "/" .. FOLDER .. "mmalib.h"), (config.core or cores.c7x[1]).vector_bytes
    files[#files + 1] =
      { path = "include/mmalib.h", content = mmalib:gsub("(#define MMALIB_MMA_SIZE_8_BIT )%d+", "%1" .. tile) }
  end
  return list.flatten({ files, config.emulate and of_emulator(generation.root, assert(config.core)) or {} })
end

return headers
