-- A spec's public functions: their declarations, and the choice of a kernel for the CPU at hand.
local Writer = require("gen.lang.writer")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local text = require("gen.base.text")

local functions = {}

---@param fixed FixedFunction
---@param field "workspace"|"packed_size"
---@return number
function functions.largest(fixed, field)
  local most = 0
  for _, kernel in ipairs(fixed.kernels) do
    most = math.max(most, kernel[field])
  end
  return most
end

---The declarations that go into tilewright.h.
---@param fixed_functions FixedFunction[]
---@return string
function functions.declarations(fixed_functions)
  local c = Writer.new()
  c:comment(
    "The spec's kernels. They check nothing: each pointer must be aligned to its elements and reach all of them, "
      .. "and out must not overlap an input unless the op's descriptor allows it. "
      .. "A workspace needs no alignment; packed weights need 8 bytes, and are fastest at 64."
  )
  for _, fixed in ipairs(fixed_functions) do
    c:blank()
    c:comment("$", signature.summary(fixed))
    c:line("TW_API void $($);", fixed.symbol, signature.parameters(fixed))
    if fixed.weights then
      c:comment(
        "The packed bytes are for this process alone: their layout depends on the CPU, so do not store or ship them."
      )
      c:line("TW_API void $_pack($);", fixed.symbol, signature.of_packing(fixed))
      c:line("#define $ $", signature.size_macro(fixed, "packed"), functions.largest(fixed, "packed_size"))
    end
    if fixed.has_workspace then
      local bytes = math.max(functions.largest(fixed, "workspace"), 1)
      c:line("#define $ $", signature.size_macro(fixed, "workspace"), bytes)
    end
  end
  return c:result()
end

---Calls the first kernel whose ISA is among `isas`, or else the last. On a microcontroller the preprocessor chooses, so
---that flash holds no other kernel or weights, whatever the optimiser does.
---@generic T: { isa: Isa }
---@param c Writer
---@param kernels T[]
---@param call fun(kernel: T): string
function functions.dispatch(c, kernels, call)
  local certain = list.filter(kernels, function(kernel)
    return kernel.isa.is_for_microcontrollers
  end)
  local others = list.without(kernels, certain)
  for index, kernel in ipairs(certain) do
    c:directive((index == 1 and "#if " or "#elif ") .. kernel.isa:condition())
    c:line("$;", call(kernel))
  end
  c:directive(certain[1] and "#else")
  c:each_guarded(others, function(kernel)
    if kernel == others[#others] then
      c:line("$$;", #others > 1 and "    " or "", call(kernel))
    else
      c:line("if (isas & $)", kernel.isa:macro("ISA"))
      c:line("    $;", call(kernel))
      c:line("else")
    end
  end)
  c:directive(certain[1] and "#endif")
end

---@param c Writer
---@param fixed FixedFunction
---@param call fun(kernel: FixedKernel): string
local function choose(c, fixed, call)
  if #fixed.kernels > 1 then
    c:line("TW_MAYBE_UNUSED const uint32_t isas = tw_usable_isas();")
  end
  functions.dispatch(c, fixed.kernels, call)
end

---@param fixed_functions FixedFunction[]
---@param name? string
---@return File
function functions.header(fixed_functions, name)
  local c = Writer.new()
  c:line('#include "fixed/fixed.h"')
  for _, fixed in ipairs(fixed_functions) do
    c:blank()
    c:each_guarded(list.unique(fixed.kernels), function(kernel)
      c:line("TW_PRIVATE void $($);", kernel.name, signature.parameters(fixed))
    end)
  end
  return Writer.header(name or "fixed_kernels", "The fixed-shape kernels, for each ISA.", c:result())
end

---@param fixed_functions FixedFunction[]
---@param names PublicNames
---@return File
function functions.source(fixed_functions, names)
  local about = "The spec's functions, each of which goes on to the best kernel that the CPU runs."
  local c = Writer.source(about, { "base/cpu.h", "fixed_kernels.h" }, names.reveal)
  for _, fixed in ipairs(fixed_functions) do
    c:define(text.format("void $($)", fixed.symbol, signature.parameters(fixed)), function()
      choose(c, fixed, function(kernel)
        return text.format("$($)", kernel.name, text.join(list.names(signature.list(fixed))))
      end)
    end)
    if fixed.weights then
      c:define(text.format("void $_pack($)", fixed.symbol, signature.of_packing(fixed)), function()
        c:each_guarded(fixed.kernels, function(kernel)
          c:initialise(
            text.format("TW_MAYBE_UNUSED static const tw_weights_layout for_$", kernel.isa.name),
            kernel.weights
          )
        end)
        choose(c, fixed, function(kernel)
          local bias = fixed.weights[2] and "bias" or "NULL"
          return text.format("tw_pack_weight_matrix(&for_$, b, $, packed)", kernel.isa.name, bias)
        end)
      end)
    end
  end
  return { path = "generated/fixed.c", content = c:result() .. names.hide }
end

return functions
