/* Packs one cache block of A, of B and of the per-channel parameters, as the microkernels read them. */
#include "windows.h"

/* A single micro-panel of A reads packed weights once and in order. Several take long enough to fetch the next block
 * meanwhile, which is further down the same panels, or else at the top of the next ones, if there are any. */
static size_t bytes_to_prefetch_ahead(const tw_matmul_state *x, tw_area area)
{
    const size_t nr = x->kernel->kernel.cols, row_bytes = nr * (size_t)x->element;
    if (x->plan->gemm.m <= x->kernel->kernel.rows)
        return TW_STREAM_AHEAD_BYTES;
    if (x->block.stores_partial)
        return x->depth * row_bytes;
    return area.j + area.cols < x->plan->gemm.n ? area.cols / nr * x->plan->weights.panel_bytes - x->p * row_bytes : 0;
}

TW_PRIVATE void tw_pack_block_of_b(tw_matmul_state *x, tw_area area)
{
    const tw_b_strategy strategy = x->plan->blocking.b_strategy;
    const size_t nr = x->kernel->kernel.cols;
    tw_block *block = &x->block;

    block->b_step = (ptrdiff_t)(nr * x->kernel->depth);
    if (strategy == TW_B_PREPACKED) {
        const tw_weights *weights = &x->plan->weights;
        const size_t width = weights->layout.packer.nr;
        block->b = x->b.data + area.j / nr * weights->panel_bytes + tw_offset(x->p * width, x->element);
        block->b_step = (ptrdiff_t)(width * x->kernel->depth);
        block->b_panel = tw_elements((ptrdiff_t)weights->panel_bytes, x->element);
        block->next_b = bytes_to_prefetch_ahead(x, area);
    } else if (strategy == TW_B_IN_PLACE) {
        block->b = tw_view_at(x->b, x->p, area.j).data;
        block->b_step = tw_elements(x->b.row, x->element);
        block->b_panel = (ptrdiff_t)nr;
        block->for_matrix_unit.b_col = x->b.col != x->element ? tw_elements(x->b.col, x->element) : 0;
    } else {
        char *panels = x->workspace + x->plan->blocking.b_at;
        block->b = panels;
        block->b_panel = tw_offset(block->k, block->b_step);
        tw_pack_b(&x->kernel->packer, panels, (size_t)(block->b_panel * x->element), tw_view_at(x->b, x->p, area.j),
                  x->depth, area.cols, x->plan->bytes.flips_b);
    }
}

/* Each two rows become one that alternates their groups. An odd last row pairs with zeros. */
static void pair_rows(tw_matmul_state *x, size_t rows)
{
    tw_block *block = &x->block;
    const ptrdiff_t group = x->kernel->depth, a_row = (ptrdiff_t)x->plan->blocking.a_row;
    const tw_view pairs = {x->workspace + x->plan->blocking.paired_a_at, 2 * a_row, group};
    tw_pack_panels(&(tw_copiers){.element = (size_t)group, .interleave = x->kernel->interleave}, pairs, 2,
                   tw_view_of(block->a, group, block->a_row), block->k, rows);
    block->a = pairs.data;
    block->a_row = a_row;
    block->a_step = 2 * group;
}

static void pack_rows_of_a(tw_matmul_state *x, tw_area area)
{
    const tw_blocking *blocking = &x->plan->blocking;
    const tw_matmul_kernel *kernel = x->kernel;
    tw_block *block = &x->block;
    tw_view a = tw_view_at(x->a, area.i, x->p);

    /* The microkernels prefetch the next micro-panel, or the next rows to be widened, as one run of bytes. If the rows
     * are far apart, that run is mostly not A, and a stride of 0 keeps it on the same few lines. */
    const bool is_dense = a.col == x->element && (size_t)a.row <= 2 * x->plan->gemm.k * (size_t)x->element;
    block->next_a_row = is_dense ? (uintptr_t)a.row : 0;
    block->next_a = (uintptr_t)a.data + (blocking->widens_a ? area.rows : kernel->kernel.rows) * block->next_a_row;
    if (blocking->gather_a) {
        const tw_view gathered = tw_staged(x, blocking->gathered_a_at, blocking->a_row, x->element);
        tw_copy(&kernel->packer.elements, gathered, a, area.rows, x->depth);
        a = gathered;
    }
    block->a = a.data;
    block->a_row = tw_elements(a.row, x->element);
    block->a_step = kernel->depth > 1 ? kernel->depth : tw_elements(a.col, x->element);
    if (blocking->widens_a) {
        const tw_view widened = tw_staged(x, blocking->widened_a_at, blocking->a_row, kernel->a_size);
        const size_t padding = block->k * kernel->depth - x->depth;
        for (size_t i = blocking->a_row == x->depth ? area.rows - 1 : 0; i < area.rows && padding != 0; i++)
            for (size_t at = 0; at < padding * kernel->a_size; at++)
                tw_view_at(widened, i, x->depth).data[at] = 0;
        tw_widen_rows(x->plan, kernel, a, x->workspace, area.rows, x->depth);
        block->a = widened.data;
        block->a_row = (ptrdiff_t)blocking->a_row;
        block->a_step = kernel->depth;
    }
}

TW_PRIVATE void tw_pack_block_of_a(tw_matmul_state *x, tw_area area)
{
    if (tw_has_windows(x->plan))
        tw_pack_windows(x, area);
    else
        pack_rows_of_a(x, area);
    if (tw_multiplies_bytes(x->plan) && x->kernel->paired)
        pair_rows(x, area.rows);
}

TW_PRIVATE void tw_select_channels(tw_matmul_state *x, tw_area area)
{
    const tw_matmul_plan *plan = x->plan;
    const tw_stage *stage = &plan->gemm.epilogue.stage;
    const tw_area channels = {.j = area.j + (tw_has_windows(plan) ? x->first_channel : 0), .cols = area.cols};
    if (tw_multiplies_integers(plan))
        tw_bind_channels(plan, x->operands, x->workspace, channels, &x->block.epilogue);
    if (tw_multiplies_bytes(plan) && stage->has_multipliers && !x->block.epilogue.is_inline) {
        int32_t least = INT32_MAX;
        const int32_t *const shifts = x->block.epilogue.shifts;
        for (size_t j = 0; j < area.cols; j++) /* NOLINTNEXTLINE(*.NullDereference): multipliers come with shifts */
            least = shifts[j] < least ? shifts[j] : least;
        x->constants = plan->gemm.epilogue;
        x->constants.stage.shifts_left = least < (stage->rounding == TW_ROUND_SINGLE);
        x->block.epilogue.constants = &x->constants;
    }
    if (!plan->gemm.has_bias && (!tw_multiplies_bytes(plan) || (TW_HAS_MATRIX_UNIT && plan->blocking.shifts_in_unit)))
        return;

    const tw_view gathered = plan->blocking.gather_bias ? tw_staged(x, plan->blocking.bias_at, 0, plan->gemm.bias_size)
                                                        : tw_view_at(x->bias, 0, area.j);
    if (plan->blocking.gather_bias && !tw_multiplies_bytes(plan))
        tw_copy(&(tw_copiers){.element = plan->gemm.bias_size}, gathered, tw_view_at(x->bias, 0, area.j), 1, area.cols);
    x->block.epilogue.bias = gathered.data;
}
