-- The spec of ordered.c.
return {
  kernels = {
    { name = "transform", op = "matmul", type = "f32", m = 4, n = 1, k = 4 },
    {
      name = "layer",
      op = "matmul",
      type = "f32",
      m = "any",
      n = 2,
      k = 24,
      transpose_b = true,
      packed = true,
      bias = true,
      steps = { { "mul", broadcast = "row" }, "relu" },
    },
  },
}
