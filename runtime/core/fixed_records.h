/* The records by which a plan finds the fixed-shape kernels, and calls them. */
#ifndef TW_FIXED_RECORDS_H
#define TW_FIXED_RECORDS_H

#include "kernel.h"

typedef struct tw_fixed_kernel {
    tw_kernel kernel; /* its columns are those of a panel of packed weights, or 0 */
    tw_function *function;
    size_t workspace;
    size_t pays_up_to;                       /* elements of out; for more, the general kernels are as fast or faster */
    bool reorders;                           /* it adds floats in another order than the general microkernels */
    const struct tw_weights_layout *weights; /* for the tools */
} tw_fixed_kernel;

/* The problem of one entry of a spec. `size` is the one dimension that the entry leaves to run time. */
typedef struct tw_fixed_problem {
    tw_op_id op;
    size_t number;                        /* among the spec's entries, from 1 */
    size_t rows, cols;                    /* of out; 0 if they depend on the size */
    uint16_t size_tensor, size_dimension; /* the offset of a tensor in the descriptor, and a count from its end; or 0 */
    tw_status (*init)(tw_plan *plan, const tw_any_desc *desc);
    void (*describe)(tw_any_desc desc[], size_t size);
    void (*call)(tw_function *function, const tw_operands *operands, size_t size, void *workspace);
    const tw_fixed_kernel *kernels; /* best first, and then one with no function */
} tw_fixed_problem;

extern const tw_fixed_problem tw_fixed_problems[]; /* ends with a number of 0 */

#endif
