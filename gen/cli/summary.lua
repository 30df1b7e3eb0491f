-- Tells the user what configure chose, and what it left out.
local list = require("gen.base.list")
local selection = require("gen.target.select")
local text = require("gen.base.text")

---@param label string
---@param pattern string
---@param ... Printable
local function row(label, pattern, ...)
  print(("%-10s %s"):format(label, text.format(pattern, ...)))
end

---@param config Config
---@return integer
local function tiles_in_use(config)
  local used = {}
  for _, fixed in ipairs(config.fixed_functions) do
    for _, kernel in ipairs(fixed.kernels) do
      used[#used + 1] = kernel.tuned
    end
  end
  return #list.unique(used)
end

---@param generation Generation
---@param op Op
---@param best Isa
local function of_op(generation, op, best)
  local types = list.filter(op.types, function(type)
    return op:is_wanted(type, generation.config.types)
  end)
  if not generation.offered[op] then
    row("left out", "$: --types has none of $", op.name, op:needs())
    return
  end
  row("op", "$: $ kernels for $", op.name, #generation.offered[op], text.join(types))
  local slow = list.filter(types, function(type)
    return best.lacks and not op:runs(best, type)
  end)
  if #slow > 0 then
    row("fallback", "$: $ $ on scalar", op.name, text.join(slow), slow[2] and "run" or "runs")
  end
  if best.flushes and op.name == "matmul" and list.has(types, "f32") then
    row("fallback", "matmul: f32 runs on scalar without TW_FLUSH, since $ takes subnormals for zero", best.name)
  end
end

---@param generation Generation
---@param tools Toolchain
---@param next_command string
return function(generation, tools, next_command)
  local config, missing = generation.config, tools.ti and tools.ti.missing
  row("compiler", "$", missing and "none: " .. missing or tools.cc)
  local how = config.emulate and "emulated" or (config.core and "static" or config.dispatch) .. " dispatch"
  row("ISAs", "$ ($)", text.join(list.names(tools.native)), how)
  if selection.why_scalar(tools) then
    row("fallback", "$", selection.why_scalar(tools) or "")
  end
  local foreign = list.without(generation.isas, tools.native)
  if #foreign > 0 then
    row("ISAs", "$ (for the bundle; not compiled here)", text.join(list.names(foreign)))
  end
  for _, op in ipairs(config.ops) do
    of_op(generation, op, tools.native[1])
  end
  if #config.fixed_functions > 0 then
    row("spec", "$ kernels$", #config.fixed_functions, config.spec_only and ", and nothing else" or "")
  end
  for _, model in ipairs(generation.models) do
    row("model", "$: $ layers, and a workspace of $ bytes", model.symbol, #model.graph.layers, model.arena.bytes)
  end
  for _, fixed in ipairs(generation.device and config.fixed_functions or {}) do
    if not fixed.on_device then
      row("left out", "$ on OpenCL: s32 matmul is for the CPU alone", fixed.symbol)
    end
  end
  if next(config.tuning.tiles) then
    local tuned = #list.sorted_keys(config.tuning.tiles)
    row("tuning", "$ of $ tiles are for this build's kernels", tiles_in_use(config), tuned)
  end
  if config.preferred_core and not config.core then
    row("core", "$", config.preferred_core.name)
  end
  if generation.device then
    row("OpenCL", "$ kernels, in opencl/", #generation.device.kernels)
  end
  if config.bundle.namespace then
    row("namespace", "$_ in the bundle; the libraries keep tw_", config.bundle.namespace)
  end
  for _, isa in ipairs(tools.left_out) do
    row("left out", "$: $", isa.name, isa.reason)
  end
  if not tools.hosted then
    row("left out", "the shared libraries and tw-bench: the target has no POSIX")
  end
  row("next", "$$", next_command, missing and " bundle" or "")
end
