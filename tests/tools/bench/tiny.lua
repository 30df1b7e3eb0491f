-- The shapes of tw-bench's suite `tiny`, as M, N and K.
local shapes = {
  { 4, 4, 4 },
  { 8, 8, 8 },
  { 13, 13, 13 },
  { 16, 16, 16 },
  { 23, 23, 23 },
  { 32, 32, 32 },
  { 48, 48, 48 },
  { 64, 64, 64 },
  { 3, 3, 9 },
  { 6, 6, 3 },
  { 2, 20, 12 },
  { 5, 13, 7 },
  { 9, 4, 26 },
  { 1, 32, 24 },
  { 12, 24, 6 },
  { 20, 9, 35 },
  { 8, 56, 16 },
  { 35, 16, 10 },
  { 56, 9, 21 },
  { 17, 40, 48 },
}

local kernels, types = {}, { "f32", "f64" }
for t = 1, #types do
  for s = 1, #shapes do
    local m, n, k = shapes[s][1], shapes[s][2], shapes[s][3]
    local name = types[t] .. "_" .. m .. "x" .. n .. "x" .. k
    kernels[#kernels + 1] = { name = name, op = "matmul", type = types[t], m = m, n = n, k = k }
  end
end
return { kernels = kernels }
