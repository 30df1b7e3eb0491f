-- One entry for each kind of fixed-shape kernel. tw-check runs them on every ISA.
local kernels = {}

-- An entry that a test asks for has a name of its own, because the numbers move when an entry is added.
local function add(op, type, entry)
  entry.name, entry.op, entry.type = entry.name or "k" .. #kernels + 1 .. "_" .. type, op, type
  kernels[#kernels + 1] = entry
end

local function layer(entry)
  entry.a_scale, entry.b_scale, entry.out_scale, entry.bias = 0.02, 0.01, 0.3, true
  return entry
end

add("matmul", "f32", { name = "square", m = 13, n = 13, k = 13 })
add("matmul", "f32", { m = 3, n = 3, k = 2, batch = 3, c = true })
add(
  "matmul",
  "f32",
  { m = 9, n = 37, k = 70, alpha = 0.3, beta = -1.5, bias = true, min = -2, max = 6, out_stride = 41 }
)
add("matmul", "f32", { m = "any", n = 7, k = 5, transpose_a = true, beta = 2, broadcast = "column" })
add("matmul", "f32", { m = "any", n = 21, k = 33, transpose_b = true, bias = true, b_stride = 40 })
add("matmul", "f32", { m = "any", n = 70, k = 9, packed = true, bias = true, min = 0 })
add("matmul", "f32", { m = 5, n = 17, k = 1100, transpose_b = true })
add("matmul", "f32", { m = 27, n = 80, k = 130, workspace = true })
add("matmul", "f64", { m = 6, n = 5, k = 4, batch = "any", a_stride = 7 })
add("matmul", "f64", { m = 150, n = 1, k = 19, max = 0.5 })
add("matmul", "f32", { m = 29, n = 19, k = 23, bias = true, beta = 0.5 })
add("matmul", "f32", { m = 1, n = 32, k = 25 })
add("matmul", "f64", { m = 9, n = 9, k = 18, min = 0 })
add("matmul", "f16", { m = 7, n = 19, k = 11, bias = true })
add("matmul", "f16", { m = 2, n = 9, k = 6, transpose_a = true, out_type = "f32" })
add("matmul", "bf16", { m = 19, n = 19, k = 11, bias = true })
add("matmul", "bf16", { m = "any", n = 70, k = 16, packed = true, out_type = "f32", min = 0 })
add("matmul", "bf16", { m = 17, n = 9, k = 7, transpose_a = true })
add("matmul", "bf16", { m = 1, n = 9, k = 41, transpose_b = true })
add("matmul", "s8", { m = 7, n = 21, k = 13 })
add("matmul", "u8", { m = 3, n = 70, k = 9, a_zero_point = 3, b_zero_point = 200, transpose_a = true })
add(
  "matmul",
  "s8",
  layer({ m = "any", n = 72, k = 24, packed = true, transpose_b = true, a_zero_point = -5, min = -9 })
)
add(
  "matmul",
  "u8",
  { m = 2, n = 8, k = 7, b_type = "s8", packed = true, a_zero_point = 9, b_zero_point = -2, per_column = true }
)
add(
  "matmul",
  "s8",
  layer({ m = 7, n = 18, k = 2100, a_zero_point = 1, b_zero_point = 1, rounding = "fp32", per_column = true })
)
add("matmul", "s8", { m = 9, n = 66, k = 65, rounding = "shift", shift = 9, workspace = true })
add(
  "matmul",
  "s8",
  { m = 4, n = 5, k = 8, multiplier = 1500000000, shift = -1, rounding = "single", c = true, out_type = "s16" }
)
add("matmul", "s16", { m = 5, n = 11, k = 7, shift = 15, bias = true, packed = true })
add("matmul", "s16", { m = 3, n = 16, k = 4, shift = 12 })
add("matmul", "s32", { m = 2, n = 3, k = 5, per_column = true, c = true })

add(
  "matmul",
  "f32",
  { m = 7, n = 19, k = 9, steps = { "bias", { "mul", scale = 0.7 }, { "add", beta = 0.3 }, "relu" } }
)
add(
  "matmul",
  "f64",
  { name = "chain", m = "any", n = 3, k = 4, steps = { { "clamp", max = 3 }, { "mul", broadcast = "column" }, "add" } }
)
add(
  "matmul",
  "f16",
  { m = 2, n = 10, k = 5, alpha = 0.1, steps = { { "add", beta = 0.7 }, "mul", { "clamp", min = -0.3 } } }
)
add("matmul", "s8", {
  m = 6,
  n = 70,
  k = 10,
  a_scale = 0.02,
  b_scale = 0.03,
  steps = {
    "bias",
    { "mul", rounding = "shift", shift = 1, broadcast = "row" },
    { "requantize", out_scale = 0.01, out_zero_point = -3, rounding = "double_up" },
    "relu",
    { "qmul", b_scale = 0.1, out_scale = 0.02, b_zero_point = 2 },
    { "add", beta = 0.5, frac_bits = 4 },
    { "clamp", min = -100, max = 90 },
  },
})
add(
  "matmul",
  "u8",
  layer({ m = 2, n = 33, k = 6, packed = true, steps = { { "mul", out_type = "s16" }, "relu", "bias" } })
)
add("matmul", "s16", {
  m = 2,
  n = 9,
  k = 3,
  out_type = "s32",
  shift = 3,
  steps = { "add", { "requantize", rounding = "shift", shift = 2 } },
})

add("transpose", "u8", { rows = 64, cols = 48 })
add("transpose", "f32", { rows = "any", cols = 19, a_stride = 23 })
add("transpose", "f64", { rows = 3, cols = 9, batch = 2, out_stride = 4 })
add("transpose", "u16", { rows = 33, cols = 9 })
add("interleave", "u8", { rows = 10, cols = 70 })
add("interleave", "f16", { rows = "any", cols = 33, height = 8 })
add("interleave", "s32", { rows = 6, cols = 2, height = 3 })
add("transpose1xw", "s16", { rows = 9, cols = 27, batch = "any" })
add("transpose1xw", "u32", { rows = "any", cols = 40, w = 17 })

add("add", "f32", { rows = 3, cols = 45, beta = 0.3 })
add("add", "f16", { rows = 2, cols = 19, broadcast = "scalar" })
add("add", "f64", { rows = "any", cols = 5, beta = -2, broadcast = "row" })
add("add", "s8", { cols = 99, beta = -0.75, frac_bits = 5 })
add("add", "s16", { rows = 4, cols = 33, out_stride = 40 })
add("mul", "u8", { rows = "any", cols = 67, rounding = "div255" })
add("mul", "u8", { rows = 2, cols = 35, b_type = "s16", shift = 3, broadcast = "column" })
add("mul", "u8", { cols = 35, out_type = "s16", rounding = "shift", shift = 1, overflow = "wrap" })
add("mul", "s8", { cols = 70, overflow = "wrap" })
add("mul", "s32", { rows = 2, cols = 17, shift = 53, batch = 2 })
add("mul", "f16", { cols = 21, scale = 0.3 })
add("qmul", "u8", { cols = 77, a_scale = 0.02, b_scale = 0.03, out_scale = 0.07, a_zero_point = 130, b_zero_point = 7 })
add(
  "qmul",
  "s16",
  { rows = 2, cols = 35, a_scale = 0.5, b_scale = 0.01, out_scale = 9, rounding = "stepwise", scale = 0.3 }
)
add("requantize", "s32", { rows = 3, cols = 21, out_type = "u8", a_scale = 0.5, out_scale = 0.3, out_zero_point = 100 })
add("requantize", "s32", { rows = "any", cols = 18, out_type = "s16", rounding = "shift", per_column = true })
add("requantize", "s32", { cols = 5, out_type = "s8", rounding = "fp32", a_scale = 3, out_scale = 2, max = 20 })

add("matmul", "u8", { m = 1, n = 13, k = 2, transpose_a = true })
add("matmul", "s8", { m = 2, n = 9, k = 3, multiplier = 3, shift = -28, rounding = "single", out_type = "s16" })
add("matmul", "s8", { m = 2, n = 9, k = 3, a_scale = 1, b_scale = 1e-12, out_scale = 1, out_zero_point = 3 })

local function quantised(entry)
  entry.a_scale, entry.a_zero_point, entry.out_scale, entry.out_zero_point = 0.05, 7, 0.08, 11
  return entry
end

local function image(height, width, channels, entry)
  entry.height, entry.width, entry.channels = height, width, channels
  return entry
end

local function table_of(lowest)
  local entries = {}
  for at = 1, 256 do
    entries[at] = lowest + at * 77 % 256
  end
  return entries
end

add("qmul", "s8", quantised({ cols = 45, b_scale = 0.01, rounding = "double", min = -100 }))
add("qadd", "s8", quantised({ rows = 2, cols = 37, b_scale = 0.07, b_zero_point = -9, subtract = true, max = 90 }))
add("qadd", "u8", quantised({ rows = "any", cols = 19, b_scale = 0.01, broadcast = "row" }))
add("qadd", "f32", { rows = 3, cols = 11, min = 0 })
add("convert", "u8", quantised({ cols = 41, out_type = "s8" }))
add("convert", "u8", { cols = 70, out_type = "s8", a_scale = 0.5, a_zero_point = 127, out_scale = 0.5 })
add("convert", "f32", { cols = 21, out_type = "s16", out_scale = 0.001, rounding = "even" })
add("convert", "s8", { cols = 21, out_type = "f16", a_scale = 0.3, a_zero_point = -4 })
add("convert", "f32", { cols = 21, out_type = "bf16" })
add("lookup", "s8", { cols = 70, table = table_of(-128) })
add("pool2d", "s8", image(7, 6, 19, { window = 3, stride = 2, same = true, average = true, batch = 2 }))
add("pool2d", "u8", image(5, 9, 70, { window = { 2, 3 }, padding = 1, dilation = { 1, 2 }, min = 9, batch = "any" }))
add("pool2d", "f32", image(4, 4, 5, { window = 4, average = true, a_stride = 7 }))
add("reduce", "s8", quantised({ rows = 49, cols = 21, over = "rows" }))
add("reduce", "f32", { rows = "any", cols = 37, over = "cols" })
add("softmax", "s8", { rows = 2, cols = 12, a_scale = 0.14 })
add("softmax", "f32", { rows = "any", cols = 21, beta = 2 })

local function convolution(type, entry)
  if type ~= "f32" then
    entry.a_zero_point, entry.out_zero_point = 9, 3
    entry.per_column = not entry.b_scale
  end
  add("conv2d", type, entry)
end

local SUM = { "qadd", b_scale = 0.2, out_scale = 0.4 }
convolution("s8", image(9, 11, 3, { outputs = 8, filter = 3, stride = 2, same = true, bias = true }))
convolution("s8", image(4, 7, 6, { outputs = 21, filter = { 2, 3 }, padding = { 3, 0, 1, 2 }, batch = "any" }))
convolution("u8", layer(image(6, 6, 8, { outputs = 6, groups = 2, filter = 3, dilation = 2, b_zero_point = 140 })))
convolution(
  "s8",
  layer(image(3, 5, 8, { outputs = 19, filter = 1, steps = { SUM, { "lookup", table = table_of(-128) } } }))
)
convolution("s8", layer(image(5, 5, 4, { outputs = 17, filter = 3, same = true, steps = { SUM } })))
convolution("s8", image(5, 6, 35, { depthwise = true, filter = 3, same = true, bias = true }))
convolution("s8", image(7, 7, 64, { depthwise = true, filter = 5, stride = 2, same = true, a_stride = 70 }))
convolution("u8", layer(image(5, 5, 3, { groups = 3, outputs = 6, filter = 2, dilation = 2, batch = 2 })))
convolution("s8", image(19, 20, 2048, { outputs = 3, filter = 3, dilation = 18, same = true }))
convolution("s8", image(70, 66, 16, { depthwise = true, filter = 3, dilation = 40, same = true }))
convolution("s8", image(2, 4, 2, { outputs = 3, filter = 2, stride = 3, padding = { 1, 0, 1, 0 } }))
convolution("f32", image(6, 5, 3, { outputs = 11, filter = 3, stride = { 4, 1 }, padding = 1, bias = true, min = 0 }))
convolution("f32", image(2, 900, 40, { depthwise = true, filter = 3, same = true, c = true }))

-- Each way in which a matrix unit finishes a matmul.
add("matmul", "s8", { m = 70, n = 300, k = 65, rounding = "shift", shift = 10, bias = true, min = -9, max = 99 })
add("matmul", "s8", { m = "any", n = 40, k = 9, rounding = "shift", shift = 7, bias = true, transpose_b = true })
add("matmul", "u8", { m = 35, n = 70, k = 9, b_type = "s8", rounding = "shift", shift = 7, bias = true, max = 200 })
add("matmul", "s16", { m = 33, n = 35, k = 40, shift = 18, bias = true, min = -999, packed = true })
add("matmul", "s32", { m = 3, n = 18, k = 17, shift = 33, bias = true, transpose_b = true })
add("matmul", "s8", layer({ m = 130, n = 70, k = 200, rounding = "single", per_column = true }))
add("matmul", "s8", layer({ m = "any", n = 20, k = 30, packed = true, a_zero_point = -5, out_zero_point = 3 }))

return { kernels = kernels }
