-- A fixed-shape elementwise op: a chain of one step, over the rows of its first input.
local chain = require("templates.epilogue.chain")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local size = require("gen.lang.size")
local types = require("gen.lang.types")

---Beyond this many bytes of out, the overhead of tw_run no longer matters, and the general kernels have the same loop.
local PAYS_UP_TO_BYTES = 2048

---@param op ElementwiseOp
---@return FixedMaker
return function(op)
  local maker = { on_device = require("templates.backends.fixed.opencl").elementwise }

  function maker.read(entry, problem)
    local type = problem.type
    problem.rows, problem.cols = operand.free_size(entry, problem, "rows", 1), operand.size(entry, "cols")
    local first = { type = type }
    if op.read_first then
      op.read_first(entry, first)
    end
    local step = problem.op.step(entry, problem, first)
    local out =
      operand.holding(operand.matrix(entry, problem, "out", step.out.type, problem.rows, problem.cols), step.out)
    local a = not op.accumulates and operand.matrix(entry, problem, "a", type, problem.rows, problem.cols) or nil
    problem.descriptor, problem.steps, problem.first = step.descriptor, { step }, a or out
    problem.descriptor.tensors.out = out
    if a then
      problem.descriptor.tensors.a = operand.holding(a, first)
    end
    problem.parameters = list.flatten({ { a }, step.operands, { out } })
    problem.free_at = { "out", 2 }
  end

  function maker.serves(isa, problem)
    return not list.has(isa.lacks or {}, problem.out.type)
  end

  function maker.print(k, problem, kernel)
    local passes, out = chain.passes(problem.type, problem.steps), problem.out
    kernel.pays_up_to = math.floor(PAYS_UP_TO_BYTES / types.get(out.type).size)
    kernel.lead = types.get(out.type).size <= types.get(problem.type).size and 0 or nil
    local joins = operand.are_one_run(problem)
    k:iterate("i", 0, joins and 1 or problem.rows, 1, function(i)
      chain.finish(k, passes, {
        row = i,
        col = 0,
        length = joins and size.times(problem.rows, problem.cols) or problem.cols,
        known_length = joins and not size.known(problem.rows) and problem.cols or nil,
        unroll = k.isa:lanes(problem.type) > 1 and (op.unroll or {})[problem.type] or 1,
        from = function(column)
          return operand.at(problem.first, i, column)
        end,
      }, out)
    end)
  end

  return maker
end
