/* The sizes by which a product's loops are laid out. */
#ifndef TW_MATMUL_ROUTE_H
#define TW_MATMUL_ROUTE_H

#include "matmul.h"

enum {
    TW_STRIPS_AT_ONCE = 8,       /* rows of A that are converted or gathered together, in strips */
    TW_SMALL_B_BYTES = 16 << 10, /* a B that spans no more than this stays in L1 as it lies */
    TW_STREAM_ROWS = 8           /* rows of a larger one that are read side by side, each a prefetcher's stream */
};

TW_INLINE bool tw_is_small_b(const tw_matmul_plan *plan)
{
    return tw_size_product(plan->k, tw_magnitude(plan->b.row)) <= TW_SMALL_B_BYTES;
}

TW_INLINE bool tw_streams_b(const tw_matmul_plan *plan, tw_b_route route)
{
    return !TW_IS_SMALL && route == TW_B_IN_PLACE && !tw_is_small_b(plan);
}

#endif
