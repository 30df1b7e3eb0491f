-- The layers of tw-bench's suite `conv`: every distinct one of MLPerf Tiny's kws, vww and resnet, and of MobileNetV2 at
-- 224 x 224. The suite times plans. In a build with this file as a spec, it times the fixed-shape kernels too.

-- The height, width and channels of the image, the outputs, the filter and the stride. A ReLU follows, unless the
-- layer is marked as linear.
local dense = {
  { 49, 10, 1, 64, { 10, 4 }, 2 },
  { 25, 5, 64, 64, 1, 1 },
  { 96, 96, 3, 8, 3, 2 },
  { 48, 48, 8, 16, 1, 1 },
  { 24, 24, 16, 32, 1, 1 },
  { 24, 24, 32, 32, 1, 1 },
  { 12, 12, 32, 64, 1, 1 },
  { 12, 12, 64, 64, 1, 1 },
  { 6, 6, 64, 128, 1, 1 },
  { 6, 6, 128, 128, 1, 1 },
  { 3, 3, 128, 256, 1, 1 },
  { 3, 3, 256, 256, 1, 1 },
  { 32, 32, 3, 16, 3, 1 },
  { 32, 32, 16, 16, 3, 1 },
  { 32, 32, 16, 16, 3, 1, "linear" },
  { 32, 32, 16, 32, 3, 2 },
  { 16, 16, 32, 32, 3, 1, "linear" },
  { 32, 32, 16, 32, 1, 2, "linear" },
  { 16, 16, 32, 64, 3, 2 },
  { 8, 8, 64, 64, 3, 1, "linear" },
  { 16, 16, 32, 64, 1, 2, "linear" },
  { 224, 224, 3, 32, 3, 2 },
  { 112, 112, 32, 16, 1, 1, "linear" },
  { 112, 112, 16, 96, 1, 1 },
  { 56, 56, 96, 24, 1, 1, "linear" },
  { 56, 56, 24, 144, 1, 1 },
  { 56, 56, 144, 24, 1, 1, "linear" },
  { 28, 28, 144, 32, 1, 1, "linear" },
  { 28, 28, 32, 192, 1, 1 },
  { 28, 28, 192, 32, 1, 1, "linear" },
  { 14, 14, 192, 64, 1, 1, "linear" },
  { 14, 14, 64, 384, 1, 1 },
  { 14, 14, 384, 64, 1, 1, "linear" },
  { 14, 14, 384, 96, 1, 1, "linear" },
  { 14, 14, 96, 576, 1, 1 },
  { 14, 14, 576, 96, 1, 1, "linear" },
  { 7, 7, 576, 160, 1, 1, "linear" },
  { 7, 7, 160, 960, 1, 1 },
  { 7, 7, 960, 160, 1, 1, "linear" },
  { 7, 7, 960, 320, 1, 1, "linear" },
  { 7, 7, 320, 1280, 1, 1 },
  { 1, 1, 1280, 1001, 1, 1, "linear" },
}

-- The height, the width, the channels and the stride. Each has a 3 x 3 filter and a ReLU.
local depthwise = {
  { 25, 5, 64, 1 },
  { 48, 48, 8, 1 },
  { 48, 48, 16, 2 },
  { 24, 24, 32, 1 },
  { 24, 24, 32, 2 },
  { 12, 12, 64, 1 },
  { 12, 12, 64, 2 },
  { 6, 6, 128, 1 },
  { 6, 6, 128, 2 },
  { 3, 3, 256, 1 },
  { 112, 112, 32, 1 },
  { 112, 112, 96, 2 },
  { 56, 56, 144, 1 },
  { 56, 56, 144, 2 },
  { 28, 28, 192, 1 },
  { 28, 28, 192, 2 },
  { 14, 14, 384, 1 },
  { 14, 14, 576, 1 },
  { 14, 14, 576, 2 },
  { 7, 7, 960, 1 },
}

-- The side and the channels.
local sums = { { 32, 16 }, { 16, 32 }, { 8, 64 }, { 56, 24 }, { 28, 32 }, { 14, 64 }, { 14, 96 }, { 7, 160 } }
local averages = { { 25, 5, 64 }, { 3, 3, 256 }, { 8, 8, 64 } } -- over whole images

local kernels = {}

local function add(op, element, entry)
  entry.name, entry.op, entry.type = "layer" .. #kernels + 1, op, element
  kernels[#kernels + 1] = entry
  return entry
end

local function on_image(shape, entry)
  entry.height, entry.width, entry.channels = shape[1], shape[2], shape[3]
  return entry
end

local function convolution(element, is_linear, entry)
  entry.same, entry.bias = true, true
  if element == "s8" then
    entry.per_column, entry.a_zero_point, entry.out_zero_point = true, -128, is_linear and -5 or -128
  end
  add("conv2d", element, entry)
end

for e = 1, 2 do
  local element = e == 1 and "s8" or "f32"
  for l = 1, #dense do
    local x = dense[l]
    convolution(element, x[7], on_image(x, { outputs = x[4], filter = x[5], stride = x[6] }))
  end
  for l = 1, #depthwise do
    local x = depthwise[l]
    convolution(element, false, on_image(x, { depthwise = true, filter = 3, stride = x[4] }))
  end
end
for l = 1, #sums do
  local sum = add("qadd", "s8", { rows = sums[l][1] * sums[l][1], cols = sums[l][2] })
  sum.a_scale, sum.b_scale, sum.out_scale = 0.0394, 0.1042, 0.0509 + 0.01 * l
  sum.a_zero_point, sum.b_zero_point, sum.out_zero_point = -128, 4, l <= 3 and -128 or -3
end
for l = 1, #averages do
  add("pool2d", "s8", on_image(averages[l], { window = { averages[l][1], averages[l][2] }, average = true }))
end
add("reduce", "s8", {
  rows = 49,
  cols = 1280,
  over = "rows",
  a_scale = 0.0235,
  a_zero_point = -128,
  out_scale = 0.02,
  out_zero_point = -128,
})
add("convert", "u8", {
  rows = 224 * 224,
  cols = 3,
  out_type = "s8",
  a_scale = 2 ^ -7,
  a_zero_point = 127,
  out_scale = 2 ^ -7,
  out_zero_point = -1,
})
add("convert", "s8", { cols = 1001, out_type = "u8", a_scale = 2 ^ -8, a_zero_point = -128, out_scale = 2 ^ -8 })
add("softmax", "s8", { cols = 12, a_scale = 0.14 })
add("softmax", "s8", { cols = 1001, a_scale = 0.07 })
return { kernels = kernels }
