/* The job that the C7x's matrix-unit kernels take, and the runtime's half of their record. */
#ifndef TW_MMA_H
#define TW_MMA_H

#include "core/kernel.h"

/* out = A * B + c + bias, none of it empty. Strides count bytes. Those of A, B and out go forwards, their rows do not
 * overlap, and each matrix spans under 2 GiB; but A and B may have no stride, and then have one vector in every row. */
typedef struct tw_mma_job {
    size_t m, n, k;
    const char *a, *b;
    char *out;
    ptrdiff_t a_row, b_row, out_row;
    ptrdiff_t b_panel; /* between tiles of columns, unless B is transposed */
    bool a_repeats;    /* the same vector serves all along K */
    bool a_is_unsigned, b_is_unsigned, out_is_unsigned, b_is_transposed;
    tw_stage stage;

    /* For `narrow`. Both pointers may be NULL. */
    const char *c, *bias_tiles;
    ptrdiff_t c_row;
    bool wraps; /* it keeps the low bits, and neither rounds nor saturates */

    /* For `wide`. Each pointer may be NULL. */
    const int32_t *bias, *multipliers, *shifts;
    bool adds; /* accumulators to those that out holds */
} tw_mma_job;

typedef void tw_mma_fn(const tw_mma_job *job);

/* Turns the job's `bias` into its `bias_tiles`, which take tw_mma_bias_bytes. B must be signed. Returns false if a
 * value is too large for that, as it can be for bytes alone. */
typedef bool tw_mma_bias_fn(tw_mma_job *job, void *tiles);

/* Makes `count` accumulators, a whole number of vectors, from TW_MMA_PARTS arrays of their bits, the lowest first. */
typedef void tw_mma_join_fn(const void *parts, size_t count, void *acc, bool adds);

typedef struct tw_mma {
    tw_matrix_unit unit;
    tw_mma_fn *narrow; /* shifts, and applies the limits; out has the size of the inputs */
    tw_mma_bias_fn *lay_out_bias;

    /* For bytes. With TW_ROUND_NONE, out is accumulators, and its rows are padded to whole vectors. Otherwise it is
     * bytes; the rounding is not TW_ROUND_FP32, and one with a multiplier has shifts from TW_LEAST_INLINE_SHIFT. */
    tw_mma_fn *wide;
    tw_mma_join_fn *join; /* for the other types */
} tw_mma;

/* Of an accumulator of s16 or s32, each as wide as an input. TW_MMA_DEPTH products leave only a sign in the fourth. */
enum { TW_MMA_PARTS = 3 };

/* The rows in each tile of `wide`, as even as they can be. */
TW_INLINE size_t tw_mma_wide_rows(size_t m, size_t side)
{
    return tw_divide_up(m, tw_divide_up(m, tw_min(side, TW_MMA_WIDE_ROWS)));
}

TW_INLINE size_t tw_mma_bias_bytes(size_t n, size_t side, size_t vector_bytes)
{
    return (1 + tw_round_up(n, side)) * vector_bytes;
}

/* Whether the limits are other than those of out's type or of a ReLU. `most` is the largest signed value of its size.
 */
TW_INLINE bool tw_mma_clamps(const tw_stage *stage, int32_t most, bool is_unsigned)
{
    return (stage->min != 0 && stage->min != -most - 1) || stage->max != (is_unsigned ? (int32_t)UINT8_MAX : most);
}

/* The two double roundings differ only below 0, so a ReLU takes the shorter one. */
TW_INLINE uint8_t tw_mma_rounding(const tw_stage *stage)
{
    return stage->rounding == TW_ROUND_DOUBLE && stage->min >= 0 ? (uint8_t)TW_ROUND_DOUBLE_UP : stage->rounding;
}

/* A per-channel parameter for the tile whose first column is j, readable to the tile's end. If it is NULL, every
 * channel has `otherwise`. */
TW_INLINE const int32_t *tw_mma_channels(const int32_t *values, int32_t otherwise, size_t j, size_t n, int32_t *spare,
                                         size_t side)
{
    if (values != NULL && j + side <= n)
        return values + j;
    for (size_t column = 0; column < side; column++)
        spare[column] = otherwise;
    return values != NULL ? (const int32_t *)memcpy(spare, values + j, (n - j) * sizeof *values) : spare;
}

/* The unit transposes only matrices with at least this many rows and columns. */
enum { TW_MMA_LEAST_TRANSPOSE = 8 };

/* A stream has 32 bits for its strides and widths, and masks rows only if they go forwards. */
TW_INLINE bool tw_can_stream(size_t rows, ptrdiff_t stride, size_t row_bytes)
{
    return stride >= (ptrdiff_t)row_bytes && tw_size_product(rows + TW_WIDEST_VECTOR, (size_t)stride) <= INT32_MAX;
}

TW_PRIVATE void tw_block_on_mma(struct tw_matmul_plan *plan);
TW_PRIVATE tw_macro_kernel_fn tw_macro_kernel_on_mma;

#endif
