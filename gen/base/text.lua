-- Everything that turns a Lua value into text, so that Lua 5.4 and LuaJIT print the same bytes.
local list = require("gen.base.list")

local text = {}

---@alias Printable string|number|{ text: string }

---The first digits of a number. They are cut and not rounded, because the two Luas round ties differently.
---@param value number finite
---@param count integer 9 identify an f32, and 18 an f64
---@return string
function text.digits(value, count)
  local first, others, exponent = ("%.60e"):format(value):match("^(.-%.)(%d+)(e.*)")
  return first .. others:sub(1, count - 1) .. exponent
end

---A C literal of exactly this value.
---@param value number finite
---@return string
function text.number(value)
  if value % 1 == 0 and value > 0 and value < 2 ^ 31 then
    return ("%d"):format(value) -- most of them, and several times as fast
  end
  local short = ("%.15g"):format(value)
  return tonumber(short) + 0.0 == value + 0.0 and short or text.digits(value, 18)
end

---@param value Printable
---@return string
function text.show(value)
  if type(value) == "number" then
    return text.number(value)
  end
  return type(value) == "table" and value.text or value --[[@as string]]
end

---Replaces each `$` with the next argument.
---@param pattern string
---@param ... Printable
---@return string
function text.format(pattern, ...)
  local arguments, used = { ... }, 0
  local filled = pattern:gsub("%$", function()
    used = used + 1
    return text.show(assert(arguments[used], pattern))
  end)
  assert(used == #arguments, pattern)
  return filled
end

---Formats the pattern once for each value, which fills its last `$`.
---@param pattern string
---@param values Printable[]
---@param first? Printable fills an earlier `$`
---@return string[]
function text.each(pattern, values, first)
  return list.map(values, function(value)
    return first and text.format(pattern, first, value) or text.format(pattern, value)
  end)
end

---@param content string
---@param pattern string
---@return string[] every match, in order
function text.matches(content, pattern)
  local found = {}
  for match in content:gmatch(pattern) do
    found[#found + 1] = match
  end
  return found
end

---Replaces each `${name}` with that field.
---@param pattern string
---@param fields table<string, Printable>
---@return string
function text.fill(pattern, fields)
  return (pattern:gsub("%${([%w_]+)}", function(name)
    return text.show(assert(fields[name], name))
  end))
end

---Replaces the paragraph `/* configure: NAME */` of a header with each part, which may be empty.
---@param header string
---@param parts table<string, string>
---@return string
function text.insert(header, parts)
  return (
    header:gsub("/%* configure: (%a+) %*/\r?\n\r?\n", function(name)
      return parts[name] == "" and "" or parts[name] and parts[name] .. "\n"
    end)
  )
end

---@param values Printable[]
---@param separator? string ", " by default
---@param count? integer of the first values; all by default
---@return string
function text.join(values, separator, count)
  return table.concat(list.map(values, text.show), separator or ", ", 1, count or #values)
end

---A C string literal. `?` is escaped because of trigraphs.
---@param value string
---@return string
function text.c_string(value)
  local escaped = value:gsub("[^%w !#-/:->@%[%]^_{|}~]", function(character)
    return ("\\%03o"):format(character:byte())
  end)
  return '"' .. escaped .. '"'
end

---A hash that both Luas compute exactly, because every intermediate value stays below 2^53.
---@param texts string[]
---@return string
function text.hash(texts)
  local sum, whole = 0, table.concat(texts, "\0")
  for at = 1, #whole do
    sum = (sum * 65599 + whole:byte(at)) % 2147483647
  end
  return ("0x%08x"):format(sum)
end

---One word of a POSIX shell command.
---@param value string
---@return string
function text.shell_word(value)
  return value:match("^[%w_./=:,+-]+$") or ("'" .. value:gsub("'", "'\\''") .. "'")
end

return text
