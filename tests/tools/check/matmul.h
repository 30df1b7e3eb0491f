/* One matmul under test, and the reference loops that judge it. */
#ifndef TESTS_MATMUL_H
#define TESTS_MATMUL_H

#include "stage.h"

typedef struct matmul_trial {
    tw_matmul_desc desc;
    size_t m, n, k;
    operand a, b, c, bias, out;
    stage stage;
    const test_case *given;
    const double *expected; /* a case's result; without it the reference's own counts */
} matmul_trial;

/* Whether out->values agrees with the reference, exactly or, for floats, within the documented bound. */
bool matmul_is_right(const matmul_trial *x);

#endif
