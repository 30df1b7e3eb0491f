-- A convolution is a matmul whose rows of A are windows. It has matmul's kernels, and its own are the depthwise ones.
local Dot = require("templates.gemm.dot")
local Op = require("templates.problem.op")
local matmul = require("templates.ops.matmul")
local output_stage = require("templates.problem.output_stage")
local windows = require("templates.problem.windows")

---Enough for a tile of several vectors to share the loads of the weights and of the output stage's constants. Each
---further height is more code.
local DEPTHWISE_ROWS = 4

return Op.new({
  name = "conv2d",
  kind = "matmul",
  builds_on = matmul,
  runtime = "ops/axes.c ops/conv2d",
  types = { "u8", "s8", "f32" },
  tensors = matmul.tensors,
  fields = windows.with_fields(output_stage.with_fields({
    groups = { kind = "size" },
    depthwise = { kind = "boolean", flag = "TW_DEPTHWISE" },
    packed = matmul.fields.packed,
    flush = matmul.fields.flush,
    alpha = matmul.fields.alpha,
    beta = matmul.fields.beta,
  })),
  block_syntax = "ROWSxCOLS",
  kernel_type = matmul.kernel_type,
  runs_on = matmul.runs_on,
  default_blocks = function(isa, type)
    local dot = Dot.lanewise(isa, type)
    local most = dot and dot.tile.vectors == 1 and math.huge or DEPTHWISE_ROWS
    return { dot and { rows = math.min(dot.tile.rows, most), cols = dot.tile.vectors * isa:lanes(dot.acc) } }
  end,
  describe = require("templates.backends.cpu.matmul").depthwise,
  fixed = require("templates.backends.fixed.conv2d")(require("templates.ops.conv2d.entry")),
  on_device = require("templates.backends.opencl.matmul").for_conv2d,
})
