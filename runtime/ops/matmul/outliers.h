/* Some ISAs multiply bytes faster if they may add two products in 16 bits. That is exact for bounded weights: those in
 * which no such pair sums to more than the kernel's largest_pair, either way. For x86's unsigned A that is 128, which
 * trained weights seldom pass, and for NEON's signed A only two of -128 do. So packing takes one weight out of each
 * such pair and lists it, and the accumulators start from its products. Where that would list too many, the ordinary
 * kernel serves. */
#ifndef TW_OUTLIERS_H
#define TW_OUTLIERS_H

#include "matmul.h"

TW_INLINE bool tw_may_be_bounded(const tw_matmul_plan *plan)
{
    return !TW_IS_SMALL && tw_multiplies_bytes(plan) && plan->problem.is_packed && plan->weights.outliers_at != 0;
}

TW_INLINE bool tw_runs_bounded(const tw_matmul_plan *plan, const tw_operands *operands)
{
    return tw_may_be_bounded(plan) && tw_weights_flags(operands->b) >> TW_IS_BOUNDED & 1;
}

TW_INLINE bool tw_has_outliers(const tw_matmul_plan *plan, const tw_operands *operands)
{
    return tw_may_be_bounded(plan) && tw_weights_flags(operands->b) >> TW_HAS_OUTLIERS & 1;
}

/* The list follows the panels, in the order of the columns. Before it, a uint64_t for each panel says
 * where its outliers start, and one more where they all end. This returns the bytes of both. */
TW_PRIVATE size_t tw_plan_outliers(tw_matmul_plan *plan);

/* Takes them out of a matrix that is packed for bounded weights, and returns the tag's flags. If there are too many, it
 * returns 0 and spoils the matrix. */
TW_PRIVATE unsigned tw_take_outliers(const tw_matmul_plan *plan, char *matrix);

/* Adds the products of the outliers within a block, which starts at row p of B, to its partial accumulators. */
TW_PRIVATE void tw_add_outliers(const tw_matmul_plan *plan, const void *packed, tw_area area, size_t p,
                                tw_block *block);

#endif
