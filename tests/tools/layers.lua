-- Prints the layers of a model.json for run_model.c; or, given a rounding, as a spec for run_spec_model.c.
local layers, rounding = require("dkjson").decode(io.read("*a")).layers, arg[1]

local ENTRY = [[
  { name = "layer%d", op = "matmul", type = "s8", m = "any", n = %d, k = %d, transpose_b = true, packed = true, bias = true,
    a_scale = %.9g, a_zero_point = %d, b_scale = %.9g, out_scale = %.9g, out_zero_point = %d, min = %d, rounding = %q },]]

print(rounding and "return { kernels = {" or "")
for index, x in ipairs(layers) do
  local min = x.derived.clamp_min
  if rounding then
    print(ENTRY:format(index - 1, x.n, x.k, x.input_scale, x.input_zero_point, x.weight_scale, x.output_scale, x.output_zero_point, min, rounding))
  else
    print(x.k, x.n, x.weights, x.bias)
    for _, tensor in ipairs({ "input", "weight", "output" }) do
      print(("%.9g %d"):format(x[tensor .. "_scale"], x[tensor .. "_zero_point"]))
    end
    print(min)
  end
end
print(rounding and "} }" or "")
