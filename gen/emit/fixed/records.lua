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

---@param fixed FixedFunction
---@param kernel FixedKernel
---@param has_layout? boolean if the record points to the layout of the packed weights
---@return string initialiser of a tw_fixed_kernel
local function kernel_record(fixed, kernel, has_layout)
  local isa, type = kernel.isa:macro("ISA"), types.get(fixed.type).enum
  local head = text.format('{"$", $, $, 0, $}', kernel.name, isa, type, fixed.weights and kernel.block.cols or 0)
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

---Defines PREFIXdescribe.
---@param c Writer
---@param fixed FixedFunction
---@param prefix string
---@param descriptors Descriptor[]
function records.define_describe(c, fixed, prefix, descriptors)
  local free = fixed.free and "size_t " .. fixed.free or "TW_MAYBE_UNUSED size_t size"
  c:define(text.format("static void $describe(tw_any_desc desc[], $)", prefix, free), function()
    for index, descriptor in ipairs(descriptors) do
      local members = text.join(descriptor:initialisers(fixed.batch))
      c:line("desc[$].$ = (tw_$_desc){$};", index - 1, descriptor.op, descriptor.op, members)
    end
  end)
end

---Defines what both kinds of record point to: PREFIXdescribe, PREFIXcall and PREFIXkernels.
---@param c Writer
---@param fixed FixedFunction
---@param prefix string
---@param reader RecordReader
local function define_members(c, fixed, prefix, reader)
  records.define_describe(c, fixed, prefix, reader.descriptors)
  local arguments = list.map(signature.list(fixed), function(parameter)
    return parameter.name == fixed.free and "size"
      or parameter.name == "workspace" and "workspace"
      or reader.argument(parameter)
  end)
  local rest = "TW_MAYBE_UNUSED size_t size, TW_MAYBE_UNUSED void *workspace"
  c:define(text.format("static void $call(tw_function *function, $, $)", prefix, reader.operands, rest), function()
    c:line("typedef void kernel($);", signature.parameters(fixed))
    c:line("((kernel *)function)($);", text.join(arguments))
  end)
  c:guarded_table(text.format("static const tw_fixed_kernel $kernels[]", prefix), fixed.kernels, function(kernel)
    return kernel_record(fixed, kernel, reader.has_layouts)
  end, "{.function = NULL}")
end

---@param fixed FixedFunction
---@return string
local function free_dimension(fixed)
  local tensor, from_end =
    fixed.free_at[1], fixed.free == fixed.batch and (fixed.out.image and 4 or 3) or fixed.free_at[2]
  return fixed.free and text.format("offsetof(tw_$_desc, $), $", fixed.op.name, tensor, from_end) or "0, 0"
end

---@param fixed_functions FixedFunction[] those that a descriptor of the build can stand for
---@return File
function records.for_init(fixed_functions)
  local c = Writer.source("The spec's kernels that init can find.", { "fixed_kernels.h" })
  for _, op in ipairs(list.unique(list.names(list.pluck(fixed_functions, "op")))) do
    c:define(text.format("static tw_status tw_fixed_$_init(tw_plan *plan, const tw_any_desc *desc)", op), function()
      c:line("return tw_$_init(plan, &desc->$, NULL);", op, op)
    end)
  end
  local entries = list.map(fixed_functions, function(fixed, index)
    local prefix = text.format("tw_fixed_$_", index)
    local function argument(parameter)
      return "x->" .. (parameter.operand and parameter.operand.field or "b")
    end
    local reader = { descriptors = { fixed.descriptor }, operands = "const tw_operands *x", argument = argument }
    define_members(c, fixed, prefix, reader)
    local sizes = text.format(
      "$, $, $",
      size.known((fixed.out.image or {})[2] or fixed.rows) or 0,
      size.known(fixed.cols) or 0,
      free_dimension(fixed)
    )
    local functions_of = text.fill("${p}describe, ${p}call, ${p}kernels", { p = prefix })
    return text.format("{$, $, $, tw_fixed_$_init, $}", fixed.op.id, fixed.number, sizes, fixed.op.name, functions_of)
  end)
  c:initialise("TW_PRIVATE const tw_fixed_problem tw_fixed_problems[]", entries, "{0}")
  return { path = "generated/fixed_problems.c", content = c:result() }
end

---@param fixed FixedFunction
---@return string[] entries for a list of fixed_operand
function records.operands_of(fixed)
  local step_of = {}
  for index, step in ipairs(fixed.following) do
    for _, x in ipairs(step.operands) do
      step_of[x] = index
    end
  end
  return list.map(fixed.parameters, function(x)
    local step = step_of[x] or 0
    local op = step > 0 and fixed.following[step].descriptor.op or fixed.op.name
    return text.format('{"$", $, offsetof(tw_$_desc, $)}', x.field, step, op, x.field)
  end)
end

---@param fixed_functions FixedFunction[]
---@param name string of the list
---@param findable? FixedFunction[] by init; absent if they have only their kernels, and no functions
---@param names? PublicNames
---@return string
function records.for_tools(fixed_functions, name, findable, names)
  local about, headers = "A spec's kernels, for the tools.", { "fixed_kernels.h", "fixed_problems.h" }
  local c = Writer.source(about, headers, names and names.reveal)
  local entries = list.map(fixed_functions, function(fixed, index)
    local prefix, position = text.format("fixed$_", index), {}
    local chain, ops = { fixed.descriptor }, { text.c_string(fixed.op.name) }
    for at, step in ipairs(fixed.following) do
      chain[at + 1], ops[at + 1] = step.descriptor, text.c_string(step.is_clamp and "clamp" or step.descriptor.op)
    end
    for at, x in ipairs(fixed.parameters) do
      position[x] = at - 1
    end
    local function argument(parameter)
      return text.format("x[$]", position[parameter.operand or fixed.weights[1]])
    end
    local reader = { descriptors = chain, operands = "void *const x[]", argument = argument, has_layouts = true }
    define_members(c, fixed, prefix, reader)
    c:initialise(text.format("static const fixed_operand $operands[]", prefix), records.operands_of(fixed), "{0}")
    local members = ".describe = ${p}describe, .call = ${p}call, .kernels = ${p}kernels, .operands = ${p}operands"
    local is_findable = tostring(list.has(findable or {}, fixed))
    local fields = {
      text.format('.name = "$", .ops = {$}', fixed.symbol, text.join(ops)),
      text.fill(members, { p = prefix }),
      ".out_type = " .. types.get(fixed.out.type).enum,
      text.format(".has_free_size = $, .is_findable = $", tostring(fixed.free ~= nil), is_findable),
    }
    fields[#fields + 1] = findable and ".function = (tw_function *)" .. fixed.symbol or nil
    local function size_of(what, field)
      return findable and signature.size_macro(fixed, what) or text.number(functions.largest(fixed, field))
    end
    fields[#fields + 1] = fixed.has_workspace and ".workspace_size = " .. size_of("workspace", "workspace") or nil
    fields[#fields + 1] = fixed.weights and ".packed_size = " .. size_of("packed", "packed_size")
    if fixed.weights and findable then
      local parameters = "const void *b, TW_MAYBE_UNUSED const void *bias, void *packed"
      c:define(text.format("static void $pack($)", prefix, parameters), function()
        c:line("$_pack(b, $packed);", fixed.symbol, fixed.weights[2] and "bias, " or "")
      end)
      fields[#fields + 1] = text.format(".pack = $pack", prefix)
    end
    fields[#fields + 1] = findable and fixed.on_device and device.for_tools(c, fixed, prefix) or nil
    return "{" .. text.join(fields) .. "}"
  end)
  c:initialise(text.format("const test_problem $[]", name), entries, "{0}")
  return c:result() .. (names and names.hide or "")
end

---The files that let a tool run kernels that have no public functions: those of tw-bench and of the tuner.
---@param fixed_functions FixedFunction[]
---@param name string of the list
---@return File[]
function records.without_functions(fixed_functions, name)
  local content = records.for_tools(fixed_functions, name)
  return { functions.header(fixed_functions), { path = "generated/fixed_problems.c", content = content } }
end

return records
