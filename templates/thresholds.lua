-- The sizes that the templates and the runtime share. generated/thresholds.h has each as TW_NAME.
return {
  CACHE_LINE = 64,
  WIDEST_VECTOR = 64, -- bytes

  -- The range of the output stage's shift. The largest is also that of a dead channel.
  LEAST_SHIFT = -30,
  DEAD_SHIFT = 31,
  LEAST_INLINE_SHIFT = 2, -- for microkernels to requantise in their registers: every scale is below 1/4

  QADD_FRACTION_BITS = 20, -- that qadd gives its inputs, as TensorFlow Lite does
  QADD_ESTIMATED_SCALE = 100, -- below this (a.scale + b.scale) / out.scale, a sum with 16 fraction bits fits 32
  SOFTMAX_FRACTION_BITS = 26, -- of the argument of a quantised softmax's exponential
  SOFTMAX_LARGEST_SUM = 2 ^ 28, -- of its exponentials, with 19 fraction bits; from here on, every share rounds to 0

  -- Windows.
  LONGEST_AXIS = 2 ^ 24, -- the limit on the side of an image or a window, and on a stride, dilation or padding
  LARGEST_POOL = 2 ^ 20, -- taps in an average
  LARGEST_MEAN = 2 ^ 23, -- values, whose sum must fit 32 bits
  STACK_RANK = 6,

  DEFAULT_HEIGHT = 4, -- of interleave
  DEFAULT_PANEL_BYTES = 16, -- in a row of transpose1xw's panels
  THIN_SEGMENT_BYTES = 16, -- that a thin transpose shuffles at once

  -- Matmul on a CPU.
  SMALL_B_BYTES = 32 * 1024, -- a B that spans no more than this stays in L1 without being packed
  STREAM_ROWS = 8, -- rows of a larger B that are read side by side, each as a stream of the hardware's prefetcher
  PANELS_AT_ONCE = 8, -- micro-panels of A that are packed together, and that share the prefetching of B
  ROW_LAYER_DEPTH = 256, -- the longest K of a layer of one row that takes a function of its own
  LARGEST_GROUP = 16, -- bytes of a row of A that one dot instruction takes
  LEAST_GROUPED_ROWS = 16, -- of A, that repay packing a B of floats into the groups of a dot instruction
  GEMV_LEAST_DEPTH = 16, -- no dot product is shorter

  -- Matmul on a C7x's matrix unit.
  MMA_DEPTH = 4096, -- the most of K, M or N in one job; with the next, that fits a stream's 32 bits
  MMA_STRIDE = 2 ^ 18, -- bytes: rows that lie further apart pass through the workspace
  MMA_ACC_BYTES = 16 * 1024, -- half of L1D
  MMA_STAGED_BYTES = 32 * 1024, -- of the rows that pass through the workspace together, unless one tile has more
  MMA_START_CYCLES = 61, -- in TI's model of its own matmul: 32 to start, the unit's latency of 24, and 5 to stop
  MMA_WIDE_ROWS = 63, -- the unit counts transfers in 8 bits, and a row of accumulators takes four of them

  -- OpenCL.
  CL_PIECE_BYTES = 16, -- that a work-item moves at once
  CL_SKINNY_SIDE = 4, -- a matmul with no more rows or columns than this takes the skinny schedule
  CL_K_LANES = 32, -- work-items that then usually share one accumulator
  CL_WINDOW_PIXELS = 4, -- of out, that one work-item of a convolution makes
  CL_LEAST_TILE = 32, -- the side of the smallest tile
}
