/* How a matmul is blocked for the matrix unit. The streams read A and B in place, so most matmuls are one block. There
 * are three ways to finish one, and it takes the first that suits it:
 *
 *     shifts_in_unit       the unit itself adds the bias and c, and shifts
 *     requantises_inline   the vector unit requantises accumulators of bytes as they leave the unit
 *     otherwise            accumulators pass through the workspace to the store function
 *
 * No kernel is needed here, so an estimate can follow the same blocking in any build. */
#ifndef TW_MMA_BLOCKING_H
#define TW_MMA_BLOCKING_H

#include "mma.h"
#include "ops/matmul/matmul.h"

enum {
    TW_MMA_STAGED_DEPTH = 512, /* bytes of each row or column that pass through the workspace for want of a stream */
    TW_MMA_STAGED_WIDTH = 256, /* and bytes of each row of c or out */
};

TW_INLINE bool tw_rows_stream(size_t rows, ptrdiff_t row, size_t cols, ptrdiff_t col, size_t element)
{
    return (cols == 1 || col == (ptrdiff_t)element) && (rows == 1 || (row > 0 && row <= TW_MMA_STRIDE));
}

/* For bytes, a bias needs a signed B, since its digits are signed. It also rules out c: a bias that is too large for
 * the digits falls back on the inline loop, which cannot add one. */
TW_INLINE bool tw_is_shift_only(const tw_matmul_problem *x)
{
    const tw_stage *stage = &x->epilogue.stage;
    return stage->rounding == TW_ROUND_SHIFT && !stage->has_shifts && x->a_zero_point == 0 && x->b_zero_point == 0 &&
           stage->zero_point == 0 && x->out_size == x->element &&
           !(x->has_bias && x->element == 1 && (x->b_type == TW_U8 || x->has_c));
}

/* The inline loop takes as long for a narrow tile as for a whole one. */
TW_INLINE bool tw_suits_inline_loop(const tw_matmul_problem *x, size_t side)
{
    const tw_stage *stage = &x->epilogue.stage;
    return x->element == 1 && x->out_size == 1 && !x->has_c && x->b_zero_point == 0 && x->n > side / 2 &&
           stage->rounding != TW_ROUND_FP32 &&
           (stage->has_shifts || stage->shift >= TW_LEAST_INLINE_SHIFT || stage->rounding == TW_ROUND_SHIFT);
}

/* Whether streams can reach all of each matrix, even past TW_MMA_DEPTH. */
TW_INLINE bool tw_fits_one_job(const tw_matmul_problem *x, size_t side)
{
    const size_t b_span = x->is_packed
                              ? tw_size_product(tw_round_up(x->k, side), tw_round_up(x->n, side) * sizeof(int32_t))
                              : tw_size_sum(tw_size_product(x->k + side, tw_magnitude(x->b.row)),
                                            tw_size_product(x->n + side, tw_magnitude(x->b.col)));
    const size_t row = tw_max(tw_magnitude(x->a.row), tw_magnitude(x->out.row));
    return tw_max(b_span, tw_size_product(x->m + side, row)) <= INT32_MAX;
}

/* The rows and columns whose accumulators pass through the workspace together. */
TW_INLINE tw_area tw_mma_acc_panel(size_t m, size_t n, size_t side, size_t element)
{
    const size_t rows = tw_mma_wide_rows(m, side), tiles = TW_MMA_ACC_BYTES / (4 * element) / rows / side;
    return (tw_area){.rows = rows, .cols = tw_min(tw_round_up(n, side), tw_max(tiles, 1) * side)};
}

TW_INLINE size_t tw_mma_depth(const tw_matmul_plan *plan, const tw_blocking *blocking, size_t side)
{
    const tw_matmul_problem *x = &plan->gemm;
    const bool has_far_rows = blocking->gather_a && !tw_has_windows(plan) && x->a.col == x->element;
    if (has_far_rows || blocking->b_strategy == TW_B_PACKED)
        return tw_min(x->k, TW_MMA_STAGED_DEPTH / x->element);
    if (blocking->gather_a)
        return tw_min(x->k, TW_MMA_DEPTH / x->element);
    return tw_is_shift_only(x) && tw_fits_one_job(x, side) ? x->k : tw_min(x->k, TW_MMA_DEPTH);
}

/* Chooses nc and ma for a block that goes through all of K at once. */
TW_INLINE void tw_size_mma_block(const tw_matmul_problem *x, tw_blocking *blocking, size_t side)
{
    const size_t vector_bytes = side * x->element, staged_outs = (size_t)blocking->gather_c + blocking->scatter_out;
    const size_t most = blocking->shifts_in_unit && tw_fits_one_job(x, side) ? SIZE_MAX : TW_MMA_DEPTH;
    size_t width = blocking->shifts_in_unit && x->has_bias ? TW_MMA_STAGED_BYTES / vector_bytes : most;
    width = staged_outs != 0 ? tw_min(width, TW_MMA_STAGED_WIDTH / x->out_size) : width;
    blocking->nc = tw_min(blocking->nc, tw_max(width / side, 1) * side);

    const size_t row_bytes = (blocking->gather_a ? x->k * x->element : 0) + staged_outs * blocking->nc * x->out_size +
                             (x->b_zero_point != 0 ? vector_bytes : 0);
    const size_t tile = blocking->shifts_in_unit ? side : tw_min(side, TW_MMA_WIDE_ROWS);
    blocking->ma =
        tw_min(x->m, row_bytes != 0 ? tw_min(tw_max(TW_MMA_STAGED_BYTES / row_bytes / tile, 1) * tile, most) : most);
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
        .b_strategy = x->is_packed ? TW_B_PREPACKED
                      : b_streams  ? TW_B_IN_PLACE
                                   : TW_B_PACKED,
        .gather_a = tw_has_windows(plan) || !tw_rows_stream(x->m, x->a.row, x->k, x->a.col, element),
        .gather_c = tw_gathers_c(plan),
    };
    blocking.kc = tw_mma_depth(plan, &blocking, side);
    blocking.keeps_acc = blocking.kc < x->k;
    const bool is_one_pass = x->k != 0 && !blocking.keeps_acc;
    const bool may_be_inline = is_one_pass && tw_suits_inline_loop(x, side);
    const bool repays_digits = !x->has_bias || x->m > side / 2; /* each run makes them again */
    blocking.shifts_in_unit = is_one_pass && tw_is_shift_only(x) && (repays_digits || !may_be_inline);
    blocking.requantises_inline = may_be_inline && !blocking.shifts_in_unit;
    blocking.scatter_out = blocking.shifts_in_unit || blocking.requantises_inline
                               ? !tw_rows_stream(x->m, x->out.row, x->n, x->out.col, x->out_size)
                               : tw_scatters_out(plan);
    blocking.gather_bias = blocking.shifts_in_unit ? tw_has_strided_bias(x) : tw_gathers_bias(plan);

    if (blocking.b_strategy != TW_B_IN_PLACE) {
        const size_t panel_bytes =
            tw_size_product(x->is_packed ? tw_max(x->k, 1) : TW_MMA_STAGED_DEPTH / element, vector_bytes);
        const size_t panels = (x->is_packed ? INT32_MAX / 2 : TW_MMA_STAGED_BYTES) / panel_bytes;
        blocking.nc = tw_min(blocking.nc, tw_max(panels, 1) * side);
    }
    if (blocking.keeps_acc) {
        const tw_area panel = tw_mma_acc_panel(x->m, blocking.nc, side, element);
        blocking.mc = blocking.ma = panel.rows;
        blocking.nc = panel.cols;
    } else {
        tw_size_mma_block(x, &blocking, side);
    }
    return blocking;
}

#endif
