-- What every matmul schedule starts with: how an input becomes a factor, and how an accumulator becomes an output.
local epilogue = require("templates.backends.opencl.epilogue")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local operands = {}

---@class DeviceArithmetic
---@field element string the OpenCL types of an input, of a converted one and of an accumulator
---@field factor string
---@field acc string
---@field from string the factor of an input x
---@field multiply_add string acc + a * b

---@param type string
---@param element string
---@return DeviceArithmetic
local function as_f32(type, element)
  local from, multiply_add = types.widened(type, "x"), "tw_multiply_add(a, b, acc)"
  return { element = element, factor = "float", acc = "float", from = from, multiply_add = multiply_add }
end

---Bytes are centred as they are loaded, so their zero points cost nothing later.
---@type table<string, DeviceArithmetic>
operands.ARITHMETIC = {
  s8 = {
    element = "char",
    factor = "int",
    acc = "uint",
    from = "(char)(x ^ side->flip) - side->zero",
    multiply_add = "acc + (uint)(a * b)",
  },
  s16 = { element = "short", factor = "int", acc = "ulong", from = "x", multiply_add = "acc + (ulong)(long)(a * b)" },
  f16 = as_f32("f16", "ushort"),
  bf16 = as_f32("bf16", "ushort"),
  f32 = as_f32("f32", "float"),
  f64 = { element = "double", factor = "double", acc = "double", from = "x", multiply_add = "fma(a, b, acc)" },
}

local OPERANDS = [[
typedef ${element} element;
typedef ${element}4 element4;
typedef ${factor} factor;
typedef ${factor}4 factor4;
typedef ${acc} acc_type;

/* A or B, seen alike: lines (rows of A, columns of B) that run along K. */
typedef struct side {
    const global char *data;
    long line_stride, k_stride, lines;
    int flip, zero;
} side;

TW_VERB void see_a(side *rows, const tw_cl_matmul *x, const global char *a, const tw_share *share)
{
    a += tw_at(&x->a, share->batch, 0, share->first_k);
    *rows = (side){a, x->a.row, x->a.col, x->shape.rows, x->a_flip, x->a_zero};
}

TW_VERB void see_b(side *cols, const tw_cl_matmul *x, const global char *b, const tw_share *share)
{
    b += tw_at(&x->b, share->batch, share->first_k, 0);
    *cols = (side){b, x->b.col, x->b.row, x->shape.cols, x->b_flip, x->b_zero};
}

/* Turns to the copy of an operand in the workspace. */
TW_VERB void see_copy(side *x, const tw_cl_packing *packing, const global char *workspace, const tw_share *share)
{
    x->data = workspace + tw_at(&packing->strides, share->batch, 0, 0) + share->first_k * sizeof(element);
    x->line_stride = packing->strides.row;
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

/* Four factors of a line that is dense along K. */
TW_VERB factor4 four_along_k(const side *side, long line, long p)
{
    const element4 x = vload4(0, (const global element *)(side->data + line * side->line_stride) + p);
    return (factor4)(to_factor(side, x.s0), to_factor(side, x.s1), to_factor(side, x.s2), to_factor(side, x.s3));
}

TW_VERB acc_type accumulate(acc_type acc, factor a, factor b)
{
    return ${multiply_add};
}
]]

---The parts of a kernel that differ between a fixed-shape one and a general one.
---@class Frame
---@field name string
---@field opening string its signature and brace, and what has to be declared for the schedule
---@field role? string in place of the schedule's
---@field finish? fun(k: Builder, type: string, run?: integer) defines the macros that epilogue.lua does
---@field run? integer rows of a column that TW_FINISH takes together, if not one
---@field has_steps? boolean that the argument's flags do not show

---@param name string
---@param run? integer
---@return Frame
function operands.frame(name, run)
  local opening = text.format("kernel void $(TW_BUFFERS, const tw_cl_matmul matmul)\n{", name)
  return { name = name, opening = opening, finish = epilogue, run = run }
end

---Prints these definitions and the frame's epilogue.
---@param k Builder
---@param type string
---@param frame Frame
function operands.define(k, type, frame)
  k:text(OPERANDS, operands.ARITHMETIC[type] --[[@as table]])
  k:blank()
  frame.finish(k, type, frame.run)
end

---Adds a schedule's kernel under the frame's name.
---@param device Device
---@param type string
---@param frame Frame
---@param record table a DeviceKernel without its name and type
---@param build fun(k: Builder)
---@return DeviceKernel
function operands.add(device, type, frame, record, build)
  record.name, record.type, record.role = frame.name, type, frame.role or record.role
  return device:add(record, build)
end

return operands
