/* One matmul or convolution under test, and the reference loops that judge it. */
#ifndef TESTS_MATMUL_H
#define TESTS_MATMUL_H

#include "stage.h"

typedef struct matmul_trial {
    tw_matmul_desc desc;
    tw_conv2d_desc *convolution; /* or NULL; it has the windows and the groups, and gains the rest from `desc` */
    size_t m, n, k;
    operand a, b, c, bias, row_scales, out;
    stage stage;
    const test_case *given;
    const double *expected; /* a case's result; without it the reference's own counts */
} matmul_trial;

static inline bool dequantises(const matmul_trial *x)
{
    return !is_float(x->a.tensor.type) && is_float(x->out.tensor.type);
}

/* Types that a kernel takes. Only a matmul on the CPU may dequantise. */
tw_type random_input(const tw_kernel *kernel);
uint32_t random_output(const tw_kernel *kernel, bool may_dequantise);

/* A matrix whose batch dimensions broadcast to out's. */
tw_tensor batched(uint32_t type, const tw_tensor *out, size_t rows, size_t cols, bool transposed, bool whole);

/* Neighbours sum to as much as a kernel for bounded weights can take, and a few to more. */
void draw_bounded_weights(operand *b);

/* For a trial that has its a, b and out. The second draws only the output stage, for inputs of so many bits. */
void draw_epilogue(matmul_trial *x);
void draw_stage(matmul_trial *x, unsigned bits);

/* Plans it, packs its weights if it has that flag, runs it and judges the result. */
bool run_matmul(matmul_trial *x);
outcome run_product_case(const test_case *given, const tw_kernel *kernel, tw_conv2d_desc *convolution);

/* Whether out->values agrees with the reference, exactly or, for floats, within the documented bound. */
bool matmul_is_right(const matmul_trial *x);

#endif
