/* Gives the matrix unit its jobs. To the loops of ops/matmul/run.c, the unit is a macro-kernel. */
#include "blocking.h"

static size_t vector_bytes_of(const tw_matmul_kernel *kernel)
{
    return (size_t)kernel->kernel.cols * kernel->a_size;
}

static const tw_mma *unit_of(const tw_matmul_kernel *kernel)
{
    return (const tw_mma *)kernel->matrix_unit;
}

/* What the scratch holds:
 *
 *     if the unit shifts          the tiles of the bias
 *     otherwise, for bytes        a panel of accumulators, unless the block keeps its own
 *     and for s16 and s32         the parts of that panel, and then the same */
static size_t bytes_of_parts(const tw_matmul_kernel *kernel, size_t accs)
{
    return kernel->a_size != 1 ? TW_MMA_PARTS * accs * kernel->a_size : 0;
}

TW_PRIVATE void tw_block_on_mma(tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    tw_blocking *blocking = &plan->blocking;
    *blocking = tw_mma_blocking(plan, vector_bytes_of(kernel));
    const size_t accs = tw_min(tw_size_product(blocking->ma, blocking->nc), TW_MMA_ACC_BYTES / kernel->acc_size);
    size_t bytes = bytes_of_parts(kernel, accs) + (blocking->keeps_acc ? 0 : accs * kernel->acc_size);
    if (blocking->shifts_in_unit)
        bytes = plan->gemm.has_bias ? tw_mma_bias_bytes(blocking->nc, kernel->kernel.cols, vector_bytes_of(kernel)) : 0;
    blocking->scratch_at = tw_reserve(&plan->head, bytes);
}

/* The product of an area of the block, with no output stage. */
static tw_mma_job job_of(const tw_matmul_kernel *kernel, const tw_block *block, tw_area area)
{
    const ptrdiff_t element = kernel->a_size, side = kernel->kernel.cols, b_col = block->for_matrix_unit.b_col;
    const ptrdiff_t b_panel = (b_col != 0 ? side * b_col : block->b_panel) * element;
    return (tw_mma_job){
        .m = area.rows,
        .n = area.cols,
        .k = block->k,
        .a = (const char *)block->a + tw_offset(area.i, block->a_row * element),
        .b = (const char *)block->b + tw_offset(area.j / (size_t)side, b_panel),
        .a_row = area.rows > 1 ? block->a_row * element : 0,
        .b_row = (b_col != 0 ? b_col : block->b_step) * element,
        .b_panel = area.cols > (size_t)side ? b_panel : 0,
        .a_repeats = block->a_step == 0,
        .a_is_unsigned = block->for_matrix_unit.a_is_unsigned,
        .b_is_unsigned = block->for_matrix_unit.b_is_unsigned,
        .b_is_transposed = b_col != 0,
        .stage.rounding = TW_ROUND_NONE,
    };
}

static void finish_in_one_job(const tw_matmul_kernel *kernel, const tw_block *block, tw_mma_job job)
{
    const tw_epilogue *epilogue = &block->epilogue;
    job.stage = epilogue->constants->stage;
    job.c = epilogue->c;
    job.c_row = epilogue->c_row * kernel->a_size;
    job.bias = epilogue->bias;
    job.multipliers = epilogue->multipliers;
    job.shifts = epilogue->shifts;
    job.out = epilogue->out;
    job.out_row = job.m > 1 ? epilogue->out_row * kernel->a_size : (ptrdiff_t)vector_bytes_of(kernel);
    job.out_is_unsigned = block->for_matrix_unit.out_is_unsigned;
    const bool fits = block->for_matrix_unit.shifts_in_unit &&
                      (job.bias == NULL || unit_of(kernel)->lay_out_bias(&job, block->for_matrix_unit.scratch));
    (fits ? unit_of(kernel)->narrow : unit_of(kernel)->wide)(&job);
}

/* Only for bytes is the unit known to write out whole accumulators. Wider types run once for each part of them. */
static void accumulate(const tw_matmul_kernel *kernel, const tw_block *block, tw_mma_job job, char *acc, size_t acc_row)
{
    const size_t size = kernel->a_size, count = job.m * acc_row;
    job.adds = block->loads_partial;
    if (job.k == 0) {
        for (size_t r = 0; r < job.m && !job.adds; r++)
            memset(acc + r * acc_row * kernel->acc_size, 0, job.n * kernel->acc_size);
    } else if (size == 1) {
        job.out = acc;
        job.out_row = (ptrdiff_t)(acc_row * kernel->acc_size);
        unit_of(kernel)->wide(&job);
    } else {
        job.out_row = (ptrdiff_t)(acc_row * size);
        job.wraps = true;
        for (size_t part = 0; part < TW_MMA_PARTS; part++) {
            job.out = (char *)block->for_matrix_unit.scratch + part * count * size;
            job.stage.shift = (int32_t)(8 * size * part);
            unit_of(kernel)->narrow(&job);
        }
        unit_of(kernel)->join(block->for_matrix_unit.scratch, count, acc, job.adds);
    }
}

static void finish_by_panels(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, size_t cols)
{
    const tw_area panel = tw_mma_acc_panel(rows, cols, kernel->kernel.cols, kernel->a_size);
    char *const acc = (char *)block->for_matrix_unit.scratch + bytes_of_parts(kernel, panel.rows * panel.cols);
    for (tw_area area = {0}; area.i < rows; area.i += area.rows) {
        area.rows = tw_min(panel.rows, rows - area.i);
        for (area.j = 0; area.j < cols; area.j += area.cols) {
            area.cols = tw_min(panel.cols, cols - area.j);
            const size_t acc_row = tw_round_up(area.cols, kernel->kernel.cols);
            accumulate(kernel, block, job_of(kernel, block, area), acc, acc_row);
            block->epilogue.store(&block->epilogue, acc, acc_row, area.i, area.j, area.rows, area.cols);
        }
    }
}

TW_PRIVATE void tw_macro_kernel_on_mma(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, size_t cols)
{
    const tw_mma_job whole = job_of(kernel, block, (tw_area){0, rows, 0, cols});
    if (block->loads_partial || block->stores_partial) {
        accumulate(kernel, block, whole, block->acc, block->acc_row);
        if (!block->stores_partial)
            block->epilogue.store(&block->epilogue, block->acc, block->acc_row, 0, 0, rows, cols);
    } else if (block->for_matrix_unit.shifts_in_unit || block->epilogue.is_inline) {
        finish_in_one_job(kernel, block, whole);
    } else {
        finish_by_panels(kernel, block, rows, cols);
    }
}
