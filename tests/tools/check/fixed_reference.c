/* The ops of a fixed-shape problem, one after another and an element at a time. */
#include "../support/window_formulas.h"
#include "fixed.h"

#include <stdio.h>
#include <stdlib.h>

static bool is(const fixed_call *x, size_t step, const char *op)
{
    return strcmp(x->problem->ops[step], op) == 0;
}

const operand *step_operand(const fixed_call *x, size_t step, const char *name)
{
    for (size_t i = 0; i + 1 < x->count; i++)
        if (x->problem->operands[i].step == step && strcmp(x->problem->operands[i].name, name) == 0)
            return &x->operands[i];
    return NULL;
}

/* What broadcasts to out[index]; 0 if there is no such operand. */
static double input_at(const fixed_call *x, size_t step, const char *name, size_t index)
{
    const operand *input = step_operand(x, step, name);
    return input == NULL ? 0
                         : input->values[broadcast_index(&input->tensor, &x->operands[x->count - 1].tensor, index, 0)];
}

static double staged(const fixed_call *x, size_t step, tw_requantize_desc desc, wide_int sum, size_t index)
{
    const double row_scale = multiplies(x->problem) ? x->descs[0].matmul.a.scale : 1;
    const double scale = row_scale * (desc.scales.type != TW_NONE ? input_at(x, step, "scales", index) : desc.a.scale);
    desc.a.scale = (float)scale;
    if (desc.shifts.type != TW_NONE) {
        desc.multiplier = (int32_t)input_at(x, step, "multipliers", index);
        desc.shift = (int32_t)input_at(x, step, "shifts", index);
    } else if (desc.multiplier == 0 && desc.rounding >= TW_ROUND_DOUBLE) {
        tw_multiplier_for(scale / desc.out.scale, &desc.multiplier, &desc.shift, NULL);
    }
    return stage_formula(&desc, sum);
}

/* A sum of products: of integers, or of floats. */
typedef struct products {
    wide_int whole;
    double real;
} products;

static void add_product(products *sum, const tw_tensor *a, double x, const tw_tensor *b, double y)
{
    if (is_float(a->type))
        sum->real += x * y;
    else
        sum->whole = wide_sum(sum->whole, ((int64_t)x - a->zero_point) * ((int64_t)y - b->zero_point));
}

static products product_at(const fixed_call *x, size_t index)
{
    const tw_matmul_desc *desc = &x->descs[0].matmul;
    const size_t m = desc->out.shape[1], n = desc->out.shape[2],
                 k = desc->a.shape[desc->flags & TW_TRANSPOSE_A ? 1 : 2];
    const size_t i = index / n % m, j = index % n, matrix = index / n / m;
    const double *a = x->operands[0].values + matrix * m * k,
                 *b = x->operands[1].values + matrix % desc->b.shape[0] * k * n;
    products sum = {0};
    for (size_t p = 0; p < k; p++)
        add_product(&sum, &desc->a, a[desc->flags & TW_TRANSPOSE_A ? p * m + i : i * k + p], &desc->b,
                    b[desc->flags & TW_TRANSPOSE_B ? j * k + p : p * n + j]);
    return sum;
}

static products window_at(const fixed_call *x, size_t index)
{
    const tw_conv2d_desc *desc = &x->descs[0].conv2d;
    products sum = {0};
    for (size_t p = 0; p < conv2d_depth(desc); p++)
        add_product(&sum, &desc->a, conv2d_input(desc, x->operands[0].values, index, p), &desc->b,
                    conv2d_weight(desc, x->operands[1].values, index, p));
    return sum;
}

static tw_matmul_desc epilogue_of(const tw_conv2d_desc *x)
{
    return (tw_matmul_desc){
        0,       NULL,   0,      x->flags,    x->a,          x->b,     x->c,           x->bias,   x->out,    x->alpha,
        x->beta, x->min, x->max, x->rounding, x->multiplier, x->shift, x->multipliers, x->shifts, x->scales, {0}};
}

static double matmul_at(const fixed_call *x, size_t index)
{
    const tw_matmul_desc whole = is(x, 0, "conv2d") ? epilogue_of(&x->descs[0].conv2d) : x->descs[0].matmul,
                         *desc = &whole;
    const double bias = input_at(x, 0, "bias", index), c = input_at(x, 0, "c", index);
    const products all = (is(x, 0, "conv2d") ? window_at : product_at)(x, index);
    if (is_float(desc->a.type)) {
        const uint32_t type = desc->a.type == TW_F64 ? TW_F64 : TW_F32;
        volatile double value = rounded_to(type, all.real * (desc->flags & TW_ALPHA ? desc->alpha : 1));
        value = desc->bias.type != TW_NONE ? rounded_to(type, value + bias) : value;
        value = desc->c.type != TW_NONE ? rounded_to(type, value + desc->beta * c) : value;
        return rounded_to(desc->out.type, clamped_by(desc->flags, desc->min, desc->max, value));
    }
    wide_int sum = wide_sum(all.whole, (int64_t)bias + (int64_t)c);
    sum = size_of(desc->a.type) == 1 ? wide_sum((wide_int){0}, (int32_t)(uint32_t)sum.low) : sum;
    const tw_requantize_desc stage = {.flags = desc->flags,
                                      .a = desc->b,
                                      .out = desc->out,
                                      .min = desc->min,
                                      .max = desc->max,
                                      .rounding = desc->rounding,
                                      .multiplier = desc->multiplier,
                                      .shift = desc->shift,
                                      .shifts = desc->shifts,
                                      .scales = desc->scales};
    return desc->rounding == TW_ROUND_DEFAULT ? (int32_t)(uint32_t)sum.low : staged(x, 0, stage, sum, index);
}

static double moved_to(const fixed_call *x, size_t index)
{
    const tw_tensor *a = &x->operands[0].tensor, *out = &x->operands[1].tensor;
    const bool interleaves = is(x, 0, "interleave");
    const size_t w = interleaves ? x->descs[0].interleave.rows : is(x, 0, "transpose") ? 1 : x->descs[0].transpose1xw.w;
    const size_t j = index % out->shape[2], i = index / out->shape[2] % out->shape[1],
                 matrix = index / out->shape[2] / out->shape[1];
    const size_t r = interleaves ? w * i + j % w : j / w, c = interleaves ? j / w : w * i + j % w;
    return r < a->shape[1] && c < a->shape[2] ? x->operands[0].values[(matrix * a->shape[1] + r) * a->shape[2] + c] : 0;
}

static double step_at(const fixed_call *x, size_t step, double value, size_t index)
{
    const tw_any_desc *desc = &x->descs[step];
    if (is(x, step, "add") && desc->add.out.type == TW_S32)
        return (int32_t)(uint32_t)(int64_t)(value + input_at(x, step, "c", index));
    if (is(x, step, "add"))
        return add_formula(&desc->add, value, input_at(x, step, "c", index));
    if (is(x, step, "mul"))
        return mul_formula(&desc->mul, value, input_at(x, step, "b", index));
    if (is(x, step, "qmul"))
        return qmul_formula(&desc->qmul, value, input_at(x, step, "b", index));
    if (is(x, step, "qadd"))
        return qadd_formula(&desc->qadd, value, input_at(x, step, "b", index));
    if (is(x, step, "convert"))
        return convert_formula(&desc->convert, value);
    if (is(x, step, "lookup"))
        return lookup_formula(&desc->lookup, value);
    const tw_requantize_desc *stage = &desc->requantize;
    if (is(x, step, "clamp"))
        return rounded_to(stage->out.type, clamped_by(stage->flags, stage->min, stage->max, value));
    if (is(x, step, "requantize"))
        return staged(x, step, *stage, wide_sum((wide_int){0}, (int64_t)value), index);
    fprintf(stderr, "%s has no formula for %s\n", __FILE__, x->problem->ops[step]);
    abort();
}

expectation fixed_reference(const fixed_call *x, size_t index)
{
    if (is(x, 0, "transpose") || is(x, 0, "interleave") || is(x, 0, "transpose1xw"))
        return (expectation){moved_to(x, index), 0};
    if (is(x, 0, "pool2d") || is(x, 0, "reduce") || is(x, 0, "softmax"))
        return reduction_formula(x->problem->ops[0], x->descs, x->operands[0].values, index);
    double value = multiplies(x->problem)
                       ? matmul_at(x, index)
                       : step_at(x, 0, is(x, 0, "add") ? x->out_before[index] : input_at(x, 0, "a", index), index);
    for (size_t step = 1; x->problem->ops[step] != NULL; step++)
        value = step_at(x, step, value, index);
    return (expectation){value, 0};
}
