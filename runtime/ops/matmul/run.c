/* The loops around the macro-kernel: slices, batches and cache blocks. planning/blocking.c explains their order. */
#include "dequantise.h"
#include "state.h"

static void select_depth(tw_matmul_state *x, size_t p, size_t k)
{
    x->p = p;
    x->depth = tw_min(x->plan->blocking.kc, k - p);
    x->block.k = (size_t)tw_elements((ptrdiff_t)x->depth + x->kernel->depth - 1, x->kernel->depth);
}

/* The dot products take bytes as unsigned, which adds 128 to an s8 and to its zero point. Packed weights are signed,
 * and their bias already allows for the zero point that A has in the microkernels. */
static tw_gemv_mode dot_mode(const tw_matmul_plan *plan, bool b_is_vector, bool adds)
{
    const tw_matmul_problem *x = &plan->gemm;
    const uint8_t a_flip = x->a_type == TW_S8 ? 0x80 : 0, b_flip = x->b_type == TW_S8 || x->is_packed ? 0x80 : 0;
    const uint8_t a_zero = (uint8_t)(x->a_zero_point - (x->is_packed ? plan->bytes.a_zero : 0) + a_flip);
    const uint8_t b_zero = (uint8_t)((x->is_packed ? plan->bytes.b_zero : x->b_zero_point) + b_flip);
    return b_is_vector ? (tw_gemv_mode){adds, {b_flip, a_flip}, {b_zero, a_zero}}
                       : (tw_gemv_mode){adds, {a_flip, b_flip}, {a_zero, b_zero}};
}

/* The rows of a factor, each dense along the current block of K. */
static tw_view along_k(const tw_matmul_state *x, tw_view factor, size_t rows, bool gathers, size_t at)
{
    if (!gathers)
        return tw_view_at(factor, 0, x->p);
    const tw_view gathered = tw_staged(x, at, x->plan->blocking.a_row, x->element);
    tw_copy(&x->kernel->packer.elements, gathered, tw_view_at(factor, 0, x->p), rows, x->depth);
    return gathered;
}

/* The same for B's columns. Packed weights have one narrow panel, which is a plain matrix of groups. */
static tw_view columns_along_k(const tw_matmul_state *x, tw_area area)
{
    const tw_matmul_plan *plan = x->plan;
    if (!plan->gemm.is_packed)
        return along_k(x, tw_flipped(tw_view_at(x->b, 0, area.j)), area.cols, plan->blocking.gather_b,
                       plan->blocking.b_at);
    const ptrdiff_t group = x->element * x->kernel->depth;
    const tw_view groups = {x->b.data + tw_offset(x->p * area.cols, x->element), group, tw_offset(area.cols, group)};
    const tw_view gathered = tw_staged(x, plan->blocking.b_at, plan->blocking.a_row, x->element);
    if (!plan->blocking.gather_b)
        return groups;
    tw_copy(&x->kernel->packer.groups, (tw_view){gathered.data, gathered.row, group}, groups, area.cols, x->block.k);
    return gathered;
}

/* These two fill the area's accumulators, leaving only the epilogue to the microkernels. */
static void gemv_by_dots(tw_matmul_state *x, tw_area area)
{
    const tw_blocking *blocking = &x->plan->blocking;
    const size_t acc_row = x->block.acc_row, acc_size = x->kernel->acc_size;
    const bool by_columns = area.cols < area.rows;
    for (size_t p = 0; p < x->plan->gemm.k; p += x->depth) {
        select_depth(x, p, x->plan->gemm.k);
        const tw_view a =
            along_k(x, tw_view_at(x->a, area.i, 0), area.rows, blocking->gather_a, blocking->gathered_a_at);
        const tw_view b = columns_along_k(x, area);
        const tw_view vectors = by_columns ? b : a, rows = by_columns ? a : b;
        for (size_t v = 0; v < (by_columns ? area.cols : area.rows); v++)
            x->kernel->gemv_dot(tw_view_at(vectors, v, 0).data, rows.data, tw_elements(rows.row, x->element),
                                by_columns ? area.rows : area.cols, x->depth,
                                (char *)x->block.acc + v * (by_columns ? 1 : acc_row) * acc_size,
                                by_columns ? acc_row : 1, dot_mode(x->plan, by_columns, p != 0));
    }
    select_depth(x, 0, 0);
}

static void gemv_by_axpy(tw_matmul_state *x, tw_area area)
{
    for (size_t p = 0; p < x->plan->gemm.k; p += x->depth) {
        select_depth(x, p, x->plan->gemm.k);
        tw_pack_block_of_a(x, area);
        x->kernel->gemv_axpy(x->block.a, tw_view_at(x->b, p, area.j).data, tw_elements(x->b.row, x->element), x->depth,
                             area.cols, x->block.acc);
    }
    select_depth(x, 0, 0);
}

TW_PRIVATE void tw_finish_area(tw_matmul_state *x, tw_area area)
{
    const tw_blocking *blocking = &x->plan->blocking;
    const tw_copiers *copiers = &x->plan->output->copiers;
    tw_block *block = &x->block;

    if (tw_dequantises(x->plan))
        tw_bind_dequantisation(x, area);
    if (x->plan->gemm.has_c) {
        tw_view c = tw_view_at(x->c, area.i, area.j);
        if (blocking->gather_c) {
            const tw_view gathered = tw_staged(x, blocking->c_at, blocking->nc, x->out_size);
            tw_copy(copiers, gathered, c, area.rows, area.cols);
            c = gathered;
        }
        block->epilogue.c = c.data;
        block->epilogue.c_row = tw_elements(c.row, x->out_size);
    }
    const tw_view out = tw_view_at(x->out, area.i, area.j);
    const tw_view target = blocking->scatter_out ? tw_staged(x, blocking->out_at, blocking->nc, x->out_size) : out;
    block->epilogue.out = target.data;
    block->epilogue.out_row = tw_elements(target.row, x->out_size);
    if (tw_can_start_from_bias(x->plan, block)) {
        tw_block from_bias = *block;
        tw_start_from_bias(&from_bias);
        x->macro_kernel(x->kernel, &from_bias, area.rows, area.cols);
    } else {
        x->macro_kernel(x->kernel, block, area.rows, area.cols);
    }
    if (tw_stores_by_block(x->plan) && !block->epilogue.is_inline && !tw_dequantises(x->plan))
        block->epilogue.store(&block->epilogue, block->acc, block->acc_row, 0, 0, area.rows, area.cols);
    if (blocking->scatter_out)
        tw_copy(copiers, out, target, area.rows, area.cols);
}

/* At most ma rows, which are `done` rows into the cache block, through one block of K. */
static void multiply_rows(tw_matmul_state *x, tw_area area, size_t done)
{
    const tw_blocking *blocking = &x->plan->blocking;
    const size_t acc_size = x->kernel->acc_size, acc_first = blocking->keeps_acc ? done : 0;
    tw_block *block = &x->block;

    block->acc = x->workspace + blocking->acc_at + acc_first * block->acc_row * acc_size;
    if (tw_is_gemv(x->plan)) {
        /* The microkernels load whole vectors of accumulators, and stale lanes could be slow subnormals. */
        memset(block->acc, 0, area.rows * block->acc_row * acc_size);
        (blocking->b_strategy == TW_B_GEMV_DOT ? gemv_by_dots : gemv_by_axpy)(x, area);
    } else if (x->depth != 0) {
        tw_pack_block_of_a(x, area);
    }
    if (tw_multiplies_bytes(x->plan) && block->epilogue.row_factor != 0) {
        void *row_sums = x->workspace + blocking->row_sums_at + acc_first * x->kernel->lanes * acc_size;
        tw_sum_rows(x->kernel, block, area.rows, row_sums, x->p != 0);
        block->epilogue.row_sums = row_sums;
    }
    if (tw_has_outliers(x->plan, x->operands))
        tw_add_outliers(x->plan, x->operands->b, area, x->p, block);
    if (block->stores_partial)
        x->macro_kernel(x->kernel, block, area.rows, area.cols);
    else
        tw_finish_area(x, area);
}

/* What tw_pack_weights would have done for the zero points. */
static void fold_zero_points(tw_matmul_state *x, tw_area area)
{
    void *terms = x->workspace + x->plan->blocking.bias_at;
    if (tw_is_gemv(x->plan))
        memset(terms, 0, tw_round_up(area.cols, x->kernel->lanes) * sizeof(uint32_t));
    else
        tw_sum_columns(x->plan, x->kernel, &x->block, area.cols, terms);
    if (x->block.stores_partial)
        return;
    const tw_view bias = x->plan->gemm.has_bias ? tw_view_at(x->bias, 0, area.j) : x->bias;
    tw_fold_columns(x->plan, terms, x->plan->gemm.has_bias ? &bias : NULL, area.cols);
}

/* At most mc x nc outputs, through the whole of K. */
static void multiply_block(tw_matmul_state *x, tw_area area)
{
    const tw_blocking *blocking = &x->plan->blocking;
    const bool is_gemv = tw_is_gemv(x->plan);
    const size_t k = is_gemv ? 0 : x->plan->gemm.k;
    const size_t mr = !tw_has_matrix_unit(x->kernel) ? x->kernel->kernel.rows : 0;

    size_t p = 0;
    do {
        select_depth(x, p, k);
        x->block.loads_partial = p != 0 || is_gemv;
        p += x->depth;
        x->block.stores_partial = p < k;
        if (k != 0)
            tw_pack_block_of_b(x, area);
        if (tw_multiplies_bytes(x->plan) && blocking->gather_bias)
            fold_zero_points(x, area);
        for (size_t done = 0, rows; done < area.rows; done += rows) {
            /* Never leave fewer than mr rows for last: the macro-kernel could not even out their heights. */
            const size_t left = area.rows - done;
            rows = left <= blocking->ma ? left : blocking->ma - (left < blocking->ma + mr ? mr : 0);
            multiply_rows(x, (tw_area){area.i + done, rows, area.j, area.cols}, done);
        }
    } while (p < k);
}

static void multiply_area(tw_matmul_state *x, tw_area whole)
{
    const tw_blocking *blocking = &x->plan->blocking;
    for (tw_area part = whole; part.i < whole.i + whole.rows; part.i += part.rows) {
        part.rows = tw_min(blocking->mc, whole.i + whole.rows - part.i);
        for (part.j = whole.j; part.j < whole.j + whole.cols; part.j += part.cols) {
            part.cols = tw_min(blocking->nc, whole.j + whole.cols - part.j);
            tw_select_channels(x, part);
            multiply_block(x, part);
        }
    }
}

static void select_windows(tw_matmul_state *x, size_t index)
{
    const tw_matmul_plan *plan = x->plan;
    const size_t group = tw_group_of(plan, index);
    x->first_pixel = (size_t)tw_batch_offset(plan->gemm.batch, plan->gemm.a.batch, index);
    x->first_channel = group * plan->gemm.n;
    if (plan->gemm.k != 0)
        x->a = tw_view_at(tw_view_of(x->operands->a, 0, x->element), 0, group * (size_t)plan->convolution.channels);
}

TW_PRIVATE void tw_select_matrices(tw_matmul_state *x, size_t index)
{
    const tw_operands *operands = x->operands;
    const tw_matmul_plan *plan = x->plan;
    const tw_matmul_problem *problem = &plan->gemm;
    const char *weights = NULL;
    x->matrix = index;
    if (tw_has_windows(plan))
        select_windows(x, index);
    else if (problem->k != 0)
        x->a = tw_matrix_of(problem, !TW_IS_SMALL && plan->is_swapped ? operands->b : operands->a, &problem->a, index);
    if (problem->is_packed) {
        const size_t matrix = (size_t)tw_batch_offset(problem->batch, problem->b.batch, index);
        weights = tw_weights_data(operands->b) + matrix * plan->weights.matrix_bytes;
        x->b = tw_view_of(weights + plan->weights.layout.bias_bytes, problem->b.row, problem->b.col);
    } else if (problem->k != 0) {
        x->b = tw_matrix_of(problem, !TW_IS_SMALL && plan->is_swapped ? operands->a : operands->b, &problem->b, index);
    }
    if (problem->has_c)
        x->c = tw_matrix_of(problem, operands->c, &problem->c, index);
    x->bias = tw_view_of(problem->is_packed ? weights : operands->bias, 0, problem->bias_stride);
    if (tw_has_windows(plan) && problem->has_bias && !problem->is_packed)
        x->bias = tw_view_at(x->bias, 0, x->first_channel);
    x->out = tw_matrix_of(problem, operands->out, &problem->out, index);
}

/* Each field is set by itself, because clearing the whole block would be much of a small product's time. */
static void start_block(tw_matmul_state *x)
{
    const tw_matmul_plan *plan = x->plan;
    tw_block *block = &x->block;
    block->a = block->b = plan; /* with K = 0, microkernels still form addresses, though they read none */
    block->a_row = block->a_step = block->b_step = block->b_panel = 0;
    block->next_b = block->next_a = block->next_a_row = 0;
    if (TW_HAS_MATRIX_UNIT) {
        block->for_matrix_unit.b_col = 0;
        block->for_matrix_unit.a_is_unsigned = plan->gemm.a_type == TW_U8;
        block->for_matrix_unit.b_is_unsigned = plan->gemm.b_type == TW_U8;
        block->for_matrix_unit.out_is_unsigned = plan->gemm.out_type == TW_U8;
        block->for_matrix_unit.shifts_in_unit = plan->blocking.shifts_in_unit;
        block->for_matrix_unit.scratch = x->workspace + plan->blocking.scratch_at;
    }
    block->acc = NULL;
    block->acc_row = plan->blocking.nc;

    tw_epilogue *epilogue = &block->epilogue;
    epilogue->constants = &plan->gemm.epilogue;
    epilogue->store = plan->output->store;
    epilogue->is_inline = !tw_has_matrix_unit(x->kernel) && plan->output == x->kernel->outputs;
    epilogue->dequantises = tw_dequantises(plan);
    epilogue->bias = epilogue->c = epilogue->out = NULL;
    epilogue->c_row = epilogue->out_row = 0;
    epilogue->multipliers = epilogue->shifts = NULL;
    epilogue->scales = NULL;
    epilogue->row_sums = NULL;
    epilogue->row_factor = tw_sums_rows(plan) ? 0 - (uint32_t)plan->bytes.b_zero : 0;
}

TW_PRIVATE void tw_start_matmul(tw_matmul_state *x, const tw_job *job)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    x->plan = plan;
    x->kernel = tw_runs_bounded(plan, job->operands) ? kernel->for_bounded_weights : kernel;
    x->macro_kernel = !TW_IS_SMALL && plan->blocking.shifts_edge ? tw_unpadded_macro_kernel : tw_macro_kernel;
    x->operands = job->operands;
    x->workspace = plan->head.slice_workspace != 0 ? job->workspace : (char *)x; /* offsets of 0 are added to it */
    x->element = plan->gemm.element;
    x->out_size = plan->gemm.out_size;
    start_block(x);
}

static void multiply_in_matrix(const tw_job *job, size_t index, tw_area area)
{
    tw_matmul_state x;
    tw_start_matmul(&x, job);
    tw_select_matrices(&x, index);
    multiply_area(&x, area);
}

TW_PRIVATE void tw_run_matmul_in_blocks(const tw_job *job)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    const tw_grid grid = {tw_batch_count(plan->gemm.batch), plan->gemm.m, plan->gemm.n, plan->head.kernel->rows,
                          plan->head.kernel->cols};
    tw_visit_slice(job, &grid, multiply_in_matrix);
}
