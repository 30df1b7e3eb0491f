/* One call of a spec's kernel under test. */
#ifndef TESTS_ORDERED_H
#define TESTS_ORDERED_H

#include "../support/fixed_problems.h"
#include "operand.h"

typedef struct ordered_call {
    const test_order *order;
    size_t size, count; /* of operands */
    tw_any_desc descs[MOST_STEPS];
    operand operands[MOST_ORDER_OPERANDS];
    const double *out_before;
} ordered_call;

/* NULL if the step has none of that name. */
const operand *step_operand(const ordered_call *x, size_t step, const char *name);

/* What the ops give in turn for one element of out. A product of floats must be one whose sums are exact. */
double ordered_reference(const ordered_call *x, size_t index);

/* If set, an order's own function runs through this in place of the CPU. */
extern bool (*device_order_runner)(const ordered_call *x);

/* Tests one of its kernels; or its function, for a NULL kernel. */
outcome run_order(const test_order *order, const tw_ordered_kernel *kernel, uint64_t seed);

#endif
