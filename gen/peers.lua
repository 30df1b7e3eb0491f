-- The plug-ins of tw-bench, in tests/bench/peers. Each is built where its library's header is found.

---@class Peer
---@field source string
---@field header? string
---@field flags string

---@type Peer[]
return {
  { source = "openblas.c", flags = "-ldl" },
  { source = "mkl_jit.c", flags = "-ldl" },
  { source = "libxsmm.c", header = "<libxsmm.h>", flags = "-lxsmm -lxsmmnoblas -pthread -ldl -lm" },
  { source = "onednn.cpp", header = "<dnnl.hpp>", flags = "-fopenmp -ldnnl" },
  { source = "opencv.cpp", header = "<opencv4/opencv2/core.hpp>", flags = "-I/usr/include/opencv4 -lopencv_core" },
  { source = "xnnpack.c", header = "<xnnpack.h>", flags = "-lXNNPACK -lcpuinfo" },
}
