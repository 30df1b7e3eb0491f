/* One call of a fixed-shape kernel under test. */
#ifndef TESTS_FIXED_H
#define TESTS_FIXED_H

#include "../support/fixed_problems.h"
#include "../support/window_formulas.h"
#include "operand.h"

typedef struct fixed_call {
    const test_problem *problem;
    size_t size, count; /* of operands */
    tw_any_desc descs[MOST_STEPS];
    operand operands[MOST_FIXED_OPERANDS];
    const double *out_before;
} fixed_call;

static inline bool multiplies(const test_problem *problem)
{
    return strcmp(problem->ops[0], "matmul") == 0 || strcmp(problem->ops[0], "conv2d") == 0;
}

/* NULL if the step has none of that name. */
const operand *step_operand(const fixed_call *x, size_t step, const char *name);

/* What the ops give in turn for one element of out. A matmul of floats rounds its sum only once. */
expectation fixed_reference(const fixed_call *x, size_t index);

/* If set, a fixed-shape problem's own function runs through this in place of the CPU. */
extern bool (*device_fixed_runner)(const fixed_call *x);

/* Tests one of its kernels; or its function, for a NULL kernel. */
outcome run_fixed(const test_problem *problem, const tw_fixed_kernel *kernel, uint64_t seed);

#endif
