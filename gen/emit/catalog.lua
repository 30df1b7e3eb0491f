-- Generates the kernels that a configuration asks for, and keeps one record of each.
local Helpers = require("gen.lang.helpers")
local Unit = require("gen.lang.source_file")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---@class Block
---@field rows integer
---@field cols integer for a pointwise op, the vectors in one turn of its loop
---@field strip_bytes? integer for matmul, these two in place of the ISA's
---@field b_bytes? integer
---@field is_for_crowded_rows? boolean for transpose; see tw_move_kernel

---@class Variant
---@field name string
---@field op Op
---@field linkage? string
---@field type string
---@field block Block

---One turn of a loop, as tw_estimate prices it (runtime/cost/estimate.h).
---@class Loop
---@field name string
---@field form string the C initialisers of a tw_map_form
---@field elements number that it makes
---@field rows? number that they are in, if not one
---@field counts Counts

---The part of a record that is plain data, which is enough to plan for a core that is not at hand.
---@class Model
---@field fields string[]
---@field tiles? string[] each a tw_tile, up to its function

---What an op says of a kernel that it has printed.
---@class Description
---@field fields string[] the C initialisers of its record, after the tw_kernel
---@field block? Block if the op has filled in a side that the user does not choose
---@field facts? table<string, any> for kernels.json
---@field loops? Loop[]
---@field model? Model

---Another way to make an op's kernels of some types.
---@class Schedule
---@field types string[]
---@field default_blocks fun(isa: Isa, type: string): Block[]
---@field describe fun(unit: Unit, variant: Variant): Description

---@class Op: Topic
---@field record string the C type of its kernel records
---@field types string[] as the user names them
---@field type_sets? string[][] for each kernel or form, the types that --types must have; each of `types` by default
---@field kernel_type? fun(type: string): string where several of those share their kernels
---@field block_form "ROWSxCOLS"|"ROWS"|"COLS"|"UNROLL" how --blocks and the kernels' names give a block
---@field runs_on? fun(isa: Isa, type: string): boolean by default, on every ISA that is not an extension
---@field default_blocks fun(isa: Isa, type: string): Block[]
---@field describe fun(unit: Unit, variant: Variant): Description raises a failure for a block that cannot work
---@field on_matrix_unit? Schedule
---@field on_device fun(device: Device, type: string) adds its OpenCL kernels
---@field kind "matmul"|"layout"|"elementwise"
---@field case CaseForm
---@field order Ordering
---@field step? fun(entry: Entry, order: Order, first: Flow, is_bias?: boolean): Step as it follows a product

---@class Kernel: Variant
---@field isa Isa
---@field facts table<string, any>
---@field loops Loop[]
---@field model? Model

---@class Catalog
---@field kernels Kernel[] in the order of their definitions: one comes after those that it imports
---@field types string[] those that the user wants
---@field core? Core to choose for, in place of an ISA's own
---@field small boolean whether to give up speed for less code
---@field by_name table<string, Kernel>
---@field units table<string, Unit>
---@field headers table<string, Helpers> by ISA
local Catalog = {}
Catalog.__index = Catalog

---@param config? Config without one, for every type and for speed
---@return Catalog
function Catalog.new(config)
  return setmetatable({
    types = config and config.types or list.names(types.public),
    core = config and config.preferred_core,
    small = config and config.small or false,
    kernels = {},
    by_name = {},
    units = {},
    headers = {},
  }, Catalog)
end

---@param isa Isa
---@return Helpers
function Catalog:helpers(isa)
  self.headers[isa.name] = self.headers[isa.name] or Helpers.new(isa)
  return self.headers[isa.name]
end

---@return File[]
function Catalog:header_files()
  return list.map(list.sorted_keys(self.headers), function(name)
    return self.headers[name]:file()
  end)
end

---@param op Op
---@param isa Isa
---@param type string a kernel's
---@return Op|Schedule
function Catalog.maker(op, isa, type)
  local schedule = isa.has_matrix_unit and op.on_matrix_unit
  return schedule and list.has(schedule.types, type) and schedule or op
end

---@param op Topic
---@param isa Isa
---@return Unit
function Catalog:unit(op, isa)
  local key = op.name .. " " .. isa.name
  self.units[key] = self.units[key] or Unit.new(self, op, isa)
  return self.units[key]
end

---@param kernel Kernel
---@return string initialiser of its tw_kernel
function Catalog.head(kernel)
  local block = kernel.block
  return text.format(
    '{"$", $, $, $, $}',
    kernel.name,
    kernel.isa:macro("ISA"),
    types.get(kernel.type).enum,
    block.rows,
    block.cols
  )
end

---@param kernel Kernel
---@param description Description
---@return string[]
function Catalog.record_fields(kernel, description)
  local model = description.model and description.model.fields or {}
  return list.flatten({ { ".kernel = " .. Catalog.head(kernel) }, model, description.fields })
end

---@param op Op
---@param isa Isa
---@param type string
---@param block? Block the last and smallest default one otherwise
---@return Kernel
function Catalog:kernel(op, isa, type, block)
  type = op.kernel_type and op.kernel_type(type) or type
  block = block or table.remove(Catalog.maker(op, isa, type).default_blocks(isa, type))
  local unit = self:unit(op, isa)
  local size = op.block_form:gsub("%u+", function(side)
    return text.number(side == "ROWS" and block.rows or block.cols)
  end)
  local name = unit:symbol(type, size)
  if not self.by_name[name] then
    local kernel = { name = name, type = type, block = block, op = op, isa = isa }
    local description = Catalog.maker(op, isa, type).describe(unit, kernel)
    kernel.block, kernel.facts = description.block or block, description.facts or {}
    kernel.loops, kernel.model = description.loops or {}, description.model
    unit.body:initialise(
      text.format("TW_PRIVATE const $ $", op.record, name),
      Catalog.record_fields(kernel, description)
    )
    self.by_name[name], self.kernels[#self.kernels + 1] = kernel, kernel
  end
  return self.by_name[name]
end

---@param op Op
---@param isa Isa
---@param type string as the user names it
---@return boolean
function Catalog.runs(op, isa, type)
  type = (op.kernel_type or tostring)(type)
  local runs = op.runs_on and op.runs_on(isa, type) or not op.runs_on and not isa.extends
  return runs and not list.has(isa.lacks or {}, type)
end

---@param blocks BlockChoice[]
---@param op Op
---@param isa Isa
---@param type string
---@return BlockChoice[]
local function choices_for(blocks, op, isa, type)
  local kernel_type = op.kernel_type or tostring
  return list.filter(blocks, function(choice)
    return choice.op == op and choice.isa == isa.name and kernel_type(choice.type) == kernel_type(type)
  end)
end

---@param blocks BlockChoice[]
---@param op Op
---@param isa Isa
---@param type string
---@return Block
function Catalog.first_block(blocks, op, isa, type)
  local chosen, kernel_type = choices_for(blocks, op, isa, type)[1], (op.kernel_type or tostring)(type)
  return chosen and chosen.block or Catalog.maker(op, isa, kernel_type).default_blocks(isa, kernel_type)[1]
end

---@param blocks BlockChoice[]
---@param op Op
---@param isa Isa
---@param type string
---@return Kernel[]
function Catalog:variants(blocks, op, isa, type)
  local kernel_type, named = op.kernel_type or tostring, choices_for(blocks, op, isa, type)
  if not Catalog.runs(op, isa, type) then
    return named[1] and failure.raise("$: $ has no $ kernel for $", named[1].place, isa.name, op.name, type) or {}
  end
  if #named == 0 then
    return list.map(Catalog.maker(op, isa, kernel_type(type)).default_blocks(isa, kernel_type(type)), function(block)
      return self:kernel(op, isa, type, block)
    end)
  end
  return list.map(named, function(choice)
    return failure.at(choice.place, function()
      return self:kernel(op, isa, type, choice.block)
    end)
  end)
end

---@param op Op
---@return string[][] sets each of which starts with the type that names its kernel
function Catalog.type_sets(op)
  return op.type_sets or list.map(op.types, function(type)
    return { type }
  end)
end

---@param op Op
---@param type string
---@param wanted string[] types
---@return boolean
function Catalog.is_wanted(op, type, wanted)
  local complete = list.filter(Catalog.type_sets(op), function(set)
    return set[1] == type and #list.unique(list.flatten({ wanted, set })) == #wanted
  end)
  return #complete > 0
end

---What --types must have for an op, in words.
---@param op Op
---@return string
function Catalog.needs(op)
  return text.join(list.unique(list.map(Catalog.type_sets(op), function(set)
    return text.join(set, " with ")
  end)))
end

---Generates an op's kernels, and returns them best first.
---@param blocks BlockChoice[]
---@param op Op
---@param isas Isa[] best first
---@return Kernel[]
function Catalog:offer(blocks, op, isas)
  local offered = {}
  for _, isa in ipairs(isas) do
    for _, type in ipairs(op.types) do
      offered[#offered + 1] = Catalog.is_wanted(op, type, self.types) and self:variants(blocks, op, isa, type) or {}
    end
  end
  return list.unique(list.flatten(offered))
end

---Those that others import from come first, as the bundle needs.
---@return File[]
function Catalog:files()
  local units = list.map(self.kernels, function(kernel)
    return self:unit(kernel.op, kernel.isa)
  end)
  units = list.unique(units)
  local function imports(unit)
    return #unit.imports.lines > 0
  end
  local leaves = list.filter(units, function(unit)
    return not imports(unit)
  end)
  return list.map(list.flatten({ leaves, list.filter(units, imports) }), Unit.file)
end

return Catalog
