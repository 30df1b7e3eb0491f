-- The variants of an elementwise op or of a reduction: their names, their constants and their part of an Op.
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local variants = {}

local MOST_UNROLLED = 8

---One function of a kernel; tw_variant in runtime/core/kernel.h.
---@class Variant
---@field inputs string[] their types in memory
---@field per_channel? string[] the types of further inputs that hold parameters
---@field out string
---@field loaded? string the type that the inputs are loaded as, if not the first one's
---@field stored? string the type of the result in its registers, where that differs
---@field rounding? string
---@field wraps? boolean
---@field op? string
---@field known? table<string, any> its constants as C, where they are known while generating
---@field printer? { parameters: string, on_cpu: fun(k: Builder, variant: Variant) } for a function of another kind,
---which only plans for a CPU have
---@field prepare? fun(k: Builder, variant: Variant): Body|AtPixel names the constants, ahead of the loop

---The vector of one of an op's tw_op_constants.
---@param k Builder
---@param variant Variant
---@param type string
---@param name string
---@param member? string of a tw_scalar
---@return Value
function variants.constant(k, variant, type, name, member)
  local loaded = text.format("constants->$.$$", variant.op or "", name, member and "." .. member or "")
  return k:let(name, k:splat(type, variant.known and variant.known[name] or loaded))
end

---Declares the op's constant `stage`, unless that is known.
---@param k Builder
---@param variant Variant
---@return KnownStage
function variants.stage(k, variant)
  if variant.known then
    return variant.known.stage
  end
  k:line("const tw_stage stage = constants->$.stage;", variant.op)
  return { rounding = "double" }
end

---The op's constants `min` and `max` as C, for floats.
---@param variant Variant
---@return { min?: string, max?: string }
function variants.limits(variant)
  return variant.known or { min = "constants->" .. variant.op .. ".min", max = "constants->" .. variant.op .. ".max" }
end

---An op's constant that is the count of a shift.
---@param k Builder
---@param variant Variant
---@param name string
---@return number|string
function variants.count(k, variant, name)
  if variant.known then
    return variant.known[name]
  end
  k:line("const int $ = constants->$.$;", name, variant.op, name)
  return name
end

---@param among Variant[]
---@param wanted table the fields that tell it from the others, and its `second` input
---@return Variant?
function variants.find(among, wanted)
  return list.find(among, function(variant)
    return (variant.inputs[2] or (variant.per_channel or {})[1]) == wanted.second
      and variant.out == wanted.out
      and variant.rounding == wanted.rounding
      and (variant.wraps or false) == (wanted.wraps or false)
  end)
end

---@param variant Variant
---@param known table<string, any>
---@return Variant
function variants.knowing(variant, known)
  return setmetatable({ known = known }, { __index = variant })
end

---@param variant Variant
---@return string part of its functions' names
function variants.name_of(variant)
  local per_channel, wrap = (variant.per_channel or {})[1] and "lists" or nil, variant.wraps and "wrap" or nil
  return text.join(
    list.flatten({ variant.inputs, { variant.out }, { variant.rounding }, { per_channel }, { wrap } }),
    "_"
  )
end

---@param variant Variant
---@return string initialisers of a tw_variant
function variants.fields_of(variant)
  local second = variant.inputs[2] or (variant.per_channel or {})[1]
  return text.join({
    types.get(variant.inputs[1]).enum,
    second and types.get(second).enum or "TW_NONE",
    types.get(variant.out).enum,
    "TW_ROUND_" .. (variant.rounding or "default"):upper(),
    tostring(variant.wraps or false),
  })
end

---How a kind of op prints its variants.
---@class VariantPrinter
---@field parameters string of a function
---@field on_cpu fun(k: Builder, variant: Variant, block: Block)
---@field loops fun(isa: Isa, variant: Variant, block: Block, regions: table<string, Counts>): Loop[] without variants
---@field on_device fun(device: Device, record: table, variant: Variant): DeviceKernel

---Defines a function for each variant, and the tables that list them.
---@param file SourceFile
---@param instance Instance
---@param wanted Variant[]
---@param printer VariantPrinter
---@return Description
local function describe(file, instance, wanted, printer)
  local name, functions, facts, loops = instance.name, {}, {}, {}
  for index, variant in ipairs(wanted) do
    local modes = (variant.rounding and ", rounding " .. variant.rounding or "")
      .. (variant.wraps and ", wrapping" or "")
    local comment = text.format("$ to $$.", text.join(variant.inputs, " and "), variant.out, modes)
    functions[index] = name .. "_" .. variants.name_of(variant)
    local own = variant.printer or printer
    local _, regions = file:define(functions[index], own.parameters, comment, function(k)
      own.on_cpu(k, variant, instance.block)
    end)
    facts[index] = {
      inputs = variant.inputs,
      out = variant.out,
      rounding = variant.rounding,
      wraps = variant.wraps,
      instructions = regions,
    }
    for _, loop in ipairs(printer.loops(file.isa, variant, instance.block, regions)) do
      loop.name, loop.variant = (loop.name and loop.name .. " + " or "") .. instance.op.id, variants.fields_of(variant)
      loops[#loops + 1] = loop
    end
  end
  local entries = text.each("{$}", list.map(wanted, variants.fields_of))
  file.body:initialise(text.format("static const tw_variant $_variants[]", name), entries, "{0}")
  file.body:initialise(
    text.format("static tw_function *const $_functions[]", name),
    text.each("(tw_function *)$", functions)
  )
  local fields = { text.format(".variants = $_variants, .functions = $_functions", name, name) }
  return { fields = fields, facts = { forms = facts }, loops = loops }
end

---Fills in the fields of an Op that follow from its `variants`, which are listed by the type of their first input.
---@param op table
---@param printer VariantPrinter
function variants.complete(op, printer)
  local all = list.flat_map(types.public, function(type)
    return op.variants[type.name] or {}
  end)
  for _, variant in ipairs(all) do
    variant.op = op.name
  end
  local function among(type, wanted)
    return list.filter(op.variants[type], function(variant)
      return list.has(wanted, variant.inputs[#variant.inputs]) and list.has(wanted, variant.out)
    end)
  end
  op.record, op.block_syntax = "tw_variant_kernel", "UNROLL"
  op.types = list.filter(list.names(types.public), function(type)
    return op.variants[type]
  end)
  op.type_sets = list.map(all, function(variant)
    return list.unique(list.flatten({ variant.inputs, { variant.out } }))
  end)

  function op.runs_on(isa, type)
    return not isa.extends and not (isa.flushes and types.get(type).float)
  end

  function op.on_device(device, type)
    for _, variant in ipairs(among(type, device.config.types)) do
      local name = text.format("tw_$_$", op.name, variants.name_of(variant))
      if not variant.printer then
        local record = { name = name, role = op.name, type = type, variant = variants.fields_of(variant) }
        printer.on_device(device, record, variant)
      end
    end
  end

  function op.default_blocks(isa, type)
    local gains_nothing = isa:lanes(type) == 1 or isa:pattern("open_stream", type)
    return { { rows = 1, cols = not gains_nothing and (op.unroll or {})[type] or 1 } }
  end

  function op.describe(file, instance)
    if instance.block.cols > MOST_UNROLLED then
      failure.raise("a loop of $ unrolls up to $ vectors, not $", op.name, MOST_UNROLLED, instance.block.cols)
    end
    return describe(
      file,
      instance,
      among(instance.type, list.without(file.catalog.types, file.isa.lacks or {})),
      printer
    )
  end
end

return variants
