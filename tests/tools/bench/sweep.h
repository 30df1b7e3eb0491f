/* tw-bench --sweep: random descriptors, each held against what the core could reach. */
#ifndef TESTS_SWEEP_H
#define TESTS_SWEEP_H

#include "bench.h"

typedef struct sweep_case {
    const char *op;
    tw_any_desc desc;
    char name[160];
    size_t rows, cols, depth, batch; /* the depth is 0 but for matmul */
    tw_type type, out_type;
} sweep_case;

/* Draws a descriptor that a user might have, from the current random seed. */
void draw_case(sweep_case *x);

/* Returns false if the build could run none of the cases. */
bool run_sweep(uint64_t seed, size_t count, uint32_t isas);

#endif
