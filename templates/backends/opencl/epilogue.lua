-- The epilogue, bound to the argument of a device's matmul. It takes a run of rows in one column, so that the modes are
-- tested, and the column's constants loaded, once for all of them.
local Dot = require("templates.gemm.dot")
local chain = require("templates.epilogue.chain")
local list = require("gen.base.list")
local stage = require("templates.epilogue.stage")
local steps = require("templates.epilogue.steps")
local text = require("gen.base.text")
local types = require("gen.lang.types")
local value = require("gen.lang.value")

local MACROS = [[
#define TW_BUFFERS \
    global char *out, const global char *a, const global char *b, const global char *c, const global char *bias, \
    const global char *multipliers, const global char *shifts, const global char *scales, global char *workspace
#define TW_WORKSPACE tw_next_line(workspace + matmul.workspace_at)

/* The share's matrix of out. Where K is split, the argument describes the partial accumulators as its out. */
#define TW_OUT(share) ((matmul.parts > 1 ? TW_WORKSPACE + matmul.partials_at : out) + (share)->out_at)
#define TW_FINISH(acc, share, i, j) \
    finish(&matmul, TW_OUT(share), c, bias, multipliers, shifts, scales, &(acc), (share)->batch, i, j)

/* For a kernel that defines TW_PREFETCH. */
#define TW_PREFETCH_COLUMN(j)                                                \
    do {                                                                     \
        if (matmul.has_bias)                                                 \
            TW_PREFETCH(bias + matmul.bias_at + (j) * matmul.bias_step);     \
        if (matmul.epilogue.stage.has_multipliers)                           \
            TW_PREFETCH(multipliers + matmul.multipliers_at + 4 * (j));      \
        if (matmul.epilogue.stage.has_shifts)                                \
            TW_PREFETCH(shifts + matmul.shifts_at + 4 * (j));                \
    } while (0)
]]

local SIGNATURE = "TW_VERB void finish(const tw_cl_matmul *matmul, global char *out, const global char *c, "
  .. "const global char *bias, const global char *multipliers, const global char *shifts, "
  .. "const global char *scales, const acc_type *accs, long4 batch, long i, long j)"

local OPENING = [[
const int last = ${last};
const tw_epilogue_constants *constants = &matmul->epilogue;
const tw_stage stage = constants->stage;
out += i * matmul->out.row + j * matmul->out.col;
if (matmul->has_c)
    c += tw_at(&matmul->c, batch, i, j);
bias += matmul->bias_at + j * matmul->bias_step;
]]

---@param type string
---@param address string
---@param writable? boolean
---@return Pointer
local function at(type, address, writable)
  local ctype = text.format("$global $", writable and "" or "const ", types.get(type).ctype)
  return value.pointer(text.format("(($ *)($))", ctype, address), type, writable)
end

---Rows past the last are computed from the last row of c, and are not stored.
---@param out_type? string of c; for 8-bit inputs it is known only at run time
---@param bias_type string
---@return Bindings
local function bindings_of(out_type, bias_type)
  local has = { bias = "matmul->has_bias", c = "matmul->has_c" }
  has.alpha, has.min, has.max = "constants->scaled", "constants->clamped", "constants->clamped"
  has.multipliers, has.shifts, has.scales = "stage.has_multipliers", "stage.has_shifts", "stage.has_scales"
  local function open(_, name)
    return function(position)
      if name ~= "c" then
        local type = name == "scales" and "f32" or bias_type
        return name == "bias" and at(type, name) or at(type, text.format("$ + matmul->$_at", name, name)):at("j")
      end
      local row = position.row == 0 and "c" or text.format("c + min($, last) * matmul->c.row", position.row)
      local pattern = "(matmul->out_size == 1 ? $ : matmul->out_size == 2 ? $ : $)"
      local element = text.format(pattern, at("s8", row).element, at("s16", row).element, at("s32", row).element)
      return out_type and at(out_type, row) or { type = "s32", element = element, repeats = true }
    end
  end
  return { has = has, open = open }
end

---@param k Builder
---@param type string
---@param spots Spot[][]
local function store(k, type, spots)
  local function rows(are_all_there)
    for _, spot in ipairs(list.flatten(spots)) do
      k:when(are_all_there or spot.row == 0 or text.format("last >= $", spot.row), function()
        k:store(at(type, spot.row == 0 and "out" or "out += matmul->out.row", true), spot.value)
      end)
    end
  end
  k:when(#spots == 1 or text.format("last == $", #spots - 1), function()
    rows(true)
  end, rows)
end

---@param k Builder
---@param choices string[] types of different sizes
---@param body fun(type: string)
local function by_out_size(k, choices, body)
  k:when(#choices == 1 or text.format("matmul->out_size == $", types.get(choices[1]).size), function()
    body(choices[1])
  end, function()
    by_out_size(k, { choices[2], choices[3] }, body)
  end)
end

---@param k Builder
---@param spots Spot[][]
local function finish_bytes(k, spots)
  local bindings = bindings_of(nil, "s32")
  chain.apply(k, steps.addends(bindings), spots)
  k:when("matmul->out_size == 4", function()
    store(k, "s32", spots)
    k:line("return;")
  end)
  stage.each_case(k, #spots > 1, function(known)
    chain.apply(k, { steps.scale(bindings, known) }, spots)
  end)
  chain.apply(k, { steps.to_output({}) }, spots)
  by_out_size(k, { "s8", "s16" }, function(type)
    store(k, type, spots)
  end)
end

---Defines TW_FINISH, which takes the first of `run` accumulators that follow one another. Its row must be within out.
---@param k Builder
---@param type string
---@param run? integer
return function(k, type, run)
  local signature = Dot.signature(type)
  k:text(MACROS)
  k:blank()
  k:define(SIGNATURE, function()
    k:text(OPENING, { last = run and text.format("min(matmul->shape.rows - i, $UL) - 1", run) or 0 })
    local spots = list.times(run or 1, function(r)
      local acc = k:vector(signature.acc, text.format("($)accs[$]", types.get(signature.acc).ctype, r))
      return { { value = k:var("acc" .. r, acc), row = r, col = 0 } }
    end)
    if signature.acc == "s32" then
      return finish_bytes(k, spots)
    end
    by_out_size(k, signature.outputs, function(out_type)
      if signature.acc == "s64" then
        local step = steps.of_wide(bindings_of(out_type, "s32"), {}, "s64")
        return chain.apply_by_element(k, step, { element = "acc0" }, at(out_type, "out", true), spots[1][1])
      end
      chain.apply(k, steps.of_floats(bindings_of(out_type, out_type), {}, signature.acc), spots)
      store(k, out_type, spots)
    end)
  end)
end
