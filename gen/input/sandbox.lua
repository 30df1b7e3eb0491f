-- Loads a user's Lua file as data. It sees no global and no method of strings, and is stopped at the limits below.
local failure = require("gen.base.failure")
local spelling = require("gen.base.spelling")
local system = require("gen.base.system")

local MEBIBYTE = 2 ^ 20
local LARGEST_FILE, MOST_INSTRUCTIONS, MOST_MEMORY = 4, 3000000, 128

---The limit on one value. One instruction can join some 200 strings, so a check of the total alone would come too late.
local LARGEST_VALUE = 4

---The limit on time. Comparing long strings is slow, yet it allocates nothing and counts as one instruction.
local MOST_SECONDS = 5

---@return fun() hook for every instruction, while the collector is stopped
local function new_guard()
  local instructions, started = 0, os.clock()
  local first = 1024 * collectgarbage("count")
  local last = first
  return function()
    local bytes = 1024 * collectgarbage("count")
    instructions = instructions + 1
    local passed = instructions > MOST_INSTRUCTIONS and MOST_INSTRUCTIONS .. " instructions"
      or bytes - last > LARGEST_VALUE * MEBIBYTE and LARGEST_VALUE .. " MiB for one value"
      or bytes - first > MOST_MEMORY * MEBIBYTE and MOST_MEMORY .. " MiB of memory"
      or instructions % 256 == 0 and os.clock() - started > MOST_SECONDS and MOST_SECONDS .. " seconds"
    last = bytes
    if passed then
      debug.sethook()
      error("it runs past the limit of " .. passed, 0)
    end
  end
end

---@param chunk function
---@return boolean succeeded
---@return any result
local function run_guarded(chunk)
  local strings, compiler = getmetatable(""), package.loaded.jit
  if compiler then
    compiler.off(chunk, true) -- compiled code calls no hook
  end
  local thread = coroutine.create(chunk)
  collectgarbage("stop")
  strings.__index = nil
  debug.sethook(thread, new_guard(), "", 1)
  local succeeded, result = coroutine.resume(thread)
  debug.sethook(thread)
  strings.__index = string
  collectgarbage("restart")
  return succeeded, result
end

---An undefined global is an error, because as nil it would silently leave its key out.
---@param _ table
---@param name string
local function refuse_global(_, name)
  error(name .. " is not defined: a word needs quotes, and the file runs without Lua's library", 2)
end

---Lua 5.4 calls a no-break space an unexpected symbol, and LuaJIT takes it for a letter. So each one is replaced with a
---backquote, which both refuse except in a comment or a string.
---@param path string
---@param source string
local function refuse_no_break_space(path, source)
  local marked = spelling.mark_no_break_spaces(source, "`")
  local fault = marked ~= source and select(2, load(marked, "=", "t"))
  if fault and fault:find("near '`'") and fault ~= select(2, load(source, "=", "t")) then
    local line = fault:match("^:%d+") or ""
    failure.raise("$$: a no-break space (U+00A0 or the like) is here; type a plain space", path, line)
  end
end

---@param path string
---@return table content
---@return string source
return function(path)
  local source = system.read_text(path, LARGEST_FILE * MEBIBYTE)
  refuse_no_break_space(path, source)
  local chunk, fault = load(source, "=", "t", setmetatable({}, { __index = refuse_global }))
  local succeeded, result = false, fault
  if chunk then
    succeeded, result = run_guarded(chunk)
  end
  if not succeeded then
    local line, cause = result:match("^:(%d+): (.*)")
    local wants_library = result:find("index a string") or result:find("index %a+ '.*string")
    local hint = wants_library and "; the file runs without Lua's library" or ""
    failure.raise("$$: $$", path, line and ":" .. line or "", cause or result, hint)
  end
  if type(result) ~= "table" then
    failure.raise("$ returns no table; it should end with `return { ... }`", path)
  end
  return result, source
end
