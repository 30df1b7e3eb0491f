-- Reads an entry for matmul. Its own epilogue becomes the first steps of the chain.
local Product = require("templates.gemm.dot")
local chain = require("templates.epilogue.chain")
local epilogue = require("templates.epilogue.steps")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local read_stage = require("templates.problem.output_stage")
local read_steps = require("gen.input.steps")
local requantize = require("templates.ops.requantize")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---An operand as a factor: element (r, c) lies r * row + c * col into it.
---@class Factor
---@field operand Operand
---@field row Size
---@field col Size

---@class OrderedProduct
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
---@field shape ProductShape what its best tile depends on

---@param entry Entry
---@param order Order
---@param name string
---@param type string
---@param rows Size
---@param cols Size
---@return Factor
local function read_factor(entry, order, name, type, rows, cols)
  local transposed = entry:flag("transpose_" .. name)
  local x = operand.matrix(entry, order, name, type, transposed and cols or rows, transposed and rows or cols)
  order.described.flags[#order.described.flags + 1] = transposed and "TW_TRANSPOSE_" .. name:upper() or nil
  if types.get(type).size == 1 then
    operand.read_quantisation(entry, x, name)
  end
  local lies_by_rows = not transposed or rows == 1 and x.stride == 1 -- one dense column is one dense row
  local row = transposed and cols or x.stride
  return { operand = x, row = lies_by_rows and row or 1, col = lies_by_rows and 1 or x.stride }
end

---@param entry Entry
---@param order Order
---@param x OrderedProduct
---@param out string
---@return Step[]
local function float_epilogue(entry, order, x, out)
  local alpha, beta = entry:real("alpha", x.sum, 1), entry:real("beta", x.sum, entry:flag("c") and 1 or 0)
  if entry:has("c") and entry:flag("c") ~= (beta ~= 0) then
    failure.raise("c and beta disagree: there is a c exactly if beta is not 0")
  end
  entry:expect("alpha", alpha ~= 0, "other than 0, which would leave no product")
  local min, max = chain.read_limits(entry, x.sum)
  local constants, known =
    { alpha = alpha ~= 1 and alpha or nil, beta = beta ~= 0 and beta or nil, min = min, max = max }, {}
  for _, name in ipairs(list.sorted_keys(constants)) do
    known[name] = types.literal(x.sum, constants[name])
    table.insert(order.described.fields, text.format(".$ = $", name, types.literal("f64", constants[name])))
    table.insert(order.described.flags, "TW_" .. name:upper())
  end
  x.c = beta ~= 0 and operand.broadcasting(entry, order, "c", out) or nil

  local function apply(k, spots)
    local function loader(addend)
      return function(r, column)
        return operand.load(k, addend, spots[r + 1][column / k.isa:lanes(x.sum) + 1], x.sum)
      end
    end
    local sums = list.map(spots, function(row)
      return list.map(row, function(spot)
        return spot.value
      end)
    end)
    epilogue.apply(k, sums, {
      known = known,
      has_bias = x.bias ~= nil,
      has_c = x.c ~= nil,
      bias = function()
        return function(column)
          return loader(x.bias)(0, column)
        end
      end,
      c = function()
        return loader(x.c)
      end,
    })
  end
  x.is_bare = next(known) == nil and not x.bias
  return { { operands = {}, out = { type = out }, loaded = x.sum, apply = apply } }
end

---@param x OrderedProduct
---@return Operand[]
local function addends_of(x)
  return list.flatten({ { x.bias }, { x.c } })
end

---@param entry Entry
---@param order Order
---@param x OrderedProduct
---@param out string
---@return Step[]
local function byte_epilogue(entry, order, x, out)
  local sums = { type = "s32", row_scale = x.a.operand.scale, scale = x.b.operand.scale }
  local function apply(k, spots)
    for _, addend in ipairs(addends_of(x)) do
      for _, spot in ipairs(list.flatten(spots)) do
        k:update(spot.value, "add", operand.load(k, addend, spot, "s32"))
      end
    end
  end
  local own = { { operands = {}, out = sums, loaded = "s32", apply = apply } }
  if out ~= "s32" then
    own[2] = requantize.step(entry, order, sums)
    x.stage = own[2].form.known
  end
  return own
end

---@param entry Entry
---@param order Order
---@param x OrderedProduct
---@param out string
---@return Step[]
local function wide_epilogue(entry, order, x, out)
  local stage = read_stage(entry, order, { type = x.sum }, out, 8 * types.get(x.sum).size)
  local function by_element(k, from, to, spot)
    local sum = from.element
    for _, addend in ipairs(addends_of(x)) do
      sum = text.format(
        x.sum == "s64" and "$ + $" or "tw_int128_add($, $)",
        sum,
        operand.at(addend, spot.row, spot.col).element
      )
    end
    local shift = stage.known.shift or ("(unsigned)" .. operand.at(stage.lists[1], 0, spot.col).element)
    k:line("const int64_t scaled = tw_shift_$to_nearest($, $);", x.sum == "s64" and "s64_" or "", sum, shift)
    local clamped = text.format("tw_clamp(scaled, $, $)", stage.known.min, stage.known.max)
    k:line("$ = ($)($ + $);", to.element, types.get(out).ctype, clamped, stage.known.zero_point)
    k:count({ load = 2, alu = 10, store = 1 })
  end
  x.stage = stage.known
  local described = { op = "requantize", tensors = {}, fields = stage.fields, flags = stage.flags }
  return { { operands = stage.lists, out = stage.out, by_element = by_element, described = described } }
end

---@param entry Entry
---@param x OrderedProduct
---@return string
local function read_out_type(entry, x)
  local outputs = Product.ARITHMETIC[x.type].outputs
  local keys = { "out_scale", "out_zero_point", "rounding", "multiplier", "shift", "per_column", "min", "max" }
  local has_stage = x.type == "s8" and #list.filter(keys, function(key)
    return entry:has(key)
  end) > 0
  local out = entry:type("out_type", outputs, has_stage and x.a.operand.type or outputs[1])
  if has_stage and out == "s32" then
    failure.raise("s32 gets the sums as they are, so none of $ applies", text.join(keys))
  end
  return out
end

---@param entry Entry
---@param order Order
---@param x OrderedProduct
---@return Step[]
local function read_epilogue(entry, order, x)
  local out, floats = read_out_type(entry, x), types.get(x.type).float
  x.bias = entry:flag("bias") and operand.vector("bias", floats and out or "s32", order.cols) or nil
  if floats then
    return float_epilogue(entry, order, x, out)
  end
  x.c = entry:flag("c") and operand.broadcasting(entry, order, "c", out) or nil
  if x.c and out == "u8" then
    failure.raise("c has out's type and is added to the sums as it is, so that type must be signed")
  end
  return (x.sum == "s32" and byte_epilogue or wide_epilogue)(entry, order, x, out)
end

---@param entry Entry
---@param order Order
---@param type string
return function(entry, order, type)
  local m, n, k = operand.free_size(entry, order, "m"), operand.size(entry, "n"), operand.size(entry, "k")
  local is_byte = types.get(type).size == 1
  local kernel_type, described = is_byte and "s8" or type, { op = "matmul", tensors = {}, fields = {}, flags = {} }
  order.rows, order.cols, order.described, order.free_at = m, n, described, { "out", 2 }
  local x = {
    type = kernel_type,
    sum = Product.ARITHMETIC[kernel_type].sum,
    k = k,
    a = read_factor(entry, order, "a", type, m, k),
    b = read_factor(entry, order, "b", is_byte and entry:type("b_type", { "u8", "s8" }, type) or type, k, n),
    packed = entry:flag("packed"),
  }
  x.shape = {
    type = kernel_type,
    m = size.known(m) or "any",
    n = n,
    k = k,
    transpose_a = x.a.col ~= 1 or nil,
    transpose_b = x.b.col ~= 1 and not x.packed or nil,
    packed = x.packed or nil,
  }
  if x.packed then
    x.b.operand.matrix = 0
    table.insert(described.flags, "TW_PACKED_B")
  end

  local own = read_epilogue(entry, order, x)
  local last = own[#own]
  local following = read_steps(entry, order, last.out)
  local flow = (following[#following] or last).out
  local out = operand.matrix(entry, order, "out", flow.type, m, n)
  local inputs = list.flatten({ { x.a.operand, x.b.operand }, { x.c }, { x.bias }, last.operands })
  for _, input in ipairs(inputs) do
    described.tensors[input.field] = input
  end
  described.tensors.out =
    operand.holding(operand.matrix(entry, order, "out", last.out.type, m, n), x.stage and last.out or {})
  described.fields = list.flatten({ described.fields, (last.described or {}).fields or {} })
  described.flags = list.flatten({ described.flags, (last.described or {}).flags or {} })

  order.product, order.steps, order.following = x, list.flatten({ own, following }), following
  order.parameters = list.flatten({
    inputs,
    list.flatten(list.map(following, function(step)
      return step.operands
    end)),
    { out },
  })
  order.weights = x.packed and { x.b.operand, x.bias } or nil
end
