-- Sums that llvmpipe would cut short, so that it must refuse them.
return {
  kernels = {
    { name = "long_mean", op = "reduce", type = "f32", rows = 2, cols = 70000, over = "cols" },
    { name = "long_product", op = "matmul", type = "s8", m = 1, n = 2, k = 9001 },
  },
}
