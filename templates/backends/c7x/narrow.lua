-- A matmul that the matrix unit shifts down to the size of its inputs, in TI's schedule: the first pass over each tile
-- of accumulators also drains the tile before it, from the other bank. A bias is one more pass, as bias.lua explains.
local mma = require("templates.backends.c7x.mma")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")

local narrow = {}

local STAGE = [[
config.X_SHIFT = job->stage.shift;
config.X_RE = !job->wraps;
config.X_ReLU = !job->wraps && (job->stage.min == 0 || job->out_is_unsigned);
config.X_SAT = !job->wraps && !config.X_ReLU;
const bool clamps = !job->wraps && tw_mma_clamps(&job->stage, INT${bits}_MAX, job->out_is_unsigned);
if (job->c != NULL) {
    config.C_OPERATION0 = __MMA_C_CONFIG_MULPLUS;
    config.C_HWLDTYPE = __MMA_C_CONFIG_HWLDTYPE_INT${bits};
    config.C_HWLDDST = __MMA_C_CONFIG_HWLDDST_X4_0;
    config.C_CLSWPER = config.C_CLRSTPER = ${T};
}
]]

---Loads a tile of c into the bank that the next accumulators go to. No stream is left for it, so its edges are tested.
---@param unit MatrixUnit
local function load_addend(unit)
  local k = unit.k
  k:text("const size_t i = tile / across * ${T}, left = tile % across * ${V};", unit.fields)
  k:line("const size_t count = $ - left;", mma.bytes(unit, "job->n"))
  k:loop(text.fill(mma.EACH_ROW, unit.fields), function()
    local from = k:input("from", "x8", "job->c + tw_offset(tw_min(i + r, job->m - 1), job->c_row) + left")
    k:line("__HWALDC(count < $ ? $ : $);", unit.fields.V, k:load(from, "x8", "count"), k:load(from))
    k:line("__HWAADV();")
  end)
end

---A pass that stores a tile. The first matrix unit has no limits but a ReLU, so any others apply as the rows leave it.
---@param unit MatrixUnit
---@param a? string what it multiplies meanwhile
local function drain(unit, a)
  local k, step = unit.k, { a = a, b = a and mma.NEXT_B, drains = "row" }
  local function clamped_as(type)
    return function()
      local clamp = steps.clamper(k, { min = "job->stage.min", max = "job->stage.max" }, type)
      mma.loop(unit, mma.EACH_ROW, step, function()
        mma.store(unit, clamp(k:var("x", k:vector(type, text.format("__as_$(row)", k.isa:vector_ctype(type))))))
      end)
    end
  end
  k:when("clamps", function()
    k:when(unit.size == 1 and "job->out_is_unsigned", clamped_as("u8"), clamped_as("s" .. unit.fields.bits))
  end, function()
    mma.loop(unit, mma.EACH_ROW, step, function()
      mma.store(unit, k:vector("x8", "row"))
    end)
  end)
end

---@param unit MatrixUnit
---@param a string
local function first_pass(unit, a)
  unit.k:when("tile != 0", function()
    drain(unit, a)
  end, function()
    mma.loop(unit, mma.EACH_ROW, { a = a, b = mma.NEXT_B })
  end)
end

---@param k Builder
---@param type string
---@param configuration string
function narrow.print(k, type, configuration)
  local unit, multiply = mma.of(k, type), { a = mma.NEXT_A, b = mma.NEXT_B }
  local digits, later_passes = "TW_VECTOR_FROM(${v}, digits + r * ${V})", "uint32_t op = ${T}; op < deep * ${T}; op++"
  k:line("char *const out = job->out;")
  mma.open_factors(unit, unit.side)
  mma.open_output(unit, { m = "job->m", n = "job->n", stride = "job->out_row" })
  mma.configure(unit, configuration .. "(deep + (job->bias_tiles != NULL))")
  if unit.size == 1 then
    k:text("if (job->out_is_unsigned)\n    config.X_XTYPE = __MMA_X_CONFIG_XTYPE_UINT8;")
  end
  k:text(STAGE, unit.fields)
  mma.open_unit(unit)
  k:when("job->bias_tiles != NULL", function()
    k:text("const char *const digits = job->bias_tiles + ${V};", unit.fields)
    mma.loop(unit, mma.EACH_ROW, { b = digits })
  end, function()
    mma.loop(unit, mma.EACH_ROW, { b = mma.NEXT_B })
  end)
  k:loop("uint32_t tile = 0; tile < down * across; tile++", function()
    k:when("job->c != NULL", function()
      load_addend(unit)
    end)
    k:when("job->bias_tiles != NULL", function()
      k:text("const ${v} places = TW_VECTOR_FROM(${v}, job->bias_tiles);", unit.fields)
      k:text("const char *const digits = job->bias_tiles + ${V} + (tile + 1) % across * ${T} * ${V};", unit.fields)
      first_pass(unit, "places")
      mma.loop(unit, later_passes, multiply)
      mma.loop(unit, mma.EACH_ROW, { a = mma.NEXT_A, b = digits })
    end, function()
      first_pass(unit, mma.NEXT_A)
      mma.loop(unit, later_passes, multiply)
    end)
  end)
  k:line("__HWAFENCE_OPXFER();")
  drain(unit)
  mma.close(unit, true)
end

return narrow
