-- Reads one table of a spec or a tuning file, key by key. A key is allowed only if the reader asks for it.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local spelling = require("gen.base.spelling")
local types = require("gen.lang.types")

local LONGEST_QUOTE = 64

---@class Entry
---@field given table
---@field asked string[] the keys that could apply
---@field taken table<string, boolean> the keys whose values were read
local Entry = {}
Entry.__index = Entry

---A user's value, for a message.
---@param given any
---@return string
function Entry.show(given)
  if type(given) == "string" then
    return "'"
      .. spelling.mark_no_break_spaces(given:sub(1, LONGEST_QUOTE), "<no-break space>")
      .. (#given > LONGEST_QUOTE and "...'" or "'")
  elseif type(given) == "number" then
    return given ~= given and "nan" or ("%.15g"):format(given)
  end
  return type(given) == "boolean" and tostring(given) or "a " .. type(given)
end

---@param what string
---@param word any
---@param choices string[]
local function fail_unknown(what, word, choices)
  local near = type(word) == "string" and spelling.nearest(word, choices)
  local hint = near and "did you mean '" .. near .. "'?" or "the choices are " .. table.concat(choices, ", ")
  failure.raise("unknown $ $; $", what, Entry.show(word), hint)
end

---@return any[] keys that nothing has read, in the same order on every run
function Entry:unread()
  local by_text = {}
  for key in pairs(self.given) do
    by_text[Entry.show(key)] = not self.taken[key] and { key } or nil
  end
  return list.map(list.sorted_keys(by_text), function(shown)
    return by_text[shown][1]
  end)
end

---Fails on a key that nothing has read.
function Entry:finish()
  local known = list.unique(self.asked)
  for _, key in ipairs(self:unread()) do
    if list.has(known, key) then
      failure.raise("$ would have no effect beside the other keys", key)
    elseif type(key) == "string" and spelling.nearest(key, known) then
      fail_unknown("key", key, known)
    end
    local message = "unknown key $, or one that does not apply here; those that do are $"
    failure.raise(message, Entry.show(key), table.concat(known, ", "))
  end
end

---@param key string
---@return boolean
function Entry:has(key)
  self.asked[#self.asked + 1] = key
  return self.given[key] ~= nil
end

---@param key string
---@param default? any without one, the key is required
---@return any
function Entry:get(key, default)
  self.taken[key] = true
  if self:has(key) then
    return self.given[key]
  elseif default == nil then
    failure.raise("$ is missing", key)
  end
  return default
end

---@param key string
---@param holds boolean
---@param wanted string
function Entry:expect(key, holds, wanted)
  if not holds and self:has(key) then
    failure.raise("$ ($) is not $", key, Entry.show(self.given[key]), wanted)
  end
end

---@param key string
---@return boolean
function Entry:flag(key)
  local given = self:get(key, false)
  self:expect(key, type(given) == "boolean", "true or false")
  return given
end

---@param key string
---@param default? number
---@return number
function Entry:number(key, default)
  local given = self:get(key, default)
  self:expect(key, type(given) == "number" and math.abs(given + 0.0) < math.huge, "a finite number")
  return given + 0.0
end

---A number as a float of this type holds it.
---@param key string
---@param type string
---@param default? number
---@return number
function Entry:real(key, type, default)
  local rounded = types.round(type, self:number(key, default))
  self:expect(key, math.abs(rounded) < math.huge, "finite as an " .. type)
  return rounded
end

---@param key string
---@param type string
---@param default? number
---@return number
function Entry:positive(key, type, default)
  local rounded = self:real(key, type, default)
  self:expect(key, rounded > 0, "positive as an " .. type)
  return rounded
end

---@param key string
---@param min number
---@param max number
---@param default? number
---@return integer
function Entry:integer(key, min, max, default)
  local given = self:get(key, default)
  local fits = type(given) == "number" and given >= min and given <= max and given % 1 == 0
  self:expect(key, fits, ("a whole number from %.0f to %.0f"):format(min, max))
  return math.floor(given)
end

---@param key string
---@param choices string[]
---@param default? string
---@param aliases? table<string, string>
---@return string
function Entry:choice(key, choices, default, aliases)
  local given = self:get(key, default)
  local word = type(given) == "string" and given:sub(1, LONGEST_QUOTE):lower():match("^%s*(.-)%s*$") or ""
  word = (aliases or {})[word] or word
  if not list.has(choices, word) then
    fail_unknown(key, given, choices)
  end
  return word
end

---@param key string
---@param choices string[]
---@param default? string
---@return string
function Entry:type(key, choices, default)
  local name = self:choice(key, list.names(types.public), default, types.aliases)
  self:expect(key, list.has(choices, name), table.concat(choices, ", "):gsub(", (%w+)$", " or %1") --[[@as string]])
  return name
end

---@param key string
---@param most integer
---@return any[]
function Entry:list(key, most)
  local given, count = self:get(key, {}), 0
  self:expect(key, type(given) == "table", "a list")
  for _ in pairs(given) do
    count = count + 1
  end
  if count > most then
    failure.raise("$ has $ entries, and the limit is $", key, count, most)
  end
  for index = 1, count do
    if given[index] == nil then
      failure.raise("$ is not a plain list: it has no entry $; an entry with keys needs braces of its own", key, index)
    end
  end
  return given
end

---A list of exactly this many integers. One number stands for all of them.
---@param key string
---@param count integer
---@param min number
---@param max number
---@param default? integer
---@return integer[]
function Entry:integers(key, count, min, max, default)
  local is_list = type(self:get(key, default)) == "table"
  local given = is_list and self:list(key, count) or {}
  if is_list and #given ~= count then
    failure.raise("$ has $ entries, and needs $", key, #given, count)
  end
  return list.times(count, function(index)
    local name = is_list and ("%s[%d]"):format(key, index + 1) or key
    local one = setmetatable({ given = { [name] = given[index + 1] }, asked = {}, taken = {} }, Entry)
    return (is_list and one or self):integer(name, min, max, default)
  end)
end

---A mistyped key looks absent. When reading fails, this reports such a key as the likelier cause.
function Entry:blame_mistyped_key()
  for _, key in ipairs(self:unread()) do
    local word = type(key) == "string" and key:sub(1, LONGEST_QUOTE):lower() or ""
    for _, asked in ipairs(self.asked) do
      local is_near = word ~= key and word == asked
        or #word > 2 and word:byte() == asked:byte() and spelling.distance(word, asked) == 1
      if is_near and self.given[asked] == nil then
        fail_unknown("key", key, { asked })
      end
    end
  end
end

---Reads a whole table, and names its place in any failure.
---@param place string
---@param given any
---@param read fun(entry: Entry): any
---@return any
function Entry.read(place, given, read)
  return failure.at(place, function()
    if type(given) ~= "table" then
      failure.raise("it is $, and not a table", Entry.show(given))
    end
    local entry = setmetatable({ given = given, asked = {}, taken = {} }, Entry)
    local succeeded, result = xpcall(read, debug.traceback, entry)
    if not succeeded then
      entry:blame_mistyped_key()
      error(result, 0)
    end
    entry:finish()
    return result
  end)
end

return Entry
