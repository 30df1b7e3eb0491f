/* How a matmul is blocked for the matrix unit. The streams read A and B in place, so most matmuls need no cache
 * blocking. The unit does shift-only requantisation itself, in one call. For any other output stage, full-width
 * accumulators pass through the workspace, one micro-panel at a time. No kernel is needed here, so an estimate can
 * follow the same blocking in any build. */
#ifndef TW_MMA_BLOCKING_H
#define TW_MMA_BLOCKING_H

#include "mma.h"
#include "ops/matmul/matmul.h"

enum {
    TW_MMA_STAGED_DEPTH = 512, /* bytes of each row that pass through the workspace at once */
    TW_MMA_PANELS_BYTES = 32 << 10
};

TW_INLINE bool tw_rows_stream(size_t rows, ptrdiff_t row, size_t cols, ptrdiff_t col, size_t element)
{
    return (cols == 1 || col == (ptrdiff_t)element) && (rows == 1 || (row > 0 && row <= TW_MMA_STRIDE));
}

TW_INLINE bool tw_is_shift_only(const tw_matmul_problem *x)
{
    const tw_stage *stage = &x->epilogue.stage;
    const tw_type_info *out = &tw_types[x->out_type];
    return stage->rounding == TW_ROUND_SHIFT && !stage->has_shifts && !x->has_bias && x->a_zero_point == 0 &&
           x->b_zero_point == 0 && out->size == x->element && stage->zero_point == 0 &&
           (stage->min == out->min || stage->min == 0) && stage->max == out->max;
}

TW_INLINE bool tw_fits_one_call(const tw_matmul_problem *x, const tw_blocking *blocking, size_t side)
{
    const size_t b_span = blocking->b_strategy == TW_B_PREPACKED
                              ? tw_size_product(tw_round_up(x->k, side), tw_round_up(x->n, side) * sizeof(int32_t))
                              : tw_size_sum(tw_size_product(x->k + side, tw_magnitude(x->b.row)),
                                            tw_size_product(x->n + side, tw_magnitude(x->b.col)));
    const size_t row = tw_max(tw_magnitude(x->a.row), tw_magnitude(x->out.row));
    return x->k != 0 && blocking->b_strategy != TW_B_PACKED && !blocking->gather_a && !blocking->gather_c &&
           tw_rows_stream(x->m, x->out.row, x->n, x->out.col, x->out_size) &&
           tw_max(b_span, tw_size_product(x->m + side, row)) <= INT32_MAX;
}

/* Decides all of the blocking but the offsets in the workspace. */
TW_INLINE tw_blocking tw_mma_blocking(const tw_matmul_plan *plan, size_t vector_bytes)
{
    const tw_matmul_problem *x = &plan->gemm;
    const size_t element = x->element, side = vector_bytes / element;
    const bool b_streams = tw_rows_stream(x->k, x->b.row, x->n, x->b.col, element) ||
                           tw_rows_stream(x->n, x->b.col, x->k, x->b.row, element);
    tw_blocking blocking = {
        .nc = tw_round_up(x->n, side),
        .mc = x->m,
        .kc = x->k,
        .ma = x->m,
        .b_strategy = x->is_packed ? TW_B_PREPACKED
                      : b_streams  ? TW_B_IN_PLACE
                                   : TW_B_PACKED,
        .gather_a = tw_has_windows(plan) || !tw_rows_stream(x->m, x->a.row, x->k, x->a.col, element),
        .gather_c = tw_gathers_c(plan),
        .scatter_out = tw_scatters_out(plan),
    };
    blocking.is_one_call = tw_is_shift_only(x) && tw_fits_one_call(x, &blocking, side);
    if (blocking.is_one_call)
        return blocking;

    const size_t panels = tw_divide_up(x->m, tw_min(side, TW_MMA_WIDE_ROWS));
    blocking.ma = tw_divide_up(x->m, panels);
    size_t width = TW_MMA_ACC_BYTES / (4 * element) / blocking.ma;
    if (blocking.gather_a || blocking.b_strategy == TW_B_PACKED)
        blocking.kc = tw_min(x->k, TW_MMA_STAGED_DEPTH / element);
    if (blocking.b_strategy == TW_B_PACKED)
        width = tw_min(width, TW_MMA_PANELS_BYTES / TW_MMA_STAGED_DEPTH);
    blocking.nc = tw_min(blocking.nc, tw_max(width / side, 1) * side);
    blocking.keeps_acc = blocking.kc < x->k;
    blocking.mc = blocking.keeps_acc ? blocking.ma : x->m;
    blocking.gather_bias = tw_gathers_bias(plan);
    return blocking;
}

#endif
