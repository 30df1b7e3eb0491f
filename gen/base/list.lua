-- Lists. The generator never iterates with pairs where the order would show.
local list = {}

---@generic T, U
---@param values T[]
---@param transform fun(value: T, index: integer): U
---@return U[]
function list.map(values, transform)
  local mapped = {}
  for index, value in ipairs(values) do
    mapped[index] = transform(value, index)
  end
  return mapped
end

---@generic T
---@param values T[]
---@param keep fun(value: T): any
---@return T[]
function list.filter(values, keep)
  local kept = {}
  for _, value in ipairs(values) do
    if keep(value) then
      kept[#kept + 1] = value
    end
  end
  return kept
end

---The list of make(0) to make(count - 1): generated names and offsets count from 0, as C does.
---@generic T
---@param count number
---@param make fun(index: integer): T
---@return T[]
function list.times(count, make)
  local made = {}
  for index = 1, math.floor(count) do
    made[index] = make(index - 1)
  end
  return made
end

---@generic T
---@param lists T[][]
---@return T[]
function list.flatten(lists)
  local flat = {}
  for _, values in ipairs(lists) do
    for _, value in ipairs(values) do
      flat[#flat + 1] = value
    end
  end
  return flat
end

---@generic T
---@param values T[]
---@param wanted T
---@return boolean
function list.has(values, wanted)
  return #list.filter(values, function(value)
    return value == wanted
  end) > 0
end

---@generic T
---@param values T[]
---@return T[]
function list.unique(values)
  local seen = {}
  return list.filter(values, function(value)
    local first = not seen[value]
    seen[value] = true
    return first
  end)
end

---@param records { name: string }[]
---@return string[]
function list.names(records)
  return list.map(records, function(record)
    return record.name
  end)
end

---@generic T
---@param records T[]
---@param name string
---@return T?
function list.named(records, name)
  return list.filter(records, function(record)
    return record.name == name
  end)[1]
end

---@param map table<string, any>
---@return string[]
function list.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

return list
