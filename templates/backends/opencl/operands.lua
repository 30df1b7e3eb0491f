-- What every matmul schedule starts with: how an input becomes a factor, and how an accumulator becomes an output.
local epilogue = require("templates.backends.opencl.epilogue")
local text = require("gen.base.text")
local types = require("gen.lang.types")

local operands = {}

---@class DeviceArithmetic
---@field factor string the OpenCL types of a converted input and of an accumulator
---@field acc string
---@field from string the factor of an input x
---@field multiply_add string acc + a * b

---Bytes are centred as they are loaded, so their zero points cost nothing later.
---@type table<string, DeviceArithmetic>
operands.ARITHMETIC = {
  s8 = {
    factor = "int",
    acc = "uint",
    from = "(char)(x ^ side->flip) - side->zero",
    multiply_add = "acc + (uint)(a * b)",
  },
  s16 = { factor = "int", acc = "ulong", from = "x", multiply_add = "acc + (ulong)(long)(a * b)" },
  f16 = { factor = "float", acc = "float", from = "tw_f32_from_f16(x)", multiply_add = "fma(a, b, acc)" },
  f32 = { factor = "float", acc = "float", from = "x", multiply_add = "fma(a, b, acc)" },
  f64 = { factor = "double", acc = "double", from = "x", multiply_add = "fma(a, b, acc)" },
}

local OPERANDS = [[
typedef ${ctype} element;
typedef ${factor} factor;
typedef ${factor}4 factor4;
typedef ${acc} acc_type;

/* A or B, seen alike: lines (rows of A, columns of B) that run along K. */
typedef struct side {
    const global char *data;
    long line_stride, k_stride, lines;
    int flip, zero;
} side;

TW_VERB void see_a(side *rows, const tw_cl_matmul *x, const global char *a, long4 batch)
{
    *rows = (side){a + tw_at(&x->a, batch, 0, 0), x->a.row, x->a.col, x->shape.rows, x->a_flip, x->a_zero};
}

TW_VERB void see_b(side *cols, const tw_cl_matmul *x, const global char *b, long4 batch)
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
---@field finish? fun(k: Builder, type: string) defines TW_FINISH
---@field has_steps? boolean that the argument's flags do not show

---@param name string
---@return Frame
function operands.frame(name)
  local opening = text.format("kernel void $(TW_BUFFERS, const tw_cl_matmul matmul)\n{", name)
  return { name = name, opening = opening, finish = epilogue }
end

---Prints these definitions and the frame's epilogue.
---@param k Builder
---@param type string
---@param frame Frame
function operands.define(k, type, frame)
  k:text(OPERANDS, setmetatable({ ctype = types.get(type).ctype }, { __index = operands.ARITHMETIC[type] }))
  k:blank()
  frame.finish(k, type)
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
