/* The ops that touch each element once. Their work is the bytes read and written, and their ceiling is memcpy's. */
#include "../support/formulas.h"
#include "bench.h"
#include "core/kernel.h"

#include <stdio.h>

static char *copied;
static size_t copied_size;

static void copy_bytes(const bench_problem *problem)
{
    (void)problem;
    memcpy(copied + copied_size, copied, copied_size);
}

static bench_ceiling memcpy_ceiling(const bench_case *x, uint32_t isa)
{
    (void)isa;
    copied_size = ((size_t)x->work / 2 + 63) / 64 * 64;
    copied = memset(case_buffer(2 * copied_size), 1, 2 * copied_size);
    return (bench_ceiling){copy_bytes, 2.0 * (double)copied_size, "memcpy"};
}

static size_t panel_width(const bench_problem *p)
{
    return p->op == BENCH_INTERLEAVE ? 4 : 16 / size_of(p->type);
}

static tw_tensor moved_shape(const bench_problem *p)
{
    const size_t w = panel_width(p);
    return p->op == BENCH_TRANSPOSE    ? tw_matrix(p->type, p->cols, p->rows)
           : p->op == BENCH_INTERLEAVE ? tw_matrix(p->type, (p->rows + w - 1) / w, p->cols * w)
                                       : tw_matrix(p->type, (p->cols + w - 1) / w, p->rows * w);
}

static tw_tensor quantised(const bench_problem *p, const bench_quantisation *q)
{
    tw_tensor tensor = tw_matrix(p->type, p->rows, p->cols);
    tensor.scale = q->scale;
    tensor.zero_point = q->zero_point;
    return tensor;
}

static tw_add_desc add_desc(const bench_problem *p, uint32_t isas)
{
    const tw_tensor x = tw_matrix(p->type, p->rows, p->cols);
    return (tw_add_desc){sizeof(tw_add_desc), NULL, isas, TW_BETA, x, x, is_float(p->type) ? BENCH_BETA : 1};
}

static tw_mul_desc mul_desc(const bench_problem *p, uint32_t isas)
{
    const tw_tensor x = tw_matrix(p->type, p->rows, p->cols);
    return (tw_mul_desc){sizeof(tw_mul_desc), NULL, isas, 0, x, x, x, p->rounding, p->shift, 0};
}

static tw_qmul_desc qmul_desc(const bench_problem *p, uint32_t isas)
{
    return (tw_qmul_desc){sizeof(tw_qmul_desc),
                          NULL,
                          isas,
                          0,
                          quantised(p, &p->qa),
                          quantised(p, &p->qb),
                          quantised(p, &p->qout),
                          0,
                          0,
                          0,
                          0};
}

static tw_status init_plan(bench_case *x, uint32_t isas, tw_error *error)
{
    const bench_problem *p = &x->problem;
    const tw_tensor a = tw_matrix(p->type, p->rows, p->cols), out = moved_shape(p);
    const tw_add_desc add = add_desc(p, isas);
    const tw_mul_desc mul = mul_desc(p, isas);
    const tw_qmul_desc qmul = qmul_desc(p, isas);
    switch (p->op) {
    case BENCH_TRANSPOSE:
        return tw_transpose_init(&x->plan, &(tw_transpose_desc){sizeof(tw_transpose_desc), NULL, isas, 0, a, out},
                                 error);
    case BENCH_INTERLEAVE:
        return tw_interleave_init(&x->plan, &(tw_interleave_desc){sizeof(tw_interleave_desc), NULL, isas, 0, a, out, 0},
                                  error);
    case BENCH_TRANSPOSE1XW:
        return tw_transpose1xw_init(
            &x->plan, &(tw_transpose1xw_desc){sizeof(tw_transpose1xw_desc), NULL, isas, 0, a, out, 0}, error);
    case BENCH_ADD: return tw_add_init(&x->plan, &add, error);
    case BENCH_MUL: return tw_mul_init(&x->plan, &mul, error);
    default: return tw_qmul_init(&x->plan, &qmul, error);
    }
}

static tw_status plan_elementwise(bench_case *x, uint32_t isas, tw_error *error)
{
    bench_problem *p = &x->problem;
    const int32_t middle = p->type == TW_U8 ? 128 : 0, offset = p->type == TW_S16 ? 0 : 3;
    p->qa = (bench_quantisation){0.02F, middle + offset};
    p->qb = (bench_quantisation){0.03F, middle - offset};
    p->qout = (bench_quantisation){0.07F, middle + 2 * offset};
    const int used = snprintf(x->name, sizeof x->name, "%s %s %zux%zu", bench_op_names[p->op], tw_types[p->type].name,
                              p->rows, p->cols);
    if (p->shift != 0 || p->rounding == TW_ROUND_DIV255)
        snprintf(x->name + used, sizeof x->name - (size_t)used, " /%d", p->shift != 0 ? 1 << p->shift : 255);
    return init_plan(x, isas, error);
}

static void fill_elementwise(bench_case *x)
{
    bench_problem *p = &x->problem;
    const bool is_layout_op = p->op < BENCH_ADD;
    const size_t count = p->rows * p->cols, bytes = count * size_of(p->type);
    const tw_tensor moved = moved_shape(p);
    x->out_size = is_layout_op ? moved.shape[0] * moved.shape[1] * size_of(p->type) : bytes;
    x->work = (double)x->out_size + (is_layout_op ? 1.0 : 2.0) * (double)bytes;
    p->out = case_buffer(x->out_size);
    p->a = random_buffer(p->type, count);
    p->b = is_layout_op ? NULL : random_buffer(p->type, count);
    x->out_before = p->op == BENCH_ADD ? p->a : NULL;
    x->operands = (tw_operands){.a = p->a, .b = p->b, .c = p->b, .out = p->out};
}

static size_t moved_index(const bench_problem *p, size_t r, size_t c)
{
    const size_t w = panel_width(p);
    return p->op == BENCH_TRANSPOSE    ? c * p->rows + r
           : p->op == BENCH_INTERLEAVE ? (r / w * p->cols + c) * w + r % w
                                       : (c / w * p->rows + r) * w + c % w;
}

/* A peer may round an integer the other way, or fuse a float's product. */
static bool elements_are_right(const bench_problem *p)
{
    const tw_add_desc add = add_desc(p, 0);
    const tw_mul_desc mul = mul_desc(p, 0);
    const tw_qmul_desc qmul = qmul_desc(p, 0);
    for (size_t checked = 0; checked < 20000; checked++) {
        const size_t index = checked == 0 ? p->rows * p->cols - 1 : random_below(p->rows * p->cols);
        const double a = element_of(p->type, p->a, index);
        if (p->op < BENCH_ADD) {
            if (element_of(p->type, p->out, moved_index(p, index / p->cols, index % p->cols)) != a)
                return false;
            continue;
        }
        const double b = element_of(p->type, p->b, index);
        const double wanted = p->op == BENCH_ADD   ? add_formula(&add, a, b)
                              : p->op == BENCH_MUL ? mul_formula(&mul, a, b)
                                                   : qmul_formula(&qmul, a, b);
        if (!(magnitude(element_of(p->type, p->out, index) - wanted) <= (is_float(p->type) ? 1e-6 : 1)))
            return false;
    }
    return true;
}

const bench_op_driver elementwise_driver = {
    "GB/s", "RxC", plan_elementwise, fill_elementwise, elements_are_right, memcpy_ceiling};
