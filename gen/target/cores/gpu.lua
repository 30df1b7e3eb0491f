-- OpenCL devices, as rooflines: a peak of multiply-adds, a bandwidth, and the time of a launch.
return {
  -- NVIDIA's SXM part has 132 multiprocessors of 128 lanes, at up to 1980 MHz. The inefficiency and the 2900 GB/s are
  -- from docs/performance.md, and the launch of 5 microseconds is a guess.
  {
    name = "h100",
    kind = "device",
    isas = {},
    vector_bytes = 4 * 132 * 128,
    latency = 0,
    resources = {},
    parameters = {
      megahertz = 1980,
      call = 5 * 1980,
      float_slack = 0.47,
      integer_slack = 0.47,
      l3_miss = 1980 / 2900000,
    },
  },
}
