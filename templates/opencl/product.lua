-- What every schedule of a product starts with: how an input becomes a factor, and how a sum becomes an output.
local epilogue = require("templates.matmul.epilogue")
local stage = require("templates.stage")
local text = require("gen.text")
local types = require("gen.types")
local value = require("gen.value")

local product = {}

---@class DeviceArithmetic
---@field factor string the OpenCL types of a converted input and of a sum
---@field sum string
---@field from string the factor of an input x
---@field step string sum + a * b

---Bytes are centred as they are loaded, so their zero points cost nothing later.
---@type table<string, DeviceArithmetic>
product.ARITHMETIC = {
  s8 = { factor = "int", sum = "uint", from = "(char)(x ^ side->flip) - side->zero", step = "sum + (uint)(a * b)" },
  s16 = { factor = "int", sum = "ulong", from = "x", step = "sum + (ulong)(long)(a * b)" },
  f16 = { factor = "float", sum = "float", from = "tw_f32_from_f16(x)", step = "fma(a, b, sum)" },
  f32 = { factor = "float", sum = "float", from = "x", step = "fma(a, b, sum)" },
  f64 = { factor = "double", sum = "double", from = "x", step = "fma(a, b, sum)" },
}

local OPERANDS = [[
typedef ${ctype} element;
typedef ${factor} factor;
typedef ${factor}4 factor4;
typedef ${sum} sum_type;

/* A or B, seen alike: lines (rows of A, columns of B) that run along K. */
typedef struct side {
    const global char *data;
    long line_stride, k_stride, lines;
    int flip, zero;
} side;

TW_VERB void see_a(side *rows, const tw_cl_product *x, const global char *a, long4 batch)
{
    *rows = (side){a + tw_at(&x->a, batch, 0, 0), x->a.row, x->a.col, x->shape.rows, x->a_flip, x->a_zero};
}

TW_VERB void see_b(side *cols, const tw_cl_product *x, const global char *b, long4 batch)
{
    *cols = (side){b + tw_at(&x->b, batch, 0, 0), x->b.col, x->b.row, x->shape.cols, x->b_flip, x->b_zero};
}

TW_VERB factor to_factor(const side *side, element x)
{
    return ${from};
}

/* 0 beyond the last line. */
TW_VERB factor factor_at(const side *side, long line, long p)
{
    const long at = line * side->line_stride + p * side->k_stride;
    return line < side->lines ? to_factor(side, *(const global element *)(side->data + at)) : 0;
}

TW_VERB sum_type accumulate(sum_type sum, factor a, factor b)
{
    return ${step};
}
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

---@param k Builder
---@param sum_type string
---@param type string of bias, c and out
local function finish_float(k, sum_type, type)
  local sum = k:vector(sum_type, "sum")
  local function loader(address)
    return function()
      return function()
        return k:load(at(type, address), sum_type)
      end
    end
  end
  epilogue.apply(k, { { sum } }, {
    has_bias = "block->has_bias",
    has_c = "block->has_c",
    bias = loader("bias"),
    c = loader("c + tw_at(&block->c, batch, i, j)"),
  })
  k:store(at(type, "out", true), sum)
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

---@param k Builder
local function finish_bytes(k)
  local sum = k:var("value", k:vector("s32", "(int)sum"))
  k:when("block->out_size == 4", function()
    k:store(at("s32", "out", true), sum)
    k:line("return;")
  end)
  local finish = stage.finisher(k, "(&block->constants)")
  k:when("stage.rounding == TW_ROUND_FP32", function()
    local scale = k:var("scale", k:vector("f32", by_column("scale", "f32")))
    k:when("stage.has_scales", function()
      k:set(scale, stage.combine_scales(k, scale))
    end)
    stage.in_floats(k, scale)(sum)
  end, function()
    local multiplier = k:let("multiplier", k:vector("s32", by_column("multiplier", "s32")))
    stage.in_fixed_point(k, multiplier, k:let("shift", k:vector("s32", by_column("shift", "s32"))))(sum)
  end)
  k:set(sum, finish(sum))
  k:when("block->out_size == 2", function()
    k:store(at("s16", "out", true), sum)
  end, function()
    k:store(at("s8", "out", true), sum)
  end)
end

local ADD_INTEGERS = [[
if (block->has_bias)
    sum += *(const global int *)bias;
if (block->has_c) {
    c += tw_at(&block->c, batch, i, j);
    sum += block->out_size == 1 ? *c : block->out_size == 2 ? *(const global short *)c : *(const global int *)c;
}
]]

local FINISH_WIDE = [[
const tw_stage stage = block->constants.stage;
const int shift = ${shift};
const long scaled = tw_shift_s64_to_nearest((long)sum, shift);
const int value = (int)clamp(scaled, (long)stage.min, (long)stage.max) + stage.zero_point;
if (block->out_size == 2)
    *(global short *)out = value;
else
    *(global int *)out = value;
]]

local MACROS = [[
#define TW_BUFFERS \
    global char *out, const global char *a, const global char *b, const global char *c, const global char *bias, \
    const global char *multipliers, const global char *shifts, const global char *scales, global char *workspace
#define TW_FINISH(sum, batch, i, j) finish(&product, out, c, bias, multipliers, shifts, scales, sum, batch, i, j)
]]

---@param k Builder
---@param type string
local function define_finish(k, type)
  k:text(MACROS)
  k:blank()
  local signature = "TW_VERB void finish(const tw_cl_product *block, global char *out, const global char *c, "
    .. "const global char *bias, const global char *multipliers, const global char *shifts, "
    .. "const global char *scales, sum_type sum, long4 batch, long i, long j)"
  k:define(signature, function()
    k:line("out += tw_at(&block->out, batch, i, j);")
    k:line("bias += block->bias.offset + j * block->bias.col;")
    if not types.get(type).float then
      k:text(ADD_INTEGERS)
    end
    if type == "s8" then
      finish_bytes(k)
    elseif type == "s16" then
      k:text(FINISH_WIDE, { shift = by_column("shift", "s32") })
    elseif type == "f16" then
      k:when("block->out_size == 2", function()
        finish_float(k, "f32", "f16")
      end, function()
        finish_float(k, "f32", "f32")
      end)
    else
      finish_float(k, type, type)
    end
  end)
end

---What tells a spec's kernel from a general one.
---@class Frame
---@field name string
---@field opening string its signature and brace, and what has to be declared for the schedule
---@field finish? fun(k: Builder, type: string) defines TW_FINISH
---@field has_steps? boolean that the argument's flags do not show

---@param name string
---@return Frame
function product.frame(name)
  return {
    name = name,
    opening = text.format("kernel void $(TW_BUFFERS, const tw_cl_product product)\n{", name),
    finish = define_finish,
  }
end

---@param k Builder
---@param type string
---@param frame Frame
function product.define(k, type, frame)
  local arithmetic = product.ARITHMETIC[type]
  k:text(OPERANDS, {
    ctype = types.get(type).ctype,
    factor = arithmetic.factor,
    sum = arithmetic.sum,
    from = arithmetic.from,
    step = arithmetic.step,
  })
  k:blank()
  frame.finish(k, type)
end

return product
