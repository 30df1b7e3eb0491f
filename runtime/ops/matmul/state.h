/* One slice at work on one matmul of the batch: the state that run.c loops over, and that pack_block.c fills. */
#ifndef TW_MATMUL_STATE_H
#define TW_MATMUL_STATE_H

#include "outliers.h"
#include "per_channel.h"

enum { TW_STREAM_AHEAD_BYTES = 16 << 10 };

typedef struct tw_matmul_state {
    const tw_matmul_plan *plan;
    const tw_matmul_kernel *kernel;
    const tw_operands *operands;
    tw_macro_kernel_fn *macro_kernel;
    char *workspace;
    ptrdiff_t element, out_size;
    tw_view a, b, c, bias, out;
    size_t matrix;                     /* of the batch */
    size_t first_pixel, first_channel; /* of out, for the matrix of a convolution that is at hand */
    size_t p, depth;                   /* the current block of K, in elements */
    tw_epilogue_constants constants;   /* the plan's, narrowed to the current columns' per-channel shifts */
    tw_dequantisation dequantisation;
    tw_block block;
} tw_matmul_state;

TW_INLINE tw_view tw_staged(const tw_matmul_state *x, size_t at, size_t row_elements, ptrdiff_t element)
{
    return (tw_view){x->workspace + at, tw_offset(row_elements, element), element};
}

/* Converts dense rows of A, to their place in the workspace. Rows that follow each other there too go as one. */
TW_INLINE void tw_widen_rows(const tw_matmul_plan *plan, const tw_matmul_kernel *kernel, tw_view a, char *workspace,
                             size_t rows, size_t depth)
{
    const ptrdiff_t a_row = tw_multiplies_bytes(plan) ? a.row : tw_elements(a.row, plan->problem.element);
    const bool joins = !TW_IS_SMALL && a_row == (ptrdiff_t)depth && plan->blocking.a_row == depth;
    kernel->widen(a.data, a_row, workspace + plan->blocking.widened_a_at, plan->blocking.a_row, joins ? 1 : rows,
                  joins ? rows * depth : depth, plan->bytes.a_flip);
}

/* Accumulators of bytes that stay in their registers can start from the bias, which saves adding it. */
TW_INLINE bool tw_can_start_from_bias(const tw_matmul_plan *plan, const tw_block *block)
{
    return !TW_IS_SMALL && tw_stores_by_block(plan) && block->epilogue.is_inline && !block->loads_partial;
}

TW_INLINE void tw_start_from_bias(tw_block *block)
{
    block->acc = (void *)block->epilogue.bias;
    block->acc_row = 0;
    block->loads_partial = true;
    block->epilogue.bias = NULL;
}

/* Each points the block at the area's part of an operand, packed as the microkernels read it. */
TW_PRIVATE void tw_pack_block_of_a(tw_matmul_state *x, tw_area area);
TW_PRIVATE void tw_pack_block_of_b(tw_matmul_state *x, tw_area area);
TW_PRIVATE void tw_select_channels(tw_matmul_state *x, tw_area area);

/* Starts a slice's work, and takes it to one matrix of the batch. */
TW_PRIVATE void tw_start_matmul(tw_matmul_state *x, const tw_job *job);
TW_PRIVATE void tw_select_matrices(tw_matmul_state *x, size_t index);

/* Runs the block's last pass over K, which writes out. */
TW_PRIVATE void tw_finish_area(tw_matmul_state *x, tw_area area);

#endif
