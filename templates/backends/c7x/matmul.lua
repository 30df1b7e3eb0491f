-- Matmul of integers on the matrix unit. runtime/backends/c7x/mma.h has the job that both kernels take.
local failure = require("gen.base.failure")
local mma = require("templates.backends.c7x.mma")
local text = require("gen.base.text")
local value = require("gen.lang.value")

local SIGNS = [[
if (job->a_is_unsigned)
    config.A_ATYPE = __MMA_A_CONFIG_ATYPE_UINT8, config.C_ATYPE = __MMA_C_CONFIG_ATYPE_UA;
if (job->b_is_unsigned)
    config.C_BTYPE = __MMA_C_CONFIG_BTYPE_UINT8;
]]

local STAGE = [[
config.X_SHIFT = job->shift;
config.X_RE = job->overflow != TW_MMA_WRAP;
config.X_SAT = job->overflow == TW_MMA_SATURATE;
config.X_ReLU = job->overflow == TW_MMA_RECTIFY;
if (job->c != NULL) {
    config.C_OPERATION0 = __MMA_C_CONFIG_MULPLUS;
    config.C_HWLDTYPE = __MMA_C_CONFIG_HWLDTYPE_INT${bits};
    config.C_HWLDDST = __MMA_C_CONFIG_HWLDDST_X4_0;
    config.C_CLSWPER = config.C_CLRSTPER = ${T};
}
]]

---A limit on a stream's rows also cuts the last ones short if they overlap, as windows do.
---One tile of all the rows needs no limit.
---@param unit MatrixUnit
---@param height Printable of a tile of A
local function open_factors(unit, height)
  local k, T, depth = unit.k, unit.side, mma.bytes(unit, "job->k")
  k:line("const uint32_t across = tw_divide_up(job->n, $), deep = tw_divide_up(job->k, $);", T, T)
  k:line("const uint32_t down = tw_divide_up(job->m, $);", height)
  mma.open(unit, { name = "a", on = "SE0", from = "job->a", height = height, stride = "job->a_row" }, {
    { "deep", text.format("job->a_repeats ? 0 : $", unit.fields.V), columns = depth },
    { "across", 0 },
    { "down", text.format("$ * job->a_row", height), rows = height ~= "rows" and "job->m" or nil },
  })
  k:blank()
  local b = { name = "b", on = "SE1", from = "job->b", height = T, stride = "job->b_row" }
  k:when("job->b_is_transposed", function()
    mma.open(unit, b, {
      { "deep", unit.fields.V, columns = depth },
      { "across", T .. " * job->b_row", rows = "job->n" },
      { "down", 0 },
    })
  end, function()
    local last = mma.bytes(unit, text.format("(job->n - (across - 1) * $)", T))
    mma.open(unit, b, {
      { "deep", T .. " * job->b_row", rows = "job->k" },
      { "across", "job->b_panel", columns = "(across - 1) * job->b_panel + " .. last },
      { "down", 0 },
    })
  end)
end

---@param unit MatrixUnit
---@param call string that makes the configuration
local function configure(unit, call)
  unit.k:blank()
  unit.k:line("__HWA_CONFIG_REG_v1 config = $;", call)
  unit.k:line("config.B_ORDER = job->b_is_transposed ? __MMA_B_CONFIG_COL : __MMA_B_CONFIG_ROW;")
  if unit.size == 1 then
    unit.k:text(SIGNS)
  end
end

---@param unit MatrixUnit
---@param configuration string
local function narrow(unit, configuration)
  local k = unit.k
  k:line("char *const out = job->out;")
  open_factors(unit, unit.side)
  mma.open_output(unit, { m = "job->m", n = "job->n", stride = "job->out_row" })
  configure(unit, text.format("$($, deep)", configuration, unit.side))
  if unit.size == 1 then
    k:text("if (job->out_is_unsigned)\n    config.X_XTYPE = __MMA_X_CONFIG_XTYPE_UINT8;")
  end
  k:text(STAGE, unit.fields)
  mma.sweep(unit, true)
end

---@param unit MatrixUnit
---@param configuration string
local function wide(unit, configuration)
  local k, lanes = unit.k, unit.k.isa:lanes("s32")
  k:line("const uint32_t rows = job->m;")
  open_factors(unit, "rows")
  configure(unit, configuration .. "(rows, deep)")
  k:line("config.X_XTYPE = __MMA_X_CONFIG_XTYPE_INT32;")
  k:line("config.X_CSWPER = config.X_CRRSTPER = 4 * rows;")
  mma.start(unit)
  k:loop(text.format("size_t left = 0; left < job->n; left += $", unit.side), function()
    k:loop("uint32_t pass = 0; pass < deep; pass++", function()
      mma.issue(unit, "uint32_t r = 0; r < rows; r++", mma.MULTIPLY)
      mma.issue(unit, "uint32_t r = rows; r < ${T}; r++", mma.LOAD_B)
    end)
    k:line("__HWAFENCE_OPXFER();")
    mma.issue(unit, "uint32_t part = 0; part < 4 * rows; part++", mma.DRAIN, function()
      k:line("const size_t j = left + part % 4 * $;", lanes)
      k:when("j < job->n", function()
        local place = k:output("place", "s32", "(int32_t *)(job->out + part / 4 * job->out_row) + j")
        local accs = k:var("acc", k:vector("s32", text.format("__as_$(row)", k.isa:vector_ctype("s32"))))
        k:when("job->resumes", function()
          k:update(accs, "add", k:load(value.pointer("place", "s32")))
        end)
        k:store(place, accs)
      end)
    end)
  end)
  mma.close(unit)
end

local on_unit = {}

local KERNELS = {
  narrow = { narrow, "The whole matmul, shifted down to the size of its inputs within the matrix unit." },
  wide = { wide, "One micro-panel of full-width accumulators, each row of which leaves in four vectors." },
}

---Defines a tw_mma_fn, and returns its name.
---@param file SourceFile
---@param type string
---@param which "narrow"|"wide"
---@return string
function on_unit.define(file, type, which)
  local configuration, body, comment = mma.configuration(file, type), KERNELS[which][1], KERNELS[which][2]
  local name = file:symbol(type, which)
  file:define(name, "const tw_mma_job *job", comment, function(k)
    body(mma.of(k, type), configuration)
  end)
  return name
end

---Defines the kernels, and returns the fields of the record that are the unit's own.
---@param file SourceFile
---@param instance Instance
---@return Description
function on_unit.describe(file, instance)
  local type, side = instance.type, file.isa:lanes(instance.type)
  if instance.block.rows ~= side or instance.block.cols ~= side then
    failure.raise("the matrix unit's tile of $ is $x$", type, side, side)
  end
  local narrow_kernel = on_unit.define(file, type, "narrow")
  local wide_kernel = type == "s8" and on_unit.define(file, type, "wide") or "NULL"
  local pattern = "static const tw_mma $_unit = {{tw_block_on_mma, tw_macro_kernel_on_mma}, $, $};"
  file.body:line(pattern, instance.name, narrow_kernel, wide_kernel)
  file.body:blank()
  return { fields = { text.format(".matrix_unit = &$_unit.unit", instance.name) } }
end

return on_unit
