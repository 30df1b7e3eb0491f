-- With a short K, storing takes as long as the sums. So the usual layer, which rounds doubly and has no c and no zero
-- point of B, gets a store with no tests in its loop.
local epilogue = require("templates.epilogue.steps")
local list = require("gen.base.list")
local stage = require("templates.epilogue.stage")
local text = require("gen.base.text")
local value = require("gen.lang.value")

---Two vectors are clamped together, in lanes of half the width.
---@param k Builder
---@return fun(to: Pointer, sums: Value[])
local function pair_finisher(k)
  local limits = list.map({ "min", "max", "zero_point" }, function(field)
    return k:let("narrow_" .. field, k:splat("s16", "(int16_t)stage." .. field))
  end)
  return function(to, sums)
    local pair = k:var("pair", k:narrow("saturated", "s16", sums))
    k:set(pair, k:apply("at_most", k:apply("at_least", pair, limits[1]), limits[2]))
    k:perform("store_narrowed", "s8 s16", to, k:apply("add", pair, limits[3]))
  end
end

---Goes down some vectors of columns, so that what varies by column is loaded once.
---@param k Builder
---@param type string
---@param vectors integer
---@param finish fun(to: Pointer, sums: Value[])
local function each_column(k, type, vectors, finish)
  local lanes = k.isa:lanes("s32")
  local function load(name, v, row)
    return k:load(value.pointer(name, "s32"):at(row or 0):at("column"):at(v * lanes))
  end
  k:loop(text.format("; column + $ <= cols; column += $", vectors * lanes, vectors * lanes), function()
    local columns = list.times(vectors, function(v)
      return {
        bias = k:let("bias" .. v, load("biases", v)),
        multiplier = k:var("multiplier" .. v, stage.constant(k, "s32", "multiplier")),
        shift = k:var("shift" .. v, stage.constant(k, "s32", "shift")),
      }
    end)
    k:when("block->multipliers != NULL", function()
      for v, column in ipairs(columns) do
        k:set(column.multiplier, load("block->multipliers", v - 1, "j"))
        k:set(column.shift, load("block->shifts", v - 1, "j"))
      end
    end)
    local scalings = list.map(columns, function(column, v)
      return stage.in_fixed_point(k, column.multiplier, column.shift, stage.USUAL, tostring(v - 1))
    end)
    k:loop("size_t r = 0; r < rows; r++", function()
      k:region("vectors_" .. vectors, function()
        local sums = list.map(columns, function(column, v)
          local sum = k:var("sum" .. v - 1, k:apply("add", load("tile", v - 1, "r * sums_row"), column.bias))
          scalings[v](sum)
          return sum
        end)
        finish(value.pointer("out", type, true):at("tw_offset(r, out_row)"):at("column"), sums)
      end)
    end)
  end)
end

---Defines a tw_store_fn that hands other layers, and columns that do not fill a vector, to a general one.
---@param unit Unit
---@param type string
---@param general string
---@return string name
---@return Loop? loop unless it is defined already
return function(unit, type, general)
  local pairs_up = type == "s8" and unit.isa:pattern("store_narrowed", "s8 s16") and not unit.catalog.small
  local comment = "Stores a layer that rounds doubly, and has no c and no zero point of B."
  local name, regions = unit:define(general .. "_usual", epilogue.STORE_PARAMETERS, comment, function(k)
    local clamped = stage.finisher(k, "block->constants")
    k:input_at("tile", "s32", "sums")
    k:line("size_t column = 0;")
    k:when(stage.IS_USUAL .. " && block->row_factor == 0 && block->c == NULL", function()
      k:line("const ptrdiff_t out_row = block->out_row;")
      k:output_at("out", type, "block->out", "tw_offset(i, out_row) + j")
      k:input_at("biases", "s32", "block->bias", "j")
      if pairs_up then
        each_column(k, type, 2, pair_finisher(k))
      end
      each_column(k, type, 1, function(to, sums)
        k:store(to, clamped(sums[1]))
      end)
    end)
    k:when("column < cols", function()
      k:line("$(block, tile + column, sums_row, i, j + column, rows, cols - column);", general)
    end)
  end)
  local vectors = pairs_up and 2 or 1
  local counts = regions["vectors_" .. vectors]
  return name, counts and { name = "usual", elements = vectors * unit.isa:lanes("s32"), counts = counts }
end
