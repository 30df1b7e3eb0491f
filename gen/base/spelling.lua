-- Helps with a word that the user has mistyped, or pasted with a character that cannot be seen.
local spelling = {}

local LONGEST_WORD = 64

---U+00A0, U+2007 and U+202F, as web pages and word processors make them; and the first as Windows-1252 has it.
local NO_BREAK_SPACES = { "\194\160", "\226\128\135", "\226\128\175", "%f[\128-\255]\160" }

---The edits from one word to the other, where swapping two neighbours is one.
---@param x string
---@param y string
---@return integer
function spelling.distance(x, y)
  local rows = {}
  for i = 0, #x do
    local row = { [0] = i }
    for j = 1, #y do
      local kept = i > 0 and rows[i - 1][j - 1] + (x:byte(i) == y:byte(j) and 0 or 1)
      local swapped = i > 1 and j > 1 and x:sub(i - 1, i) == y:sub(j - 1, j):reverse() and rows[i - 2][j - 2] + 1
      row[j] = kept and math.min(kept, swapped or kept, row[j - 1] + 1, rows[i - 1][j] + 1) or j
    end
    rows[i] = row
  end
  return rows[#x][#y]
end

---@param word string
---@param choices string[]
---@return string? nearest unless none is near
function spelling.nearest(word, choices)
  local found, least = nil, math.huge
  word = word:sub(1, LONGEST_WORD):lower()
  for _, choice in ipairs(choices) do
    local edits = spelling.distance(word, choice:sub(1, LONGEST_WORD):lower())
    if edits < least and edits <= math.max(#word, #choice) / 2 then
      found, least = choice, edits
    end
  end
  return found
end

---@param content string
---@param mark string without a `%`
---@return string content with that mark in the place of each no-break space
function spelling.mark_no_break_spaces(content, mark)
  for _, space in ipairs(NO_BREAK_SPACES) do
    content = content:gsub(space, mark)
  end
  return content
end

return spelling
