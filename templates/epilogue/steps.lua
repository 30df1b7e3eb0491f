-- out = clamp(alpha * sums + bias + beta * c). The tiles carry it inline and the store functions loop over it, so an
-- element has the same bits whichever of them writes it.
local text = require("gen.base.text")

local epilogue = {}

epilogue.STORE_PARAMETERS =
  "const tw_block *block, const void *sums, size_t sums_row, size_t i, size_t j, size_t rows, size_t cols"

---@class Place
---@field i string the row of the first sum in the block's out
---@field j string its column
---@field count? string of lanes, if the last vector is not whole

---Where the addends come from. Each function names what it needs, and returns what loads the vector for one sum.
---@class Addends
---@field has_bias string|boolean
---@field has_c string|boolean
---@field known? table<string, string?> alpha, beta, min and max as C, where they are known and apply
---@field bias fun(): fun(column: integer): Value
---@field c fun(): fun(r: integer, column: integer): Value

---@param k Builder
---@param sums Value[][]
---@param action fun(sum: Value, r: integer, column: integer)
local function each_sum(k, sums, action)
  for r, row in ipairs(sums) do
    for v, sum in ipairs(row) do
      action(sum, r - 1, (v - 1) * k.isa:lanes(sum.type))
    end
  end
end

---Takes the sums to their final values. Constants that are not known are those of a struct named `block`.
---@param k Builder
---@param sums Value[][] by row, then by vector
---@param addends Addends
function epilogue.apply(k, sums, addends)
  local sum_type = assert(sums[1][1].type)
  local known = addends.known
  local function constant(name)
    return k:let(name, k:splat(sum_type, known and known[name] or "block->" .. name .. "." .. sum_type))
  end
  local function applies(name, flag)
    return not known and "block->" .. flag or known ~= nil and known[name] ~= nil
  end
  k:when(applies("alpha", "scaled"), function()
    local alpha = constant("alpha")
    each_sum(k, sums, function(sum)
      k:update(sum, "multiply_rounded", alpha)
    end)
  end)
  k:when(addends.has_bias, function()
    local bias = addends.bias()
    for v = 1, #sums[1] do
      local addend = k:let("bias" .. v - 1, bias((v - 1) * k.isa:lanes(sum_type)))
      for _, row in ipairs(sums) do
        k:update(row[v], "add", addend)
      end
    end
  end)
  k:when(addends.has_c, function()
    local beta, c = constant("beta"), addends.c()
    each_sum(k, sums, function(sum, r, column)
      k:set(sum, k:apply("multiply_add", c(r, column), beta, sum))
    end)
  end)
  k:when(applies("min", "clamped") or applies("max", "clamped"), function()
    local min = applies("min", "clamped") and constant("min")
    local max = applies("max", "clamped") and constant("max")
    each_sum(k, sums, function(sum)
      if min then
        k:update(sum, "at_least", min)
      end
      if max then
        k:update(sum, "at_most", max)
      end
    end)
  end)
end

---Applies the epilogue and stores the sums, as a tw_block says.
---@param k Builder
---@param type string of bias, c and out
---@param sums Value[][]
---@param place Place
function epilogue.finish(k, type, sums, place)
  local sum_type, count = sums[1][1].type, place.count
  epilogue.apply(k, sums, {
    has_bias = "block->bias != NULL",
    has_c = "block->c != NULL",
    bias = function()
      local bias = k:input_at("bias", type, "block->bias", place.j)
      return function(column)
        return k:load(bias:at(column), sum_type, count)
      end
    end,
    c = function()
      k:line("const ptrdiff_t c_row = block->c_row;")
      local c = k:input_at("c", type, "block->c", text.format("tw_offset($, c_row) + $", place.i, place.j))
      return function(r, column)
        return k:load(c:at(r, "c_row"):at(column), sum_type, count)
      end
    end,
  })
  k:line("const ptrdiff_t out_row = block->out_row;")
  local out = k:output_at("out", type, "block->out", text.format("tw_offset($, out_row) + $", place.i, place.j))
  each_sum(k, sums, function(sum, r, column)
    k:store(out:at(r, "out_row"):at(column), sum, count)
  end)
end

---Defines a tw_store_fn, and returns its name.
---@param unit Unit
---@param sum_type string
---@param type string
---@return string
function epilogue.store_function(unit, sum_type, type)
  local comment = text.format("Finishes $ sums that lie in memory, as $.", sum_type, type)
  return (
    unit:define(unit:symbol("store", type), epilogue.STORE_PARAMETERS, comment, function(k)
      k:loop("size_t r = 0; r < rows; r++", function()
        local row = k:input_at("row", sum_type, "sums", "r * sums_row")
        k:each_vector("column", "cols", k.isa:lanes(sum_type), function(count)
          local sum = k:var("sum", k:load(row:at("column"), sum_type, count))
          epilogue.finish(k, type, { { sum } }, { i = "i + r", j = "j + column", count = count })
        end)
      end)
    end)
  )
end

return epilogue
