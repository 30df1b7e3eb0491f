-- One generated C file: the kernels of one op for one ISA.
local Builder = require("gen.lang.builder")
local Writer = require("gen.lang.writer")
local isas = require("gen.target.isa")
local list = require("gen.base.list")
local text = require("gen.base.text")

---What a file holds: an op's kernels, or those of a spec.
---@class Topic
---@field name string
---@field source string
---@field header? string that it includes
---@field builds_on? Topic whose file it shares

---@class SourceFile
---@field op Topic
---@field isa Isa
---@field catalog Catalog
---@field defined table<string, boolean>
---@field loops table<string, Loop> by function, for callers that count them
---@field imports Writer
---@field helpers Helpers
---@field body Writer
local SourceFile = {}
SourceFile.__index = SourceFile

---@param catalog Catalog
---@param op Topic
---@param isa Isa
---@return SourceFile
function SourceFile.new(catalog, op, isa)
  local file = { op = op, isa = isa, catalog = catalog, defined = {}, loops = {} }
  file.imports, file.body, file.helpers = Writer.new(), Writer.new(), catalog:helpers(isa)
  return setmetatable(file, SourceFile)
end

---Whether this is the first time that `name` is asked for.
---@param name string
---@return boolean
function SourceFile:claim(name)
  local first = not self.defined[name]
  self.defined[name] = true
  return first
end

---@param ... Printable the middle of the name
---@return string
function SourceFile:symbol(...)
  return text.format("tw_$_$_$", self.op.name, text.join({ ... }, "_"), self.isa.name)
end

---@return Builder
function SourceFile:builder()
  return Builder.new(self.helpers)
end

---Defines a kernel function, unless another kernel has already defined it.
---@param name string
---@param parameters string
---@param comment string|fun(regions: table<string, Counts>): string
---@param build fun(k: Builder)
---@param linkage? string `static` by default
---@return string name
---@return table<string, Counts> regions
---@return Counts counts outside them
function SourceFile:define(name, parameters, comment, build, linkage)
  local k = self:builder()
  if self:claim(name) then
    local signature = text.format("$ $void $($)", linkage or "static", self.isa:function_attributes(), name, parameters)
    k:define(signature, function()
      build(k)
      if self.isa.before_return and linkage ~= "TW_VERB" then
        k:line("$", self.isa.before_return)
      end
    end)
    self.body:comment("$", type(comment) == "string" and comment or comment(k.regions))
    -- As one string: the collector would slow down among the millions of lines of a large spec.
    self.body.lines[#self.body.lines + 1] = k:result():sub(1, -2)
    self.body:blank()
  end
  return name, k.regions, k.counts
end

---Defines a layout op's kernel as an inline function of this file.
---@param op Op
---@param type string
---@param block Block
---@return string name
---@return Loop loop
function SourceFile:inline(op, type, block)
  type = op.kernel_type(type)
  local name = self:symbol(op.name, type, text.format("$x$", block.rows, block.cols))
  local instance = { name = name, op = op, type = type, block = block, linkage = "TW_VERB" }
  self.loops[name] = self.loops[name]
    or op:maker(self.isa, type).describe(self, instance).loops[1]
    or { elements = self.isa:lanes(type), counts = { iteration = 1 } }
  return name .. "_run", self.loops[name]
end

---The address of another op's kernel, generated if need be. It is for this ISA, or the nearest fallback that has one.
---@param op_name string
---@param type string
---@param block? Block the default one otherwise
---@return string
function SourceFile:import(op_name, type, block)
  local op = assert(list.named(self.catalog.ops, op_name))
  local isa = self.isa
  while not op:runs(isa, type) do
    isa = isas.load(isa.fallback)
  end
  local name = self.catalog:kernel(op, isa, type, block).name
  if self:claim(name) then
    self.imports:line("extern const $ $;", op.record, name)
  end
  return "&" .. name
end

---@return File
function SourceFile:render()
  local isa, head = self.isa, Writer.new()
  head:comment("$ kernels for $, generated from $.", self.op.name, isa.name, self.op.source)
  head:line('#include "verbs_$.h"', isa.name)
  if self.op.header then
    head:line('#include "$"', self.op.header)
  end
  local body = (#self.imports.lines > 0 and self.imports:result() .. "\n" or "") .. self.body:result()
  return {
    path = text.format("generated/$_$.c", self.op.name, isa.name),
    content = head:result() .. "\n" .. isa:guarded(body),
  }
end

return SourceFile
