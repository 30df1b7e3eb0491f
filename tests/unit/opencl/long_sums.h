#ifndef LONG_SUMS_H
#define LONG_SUMS_H

#include <check.h>

void add_long_sum_tests(Suite *suite);

#endif
