-- Prints the layers of a model.json for run_model.c; or, given a rounding, as a spec for run_spec_model.c.
local layers, rounding = require("dkjson").decode(io.read("*a")).layers, arg[1]

local function print_entry(index, x)
  print(('  { name = "layer%d", op = "matmul", type = "s8", m = "any", n = %d, k = %d,'):format(index - 1, x.n, x.k))
  print(("    a_scale = %.9g, a_zero_point = %d,"):format(x.input_scale, x.input_zero_point))
  print(("    b_scale = %.9g, transpose_b = true, packed = true, bias = true,"):format(x.weight_scale))
  print(("    out_scale = %.9g, out_zero_point = %d,"):format(x.output_scale, x.output_zero_point))
  print(("    min = %d, rounding = %q },"):format(x.derived.clamp_min, rounding))
end

if rounding then
  print("return { kernels = {")
  for index, x in ipairs(layers) do
    print_entry(index, x)
  end
  print("} }")
  return
end
for _, x in ipairs(layers) do
  print(x.k, x.n, x.weights, x.bias)
  for _, tensor in ipairs({ "input", "weight", "output" }) do
    print(("%.9g %d"):format(x[tensor .. "_scale"], x[tensor .. "_zero_point"]))
  end
  print(x.derived.clamp_min)
end
