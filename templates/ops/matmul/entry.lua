-- Reads a spec's entry for matmul. Its own epilogue becomes the first step of the chain.
local Dot = require("templates.gemm.dot")
local chain = require("templates.epilogue.chain")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local output_stage = require("templates.problem.output_stage")
local size = require("gen.lang.size")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---A or B, with its strides: element (r, c) lies r * row + c * col into it.
---@class Factor
---@field operand Operand
---@field row Size
---@field col Size

---@class FixedMatmul
---@field type string of its kernels
---@field acc string
---@field k integer
---@field a Factor
---@field b Factor
---@field bias? Operand
---@field c? Operand
---@field stage? KnownStage
---@field bindings? Bindings of the output stage of bytes
---@field packed boolean
---@field may_flush boolean
---@field is_bare? boolean if it is of floats, with no epilogue of its own
---@field shape? MatmulShape what its best tile depends on, if the tuner looks for that

local matmul_entry = {}

---Reads the quantisation of A or B.
---@param entry Entry
---@param x Operand
---@param row Size
---@param col Size
---@return Factor
function matmul_entry.factor(entry, x, row, col)
  if types.get(x.type).size == 1 then
    operand.read_quantisation(entry, x, x.name)
  end
  return { operand = x, row = row, col = col }
end

---@param entry Entry
---@param a string
---@return string
function matmul_entry.type_of_b(entry, a)
  local choices = Dot.signature(a).b
  return choices[2] and entry:type("b_type", choices, a) or a
end

---@param entry Entry
---@param problem FixedProblem
---@param name string
---@param type string
---@param rows Size
---@param cols Size
---@return Factor
local function read_factor(entry, problem, name, type, rows, cols)
  local transposed = problem.descriptor:read(entry, "transpose_" .. name, "flag")
  local x = operand.matrix(entry, problem, name, type, transposed and cols or rows, transposed and rows or cols)
  local lies_by_rows = not transposed or rows == 1 and x.stride == 1 -- one dense column is one dense row
  local row = transposed and cols or x.stride
  return matmul_entry.factor(entry, x, lies_by_rows and row or 1, lies_by_rows and 1 or x.stride)
end

---@param inputs Operand[]
---@param known table<string, any>
---@return Bindings
local function bindings_of(inputs, known)
  local has = { alpha = known.alpha ~= nil, min = known.min ~= nil, max = known.max ~= nil }
  for _, input in ipairs(inputs) do
    has[input.name] = true
  end
  local function open(_, name)
    return function(position)
      return operand.at(assert(list.named(inputs, name)), position.row, position.col)
    end
  end
  return { has = has, open = open }
end

---@param entry Entry
---@param problem FixedProblem
---@param x FixedMatmul
---@param out string
---@return Step
local function float_epilogue(entry, problem, x, out)
  local alpha, beta = entry:real("alpha", x.acc, 1), entry:real("beta", x.acc, entry:flag("c") and 1 or 0)
  if entry:has("c") and entry:flag("c") ~= (beta ~= 0) then
    failure.raise("c and beta disagree: there is a c exactly if beta is not 0")
  end
  entry:expect("alpha", alpha ~= 0, "other than 0, which would leave no product")
  local min, max = chain.read_limits(entry, x.acc)
  local known = {}
  local constants = { alpha = alpha ~= 1 and alpha or nil, beta = beta ~= 0 and beta or nil, min = min, max = max }
  for name, constant in pairs(constants) do
    known[name], problem.descriptor.values[name] = types.literal(x.acc, constant), constant
  end
  x.c = beta ~= 0 and operand.broadcasting(entry, problem, "c", out) or nil
  x.is_bare = next(known) == nil and not x.bias
  local inputs = list.flatten({ { x.c }, { x.bias } })
  return chain.join(steps.of_floats(bindings_of(inputs, known), known, x.acc), x.acc, inputs, { type = out })
end

---@param entry Entry
---@param problem FixedProblem
---@param x FixedMatmul
---@param out string
---@return Step
local function integer_epilogue(entry, problem, x, out)
  x.c = entry:flag("c") and operand.broadcasting(entry, problem, "c", out) or nil
  if x.c and out == "u8" then
    failure.raise("c has out's type and is added to the accumulators as it is, so that type must be signed")
  end
  local inputs = list.flatten({ { x.c }, { x.bias } })
  local accs = { type = x.acc, row_scale = x.a.operand.scale, scale = x.b.operand.scale }
  if out == x.acc then
    return chain.join(steps.addends(bindings_of(inputs, {})), x.acc, inputs, accs)
  end
  local stage = output_stage.read(entry, problem, problem.descriptor, accs, out)
  x.stage, inputs = stage.known, list.flatten({ inputs, stage.per_channel })
  local bindings = bindings_of(inputs, {})
  if x.acc ~= "s32" then
    return { operands = inputs, out = stage.out, by_element = steps.of_wide(bindings, x.stage, x.acc).by_element }
  end
  x.bindings = bindings
  local requantising = { steps.scale(bindings, x.stage), steps.to_output(x.stage) }
  return chain.join(list.flatten({ steps.addends(bindings), requantising }), x.acc, inputs, stage.out)
end

---@param entry Entry
---@param x FixedMatmul
---@return string
local function read_out_type(entry, x)
  local outputs = Dot.signature(x.type).outputs
  local keys = { "out_scale", "out_zero_point", "rounding", "multiplier", "shift", "per_column", "min", "max" }
  local has_stage = x.acc == "s32" and #list.filter(keys, function(key)
    return entry:has(key)
  end) > 0
  local out = entry:type("out_type", outputs, has_stage and x.a.operand.type or outputs[1])
  if has_stage and out == "s32" then
    failure.raise("s32 gets the accumulators as they are, so none of $ applies", text.join(keys))
  end
  return out
end

---Reads what follows the product, once the problem has its rows and columns.
---@param entry Entry
---@param problem FixedProblem
---@param read_steps fun(flow: Flow): Step[]
---@param x table the fields k, a, b and packed of a FixedMatmul, which it becomes
function matmul_entry.complete(entry, problem, read_steps, x)
  local signature = Dot.signature(problem.type)
  x.type, x.acc = signature.name, signature.acc
  x.may_flush = x.type == "f32" and problem.descriptor:read(entry, "flush", "flag")
  problem.is_unfindable = x.may_flush -- a plan's problem does not say whether it may flush
  local out_type, is_float = read_out_type(entry, x), types.get(problem.type).float
  x.bias = entry:flag("bias") and operand.vector("bias", is_float and out_type or "s32", problem.cols) or nil
  local own = (is_float and float_epilogue or integer_epilogue)(entry, problem, x, out_type)
  problem.matmul, problem.following = x, read_steps(own.out)
  problem.steps, problem.parameters = list.flatten({ { own }, problem.following }), { x.a.operand, x.b.operand }
  for _, input in ipairs(list.flatten({ problem.parameters, own.operands })) do
    problem.descriptor.tensors[input.field] = input
  end
  problem.descriptor.tensors.out =
    operand.holding(operand.like_out(entry, problem, "out", own.out.type), x.stage and own.out or {})
  problem.parameters = list.flatten({ problem.parameters, list.flatten(list.pluck(problem.steps, "operands")) })
  table.insert(problem.parameters, operand.like_out(entry, problem, "out", problem.steps[#problem.steps].out.type))
  problem.weights = x.packed and { x.b.operand, x.bias } or nil
end

---@param entry Entry
---@param problem FixedProblem
---@param read_steps fun(flow: Flow): Step[]
function matmul_entry.read(entry, problem, read_steps)
  local m, n, k = operand.free_size(entry, problem, "m"), operand.size(entry, "n"), operand.size(entry, "k")
  problem.rows, problem.cols, problem.free_at = m, n, { "out", 2 }
  local x = {
    k = k,
    a = read_factor(entry, problem, "a", problem.type, m, k),
    b = read_factor(entry, problem, "b", matmul_entry.type_of_b(entry, problem.type), k, n),
    packed = problem.descriptor:read(entry, "packed", "flag"),
  }
  x.shape = {
    type = Dot.signature(problem.type).name,
    m = size.known(m) or "any",
    n = n,
    k = k,
    transpose_a = x.a.col ~= 1 or nil,
    transpose_b = x.b.col ~= 1 and not x.packed or nil,
    packed = x.packed or nil,
  }
  x.b.operand.matrix = x.packed and 0 or x.b.operand.matrix
  matmul_entry.complete(entry, problem, read_steps, x)
end

return matmul_entry
