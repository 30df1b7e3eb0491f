-- Finds the inner loops of the matmul tiles in a compiler's assembly.
--
--     inner_loops.lua stack FILE            fails if one touches the stack, or if a tile has none
--     inner_loops.lua print FILE FUNCTION   prints the function's longest
local mode, path, wanted = arg[1], arg[2], arg[3]

local MULTIPLIES = {
  "^vfmadd",
  "^fmla",
  "^fmadd",
  "^vpmaddwd",
  "^vpmuldq",
  "vpdpbusd",
  "^vdpbf16ps",
  "^bfdot",
  "^smull",
  "^sdot",
  "^smmla",
  "^smla",
  "^mla",
  "^vml",
  "^vmul",
  "^vfma",
}

local function multiplies(instruction)
  for _, pattern in ipairs(MULTIPLIES) do
    if instruction:find(pattern) then
      return true
    end
  end
end

-- An inner loop is a run of instructions from a label to a branch back to it, with no other label between.
local function read_functions()
  local functions, current, label, block = {}, nil, nil, {}
  for line in io.lines(path) do
    line = line:gsub("%s*//.*", ""):gsub("%s*[#@] .*", ""):gsub("^%s+", "")
    local defined = line:match("^([%w_.]+):")
    if defined and not defined:find("^%.") then
      current = { name = defined, loops = {} }
      functions[#functions + 1] = current
    elseif defined then
      label, block = defined, {}
    elseif current and line:find("^[%a{]") then
      block[#block + 1] = line
      block.multiplies = block.multiplies or multiplies(line)
      current.has_frame = current.has_frame or line:find("%%rsp, %%rbp") or line:find("x29, sp")
      if line:match("[%w_.]+$") == label and block.multiplies then
        current.loops[#current.loops + 1], label, block = block, nil, {}
      end
    end
  end
  return functions
end

local function touches_stack(func, instruction)
  return instruction:find("%(%%rsp")
    or instruction:find("%[sp")
    or func.has_frame and (instruction:find("%(%%rbp") or instruction:find("%[x29"))
end

local tiles, faults = 0, 0
for _, func in ipairs(read_functions()) do
  if mode == "print" and func.name == wanted then
    table.sort(func.loops, function(x, y)
      return #x > #y
    end)
    print(table.concat(func.loops[1], "\n"))
    os.exit(0)
  elseif mode == "stack" and (func.name:find("_packed$") or func.name:find("_%d+x%d+$")) then
    tiles = tiles + 1
    local fault = #func.loops == 0 and "no inner loop found"
    for _, loop in ipairs(func.loops) do
      for _, instruction in ipairs(loop) do
        fault = fault or touches_stack(func, instruction) and instruction
      end
    end
    if fault then
      faults = faults + 1
      print(func.name .. ": " .. fault)
    end
  end
end
print(tiles .. " tiles, " .. faults .. " at fault")
os.exit(mode == "stack" and tiles > 0 and faults == 0 and 0 or 1)
