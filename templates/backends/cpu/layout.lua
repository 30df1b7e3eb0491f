-- What the layout ops have in common. They only move data, so their kernels depend on the element's size alone.
local Op = require("templates.problem.op")
local list = require("gen.base.list")
local types = require("gen.lang.types")

local layout = {}

---@param description table an OpDescription, without what these ops share
---@return Op
function layout.op(description)
  description.kind, description.tensors = "layout", { a = "required", out = "required" }
  description.types, description.kernel_type = list.names(types.public), types.raw
  return Op.new(description)
end

---Defines a tw_layout_fn, and returns the description of its record.
---@param file SourceFile
---@param instance Instance
---@param comment string
---@param build fun(k: Builder)
---@param elements? number how many one iteration of its inner loop moves; that loop's region is named `step`
---@return Description
function layout.describe(file, instance, comment, build, elements)
  local parameters = "const char *in, ptrdiff_t in_stride, char *out, ptrdiff_t out_stride, size_t rows, size_t cols"
  local name, regions = file:define(instance.name .. "_run", parameters, comment, build, instance.linkage)
  local variant = ".a = " .. types.get(instance.type).enum
  return {
    fields = { ".run = " .. name, instance.block.is_for_set_aliasing and ".is_for_set_aliasing = true" or nil },
    facts = { instructions = regions },
    loops = {
      elements and {
        name = instance.op.id,
        variant = variant,
        rows = instance.block.rows,
        elements = elements,
        counts = regions.step,
      },
    },
  }
end

return layout
