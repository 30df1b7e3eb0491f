/* A transpose is a copy between two layouts of one shape, whose densest dimensions differ. */
#include "move.h"
#include "plans.h"

/* A last block takes in a remainder of under half a block, so that the kernel is not left with a sliver. */
static size_t next_side(size_t left, size_t side)
{
    return left < side + side / 2 ? left : side;
}

static void transpose_window(const tw_job *job, size_t matrix, tw_window window)
{
    const tw_transpose_plan *plan = (const tw_transpose_plan *)job->plan;
    const tw_view a = tw_nest_matrix(&plan->nest, TW_MOVED_A, job->operands->a, matrix);
    const tw_view out = tw_nest_matrix(&plan->nest, TW_MOVED_OUT, job->operands->out, matrix);
    for (size_t i = window.i, rows; i < window.i + window.rows; i += rows) {
        rows = next_side(window.i + window.rows - i, plan->block_side);
        for (size_t j = window.j, cols; j < window.j + window.cols; j += cols) {
            cols = next_side(window.j + window.cols - j, plan->block_side);
            tw_copy(&plan->movers, tw_view_at(out, i, j), tw_view_at(a, i, j), rows, cols);
        }
    }
}

static void run_transpose(const tw_job *job)
{
    tw_visit_slice(job, &((const tw_transpose_plan *)job->plan)->grid, transpose_window);
}

static bool transposer_fits(const tw_kernel *kernel, const void *plan)
{
    return tw_types[kernel->type].size == ((const tw_transpose_plan *)plan)->movers.element;
}

static bool transposer_suits(const tw_kernel *kernel, const void *plan)
{
    const size_t *shape = ((const tw_transpose_plan *)plan)->nest.shape;
    return kernel->rows <= shape[TW_COL] && kernel->cols <= shape[TW_ROW];
}

static void bring_densest_to_rows(tw_nest *nest)
{
    for (size_t d = 0; d < TW_ROW; d++)
        if (nest->shape[d] > 1 &&
            tw_magnitude(nest->stride[TW_MOVED_A][d]) < tw_magnitude(nest->stride[TW_MOVED_A][TW_ROW]))
            tw_swap_dimensions(nest, d, TW_ROW);
}

static void block_transpose(tw_transpose_plan *plan)
{
    const tw_kernel *tile = plan->head.kernel;
    plan->block_side = tw_max(TW_TRANSPOSE_BLOCK_BYTES / plan->movers.element, 2 * tw_max(tile->rows, tile->cols));
    plan->grid = (tw_grid){tw_batch_count(plan->nest.shape), plan->nest.shape[TW_ROW], plan->nest.shape[TW_COL],
                           TW_CACHE_LINE, TW_CACHE_LINE};
}

tw_status tw_transpose_init(tw_plan *storage, const tw_transpose_desc *given, tw_error *error)
{
    static const tw_op op = {"transpose", tw_transpose_kernels, NULL, run_transpose, NULL, NULL};
    const tw_report report = {op.name, error};
    tw_transpose_plan *plan = (tw_transpose_plan *)storage;
    tw_transpose_desc desc;
    tw_layout a, out;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_FORM(tw_transpose_desc, out, 0), given, &desc));
    TW_TRY(tw_read_moved(&report, &desc.a, &desc.out, &a, &out));
    TW_TRY(tw_check_same_size(&report, &out, TW_ROW, &a, TW_COL, "C"));
    TW_TRY(tw_check_same_size(&report, &out, TW_COL, &a, TW_ROW, "R"));
    a = tw_transposed(a);
    plan->nest = tw_nest_of((const tw_layout *const[]){&out, &a}, 2);
    bring_densest_to_rows(&plan->nest);
    plan->movers = (tw_movers){.element = a.element};
    TW_TRY(tw_choose_kernel(&report, &plan->head, &desc, &(tw_need){transposer_fits, transposer_suits, plan, a.type}));
    plan->movers.transpose = (const tw_move_kernel *)plan->head.kernel;
    block_transpose(plan);
    tw_add_input(&plan->head, tw_footprint_of(&a, TW_FIELD(a), &out, false));
    tw_seal_plan(&plan->head, &out);
    return tw_find_order(&report, &plan->head, &desc, &desc.out);
}
