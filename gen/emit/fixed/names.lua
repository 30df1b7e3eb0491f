-- Checks that the names of the specs' and the models' functions clash neither with each other nor with the library's.
local failure = require("gen.base.failure")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local system = require("gen.base.system")
local text = require("gen.base.text")

---Patterns of the names that only some builds generate, or that are kept for later releases.
local RESERVED =
  { "^tw_ordered", "^tw_cl_", "^tw_c7x", "^tw_core_", "^tw_loops_", "^tw_mmalib", "^tw_lib_", "_init$", "_desc$" }

---Inline functions of the public header that no pattern keeps free. A spec may take their names like private ones.
local YIELDING = { tw_nhwc = true, tw_with_scale = true }

---@param fixed FixedFunction|Model
---@return string[]
local function names_of(fixed)
  if fixed.graph then
    return { fixed.symbol, signature.size_macro(fixed, "workspace") }
  end
  local suffixes = list.flatten({ isas.names, { "opencl", "tiled", "skinny", "tensor", "wgmma" } })
  local names = list.flatten({ { fixed.symbol }, text.each("$_$", suffixes, fixed.symbol), { "tw_cl_" .. fixed.name } })
  names[#names + 1] = fixed.weights and fixed.symbol .. "_pack"
  names[#names + 1] = fixed.weights and signature.size_macro(fixed, "packed")
  names[#names + 1] = fixed.has_workspace and signature.size_macro(fixed, "workspace") or nil
  return names
end

---@param source string
---@return table<string, boolean> names that begin with tw_ or TW_, outside comments
local function identifiers(source)
  local found = {}
  for name in source:gsub("/%*.-%*/", ""):gmatch("%f[%w_][Tt][Ww]_[%w_]+") do
    found[name] = true
  end
  return found
end

---A spec may give a function a name that is private to the runtime, as can happen after an upgrade. The preprocessor
---then renames the runtime's.
---@class PublicNames
---@field renamed table<string, string> the runtime's name for each that a spec takes
---@field hide string preprocessor lines after which such a name means the runtime's
---@field reveal string preprocessor lines after which it means the spec's again

---@param fixed_functions (FixedFunction|Model)[]
---@param root string
---@param generated File[] the general kernels
---@return PublicNames
return function(fixed_functions, root, generated)
  local in_runtime = identifiers(system.must("cd $ && find runtime -name '*.[ch]' -exec cat {} +", root))
  local in_kernels = identifiers(table.concat(list.pluck(generated, "content")))
  local seen_by_spec = "cd $ && cat runtime/include/*.h runtime/fixed/*.h templates/backends/opencl/*.cl"
  local in_headers, owners, shared, renamed = identifiers(system.must(seen_by_spec, root)), {}, {}, {}
  in_headers.tw_usable_isas = true -- the public functions call it
  for _, fixed in ipairs(fixed_functions) do
    for _, pattern in ipairs(RESERVED) do
      if fixed.symbol:find(pattern) then
        local where = pattern:find("^^") and "begin" or "end"
        failure.raise("$: names that $ with $ are the library's", fixed.place, where, pattern:match("[%w_]+"))
      end
    end
    for _, name in ipairs(names_of(fixed)) do
      local is_the_librarys = in_headers[name] and not YIELDING[name] or in_kernels[name] and not in_runtime[name]
      if is_the_librarys or owners[name] then
        failure.raise("$: the name $ is taken by $", fixed.place, name, owners[name] or "the library")
      end
      owners[name] = fixed.place:match(".*: (kernel %d+.*)") or fixed.place
      shared[#shared + 1] = in_runtime[name] and name
      renamed[name] = in_runtime[name] and "tw_lib_" .. name:sub(4)
    end
  end
  return {
    renamed = renamed,
    hide = table.concat(shared, "\n"):gsub("tw_(%S+)\n?", "#define tw_%1 tw_lib_%1\n"),
    reveal = table.concat(shared, "\n"):gsub("(%S+)\n?", "#undef %1\n"),
  }
end
