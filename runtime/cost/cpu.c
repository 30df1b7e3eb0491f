/* Estimates the cost of a plan on a CPU. */
#include "estimate.h"

/* The instructions of plain C that copies an element, and that finishes an accumulator of over 32 bits. */
static const float scalar_copy[TW_CLASSES] = {[TW_LOADS] = 1, [TW_STORES] = 1, [TW_ITERATIONS] = 1};
static const float wide_store[TW_CLASSES] = {[TW_LOADS] = 8, [TW_STORES] = 1, [TW_ALUS] = 30, [TW_ITERATIONS] = 6};

static double iteration_cycles(const tw_core *core, const tw_loop *loop)
{
    float counts[TW_CLASSES];
    memcpy(counts, loop->counts, sizeof counts);
    counts[TW_ITERATIONS]++;
    return tw_busiest(core, counts);
}

/* The cycles that it takes just to store so many bytes. */
static double least_for(const tw_core *core, double bytes)
{
    return bytes / core->vector_bytes * tw_busiest(core, (float[TW_CLASSES]){[TW_STORES] = 1});
}

static void cost_matmul(tw_tally *x, const tw_core_model *core, tw_matmul_plan *plan)
{
    tw_replan(core, plan);
    const size_t m = plan->gemm.m, n = plan->gemm.n, k = plan->gemm.k;
    tw_add_matmul_cost(x, plan);
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const double rows = (double)tw_batch_count(plan->gemm.batch) * (double)m;
    if (tw_multiplies_bytes(plan)) {
        const tw_loop *loop = tw_store_loop(core, plan);
        const double vectors = tw_trips(n, loop->elements);
        tw_add_phase(x, rows * vectors * iteration_cycles(x->core, loop), x->core->integer_slack, 0);
        x->overhead +=
            plan->blocking.requantises_inline ? 0 : rows / (double)plan->blocking.ma * vectors * x->core->edge;
    } else if (!tw_is_float(kernel->kernel.type)) {
        tw_add_phase(x, rows * (double)n * tw_busiest(x->core, wide_store), 0, 0);
    }

    /* With few rows nothing hides the loads of B, which straddle lines where it is read in place at an odd stride. */
    const size_t b_stride = tw_max(tw_magnitude(plan->gemm.b.row), tw_magnitude(plan->gemm.b.col));
    const double b_bytes = (double)n * (double)k * plan->problem.element;
    const bool is_in_place = plan->blocking.b_strategy != TW_B_PACKED && plan->blocking.b_strategy != TW_B_PREPACKED;
    if (is_in_place && m < kernel->kernel.rows && b_stride % x->core->vector_bytes != 0 && b_bytes > x->core->l1_bytes)
        x->overhead += rows / (double)m * b_bytes / (double)TW_CACHE_LINE * x->core->straddle / 2;

    /* The peak is the main microkernel's arithmetic alone. */
    const uint8_t *iteration = kernel->packed_iteration;
    const float arithmetic[TW_CLASSES] = {[TW_MULTIPLIES] = iteration[TW_MULTIPLIES],
                                          [TW_INTEGERS] = iteration[TW_INTEGERS],
                                          [TW_DOTS] = iteration[TW_DOTS],
                                          [TW_ALUS] = iteration[TW_INTEGERS]};
    x->ideal = rows * (double)n * (double)k * tw_busiest(x->core, arithmetic) /
               ((double)kernel->kernel.rows * kernel->kernel.cols * kernel->depth * kernel->packed_steps);
}

/* Each matrix is `rows` x `cols` as its loop takes it. */
static void cost_layout_loop(tw_tally *x, const tw_loop *loop, double matrices, size_t rows, size_t cols,
                             size_t element, ptrdiff_t out_stride, bool is_scattered)
{
    const double elements = matrices * (double)rows * (double)cols, bytes = elements * (double)element;
    const double cycles = loop == NULL
                              ? elements * tw_busiest(x->core, scalar_copy)
                              : matrices * tw_trips(rows, loop->rows) * tw_trips(cols, loop->elements / loop->rows) *
                                    iteration_cycles(x->core, loop);
    const size_t stored = loop != NULL && loop->counts[TW_STORES] != 0
                              ? loop->elements * element / (size_t)loop->counts[TW_STORES]
                              : element;
    const double straddling = stored > element && tw_magnitude(out_stride) % stored != 0
                                  ? bytes / (double)TW_CACHE_LINE * (is_scattered ? 1 : 0.25)
                                  : 0;
    tw_add_phase(x, cycles, loop != NULL && loop->counts[TW_SHUFFLES] == 0 ? x->core->map_slack : x->core->move_slack,
                 straddling * x->core->straddle + (is_scattered ? tw_scattered_traffic : tw_traffic)(
                                                      x->core, (1 + x->core->fill) * bytes, 2 * bytes));
    x->overhead += matrices * x->core->pass / 2;
    x->ideal = least_for(x->core, bytes);
}

static void cost_transpose(tw_tally *x, const tw_core_model *core, const tw_transpose_plan *plan)
{
    const size_t element = plan->problem.element, *shape = plan->problem.nest.shape;
    const ptrdiff_t *a = plan->problem.nest.stride[TW_NEST_A], *out = plan->problem.nest.stride[TW_NEST_OUT],
                    dense = (ptrdiff_t)element;
    const tw_loop copy = {.rows = 1,
                          .elements = (uint32_t)tw_divide_up(x->core->vector_bytes, (size_t)element),
                          .counts = {[TW_LOADS] = 1, [TW_STORES] = 1}};
    const double matrices = (double)tw_batch_count(shape);
    if (out[TW_COL] == dense && a[TW_COL] == dense) {
        cost_layout_loop(x, &copy, matrices, shape[TW_ROW], shape[TW_COL], element, out[TW_ROW], false);
        return;
    }
    const tw_loop *loop =
        tw_find_loop(core, TW_OP_TRANSPOSE, tw_variant_of_size(element), shape[TW_COL], shape[TW_ROW]);
    cost_layout_loop(x, out[TW_COL] == dense && a[TW_ROW] == dense ? loop : NULL, matrices, shape[TW_COL],
                     shape[TW_ROW], element, out[TW_ROW], true);
}

static void cost_panels(tw_tally *x, const tw_core_model *core, const tw_panel_plan *plan)
{
    const size_t *shape = plan->problem.shape, element = plan->problem.element;
    const size_t length = shape[TW_ROW], across = tw_round_up(shape[TW_COL], plan->problem.width);
    const double matrices = (double)tw_batch_count(shape);
    const bool cuts = !plan->of_transpose;
    cost_layout_loop(x, tw_panel_loop(core, plan), matrices, cuts ? length : across, cuts ? across : length, element,
                     tw_offset(element, plan->problem.out[TW_ROW]), cuts);
    if (across != shape[TW_COL])
        x->overhead += matrices * (double)length * x->core->edge / (cuts ? 1 : 4);
}

static void cost_elementwise(tw_tally *x, const tw_core_model *core, const tw_elementwise_plan *plan)
{
    if (plan->run == NULL)
        return;
    const tw_loop *loop = tw_find_loop(core, plan->head.op->id, plan->problem.variant, SIZE_MAX, SIZE_MAX);
    const double elements = (double)plan->grid.matrices * (double)plan->grid.rows * (double)plan->grid.cols;
    const double calls = (double)plan->grid.matrices * tw_trips(plan->grid.rows, plan->chunk_rows) *
                         tw_trips(plan->grid.cols, plan->chunk_cols);
    const double out = elements * plan->operands[0].element;
    double cycles = (elements / loop->elements + tw_elementwise_rows(plan) / 2) * iteration_cycles(x->core, loop),
           inputs = 0;
    for (size_t i = 0; i < plan->head.input_count; i++)
        inputs += (double)plan->head.inputs[i].span;
    for (size_t i = 0; i < plan->operand_count; i++)
        if (plan->operands[i].access == TW_STAGED &&
            (plan->problem.nest.stride[i][TW_ROW] != 0 || plan->grid.rows == 1))
            cycles += (plan->problem.nest.stride[i][TW_COL] != 0
                           ? elements
                           : elements / (double)plan->grid.cols *
                                 tw_trips(plan->grid.cols * plan->operands[i].element, TW_SPREAD_BYTES)) *
                      tw_busiest(x->core, scalar_copy);
    tw_add_phase(x, cycles, x->core->map_slack,
                 tw_traffic(x->core, inputs + (plan->operands[1].field == TW_FIELD(out) ? 1 : x->core->fill) * out,
                            inputs + out));
    x->overhead += plan->is_one_call ? 0 : calls * x->core->pass / 2;
    x->ideal = least_for(x->core, out);
}

static void cost_reduction(tw_tally *x, const tw_core_model *core, const tw_reduction_plan *plan)
{
    const tw_reduction_trips trips = tw_count_reduction(core, plan);
    const double out = (double)plan->head.out.span, in = (double)plan->head.inputs[0].span;
    x->ideal = trips.steps * tw_busiest(x->core, trips.step->counts);
    tw_add_phase(x,
                 trips.steps * iteration_cycles(x->core, trips.step) +
                     trips.finishes * iteration_cycles(x->core, trips.finish),
                 x->core->map_slack, tw_traffic(x->core, in + x->core->fill * out, in + out));
}

TW_PRIVATE void tw_add_cost_on_cpu(tw_tally *x, const tw_core_model *core, tw_plan_head *plan)
{
    switch (plan->op->kind) {
    case TW_MATMUL_PLAN: cost_matmul(x, core, (tw_matmul_plan *)plan); break;
    case TW_TRANSPOSE_PLAN: cost_transpose(x, core, (const tw_transpose_plan *)plan); break;
    case TW_PANEL_PLAN: cost_panels(x, core, (const tw_panel_plan *)plan); break;
    case TW_ELEMENTWISE_PLAN: cost_elementwise(x, core, (const tw_elementwise_plan *)plan); break;
    case TW_REDUCTION_PLAN: cost_reduction(x, core, (const tw_reduction_plan *)plan); break;
    }
    x->overhead += x->core->call;
}
