-- Keeps the names that the orders bring apart from each other, and from those of the library.
local failure = require("gen.base.failure")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local system = require("gen.base.system")

---For the names that only some builds generate, and for those of later releases.
local RESERVED =
  { "^tw_ordered", "^tw_cl_", "^tw_c7x", "^tw_core_", "^tw_loops_", "^tw_mmalib", "^tw_lib_", "_init$", "_desc$" }

---@param order Order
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

---@param orders Order[]
---@param root string
---@param generated File[] the general kernels
return function(orders, root, generated)
  local owners = {}
  local sources =
    system.must("cd $ && find runtime -name '*.[ch]' -exec cat {} + && cat templates/backends/opencl/prelude.cl", root)
  for _, file in ipairs(list.flatten({ generated, { { content = sources } } })) do
    for name in file.content:gsub("/%*.-%*/", ""):gmatch("%f[%w_][Tt][Ww]_[%w_]+") do
      owners[name] = "the library"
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
    end
  end
end
