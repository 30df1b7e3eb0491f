/* The loops around the macro-kernel: slices, batches and cache blocks. planning/blocking.c explains their order. */
#include "outliers.h"

/* Fills the window's accumulators by dot products, leaving only the epilogue to the microkernels. */
static void gemv_by_dots(tw_matmul_state *x, tw_window window)
{
    const size_t k = x->plan->problem.k, acc_row = x->block.acc_row, acc_size = x->kernel->acc_size;
    const tw_view a = tw_view_at(x->a, window.i, 0), b = tw_view_at(x->b, 0, window.j);
    char *acc = x->block.acc;

    if (window.rows <= window.cols) {
        for (size_t i = 0; i < window.rows; i++)
            x->kernel->gemv_dot(tw_view_at(a, i, 0).data, b.data, tw_elements(b.col, x->element), window.cols, k,
                                acc + i * acc_row * acc_size, 1);
    } else {
        for (size_t j = 0; j < window.cols; j++)
            x->kernel->gemv_dot(tw_view_at(b, 0, j).data, a.data, tw_elements(a.row, x->element), window.rows, k,
                                acc + j * acc_size, acc_row);
    }
}

static void select_depth(tw_matmul_state *x, size_t p, size_t k)
{
    x->p = p;
    x->depth = tw_min(x->plan->blocking.kc, k - p);
    x->block.k = (size_t)tw_elements((ptrdiff_t)x->depth + x->kernel->depth - 1, x->kernel->depth);
}

static void gemv_by_axpy(tw_matmul_state *x, tw_window window)
{
    for (size_t p = 0; p < x->plan->problem.k; p += x->depth) {
        select_depth(x, p, x->plan->problem.k);
        tw_pack_block_of_a(x, window);
        x->kernel->gemv_axpy(x->block.a, tw_view_at(x->b, p, window.j).data, tw_elements(x->b.row, x->element),
                             x->depth, window.cols, x->block.acc);
    }
    select_depth(x, 0, 0);
}

/* Runs the block's last pass over K, which writes out. */
static void finish_window(tw_matmul_state *x, tw_window window)
{
    const tw_blocking *blocking = &x->plan->blocking;
    const tw_copiers *copiers = &x->plan->output->copiers;
    tw_block *block = &x->block;

    if (x->plan->problem.has_c) {
        tw_view c = tw_view_at(x->c, window.i, window.j);
        if (blocking->gather_c) {
            const tw_view gathered = tw_staged(x, blocking->c_at, blocking->nc, x->out_size);
            tw_copy(copiers, gathered, c, window.rows, window.cols);
            c = gathered;
        }
        block->epilogue.c = c.data;
        block->epilogue.c_row = tw_elements(c.row, x->out_size);
    }
    const tw_view out = tw_view_at(x->out, window.i, window.j);
    const tw_view target = blocking->scatter_out ? tw_staged(x, blocking->out_at, blocking->nc, x->out_size) : out;
    block->epilogue.out = target.data;
    block->epilogue.out_row = tw_elements(target.row, x->out_size);
    x->macro_kernel(x->kernel, block, window.rows, window.cols);
    if (tw_stores_by_block(x->plan)) {
        if (tw_runs_bounded(x->plan, x->operands))
            tw_add_outliers(x, window);
        block->epilogue.store(&block->epilogue, block->acc, block->acc_row, 0, 0, window.rows, window.cols);
    }
    if (blocking->scatter_out)
        tw_copy(copiers, out, target, window.rows, window.cols);
}

/* At most ma rows, which are `done` rows into the cache block, through one block of K. */
static void multiply_rows(tw_matmul_state *x, tw_window window, size_t done)
{
    const tw_blocking *blocking = &x->plan->blocking;
    const size_t acc_size = x->kernel->acc_size, acc_first = blocking->keeps_acc ? done : 0;
    tw_block *block = &x->block;

    block->acc = x->workspace + blocking->acc_at + acc_first * block->acc_row * acc_size;
    if (tw_is_gemv(x->plan)) {
        /* The microkernels load whole vectors of accumulators, and stale lanes could be slow subnormals. */
        memset(block->acc, 0, window.rows * block->acc_row * acc_size);
        (blocking->b_strategy == TW_B_GEMV_DOT ? gemv_by_dots : gemv_by_axpy)(x, window);
    } else if (x->depth != 0) {
        tw_pack_block_of_a(x, window);
    }
    if (tw_multiplies_bytes(x->plan) && block->epilogue.row_factor != 0) {
        void *row_sums = x->workspace + blocking->row_sums_at + acc_first * x->kernel->lanes * acc_size;
        tw_sum_rows(x->kernel, block, window.rows, row_sums);
        block->epilogue.row_sums = row_sums;
    }
    if (block->stores_partial)
        x->macro_kernel(x->kernel, block, window.rows, window.cols);
    else
        finish_window(x, window);
}

/* What tw_pack_weights would have done for the zero points. */
static void fold_zero_points(tw_matmul_state *x, tw_window window)
{
    void *terms = x->workspace + x->plan->blocking.bias_at;
    tw_sum_columns(x->plan, x->kernel, &x->block, window.cols, terms);
    if (x->block.stores_partial)
        return;
    const tw_view bias = x->plan->problem.has_bias ? tw_view_at(x->bias, 0, window.j) : x->bias;
    tw_fold_columns(x->plan, terms, x->plan->problem.has_bias ? &bias : NULL, window.cols);
}

/* At most mc x nc outputs, through the whole of K. */
static void multiply_block(tw_matmul_state *x, tw_window window)
{
    const tw_blocking *blocking = &x->plan->blocking;
    const bool is_gemv = tw_is_gemv(x->plan);
    const size_t k = is_gemv ? 0 : x->plan->problem.k;
    const size_t mr = x->kernel->matrix_unit == NULL ? x->kernel->kernel.rows : 0;

    size_t p = 0;
    do {
        select_depth(x, p, k);
        x->block.loads_partial = p != 0 || is_gemv;
        p += x->depth;
        x->block.stores_partial = p < k;
        if (k != 0)
            tw_pack_block_of_b(x, window);
        if (tw_multiplies_bytes(x->plan) && blocking->gather_bias)
            fold_zero_points(x, window);
        for (size_t done = 0, rows; done < window.rows; done += rows) {
            /* Never leave fewer than mr rows for last: the macro-kernel could not even out their heights. */
            const size_t left = window.rows - done;
            rows = left <= blocking->ma ? left : blocking->ma - (left < blocking->ma + mr ? mr : 0);
            multiply_rows(x, (tw_window){window.i + done, rows, window.j, window.cols}, done);
        }
    } while (p < k);
}

static void multiply_window(tw_matmul_state *x, tw_window whole)
{
    const tw_blocking *blocking = &x->plan->blocking;
    for (tw_window part = whole; part.i < whole.i + whole.rows; part.i += part.rows) {
        part.rows = tw_min(blocking->mc, whole.i + whole.rows - part.i);
        for (part.j = whole.j; part.j < whole.j + whole.cols; part.j += part.cols) {
            part.cols = tw_min(blocking->nc, whole.j + whole.cols - part.j);
            tw_select_channels(x, part);
            multiply_block(x, part);
        }
    }
}

static tw_view matrix_of(const tw_matmul_problem *problem, const void *data, const tw_matmul_strides *x, size_t index)
{
    return tw_view_of((const char *)data + tw_batch_offset(problem->batch, x->batch, index), x->row, x->col);
}

static void select_matrices(tw_matmul_state *x, const tw_operands *operands, size_t index)
{
    const tw_matmul_plan *plan = x->plan;
    const tw_matmul_problem *problem = &plan->problem;
    const bool prepacked = plan->blocking.b_strategy == TW_B_PREPACKED;
    if (problem->k != 0)
        x->a = matrix_of(problem, operands->a, &problem->a, index);
    if (prepacked) {
        const size_t matrix = (size_t)tw_batch_offset(problem->batch, problem->b.batch, index);
        x->b = tw_view_of(tw_weights_data(operands->b) + matrix * plan->weights.matrix_bytes, 0, 0);
    } else if (problem->k != 0) {
        x->b = matrix_of(problem, operands->b, &problem->b, index);
    }
    if (problem->has_c)
        x->c = matrix_of(problem, operands->c, &problem->c, index);
    x->bias = tw_view_of(prepacked ? x->b.data : operands->bias, 0, problem->bias_stride);
    x->out = matrix_of(problem, operands->out, &problem->out, index);
}

static void multiply_in_matrix(const tw_job *job, size_t index, tw_window window)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    tw_matmul_state x;
    x.plan = plan;
    x.kernel = tw_runs_bounded(plan, job->operands) ? kernel->for_bounded_weights : kernel;
    x.macro_kernel = !TW_IS_SMALL && plan->blocking.shifts_edge ? tw_unpadded_macro_kernel : tw_macro_kernel;
    x.operands = job->operands;
    x.workspace = plan->head.slice_workspace != 0 ? job->workspace : (char *)&x; /* offsets of 0 are added to it */
    x.element = plan->problem.element;
    x.out_size = plan->problem.out_size;
    x.block = (tw_block){.a = plan, /* with K = 0, microkernels still form addresses, though they read none */
                         .b = plan,
                         .for_matrix_unit = {0, plan->problem.a_type == TW_U8, plan->problem.b_type == TW_U8,
                                             x.workspace + plan->blocking.scratch_at},
                         .acc_row = plan->blocking.nc,
                         .epilogue = {.constants = &plan->problem.epilogue,
                                      .store = plan->output->store,
                                      .is_inline = kernel->matrix_unit != NULL ? plan->blocking.is_one_call
                                                                               : plan->output == kernel->outputs,
                                      .row_factor = 0 - (uint32_t)plan->bytes.b_zero}};
    select_matrices(&x, job->operands, index);
    multiply_window(&x, window);
}

TW_PRIVATE void tw_run_matmul(const tw_job *job)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    const tw_grid grid = {tw_batch_count(plan->problem.batch), plan->problem.m, plan->problem.n,
                          plan->head.kernel->rows, plan->head.kernel->cols};
    tw_visit_slice(job, &grid, multiply_in_matrix);
}
