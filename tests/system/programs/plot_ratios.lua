-- plot_ratios.lua NATIVE.csv AVX2.csv: prints the plot of docs/performance.md, from two outputs of tw-bench --csv.
local LEFT, OCTAVE, TOP, ROW, LEAST, MOST = 90, 120, 44, 34, -2, 3
local SERIES = { { name = "native", colour = "#1565c0" }, { name = "capped at AVX2", colour = "#e65100" } }

local function x_of(ratio)
  return LEFT + OCTAVE * (math.min(math.max(math.log(ratio, 2), LEAST), MOST) - LEAST)
end

local marks, rows, row_count = {}, {}, 0
local function mark(format, ...)
  marks[#marks + 1] = format:format(...)
end

for index, series in ipairs(SERIES) do
  mark('<text x="%d" y="20" fill="%s">● %s</text>', LEFT + 90 * (index - 1), series.colour, series.name)
  local path = assert(arg[index], "two files are needed")
  for line in io.lines(path) do
    local suite, ratio = line:match("^(%w+),.*,([%d.]+)$")
    if suite and not rows[suite] then
      rows[suite], row_count = TOP + ROW * row_count, row_count + 1
      mark('<text x="%d" y="%d" text-anchor="end">%s</text>', LEFT - 12, rows[suite] + 15, suite)
    end
    if suite then
      local x, y = x_of(tonumber(ratio)), rows[suite] + 10 * index - 4
      mark('<circle cx="%.0f" cy="%d" r="4" fill="%s" opacity=".6"/>', x, y, series.colour)
    end
  end
end

local width, bottom = x_of(2 ^ MOST) + 40, TOP + ROW * row_count
print(('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" '):format(width, bottom + 44))
print('font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>')
for octave = LEAST, MOST do
  local x, label = x_of(2 ^ octave), ("%gx%s"):format(2 ^ octave, octave == MOST and "+" or "")
  print(('<path d="M%d %dV%d" stroke="%s"/>'):format(x, TOP - 8, bottom, octave == 0 and "#000" or "#ddd"))
  print(('<text x="%d" y="%d" text-anchor="middle">%s</text>'):format(x, bottom + 16, label))
end
print(('<text x="%d" y="%d">Our speed over the best peer, a dot for each case</text>'):format(LEFT, bottom + 36))
print(table.concat(marks, "\n") .. "\n</svg>")
