/* convert with row_scales, whose variants are not elementwise. */
#ifndef TESTS_BY_ROWS_H
#define TESTS_BY_ROWS_H

#include "operand.h"

/* Rows of a length that is not 0, in a random stack and layout. */
bool try_by_rows(const tw_kernel *kernel, const tw_variant *variant, size_t length);

outcome by_rows_case(const test_case *given, const tw_kernel *kernel);

#endif
