/* The ops that make each output from a window of their input, as slow and obvious as formulas.h. The arrays hold their
 * tensors' values in row-major order, and `index` counts the elements of out in that order. */
#ifndef TESTS_WINDOW_FORMULAS_H
#define TESTS_WINDOW_FORMULAS_H

#include "formulas.h"

/* The number of products in each output. */
size_t conv2d_depth(const tw_conv2d_desc *desc);

/* The two factors of product p of an output. That of a is the zero point, where it lies in the padding. */
double conv2d_input(const tw_conv2d_desc *desc, const double *a, size_t index, size_t p);
double conv2d_weight(const tw_conv2d_desc *desc, const double *b, size_t index, size_t p);

/* The exact result, and how far from it a float may lie. */
typedef struct expectation {
    double value, bound;
} expectation;

static inline bool is_as_expected(double got, expectation wanted)
{
    return got == wanted.value || (is_nan(got) && is_nan(wanted.value)) ||
           (is_finite(wanted.bound) && magnitude(got - wanted.value) <= wanted.bound);
}

/* For an x that is not positive. The regression has no libm. */
double exponential(double x);

/* For a descriptor of pool2d, reduce or softmax. */
expectation reduction_formula(const char *op, const void *desc, const double *a, size_t index);

#endif
