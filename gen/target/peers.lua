-- The plug-ins of tw-bench, in tests/tools/bench/peers. Each is built where its library's header is found.
local list = require("gen.base.list")
local text = require("gen.base.text")

---@class Peer
---@field name string
---@field source string
---@field header? string of the system's
---@field flags string

---@type Peer[]
local OF_THE_SYSTEM = {
  { name = "openblas", source = "openblas.c", flags = "-ldl" },
  { name = "mkl", source = "mkl.c", flags = "-ldl" },
  { name = "libxsmm", source = "libxsmm.c", header = "<libxsmm.h>", flags = "-lxsmm -lxsmmnoblas -pthread -ldl -lm" },
  {
    name = "opencv4",
    source = "opencv.cpp",
    header = "<opencv4/opencv2/core.hpp>",
    flags = "-I/usr/include/opencv4 -lopencv_core",
  },
}

---@param prefix? string where tests/tools/bench/install-peers put the other libraries: the variable PEERS
---@return Peer[]
return function(prefix)
  if not prefix then
    return OF_THE_SYSTEM
  end
  local function within(option, folder)
    return text.shell_word(option .. prefix .. folder) .. " "
  end
  local function searching(folder)
    return within("-L", folder) .. "-Xlinker -rpath -Xlinker " .. within("", folder)
  end
  local search = searching("/lib")
  local peers = list.map(OF_THE_SYSTEM, function(peer)
    return peer.header and peer or { name = peer.name, source = peer.source, flags = search .. peer.flags }
  end)
  local onednn = within("-I", "/include") .. search .. "-fopenmp -ldnnl"
  local opencv = within("-I", "/include/opencv5") .. search .. "-lopencv_core"
  peers[#peers + 1] = { name = "onednn", source = "onednn.cpp", flags = onednn }
  peers[#peers + 1] = { name = "opencv5", source = "opencv.cpp", flags = opencv }
  peers[#peers + 1] = { name = "xnnpack", source = "xnnpack.c", flags = searching("/pypi/executorch/lib") .. "-ldl" }
  local onnxruntime = within("-I", "/include/onnxruntime/core/session")
    .. searching("/pypi/onnxruntime/capi")
    .. "-std=c++17 -l:libonnxruntime.so.1"
  peers[#peers + 1] = { name = "onnxruntime", source = "onnxruntime.cpp", flags = onnxruntime }
  return peers
end
