/* A transpose is a copy between two layouts of one shape, whose densest dimensions differ. */
#include "ops/layout/plans.h"

enum {
    TW_MOST_STREAMS = 16, /* planes that the hardware follows side by side, so that a thin matrix needs no blocking */
    TW_THIN_BLOCK = 8192, /* pixels; a copy by elements goes over them once for each channel */
    TW_ALIASING_STRIDE = 2048, /* rows that lie a multiple of this apart fall in one or two sets of L1 */
    TW_CACHED_BYTES = 4 << 20  /* a larger out is taken to lie in memory */
};

/* A last block takes in a remainder of under half a block, so that the kernel is not left with a sliver. */
static size_t next_side(size_t left, size_t side)
{
    return left < side + side / 2 ? left : side;
}

static void transpose_area(const tw_job *job, size_t matrix, tw_area area)
{
    const tw_transpose_plan *plan = (const tw_transpose_plan *)job->plan;
    const tw_view a = tw_nest_matrix(&plan->problem.nest, TW_NEST_A, job->operands->a, matrix);
    const tw_view out = tw_nest_matrix(&plan->problem.nest, TW_NEST_OUT, job->operands->out, matrix);
    for (size_t i = area.i, rows; i < area.i + area.rows; i += rows) {
        rows = next_side(area.i + area.rows - i, plan->block_side);
        for (size_t j = area.j, cols; j < area.j + area.cols; j += cols) {
            cols = next_side(area.j + area.cols - j, plan->block_side);
            tw_copy(&plan->copiers, tw_view_at(out, i, j), tw_view_at(a, i, j), rows, cols);
        }
    }
}

static void prefetch_rows(tw_view x, size_t first, size_t end, size_t cols)
{
    for (size_t r = first; r < end; r++)
        for (size_t at = 0; at < cols * (size_t)x.col; at += TW_CACHE_LINE)
            TW_PREFETCH(2, tw_view_at(x, r, 0).data, at); /* NOLINT(performance-no-int-to-ptr) */
}

/* The block at (i, j), which is empty past the area's last row. The last each way takes in the remainder. */
static tw_area streamed_block(const tw_transpose_plan *plan, tw_area area, size_t i, size_t j)
{
    const size_t rows = area.i + area.rows - i, cols = area.j + area.cols - j;
    const size_t width = tw_max(tw_min((size_t)2 * TW_CACHE_LINE / plan->problem.element, 64), plan->head.kernel->rows);
    return (tw_area){i, next_side(rows, plan->block_side), j, cols < 2 * width ? cols : width};
}

/* No hardware prefetcher follows so many short rows from memory. So the blocks are narrow, and each part of one is
 * preceded by prefetches for its share of the next: few enough to be in flight together, and in the order of memory. */
static void stream_area(const tw_job *job, size_t matrix, tw_area area)
{
    const tw_transpose_plan *plan = (const tw_transpose_plan *)job->plan;
    const tw_view a = tw_nest_matrix(&plan->problem.nest, TW_NEST_A, job->operands->a, matrix);
    const tw_view out = tw_nest_matrix(&plan->problem.nest, TW_NEST_OUT, job->operands->out, matrix);
    const size_t part = tw_max(TW_CACHE_LINE / plan->problem.element, plan->head.kernel->cols);
    for (tw_area x = streamed_block(plan, area, area.i, area.j), next; x.rows != 0; x = next) {
        next = x.j + x.cols < area.j + area.cols ? streamed_block(plan, area, x.i, x.j + x.cols)
                                                 : streamed_block(plan, area, x.i + x.rows, area.j);
        const size_t parts = tw_max(x.rows / part, 1);
        const size_t out_share = tw_divide_up(next.rows, parts), a_share = tw_divide_up(next.cols, parts);
        for (size_t b = 0; b < parts; b++) {
            if (next.rows != 0) {
                prefetch_rows(tw_flipped(tw_view_at(a, next.i, next.j)), b * a_share,
                              tw_min((b + 1) * a_share, next.cols), next.rows);
                prefetch_rows(tw_view_at(out, next.i, next.j), b * out_share, tw_min((b + 1) * out_share, next.rows),
                              next.cols);
            }
            tw_copy(&plan->copiers, tw_view_at(out, x.i + b * part, x.j), tw_view_at(a, x.i + b * part, x.j),
                    b + 1 < parts ? part : x.rows - b * part, x.cols);
        }
    }
}

static void run_transpose(const tw_job *job)
{
    const tw_transpose_plan *plan = (const tw_transpose_plan *)job->plan;
    tw_visit_slice(job, &plan->grid, plan->is_streamed ? stream_area : transpose_area);
}

static bool transposer_fits(const tw_kernel *kernel, const void *plan)
{
    return tw_types[kernel->type].size == ((const tw_transpose_plan *)plan)->problem.element;
}

static bool transposer_suits(const tw_kernel *kernel, const void *plan)
{
    const tw_nest *nest = &((const tw_transpose_plan *)plan)->problem.nest;
    const bool sets_alias = nest->stride[TW_NEST_OUT][TW_ROW] % TW_ALIASING_STRIDE == 0;
    const tw_layout_kernel *x = (const tw_layout_kernel *)kernel;
    if (kernel->rows <= nest->shape[TW_COL] && kernel->cols <= nest->shape[TW_ROW])
        return sets_alias || !x->is_for_set_aliasing;
    return !x->is_for_set_aliasing &&
           tw_thin_kernel_for(x, tw_types[kernel->type].size, nest->stride[TW_NEST_A][TW_COL],
                              nest->stride[TW_NEST_OUT][TW_ROW], nest->shape[TW_COL], nest->shape[TW_ROW]) != NULL;
}

static void bring_densest_to_rows(tw_nest *nest)
{
    for (size_t d = 0; d < TW_ROW; d++)
        if (nest->shape[d] > 1 &&
            tw_magnitude(nest->stride[TW_NEST_A][d]) < tw_magnitude(nest->stride[TW_NEST_A][TW_ROW]))
            tw_swap_dimensions(nest, d, TW_ROW);
}

/* The rows of a thin matrix lie close together, and the hardware follows them. A band of wide elements has few enough
 * rows for that too, and loses by prefetching. A C7x has no prefetch. */
static bool is_worth_streaming(const tw_transpose_plan *plan)
{
    const tw_nest *nest = &plan->problem.nest;
    const size_t element = plan->problem.element, rows = nest->shape[TW_ROW], cols = nest->shape[TW_COL];
    return plan->head.kernel->isa != TW_ISA_C7X && element < sizeof(float) &&
           nest->stride[TW_NEST_A][TW_ROW] == (ptrdiff_t)element &&
           nest->stride[TW_NEST_OUT][TW_COL] == (ptrdiff_t)element && tw_min(rows, cols) >= plan->block_side &&
           tw_size_product(rows, cols) > TW_CACHED_BYTES / element;
}

static void block_transpose(tw_transpose_plan *plan)
{
    const tw_kernel *kernel = plan->head.kernel;
    plan->block_side = tw_max(TW_TRANSPOSE_BLOCK_BYTES / plan->problem.element, 2 * tw_max(kernel->rows, kernel->cols));
    plan->is_streamed = is_worth_streaming(plan);
    const size_t *shape = plan->problem.nest.shape;
    if (tw_min(shape[TW_ROW], shape[TW_COL]) <= TW_MOST_STREAMS)
        plan->block_side = TW_THIN_BLOCK;
    plan->grid = (tw_grid){tw_batch_count(shape), shape[TW_ROW], shape[TW_COL], TW_CACHE_LINE, TW_CACHE_LINE};
}

tw_status tw_transpose_init(tw_plan *storage, const tw_transpose_desc *given, tw_error *error)
{
    static const tw_op op = {
        "transpose",         TW_OP_TRANSPOSE, tw_transpose_kernels, TW_TRANSPOSE_PLAN, sizeof(tw_transpose_problem),
        .run = run_transpose};
    const tw_report report = {op.name, error};
    tw_transpose_plan *plan = (tw_transpose_plan *)storage;
    tw_transpose_desc desc;
    tw_layout a, out;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_transpose_desc, out, 0), given, &desc));
    TW_TRY(tw_read_layout_operands(&report, &desc.a, &desc.out, &a, &out));
    TW_TRY(tw_check_same_size(&report, &out, TW_ROW, &a, TW_COL, "C"));
    TW_TRY(tw_check_same_size(&report, &out, TW_COL, &a, TW_ROW, "R"));
    a = tw_transposed(a);
    plan->problem.nest = tw_nest_of((const tw_layout *const[]){&out, &a}, 2);
    bring_densest_to_rows(&plan->problem.nest);
    plan->problem.element = a.element;
    TW_TRY(tw_choose_kernel(&report, &plan->head, &desc, &(tw_need){transposer_fits, transposer_suits, plan, a.type}));
    plan->copiers = (tw_copiers){.element = a.element, .transpose = (const tw_layout_kernel *)plan->head.kernel};
    block_transpose(plan);
    tw_add_input(&plan->head, tw_footprint_of(&a, TW_FIELD(a), &out, false));
    tw_seal_plan(&plan->head, &out);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
