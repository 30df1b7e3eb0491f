-- A spec's kernels as C data: for init to find (runtime/fixed/fixed.h), and for the tools to run
-- (tests/tools/support/fixed_problems.h).
local Writer = require("gen.lang.writer")
local device = require("gen.emit.fixed.device")
local functions = require("gen.emit.fixed.functions")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local size = require("gen.lang.size")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local records = {}

---@param order FixedFunction
---@param kernel FixedKernel
---@param has_layout? boolean if the record points to the layout of the packed weights
---@return string initialiser of a tw_fixed_kernel
local function kernel_record(order, kernel, has_layout)
  local isa, type = kernel.isa:macro("ISA"), types.get(order.type).enum
  local head = text.format('{"$", $, $, 0, $}', kernel.name, isa, type, order.weights and kernel.block.cols or 0)
  local limits = text.join({ kernel.workspace, kernel.pays_up_to, tostring(kernel.reorders or false) })
  local layout = has_layout and kernel.weights and "&(const tw_weights_layout){" .. text.join(kernel.weights) .. "}"
  return text.format("{$, (tw_function *)$, $, $}", head, kernel.name, limits, layout or "NULL")
end

---How init or the tools see a function.
---@class RecordReader
---@field descriptors Descriptor[]
---@field operands string the declaration of x
---@field argument fun(parameter: Parameter): string where x has it
---@field has_layouts? boolean

---Defines what both kinds of record point to: PREFIXdescribe, PREFIXcall and PREFIXkernels.
---@param c Writer
---@param order FixedFunction
---@param prefix string
---@param reader RecordReader
local function define_members(c, order, prefix, reader)
  local free = order.free and "size_t " .. order.free or "TW_MAYBE_UNUSED size_t size"
  c:define(text.format("static void $describe(tw_any_desc desc[], $)", prefix, free), function()
    for index, descriptor in ipairs(reader.descriptors) do
      local members = text.join(descriptor:initialisers(order.batch))
      c:line("desc[$].$ = (tw_$_desc){$};", index - 1, descriptor.op, descriptor.op, members)
    end
  end)
  local arguments = list.map(signature.list(order), function(parameter)
    return parameter.name == order.free and "size"
      or parameter.name == "workspace" and "workspace"
      or reader.argument(parameter)
  end)
  local rest = "TW_MAYBE_UNUSED size_t size, TW_MAYBE_UNUSED void *workspace"
  c:define(text.format("static void $call(tw_function *function, $, $)", prefix, reader.operands, rest), function()
    c:line("typedef void kernel($);", signature.parameters(order))
    c:line("((kernel *)function)($);", text.join(arguments))
  end)
  c:guarded_table(text.format("static const tw_fixed_kernel $kernels[]", prefix), order.kernels, function(kernel)
    return kernel_record(order, kernel, reader.has_layouts)
  end, "{.function = NULL}")
end

---@param order FixedFunction
---@return string
local function free_dimension(order)
  local tensor, from_end = order.free_at[1], order.free == order.batch and 3 or order.free_at[2]
  return order.free and text.format("offsetof(tw_$_desc, $), $", order.op.name, tensor, from_end) or "0, 0"
end

---@param orders FixedFunction[] those that a descriptor of the build can stand for
---@return File
function records.for_init(orders)
  local c = Writer.source("The spec's kernels that init can find.", { "fixed_kernels.h" })
  for _, op in ipairs(list.unique(list.names(list.pluck(orders, "op")))) do
    c:define(text.format("static tw_status tw_fixed_$_init(tw_plan *plan, const tw_any_desc *desc)", op), function()
      c:line("return tw_$_init(plan, &desc->$, NULL);", op, op)
    end)
  end
  local entries = list.map(orders, function(order, index)
    local prefix = text.format("tw_fixed_$_", index)
    local function argument(parameter)
      return "x->" .. (parameter.operand and parameter.operand.field or "b")
    end
    local reader = { descriptors = { order.descriptor }, operands = "const tw_operands *x", argument = argument }
    define_members(c, order, prefix, reader)
    local sizes =
      text.format("$, $, $", size.known(order.rows) or 0, size.known(order.cols) or 0, free_dimension(order))
    local functions_of = text.fill("${p}describe, ${p}call, ${p}kernels", { p = prefix })
    return text.format("{$, $, $, tw_fixed_$_init, $}", order.op.id, order.number, sizes, order.op.name, functions_of)
  end)
  c:initialise("TW_PRIVATE const tw_fixed_problem tw_fixed_problems[]", entries, "{0}")
  return { path = "generated/fixed_problems.c", content = c:result() }
end

---@param order FixedFunction
---@return string[] entries for a list of fixed_operand
local function operands_of(order)
  local step_of = {}
  for index, step in ipairs(order.following) do
    for _, x in ipairs(step.operands) do
      step_of[x] = index
    end
  end
  return list.map(order.parameters, function(x)
    local step = step_of[x] or 0
    local op = step > 0 and order.following[step].descriptor.op or order.op.name
    return text.format('{"$", $, offsetof(tw_$_desc, $)}', x.field, step, op, x.field)
  end)
end

---@param orders FixedFunction[]
---@param name string of the list
---@param findable? FixedFunction[] by init; absent if they have only their kernels, and no functions
---@param names? PublicNames
---@return string
function records.for_tools(orders, name, findable, names)
  local about, headers = "A spec's kernels, for the tools.", { "fixed_kernels.h", "fixed_problems.h" }
  local c = Writer.source(about, headers, names and names.reveal)
  local entries = list.map(orders, function(order, index)
    local prefix, position = text.format("order$_", index), {}
    local chain, ops = { order.descriptor }, { text.c_string(order.op.name) }
    for at, step in ipairs(order.following) do
      chain[at + 1], ops[at + 1] = step.descriptor, text.c_string(step.is_clamp and "clamp" or step.descriptor.op)
    end
    for at, x in ipairs(order.parameters) do
      position[x] = at - 1
    end
    local function argument(parameter)
      return text.format("x[$]", position[parameter.operand or order.weights[1]])
    end
    local reader = { descriptors = chain, operands = "void *const x[]", argument = argument, has_layouts = true }
    define_members(c, order, prefix, reader)
    c:initialise(text.format("static const fixed_operand $operands[]", prefix), operands_of(order), "{0}")
    local members = ".describe = ${p}describe, .call = ${p}call, .kernels = ${p}kernels, .operands = ${p}operands"
    local is_findable = tostring(list.has(findable or {}, order))
    local fields = {
      text.format('.name = "$", .ops = {$}', order.symbol, text.join(ops)),
      text.fill(members, { p = prefix }),
      ".out_type = " .. types.get(order.out.type).enum,
      text.format(".has_free_size = $, .is_findable = $", tostring(order.free ~= nil), is_findable),
    }
    fields[#fields + 1] = findable and ".function = (tw_function *)" .. order.symbol or nil
    local function size_of(what, field)
      return findable and signature.size_macro(order, what) or text.number(functions.largest(order, field))
    end
    fields[#fields + 1] = order.has_workspace and ".workspace_size = " .. size_of("workspace", "workspace") or nil
    fields[#fields + 1] = order.weights and ".packed_size = " .. size_of("packed", "packed_size")
    if order.weights and findable then
      local parameters = "const void *b, TW_MAYBE_UNUSED const void *bias, void *packed"
      c:define(text.format("static void $pack($)", prefix, parameters), function()
        c:line("$_pack(b, $packed);", order.symbol, order.weights[2] and "bias, " or "")
      end)
      fields[#fields + 1] = text.format(".pack = $pack", prefix)
    end
    fields[#fields + 1] = findable and order.on_device and device.for_tools(c, order, prefix) or nil
    return "{" .. text.join(fields) .. "}"
  end)
  c:initialise(text.format("const test_problem $[]", name), entries, "{0}")
  return c:result() .. (names and names.hide or "")
end

---The files that let a tool run kernels that have no public functions: those of tw-bench and of the tuner.
---@param orders FixedFunction[]
---@param name string of the list
---@return File[]
function records.without_functions(orders, name)
  local content = records.for_tools(orders, name)
  return { functions.header(orders), { path = "generated/fixed_problems.c", content = content } }
end

return records
