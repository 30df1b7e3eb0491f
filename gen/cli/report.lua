-- Tells the user what a model's layers cost, and whether it fits a board.
local Graph = require("gen.model.graph")
local copies = require("gen.model.copies")
local cores = require("gen.target.cores")
local interface = require("gen.emit.model.interface")
local kernels = require("gen.emit.fixed.kernels")
local list = require("gen.base.list")
local text = require("gen.base.text")

local LONGEST_NAME = 32

---The code for the loops of a kernel, and for each counted instruction, fitted to gcc -O2 on x86-64 and AArch64.
local KERNEL_BYTES, INSTRUCTION_BYTES = 300, 6

---@param number number
---@return string
local function grouped(number)
  return (("%.0f"):format(number):reverse():gsub("(%d%d%d)", "%1,"):gsub(",$", ""):reverse())
end

---@param number number
---@return string estimate with two significant digits
local function about(number)
  local unit = 10 ^ math.max(#("%.0f"):format(number) - 2, 0)
  return "about " .. grouped(math.ceil(number / unit) * unit)
end

---@param rows string[][]
---@param first_number integer the first column that is aligned to the right
local function print_table(rows, first_number)
  local widths = {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, #cell)
    end
  end
  for _, row in ipairs(rows) do
    print("  " .. table.concat(
      list.map(row, function(cell, column)
        local padding = (" "):rep(widths[column] - #cell)
        return (column == 1 or column >= first_number) and padding .. cell or cell .. padding
      end),
      "  "
    ))
  end
end

---@param layer Layer
---@param fixed? FixedFunction
---@return string
local function kind_of(layer, fixed)
  local keys, window = layer.keys, layer.keys.filter or layer.keys.window
  local kind = fixed and (fixed.convolution or {}).is_depthwise and "depthwise"
    or keys.window and (keys.average and "average" or "max") .. " pool"
    or keys.kind
    or layer.op
  local stride = window
    and math.max(keys.stride[1], keys.stride[2]) > 1
    and keys.filter
    and "/" .. Graph.show(list.unique(keys.stride))
  local steps = table.concat(text.each(" + $", list.pluck(keys.steps or {}, "op")))
  return kind .. (window and " " .. Graph.show(window) or "") .. (stride or "") .. steps
end

---@param layer Layer
---@param core Core
---@return number
local function copy_cycles(layer, core)
  local moves = layer.fill and layer.out.buffer.bytes / core.vector_bytes or 0
  for _, copy in ipairs(layer.copies) do
    local loops, run = copies.loops(copy)
    local run_bytes = run * layer.out.buffer.bytes / Graph.count(layer.out.shape)
    moves = moves + Graph.count(list.pluck(loops, "count")) * math.ceil(run_bytes / core.vector_bytes)
  end
  return cores.cycles(core, { load = moves, store = moves, iteration = moves })
end

---@param layer Layer
---@param call? Call
---@return number bytes
local function weights_of(layer, call)
  local bytes = 0
  for _, constant in pairs(call and call.constants or {}) do
    bytes = bytes + #constant.data
  end
  for _, input in ipairs(layer.inputs) do
    bytes = bytes + #(input.buffer.data or "")
  end
  return bytes
end

---Prints the table of the layers.
---@param model Model
---@param core Core
---@return number cycles
local function print_layers(model, core)
  local rows, total = { { "#", "tensor", "layer", "input", "output", "kernel", "weights", "cycles" } }, 0
  for number, layer in ipairs(model.graph.layers) do
    local compiled = model.layers[layer]
    local call = list.find(compiled.calls, function(each)
      return list.has(core.isas, each.isa.bit or each.isa.name)
    end) or compiled.calls[#compiled.calls]
    local cycles = call and kernels.cycles(setmetatable({ core = core }, { __index = call.kernel }), false)
    cycles = cycles or copy_cycles(layer, core)
    total, rows[number + 1] =
      total + cycles, {
        text.number(number - 1),
        interface.quoted(layer.out.name:match("^[^;]*"):sub(-LONGEST_NAME)):sub(2, -2),
        kind_of(layer, compiled.fixed),
        Graph.show(layer.inputs[1].shape),
        Graph.show(layer.out.shape),
        layer.out.type .. " " .. (call and call.kernel.isa.name or "memcpy"),
        grouped(weights_of(layer, call)),
        grouped(cycles),
      }
  end
  print_table(rows, 7)
  return total
end

---A compiler keeps the constants and the kernels of every ISA of its architecture, or else only the best: with
---static dispatch, and on a microcontroller.
---@param model Model
---@param core Core
---@param machine? string
---@param is_static boolean
---@return number constants in bytes
---@return number code the same, estimated
local function flash_of(model, core, machine, is_static)
  local calls = list.flat_map(model.graph.layers, function(layer)
    local own = list.filter(model.layers[layer].calls, function(call)
      if core.triple or call.isa.is_for_microcontrollers then
        return list.has(core.isas, call.isa.name)
      end
      return (call.isa.machine or machine) == machine
    end)
    return (is_static or core.triple) and { own[1] } or own
  end)
  local is_read, constants, code = {}, 0, 0
  for _, call in ipairs(calls) do
    for _, constant in pairs(call.constants) do
      is_read[constant] = true
    end
  end
  for _, constant in ipairs(model.constants.all) do
    constants = constants + ((is_read[constant] or constant.is_for_all) and #constant.data or 0)
  end
  for _, kernel in ipairs(list.unique(list.pluck(calls, "kernel"))) do
    code = code + KERNEL_BYTES + INSTRUCTION_BYTES * kernel.instructions
  end
  return constants, code
end

---@param generation Generation
---@param model Model
return function(generation, model)
  local preferred = generation.config.preferred_core
  local core = preferred and preferred.kind ~= "device" and preferred or cores.for_isa(generation.isas[1])
  local best = list.find(generation.isas, function(isa)
    return list.has(core.isas, isa.bit or isa.name)
  end)
  print(text.format("$, on $:", model.symbol, core.name))
  local cycles, megahertz = print_layers(model, core), core.parameters.megahertz
  local constants, code = flash_of(model, core, best and best.machine, generation.config.dispatch == "static")
  print(text.format("  flash  $ bytes of constants, and $ of code", grouped(constants), about(code)))
  print(text.format("  RAM    $ bytes of workspace, with room for the inputs and outputs", grouped(model.arena.bytes)))
  print(text.format("  time   $ cycles, or $ us at $ MHz", about(cycles), about(cycles / megahertz), megahertz))
end
