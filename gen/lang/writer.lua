-- Prints indented C.
local list = require("gen.base.list")
local text = require("gen.base.text")

local LINE_LIMIT = 120

---@class Writer
---@field lines string[]
---@field depth integer
local Writer = {}
Writer.__index = Writer

---@return Writer
function Writer.new()
  return setmetatable({ lines = {}, depth = 0 }, Writer)
end

---Opens a generated C file.
---@param about string a sentence
---@param headers string[]
---@param more? string preprocessor lines that follow the includes
---@return Writer
function Writer.source(about, headers, more)
  local c = Writer.new()
  c:comment("$ Generated.", about)
  c:text(table.concat(text.each('#include "$"\n', headers)) .. (more or ""))
  c:blank()
  return c
end

---Adds a line, continuing it on the next where it is too long.
---@param line string
---@param break_after string a pattern that ends with a space
---@param continuation string opens each further line
function Writer:wrap(line, break_after, continuation)
  local indent = ("    "):rep(self.depth)
  local opening, from = indent, 1
  while #opening + #line - from >= LINE_LIMIT do
    local head = line:sub(from, from + LINE_LIMIT - #opening):match("^%s*%S.*" .. break_after)
    if not head then
      break
    end
    self.lines[#self.lines + 1] = opening .. head:sub(1, -2)
    opening, from = indent .. continuation, from + #head
  end
  self.lines[#self.lines + 1] = opening .. line:sub(from)
end

---@param pattern string as for text.format
---@param ... Printable
function Writer:line(pattern, ...)
  self:wrap(text.format(pattern, ...), ", ", "    ")
end

---@param pattern string as for text.format
---@param ... Printable
function Writer:comment(pattern, ...)
  self:wrap("/* " .. text.format(pattern, ...) .. " */", " ", " * ")
end

---Adds lines of literal C.
---@param lines string as for text.fill
---@param fields? table<string, Printable>
function Writer:text(lines, fields)
  for line in (text.fill(lines, fields or {}):gsub("\n$", "") .. "\n"):gmatch("([^\n]*)\n") do
    if line == "" or line:find("^#") or line:find("\\$") then
      self.lines[#self.lines + 1] = line
    else
      self:wrap(line, ", ", line:match("^ *") .. "    ")
    end
  end
end

---Ends a paragraph.
function Writer:blank()
  local last = self.lines[#self.lines]
  if last and last ~= "" and last:sub(-1) ~= "{" then
    self.lines[#self.lines + 1] = ""
  end
end

---@param header? string what precedes the opening brace
---@param body fun()
---@param ending? string what follows the closing brace
function Writer:braces(header, body, ending)
  self:line("$", header and header .. " {" or "{")
  self.depth = self.depth + 1
  body()
  self.depth = self.depth - 1
  if self.lines[#self.lines] == "" then
    self.lines[#self.lines] = nil
  end
  self:line("}$", ending or "")
end

---Puts the body in braces so that its names stay local. The braces are left out if it declares nothing.
---@param body fun()
---@param is_scoped? boolean if the body needs no braces of its own
function Writer:scope(body, is_scoped)
  if is_scoped then
    body()
    return
  end
  local first, indent, declares = #self.lines + 1, ("    "):rep(self.depth + 1), false
  self:braces(nil, body)
  for index = first + 1, #self.lines - 1 do
    declares = declares or self.lines[index]:find("^" .. indent .. "[%w_]+ %*?[%a_]") ~= nil
  end
  if not declares then
    table.remove(self.lines)
    table.remove(self.lines, first)
    for index = first, #self.lines do
      self.lines[index] = self.lines[index]:gsub("^    ", "")
    end
  end
end

---@param condition string|boolean for a boolean, only the chosen side is printed
---@param body fun()
---@param otherwise? fun()
function Writer:when(condition, body, otherwise)
  if type(condition) == "boolean" then
    local side = condition and body or otherwise
    if side then
      side()
    end
    return
  end
  self:braces("if (" .. condition .. ")", body)
  if otherwise then
    self.lines[#self.lines] = nil
    self:braces("} else", otherwise)
  end
end

---@param clauses string what goes between the parentheses of a `for`
---@param body fun()
function Writer:loop(clauses, body)
  self:braces("for (" .. clauses .. ")", body)
end

---A line for the preprocessor, which is neither indented nor wrapped.
---@param line? string nil prints nothing
function Writer:directive(line)
  self.lines[#self.lines + 1] = line
end

---Prints something for each kernel, within its ISA's guard.
---@param kernels { isa: Isa }[]
---@param print_one fun(kernel: any)
function Writer:each_guarded(kernels, print_one)
  local guard
  for _, kernel in ipairs(list.flatten({ kernels, { {} } })) do
    local needed = kernel.isa and kernel.isa:condition() or nil
    if needed ~= guard then
      self:directive(guard and "#endif")
      guard = needed
      self:directive(guard and "#if " .. guard)
    end
    if kernel.isa then
      print_one(kernel)
    end
  end
end

---@param signature string
---@param body fun()
function Writer:define(signature, body)
  self:line("$", signature)
  self:braces(nil, body)
  self:blank()
end

---A function whose signature, brace and first lines are literal C.
---@param opening string
---@param body fun()
function Writer:opened(opening, body)
  self:text(opening)
  self.depth = self.depth + 1
  body()
  self.depth = self.depth - 1
  self:line("}")
end

---A table or a struct, one entry a line.
---@param declaration string
---@param entries string[]
---@param last? string one more, which marks the end
function Writer:initialise(declaration, entries, last)
  self:braces(declaration .. " =", function()
    for _, entry in ipairs(list.flatten({ entries, { last } })) do
      self:line("$,", entry)
    end
  end, ";")
  self:blank()
end

---The same with an entry for each kernel, within its ISA's guard.
---@param declaration string
---@param kernels { isa: Isa }[]
---@param entry_of fun(kernel: any): string
---@param last string
function Writer:guarded_table(declaration, kernels, entry_of, last)
  self:braces(declaration .. " =", function()
    self:each_guarded(kernels, function(kernel)
      self:line("$,", entry_of(kernel))
    end)
    self:line("$,", last)
  end, ";")
  self:blank()
end

---@return string
function Writer:result()
  self:blank()
  return table.concat(self.lines, "\n")
end

---@param name string
---@param about string a sentence
---@param body string
---@return File
function Writer.header(name, about, body)
  local guard = "TW_GENERATED_" .. name:upper() .. "_H"
  local content = text.format("/* $ Generated. */\n#ifndef $\n#define $\n\n$\n#endif\n", about, guard, guard, body)
  return { path = "generated/" .. name .. ".h", content = content }
end

return Writer
