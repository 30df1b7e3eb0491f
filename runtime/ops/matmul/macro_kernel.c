/* The macro-kernel: it computes a cache block by calling microkernels, tile by tile. */
#include "matmul.h"

/* The unrolled microkernel stands in for the general one of its shape, if A and B are laid out for it. */
TW_INLINE tw_microkernel_fn *function_of(const tw_matmul_kernel *kernel, const tw_microkernel *ukernel,
                                         const tw_block *block)
{
    return ukernel->rows == kernel->kernel.rows && ukernel->cols == kernel->kernel.cols &&
                   block->a_step == kernel->depth << kernel->paired &&
                   block->b_step == (ptrdiff_t)kernel->kernel.cols * kernel->depth
               ? kernel->packed
               : ukernel->run;
}

TW_PRIVATE tw_microkernel_fn *tw_sole_microkernel(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows,
                                                  size_t cols)
{
    const tw_micro_panels panels = tw_micro_panels_of(kernel, rows, cols);
    const size_t height = panels.tall == rows    ? kernel->tall_rows
                          : panels.whole == rows ? kernel->kernel.rows
                          : panels.last == rows  ? rows
                                                 : 0;
    const size_t padded = tw_round_up(cols, kernel->lanes);
    if (height == 0)
        return NULL;
    const tw_microkernel *ukernel = tw_microkernel_for(kernel, height);
    while (ukernel->cols > padded)
        ukernel++;
    return padded % ukernel->cols == 0 ? function_of(kernel, ukernel, block) : NULL;
}

/* Computes rows [i, i_end) in micro-panels of `height`: the widest tile as often as it fits, then narrower ones. */
static void run_micro_panels(const tw_matmul_kernel *kernel, const tw_block *block, size_t height, size_t i,
                             size_t i_end, size_t cols)
{
    const tw_microkernel *ukernel = tw_microkernel_for(kernel, height);
    const size_t padded = (cols + kernel->lanes - 1) & ~(size_t)(kernel->lanes - 1);
    for (size_t j = 0; j < cols; ukernel++) {
        if (padded - j < ukernel->cols)
            continue;
        const size_t j_end = tw_min(padded - (padded - j) % ukernel->cols, cols);
        function_of(kernel, ukernel, block)(block, i, i_end, j, j_end);
        j = j_end;
    }
}

TW_PRIVATE void tw_macro_kernel(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, size_t cols)
{
    if (kernel->matrix_unit != NULL) {
        kernel->matrix_unit->macro_kernel(kernel, block, rows, cols);
        return;
    }
    const tw_micro_panels panels = tw_micro_panels_of(kernel, rows, cols);
    if (panels.tall != 0)
        run_micro_panels(kernel, block, kernel->tall_rows, 0, panels.tall, cols);
    if (panels.whole != 0)
        run_micro_panels(kernel, block, kernel->kernel.rows, panels.tall, panels.tall + panels.whole, cols);
    if (panels.longer != 0)
        run_micro_panels(kernel, block, panels.longer, panels.tall + panels.whole, rows - panels.last, cols);
    if (panels.last != 0)
        run_micro_panels(kernel, block, panels.last, rows - panels.last, rows, cols);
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
