-- Reads a spec's entry for matmul. Its own epilogue becomes the first step of the chain.
local Product = require("templates.gemm.dot")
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
---@field sum string
---@field k integer
---@field a Factor
---@field b Factor
---@field bias? Operand
---@field c? Operand
---@field stage? KnownStage
---@field packed boolean
---@field is_bare? boolean if it is of floats, with no epilogue of its own
---@field shape MatmulShape what its best tile depends on

---@param entry Entry
---@param order FixedProblem
---@param name string
---@param type string
---@param rows Size
---@param cols Size
---@return Factor
local function read_factor(entry, order, name, type, rows, cols)
  local transposed = order.descriptor:read(entry, "transpose_" .. name, "flag")
  local x = operand.matrix(entry, order, name, type, transposed and cols or rows, transposed and rows or cols)
  if types.get(type).size == 1 then
    operand.read_quantisation(entry, x, name)
  end
  local lies_by_rows = not transposed or rows == 1 and x.stride == 1 -- one dense column is one dense row
  local row = transposed and cols or x.stride
  return { operand = x, row = lies_by_rows and row or 1, col = lies_by_rows and 1 or x.stride }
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
---@param order FixedProblem
---@param x FixedMatmul
---@param out string
---@return Step
local function float_epilogue(entry, order, x, out)
  local alpha, beta = entry:real("alpha", x.sum, 1), entry:real("beta", x.sum, entry:flag("c") and 1 or 0)
  if entry:has("c") and entry:flag("c") ~= (beta ~= 0) then
    failure.raise("c and beta disagree: there is a c exactly if beta is not 0")
  end
  entry:expect("alpha", alpha ~= 0, "other than 0, which would leave no product")
  local min, max = chain.read_limits(entry, x.sum)
  local known = {}
  local constants = { alpha = alpha ~= 1 and alpha or nil, beta = beta ~= 0 and beta or nil, min = min, max = max }
  for name, constant in pairs(constants) do
    known[name], order.descriptor.values[name] = types.literal(x.sum, constant), constant
  end
  x.c = beta ~= 0 and operand.broadcasting(entry, order, "c", out) or nil
  x.is_bare = next(known) == nil and not x.bias
  local inputs = list.flatten({ { x.c }, { x.bias } })
  return chain.join(steps.of_floats(bindings_of(inputs, known), known, x.sum), x.sum, inputs, { type = out })
end

---@param entry Entry
---@param order FixedProblem
---@param x FixedMatmul
---@param out string
---@return Step
local function integer_epilogue(entry, order, x, out)
  x.c = entry:flag("c") and operand.broadcasting(entry, order, "c", out) or nil
  if x.c and out == "u8" then
    failure.raise("c has out's type and is added to the sums as it is, so that type must be signed")
  end
  local inputs = list.flatten({ { x.c }, { x.bias } })
  local sums = { type = x.sum, row_scale = x.a.operand.scale, scale = x.b.operand.scale }
  if out == x.sum then
    return chain.join(steps.addends(bindings_of(inputs, {})), x.sum, inputs, sums)
  end
  local stage = output_stage.read(entry, order, order.descriptor, sums, out)
  x.stage, inputs = stage.known, list.flatten({ inputs, stage.lists })
  local bindings = bindings_of(inputs, {})
  if x.sum ~= "s32" then
    return { operands = inputs, out = stage.out, by_element = steps.of_wide(bindings, x.stage, x.sum).by_element }
  end
  local requantising = { steps.scale(bindings, x.stage), steps.to_output(x.stage) }
  return chain.join(list.flatten({ steps.addends(bindings), requantising }), x.sum, inputs, stage.out)
end

---@param entry Entry
---@param x FixedMatmul
---@return string
local function read_out_type(entry, x)
  local outputs = Product.signature(x.type).outputs
  local keys = { "out_scale", "out_zero_point", "rounding", "multiplier", "shift", "per_column", "min", "max" }
  local has_stage = x.sum == "s32" and #list.filter(keys, function(key)
    return entry:has(key)
  end) > 0
  local out = entry:type("out_type", outputs, has_stage and x.a.operand.type or outputs[1])
  if has_stage and out == "s32" then
    failure.raise("s32 gets the sums as they are, so none of $ applies", text.join(keys))
  end
  return out
end

---@param entry Entry
---@param order FixedProblem
---@param read_steps fun(flow: Flow): Step[]
return function(entry, order, read_steps)
  local m, n, k = operand.free_size(entry, order, "m"), operand.size(entry, "n"), operand.size(entry, "k")
  local signature, type = Product.signature(order.type), order.type
  order.rows, order.cols, order.free_at = m, n, { "out", 2 }
  local x = {
    type = signature.name,
    sum = signature.sum,
    k = k,
    a = read_factor(entry, order, "a", type, m, k),
    b = read_factor(entry, order, "b", signature.b[2] and entry:type("b_type", signature.b, type) or type, k, n),
    packed = order.descriptor:read(entry, "packed", "flag"),
  }
  x.shape = {
    type = x.type,
    m = size.known(m) or "any",
    n = n,
    k = k,
    transpose_a = x.a.col ~= 1 or nil,
    transpose_b = x.b.col ~= 1 and not x.packed or nil,
    packed = x.packed or nil,
  }
  x.b.operand.matrix = x.packed and 0 or x.b.operand.matrix

  local out_type, is_float = read_out_type(entry, x), types.get(type).float
  x.bias = entry:flag("bias") and operand.vector("bias", is_float and out_type or "s32", n) or nil
  local own = (is_float and float_epilogue or integer_epilogue)(entry, order, x, out_type)
  order.matmul, order.following = x, read_steps(own.out)
  order.steps, order.parameters = list.flatten({ { own }, order.following }), { x.a.operand, x.b.operand }
  for _, input in ipairs(list.flatten({ order.parameters, own.operands })) do
    order.descriptor.tensors[input.field] = input
  end
  order.descriptor.tensors.out =
    operand.holding(operand.matrix(entry, order, "out", own.out.type, m, n), x.stage and own.out or {})
  order.parameters = list.flatten({ order.parameters, list.flatten(list.pluck(order.steps, "operands")) })
  table.insert(order.parameters, operand.matrix(entry, order, "out", order.steps[#order.steps].out.type, m, n))
  order.weights = x.packed and { x.b.operand, x.bias } or nil
end
