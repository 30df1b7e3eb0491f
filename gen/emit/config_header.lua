-- generated/config.h, which tells the runtime what configure chose.
local Writer = require("gen.lang.writer")
local cores = require("gen.target.cores")
local fixed_kernels = require("gen.emit.fixed.kernels")
local list = require("gen.base.list")
local text = require("gen.base.text")
local types = require("gen.lang.types")

---Prints one enumerator.
---@param c Writer
---@param name string
---@param built Isa[]
---@param condition fun(isa: Isa): string? for the preprocessor
local function isa_mask(c, name, built, condition)
  c:line("    $ = 0", name)
  for _, isa in ipairs(built) do
    local bit, needed = "        | " .. isa:macro("ISA"), condition(isa)
    c:text(needed and text.format("#if $\n$\n#endif", needed, bit) or bit)
  end
  c:line("    ,")
end

---@param generation Generation
---@return File
return function(generation)
  local c, config = Writer.new(), generation.config
  local function define(name, content)
    c.lines[#c.lines + 1] = content and text.format("#define TW_$ $", name, content) or nil
  end
  c:text("#include <tilewright.h>\n\nenum {")
  isa_mask(c, "TW_BUILT_ISAS", generation.isas, function(isa)
    return isa:condition()
  end)
  c:line("    /* The built ISAs that the compiler's flags guarantee. */")
  isa_mask(c, "TW_GUARANTEED_ISAS", generation.isas, function(isa)
    return isa.guard and isa:condition() .. " && " .. isa.enabled
  end)
  c:line("};")
  define("BUILT_TYPES", types.mask(config.types))
  local convolves = list.named(list.flatten({ config.ops, list.pluck(config.fixed_functions, "op") }), "conv2d")
  define("HAS_CONV2D", convolves and 1 or 0)
  define("HAS_MATRIX_UNIT", list.pluck(generation.isas, "has_matrix_unit")[1] and 1 or 0)
  define("IS_SMALL", config.small and 1 or 0)
  for _, type in ipairs(generation.cblas_types) do
    define("CBLAS_" .. type:upper(), 1)
  end
  define("STATIC_DISPATCH", (config.dispatch == "static" or config.core) and 1)
  define("CONFIGURED_CORE", text.c_string((config.preferred_core or {}).name or ""))
  define("TUNED_CORE", text.c_string((config.tuning.core or {}).name or ""))
  define("MMALIB_CORE", text.c_string((config.core or cores.c7x[1]).name))
  define("HAS_FIXED", fixed_kernels.findable(config)[1] and 1)
  define("EMULATED", config.emulate and 1)
  return Writer.header("config", "What configure chose.", c:result())
end
