-- A general matmul kernel: a microkernel set around one mr x nr register block, with the functions that pack for it and
-- store from it. runtime/core/kernel.h has the contract of each function.
local Product = require("templates.gemm.dot")
local cores = require("gen.target.cores")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local on_unit = require("templates.backends.c7x.matmul")
local store = require("templates.backends.cpu.store")
local text = require("gen.base.text")
local tile = require("templates.backends.cpu.microkernel_set")
local types = require("gen.lang.types")
local vector = require("templates.gemm.gemv")

---@param family MicrokernelSet
local function check_block(family)
  local isa, block, product = family.unit.isa, family.variant.block, family.product
  if block.cols % family.lanes ~= 0 then
    failure.raise("$ columns are not a multiple of the $ lanes that $ has", block.cols, family.lanes, isa.name)
  end
  if block.rows % product.rows ~= 0 then
    failure.raise("$ multiplies $ rows at a time, which does not divide $", isa.name, product.rows, block.rows)
  end
  local needed = product:registers(block.rows, block.cols / family.lanes)
  if needed > isa.registers then
    failure.raise("$x$ needs $ registers; $ has $", block.rows, block.cols, needed, isa.name, isa.registers)
  end
end

---Converts A once for all the tiles of a strip.
---@param unit Unit
---@param product Product
---@return string
local function widen(unit, product)
  local bytes = product.type == "s8"
  local from_type = bytes and product.a ~= "s8" and "u8" or product.type
  local parameters = "const void *in, ptrdiff_t in_row, void *out, size_t out_row, size_t rows, size_t k, "
    .. (bytes and "" or "TW_MAYBE_UNUSED ")
    .. "uint8_t flip"
  local name = unit:symbol(product.type, "to", product.a)
  unit:define(name, parameters, "Rewrites rows of A as " .. product.a .. ".", function(k)
    local flips = bytes and k:let("flips", k:splat(product.a, "flip"))
    k:loop("size_t r = 0; r < rows; r++", function()
      local from = k:input_at("from", from_type, "in", "tw_offset(r, in_row)")
      local to = k:output_at("to", product.a, "out", "r * out_row")
      k:each_vector("p", "k", k.isa:lanes(product.a), function(count)
        local x = k:load(from:at("p"), product.a, count)
        k:store(to:at("p"), flips and k:apply("bit_xor", x, flips) or x, count)
      end)
    end)
  end)
  return name
end

---In a small build, the runtime's own loops move data for the scalar kernels.
---@param unit Unit
---@return boolean
local function has_copiers(unit)
  return not unit.catalog.small or unit.isa.vector_bytes ~= nil
end

---The output types. A small build requantises bytes to s16 only if --types has s16.
---@param unit Unit
---@param product Product
---@return string[]
local function outputs_of(unit, product)
  return list.filter(product.outputs, function(type)
    return type ~= "s16" or not unit.catalog.small or list.has(unit.catalog.types, type)
  end)
end

---@param unit Unit
---@param product Product
---@return string name
---@return Loop[] loops
local function output_table(unit, product)
  local name, loops = unit:symbol(product.type, "outputs"), {}
  if unit:claim(name) then
    local entries = list.map(outputs_of(unit, product), function(type)
      local size = types.get(type).size
      local transposer = has_copiers(unit)
        and (product.float or size == types.get(product.type).size)
        and unit:import("transpose", type)
      local store_function = store.define(unit, product.sum, type, loops)
      return text.format("{$, $, {$, $, NULL, NULL}}", types.get(type).enum, store_function, size, transposer or "NULL")
    end)
    unit.body:initialise(text.format("static const tw_matmul_output $[]", name), entries, "{0}")
  end
  return name, loops
end

---@param unit Unit
---@return string name
local function planning_core(unit)
  local name = unit:symbol("core")
  if unit:claim(name) then
    unit.body:initialise("static const tw_core " .. name, cores.fields(cores.for_isa(unit.isa, unit.catalog.core)))
  end
  return name
end

---@param family MicrokernelSet
---@return Description
local function register_tiles(family)
  local unit, block, product = family.unit, family.variant.block, family.product
  check_block(family)
  local packed, regions = tile.define(family, block, true)
  local tiles, tile_models = tile.table(family)
  local loops, widens = {}, product.a ~= product.type or product.depth > 1 or product.type == "s8"
  local presums = product.float and not unit.catalog.small
  return {
    model = {
      tiles = tile_models,
      fields = {
        text.format(".kc = $", (block.strip_bytes or unit.isa.strip_bytes) / types.get(product.a).size),
        text.format(".b_bytes = $", block.b_bytes or unit.isa.b_bytes),
        ".widens = " .. tostring(widens),
        text.format(".packed_steps = $, .packed_iteration = $", tile.unroll(family), tile.turn(regions.step)),
      },
    },
    fields = {
      ".core = &" .. planning_core(unit),
      ".packed = " .. packed,
      ".microkernels = " .. tiles,
      ".gemv_dot = " .. (presums and vector.dot(unit, product, loops) or "NULL"),
      ".gemv_axpy = " .. (presums and vector.gemv_axpy(unit, product, loops) or "NULL"),
      ".widen = " .. (widens and widen(unit, product) or "NULL"),
    },
    facts = {
      registers = product:registers(block.rows, math.floor(block.cols / family.lanes)),
      step_depth = tile.unroll(family) * product.depth,
      instructions = regions,
    },
    loops = loops,
  }
end

---@param unit Unit
---@param variant Instance
---@param product Product
---@return Description
local function describe_family(unit, variant, product)
  local family = { unit = unit, variant = variant, product = product, lanes = unit.isa:lanes(product.sum) }
  local own = product.on_unit and on_unit.describe(unit, variant) or register_tiles(family)
  local signature = Product.signature(product.type)
  local arithmetic = {
    text.format(".a_types = $, .b_types = $", types.mask(signature.a), types.mask(signature.b)),
    ".acc_size = " .. types.get(product.sum).size,
    ".depth = " .. product.depth,
    ".paired = " .. tostring(product.rows == 2),
    ".a_is_unsigned = " .. tostring(product.type == "s8" and product.a ~= "s8"),
    ".flushes = " .. tostring(product.float and unit.isa.flushes or false),
    ".a_size = " .. types.get(product.a).size,
    ".lanes = " .. family.lanes,
  }
  local packer = ".packer = " .. product:packer(variant.block.cols, has_copiers(unit) and unit or nil)
  local outputs, store_loops = output_table(unit, product)
  local facts = own.facts or {}
  facts.sum_type, facts.output_types = product.sum, outputs_of(unit, product)
  facts.packed_b = { type = product.type, panel_columns = variant.block.cols, depth_group = product.depth }
  return {
    model = own.model and { tiles = own.model.tiles, fields = list.flatten({ arithmetic, own.model.fields }) },
    fields = list.flatten({ own.model and {} or arithmetic, own.fields, { packer, ".outputs = " .. outputs } }),
    facts = facts,
    loops = list.flatten({ own.loops or {}, store_loops }),
  }
end

---Defines the record of the same register block for the bounded-weights dot instruction, with fewer rows if it needs
---more registers.
---@param unit Unit
---@param variant Instance
---@param product Product
---@return string? address unless not even one row fits the registers
local function for_bounded_weights(unit, variant, product)
  for rows = variant.block.rows, 1, -1 do
    if product:registers(rows, variant.block.cols / unit.isa:lanes(product.sum)) <= unit.isa.registers then
      local block, name = { rows = rows, cols = variant.block.cols }, variant.name .. "_bounded"
      local twin = { name = name, op = variant.op, type = variant.type, block = block, isa = unit.isa }
      local fields = unit.catalog.record_fields(twin, describe_family(unit, twin, product))
      unit.body:initialise("static const tw_matmul_kernel " .. name, fields)
      return "&" .. name
    end
  end
end

---@param unit Unit
---@param variant Instance
---@return Description
return function(unit, variant)
  local product = assert(Product.of(unit.isa, variant.type))
  local description = describe_family(unit, variant, product)
  local twin = product.for_bounded_weights
    and not unit.catalog.small
    and for_bounded_weights(unit, variant, product.for_bounded_weights)
  description.fields[#description.fields + 1] = twin and ".for_bounded_weights = " .. twin or nil
  return description
end
