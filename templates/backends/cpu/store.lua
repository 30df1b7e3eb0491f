-- The store of a product of bytes: the zero points' terms, and then the output stage, while the sums are in cache.
local epilogue = require("templates.epilogue.steps")
local stage = require("templates.epilogue.stage")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local usual_layer = require("templates.backends.cpu.usual_layer")
local value = require("gen.lang.value")

local quantised = {}

---One vector of columns of a list, or the stage's one value for them all.
---@param k Builder
---@param name string
---@param type string
---@param count? string
---@param convert? fun(k: Builder, values: Value): Value
---@return Value
local function by_column(k, name, type, count, convert)
  local values = k:var(name, k:splat(type, "stage." .. name))
  k:when(text.format("block->$s != NULL", name), function()
    local loaded = k:load(value.pointer("block->" .. name .. "s", type):at("j"):at("column"), type, count)
    k:set(values, convert and convert(k, loaded) or loaded)
  end)
  return values
end

---Goes down one vector of columns, so that what varies by column is loaded once.
---@param k Builder
---@param type string
---@param count? string
---@param finish fun(sum: Value): Value
---@param mode string names the loop's region
local function each_row(k, type, count, finish, mode)
  local function row()
    local sum = k:var(
      "sum",
      k:apply("add", k:load(value.pointer("tile", "s32"):at("r * sums_row + column")), k:vector("s32", "bias"))
    )
    k:when("row_factor != 0", function()
      local term = text.format("(int32_t)(row_factor * block->row_sums[(i + r) * $])", k.isa:lanes("s32"))
      k:update(sum, "add", k:splat("s32", term))
    end)
    k:when("block->c != NULL", function()
      local c = k:input_at("c", type, "block->c", "tw_offset(i + r, block->c_row) + j")
      k:update(sum, "add", k:load(c:at("column"), "s32", count))
    end)
    k:store(value.pointer("out", type, true):at("tw_offset(r, out_row)"):at("column"), finish(sum), count)
  end
  k:loop("size_t r = 0; r < rows; r++", function()
    k:region(count and "edge" or mode, row)
  end)
end

---@param k Builder
---@param type string
---@param count? string
---@param finish fun(sum: Value): Value
local function through_the_stage(k, type, count, finish)
  local function rows_scaled_by(scale, mode)
    each_row(k, type, count, function(sum)
      scale(sum)
      return finish(sum)
    end, mode)
  end
  k:when("stage.rounding == TW_ROUND_FP32", function()
    rows_scaled_by(stage.in_floats(k, by_column(k, "scale", "f32", count, stage.combine_scales)), "floats")
  end, function()
    local multiplier = by_column(k, "multiplier", "s32", count)
    rows_scaled_by(stage.in_fixed_point(k, multiplier, by_column(k, "shift", "s32", count)), "fixed")
  end)
end

---Defines a tw_store_fn for sums that can be read to a whole vector, and returns its name.
---@param unit Unit
---@param out_type string
---@param loops Loop[] gains its loops
---@return string
function quantised.store_function(unit, out_type, loops)
  -- Once it is clamped, a byte of either sign is stored the same way.
  local type = out_type == "u8" and "s8" or out_type
  local comment = type == "s32" and "Stores the sums of bytes." or "Takes the sums of bytes through the output stage."
  local name, regions = unit:define(unit:symbol("store", type), epilogue.STORE_PARAMETERS, comment, function(k)
    local finish = type ~= "s32" and stage.finisher(k, "block->constants")
    k:line("const uint32_t row_factor = block->row_factor;")
    k:line("const ptrdiff_t out_row = block->out_row;")
    k:input_at("tile", "s32", "sums")
    k:output_at("out", type, "block->out", "tw_offset(i, out_row) + j")
    local biases = k:input_at("biases", "s32", "block->bias", "j")
    k:each_vector("column", "cols", k.isa:lanes("s32"), function(count)
      k:let("bias", k:load(biases:at("column")))
      if finish then
        through_the_stage(k, type, count, finish)
      else
        each_row(k, type, count, function(sum)
          return sum
        end, "sums")
      end
    end)
  end)
  local form = ".out = " .. types.get(type).enum
  for _, mode in ipairs({ "sums", "fixed", "floats" }) do
    loops[#loops + 1] = regions[mode]
      and { name = mode, form = form, elements = unit.isa:lanes("s32"), counts = regions[mode] }
  end
  if type == "s32" then
    return name
  end
  local usual_name, loop = usual_layer(unit, type, name)
  if loop then
    loop.form, loops[#loops + 1] = form, loop
  end
  return usual_name
end

return quantised
