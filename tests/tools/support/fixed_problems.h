/* A spec's fixed-shape problems, as configure lists them for the tools. */
#ifndef TESTS_FIXED_PROBLEMS_H
#define TESTS_FIXED_PROBLEMS_H

#include "fixed/fixed.h"

#ifdef TW_OPENCL
#include <tilewright_opencl.h>
#endif

enum { MOST_STEPS = 17, MOST_FIXED_OPERANDS = 8 + 2 * MOST_STEPS };

typedef struct fixed_operand {
    const char *name; /* of its tensor in the descriptor */
    size_t step, offset;
} fixed_operand;

typedef struct test_problem {
    const char *name;
    const char *ops[MOST_STEPS + 1]; /* its own, and those of the steps that follow */
    void (*describe)(tw_any_desc descs[], size_t size);
    const fixed_operand *operands; /* out is the last, and then comes a NULL name */
    tw_type out_type;
    bool has_free_size, is_findable; /* by init */
    const tw_fixed_kernel *kernels;
    tw_function *function; /* that chooses among them; or NULL */

    /* x has each operand, and the packed weights in the place of b. */
    void (*call)(tw_function *function, void *const x[], size_t size, void *workspace);
    void (*pack)(const void *b, const void *bias, void *packed);
    size_t packed_size, workspace_size;
#ifdef TW_OPENCL
    tw_status (*enqueue)(tw_cl *cl, const tw_cl_buffer x[], size_t size, cl_command_queue queue, tw_error *error);
#endif
} test_problem;

tw_status init_described(tw_plan *plan, const char *op, const tw_any_desc *desc, tw_error *error);

/* Each ends with a NULL name. */
extern const test_problem test_problems[];                                     /* of configure's --spec */
extern const test_problem tiny_problems[], layers_problems[], conv_problems[]; /* tw-bench's own */

#endif
