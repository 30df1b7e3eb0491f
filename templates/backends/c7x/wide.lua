-- A matmul of bytes whose accumulators leave the matrix unit at their full width, four vectors to a row. While the
-- vector unit stores or requantises one tile, the matrix unit is already multiplying the next.
local chain = require("templates.epilogue.chain")
local list = require("gen.base.list")
local mma = require("templates.backends.c7x.mma")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")
local value = require("gen.lang.value")

local wide = {}

local VECTORS = 4

---What becomes of a tile's accumulators.
---@class WideFinish
---@field rounding string "none" to store them as they are
---@field adds? boolean to what out holds, if they are not rounded
---@field vectors? integer of a row that are requantised, for a job with no more columns than those have

---@alias RowFinisher fun(accs: Value[])

---@param k Builder
---@param adds? boolean
---@return RowFinisher
local function storing(k, adds)
  return function(accs)
    k:line("const size_t i = tile / across * rows + r;")
    for v, acc in ipairs(accs) do
      local column = text.format("j + $", (v - 1) * k.isa:lanes("s32"))
      k:when(text.format("i < job->m && $ < job->n", column), function()
        local place = k:output("place", "s32", "(int32_t *)(job->out + i * job->out_row) + " .. column)
        k:store(place, adds and k:apply("add", acc, k:load(place)) or acc)
      end)
    end
  end
end

---@param unit MatrixUnit
---@param finish WideFinish
---@return RowFinisher
local function requantising(unit, finish)
  local k = unit.k
  local uniform = { bias = 0, multipliers = "stage.multiplier", shifts = "stage.shift" }
  local names = finish.rounding == "shift" and { "bias", "shifts" } or { "bias", "shifts", "multipliers" }
  k:line("int32_t spare[$][$];", #names, unit.side)
  for index, name in ipairs(names) do
    local call = "tw_mma_channels(job->$, $, j, job->n, spare[$], $)"
    k:input("tile_" .. name, "s32", text.format(call, name, uniform[name], index - 1, unit.side))
  end
  local bindings = { has = { bias = true, multipliers = true, shifts = true } }
  function bindings.open(_, name)
    return function(at)
      return value.pointer("tile_" .. name, "s32"):at(at.col)
    end
  end
  local known = { rounding = finish.rounding, is_inline = true, shifts_left = false }
  local spots = list.times(finish.vectors or VECTORS, function(v)
    return { row = "r", col = v * k.isa:lanes("s32") }
  end)
  local run = list.flatten({ steps.addends(bindings), { steps.scale(bindings, known), steps.to_output(known) } })
  local apply = chain.prepare(k, run, spots)
  return function(accs)
    for v, spot in ipairs(spots) do
      spot.value = accs[v]
    end
    apply({ spots })
    for _, spot in ipairs(spots) do
      mma.store(unit, spot.value, true)
    end
  end
end

---@param unit MatrixUnit
---@param finish WideFinish
---@param finish_row RowFinisher
---@param multiplies boolean
local function drain_row(unit, finish, finish_row, multiplies)
  local k, accs = unit.k, {}
  for v = 0, VECTORS - 1 do
    mma.step(unit, { a = multiplies and mma.NEXT_A or nil, b = multiplies and mma.NEXT_B or nil, drains = "part" .. v })
    if v < (finish.vectors or VECTORS) then
      accs[v + 1] = k:var("acc" .. v, k:vector("s32", text.format("__as_$(part$)", k.isa:vector_ctype("s32"), v)))
    else
      k:line("(void)part$;", v)
    end
  end
  finish_row(accs)
end

---The region "row" counts one row that is drained with no multiplying.
---@param k Builder
---@param finish WideFinish
---@param configuration string
function wide.print(k, finish, configuration)
  local unit, multiply, lanes = mma.of(k, "s8"), { a = mma.NEXT_A, b = mma.NEXT_B }, k.isa:lanes("s32")
  local T, requantises = unit.side, finish.rounding ~= "none"
  k:line("const uint32_t rows = tw_mma_wide_rows(job->m, $);", T)
  mma.open_factors(unit, "rows")
  if requantises then
    local width = (finish.vectors or VECTORS) * lanes
    k:text("char *const out = job->out;\nconst tw_stage stage = job->stage;")
    mma.open_output(
      unit,
      { m = "job->m", n = "job->n", stride = "job->out_row", height = "rows", width = width, step = lanes }
    )
  end
  mma.configure(unit, configuration .. "(deep)")
  k:line("config.X_XTYPE = __MMA_X_CONFIG_XTYPE_INT32;")
  k:line("config.X_CSWPER = config.X_CRRSTPER = $ * rows;", VECTORS)
  mma.open_unit(unit)
  mma.loop(unit, mma.EACH_ROW, { b = mma.NEXT_B })
  mma.loop(unit, "uint32_t op = 0; op < deep * ${T}; op++", multiply)
  k:loop("uint32_t tile = 0; tile < down * across; tile++", function()
    k:line("const uint32_t next_ops = tile + 1 < down * across ? deep * $ : 0;", T)
    k:line("const uint32_t shared = tw_min(rows, next_ops / $), j = tile % across * $;", VECTORS, T)
    local finish_row = requantises and requantising(unit, finish) or storing(k, finish.adds)
    k:line("__HWAFENCE_OPXFER();")
    k:comment("Rows that go alone come first: once the next tile is done, the unit claims this one's bank for writing.")
    k:counted_loop("row", "uint32_t r = 0; r < rows - shared; r++", function()
      drain_row(unit, finish, finish_row, false)
    end)
    k:loop("uint32_t r = rows - shared; r < rows; r++", function()
      drain_row(unit, finish, finish_row, true)
    end)
    mma.loop(unit, text.format("uint32_t op = $ * shared; op < next_ops; op++", VECTORS), multiply)
  end)
  mma.close(unit, requantises)
end

return wide
