-- The tensors of a fixed-shape kernel: how an entry describes one, and how the kernel reaches its elements.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local operand = {}

local LARGEST_SIZE = 2 ^ 24

---The parameter for a size that is left to run time, by its key. No kernel has a variable of these names.
local FREE_NAMES = { m = "m", rows = "row_count", batch = "batch_size" }

---The type and quantisation of the values that flow from one step to the next.
---@class Flow
---@field type string
---@field scale? number
---@field row_scale? number the other factor in the scale of a matmul's accumulators
---@field zero_point? integer
---@field frac_bits? integer

---@class Operand: Flow
---@field name string of its parameter
---@field field string of the descriptor
---@field rows Size
---@field cols Size
---@field stride Size between its rows; 0 if one row serves all
---@field repeats? boolean if one column serves all
---@field matrix Size between its matrices; 0 if one serves the whole batch
---@field is_vector? boolean
---@field image? integer[] the dimensions that its rows make up: a height and a width, after a filter's outputs

---@param entry Entry
---@param key string
---@param default? integer
---@return integer
function operand.size(entry, key, default)
  entry:expect(key, entry:get(key, default) ~= "any", "a number; only m, rows and batch can be left to run time")
  return entry:integer(key, 1, LARGEST_SIZE, default)
end

---A size that may be left to run time.
---@param entry Entry
---@param problem FixedProblem
---@param key string
---@param default? integer
---@return Size
function operand.free_size(entry, problem, key, default)
  local given = entry:get(key, default)
  if type(given) ~= "string" then
    return operand.size(entry, key, default)
  end
  entry:expect(key, given:lower() == "any", 'a number, or "any" for a size that is given at run time')
  if problem.free then
    failure.raise("batch and $ are both left to run time, and only one can be", key)
  end
  problem.free = FREE_NAMES[key]
  return problem.free
end

---@param entry Entry
---@param problem FixedProblem
---@param name string
---@param type string
---@param rows Size
---@param cols Size
---@return Operand
function operand.matrix(entry, problem, name, type, rows, cols)
  local key, stride = name .. "_stride", cols
  if entry:has(key) then
    local row = size.known(cols) or failure.raise("$ cannot be given: the row's length is left to run time", key)
    stride = entry:integer(key, row --[[@as number]], 2 ^ 31)
  end
  local span = size.times(size.known(rows) or 1, size.known(stride) or 1, size.known(problem.batch) or 1)
  if span * types.get(type).size >= 2 ^ 31 then
    failure.raise("$ would span 2 GiB or more, which is the limit", name)
  end
  local matrix = problem.batch == 1 and 0 or size.times(rows, stride)
  return { name = name, field = name, type = type, rows = rows, cols = cols, stride = stride, matrix = matrix }
end

---A matrix with out's rows, and by default its columns.
---@param entry Entry
---@param problem FixedProblem
---@param name string
---@param type string
---@param cols? Size
---@return Operand
function operand.like_out(entry, problem, name, type, cols)
  local x = operand.matrix(entry, problem, name, type, problem.rows, cols or problem.cols)
  x.image = problem.image
  return x
end

---A dense tensor of rank 4 that serves the whole batch.
---@param name string
---@param type string
---@param shape integer[]
---@return Operand
function operand.dense(name, type, shape)
  local x = { name = name, field = name, type = type, cols = shape[4], stride = shape[4], matrix = 0 }
  x.rows, x.image = shape[1] * shape[2] * shape[3], { shape[1], shape[2], shape[3] }
  return x
end

---A value for each column.
---@param name string
---@param type string
---@param cols Size
---@return Operand
function operand.vector(name, type, cols)
  return { name = name, field = name, type = type, rows = 1, cols = cols, stride = 0, matrix = 0, is_vector = true }
end

---An input of out's shape, or of what the entry says that it broadcasts from.
---@param entry Entry
---@param problem FixedProblem
---@param name string
---@param type string
---@param default? string
---@return Operand
function operand.broadcasting(entry, problem, name, type, default)
  local from = entry:choice("broadcast", { "none", "row", "column", "scalar" }, default or "none")
  local has_rows, has_cols = from == "none" or from == "column", from == "none" or from == "row"
  local x = has_rows and operand.like_out(entry, problem, name, type, has_cols and problem.cols or 1)
    or operand.vector(name, type, has_cols and problem.cols or 1)
  x.repeats = not has_cols
  return x
end

---@param entry Entry
---@param x Flow
---@param name string
---@param needs_scale? boolean
function operand.read_quantisation(entry, x, name, needs_scale)
  local type, key = types.get(x.type), name .. "_scale"
  x.scale = (entry:has(key) or needs_scale) and entry:positive(key, "f32") or nil
  x.zero_point = type.size == 1 and entry:integer(name .. "_zero_point", type.min, type.max, 0) or 0
end

---Reads the quantisation of an entry's first input, which floats do not have.
---@param entry Entry
---@param a Flow
function operand.read_first_quantisation(entry, a)
  if not types.get(a.type).float then
    operand.read_quantisation(entry, a, "a", true)
  end
end

---@param flow Flow
---@return Flow tensor without a shape
function operand.quantisation_of(flow)
  return { type = flow.type, scale = flow.scale, zero_point = flow.zero_point }
end

---@param x Operand
---@param flow Flow
---@return Operand x
function operand.holding(x, flow)
  x.scale, x.zero_point, x.frac_bits = flow.scale, flow.zero_point, flow.frac_bits
  return x
end

---Whether the rows of every operand follow each other, and are all of out's length.
---@param problem FixedProblem
---@return boolean
function operand.are_one_run(problem)
  return #list.filter(problem.parameters, function(x)
    return x.stride ~= problem.cols or x.repeats
  end) == 0
end

---The address of an element, in the matrix of the batch that the C variable `matrix` selects.
---@param x Operand
---@param row Size
---@param col Size
---@return Pointer
function operand.at(x, row, col)
  local offset = size.plus(size.times("matrix", x.matrix), size.plus(size.times(row, x.stride), x.repeats and 0 or col))
  local pointer = value.pointer(x.name, x.type, x.field == "out"):at(offset)
  pointer.repeats = x.repeats
  return pointer
end

---@param k Builder
---@param from Pointer
---@param type? string to load it as
---@param count? Size of lanes, if not all
---@return Value
function operand.load(k, from, type, count)
  if from.repeats then
    return k:splat(type or from.type, types.widened(from.type, assert(from.element)))
  end
  return k:load(from, type, not from.is_padded and count or nil)
end

---The initialiser of a tw_tensor.
---@param x Operand|Flow one without a shape gives only its type and quantisation
---@param batch Size
---@return string
function operand.tensor(x, batch)
  local fields = { ".type = " .. types.get(x.type).enum }
  if x.is_vector then
    fields[2] = text.format(".rank = 1, .shape = {$}", x.cols)
  elseif x.rows then
    local shape, strides = list.flatten({ x.image or { x.rows }, { x.cols } }), { x.stride, 1 }
    for d = #shape - 1, 2, -1 do
      table.insert(strides, 1, size.times(shape[d], strides[1]))
    end
    if #shape < 4 then
      table.insert(shape, 1, x.matrix == 0 and 1 or batch)
      table.insert(strides, 1, x.matrix)
    end
    local signed = list.map(strides, function(stride)
      return size.signed(stride, "ptrdiff_t")
    end)
    fields[2] = text.format(".rank = $, .shape = {$}, .stride = {$}", #shape, text.join(shape), text.join(signed))
  end
  fields[#fields + 1] = x.scale and ".scale = " .. types.literal("f32", x.scale)
  fields[#fields + 1] = (x.zero_point or 0) ~= 0 and text.format(".zero_point = $", x.zero_point) or nil
  fields[#fields + 1] = (x.frac_bits or 0) ~= 0 and text.format(".frac_bits = $", x.frac_bits) or nil
  return "{" .. text.join(fields) .. "}"
end

return operand
