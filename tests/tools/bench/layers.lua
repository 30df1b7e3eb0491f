-- The layers of tw-bench's suite `layers`, as M, N and K. A 1x1 convolution has a row for each pixel. In int8, a layer
-- has per-channel parameters, and a ReLU unless it is marked as linear.
local layers = {
  -- MobileNetV2 at 224 x 224
  { 12544, 16, 32, "linear" },
  { 12544, 96, 16 },
  { 3136, 24, 96, "linear" },
  { 3136, 144, 24 },
  { 3136, 24, 144, "linear" },
  { 784, 32, 144, "linear" },
  { 784, 192, 32 },
  { 784, 32, 192, "linear" },
  { 196, 64, 192, "linear" },
  { 196, 384, 64 },
  { 196, 96, 384, "linear" },
  { 196, 576, 96 },
  { 49, 160, 576, "linear" },
  { 49, 960, 160 },
  { 49, 320, 960, "linear" },
  { 49, 1280, 320 },
  -- MLPerf Tiny: kws, vww and resnet
  { 125, 64, 64 },
  { 2304, 16, 8 },
  { 576, 32, 16 },
  { 144, 64, 32 },
  { 36, 128, 128 },
  { 9, 256, 256 },
  { 256, 32, 16, "linear" },
  -- The dense layers of MobileNetV2 and of MLPerf Tiny's ad01, at batches of 1 to 8
  { 1, 1001, 1280, "linear" },
  { 4, 1001, 1280, "linear" },
  { 1, 128, 640 },
  { 1, 128, 128 },
  { 1, 640, 128, "linear" },
  { 2, 128, 640 },
  { 8, 128, 128 },
}

local kernels, types = {}, { "s8", "f32" }
for t = 1, #types do
  for l = 1, #layers do
    local m, n, k = layers[l][1], layers[l][2], layers[l][3]
    local name = types[t] .. "_" .. m .. "x" .. n .. "x" .. k
    local x = { name = name, op = "matmul", type = types[t], m = m, n = n, k = k, transpose_b = true, packed = true }
    if types[t] == "s8" then
      x.bias, x.per_column, x.a_zero_point, x.out_zero_point = true, true, 3, layers[l][4] and -5 or -128
    end
    kernels[#kernels + 1] = x
  end
end
return { kernels = kernels }
