-- Fails if a file imports from a layer above its own, or if Lua modules import each other in a cycle.
--
--     imports.lua FILE...
-- Each list goes from the bottom up. Folders on one line are one layer.
local LAYERS = {
  lua = {
    "gen/base",
    "gen/lang gen/target",
    "templates/thresholds templates/problem",
    "templates/epilogue templates/gemm",
    "templates/backends/c7x templates/backends/opencl templates/backends/cpu",
    "templates/backends/fixed",
    "templates/ops",
    "gen/input gen/model gen/emit",
    "gen/build gen/bundle gen/tune",
    "gen/cli",
  },
  c = {
    "runtime/include",
    "runtime/base",
    "runtime/core",
    "runtime/ops",
    "runtime/fixed runtime/backends",
    "runtime/cost",
    "runtime/compat",
  },
}

local faults, imports = {}, {}

local function layer_of(path, language)
  for level, folders in ipairs(LAYERS[language]) do
    for folder in folders:gmatch("%S+") do
      if (path:gsub("%.lua$", "") .. "/"):find(folder .. "/", 1, true) == 1 then
        return level
      end
    end
  end
end

local function check(path)
  local language, file = path:find("%.lua$") and "lua" or "c", assert(io.open(path))
  local module, own = path:gsub("%.lua$", ""):gsub("/init$", ""), layer_of(path, language)
  faults[#faults + 1] = not own and path .. " is in no layer" or nil
  imports[module] = {}
  for name in file:read("a"):gmatch(language == "lua" and 'require%("([%w_.]+)"%)' or '#include "([^"]+)"') do
    local target = language == "lua" and name:gsub("%.", "/") or "runtime/" .. name
    faults[#faults + 1] = own and (layer_of(target, language) or 0) > own and path .. " imports " .. name or nil
    table.insert(imports[module], target)
  end
  file:close()
end

local state = {}
local function visit(module, trail)
  faults[#faults + 1] = state[module] == "open" and "a cycle: " .. trail or nil
  if not state[module] then
    state[module] = "open"
    for _, target in ipairs(imports[module] or {}) do
      visit(target, trail .. " > " .. target)
    end
    state[module] = "done"
  end
end

for _, path in ipairs(arg) do
  check(path)
end
for module in pairs(imports) do
  visit(module, module)
end
io.stderr:write(table.concat(faults, "\n"), faults[1] and "\n" or "")
os.exit(#arg > 0 and #faults == 0)
