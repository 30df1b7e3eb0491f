-- Keeps the names that the orders bring apart from each other, and from those of the library.
local failure = require("gen.base.failure")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local system = require("gen.base.system")

---For the names that only some builds generate, and for those of later releases.
local RESERVED =
  { "^tw_ordered", "^tw_cl_", "^tw_c7x", "^tw_core_", "^tw_loops_", "^tw_mmalib", "^tw_lib_", "_init$", "_desc$" }

---@param order FixedFunction
---@return string[]
local function names_of(order)
  local names = list.map(isas.names, function(isa)
    return order.symbol .. "_" .. isa
  end)
  table.insert(names, 1, order.symbol)
  for _, suffix in ipairs({ "_opencl", "_tiled", "_skinny" }) do
    names[#names + 1] = order.symbol .. suffix
  end
  names[#names + 1] = "tw_cl_" .. order.name
  names[#names + 1] = order.weights and order.symbol .. "_pack"
  names[#names + 1] = order.weights and signature.size_macro(order, "packed")
  names[#names + 1] = order.has_workspace and signature.size_macro(order, "workspace") or nil
  return names
end

---@param source string
---@return fun(): string
local function identifiers(source)
  return source:gsub("/%*.-%*/", ""):gmatch("%f[%w_][Tt][Ww]_[%w_]+")
end

---A spec may give a function the name of something that is private to the runtime, for instance in a later release.
---The runtime's is then renamed.
---@class PublicNames
---@field hide string preprocessor lines, after which such a name means the runtime's
---@field reveal string and after which it means the spec's again

---@param orders FixedFunction[]
---@param root string
---@param generated File[] the general kernels
---@return PublicNames
return function(orders, root, generated)
  local owners, is_private, shared = {}, {}, {}
  local runtime = system.must("cd $ && find runtime -name '*.[ch]' -exec cat {} +", root)
  local fixed = system.must("cd $ && cat runtime/include/*.h runtime/fixed/*.h templates/backends/opencl/*.cl", root)
  for name in identifiers(runtime) do
    is_private[name] = true
  end
  for _, file in ipairs(list.flatten({ generated, { { content = fixed } } })) do
    for name in identifiers(file.content) do
      owners[name] = (file.content == fixed or not is_private[name]) and "the library" or owners[name]
    end
  end
  for _, order in ipairs(orders) do
    for _, pattern in ipairs(RESERVED) do
      if order.symbol:find(pattern) then
        local where = pattern:find("^^") and "begin" or "end"
        failure.raise("$: names that $ with $ are the library's", order.place, where, pattern:match("[%w_]+"))
      end
    end
    for _, name in ipairs(names_of(order)) do
      if owners[name] then
        failure.raise("$: the name $ is taken by $", order.place, name, owners[name])
      end
      owners[name] = order.place:match(".*: (kernel %d+.*)")
      shared[#shared + 1] = is_private[name] and name
    end
  end
  return {
    hide = table.concat(shared, "\n"):gsub("tw_(%S+)\n?", "#define tw_%1 tw_lib_%1\n"),
    reveal = table.concat(shared, "\n"):gsub("(%S+)\n?", "#undef %1\n"),
  }
end
