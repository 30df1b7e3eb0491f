/* The macro-kernel: it computes a cache block by calling microkernels, tile by tile. */
#include "matmul.h"

TW_PRIVATE const tw_microkernel *tw_sole_microkernel(const tw_matmul_kernel *kernel, size_t rows, size_t cols)
{
    const tw_micro_panels panels = tw_micro_panels_of(kernel, rows, cols);
    const size_t padded = tw_round_up(cols, kernel->lanes);
    const size_t height = panels.tall == rows    ? kernel->tall_rows
                          : panels.whole == rows ? kernel->kernel.rows
                          : panels.last == rows  ? rows
                                                 : 0;
    if (height == 0)
        return NULL;
    const tw_microkernel *ukernel = tw_microkernel_for(kernel, height);
    while (ukernel->cols > padded)
        ukernel++;
    return padded % ukernel->cols == 0 ? ukernel : NULL;
}

/* Computes an area in micro-panels of `height`: the widest tile as often as it fits, then narrower ones. A copy of
 * the area would stall, since its fields' stores cannot be forwarded to one wide load. */
static void run_micro_panels(const tw_matmul_kernel *kernel, const tw_block *block, size_t height, const tw_area *area)
{
    const tw_microkernel *ukernel = tw_microkernel_for(kernel, height);
    const size_t end = area->j + area->cols, padded = (end + kernel->lanes - 1) & ~(size_t)(kernel->lanes - 1);
    for (size_t j = area->j; j < end; ukernel++) {
        if (padded - j < ukernel->cols)
            continue;
        const size_t j_end = tw_min(padded - (padded - j) % ukernel->cols, end);
        tw_function_of(kernel, ukernel, block)(block, area->i, area->i + area->rows, j, j_end);
        j = j_end;
    }
}

static void run_columns(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, size_t j, size_t cols)
{
    const tw_micro_panels panels = tw_micro_panels_of(kernel, rows, cols);
    if (panels.tall != 0)
        run_micro_panels(kernel, block, kernel->tall_rows, &(tw_area){0, panels.tall, j, cols});
    if (panels.whole != 0)
        run_micro_panels(kernel, block, kernel->kernel.rows, &(tw_area){panels.tall, panels.whole, j, cols});
    if (panels.longer != 0)
        run_micro_panels(kernel, block, panels.longer, &(tw_area){panels.tall + panels.whole, panels.longer, j, cols});
    if (panels.last != 0)
        run_micro_panels(kernel, block, panels.last, &(tw_area){rows - panels.last, panels.last, j, cols});
}

TW_PRIVATE void tw_macro_kernel(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, size_t cols)
{
    if (tw_has_matrix_unit(kernel)) {
        kernel->matrix_unit->macro_kernel(kernel, block, rows, cols);
        return;
    }
    const size_t lone = tw_lone_columns(kernel, rows, cols);
    run_columns(kernel, block, rows, 0, cols - lone);
    if (lone != 0)
        run_columns(kernel, block, rows, cols - lone, lone);
}

TW_PRIVATE void tw_unpadded_macro_kernel(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows,
                                         size_t cols)
{
    const size_t lanes = kernel->lanes, rest = cols & (lanes - 1), whole = cols - rest;
    tw_macro_kernel(kernel, block, rows, whole);
    if (rest == 0)
        return;

    /* The last tile is shifted left to end where B does. It stores its accumulators, and only new lanes reach out. */
    const size_t element = tw_types[kernel->kernel.type].size, acc_size = kernel->acc_size;
    tw_block edge = *block;
    edge.b = (const char *)block->b + ((ptrdiff_t)cols - (ptrdiff_t)lanes) * (ptrdiff_t)element;
    edge.acc = (char *)block->acc + whole * acc_size;
    edge.stores_partial = true;
    tw_macro_kernel(kernel, &edge, rows, lanes);
    if (!block->stores_partial)
        block->epilogue.store(&block->epilogue, (char *)edge.acc + (lanes - rest) * acc_size, block->acc_row, 0, whole,
                              rows, rest);
}
