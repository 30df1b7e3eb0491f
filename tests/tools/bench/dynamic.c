/* A dynamically quantised layer: floats in and out, and constant weights of s8. Quantising the input is timed too. */
#include "bench.h"

#include <math.h>

enum { CHECKED_OUTPUTS = 2000 };

/* u8 is what the dot instructions of x86 take, and the others flip it as cheaply as s8. */
static tw_status plan_dynamic(bench_case *x, uint32_t isas, tw_error *error)
{
    const size_t m = x->problem.rows, n = x->problem.cols, k = x->problem.depth;
    const tw_tensor bytes = tw_with_scale(tw_matrix(TW_U8, m, k), 0, 128), row_scales = tw_vector(TW_F32, m);
    const tw_convert_desc quantise = {
        .size = sizeof quantise, .isas = isas, .a = tw_matrix(TW_F32, m, k), .out = bytes, .row_scales = row_scales};
    const tw_matmul_desc multiply = {.size = sizeof multiply,
                                     .isas = isas,
                                     .flags = TW_TRANSPOSE_B | TW_PACKED_B,
                                     .a = bytes,
                                     .b = tw_matrix(TW_S8, n, k),
                                     .bias = tw_vector(TW_F32, n),
                                     .out = tw_matrix(TW_F32, m, n),
                                     .scales = tw_vector(TW_F32, n),
                                     .row_scales = row_scales};
    snprintf(x->name, sizeof x->name, "%zux%zux%zu dynamic", m, n, k);
    const tw_status status = tw_convert_init(&x->quantising_plan, &quantise, error);
    return status != TW_OK ? status : tw_matmul_init(&x->plan, &multiply, error);
}

static void fill_dynamic(bench_case *x)
{
    bench_problem *p = &x->problem;
    const size_t m = p->rows, n = p->cols, k = p->depth;
    float *scales = case_buffer(n * sizeof *scales), *row_scales = case_buffer(m * sizeof *row_scales);
    for (size_t j = 0; j < n; j++)
        scales[j] = 0.001F * exp2f((float)random_real());
    x->work = 2.0 * (double)m * (double)n * (double)k;
    x->out_size = m * n * sizeof(float);
    p->a = random_buffer(TW_F32, m * k);
    p->b = trained_weights(p);
    p->b_scales = scales;
    p->bias = random_buffer(TW_F32, n);
    p->out = case_buffer(x->out_size);
    x->quantising = (tw_operands){.a = p->a, .out = case_buffer(m * k), .row_scales = row_scales};
    x->operands = (tw_operands){.a = x->quantising.out, .b = p->b, .bias = p->bias, .out = p->out, .scales = scales};
    pack_case(x);
    x->operands.row_scales = row_scales;
}

/* Libraries choose their scales differently. Inputs lie within 1, so each moves by at most half of 1 / 127. The errors
 * are independent, and the bound is seven of their sum's standard deviations. */
static bool dynamic_is_right(const bench_problem *x)
{
    const size_t n = x->cols, k = x->depth;
    for (size_t checked = 0; checked < CHECKED_OUTPUTS; checked++) {
        const size_t index = checked == 0 ? x->rows * n - 1 : random_below(x->rows * n), j = index % n;
        double sum = element_of(TW_F32, x->bias, j), squares = 0;
        for (size_t p = 0; p < k; p++) {
            const double weight = element_of(TW_S8, x->b, j * k + p) * x->b_scales[j];
            sum += element_of(TW_F32, x->a, index / n * k + p) * weight;
            squares += weight * weight;
        }
        if (!(magnitude(element_of(TW_F32, x->out, index) - sum) <= 7 * sqrt(squares / 12) / 127))
            return false;
    }
    return true;
}

static bench_ceiling dynamic_ceiling(const bench_case *x, uint32_t isa)
{
    return arithmetic_ceiling(&x->problem, isa);
}

const bench_op_driver dynamic_driver = {"Gop/s",      "MxNxK",          plan_dynamic,
                                        fill_dynamic, dynamic_is_right, dynamic_ceiling};
