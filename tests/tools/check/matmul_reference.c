/* Slow and obvious, and written from the formulas alone. */
#include "../support/window_formulas.h"
#include "matmul.h"

#include <math.h>

/* Beyond this many multiply-adds, a sample of the elements is computed, with those that still look poisoned. */
enum { REFERENCE_BUDGET = 1 << 20 };

typedef struct line {
    const double *first;
    size_t step;
} line;

static line row_of_a(const matmul_trial *x, size_t index)
{
    const size_t i = index / x->n % x->m,
                 matrix = broadcast_index(&x->a.tensor, &x->out.tensor, index / x->n / x->m, 2);
    const double *a = x->a.values + matrix * x->m * x->k;
    return x->desc.flags & TW_TRANSPOSE_A ? (line){a + i, x->m} : (line){a + i * x->k, 1};
}

static line column_of_b(const matmul_trial *x, size_t index)
{
    const size_t j = index % x->n, matrix = broadcast_index(&x->b.tensor, &x->out.tensor, index / x->n / x->m, 2);
    const double *b = x->b.values + matrix * x->k * x->n;
    return x->desc.flags & TW_TRANSPOSE_B ? (line){b + j * x->k, 1} : (line){b + j, x->n};
}

/* The two factors of each product in an element of out. A convolution's are copied out of their tensors. */
static void find_factors(const matmul_trial *x, size_t index, double *copies, line *a, line *b)
{
    *a = x->convolution != NULL ? (line){copies, 2} : row_of_a(x, index);
    *b = x->convolution != NULL ? (line){copies + 1, 2} : column_of_b(x, index);
    for (size_t p = 0; p < x->k && x->convolution != NULL; p++) {
        copies[2 * p] = conv2d_input(x->convolution, x->a.values, index, p);
        copies[2 * p + 1] = conv2d_weight(x->convolution, x->b.values, index, p);
    }
}

static bool float_element_is_right(const matmul_trial *x, size_t index, line a, line b)
{
    const double alpha = x->desc.flags & TW_ALPHA ? x->desc.alpha : 1;
    long double sum = 0;
    double size = 0;
    for (size_t p = 0; p < x->k && alpha != 0; p++) {
        sum += (long double)a.first[p * a.step] * b.first[p * b.step];
        size += magnitude(a.first[p * a.step] * b.first[p * b.step]);
    }
    const double c = x->desc.beta != 0 ? x->c.values[broadcast_index(&x->c.tensor, &x->out.tensor, index, 0)] : 0;
    const double bias = x->bias.data != NULL ? x->bias.values[index % x->n] : 0;
    const double exact = clamped_by(x->desc.flags, x->desc.min, x->desc.max,
                                    (double)(alpha * sum + (long double)x->desc.beta * c + bias));

    const double unit = x->a.tensor.type == TW_F64 ? 0x1p-53 : x->a.tensor.type == TW_BF16 ? 0x1p-23 : 0x1p-24;
    double bound =
        (double)(x->k + 3) * unit * (magnitude(alpha) * size + magnitude(x->desc.beta * c) + magnitude(bias));
    bound += output_error(x->out.tensor.type, magnitude(exact) + bound);
    bound *= x->expected != NULL ? 2 : 1;

    const double got = x->out.values[index], wanted = x->expected != NULL ? x->expected[index] : exact;
    /* An infinite input or an overflow makes the bound infinite, and that would excuse any result. */
    bound = is_finite(bound) ? bound : 0;
    if (got == wanted || (is_nan(got) && is_nan(wanted)) || magnitude(got - wanted) <= bound ||
        (x->given != NULL && is_within_tolerance(x->given, got, wanted)))
        return true;
    return trial_fails("out[%zu][%zu] of matrix %zu is %.17g, not %.17g within %.3g", index / x->n % x->m, index % x->n,
                       index / x->n / x->m, got, wanted, bound);
}

static bool integer_element_is_right(const matmul_trial *x, size_t index, line a, line b)
{
    wide_int sum = wide_sum((wide_int){0}, x->bias.data != NULL ? (int64_t)x->bias.values[index % x->n] : 0);
    if (x->c.data != NULL)
        sum = wide_sum(sum, (int64_t)x->c.values[broadcast_index(&x->c.tensor, &x->out.tensor, index, 0)]);
    for (size_t p = 0; p < x->k; p++)
        sum = wide_sum(sum, ((int64_t)a.first[p * a.step] - x->a.tensor.zero_point) *
                                ((int64_t)b.first[p * b.step] - x->b.tensor.zero_point));
    const bool bytes = size_of(x->a.tensor.type) == 1;
    const int32_t wrapped = (int32_t)(uint32_t)sum.low;
    const double wanted = bytes && x->out.tensor.type == TW_S32
                              ? wrapped
                              : staged_value(&x->stage, bytes ? wide_sum((wide_int){0}, wrapped) : sum, index % x->n);
    return x->out.values[index] == wanted ||
           trial_fails("out[%zu][%zu] of matrix %zu is %.0f, not %.0f", index / x->n % x->m, index % x->n,
                       index / x->n / x->m, x->out.values[index], wanted);
}

static bool dequantised_element_is_right(const matmul_trial *x, size_t index, line a, line b)
{
    uint32_t sum = 0;
    for (size_t p = 0; p < x->k; p++)
        sum += (uint32_t)(((int32_t)a.first[p * a.step] - x->a.tensor.zero_point) * (int32_t)b.first[p * b.step]);
    const size_t i = index / x->n % x->m, j = index % x->n;
    const size_t row = broadcast_index(&x->a.tensor, &x->out.tensor, index / x->n / x->m, 2) * x->m + i;
    const double unclamped = dequantised_formula(
        (int32_t)sum, x->row_scales.data != NULL ? x->row_scales.values[row] : x->a.tensor.scale,
        x->stage.scales.data != NULL ? x->stage.scales.values[j] : x->b.tensor.scale,
        x->bias.data != NULL ? x->bias.values[j] : -0.0,
        x->c.data != NULL ? x->c.values[broadcast_index(&x->c.tensor, &x->out.tensor, index, 0)] : -0.0);
    const double wanted =
        rounded_to(x->out.tensor.type, clamped_by(x->desc.flags, x->desc.min, x->desc.max, unclamped));
    return same_value(x->out.values[index], wanted) ||
           trial_fails("out[%zu][%zu] of matrix %zu is %.9g, not %.9g", i, j, index / x->n / x->m, x->out.values[index],
                       wanted);
}

bool matmul_is_right(const matmul_trial *x)
{
    const bool floats = is_float(x->a.tensor.type);
    if (x->given != NULL && !floats)
        return matches_case(&x->out, x->given);
    const size_t odds =
        x->given != NULL ? 1 : 1 + x->out.count * x->k / (REFERENCE_BUDGET / (x->convolution != NULL ? 16U : 1U));
    double *copies =
        x->convolution != NULL ? (void *)guarded_take((2 * x->k + 1) * sizeof(double), GUARD_AFTER).data : NULL;
    for (size_t index = 0; index < x->out.count; index++) {
        const bool looks_unwritten = element_address(&x->out, index)[size_of(x->out.tensor.type) - 1] == (char)POISON &&
                                     (floats || one_in(odds / 8 + 1));
        if (!one_in(odds) && !looks_unwritten)
            continue;
        line a, b;
        find_factors(x, index, copies, &a, &b);
        if (!(floats           ? float_element_is_right
              : dequantises(x) ? dequantised_element_is_right
                               : integer_element_is_right)(x, index, a, b))
            return false;
    }
    return true;
}
