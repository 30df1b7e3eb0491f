-- A spec's public functions: their declarations, and the choice of a kernel for the CPU at hand.
local Writer = require("gen.lang.writer")
local list = require("gen.base.list")
local signature = require("gen.emit.fixed.signature")
local text = require("gen.base.text")

local functions = {}

---@param order FixedFunction
---@param field "workspace"|"packed_size"
---@return number
function functions.largest(order, field)
  local most = 0
  for _, kernel in ipairs(order.kernels) do
    most = math.max(most, kernel[field])
  end
  return most
end

---The declarations that go into tilewright.h.
---@param orders FixedFunction[]
---@return string
function functions.declarations(orders)
  local c = Writer.new()
  c:comment(
    "The spec's kernels. They check nothing: each pointer must be aligned to its elements and reach all of them, "
      .. "and out must not overlap an input unless the op's descriptor allows it. "
      .. "A workspace needs no alignment; packed weights need 8 bytes, and are fastest at 64."
  )
  for _, order in ipairs(orders) do
    c:blank()
    c:comment("$", signature.summary(order))
    c:line("TW_API void $($);", order.symbol, signature.parameters(order))
    if order.weights then
      c:comment(
        "The packed bytes are for this process alone: their layout depends on the CPU, so do not store or ship them."
      )
      c:line("TW_API void $_pack($);", order.symbol, signature.of_packing(order))
      c:line("#define $ $", signature.size_macro(order, "packed"), functions.largest(order, "packed_size"))
    end
    if order.has_workspace then
      local bytes = math.max(functions.largest(order, "workspace"), 1)
      c:line("#define $ $", signature.size_macro(order, "workspace"), bytes)
    end
  end
  return c:result()
end

---@param c Writer
---@param order FixedFunction
---@param call fun(kernel: FixedKernel): string
local function choose(c, order, call)
  if #order.kernels > 1 then
    c:line("TW_MAYBE_UNUSED const uint32_t isas = tw_usable_isas();")
  end
  c:each_guarded(order.kernels, function(kernel)
    if kernel == order.kernels[#order.kernels] then
      c:line("$$;", #order.kernels > 1 and "    " or "", call(kernel))
    else
      c:line("if (isas & $)", kernel.isa:macro("ISA"))
      c:line("    $;", call(kernel))
      c:line("else")
    end
  end)
end

---@param orders FixedFunction[]
---@return File
function functions.header(orders)
  local c = Writer.new()
  c:line('#include "fixed/fixed.h"')
  for _, order in ipairs(orders) do
    c:blank()
    c:each_guarded(order.kernels, function(kernel)
      c:line("TW_PRIVATE void $($);", kernel.name, signature.parameters(order))
    end)
  end
  return Writer.header("fixed_kernels", "The spec's kernels, for each ISA.", c:result())
end

---@param orders FixedFunction[]
---@param names PublicNames
---@return File
function functions.source(orders, names)
  local about = "The spec's functions, each of which goes on to the best kernel that the CPU runs."
  local c = Writer.source(about, { "base/cpu.h", "fixed_kernels.h" }, names.reveal)
  for _, order in ipairs(orders) do
    c:define(text.format("void $($)", order.symbol, signature.parameters(order)), function()
      choose(c, order, function(kernel)
        return text.format("$($)", kernel.name, text.join(list.names(signature.list(order))))
      end)
    end)
    if order.weights then
      c:define(text.format("void $_pack($)", order.symbol, signature.of_packing(order)), function()
        c:each_guarded(order.kernels, function(kernel)
          c:initialise(text.format("static const tw_weights_layout for_$", kernel.isa.name), kernel.weights)
        end)
        choose(c, order, function(kernel)
          local bias = order.weights[2] and "bias" or "NULL"
          return text.format("tw_pack_weight_matrix(&for_$, b, $, packed)", kernel.isa.name, bias)
        end)
      end)
    end
  end
  return { path = "generated/fixed.c", content = c:result() .. names.hide }
end

return functions
