-- Generates the kernels that a configuration asks for, and keeps one record of each.
local Helpers = require("gen.lang.helpers")
local SourceFile = require("gen.lang.source_file")
local failure = require("gen.base.failure")
local list = require("gen.base.list")
local ops = require("templates.ops")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---One kernel of an op: its type and its block.
---@class Instance
---@field name string
---@field op Op
---@field linkage? string
---@field type string
---@field block Block

---One iteration of a loop, from which tw_estimate works out a cost (runtime/cost/estimate.h).
---@class Loop
---@field name string its id in C
---@field variant string the C initialisers of a tw_variant
---@field elements number that one iteration makes
---@field rows? number that those elements are in, if not one
---@field counts Counts

---The part of a kernel record that is plain data. It is enough to plan for a core that is not at hand.
---@class Model
---@field fields string[]
---@field microkernels? string[] the initialisers of each tw_microkernel, without its function

---What an op says of a kernel that it has printed.
---@class Description
---@field fields string[] the C initialisers of its record, after the tw_kernel
---@field block? Block if the op has filled in a side that the user does not choose
---@field facts? table<string, any> for kernels.json
---@field loops? Loop[]
---@field model? Model

---@class Kernel: Instance
---@field isa Isa
---@field facts table<string, any>
---@field loops Loop[]
---@field model? Model

---@class Catalog
---@field kernels Kernel[] in the order of their definitions: one comes after those that it imports
---@field types string[] the element types that the user wants
---@field core? Core to choose for, in place of an ISA's own
---@field ops Op[]
---@field small boolean whether to give up speed for less code
---@field convolves boolean whether conv2d is among the ops that the user wants
---@field by_name table<string, Kernel>
---@field source_files table<string, SourceFile>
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
    convolves = config ~= nil and list.named(config.ops, "conv2d") ~= nil,
    ops = ops,
    kernels = {},
    by_name = {},
    source_files = {},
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

---@param op Topic
---@param isa Isa
---@return SourceFile
function Catalog:file_for(op, isa)
  op = op.builds_on or op
  local key = op.name .. " " .. isa.name
  self.source_files[key] = self.source_files[key] or SourceFile.new(self, op, isa)
  return self.source_files[key]
end

---@param kernel Kernel
---@return string initialiser of its tw_kernel
function Catalog.head(kernel)
  local block, type = kernel.block, types.get(kernel.type).enum
  return text.format('{"$", $, $, $, $}', kernel.name, kernel.isa:macro("ISA"), type, block.rows, block.cols)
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
  type = op.kernel_type(type)
  block = block or table.remove(op:maker(isa, type).default_blocks(isa, type))
  local file = self:file_for(op, isa)
  local size = op.block_syntax:gsub("%u+", function(side)
    return text.number(side == "ROWS" and block.rows or block.cols)
  end)
  local name = text.join({ "tw", op.name, type, size, isa.name }, "_")
  if not self.by_name[name] then
    local kernel = { name = name, type = type, block = block, op = op, isa = isa }
    local description = op:maker(isa, type).describe(file, kernel)
    kernel.block, kernel.facts = description.block or block, description.facts or {}
    kernel.loops, kernel.model = description.loops or {}, description.model
    local declaration = text.format("TW_PRIVATE const $ $", op.record, name)
    file.body:initialise(declaration, Catalog.record_fields(kernel, description))
    self.by_name[name], self.kernels[#self.kernels + 1] = kernel, kernel
  end
  return self.by_name[name]
end

---@param blocks BlockChoice[]
---@param op Op
---@param isa Isa
---@param type string
---@return Kernel[]
function Catalog:kernels_for(blocks, op, isa, type)
  local kernel_type, named = op.kernel_type, op:blocks_among(blocks, isa.name, type)
  if not op:runs(isa, type) then
    return named[1] and failure.raise("$: $ has no $ kernel for $", named[1].place, isa.name, op.name, type) or {}
  end
  if #named == 0 then
    return list.map(op:maker(isa, kernel_type(type)).default_blocks(isa, kernel_type(type)), function(block)
      return self:kernel(op, isa, type, block)
    end)
  end
  return list.map(named, function(choice)
    return failure.at(choice.place, function()
      return self:kernel(op, isa, type, choice.block)
    end)
  end)
end

---Generates an op's kernels, and returns them best first.
---@param blocks BlockChoice[]
---@param op Op
---@param isas Isa[] best first
---@return Kernel[]
function Catalog:offer(blocks, op, isas)
  local offered = {}
  for _, maker in ipairs({ op, op.builds_on }) do
    for _, isa in ipairs(isas) do
      for _, type in ipairs(op.types) do
        offered[#offered + 1] = op:is_wanted(type, self.types) and self:kernels_for(blocks, maker, isa, type) or {}
      end
    end
  end
  return list.unique(list.flatten(offered))
end

---The generated files. A file that others import from comes first, because the bundle has no forward declarations.
---@return File[]
function Catalog:files()
  local source_files = list.unique(list.map(self.kernels, function(kernel)
    return self:file_for(kernel.op, kernel.isa)
  end))
  local importers = list.filter(source_files, function(file)
    return #file.imports.lines > 0
  end)
  return list.map(list.flatten({ list.without(source_files, importers), importers }), SourceFile.render)
end

return Catalog
