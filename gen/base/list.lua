-- Operations on lists. The generator never iterates with `pairs` where the order would show in its output.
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

---@generic T, U
---@param values T[]
---@param transform fun(value: T, index: integer): U[]
---@return U[]
function list.flat_map(values, transform)
  return list.flatten(list.map(values, transform))
end

---@generic T
---@param values T[]
---@param test fun(value: T): any
---@return T? first that passes
function list.find(values, test)
  return list.filter(values, test)[1]
end

---@generic T
---@param values T[]
---@param wanted T
---@return boolean
function list.has(values, wanted)
  return list.find(values, function(value)
    return value == wanted
  end) ~= nil
end

---@generic T
---@param values T[]
---@param unwanted T[]
---@return T[]
function list.without(values, unwanted)
  return list.filter(values, function(value)
    return not list.has(unwanted, value)
  end)
end

---@param strings string[]
---@param pattern string
---@return string[]
function list.matching(strings, pattern)
  return list.filter(strings, function(each)
    return each:find(pattern)
  end)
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

---@param records table[]
---@param field string
---@return any[] that field of each
function list.pluck(records, field)
  return list.map(records, function(record)
    return record[field]
  end)
end

---@param records { name: string }[]
---@return string[]
function list.names(records)
  return list.pluck(records, "name")
end

---@generic T
---@param records T[]
---@param wanted any
---@param field? string that holds the name, if not `name`
---@return T?
function list.named(records, wanted, field)
  return list.find(records, function(record)
    return record[field or "name"] == wanted
  end)
end

---@generic K
---@param map table<K, any>
---@return K[]
function list.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

return list
