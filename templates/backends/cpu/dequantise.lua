-- The epilogue of a plan that multiplies bytes into floats, bound to a run's tw_epilogue and tw_dequantisation.
local chain = require("templates.epilogue.chain")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local steps = require("templates.epilogue.steps")
local store = require("templates.backends.cpu.store")
local text = require("gen.base.text")
local value = require("gen.lang.value")

local dequantise = {}

local ORIGIN = { row = "i", col = "j" }

---Declares what the steps read, from the tw_epilogue named `given`.
---@param k Builder
---@param given string
---@param type string of out
---@return Bindings
local function open(k, given, type)
  k:comment("Copies, which no store to out can alias.")
  k:line("const tw_epilogue copy = $, *epilogue = &copy;", given)
  k:line("const tw_dequantisation scaling = *copy.dequantisation;")
  k:line("const tw_epilogue_constants own = *copy.constants, *constants = &own;")
  local of_floats = store.bindings_of("f32", type, ORIGIN)
  local openers = {
    bias = function(at)
      return value.pointer("scaling.bias", "u8"):as(type):at("j"):at(at.col)
    end,
    row_scales = function(at)
      local element = text.format("scaling.row_scales[tw_offset(i + $, scaling.row_step)]", at.row)
      return { type = "f32", element = element, repeats = true }
    end,
  }
  of_floats.has.alpha, of_floats.has.bias = false, "scaling.bias != NULL"
  return {
    has = of_floats.has,
    open = function(_, name)
      return openers[name] or of_floats.open(k, name)
    end,
  }
end

---Names the constants of one vector of columns, and returns the function that finishes a vector of accumulators there.
---@param k Builder
---@param bindings Bindings
---@param column Spot
---@param out_at fun(position: Position): Pointer
---@return fun(sum: Value, row: Size)
local function prepare(k, bindings, column, out_at)
  local terms = value.pointer("epilogue->bias", "u8"):as("s32"):at("j"):at(column.col)
  local term = k:let("term", k:apply("multiply", k:load(terms), k:splat("s32", "scaling.term_factor")))
  local run = { { steps.scale_rows_and_columns(bindings) }, steps.of_floats(bindings, { beta = "1.0F" }, "f32") }
  local apply = chain.prepare(k, list.flatten(run), { column })
  return function(sum, row)
    local real = k:var("real", k:change("convert", "f32", k:apply("add", sum, term)))
    local spot = { value = real, row = row, col = column.col, count = column.count }
    apply({ { spot } })
    k:store(out_at(spot), real, spot.count)
  end
end

---An ISA that would lose subnormals, or that lacks the type, leaves this to plain C.
---@param isa Isa
---@param type string
---@return boolean
local function has_own_vectors(isa, type)
  return not (isa.flushes or list.has(isa.lacks or {}, type))
end

---@param isa Isa
---@return boolean
function dequantise.is_inline_on(isa)
  return has_own_vectors(isa, "f32")
end

---@param cols integer of a microkernel's tile
---@return string condition under which it may dequantise in its registers
function dequantise.condition(cols)
  local is_inline = "block->epilogue.dequantises && block->epilogue.dequantisation->is_inline"
  return text.format("!block->stores_partial && $ && j + $ <= j_end", is_inline, cols)
end

---@param k Builder
---@param spots Spot[][] of a whole tile at (i, j)
function dequantise.inline(k, spots)
  local general = open(k, "block->epilogue", "f32")
  local bindings = { has = { bias = true, scales = general.has.scales }, open = general.open }
  local out_at = store.open_matrix(k, "out", "f32", ORIGIN)
  for v, column in ipairs(spots[1]) do
    k:scope(function()
      local finish = prepare(k, bindings, column, out_at)
      for _, row in ipairs(spots) do
        k:scope(function()
          finish(row[v].value, row[v].row)
        end)
      end
    end)
  end
end

---Defines the tw_store_fn, and returns its name.
---@param file SourceFile
---@param type string of out
---@param loops Loop[] gains its loop
---@return string
function dequantise.define(file, type, loops)
  local home = has_own_vectors(file.isa, type) and file or file.catalog:file_for(file.op, isas.load("scalar"))
  local name, lanes = home:symbol("dequantise", type), home.isa:lanes("s32")
  local comment = text.format("Scales accumulators of bytes that lie in memory, and stores them as $.", type)
  local parameters = store.PARAMETERS:gsub("%*epilogue", "*given")
  local _, regions = home:define(name, parameters, comment, function(k)
    local bindings, tile = open(k, "*given", type), k:input_at("tile", "s32", "acc")
    local out_at = store.open_matrix(k, "out", type, ORIGIN)
    k:each_vector("column", "cols", lanes, function(count)
      local column = { row = "r", col = "column", count = count }
      local finish = prepare(k, bindings, column, out_at)
      k:counted_loop(count and "edge" or "TW_STORE_FP32_LOOP", "size_t r = 0; r < rows; r++", function()
        finish(k:load(tile:at("r * acc_row"):at("column")), "r")
      end)
    end)
  end, "TW_PRIVATE")
  if home ~= file then
    file.imports:line("TW_PRIVATE tw_store_fn $;", name)
  end
  store.add_loops(loops, regions, type, lanes)
  return name
end

return dequantise
