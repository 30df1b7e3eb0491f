-- A fixed-shape layout op: the general kernel, inlined with constant arguments, and plain C for the edges that it
-- leaves.
local thin = require("templates.backends.cpu.thin")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---A layout op cuts a, or else its transpose, into panels of columns. A transpose makes panels of one column.
---@class Cutting
---@field field? string that has the panels' width
---@field default? fun(type: string): integer
---@field of_transpose? boolean
---@field blocks? fun(isa: Isa, width: integer): Block[] that the ISA can make; the op's default ones otherwise

local LARGEST_WIDTH = 1024

---The bytes of out up to which saving the overhead of tw_run outweighs the general kernels' cache blocking.
local PAYS_UP_TO_BYTES = { by_vector = 2048, by_element = 128 }

---@param k Builder
---@param problem FixedProblem
---@param of_transpose? boolean
---@param first Size the first row of out
local function by_element(k, problem, of_transpose, first)
  local a, out, width = problem.parameters[1], problem.parameters[2], assert(problem.panels.width)
  k:loop(text.format("size_t j = $; j < $; j++", first, out.rows), function()
    k:loop(text.format("size_t at = 0; at < $; at++", out.cols), function()
      local across, along = width == 1 and "j" or text.format("j * $ + at % $", width, width), size.divide("at", width)
      local from, to =
        of_transpose and operand.at(a, across, along) or operand.at(a, along, across), operand.at(out, "j", "at")
      k:when(width > 1 and text.format("$ >= $", across, of_transpose and a.rows or a.cols), function()
        k:line("memset($, 0, sizeof *out);", to)
      end, function()
        k:line("memcpy($, $, sizeof *out);", to, from)
      end)
    end)
  end)
  local elements = size.known(out.rows) and size.known(out.cols) and (out.rows - first) * out.cols or 0
  k:count({ load = elements, store = elements, iteration = elements })
end

---@param k Builder
---@param problem FixedProblem
---@param kernel FixedKernel
---@param block Block
---@param rows Size
local function by_vector(k, problem, kernel, block, rows)
  local a = problem.parameters[1]
  local function view(x)
    local stride = size.signed(size.times(x.stride, types.get(x.type).size), "ptrdiff_t")
    return text.format("($), $", operand.at(x, 0, 0), stride)
  end
  local name, loop = kernel.file:inline(problem.op, problem.type, block)
  k:line("$((const char *)$, (char *)$, $, $);", name, view(a), view(problem.out), rows, a.cols)
  k:repeated(size.known(rows) and 1 or rows, 1, function()
    k:weigh((size.known(rows) or 1) * a.cols / loop.elements, function()
      k:count(loop.counts)
    end)
  end)
end

---Whether it is a transpose of dense pixels, with enough of them to repay a call of the runtime's thin kernels.
---@param isa Isa
---@param problem FixedProblem
---@return boolean
local function is_thin(isa, problem)
  local a, out = problem.parameters[1], problem.out
  local rows, cols = size.known(a.rows) or math.huge, assert(size.known(a.cols))
  local few, many = math.min(rows, cols), math.max(rows, cols)
  local is_dense = few == a.cols and a.stride == few or out.stride == few
  return problem.op.name == "transpose"
    and thin.runs_on(isa)
    and few > 1
    and is_dense
    and many >= 2 * isa:lanes(problem.type)
end

---@param k Builder
---@param problem FixedProblem
---@param kernel FixedKernel
local function by_thin_kernel(k, problem, kernel)
  local a, element = problem.parameters[1], types.get(problem.type).size
  local copiers =
    text.format("&(const tw_copiers){$, $, NULL, NULL}", element, kernel.file:import("transpose", problem.type))
  local out_stride = size.signed(size.times(problem.out.stride, element), "ptrdiff_t")
  local to = text.format("tw_view_of($, $, $)", operand.at(problem.out, 0, 0), element, out_stride)
  local from = text.format("tw_view_of($, $, $)", operand.at(a, 0, 0), a.stride * element, element)
  k:line("tw_copy($, $, $, $, $);", copiers, to, from, a.rows, a.cols)
  k:repeated(size.known(a.rows) and 1 or a.rows, 1, function()
    local vectors = (size.known(a.rows) or 1) * a.cols / k.isa:lanes(problem.type)
    k:count({ load = 2 * vectors, store = vectors, shuffle = 3 * vectors })
  end)
  kernel.packs = true
end

---@param cutting Cutting
---@param on_device fun(device: Device, problem: FixedProblem): DeviceChoice[]
---@return FixedMaker
return function(cutting, on_device)
  local maker = { on_device = on_device }

  function maker.read(entry, problem)
    local type = problem.type
    local rows, cols = operand.free_size(entry, problem, "rows"), operand.size(entry, "cols")
    local width = cutting.field
        and problem.descriptor:read(entry, cutting.field, "integer", 1, LARGEST_WIDTH, cutting.default(type))
      or 1
    problem.panels = { width = width, of_transpose = cutting.of_transpose }
    problem.rows = size.divide_up(cutting.of_transpose and rows or cols, width)
    problem.cols = size.times(cutting.of_transpose and cols or rows, width)
    local a = operand.matrix(entry, problem, "a", type, rows, cols)
    local out = operand.matrix(entry, problem, "out", type, problem.rows, problem.cols)
    problem.descriptor.tensors = { a = a, out = out }
    problem.parameters, problem.free_at = { a, out }, { "a", 2 }
  end

  ---@param isa Isa
  ---@param problem FixedProblem
  ---@return Block?
  local function block_for(isa, problem)
    local a, type = problem.parameters[1], types.raw(problem.type)
    local blocks = cutting.blocks and cutting.blocks(isa, problem.panels.width)
      or problem.op:maker(isa, type).default_blocks(isa, type)
    local fitting = list.filter(blocks, function(block)
      local least_cols = not cutting.field and block.cols or cutting.of_transpose and isa:lanes(type) or 1
      return block.rows <= (size.known(a.rows) or math.huge) and least_cols <= a.cols
    end)
    return fitting[size.known(a.rows) and 1 or #fitting]
  end

  function maker.serves(isa, problem)
    return not isa.fallback or block_for(isa, problem) ~= nil or is_thin(isa, problem)
  end

  function maker.print(k, problem, kernel)
    local block, rows, width = block_for(k.isa, problem), problem.parameters[1].rows, problem.panels.width
    if not block and is_thin(k.isa, problem) then
      return by_thin_kernel(k, problem, kernel)
    end
    local is_transpose = not cutting.field
    local has_vectors = block and size.known(rows) and (not cutting.of_transpose or rows % width == 0)
    kernel.pays_up_to =
      math.floor(PAYS_UP_TO_BYTES[has_vectors and "by_vector" or "by_element"] / types.get(problem.type).size)
    k:when(block ~= nil and (not is_transpose or size.known(rows) ~= nil or rows .. " >= " .. block.rows), function()
      local groups = size.divide(rows, width)
      by_vector(k, problem, kernel, assert(block), cutting.of_transpose and size.times(groups, width) or rows)
      if cutting.of_transpose and width > 1 and groups ~= problem.rows then
        by_element(k, problem, true, groups)
      end
    end, function()
      by_element(k, problem, cutting.of_transpose, 0)
    end)
  end

  return maker
end
