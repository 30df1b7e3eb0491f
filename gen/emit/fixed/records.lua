-- The orders as C data: for init to find (runtime/fixed/fixed.h), and for the tools to run (tests/tools/support/fixed_problems.h).
local Writer = require("gen.lang.writer")
local device = require("gen.emit.fixed.device")
local functions = require("gen.emit.fixed.functions")
local list = require("gen.base.list")
local operand = require("templates.problem.operand")
local signature = require("gen.emit.fixed.signature")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local records = {}

---A clamp has no descriptor of its own.
---@param op string
---@return string
local function descriptor_of(op)
  return op == "clamp" and "requantize" or op
end

---@param c Writer
---@param order Order
---@param target string
---@param described Described
local function assign(c, order, target, described)
  local ctype = text.format("tw_$_desc", descriptor_of(described.op))
  local fields = { text.format(".size = sizeof($)", ctype) }
  fields[2] = described.flags[1] and ".flags = " .. table.concat(described.flags, " | ")
  for _, name in ipairs(list.sorted_keys(described.tensors)) do
    fields[#fields + 1] = text.format(".$ = $", name, operand.tensor(described.tensors[name], order.batch))
  end
  c:block(text.format("$$ = ($)", target, descriptor_of(described.op), ctype), function()
    for _, field in ipairs(list.flatten({ fields, described.fields })) do
      c:line("$,", field)
    end
  end, ";")
end

---@param c Writer
---@param order Order
---@param name string
---@param chain Described[]
local function define_describe(c, order, name, chain)
  c:define(
    text.format(
      "static void $(tw_any_desc desc[], $)",
      name,
      order.free and "size_t " .. order.free or "TW_MAYBE_UNUSED size_t size"
    ),
    function()
      for index, described in ipairs(chain) do
        assign(c, order, text.format("desc[$].", index - 1), described)
      end
    end
  )
end

---@param c Writer
---@param order Order
---@param name string
---@param operands string the declaration of x
---@param argument fun(parameter: Parameter): string
local function define_call(c, order, name, operands, argument)
  local arguments = list.map(signature.list(order), function(parameter)
    return parameter.name == order.free and "size"
      or parameter.name == "workspace" and "workspace"
      or argument(parameter)
  end)
  local rest = "TW_MAYBE_UNUSED size_t size, TW_MAYBE_UNUSED void *workspace"
  c:define(text.format("static void $(tw_function *function, $, $)", name, operands, rest), function()
    c:line("typedef void kernel($);", signature.parameters(order))
    c:line("((kernel *)function)($);", text.join(arguments))
  end)
end

---@param c Writer
---@param order Order
---@param name string
---@param with_layouts? boolean
local function define_kernels(c, order, name, with_layouts)
  c:block(text.format("static const tw_ordered_kernel $[] =", name), function()
    c:each_guarded(order.kernels, function(kernel)
      c:line(
        '{{"$", $, $, 0, $}, (tw_function *)$, $, $, $, $},',
        kernel.name,
        kernel.isa:macro("ISA"),
        types.get(order.type).enum,
        order.weights and kernel.block.cols or 0,
        kernel.name,
        kernel.workspace,
        kernel.pays_up_to,
        tostring(kernel.reorders or false),
        with_layouts and kernel.weights and functions.layout_of(kernel) or "NULL"
      )
    end)
    c:line("{.function = NULL},")
  end, ";")
  c:blank()
end

---@param order Order
---@return string
local function free_dimension(order)
  local tensor, from_end = order.free_at[1], order.free == order.batch and 3 or order.free_at[2]
  return order.free and text.format("offsetof(tw_$_desc, $), $", order.op.name, tensor, from_end) or "0, 0"
end

---@param orders Order[] those that a descriptor of the build can stand for
---@return File
function records.for_init(orders)
  local c = Writer.new()
  c:comment("The spec's kernels that init can find. Generated.")
  c:line('#include "ordered.h"')
  c:blank()
  for _, op in
    ipairs(list.unique(list.map(orders, function(order)
      return order.op.name
    end)))
  do
    c:define(text.format("static tw_status tw_ordered_$_init(tw_plan *plan, const tw_any_desc *desc)", op), function()
      c:line("return tw_$_init(plan, &desc->$, NULL);", op, op)
    end)
  end
  local entries = list.map(orders, function(order, index)
    local prefix = text.format("tw_ordered_$_", index)
    define_describe(c, order, prefix .. "describe", { order.described })
    define_call(c, order, prefix .. "call", "const tw_operands *x", function(parameter)
      return "x->" .. (parameter.operand and parameter.operand.field or "b")
    end)
    define_kernels(c, order, prefix .. "kernels")
    local sizes =
      text.format("$, $, $", size.known(order.rows) or 0, size.known(order.cols) or 0, free_dimension(order))
    local name = order.op.name
    return text.format(
      '{"$", $, $, tw_ordered_$_init, $describe, $call, $kernels}',
      name,
      order.number,
      sizes,
      name,
      prefix,
      prefix,
      prefix
    )
  end)
  c:initialise("TW_PRIVATE const tw_order tw_orders[]", list.flatten({ entries, { "{0}" } }))
  return { path = "generated/orders.c", content = c:result() }
end

---@param order Order
---@return string[] entries for a list of order_operand
local function operands_of(order)
  local step_of = {}
  for index, step in ipairs(order.following) do
    for _, x in ipairs(step.operands) do
      step_of[x] = index
    end
  end
  return list.map(order.parameters, function(x)
    local step = step_of[x] or 0
    local op = step > 0 and order.following[step].described.op or order.op.name
    return text.format('{"$", $, offsetof(tw_$_desc, $)}', x.field, step, op, x.field)
  end)
end

---@param orders Order[]
---@param name string of the list
---@param findable? Order[] by init; absent if they have only their kernels, and no functions
---@return string
function records.for_tools(orders, name, findable)
  local c, is_findable = Writer.new(), {}
  for _, order in ipairs(findable or {}) do
    is_findable[order] = true
  end
  c:comment("A spec's kernels, for the tools. Generated.")
  c:text('#include "ordered.h"\n#include "fixed_problems.h"\n')
  c:blank()
  local entries = list.map(orders, function(order, index)
    local prefix, position = text.format("order$_", index), {}
    local chain = list.flatten({
      { order.described },
      list.map(order.following, function(step)
        return step.described
      end),
    })
    for at, x in ipairs(order.parameters) do
      position[x] = at - 1
    end
    define_describe(c, order, prefix .. "describe", chain)
    define_call(c, order, prefix .. "call", "void *const x[]", function(parameter)
      return text.format("x[$]", position[parameter.operand or order.weights[1]])
    end)
    define_kernels(c, order, prefix .. "kernels", true)
    c:initialise(
      text.format("static const order_operand $operands[]", prefix),
      list.flatten({ operands_of(order), { "{0}" } })
    )
    local fields = {
      text.format(
        '.name = "$", .ops = {$}',
        order.symbol,
        text.join(list.map(chain, function(described)
          return '"' .. described.op .. '"'
        end))
      ),
      text.format(
        ".describe = $describe, .call = $call, .kernels = $kernels, .operands = $operands",
        prefix,
        prefix,
        prefix,
        prefix
      ),
      ".out_type = " .. types.get(order.parameters[#order.parameters].type).enum,
      text.format(
        ".has_free_size = $, .is_findable = $",
        tostring(order.free ~= nil),
        tostring(is_findable[order] or false)
      ),
    }
    fields[#fields + 1] = findable and ".function = (tw_function *)" .. order.symbol or nil
    local function size_of(what, field)
      return findable and signature.size_macro(order, what) or text.number(functions.largest(order, field))
    end
    fields[#fields + 1] = order.has_workspace and ".workspace_size = " .. size_of("workspace", "workspace") or nil
    fields[#fields + 1] = order.weights and ".packed_size = " .. size_of("packed", "packed_size")
    if order.weights and findable then
      c:define(
        text.format("static void $pack(const void *b, TW_MAYBE_UNUSED const void *bias, void *packed)", prefix),
        function()
          c:line("$_pack(b, $packed);", order.symbol, order.weights[2] and "bias, " or "")
        end
      )
      fields[#fields + 1] = text.format(".pack = $pack", prefix)
    end
    fields[#fields + 1] = findable and order.on_device and device.for_tools(c, order, prefix) or nil
    return "{" .. text.join(fields) .. "}"
  end)
  c:initialise(text.format("const test_order $[]", name), list.flatten({ entries, { "{0}" } }))
  return c:result()
end

return records
