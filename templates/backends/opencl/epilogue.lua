-- How a device's sums become outputs. It takes a run of rows in one column, so that the modes are tested, and the
-- column's constants loaded, once for all of them.
local epilogue = require("templates.epilogue.steps")
local list = require("gen.base.list")
local stage = require("templates.epilogue.stage")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local MACROS = [[
#define TW_BUFFERS \
    global char *out, const global char *a, const global char *b, const global char *c, const global char *bias, \
    const global char *multipliers, const global char *shifts, const global char *scales, global char *workspace
#define TW_FINISH(sum, batch, i, j) finish(&product, out, c, bias, multipliers, shifts, scales, &(sum), batch, i, j)
]]

local SIGNATURE = "TW_VERB void finish(const tw_cl_product *block, global char *out, const global char *c, "
  .. "const global char *bias, const global char *multipliers, const global char *shifts, "
  .. "const global char *scales, const sum_type *sums, long4 batch, long i, long j)"

local OPENING = [[
const int last = ${last};
out += tw_at(&block->out, batch, i, j);
c += tw_at(&block->c, batch, i, j);
bias += block->bias.offset + j * block->bias.col;
]]

---@param type string
---@param address string
---@param writable? boolean
---@return Pointer
local function at(type, address, writable)
  return value.pointer(
    text.format("(($global $ *)($))", writable and "" or "const ", types.get(type).ctype, address),
    type,
    writable
  )
end

---Rows past the last are made like the others, from its c, and not stored.
---@param type string
---@param r integer
---@return Pointer
local function c_at(type, r)
  return at(type, r == 0 and "c" or text.format("c + min($, last) * block->c.row", r))
end

---@param k Builder
---@param type string
---@param sums Value[]
local function store(k, type, sums)
  for row, sum in ipairs(sums) do
    k:when(row == 1 or text.format("last >= $", row - 1), function()
      k:store(at(type, row == 1 and "out" or text.format("out + $ * block->out.row", row - 1), true), sum)
    end)
  end
end

---@param k Builder
---@param choices string[] types of different sizes
---@param body fun(type: string)
local function by_out_size(k, choices, body)
  k:when(#choices == 1 or text.format("block->out_size == $", types.get(choices[1]).size), function()
    body(choices[1])
  end, function()
    by_out_size(k, { choices[2], choices[3] }, body)
  end)
end

---@param k Builder
---@param sums Value[]
---@param type string of bias, c and out
local function finish_floats(k, sums, type)
  local sum_type = assert(sums[1].type)
  local rows = list.map(sums, function(sum)
    return { sum }
  end)
  epilogue.apply(k, rows, {
    has_bias = "block->has_bias",
    has_c = "block->has_c",
    bias = function()
      return function()
        return k:load(at(type, "bias"), sum_type)
      end
    end,
    c = function()
      return function(r)
        return k:load(c_at(type, r), sum_type)
      end
    end,
  })
  store(k, type, sums)
end

---@param name string
---@param type string
---@return string
local function by_column(name, type)
  return text.format(
    "stage.has_$s ? $ : stage.$",
    name,
    at(type, text.format("$s + block->$s_at", name, name)):at("j").element,
    name
  )
end

---The sums wrap, so they are unsigned until this is done.
---@param k Builder
---@param sums Value[]
---@param outputs string[]
local function add_integers(k, sums, outputs)
  k:when("block->has_bias", function()
    k:line("const int addend = *(const global int *)bias;")
    for _, sum in ipairs(sums) do
      k:line("$ += addend;", sum)
    end
  end)
  k:when("block->has_c", function()
    by_out_size(k, outputs, function(type)
      for row, sum in ipairs(sums) do
        k:line("$ += $;", sum, c_at(type, row - 1).element)
      end
    end)
  end)
end

---@param k Builder
---@param sums Value[]
local function finish_bytes(k, sums)
  add_integers(k, sums, { "s8", "s16", "s32" })
  local values = list.map(sums, function(sum, row)
    return k:var("value" .. row - 1, k:vector("s32", text.format("(int)$", sum)))
  end)
  k:when("block->out_size == 4", function()
    store(k, "s32", values)
    k:line("return;")
  end)
  local clamped = stage.finisher(k, "(&block->constants)")
  local function scale_all(scaling)
    for _, x in ipairs(values) do
      scaling(x)
    end
  end
  k:when("stage.rounding == TW_ROUND_FP32", function()
    local scale = k:var("scale", k:vector("f32", by_column("scale", "f32")))
    k:when("stage.has_scales", function()
      k:set(scale, stage.combine_scales(k, scale))
    end)
    scale_all(stage.in_floats(k, scale))
  end, function()
    local multiplier = k:let("multiplier", k:vector("s32", by_column("multiplier", "s32")))
    local shift = k:let("shift", k:vector("s32", by_column("shift", "s32")))
    k:when(#values > 1 and stage.IS_USUAL, function()
      scale_all(stage.in_fixed_point(k, multiplier, shift, stage.USUAL))
    end, function()
      scale_all(stage.in_fixed_point(k, multiplier, shift))
    end)
  end)
  for _, x in ipairs(values) do
    k:set(x, clamped(x))
  end
  by_out_size(k, { "s8", "s16" }, function(type)
    store(k, type, values)
  end)
end

---@param k Builder
---@param sums Value[]
local function finish_wide(k, sums)
  add_integers(k, sums, { "s16", "s32" })
  k:line("const tw_stage stage = block->constants.stage;")
  k:line("const int shift = $;", by_column("shift", "s32"))
  local values = list.map(sums, function(sum, row)
    local scaled = text.format("tw_shift_s64_to_nearest((long)$, shift)", sum)
    local clamped = text.format("(int)clamp($, (long)stage.min, (long)stage.max) + stage.zero_point", scaled)
    return k:let("value" .. row - 1, k:vector("s32", clamped))
  end)
  by_out_size(k, { "s16", "s32" }, function(type)
    store(k, type, values)
  end)
end

---Defines TW_FINISH, which takes the first of `run` sums that follow one another. Its row must be within out.
---@param k Builder
---@param type string
---@param run? integer
return function(k, type, run)
  k:text(MACROS)
  k:blank()
  k:define(SIGNATURE, function()
    k:text(OPENING, { last = run and text.format("min(block->shape.rows - i, $UL) - 1", run) or 0 })
    local sum_type = ({ f16 = "f32", s8 = "s32", s16 = "s64" })[type] or type
    local sums = list.times(run or 1, function(r)
      k:line("sum_type sum$ = sums[$];", r, r)
      return k:vector(sum_type, "sum" .. r)
    end)
    if type == "s8" then
      finish_bytes(k, sums)
    elseif type == "s16" then
      finish_wide(k, sums)
    else
      by_out_size(k, list.unique({ type, sum_type }), function(out_type)
        finish_floats(k, sums, out_type)
      end)
    end
  end)
end
