-- The registry of ops. Everything that lists them, in Lua or in C, comes from here.
return {
  (require("templates.ops.matmul")),
  (require("templates.ops.requantize")),
  (require("templates.ops.transpose")),
  (require("templates.ops.interleave")),
  (require("templates.ops.transpose1xw")),
  (require("templates.ops.add")),
  (require("templates.ops.mul")),
  (require("templates.ops.qmul")),
  (require("templates.ops.qadd")),
  (require("templates.ops.convert")),
  (require("templates.ops.lookup")),
  (require("templates.ops.conv2d")),
  (require("templates.ops.pool2d")),
  (require("templates.ops.reduce")),
  (require("templates.ops.softmax")),
} --[=[@as Op[]]=]
