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
  local ordering = { on_device = require("templates.backends.fixed.opencl").pointwise }

  function ordering.read(entry, order)
    local type = order.type
    order.rows, order.cols = operand.free_size(entry, order, "rows", 1), operand.size(entry, "cols")
    local first = { type = type }
    if op.read_first then
      op.read_first(entry, first)
    end
    local step = order.op.step(entry, order, first)
    local out = operand.holding(operand.matrix(entry, order, "out", step.out.type, order.rows, order.cols), step.out)
    local a = not op.accumulates and operand.matrix(entry, order, "a", type, order.rows, order.cols) or nil
    order.descriptor, order.steps, order.first = step.descriptor, { step }, a or out
    order.descriptor.tensors.out = out
    if a then
      order.descriptor.tensors.a = operand.holding(a, first)
    end
    order.parameters = list.flatten({ { a }, step.operands, { out } })
    order.free_at = { "out", 2 }
  end

  function ordering.print(k, order, variant)
    local passes, out = chain.passes(order.type, order.steps), order.out
    variant.pays_up_to = math.floor(PAYS_UP_TO_BYTES / types.get(out.type).size)
    local joins = operand.are_one_run(order)
    k:turns("i", 0, joins and 1 or order.rows, 1, function(i)
      chain.finish(k, passes, {
        row = i,
        col = 0,
        length = joins and size.times(order.rows, order.cols) or order.cols,
        known_length = joins and not size.known(order.rows) and order.cols or nil,
        unroll = k.isa:lanes(order.type) > 1 and (op.unroll or {})[order.type] or 1,
        from = function(column)
          return operand.at(order.first, i, column)
        end,
      }, out)
    end)
  end

  return ordering
end
