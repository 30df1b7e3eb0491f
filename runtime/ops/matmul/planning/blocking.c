/* Decides how a matmul moves through the caches, and what it needs of the workspace.
 *
 * A kc x nc block of B stays in L2, while micro-panels of mr rows of A pass through L1 and meet each of its panels in
 * turn. The microkernels read A's own rows, so a row-major matmul packs only B. Every block of B meets the same mc rows
 * before the next rows start, so that those come from memory once. */
#include "ops/matmul/matmul.h"

enum {
    TW_WIDEST_BLOCK = 4096,          /* columns; it bounds the staged rows of c and out */
    TW_ACC_BYTES = 1 << 20,          /* of partial accumulators that wait for the next block of K */
    TW_STAGED_BYTES = 128 << 10,     /* of rows of c, or of out, that pass through the workspace together */
    TW_STORED_BYTES = 32 << 10,      /* of accumulators that wait for the epilogue, or two micro-panels if more */
    TW_PARTIAL_ACC_BYTES = 16 << 10, /* of accumulators that stay in L1 between passes over a B in place */
    TW_SHORT_ROWS_BYTES = 8 << 10,   /* of A, that are taken at once if their rows are short */
    TW_DENSE_ROW_BYTES = 512,        /* shorter rows of A have no padding in the workspace */
    TW_GATHERED_BYTES = 16 << 10,    /* of the factors of dot products */
    TW_HELD_ROWS = 288,              /* of A, that stay in cache from one block of B to the next */
    TW_REPACKED_ROWS = 768,          /* of A, in an mc block for which B is packed again */
};

TW_PRIVATE size_t tw_even_block(size_t count, size_t limit, size_t multiple)
{
    if (count <= limit)
        return tw_round_up(tw_max(count, 1), multiple);
    limit = tw_max(limit / multiple, 1) * multiple;
    return tw_round_up(tw_divide_up(count, tw_divide_up(count, limit)), multiple);
}

/* Limits mc. Floats stall on an A that has left the caches, but integers gain nothing from a limit. B is read again for
 * each mc block, and if it is packed again too, that takes more rows to repay. */
static size_t most_rows(const tw_matmul_plan *plan, const tw_blocking *blocking)
{
    if (tw_multiplies_integers(plan) || blocking->nc >= plan->gemm.n)
        return SIZE_MAX;
    return blocking->b_strategy == TW_B_PREPACKED ? TW_HELD_ROWS
           : blocking->b_strategy == TW_B_PACKED  ? TW_REPACKED_ROWS
                                                  : SIZE_MAX;
}

static void choose_blocks(const tw_matmul_plan *plan, tw_blocking *blocking)
{
    const size_t m = plan->gemm.m, n = plan->gemm.n, k = plan->gemm.k;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const size_t mr = kernel->kernel.rows, nr = kernel->kernel.cols, acc_size = kernel->acc_size;
    size_t depth = kernel->kc, width = TW_WIDEST_BLOCK;

    if (tw_streams_b(plan, blocking->b_strategy))
        depth = TW_STREAM_ROWS;
    else if (blocking->b_strategy == TW_B_PREPACKED && m <= mr)
        depth *= TW_PANELS_AT_ONCE; /* B is read once, and is best read in order */
    const size_t granule = tw_max(TW_STREAM_ROWS, kernel->depth);
    const size_t gathered = (blocking->gather_a ? m : 0) + (blocking->gather_b ? n : 0);
    blocking->kc = TW_IS_SMALL || blocking->b_strategy != TW_B_GEMV_DOT ? tw_even_block(k, depth, granule)
                   : gathered != 0 ? tw_even_block(k, TW_GATHERED_BYTES / plan->gemm.element / gathered, TW_CACHE_LINE)
                                   : k;
    if (blocking->b_strategy != TW_B_GEMV_AXPY && (blocking->b_strategy != TW_B_PREPACKED || m > mr))
        width = tw_min(width, kernel->b_bytes / plan->gemm.element / blocking->kc);
    if (blocking->b_strategy == TW_B_IN_PLACE)
        width = tw_min(width, TW_PARTIAL_ACC_BYTES / acc_size / tw_min(m, 2 * mr));
    blocking->nc = tw_even_block(n, width, nr);

    blocking->shifts_edge = blocking->b_strategy == TW_B_IN_PLACE && n % kernel->lanes != 0;
    blocking->keeps_acc = blocking->kc < k || blocking->shifts_edge || blocking->b_strategy >= TW_B_GEMV_DOT;
    const size_t acc_rows = blocking->keeps_acc ? TW_ACC_BYTES / acc_size / blocking->nc : SIZE_MAX;
    const size_t height = tw_min(acc_rows, most_rows(plan, blocking));
    blocking->mc = height == SIZE_MAX ? m : tw_even_block(m, height, mr);
    const size_t panels =
        tw_stores_by_block(plan) ? tw_max(TW_STORED_BYTES / acc_size / blocking->nc / mr, 2) : SIZE_MAX;
    const size_t at_once =
        tw_max(TW_SHORT_ROWS_BYTES / kernel->a_size / tw_max(blocking->kc, 1) / mr / TW_PANELS_AT_ONCE, 1) *
        TW_PANELS_AT_ONCE;
    const bool stages_rows = blocking->gather_c || blocking->scatter_out;
    blocking->ma = tw_max(tw_min(m, tw_min(panels, TW_IS_SMALL || stages_rows ? TW_PANELS_AT_ONCE : at_once) * mr), 1);
    if (stages_rows || tw_stores_by_block(plan))
        blocking->nc = tw_even_block(n, tw_min(blocking->nc, TW_STAGED_BYTES / acc_size / blocking->ma), nr);
}

static void block_for_microkernels(tw_matmul_plan *plan, tw_b_strategy strategy)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const size_t element = plan->gemm.element;
    tw_blocking *blocking = &plan->blocking;

    *blocking = (tw_blocking){.b_strategy = strategy};
    blocking->gather_a =
        plan->gemm.k > 1 && plan->gemm.a.col != (ptrdiff_t)element && (kernel->widens || strategy != TW_B_IN_PLACE);
    blocking->widens_a = kernel->widens && strategy != TW_B_GEMV_DOT &&
                         (kernel->a_size != element || plan->bytes.a_flip != 0 || plan->gemm.k % kernel->depth != 0);
    blocking->gather_b = !TW_IS_SMALL && strategy == TW_B_GEMV_DOT &&
                         (plan->gemm.is_packed ? plan->gemm.n > 1 : plan->gemm.b.row != (ptrdiff_t)element);
    blocking->gather_bias = tw_gathers_bias(plan);
    blocking->requantises_inline = tw_may_requantise_inline(plan);
    blocking->gather_c = tw_gathers_c(plan);
    blocking->scatter_out = tw_scatters_out(plan);
    choose_blocks(plan, blocking);
}

TW_PRIVATE void tw_block_matmul(tw_matmul_plan *plan, tw_b_strategy strategy)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    tw_blocking *blocking = &plan->blocking;
    plan->head.slice_workspace = 0;
    if (tw_has_matrix_unit(kernel))
        kernel->matrix_unit->block(plan);
    else
        block_for_microkernels(plan, strategy);
    if (tw_has_windows(plan)) {
        blocking->gather_a = false;
        blocking->widens_a = true;
    }

    const size_t element = plan->gemm.element, out_size = plan->gemm.out_size, acc_size = kernel->acc_size;
    const size_t nc = blocking->nc, kc = blocking->kc, ma = blocking->ma;
    const size_t live_rows = blocking->keeps_acc ? tw_min(blocking->mc, plan->gemm.m) : ma;
    const size_t summed_rows = tw_sums_rows(plan) ? live_rows : 0;
    const size_t packed_cols = blocking->b_strategy == TW_B_PACKED ? nc : 0;
    const bool has_acc = blocking->keeps_acc || tw_stores_by_block(plan);

    /* An odd number of cache lines keeps the rows of a micro-panel out of each other's cache sets. */
    const size_t spare = tw_has_windows(plan) ? tw_vector_bytes(kernel) + TW_LARGEST_GROUP : 0; /* see windows.c */
    blocking->a_row = (tw_divide_up(kc * kernel->a_size + spare, TW_CACHE_LINE) | 1) * TW_CACHE_LINE / kernel->a_size;
    if (!TW_IS_SMALL && spare == 0 && !tw_has_matrix_unit(kernel) &&
        plan->gemm.k <= tw_min(kc, TW_DENSE_ROW_BYTES / kernel->a_size))
        blocking->a_row = tw_has_zero_padding(plan) ? plan->gemm.k : tw_round_up(plan->gemm.k, kernel->depth);
    const size_t b_elements = blocking->gather_b ? plan->gemm.n * blocking->a_row : kc * packed_cols;
    const bool pads_channels =
        blocking->requantises_inline && tw_stores_by_block(plan) && plan->gemm.epilogue.stage.has_shifts;
    blocking->b_at = tw_reserve(&plan->head, b_elements * element);
    blocking->channels_at = tw_reserve(&plan->head, pads_channels ? 2 * tw_padded_channel_bytes(plan) : 0);
    blocking->gathered_a_at = tw_reserve(&plan->head, blocking->gather_a ? ma * blocking->a_row * element : 0);
    blocking->widened_a_at =
        tw_reserve(&plan->head, blocking->widens_a ? (ma * blocking->a_row + kernel->depth) * kernel->a_size : 0);
    blocking->acc_at = tw_reserve(&plan->head, has_acc ? live_rows * nc * acc_size : 0);
    blocking->paired_a_at =
        tw_reserve(&plan->head, kernel->paired && !tw_is_gemv(plan) ? (ma + 1) * blocking->a_row : 0);
    blocking->row_sums_at = tw_reserve(&plan->head, summed_rows * kernel->lanes * acc_size);
    blocking->bias_at = tw_reserve(&plan->head, blocking->gather_bias ? nc * plan->gemm.bias_size : 0);
    if (tw_dequantises(plan) && tw_gathers_float_bias(&plan->gemm))
        blocking->float_bias_at = tw_reserve(&plan->head, nc * out_size);
    blocking->c_at = tw_reserve(&plan->head, blocking->gather_c ? ma * nc * out_size : 0);
    blocking->out_at = tw_reserve(&plan->head, blocking->scatter_out ? ma * nc * out_size : 0);
}
