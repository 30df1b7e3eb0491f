-- What the layout ops have in common. They only move data, so their kernels depend on the element's size alone.
local Op = require("templates.problem.op")
local list = require("gen.base.list")
local types = require("gen.lang.types")

local move = {}

---@param description table an OpDescription, without what these ops share
---@return Op
function move.op(description)
  description.kind, description.tensors = "layout", { a = "required", out = "required" }
  description.types, description.kernel_type = list.names(types.public), types.raw
  return Op.new(description)
end

---Defines a tw_layout_fn, and returns the description of its record.
---@param unit Unit
---@param variant Instance
---@param comment string
---@param build fun(k: Builder)
---@param turn? number how many one iteration of its inner loop moves; that loop's region is named `step`
---@return Description
function move.describe(unit, variant, comment, build, turn)
  local parameters = "const char *in, ptrdiff_t in_stride, char *out, ptrdiff_t out_stride, size_t rows, size_t cols"
  local name, regions = unit:define(variant.name .. "_move", parameters, comment, build, variant.linkage)
  local form = ".a = " .. types.get(variant.type).enum
  return {
    fields = { ".run = " .. name, variant.block.is_for_set_aliasing and ".is_for_set_aliasing = true" or nil },
    facts = { instructions = regions },
    loops = {
      turn and { name = variant.op.id, form = form, rows = variant.block.rows, elements = turn, counts = regions.step },
    },
  }
end

return move
