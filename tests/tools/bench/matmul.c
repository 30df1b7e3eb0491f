#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHECKED_ELEMENTS = 2000, MOST_CHECKED_TERMS = 200000000 };

static tw_tensor stack_of(const bench_problem *x, size_t rows, size_t cols, bench_quantisation q)
{
    return (tw_tensor){
        .type = x->type, .rank = 3, .shape = {x->batch, rows, cols}, .scale = q.scale, .zero_point = q.zero_point};
}

/* It has a bias, symmetric weights, and a scale that spreads the accumulators over the output's range. */
static bool is_quantised_layer(const bench_problem *p)
{
    return p->element == 1 && p->rounding != TW_ROUND_SHIFT && !p->keeps_acc;
}

static tw_type out_type(const bench_problem *p)
{
    return !p->keeps_acc ? p->type : is_float(p->type) ? TW_F32 : TW_S32;
}

static tw_matmul_desc describe(bench_problem *p, uint32_t isas)
{
    const int32_t middle = p->type == TW_U8 ? 128 : 0;
    if (is_quantised_layer(p)) {
        p->qa = (bench_quantisation){0.02F, middle + 3};
        p->qb = (bench_quantisation){0.01F, middle};
        p->qout = (bench_quantisation){0.03F * sqrtf((float)p->depth), middle - (p->has_relu ? 128 : 5)};
    }
    p->shift = is_float(p->type) || is_quantised_layer(p) || p->keeps_acc ? 0 : 8 * (int32_t)p->element + 4;
    tw_tensor out = stack_of(p, p->rows, p->cols, p->qout);
    out.type = out_type(p);
    return (tw_matmul_desc){
        .size = sizeof(tw_matmul_desc),
        .isas = isas,
        .flags = (p->transposed_b ? TW_TRANSPOSE_B : 0U) | (p->packed_b ? TW_PACKED_B : 0U),
        .a = stack_of(p, p->rows, p->depth, p->qa),
        .b = p->transposed_b ? stack_of(p, p->cols, p->depth, p->qb) : stack_of(p, p->depth, p->cols, p->qb),
        .bias = is_quantised_layer(p) ? tw_vector(TW_S32, p->cols) : (tw_tensor){0},
        .out = out,
        .rounding = p->rounding,
        .shift = p->shift,
        .multipliers = p->is_per_channel ? tw_vector(TW_S32, p->cols) : (tw_tensor){0},
        .shifts = p->is_per_channel ? tw_vector(TW_S32, p->cols) : (tw_tensor){0},
    };
}

static tw_status plan_matmul(bench_case *x, uint32_t isas, tw_error *error)
{
    bench_problem *p = &x->problem;
    const size_t m = p->rows, n = p->cols, k = p->depth;
    const int used = p->is_fixed || p->group != NULL || (p->type != TW_F32 && !p->packed_b)
                         ? snprintf(x->name, sizeof x->name, "%s ", tw_types[p->type].name)
                     : p->batch > 1 ? snprintf(x->name, sizeof x->name, "%zu*", p->batch)
                                    : 0;
    snprintf(x->name + used, sizeof x->name - (size_t)used, "%zux%zux%zu%s%s", m, n, k,
             p->packed_b       ? " packed"
             : p->transposed_b ? " Bt"
                               : "",
             p->keeps_acc && !is_float(p->type)     ? " to s32"
             : p->entry != NULL && p->packed_b      ? " fixed"
             : p->through_cblas && p->group != NULL ? " cblas"
                                                    : "");
    const tw_matmul_desc desc = describe(p, isas);
    return tw_matmul_init(&x->plan, &desc, error);
}

/* Its deviation is 25. */
static double bell_shaped(void)
{
    double sum = 0;
    for (int term = 0; term < 12; term++)
        sum += (double)random_between(-12, 12);
    return sum;
}

/* With one scale, two neighbours sum to over 128 about as often as in MLPerf Tiny's anomaly detector. A scale for each
 * channel stretches its largest weight to 127, which gives the deviations of MobileNetV2: from 35 to 60. */
int8_t *trained_weights(const bench_problem *p)
{
    const size_t k = p->depth;
    int8_t *weights = case_buffer(p->batch * p->cols * k);
    for (int8_t *row = weights; row < weights + p->batch * p->cols * k; row += k) {
        double largest = 1;
        for (size_t at = 0; at < k; at++) {
            row[at] = (int8_t)fmin(fmax(bell_shaped(), -127), 127);
            largest = fmax(largest, abs(row[at]));
        }
        for (size_t at = 0; at < k && p->is_per_channel; at++)
            row[at] = (int8_t)lround(row[at] * 127 / largest);
    }
    return weights;
}

void fill_channels(bench_case *x)
{
    bench_problem *p = &x->problem;
    int32_t *bias = case_buffer(3 * p->cols * sizeof *bias), *multipliers = bias + p->cols,
            *shifts = multipliers + p->cols;
    float *scales = case_buffer(p->cols * sizeof *scales);
    for (size_t j = 0; j < p->cols; j++) {
        bias[j] = (int32_t)random_between(-9999, 9999);
        scales[j] = p->qb.scale * (p->is_per_channel ? exp2f((float)random_real()) : 1);
        tw_multiplier_for((double)p->qa.scale * scales[j] / p->qout.scale, &multipliers[j], &shifts[j], NULL);
    }
    p->bias = bias;
    p->b_scales = scales;
    x->multipliers = p->is_per_channel ? multipliers : NULL;
    x->shifts = p->is_per_channel ? shifts : NULL;
}

static void fill_matmul(bench_case *x)
{
    bench_problem *p = &x->problem;
    const size_t m = p->rows, n = p->cols, k = p->depth;
    x->work = 2.0 * (double)p->batch * (double)m * (double)n * (double)k;
    x->out_size = p->batch * m * n * size_of(out_type(p));
    p->out = case_buffer(x->out_size);
    p->a = random_buffer(p->type, p->batch * m * k);
    p->b = p->looks_trained || p->is_per_channel ? trained_weights(p) : random_buffer(p->type, p->batch * k * n);
    if (is_quantised_layer(p))
        fill_channels(x);
    x->operands = (tw_operands){
        .a = p->a, .b = p->b, .bias = p->bias, .out = p->out, .multipliers = x->multipliers, .shifts = x->shifts};
    if (p->packed_b)
        pack_case(x);
}

/* Libraries break the output stage's ties differently, and round twice. Nothing else may move an integer. */
static bool element_is_right(const bench_problem *x, size_t index)
{
    const size_t n = x->cols, k = x->depth, j = index % n, b_first = index / n / x->rows * k * n;
    double sum = x->bias != NULL ? x->bias[j] : 0, size = 0;
    for (size_t p = 0; p < k; p++) {
        const double term =
            (element_of(x->type, x->a, index / n * k + p) - x->qa.zero_point) *
            (element_of(x->type, x->b, b_first + (x->transposed_b ? j * k + p : p * n + j)) - x->qb.zero_point);
        sum += term;
        size += magnitude(term);
    }
    double bound = (double)(k + 3) * size *
                       (x->type == TW_F64    ? 0x1p-52
                        : x->type == TW_BF16 ? 0x1p-23
                                             : 0x1p-24) +
                   output_error(out_type(x), magnitude(sum));
    if (out_type(x) == TW_S32 && x->keeps_acc) {
        bound = 0;
    } else if (!is_float(x->type)) {
        const double scale =
            is_quantised_layer(x) ? (double)x->qa.scale * x->b_scales[j] / x->qout.scale : ldexp(1, -x->shift);
        sum = fmin(fmax(sum * scale + x->qout.zero_point, (double)lowest(x->type)), (double)highest(x->type));
        bound = 0.51;
    }
    return magnitude(element_of(out_type(x), x->out, index) - sum) <= bound;
}

/* A peer that saturates may spoil only a few integers, so those are all checked where there is time. */
static bool matmul_is_right(const bench_problem *x)
{
    const size_t count = x->batch * x->rows * x->cols;
    const bool checks_all = !is_float(x->type) && !x->on_device && count <= MOST_CHECKED_TERMS / x->depth;
    for (size_t checked = 0; checked < (checks_all ? count : CHECKED_ELEMENTS); checked++)
        if (!element_is_right(x, checks_all || checked == 0 ? count - 1 - checked : random_below(count)))
            return false;
    return true;
}

static bench_case in_f32;

static void run_in_f32(const bench_problem *problem)
{
    (void)problem;
    run_planned(&in_f32);
}

/* f16 has no arithmetic of its own, so it is held against the same matmul in f32. */
static bench_ceiling matmul_ceiling(const bench_case *x, uint32_t isa)
{
    if (x->problem.type == TW_BF16 && x->problem.rows == 1)
        return reading_ceiling(x);
    if (x->problem.type != TW_F16)
        return arithmetic_ceiling(&x->problem, isa);
    in_f32 = (bench_case){.problem = x->problem};
    in_f32.problem.type = TW_F32;
    in_f32.problem.keeps_acc = false;
    return (bench_ceiling){prepare_case(&in_f32, isa) ? run_in_f32 : NULL, x->work, "f32"};
}

const bench_op_driver matmul_driver = {"Gop/s", "MxNxK", plan_matmul, fill_matmul, matmul_is_right, matmul_ceiling};
