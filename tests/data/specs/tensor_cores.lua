-- Fixed-shape matmuls whose operands the tensor cores can read in place.
return {
  kernels = {
    { name = "halves", op = "matmul", type = "f16", m = 70, n = 72, k = 88 },
    {
      name = "dense",
      op = "matmul",
      type = "f16",
      m = "any",
      n = 40,
      k = 64,
      transpose_b = true,
      bias = true,
      min = 0,
    },
    { name = "bytes", op = "matmul", type = "s8", m = 33, n = 68, k = 144, batch = 3, transpose_b = true },
    {
      name = "layer",
      op = "matmul",
      type = "s8",
      m = 65,
      n = 37,
      k = 160,
      transpose_b = true,
      bias = true,
      per_column = true,
      a_zero_point = -5,
      b_zero_point = 3,
    },
  },
}
