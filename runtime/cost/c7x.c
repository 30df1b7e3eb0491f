/* Estimates the cost of a plan on a C7x, by following the loops that it would run there. */
#include "estimate.h"

#include "backends/c7x/blocking.h"

#define TW_LOOP_FIXED 37.0
/* With TW_LOOP_FIXED, what TI's published vector loops take beyond their iterations. */
#define TW_CALL 35.0
/* Guesses for compiled code: to fill and drain a microkernel's loop; and in plain C, to copy an element, to make the
 * digits of a bias, and to join or to finish an accumulator of 128 bits. */
#define TW_TILE_FIXED 20.0
#define TW_SCALAR_COPY 2.0
#define TW_SCALAR_DIGITS 3.0
#define TW_SCALAR_WIDE_JOIN 4.0
#define TW_SCALAR_WIDE_STORE 30.0

typedef struct tw_c7x_tally {
    const tw_core_model *model;
    const tw_core *core;
    double ideal, arch, overhead;
} tw_c7x_tally;

/* A software-pipelined loop takes whole cycles, and its counting and branching are free. */
static double pipelined(const tw_c7x_tally *x, const float counts[TW_CLASSES])
{
    return tw_larger((double)(uint32_t)(tw_busiest(x->core, counts) + 0.99), 1);
}

/* `times` calls of TI's schedule, in tiles of `side`. */
static void cost_mma_sweep(tw_c7x_tally *x, double times, size_t side, size_t tiles, size_t passes, bool has_c)
{
    const double count = (double)tiles,
                 branches[] = {2, 7, tiles == 2 ? 6 : 8, passes == 2 ? count + 6 : 3 * count + 7};
    x->arch += times * ((double)side * (count * (double)(passes + has_c) + 2) + (double)TW_MMA_START_CYCLES);
    x->overhead += times * branches[tw_mma_case(tiles, passes) - 1];
}

static void cost_c7x_transpose(tw_c7x_tally *x, double times, size_t rows, size_t cols, size_t element)
{
    const size_t side = x->core->vector_bytes / element;
    if (tw_min(rows, cols) < TW_MMA_LEAST_TRANSPOSE) {
        x->arch += times * (double)rows * (double)cols * TW_SCALAR_COPY;
    } else if (element < sizeof(uint64_t)) {
        cost_mma_sweep(x, times, side, tw_divide_up(rows, side) * tw_divide_up(cols, side), 1, false);
    } else {
        const tw_loop *loop = tw_find_loop(x->model, TW_OP_TRANSPOSE, tw_variant_of_size(element), SIZE_MAX, SIZE_MAX);
        x->arch += times * (tw_trips(rows, side) * (double)cols * pipelined(x, loop->counts) +
                            (rows % side != 0 ? 2 : 1) * TW_LOOP_FIXED);
    }
}

/* tw_copy between a dense matrix and one with these strides. */
static void cost_c7x_copy(tw_c7x_tally *x, double times, size_t rows, size_t cols, const tw_matmul_strides *other,
                          size_t element)
{
    if (other->col == (ptrdiff_t)element)
        x->arch += times * (double)rows * tw_trips(cols * element, x->core->vector_bytes);
    else if (other->row == (ptrdiff_t)element && other->col > 0)
        cost_c7x_transpose(x, times, rows, cols, element);
    else
        x->arch += times * (double)rows * (double)cols * TW_SCALAR_COPY;
}

/* One job of the matrix unit, `times` over. */
typedef struct tw_mma_work {
    double times;
    size_t m, n, k;
} tw_mma_work;

static void cost_shifting_in_unit(tw_c7x_tally *x, tw_mma_work job, const tw_matmul_problem *problem)
{
    const size_t side = x->core->vector_bytes / problem->element;
    const size_t tiles = tw_divide_up(job.m, side) * tw_divide_up(job.n, side);
    cost_mma_sweep(x, job.times, side, tiles, tw_divide_up(job.k, side) + problem->has_bias, problem->has_c);
    /* A row's two limits fill the ALUs for a second cycle. */
    if (tw_mma_clamps(&problem->epilogue.stage, tw_types[problem->out_type].max, problem->out_type == TW_U8))
        x->arch += job.times * (double)(tiles * side);
    /* Each column of a bias takes one vector store, and plain C for its digits. */
    const double biased = problem->has_bias ? job.times * (double)tw_round_up(job.n, side) : 0;
    x->arch += biased;
    x->overhead += biased * TW_SCALAR_DIGITS + (problem->has_bias ? job.times * (TW_CALL + 3.0 * (double)tiles) : 0);
}

/* `shared` rows of a tile leave while the next one is multiplied, as in templates/backends/c7x/wide.lua. */
static void cost_wide(tw_c7x_tally *x, tw_mma_work job, tw_variant finish)
{
    const size_t side = x->core->vector_bytes, rows = tw_mma_wide_rows(job.m, side);
    const size_t ops = tw_round_up(job.k, side), shared = tw_min(rows, ops / 4);
    const double tiles = tw_trips(job.m, rows) * tw_trips(job.n, side);
    tw_loop row = *tw_find_loop(x->model, TW_MMA_ROW_LOOP, finish, SIZE_MAX, SIZE_MAX);
    const double alone = tw_larger(pipelined(x, row.counts), 4);
    row.counts[TW_ALUS] += 4;
    const double beside = tw_larger(pipelined(x, row.counts), 4);
    const double overlapped = (double)shared * beside + (double)(rows - shared) * alone + (double)(ops - 4 * shared);
    x->arch += job.times *
               ((double)(side + ops) + (tiles - 1) * overlapped + (double)rows * alone + (double)TW_MMA_START_CYCLES);
    x->overhead += job.times * ((tiles - 1) * (shared < rows ? 2 : 1) * TW_LOOP_FIXED +
                                (finish.rounding != TW_ROUND_NONE ? tiles * TW_CALL : 0));
}

static void cost_accumulating(tw_c7x_tally *x, tw_mma_work job, size_t element, bool adds)
{
    const size_t side = x->core->vector_bytes / element, accs = job.m * tw_round_up(job.n, side);
    if (job.k == 0)
        return;
    if (element == 1) {
        cost_wide(x, job, (tw_variant){.b = adds ? TW_S32 : TW_NONE, .rounding = TW_ROUND_NONE});
        return;
    }
    cost_mma_sweep(x, (double)TW_MMA_PARTS * job.times, side, tw_divide_up(job.n, side), tw_divide_up(job.k, side),
                   false);
    const tw_loop *join = element == 2 ? tw_find_loop(x->model, TW_MMA_JOIN_LOOP, (tw_variant){0}, 1, SIZE_MAX) : NULL;
    if (join != NULL)
        x->arch += job.times * (tw_trips(accs, join->elements) * pipelined(x, join->counts) + TW_LOOP_FIXED);
    else
        x->overhead += job.times * (double)accs * TW_SCALAR_WIDE_JOIN;
}

static void cost_store(tw_c7x_tally *x, tw_mma_work job, const tw_matmul_plan *plan)
{
    if (plan->problem.element == sizeof(int32_t)) {
        x->overhead += job.times * (double)(job.m * job.n) * TW_SCALAR_WIDE_STORE;
        return;
    }
    const tw_loop *loop = tw_store_loop(x->model, plan);
    const double vectors = job.times * tw_trips(job.n, loop->elements);
    x->arch += vectors * (double)job.m * pipelined(x, loop->counts);
    x->overhead += job.times * TW_CALL + vectors * TW_TILE_FIXED;
}

static void cost_finishing_by_panels(tw_c7x_tally *x, tw_mma_work job, const tw_matmul_plan *plan)
{
    const size_t element = plan->problem.element;
    const tw_area panel = tw_mma_acc_panel(job.m, job.n, x->core->vector_bytes / element, element);
    const tw_split rows = tw_split_by(job.m, panel.rows), cols = tw_split_by(job.n, panel.cols);
    for (size_t at = 0; at < 4; at++) {
        const size_t pieces = rows.count[at / 2] * cols.count[at % 2];
        const tw_mma_work part = {job.times * (double)pieces, rows.size[at / 2], cols.size[at % 2], job.k};
        if (part.times != 0) {
            cost_accumulating(x, part, element, false);
            cost_store(x, part, plan);
        }
    }
}

/* What one block of K takes beside its product: packing, and the sums for the zero points. */
static void cost_preparing(tw_c7x_tally *x, tw_mma_work job, const tw_matmul_plan *plan, bool adds)
{
    const tw_matmul_problem *problem = &plan->problem;
    const tw_blocking *blocking = &plan->blocking;
    const double on_b = blocking->keeps_acc ? job.times : job.times / tw_trips(problem->m, blocking->ma);
    if (problem->b_zero_point != 0)
        cost_accumulating(x, (tw_mma_work){job.times, job.m, 1, job.k}, 1, adds);
    if (problem->a_zero_point != 0 && blocking->b_strategy != TW_B_PREPACKED)
        cost_accumulating(x, (tw_mma_work){on_b, 1, job.n, job.k}, 1, adds);
    if (blocking->gather_bias && !adds)
        x->overhead += on_b * (double)job.n * TW_SCALAR_COPY;
    if (blocking->gather_a)
        cost_c7x_copy(x, job.times, job.m, job.k, &problem->a, problem->element);
    if (blocking->b_strategy == TW_B_PACKED)
        cost_c7x_copy(x, on_b, job.k, job.n, &problem->b, problem->element);
}

/* ma rows by nc columns, through all of K. */
static void cost_mma_block(tw_c7x_tally *x, tw_mma_work job, const tw_matmul_plan *plan)
{
    const tw_matmul_problem *problem = &plan->problem;
    const tw_blocking *blocking = &plan->blocking;
    const tw_split later = tw_split_by(job.k - blocking->kc, blocking->kc);
    for (size_t p = 0; p < 3; p++) {
        const tw_mma_work part = {job.times * (p == 0 ? 1 : (double)later.count[p - 1]), job.m, job.n,
                                  p == 0 ? blocking->kc : later.size[p - 1]};
        if (part.times != 0)
            cost_preparing(x, part, plan, p != 0);
        if (part.times != 0 && blocking->keeps_acc)
            cost_accumulating(x, part, problem->element, p != 0);
    }
    if (blocking->keeps_acc)
        cost_store(x, job, plan);
    else if (blocking->shifts_in_unit)
        cost_shifting_in_unit(x, job, problem);
    else if (blocking->requantises_inline)
        cost_wide(x, job, (tw_variant){.rounding = tw_mma_rounding(&problem->epilogue.stage)});
    else
        cost_finishing_by_panels(x, job, plan);
    if (blocking->gather_c)
        cost_c7x_copy(x, job.times, job.m, job.n, &problem->c, problem->out_size);
    if (blocking->scatter_out)
        cost_c7x_copy(x, job.times, job.m, job.n, &problem->out, problem->out_size);
}

static void cost_on_unit(tw_c7x_tally *x, tw_matmul_plan *plan)
{
    const size_t m = plan->problem.m, n = plan->problem.n, k = plan->problem.k;
    const size_t side = x->core->vector_bytes / plan->problem.element;
    const double matrices = (double)tw_batch_count(plan->problem.batch);
    plan->blocking = tw_mma_blocking(plan, x->core->vector_bytes);
    x->ideal = matrices * (double)m * (double)n * (double)k / (double)(side * side);
    const tw_split rows = tw_split_by(m, plan->blocking.ma), cols = tw_split_by(n, plan->blocking.nc);
    double blocks = 0;
    for (size_t at = 0; at < 4; at++) {
        const size_t pieces = rows.count[at / 2] * cols.count[at % 2];
        const tw_mma_work block = {matrices * (double)pieces, rows.size[at / 2], cols.size[at % 2], k};
        if (block.times != 0)
            cost_mma_block(x, block, plan);
        blocks += block.times;
    }
    x->overhead += (blocks - matrices) * TW_CALL; /* TI's model has no call for the first */
}

/* `times` sweeps along `rows` rows of `length`, by a loop over several of them and a loop over one. */
static void cost_c7x_gemv(tw_c7x_tally *x, unsigned id, tw_variant variant, double times, size_t rows, size_t length)
{
    const tw_loop *several = tw_find_loop(x->model, id, variant, SIZE_MAX, SIZE_MAX),
                  *one = tw_find_loop(x->model, id, variant, 1, SIZE_MAX);
    const tw_split groups = tw_split_by(rows, several->rows);
    const double iterations = tw_trips(length, one->elements);
    x->arch += times * (double)groups.count[0] * (iterations * pipelined(x, several->counts) + TW_TILE_FIXED);
    x->arch += times * (double)groups.size[1] * (iterations * pipelined(x, one->counts) + TW_TILE_FIXED);
}

static double k_step_cycles(const tw_c7x_tally *x, const tw_matmul_kernel *kernel, size_t rows)
{
    const tw_microkernel *ukernel = tw_microkernel_for(kernel, rows);
    float counts[TW_CLASSES];
    while (ukernel->cols != kernel->kernel.cols)
        ukernel++;
    for (size_t kind = 0; kind < TW_CLASSES; kind++)
        counts[kind] = ukernel->step[kind];
    return tw_trips(rows, ukernel->rows) * pipelined(x, counts);
}

/* Every tile is taken to be a panel wide. */
static void cost_c7x_microkernels(tw_c7x_tally *x, tw_matmul_plan *plan)
{
    tw_replan(x->model, plan);
    const size_t m = plan->problem.m, n = plan->problem.n, k = plan->problem.k;
    const double matrices = (double)tw_batch_count(plan->problem.batch);
    const tw_variant variant = {.a = plan->head.kernel->type};
    const size_t element = plan->problem.element, lanes = x->core->vector_bytes / element;
    const size_t mr = plan->head.kernel->rows, nr = plan->head.kernel->cols;
    const tw_b_strategy strategy = plan->blocking.b_strategy;
    const size_t depth = strategy >= TW_B_GEMV_DOT ? 0 : k;
    const double outputs = matrices * (double)m * (double)n;
    if (strategy == TW_B_GEMV_DOT) {
        cost_c7x_gemv(x, TW_GEMV_DOT_LOOP, variant, matrices * (double)tw_min(m, n), tw_max(m, n), k);
        x->arch += outputs * (double)lanes; /* to add up the lanes of each accumulator */
    } else if (strategy == TW_B_GEMV_AXPY) {
        cost_c7x_gemv(x, TW_GEMV_AXPY_LOOP, variant, matrices, k, n);
    }
    /* Between passes over K, a microkernel stores its partial accumulators and loads them again. */
    const double reloads = tw_streams_b(plan, strategy) ? tw_trips(k, TW_STREAM_ROWS) - 1 : 0;
    const tw_split panels = tw_split_by(m, mr);
    for (size_t i = 0; i < 2 && panels.size[i] != 0; i++) {
        const double acc = (double)(panels.size[i] * nr) / (double)lanes,
                     tiles = matrices * (double)panels.count[i] * tw_trips(n, nr);
        x->arch += tiles * ((double)depth * k_step_cycles(x, tw_matmul_kernel_of(plan), panels.size[i]) +
                            (1.5 + plan->problem.has_c + reloads) * acc + TW_TILE_FIXED);
        x->overhead += tiles * reloads * (acc + TW_TILE_FIXED);
    }
    if (strategy == TW_B_PACKED)
        cost_c7x_copy(x, matrices, k, n, &plan->problem.b, element);
    if (k > 1 && plan->problem.a.col != (ptrdiff_t)element)
        cost_c7x_copy(x, matrices, m, k, &plan->problem.a, element);
    if (tw_scatters_out(plan))
        cost_c7x_copy(x, matrices, m, n, &plan->problem.out, element);
    x->ideal = outputs * (double)k / (double)lanes * tw_busiest(x->core, (float[TW_CLASSES]){[TW_MULTIPLIES] = 1});
    x->overhead += matrices * tw_trips(m, TW_PANELS_AT_ONCE * mr) * 2 * TW_CALL;
}

/* Cuts a length as ops/transpose.c does: the last cache block takes in a short remainder. */
static tw_split transposed_blocks(size_t length, size_t element)
{
    const size_t side = TW_TRANSPOSE_BLOCK_BYTES / element, whole = length < side / 2 ? 0 : (length - side / 2) / side;
    return (tw_split){{whole, 1}, {side, length - whole * side}};
}

static void cost_c7x_transposes(tw_c7x_tally *x, const tw_transpose_plan *plan)
{
    const size_t element = plan->problem.element, *shape = plan->problem.nest.shape;
    const ptrdiff_t *a = plan->problem.nest.stride[TW_NEST_A], *out = plan->problem.nest.stride[TW_NEST_OUT];
    const tw_split rows = transposed_blocks(shape[TW_ROW], element), cols = transposed_blocks(shape[TW_COL], element);
    const bool is_dense = out[TW_COL] == (ptrdiff_t)element;
    const tw_matmul_strides source = {.row = is_dense ? a[TW_ROW] : 0, .col = is_dense ? a[TW_COL] : 0};
    const double matrices = (double)tw_batch_count(shape);
    for (size_t i = 0; i < 2; i++)
        for (size_t j = 0; j < 2; j++)
            cost_c7x_copy(x, matrices * (double)rows.count[i] * (double)cols.count[j], rows.size[i], cols.size[j],
                          &source, element);
    x->overhead += matrices * TW_CALL;
    x->ideal = matrices * (double)shape[TW_ROW] * (double)shape[TW_COL] * (double)element / x->core->vector_bytes;
}

static void cost_c7x_panels(tw_c7x_tally *x, const tw_panel_plan *plan)
{
    const size_t rows = plan->problem.shape[TW_ROW], lanes = x->core->vector_bytes / plan->problem.element;
    const double matrices = (double)tw_batch_count(plan->problem.shape),
                 panels = matrices * tw_trips(plan->problem.shape[TW_COL], plan->problem.width);
    const tw_loop *loop = tw_panel_loop(x->model, plan);
    const double elements = panels * (double)rows * (double)plan->problem.width;
    x->ideal = elements / (double)lanes;
    x->arch = matrices * TW_LOOP_FIXED +
              (loop != NULL ? panels * tw_trips(rows * plan->problem.width, loop->elements) * pipelined(x, loop->counts)
                            : elements * TW_SCALAR_COPY);
    x->overhead = matrices * TW_CALL;
}

static void cost_c7x_elementwise(tw_c7x_tally *x, const tw_elementwise_plan *plan)
{
    if (plan->run == NULL)
        return;
    const tw_loop *loop = tw_find_loop(x->model, plan->head.op->id, plan->problem.variant, SIZE_MAX, SIZE_MAX);
    const tw_split rows = tw_split_by(plan->grid.rows, plan->chunk_rows),
                   cols = tw_split_by(plan->grid.cols, plan->chunk_cols);
    const double elements = (double)plan->grid.matrices * (double)plan->grid.rows * (double)plan->grid.cols;
    for (size_t i = 0; i < 2; i++) {
        for (size_t j = 0; j < 2; j++) {
            const double calls = (double)plan->grid.matrices * (double)rows.count[i] * (double)cols.count[j];
            const size_t joined = plan->joins_rows ? rows.size[i] : 1, loops = plan->joins_rows ? 1 : rows.size[i];
            x->arch += calls * (double)loops *
                       (tw_trips(joined * cols.size[j], loop->elements) * pipelined(x, loop->counts) + TW_LOOP_FIXED);
            x->overhead += calls * TW_CALL;
        }
    }
    for (size_t operand = 0; operand < plan->operand_count; operand++)
        if (plan->operands[operand].access == TW_STAGED &&
            (plan->problem.nest.stride[operand][TW_ROW] != 0 || plan->grid.rows == 1))
            x->arch += elements * TW_SCALAR_COPY;
    x->ideal = elements / loop->elements;
}

/* Only the loop along a row of the window is pipelined, and it starts again for each vector of outputs. */
static void cost_c7x_reduction(tw_c7x_tally *x, const tw_reduction_plan *plan)
{
    const tw_reduction_trips trips = tw_count_reduction(x->model, plan);
    x->ideal = trips.steps;
    x->arch = trips.steps * pipelined(x, trips.step->counts) +
              trips.finishes * (pipelined(x, trips.finish->counts) + TW_LOOP_FIXED);
    x->overhead = TW_CALL;
}

TW_PRIVATE void tw_add_cost_on_c7x(tw_tally *total, const tw_core_model *core, tw_plan_head *plan)
{
    tw_c7x_tally x = {core, &core->core, 0, 0, 0};
    switch (plan->op->kind) {
    case TW_MATMUL_PLAN:
        ((tw_matmul_plan *)plan)->gemm = ((tw_matmul_plan *)plan)->problem; /* a C7x never swaps */
        if (tw_is_float(plan->kernel->type))
            cost_c7x_microkernels(&x, (tw_matmul_plan *)plan);
        else
            cost_on_unit(&x, (tw_matmul_plan *)plan);
        break;
    case TW_TRANSPOSE_PLAN: cost_c7x_transposes(&x, (const tw_transpose_plan *)plan); break;
    case TW_PANEL_PLAN: cost_c7x_panels(&x, (const tw_panel_plan *)plan); break;
    case TW_ELEMENTWISE_PLAN: cost_c7x_elementwise(&x, (const tw_elementwise_plan *)plan); break;
    case TW_REDUCTION_PLAN: cost_c7x_reduction(&x, (const tw_reduction_plan *)plan); break;
    }
    *total = (tw_tally){x.core, x.ideal, x.arch, x.overhead};
}
