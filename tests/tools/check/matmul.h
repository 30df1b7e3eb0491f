/* One matrix product under test, and the reference loops that judge it. */
#ifndef TESTS_PRODUCT_H
#define TESTS_PRODUCT_H

#include "stage.h"

typedef struct product {
    tw_matmul_desc desc;
    size_t m, n, k;
    operand a, b, c, bias, out;
    stage stage;
    const test_case *given;
    const double *expected; /* a case's result; without it the reference's own counts */
} product;

/* Whether out->values agrees with the reference, exactly or, for floats, within the documented bound. */
bool product_is_right(const product *x);

#endif
