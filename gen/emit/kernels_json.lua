-- kernels.json, which tells other programs what was generated.
local fixed_kernels = require("gen.emit.fixed.kernels")
local json = require("dkjson")
local list = require("gen.base.list")

local PUBLIC_ROLES = { fixed = "ordered", tensor_pack = "line_up" }

---Copies a tree with its whole floats as integers, since Lua 5.4 would print 5.0 where LuaJIT prints 5.
---@param node any
---@param keys table<string, boolean> gains every key in the tree
---@return any
local function with_integers(node, keys)
  if type(node) ~= "table" then
    return type(node) == "number" and node % 1 == 0 and math.floor(node) or node
  end
  local copy = {}
  for key, child in pairs(node) do
    keys[tostring(key)], copy[key] = true, with_integers(child, keys)
  end
  return copy
end

---@param generation Generation
---@return string
return function(generation)
  local kernels = list.map(generation.catalog.kernels, function(kernel)
    local entry =
      { name = kernel.name, op = kernel.op.name, type = kernel.type, isa = kernel.isa.name, block = kernel.block }
    for key, fact in pairs(kernel.facts) do
      entry[key] = fact
    end
    return entry
  end)
  for _, fixed in ipairs(generation.config.fixed_functions) do
    for _, kernel in ipairs(fixed.kernels) do
      local tile = kernel.tiling
      kernels[#kernels + 1] = {
        name = kernel.name,
        op = fixed.op.name,
        type = fixed.type,
        isa = kernel.isa.name,
        ordered = fixed.symbol,
        tile = tile and { rows = tile.rows, vectors = tile.vectors, unroll = tile.unroll },
        workspace = kernel.workspace,
        cycles = {
          core = kernel.core.name,
          once = fixed_kernels.cycles(kernel, false),
          per_size = fixed.free and fixed_kernels.cycles(kernel, true),
        },
      }
    end
  end
  for _, kernel in ipairs(generation.device and generation.device.kernels or {}) do
    kernels[#kernels + 1] = {
      name = kernel.name,
      role = PUBLIC_ROLES[kernel.role] or kernel.role,
      type = kernel.type,
      isa = "opencl",
      block = kernel.block,
      local_bytes = kernel.local_bytes,
    }
  end
  local first, keys = { "name", "op", "type", "isa", "block", "rows", "cols" }, {}
  kernels = with_integers(kernels, keys)
  local key_order = list.unique(list.flatten({ first, list.sorted_keys(keys) }))
  local lines = list.map(kernels, function(kernel)
    return json.encode(kernel, { keyorder = key_order })
  end)
  return '{"kernels":[\n' .. table.concat(lines, ",\n") .. "\n]}\n"
end
