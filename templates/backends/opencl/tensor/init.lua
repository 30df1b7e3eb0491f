-- Matmul of f16 and of bytes on NVIDIA's tensor cores, in two schedules. wgmma.lua has Hopper's own instruction, and
-- mma.lua the older one. They share the layout of local memory, the loads and the epilogue, which are in stages.lua.
local list = require("gen.base.list")
local operands = require("templates.backends.opencl.operands")
local stages = require("templates.backends.opencl.tensor.stages")
local text = require("gen.base.text")

local tensor = {}

---@class TensorTiling: Block
---@field warp? Block for mma.sync, the accumulators of 32 work-items
---@field slabs integer pipeline stages in local memory at once; kernels.json has released this name
---@field speed number multiply-adds of f16 in a cycle of one compute unit

---@class TensorSchedule
---@field role "tensor"|"wgmma"
---@field tilings TensorTiling[] the largest first
---@field record fun(tiling: TensorTiling): table the size of its group, its local memory and its traits
---@field print fun(k: Builder, type: string, tiling: TensorTiling, opening: string)

---@type TensorSchedule[] the faster first
tensor.SCHEDULES = {
  (require("templates.backends.opencl.tensor.wgmma")),
  (require("templates.backends.opencl.tensor.mma")),
}

tensor.TYPES = { "f16", "s8" }

---Rows of a column that a general kernel finishes together: all that a warp has in a patch.
local RUN = 16

---@param device Device
---@param type string
---@param how { schedule: TensorSchedule, tiling: TensorTiling, is_b_across: boolean }
---@param frame Frame
---@return DeviceKernel
function tensor.add(device, type, how, frame)
  local record = how.schedule.record(how.tiling)
  record.role, record.block, record.speed = how.schedule.role, how.tiling, how.tiling.speed * (type == "s8" and 2 or 1)
  record.traits =
    list.flatten({ record.traits or {}, { "ON_TENSOR_CORES", how.is_b_across and "READS_B_ACROSS" or nil } })
  return operands.add(device, type, frame, record, function(k)
    operands.define(k, type, frame)
    stages.print(k, type, how.tiling, how.is_b_across, frame)
    how.schedule.print(k, type, how.tiling, frame.opening)
  end)
end

---@param device Device
---@param type string
function tensor.general(device, type)
  require("templates.backends.opencl.tensor.pack")(device, type)
  for _, schedule in ipairs(tensor.SCHEDULES) do
    for _, tiling in ipairs(schedule.tilings) do
      for _, is_b_across in ipairs(type == "f16" and { false, true } or { false }) do
        local name = text.format("tw_matmul_$_$_$x$", type, schedule.role, tiling.rows, tiling.cols)
        local frame = operands.frame(name .. (is_b_across and "_across" or ""), RUN)
        tensor.add(device, type, { schedule = schedule, tiling = tiling, is_b_across = is_b_across }, frame)
      end
    end
  end
end

return tensor
