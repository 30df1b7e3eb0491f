-- out = epilogue(a * b)
local Dot = require("templates.gemm.dot")
local Op = require("templates.problem.op")
local list = require("gen.base.list")
local output_stage = require("templates.problem.output_stage")

return Op.new({
  name = "matmul",
  kind = "matmul",
  types = list.flatten(list.pluck(Dot.SIGNATURES, "a")),
  tensors = {
    a = "required",
    b = "per_channel",
    c = "optional",
    bias = "optional",
    row_scales = "optional",
    out = "required",
  },
  fields = output_stage.with_fields({
    transpose_a = { kind = "boolean", flag = "TW_TRANSPOSE_A" },
    transpose_b = { kind = "boolean", flag = "TW_TRANSPOSE_B" },
    packed = { kind = "boolean", flag = "TW_PACKED_B", is_spec_only = true },
    flush = { kind = "boolean", flag = "TW_FLUSH", is_spec_only = true },
    alpha = { kind = "number", flag = "TW_ALPHA" },
    beta = { kind = "number", flag = "TW_BETA" },
  }),
  calibration = {
    { type = "f32" },
    { type = "s8", transposed = true, packed = true },
    { type = "f32", transposed = true },
    { type = "f64" },
    { type = "f32", transposed = true, packed = true },
    { type = "f16", transposed = true, packed = true },
    { type = "u8", transposed = true },
  },
  block_syntax = "ROWSxCOLS",
  kernel_type = function(type)
    return Dot.signature(type).name
  end,
  runs_on = function(isa, type)
    return Dot.of(isa, type) ~= nil
  end,
  default_blocks = function(isa, type)
    local dot = assert(Dot.of(isa, type))
    if dot.on_unit then
      return { { rows = isa:lanes(type), cols = isa:lanes(type) } }
    end
    return { { rows = dot.tile.rows, cols = dot.tile.vectors * isa:lanes(dot.acc) } }
  end,
  describe = require("templates.backends.cpu.matmul").general,
  fixed = require("templates.backends.fixed.matmul")(require("templates.ops.matmul.entry").read),
  on_device = require("templates.backends.opencl.matmul").general,
})
