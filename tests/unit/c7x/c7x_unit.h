/* What the Check suites of an emulated C7x share. */
#ifndef TESTS_C7X_UNIT_H
#define TESTS_C7X_UNIT_H

#include "../api/unit.h"

#include <c7x.h>

enum { V = __C7X_VEC_SIZE_BYTES__ };

void add_emulator_tests(Suite *suite);
void add_kernel_tests(Suite *suite);

#endif
