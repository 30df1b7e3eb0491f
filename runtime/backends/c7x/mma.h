/* The job that the C7x's matrix-unit kernels take, and the runtime's half of their record. */
#ifndef TW_MMA_H
#define TW_MMA_H

#include "core/kernel.h"

typedef enum tw_mma_overflow {
    TW_MMA_SATURATE,
    TW_MMA_RECTIFY, /* saturate, and from below at 0 */
    TW_MMA_WRAP     /* and do not round */
} tw_mma_overflow;

/* out = A * B + c, none of it empty. Strides count bytes. Those of A, B and out go forwards, and each matrix spans
 * under 2 GiB; but A and B may have none, and then have the same vector in every row. Only the rows of
 * A may overlap, and only for `wide`. */
typedef struct tw_mma_job {
    size_t m, n, k;
    const char *a, *b, *c; /* c may be NULL */
    char *out;
    ptrdiff_t a_row, b_row, c_row, out_row;
    ptrdiff_t b_panel; /* between tiles of columns, unless B is transposed */
    bool a_repeats;    /* the same vector serves all along K */
    bool a_is_unsigned, b_is_unsigned, out_is_unsigned, b_is_transposed;

    unsigned shift; /* these two for `narrow` */
    tw_mma_overflow overflow;
    bool resumes; /* for `wide`: the accumulators are added to out */
} tw_mma_job;

typedef void tw_mma_fn(const tw_mma_job *job);

typedef struct tw_mma {
    tw_matrix_unit unit;
    tw_mma_fn *narrow; /* out has the size of the inputs */
    tw_mma_fn *wide;   /* for bytes: at most TW_MMA_WIDE_ROWS rows of s32, each padded to whole vectors; no c */
} tw_mma;

/* The unit counts transfers in 8 bits, and a row of accumulators takes four of them. */
enum { TW_MMA_WIDE_ROWS = 63 };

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
