/* Gives the matrix unit its jobs. To the loops of ops/matmul/run.c, the unit is a macro-kernel. */
#include "blocking.h"

static size_t vector_bytes_of(const tw_matmul_kernel *kernel)
{
    return (size_t)kernel->kernel.cols * kernel->a_size;
}

TW_PRIVATE void tw_block_on_mma(tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    tw_blocking *blocking = &plan->blocking;
    *blocking = tw_mma_blocking(plan, vector_bytes_of(kernel));
    if (!blocking->is_one_call && !tw_multiplies_bytes(plan))
        blocking->scratch_at = tw_reserve(&plan->head, blocking->ma * blocking->nc * kernel->acc_size);
}

static tw_mma_job job_of(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, size_t cols)
{
    const ptrdiff_t element = kernel->a_size, b_col = block->for_matrix_unit.b_col;
    return (tw_mma_job){
        .m = rows,
        .n = cols,
        .k = block->k,
        .a = block->a,
        .b = block->b,
        .a_row = rows > 1 ? block->a_row * element : 0,
        .b_row = (b_col != 0 ? b_col : block->b_step) * element,
        .b_panel = b_col != 0 ? kernel->kernel.cols * b_col * element : block->b_panel * element,
        .a_repeats = block->a_step == 0,
        .a_is_unsigned = block->for_matrix_unit.a_is_unsigned,
        .b_is_unsigned = block->for_matrix_unit.b_is_unsigned,
        .b_is_transposed = b_col != 0,
    };
}

static void finish_in_unit(const tw_matmul_kernel *kernel, const tw_block *block, tw_mma_job job)
{
    const tw_stage *stage = &block->epilogue.constants->stage;
    job.c = block->epilogue.c;
    job.c_row = block->epilogue.c_row * kernel->a_size;
    job.out = block->epilogue.out;
    job.out_row = job.m > 1 ? block->epilogue.out_row * kernel->a_size : (ptrdiff_t)vector_bytes_of(kernel);
    job.out_is_unsigned = stage->max == UINT8_MAX;
    job.shift = (unsigned)stage->shift;
    job.overflow = stage->min == 0 ? TW_MMA_RECTIFY : TW_MMA_SATURATE;
    ((const tw_mma *)kernel->matrix_unit)->narrow(&job);
}

/* Only for bytes is the unit known to write out whole accumulators. Wider types run four times, a quarter each. */
static void accumulate_by_quarters(const tw_matmul_kernel *kernel, const tw_block *block, tw_mma_job job)
{
    char *const acc = job.out;
    const size_t size = kernel->a_size, row = block->acc_row, quarter = job.m * row;
    job.out_row = (ptrdiff_t)(row * size);
    job.overflow = TW_MMA_WRAP;
    for (size_t part = 0; part < 4; part++) {
        job.out = (char *)block->for_matrix_unit.scratch + part * quarter * size;
        job.shift = (unsigned)(8 * size * part);
        ((const tw_mma *)kernel->matrix_unit)->narrow(&job);
    }
    for (size_t r = 0; r < job.m; r++) {
        for (size_t at = r * row; at < r * row + job.n && size == sizeof(uint16_t); at++) {
            const uint16_t *x = (const uint16_t *)block->for_matrix_unit.scratch + at;
            const uint64_t sum =
                x[0] | (uint64_t)x[quarter] << 16 | (uint64_t)x[2 * quarter] << 32 | (uint64_t)x[3 * quarter] << 48;
            ((uint64_t *)acc)[at] = sum + (job.resumes ? ((uint64_t *)acc)[at] : 0);
        }
        for (size_t at = r * row; at < r * row + job.n && size == sizeof(uint32_t); at++) {
            const uint32_t *x = (const uint32_t *)block->for_matrix_unit.scratch + at;
            const tw_int128 before = job.resumes ? ((tw_int128 *)acc)[at] : (tw_int128){0, 0};
            const uint64_t low = before.low + (x[0] | (uint64_t)x[quarter] << 32);
            const int64_t high = (int64_t)(x[2 * quarter] | (uint64_t)x[3 * quarter] << 32);
            ((tw_int128 *)acc)[at] = (tw_int128){low, before.high + high + (low < before.low)};
        }
    }
}

/* Splits the job into calls that are each small enough for the streams' 32-bit counters. */
static void accumulate_on_unit(const tw_matmul_kernel *kernel, const tw_block *block, tw_mma_job whole)
{
    const size_t side = kernel->kernel.cols, element = kernel->a_size;
    const size_t tiles = tw_max(INT32_MAX / 2 / tw_max((size_t)whole.b_panel, 1), 1);
    for (size_t j = 0; j < whole.n; j += tiles * side) {
        for (size_t p = 0; p < whole.k; p += TW_MMA_DEPTH) {
            tw_mma_job job = whole;
            job.n = tw_min(whole.n - j, tiles * side);
            job.k = tw_min(whole.k - p, TW_MMA_DEPTH);
            job.a += job.a_repeats ? 0 : p * element;
            job.b +=
                tw_offset(j / side, job.b_panel) + tw_offset(p, job.b_is_transposed ? (ptrdiff_t)element : job.b_row);
            job.b_panel = job.n > side ? job.b_panel : 0;
            job.out = (char *)block->acc + j * kernel->acc_size;
            job.out_row = (ptrdiff_t)(block->acc_row * kernel->acc_size);
            job.resumes = block->loads_partial || p != 0;
            if (element == 1)
                ((const tw_mma *)kernel->matrix_unit)->wide(&job);
            else
                accumulate_by_quarters(kernel, block, job);
        }
    }
}

TW_PRIVATE void tw_macro_kernel_on_mma(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, size_t cols)
{
    if (block->epilogue.is_inline) {
        finish_in_unit(kernel, block, job_of(kernel, block, rows, cols));
        return;
    }
    for (size_t r = 0; r < rows && block->k == 0 && !block->loads_partial; r++)
        memset((char *)block->acc + r * block->acc_row * kernel->acc_size, 0, cols * kernel->acc_size);
    accumulate_on_unit(kernel, block, job_of(kernel, block, rows, cols));
    if (!block->stores_partial)
        block->epilogue.store(&block->epilogue, block->acc, block->acc_row, 0, 0, rows, cols);
}
