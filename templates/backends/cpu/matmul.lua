-- A general matmul kernel: a microkernel set around one mr x nr register block, with the functions that pack for it and
-- store from it. runtime/core/kernel.h has the contract of each function.
local Dot = require("templates.gemm.dot")
local cores = require("gen.target.cores")
local dequantise = require("templates.backends.cpu.dequantise")
local failure = require("gen.base.failure")
local gemv = require("templates.gemm.gemv")
local list = require("gen.base.list")
local microkernel_set = require("templates.backends.cpu.microkernel_set")
local on_unit = require("templates.backends.c7x.matmul")
local store = require("templates.backends.cpu.store")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local widen = require("templates.backends.cpu.widen")

---@param set MicrokernelSet
local function check_block(set)
  local isa, block, dot = set.file.isa, set.instance.block, set.dot
  if block.cols % set.lanes ~= 0 then
    failure.raise("$ columns are not a multiple of the $ lanes that $ has", block.cols, set.lanes, isa.name)
  end
  if block.rows % dot.rows ~= 0 then
    failure.raise("$ multiplies $ rows at a time, which does not divide $", isa.name, dot.rows, block.rows)
  end
  local needed = dot:registers(block.rows, block.cols / set.lanes)
  if needed > isa.registers then
    failure.raise("$x$ needs $ registers; $ has $", block.rows, block.cols, needed, isa.name, isa.registers)
  end
end

---In a small build, the runtime's own loops move data for the scalar kernels.
---@param file SourceFile
---@return boolean
local function has_copiers(file)
  return not file.catalog.small or file.isa.vector_bytes ~= nil
end

---The output types. Bytes give a float only if --types has it, and in a small build the same goes for s16.
---@param file SourceFile
---@param dot Dot
---@return string[]
local function outputs_of(file, dot)
  return list.filter(list.flatten({ dot.outputs, Dot.signature(dot.type).dequantised }), function(type)
    local is_always_built = list.has(dot.outputs, type) and (type ~= "s16" or not file.catalog.small)
    return is_always_built or list.has(file.catalog.types, type)
  end)
end

---@param file SourceFile
---@param dot Dot
---@return string name
---@return Loop[] loops
local function output_table(file, dot)
  local name, loops = file:symbol(dot.type, "outputs"), {}
  if file:claim(name) then
    local entries = list.map(outputs_of(file, dot), function(type)
      local size = types.get(type).size
      local transposer = has_copiers(file)
        and (dot.float or size == types.get(dot.type).size and not file.catalog.small)
        and file:import("transpose", type)
      local store_function = list.has(dot.outputs, type) and store.define(file, dot.acc, type, loops)
        or dequantise.define(file, type, loops)
      return text.format("{$, $, {$, $, NULL, NULL}}", types.get(type).enum, store_function, size, transposer or "NULL")
    end)
    file.body:initialise(text.format("static const tw_matmul_output $[]", name), entries, "{0}")
  end
  return name, loops
end

---@param file SourceFile
---@return string name
local function planning_core(file)
  local name = file:symbol("core")
  if file:claim(name) then
    file.body:initialise("static const tw_core " .. name, cores.fields(cores.for_isa(file.isa, file.catalog.core)))
  end
  return name
end

---@param set MicrokernelSet
---@param counts Counts of the epilogue of a whole tile of bytes
---@return Loop loop for one vector of it
local function inline_loop(set, counts)
  local block, for_one = set.instance.block, {}
  for class, count in pairs(counts) do
    for_one[class] = count * set.lanes / (block.rows * block.cols)
  end
  return { name = "TW_STORE_INLINE_LOOP", variant = ".out = TW_S8", elements = set.lanes, counts = for_one }
end

---@param set MicrokernelSet
---@return Description
local function describe_microkernels(set)
  local file, block, dot = set.file, set.instance.block, set.dot
  check_block(set)
  local main = not set.is_depthwise and { microkernel_set.define(set, block, true) }
  local microkernels, models, general = microkernel_set.table(set)
  local packed, regions = (main or general)[1], (main or general)[2]
  local unroll = main and microkernel_set.unroll(set) or 1
  local loops, widens = {}, dot.a ~= dot.type or dot.depth > 1 or dot.type == "s8"
  local has_gemv, is_inline = main and dot.type ~= "s32" and not file.catalog.small, microkernel_set.is_inline(set)
  local interleave = dot.rows == 2 and file:import("interleave", "x" .. 8 * dot.depth, { rows = 2, cols = 1 })
    or set.is_depthwise and dot.tap_depth > 1 and file:import("interleave", dot.a, { rows = dot.depth, cols = 1 })
  loops[1] = main and is_inline and not dot.float and inline_loop(set, regions.epilogue) or nil
  return {
    model = {
      microkernels = models,
      fields = {
        text.format(".kc = $", (block.strip_bytes or file.isa.strip_bytes) / types.get(dot.a).size),
        text.format(".b_bytes = $", block.b_bytes or file.isa.b_bytes),
        ".widens = " .. tostring(widens),
        ".has_inline_epilogue = " .. tostring(is_inline),
        ".tall_rows = " .. microkernel_set.tall_rows(set),
        text.format(".packed_steps = $, .packed_iteration = $", unroll, microkernel_set.iteration_counts(regions.step)),
      },
    },
    fields = {
      ".core = " .. (file.catalog.small and "NULL" or "&" .. planning_core(file)),
      ".packed = " .. packed,
      ".microkernels = " .. microkernels,
      ".gemv_dot = " .. (has_gemv and gemv.by_dot(file, dot, loops) or "NULL"),
      ".gemv_axpy = " .. (has_gemv and dot:is_multiply_add() and gemv.by_axpy(file, dot, loops) or "NULL"),
      ".widen = " .. ((widens or file.catalog.convolves and dot.type == "f32") and widen.define(file, dot) or "NULL"),
      interleave and ".interleave = " .. interleave or nil,
    },
    facts = {
      registers = dot:registers(block.rows, math.floor(block.cols / set.lanes)),
      step_depth = unroll * dot.depth,
      instructions = regions,
    },
    loops = loops,
  }
end

---@param file SourceFile
---@param instance Instance
---@param dot Dot
---@return Description
local function describe_set(file, instance, dot)
  local set = { file = file, instance = instance, dot = dot, lanes = file.isa:lanes(dot.acc) }
  set.is_depthwise = instance.op.builds_on ~= nil
  set.dequantises = not set.is_depthwise and #list.without(outputs_of(file, dot), dot.outputs) > 0
  local own = dot.on_unit and on_unit.describe(file, instance) or describe_microkernels(set)
  local signature = Dot.signature(dot.type)
  local arithmetic = {
    text.format(".a_types = $, .b_types = $", types.mask(signature.a), types.mask(signature.b)),
    ".acc_size = " .. types.get(dot.acc).size,
    ".depth = " .. dot.depth,
    ".paired = " .. tostring(dot.rows == 2),
    ".a_is_unsigned = " .. tostring(dot.type == "s8" and dot.a ~= "s8"),
    ".tap_depth = " .. (set.is_depthwise and dot.tap_depth or 0),
    ".flushes = " .. tostring(dot.needs_flush_flag),
    ".a_size = " .. types.get(dot.a).size,
    ".lanes = " .. set.lanes,
  }
  local packer = ".packer = "
    .. dot:packer(instance.block.cols, has_copiers(file) and not set.is_depthwise and file or nil)
  local outputs, store_loops = output_table(file, dot)
  local facts = own.facts or {}
  facts.sum_type, facts.output_types = dot.acc, outputs_of(file, dot)
  facts.packed_b = { type = dot.type, panel_columns = instance.block.cols, depth_group = dot.depth }
  return {
    model = own.model
      and { microkernels = own.model.microkernels, fields = list.flatten({ arithmetic, own.model.fields }) },
    fields = list.flatten({ own.model and {} or arithmetic, own.fields, { packer, ".outputs = " .. outputs } }),
    facts = facts,
    loops = list.flatten({ own.loops or {}, store_loops }),
  }
end

---Defines the record of the same register block for the bounded-weights dot instruction, with fewer rows if it needs
---more registers.
---@param file SourceFile
---@param instance Instance
---@param dot Dot
---@return string? address unless not even one row fits the registers
local function for_bounded_weights(file, instance, dot)
  for rows = instance.block.rows, 1, -1 do
    if dot:registers(rows, instance.block.cols / file.isa:lanes(dot.acc)) <= file.isa.registers then
      local block, name = { rows = rows, cols = instance.block.cols }, instance.name .. "_bounded"
      local twin = { name = name, op = instance.op, type = instance.type, block = block, isa = file.isa }
      local fields = file.catalog.record_fields(twin, describe_set(file, twin, dot))
      fields[#fields + 1] = text.format(".pair_distance = $, .largest_pair = $", dot.bound[1], dot.bound[2])
      file.body:initialise("static const tw_matmul_kernel " .. name, fields)
      return "&" .. name
    end
  end
end

local matmul = {}

---@param file SourceFile
---@param instance Instance
---@return Description
function matmul.depthwise(file, instance)
  local dot = Dot.lanewise(file.isa, instance.type)
    or failure.raise("$ has no depthwise kernel of its own", file.isa.name)
  return describe_set(file, instance, assert(dot))
end

---@param file SourceFile
---@param instance Instance
---@return Description
function matmul.general(file, instance)
  local dot = assert(Dot.of(file.isa, instance.type))
  local description = describe_set(file, instance, dot)
  local twin = dot.for_bounded_weights
    and not file.catalog.small
    and for_bounded_weights(file, instance, dot.for_bounded_weights)
  description.fields[#description.fields + 1] = twin and ".for_bounded_weights = " .. twin or nil
  return description
end

return matmul
