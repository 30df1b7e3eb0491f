-- Entries drawn from a seed, with many sizes of 1 and many gaps between rows.
local state, count = 1, 40

local function below(limit)
  state = state * 16807 % 2147483647
  return state % limit
end

local function pick(choices)
  return choices[below(#choices) + 1]
end

local function sometimes(value)
  return below(3) == 0 and value or nil
end

local function side()
  return pick({ 1, 1, 2, 2 + below(7), 8 + below(9), 17 + below(60) })
end

local function matmul(x)
  x.type = pick({ "f32", "f32", "f64", "f16", "bf16", "s8", "s8", "u8", "s16", "s32" })
  x.m, x.n, x.k = x.batch ~= "any" and sometimes("any") or side(), side(), side()
  x.transpose_a, x.transpose_b, x.packed, x.bias = sometimes(true), sometimes(true), sometimes(true), sometimes(true)
  x.a_stride = not (x.m == "any" and x.transpose_a) and sometimes(80) or nil
  x.b_stride, x.out_stride, x.workspace = sometimes(77), sometimes(79), sometimes(true)
  if x.type == "s16" or x.type == "s32" then
    x.shift = 9
  elseif x.type == "s8" or x.type == "u8" then
    x.a_zero_point, x.b_zero_point, x.a_scale, x.b_scale = sometimes(7), sometimes(3), 0.02, 0.03
    x.steps = sometimes({ "add", { "requantize", out_scale = 0.2, rounding = pick({ "double", "fp32" }) }, "relu" })
  else
    x.alpha, x.beta = sometimes(0.3), sometimes(-2)
    x.out_type = x.type == "bf16" and sometimes("f32") or nil
    x.steps = x.type == "bf16" and not x.out_type and sometimes({ "relu" })
      or (x.type ~= "bf16" or x.out_type) and sometimes({
        pick({ "relu", "bias" }),
        { "mul", broadcast = pick({ "none", "row", "column" }) },
      })
      or nil
  end
end

local function other(x)
  x.rows, x.cols = x.batch ~= "any" and sometimes("any") or side(), side()
  if x.op == "add" or x.op == "mul" then
    x.type, x.broadcast = pick({ "s8", "s16", "f16", "f32" }), pick({ "none", "row", "column", "scalar" })
    x.out_stride = sometimes(79)
  else
    x.type, x.a_stride = pick({ "u8", "u16", "f32", "f64" }), sometimes(80)
  end
end

local kernels = {}
for index = 1, count do
  local op = sometimes(pick({ "transpose", "interleave", "transpose1xw", "add", "mul" })) or "matmul"
  kernels[index] = { name = "r" .. index, op = op, batch = sometimes(pick({ 2, 3, "any" })) }
  local fill = op == "matmul" and matmul or other
  fill(kernels[index])
end
return { kernels = kernels }
