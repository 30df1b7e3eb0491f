-- One ISA's work on an ordered product: what its schedules share.
local Product = require("templates.gemm.dot")
local chain = require("templates.epilogue.chain")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local CACHE_LINE = 64

---@class Job
---@field k Builder
---@field order Order
---@field variant OrderedKernel
---@field x OrderedProduct
---@field product Product
---@field core Core
---@field block Block of the general kernel
---@field lanes integer
---@field passes Pass[]
---@field out Operand
---@field a_flips boolean these four are about bytes; see runtime/ops/matmul/zero_points.c
---@field b_flips boolean
---@field a_zero integer
---@field b_zero integer
---@field b_is "in place"|"staged"|"packed"
---@field nr integer columns in a panel of B, unless it is read in place
---@field shifts_back boolean if a ragged last vector moves back to end where the row does
---@field cols integer that the tiles cover
---@field reorders boolean if the sums may go in another order than in the general kernels
---@field tiling Tiling
local Job = {}
Job.__index = Job

---@param k Builder
---@param order Order
---@param variant OrderedKernel
---@return Job
function Job.new(k, order, variant)
  local x = assert(order.product)
  local product = assert(Product.of(k.isa, x.type))
  local a, b, flips = x.a.operand, x.b.operand, x.type == "s8" and not product.on_unit
  local a_flips, b_flips = flips and (a.type == "u8") ~= (product.a ~= "s8"), flips and b.type == "u8"
  return setmetatable({
    k = k,
    order = order,
    variant = variant,
    x = x,
    product = product,
    core = variant.core,
    block = variant.block,
    nr = variant.block.cols,
    lanes = k.isa:lanes(x.sum),
    passes = chain.passes(x.sum, order.steps),
    out = order.parameters[#order.parameters],
    a_flips = a_flips,
    b_flips = b_flips,
    a_zero = (a.zero_point or 0) + (not a_flips and 0 or a.type == "s8" and 128 or -128),
    b_zero = (b.zero_point or 0) - (b_flips and 128 or 0),
  }, Job)
end

---Declares an array on the stack.
---@param name string
---@param type string
---@param count number
---@return Pointer
function Job:on_stack(name, type, count)
  self.k:line("TW_ALIGNED $ $[$];", types.get(type).ctype, name, count)
  return value.pointer(name, type, true)
end

---The same in the workspace, if the entry has one.
---@param name string
---@param type string
---@param count number
---@return Pointer
function Job:scratch(name, type, count)
  if not self.order.has_workspace then
    return self:on_stack(name, type, count)
  end
  local at = math.max(self.variant.workspace - (CACHE_LINE - 1), 0)
  self.variant.workspace = at + size.round_up(count * types.get(type).size, CACHE_LINE) + CACHE_LINE - 1
  return self.k:output(name, type, text.format("($ *)tw_scratch(workspace, $)", types.get(type).ctype, at))
end

---@param factor Factor
---@param r Size
---@param c Size
---@return Pointer
function Job.element(factor, r, c)
  return operand.at(factor.operand, 0, size.plus(size.times(r, factor.row), size.times(c, factor.col)))
end

---@return integer elements in a panel of packed weights
function Job:panel()
  return size.round_up(self.x.k, self.product.depth) * self.nr
end

---Names the parts of the packed weights, which lie as in runtime/ops/matmul/weights.c, and records their layout.
---@return Pointer panels
function Job:open_weights()
  local k, x, b, n = self.k, self.x, self.x.b, self.order.cols
  local element = types.get(x.type).size
  local bias = x.bias or x.type == "s8" and self.a_zero ~= 0 and operand.vector("bias", "s32", n)
  local bias_size = x.bias and types.get(x.bias.type).size or x.type == "s8" and 4 or 0
  local bias_bytes = size.round_up(n * bias_size, CACHE_LINE)
  self.variant.packed_size = bias_bytes + math.ceil(n / self.nr) * self:panel() * element
  self.variant.weights = {
    ".packer = " .. self.product:packer(self.nr),
    text.format(".k = $, .n = $, .row = $, .col = $", x.k, n, b.row * element, b.col * element),
    text.format(".bias_size = $, .bias_bytes = $", bias_size, bias_bytes),
    text.format(".is_unsigned = $, .flips = $", tostring(b.operand.type == "u8"), tostring(self.b_flips)),
    text.format(".a_zero = $, .b_zero = $", self.a_zero, b.operand.zero_point or 0),
  }
  if bias then
    k:input_at("bias", bias.type, "packed")
  end
  return k:input_at("panels", x.type, "packed", bias_bytes > 0 and text.number(bias_bytes / element) or nil)
end

---Takes sums of floats through the steps, and stores them.
---@param spots Spot[][]
function Job:finish_in_registers(spots)
  chain.apply(self.k, self.passes[1].steps, spots)
  for _, spot in ipairs(list.flatten(spots)) do
    self.k:store(operand.at(self.out, spot.row, spot.col), spot.value, spot.count)
  end
end

---What the zero points add to the sums of bytes. Each is absent where it is 0.
---@class Terms
---@field columns? fun(column: Size): Pointer
---@field rows? Pointer a vector for each row

---Takes sums that lie in memory through the steps.
---@param sums Pointer
---@param sums_row number
---@param window { i: Size, rows: Size, j: Size, cols: integer, is_padded: boolean }
---@param terms Terms
function Job:finish(sums, sums_row, window, terms)
  local k = self.k
  k:turns("r", 0, window.rows, 1, function(r)
    chain.finish(k, self.passes, {
      row = size.plus(window.i, r),
      col = window.j,
      length = window.cols,
      is_padded = window.is_padded,
      from = function(column)
        return sums:at(size.plus(size.times(r, sums_row), column))
      end,
      begin = function(sum, column)
        local rows = terms.rows and terms.rows:at(size.times(r, self.lanes))
        for _, term in ipairs(list.flatten({ { terms.columns and terms.columns(column) }, { rows } })) do
          k:update(sum, "add", k:load(term))
        end
      end,
    }, self.out)
  end)
end

---Packing leaves the columns' terms in the bias, which is a step of its own only if the entry has one.
---@param j Size
---@return (fun(column: Size): Pointer)?
function Job:packed_terms(j)
  local is_only_terms = self.x.packed and self.x.type == "s8" and self.a_zero ~= 0 and not self.x.bias
  return is_only_terms and function(column)
    return value.pointer("bias", "s32"):at(size.plus(j, column))
  end or nil
end

---@param sum Value of a row of A
---@return Value
function Job:row_term(sum)
  return self.k:apply("multiply", sum, self.k:splat("s32", 0 - self.b_zero))
end

---@param sum Value of a column of B, with its padding
---@return Value
function Job:column_term(sum)
  local k = self.k
  local padding = size.round_up(self.x.k, self.product.depth) - self.x.k
  local centred = k:apply(
    "subtract",
    k:splat("s32", (self.x.k * self.b_zero - (self.b_flips and 128 * padding or 0) + 2 ^ 31) % 2 ^ 32 - 2 ^ 31),
    sum
  )
  return k:apply("multiply", centred, k:splat("s32", self.a_zero))
end

---Rows in strips of at most `most`, whose last may be of a height that only a run knows.
---@param most integer
---@param body fun(i: Size, rows: Size)
function Job:strips(most, body)
  local k, m = self.k, self.order.rows
  if type(m) == "number" then
    k:pieces("i", m, most, body)
    return
  end
  k:loop(text.format("size_t i = 0; i < m; i += $", most), function()
    k:line("const size_t rows = tw_min(m - i, $);", most)
    k:region("each 1", function()
      body("i", "rows")
    end)
  end)
end

return Job
