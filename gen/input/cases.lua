-- Reads case files (docs/testing.md has the format), and prints them as the C data of tests/tools/check/cases.h.
local Writer = require("gen.lang.writer")
local failure = require("gen.base.failure")
local json = require("dkjson")
local list = require("gen.base.list")
local ops = require("templates.ops")
local spelling = require("gen.base.spelling")
local system = require("gen.base.system")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local cases = {}

local MAX_RANK, LARGEST_FILE, DEEPEST_NESTING = 6, 64 * 2 ^ 20, 16

---@param node any
---@return string
local function kind_of(node)
  return node == json.null and "null" or type(node) == "table" and getmetatable(node).__jsontype or type(node)
end

---@param node any
---@param kind string
---@param name string
---@return any node
local function expect(node, kind, name)
  if kind_of(node) ~= kind then
    local article = kind:match("^[ao]") and "an" or "a"
    failure.raise("$ must be $ $, not $", name, article, kind, node == nil and "absent" or kind_of(node))
  end
  return node
end

---@param node any
---@param name string
---@param choices string[]
---@return table node
local function expect_object(node, name, choices)
  -- dkjson takes any value for a key.
  for key in pairs(expect(node, "object", name)) do
    if type(key) ~= "string" then
      failure.raise("$ has a key that is not in quotes", name)
    end
  end
  for _, key in ipairs(list.sorted_keys(node)) do
    failure.unless_among("key in " .. name, key, choices)
    if node[key] == json.null then
      node[key] = nil
    end
  end
  return node
end

---@param node any
---@param name string
---@param min? number with max, makes it an integer
---@param max? number
---@return number
local function expect_number(node, name, min, max)
  if math.abs(expect(node, "number", name)) == math.huge then
    failure.raise("$ is too large for a double", name)
  end
  if min and (node % 1 ~= 0 or node < min or node > max) then
    failure.raise("$ ($) is not an integer from $ to $", name, ("%.15g"):format(node), min, max or 0)
  end
  return node
end

---A list, or one number that stands for a list of one.
---@param node any
---@param name string
---@param min? number
---@param max? number
---@return number[]
local function expect_numbers(node, name, min, max)
  return list.map(type(node) == "number" and { node } or expect(node, "array", name), function(number, index)
    return expect_number(number, name .. "[" .. index - 1 .. "]", min, max)
  end)
end

---@param numbers number[]
---@return string a `case_numbers`
local function c_numbers(numbers)
  local shown = list.map(numbers, function(number)
    return 1 / number == -math.huge and number == 0 and "-0.0" or text.number(number)
  end)
  return #numbers == 0 and "{0, NULL}" or "{" .. #numbers .. ", (const double[]){" .. table.concat(shown, ", ") .. "}}"
end

local INT32_MIN, INT32_MAX = -2 ^ 31, 2 ^ 31 - 1

---@param name string
---@param tensor any
---@return string a `case_tensor`
local function c_tensor(name, tensor)
  expect_object(tensor, name, { "dtype", "shape", "data", "scale", "zero_point", "frac_bits" })
  local dtype = types.canonical(expect(tensor.dtype, "string", name .. ".dtype"):lower())
  failure.unless_among(name .. ".dtype", dtype, list.names(types.public))
  local type = types.get(types.get(dtype).register and "u16" or dtype)
  local shape, count = expect_numbers(tensor.shape, name .. ".shape", 0, INT32_MAX), 1.0
  if #shape > MAX_RANK then
    failure.raise("$.shape has $ dimensions, and the limit is $", name, #shape, MAX_RANK)
  end
  for _, size in ipairs(shape) do
    count = count * size
  end
  local data = expect_numbers(tensor.data, name .. ".data", type.min, type.max)
  if #data ~= count then
    failure.raise("$.data has $ values, and its shape needs $", name, #data, ("%.15g"):format(count))
  end
  return text.format(
    '{"$", $, $, $, $, $, $}',
    name,
    types.get(dtype).enum,
    c_numbers(shape),
    c_numbers(data),
    c_numbers(tensor.scale == nil and {} or expect_numbers(tensor.scale, name .. ".scale")),
    expect_number(tensor.zero_point == nil and 0 or tensor.zero_point, name .. ".zero_point", INT32_MIN, INT32_MAX),
    expect_number(tensor.frac_bits == nil and 0 or tensor.frac_bits, name .. ".frac_bits", 0, 31)
  )
end

---@param name string
---@param given any
---@param field Field
---@return string a `case_param`
local function c_param(name, given, field)
  local kind = field.kind
  if field.choices then
    failure.unless_among(name, expect(given, "string", name):lower(), field.choices)
    return text.format('{"$", "$", {0, NULL}}', name, given:lower())
  end
  local numbers = kind == "boolean" and { expect(given, "boolean", name) and 1 or 0 }
    or kind == "number" and { expect_number(given, name) }
    or kind == "size" and { expect_number(given, name, 1, INT32_MAX) }
    or kind == "integer" and { expect_number(given, name, INT32_MIN, INT32_MAX) }
    or expect_numbers(given, name, field.min or INT32_MIN, field.max or INT32_MAX)
  if kind == "array" and #numbers ~= field.length and #numbers ~= 1 then
    failure.raise("$ has $ values, and needs $", name, #numbers, field.length)
  end
  return text.format('{"$", NULL, $}', name, c_numbers(numbers))
end

---@param line string
---@return any
local function decode(line)
  local depth, unquoted = 0, line:gsub("\\.", ""):gsub('"[^"]*"', "")
  for bracket in unquoted:gmatch("[%[%]{}]") do
    depth = depth + (bracket:match("[%[{]") and 1 or -1)
    if depth > DEEPEST_NESTING then
      failure.raise("brackets nest deeper than the limit of $", DEEPEST_NESTING)
    end
  end
  -- Lua 5.4 would read -0 as an integer, which has no sign.
  line = line:gsub("([%[,]%s*%-0)%f[%s,%]]", "%1.0")
  local node, position, fault = json.decode(line, 1, json.null)
  if fault or line:find("%S", position) then
    if spelling.mark_no_break_spaces(unquoted, "") ~= unquoted then
      failure.raise("a no-break space (U+00A0 or the like) is here; type a plain space")
    end
    local cause = fault and fault:gsub("line 1, ", "") or "more follows at column " .. position
    failure.raise("not one JSON value: $", cause)
  end
  return node
end

---@param c Writer
---@param line string
---@param place string
local function write_case(c, line, place)
  local case = expect_object(decode(line), "the case", { "name", "op", "source", "params", "tensors", "tolerance" })
  failure.unless_among("op", expect(case.op, "string", "op"):lower(), list.names(ops))
  local op = list.named(ops, case.op:lower()) --[[@as Op]]
  local tensors = expect_object(case.tensors, "tensors", list.sorted_keys(op.tensors))
  local keys = list.filter(list.sorted_keys(op.fields), function(name)
    return not op.fields[name].is_spec_only
  end)
  local params = case.params == nil and {} or expect_object(case.params, "params", keys)
  for _, name in ipairs(keys) do
    if op.fields[name].is_required and params[name] == nil then
      failure.raise("params has no $, which $ needs", name, op.name)
    end
  end
  local tolerance = expect_number(case.tolerance == nil and 0 or case.tolerance, "tolerance", 0, INT32_MAX)

  c:line('{$, $, "$", $,', text.c_string(expect(case.name, "string", "name")), text.c_string(place), op.name, tolerance)
  c:braces("(const case_tensor[])", function()
    for _, name in ipairs(list.sorted_keys(op.tensors)) do
      if tensors[name] ~= nil or op.tensors[name] ~= "optional" then
        c:line("$,", c_tensor(name, tensors[name]))
        if op.tensors[name] ~= "per_channel" and type(tensors[name].scale) == "table" and #tensors[name].scale > 1 then
          failure.raise("$.scale is a list, and $ takes one value there", name, op.name)
        end
      end
    end
    c:line("{0},")
  end, ",")
  c:braces("(const case_param[])", function()
    for _, name in ipairs(list.sorted_keys(params)) do
      c:line("$,", c_param(name, params[name], op.fields[name]))
    end
    c:line("{0},")
  end, "},")
end

---@param c Writer
---@param path string
local function write_file(c, path)
  local number, found = 0, false
  for line in (system.read_text(path, LARGEST_FILE) .. "\n"):gmatch("([^\n]*)\n") do
    number = number + 1
    if line:find("%S") then
      found = true
      failure.at(path .. ":" .. number, function()
        write_case(c, line, path:match("[^/]*$") .. ":" .. number)
      end)
    end
  end
  if not found then
    failure.raise("$ holds no case", path)
  end
end

---@param places string[] files, and folders of .jsonl files
---@return string[] files
function cases.find(places)
  return list.unique(list.flat_map(places, function(place)
    if not system.is_folder(place) then
      return { place }
    end
    local names = system.files_in(place, ".jsonl")
    if #names == 0 then
      failure.raise("--cases: $ holds no .jsonl file", place)
    end
    return text.each("$/$", names, place)
  end))
end

---@param files string[]
---@return string
function cases.source(files)
  local c = Writer.source("The cases that configure was given.", { "cases.h" })
  c:braces("const test_case compiled_cases[] =", function()
    for _, path in ipairs(files) do
      write_file(c, path)
    end
    c:line("{0},")
  end, ";")
  return c:result()
end

return cases
