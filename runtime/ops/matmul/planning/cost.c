/* Estimates the cost of a matmul on microkernels, by following the loops of ops/matmul/run.c. */
#include "ops/conv2d/depthwise.h"

static double cycles_per_iteration(const tw_core *core, const uint8_t counts[TW_CLASSES], double chain)
{
    float widened[TW_CLASSES];
    for (size_t kind = 0; kind < TW_CLASSES; kind++)
        widened[kind] = counts[kind];
    return tw_larger(tw_busiest(core, widened),
                     counts[TW_MULTIPLIES] + counts[TW_DOTS] != 0 ? chain * core->latency : 0);
}

/* The cycles of so many loads and stores of vectors, with `others` instructions of one kind between them. */
static double of_vectors(const tw_core *core, double loads, double stores, size_t kind, double others)
{
    float counts[TW_CLASSES] = {[TW_LOADS] = (float)loads, [TW_STORES] = (float)stores};
    counts[kind] = (float)others;
    return tw_busiest(core, counts);
}

static double micro_panel_cycles(const tw_core *core, const tw_matmul_kernel *kernel, size_t height, size_t cols,
                                 double steps, bool packed)
{
    if (height == 0)
        return 0;
    const tw_microkernel *ukernel = tw_microkernel_for(kernel, height);
    double cycles = 0;
    for (size_t left = tw_round_up(cols, kernel->lanes); left != 0; left %= ukernel->cols, ukernel++) {
        if (left < ukernel->cols)
            continue;
        const bool is_main = packed && height == kernel->kernel.rows && ukernel->cols == kernel->kernel.cols;
        const double step =
            is_main ? cycles_per_iteration(core, kernel->packed_iteration, kernel->packed_steps) / kernel->packed_steps
                    : cycles_per_iteration(core, ukernel->step, 1);
        const size_t tiles = left / ukernel->cols * (height / ukernel->rows),
                     acc = (size_t)ukernel->rows * ukernel->cols / kernel->lanes;
        cycles += (double)tiles * (steps * step + (double)acc + core->tile);
    }
    return cycles;
}

static double columns_cycles(const tw_core *core, const tw_matmul_kernel *kernel, size_t rows, size_t cols,
                             double steps, bool packed)
{
    const tw_micro_panels panels = tw_micro_panels_of(kernel, rows, cols);
    const size_t mr = kernel->kernel.rows;
    const double tall = panels.tall == 0 ? 0
                                         : tw_trips(panels.tall, kernel->tall_rows) *
                                               micro_panel_cycles(core, kernel, kernel->tall_rows, cols, steps, packed);
    return tall +
           tw_trips(panels.whole, mr) *
               micro_panel_cycles(core, kernel, panels.whole != 0 ? mr : 0, cols, steps, packed) +
           micro_panel_cycles(core, kernel, panels.longer, cols, steps, packed) +
           micro_panel_cycles(core, kernel, panels.last, cols, steps, packed);
}

TW_PRIVATE double tw_cost_of_macro_kernel(const tw_core *core, const tw_matmul_kernel *kernel, size_t rows, size_t cols,
                                          double steps, bool packed)
{
    const size_t lone = tw_lone_columns(kernel, rows, cols);
    return columns_cycles(core, kernel, rows, cols - lone, steps, packed) +
           (lone != 0 ? columns_cycles(core, kernel, rows, lone, steps, packed) : 0);
}

/* The sizes of one matrix of a matmul: its bytes, and the iterations of its blocking loops. */
typedef struct tw_extent {
    double a, b, out, footprint;
    double vector_bytes, inefficiency;
    double widths, rows, depths; /* blocks */
} tw_extent;

/* tw_copy between a dense matrix and `times` others of these strides, somewhere in the matmul's footprint. A transpose
 * that is narrower than its tile takes a thin kernel, if it has a vector of pixels. */
static void cost_copy(tw_tally *x, const tw_extent *size, double times, size_t rows, size_t cols,
                      const tw_matmul_strides *other, ptrdiff_t element)
{
    const double elements = times * (double)rows * (double)cols, bytes = elements * (double)element;
    const double vectors = bytes / size->vector_bytes, traffic = tw_traffic(x->core, bytes, size->footprint);
    const size_t lanes = (size_t)size->vector_bytes / (size_t)element;
    const size_t least_rows = lanes >= 32 ? 16 / (size_t)element : tw_max(lanes, 1);
    const double zips = lanes >= 8 ? 4 : 2,
                 tiles = times * tw_trips(rows, least_rows) * tw_trips(cols, tw_max(lanes, 1));
    if (other->col == element)
        tw_add_phase(x, of_vectors(x->core, vectors, vectors, TW_ITERATIONS, vectors / 4), x->core->move_slack,
                     traffic + tw_traffic(x->core, bytes, bytes / times));
    else if (other->row == element && cols >= lanes && rows >= least_rows)
        tw_add_phase(x, of_vectors(x->core, vectors, vectors, TW_SHUFFLES, zips * tiles * (double)least_rows),
                     x->core->move_slack, tw_scattered_traffic(x->core, bytes, size->footprint));
    else if (other->row == element && tw_min(rows, cols) > 1 && tw_max(rows, cols) > lanes && lanes > 1)
        tw_add_phase(x, of_vectors(x->core, 2 * vectors, vectors, TW_SHUFFLES, 3 * vectors), x->core->move_slack,
                     traffic);
    else
        tw_add_phase(x, of_vectors(x->core, elements, elements, TW_ITERATIONS, 2 * elements), x->core->move_slack,
                     tw_scattered_traffic(x->core, bytes, size->footprint));
}

/* Where the elements of a group lie together, it moves as one. Otherwise each group of rows is interleaved first. */
static void cost_packing(tw_tally *x, const tw_matmul_plan *plan, const tw_extent *size)
{
    const size_t n = plan->gemm.n, k = plan->gemm.k;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const ptrdiff_t element = plan->gemm.element, group = element * kernel->depth;
    const ptrdiff_t b_row = plan->gemm.b.row, b_col = plan->gemm.b.col;
    const bool along_k = b_row == element && b_col != element, interleaves = kernel->depth > 1 && !along_k;
    const size_t groups = tw_divide_up(k, kernel->depth), rest = n % kernel->kernel.cols;
    const tw_matmul_strides b = {.row = along_k ? group : b_row, .col = along_k ? b_col : b_col == element ? group : 0};
    const double times = size->rows * (1 + interleaves);
    cost_copy(x, size, times, groups, n - rest, &b, group);
    cost_copy(x, size, times, groups, rest, &b, group);
    const double padded = (double)groups * (double)group * (double)tw_round_up(n, kernel->kernel.cols);
    x->arch += size->rows * padded * plan->bytes.flips_b * of_vectors(x->core, 1, 1, TW_ITERATIONS, 3) / 8;
    x->overhead +=
        size->rows * x->core->edge *
        ((rest != 0 ? (double)groups * (along_k ? 0.5 : 2) : 0) + (k % kernel->depth != 0 ? (double)n / 5 : 0));
    x->overhead += size->rows * x->core->pass *
                   (interleaves ? size->widths * (double)groups / 2
                                : size->depths * (along_k ? tw_trips(n, kernel->kernel.cols) / 2 : size->widths));
}

static void cost_staging(tw_tally *x, const tw_matmul_plan *plan, const tw_extent *size)
{
    const size_t m = plan->gemm.m, n = plan->gemm.n, k = plan->gemm.k;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const tw_blocking *blocking = &plan->blocking;
    const ptrdiff_t out_size = plan->gemm.out_size;
    if (blocking->b_strategy == TW_B_PACKED)
        cost_packing(x, plan, size);
    if (blocking->gather_b)
        cost_copy(x, size, tw_trips(m, blocking->ma), n, k,
                  &(tw_matmul_strides){.row = plan->gemm.is_packed ? plan->gemm.element : plan->gemm.b.col,
                                       .col = plan->gemm.b.row},
                  plan->gemm.element);
    if (blocking->gather_a)
        cost_copy(x, size, size->widths, m, k, &plan->gemm.a, plan->gemm.element);
    if (blocking->widens_a) {
        const double vectors = size->widths * (double)m * tw_trips(k * kernel->a_size, (size_t)size->vector_bytes);
        tw_add_phase(x, of_vectors(x->core, vectors, vectors, TW_ITERATIONS, 2 * vectors) * (1 + 4 * kernel->paired),
                     size->inefficiency, tw_traffic(x->core, size->widths * size->a, size->footprint));
    }
    if (blocking->gather_c)
        cost_copy(x, size, 1, m, n, &plan->gemm.c, out_size);
    if (blocking->scatter_out)
        cost_copy(x, size, 1, m, n, &plan->gemm.out, out_size);
}

/* A GEMV, by dot products or by axpy. B is read once for each row of A, and is then in some cache. */
static void cost_gemv(tw_tally *x, const tw_matmul_plan *plan, const tw_extent *size)
{
    const size_t m = plan->gemm.m, n = plan->gemm.n, k = plan->gemm.k;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const bool dots = plan->blocking.b_strategy == TW_B_GEMV_DOT;
    const double outputs = (double)m * (double)n;
    const bool is_float = tw_is_float(kernel->kernel.type), is_bytes = plan->gemm.element == 1;
    const double products =
        dots ? outputs * tw_trips(k, (size_t)kernel->lanes << is_bytes) : (double)k * tw_trips(n, kernel->lanes);
    const double cycles = of_vectors(x->core, 1.25 * products, products / 8, is_float ? TW_MULTIPLIES : TW_ALUS,
                                     products * (is_float   ? 1
                                                 : is_bytes ? 6
                                                            : 3)) +
                          (dots ? outputs * size->depths * (is_float ? 2 : 3) * x->core->latency : 0);
    const double streamed = tw_larger(size->a, size->b), again = (double)tw_min(m, n) - 1;
    const double block = streamed / (m <= n ? size->widths : tw_trips(m, plan->blocking.ma));
    tw_add_phase(x, cycles, size->inefficiency,
                 tw_traffic(x->core, size->a + size->b, size->footprint) +
                     tw_traffic(x->core, again * streamed, block));
    tw_add_phase(x, tw_cost_of_macro_kernel(x->core, kernel, m, n, 0, false), 0, 0);
}

/* Only the first micro-panel of A waits for a block of B. The others find the block in the cache that it fits. */
static void cost_microkernels(tw_tally *x, const tw_matmul_plan *plan, const tw_extent *size)
{
    const size_t m = plan->gemm.m, n = plan->gemm.n, k = plan->gemm.k;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const tw_blocking *blocking = &plan->blocking;
    const bool packed = blocking->b_strategy != TW_B_IN_PLACE;
    const double steps = tw_trips(k, kernel->depth) / size->depths, panels = tw_trips(m, kernel->kernel.rows);
    const size_t shifted = blocking->shifts_edge ? n % kernel->lanes : 0;
    double cycles = tw_cost_of_macro_kernel(x->core, kernel, m, n - shifted, steps, packed) +
                    tw_cost_of_macro_kernel(x->core, kernel, m, shifted, steps, packed);
    if (plan->bytes.b_zero != 0)
        cycles += size->widths * tw_cost_of_macro_kernel(x->core, kernel, m, kernel->lanes, steps, false);
    if (plan->bytes.a_zero != 0 && !plan->gemm.is_packed)
        cycles += size->rows * tw_cost_of_macro_kernel(x->core, kernel, 1, n, steps, false);
    cycles *= size->depths;

    const double block = size->b / size->widths / size->depths,
                 first = blocking->b_strategy == TW_B_PACKED ? 0 : size->rows / panels;
    const double acc = (double)m * (double)n * kernel->acc_size;
    const double streamed =
        (blocking->widens_a || blocking->gather_a ? 0 : size->widths * size->a) + (1 + plan->gemm.has_c) * size->out;
    const double others = tw_traffic(x->core, streamed, size->footprint) +
                          tw_traffic(x->core, 2 * (size->depths - 1) * acc, acc / size->widths / size->rows + block);
    const double of_b = (tw_streams_b(plan, blocking->b_strategy) ? tw_scattered_traffic : tw_traffic)(
        x->core, panels * size->b, size->footprint);
    tw_add_phase(x, first * cycles, size->inefficiency, first * (others + of_b));
    tw_add_phase(x, (1 - first) * cycles, size->inefficiency,
                 (1 - first) * (others + tw_traffic(x->core, panels * size->b, block)));
}

TW_PRIVATE void tw_add_matmul_cost(tw_tally *x, const tw_matmul_plan *plan)
{
    const tw_matmul_problem *problem = &plan->gemm;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const tw_blocking *blocking = &plan->blocking;
    const double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k,
                 matrices = (double)tw_batch_count(problem->batch);
    tw_extent size = {.a = m * k * problem->element, .b = k * n * problem->element, .out = m * n * problem->out_size};
    size.footprint = matrices * (size.a + size.b + size.out) + (double)plan->head.slice_workspace;
    size.vector_bytes = (double)tw_vector_bytes(kernel);
    size.inefficiency = tw_is_float(kernel->kernel.type) ? x->core->float_slack : x->core->integer_slack;
    size.widths = tw_trips(problem->n, blocking->nc);
    size.rows = tw_trips(problem->m, blocking->mc);
    size.depths = tw_larger(tw_trips(problem->k, blocking->kc), 1);

    if (tw_is_depthwise(plan)) {
        tw_add_phase(x, tw_cost_of_depthwise(x->core, plan), size.inefficiency,
                     tw_traffic(x->core, 2 * matrices * size.out, 2 * matrices * size.out));
        return;
    }
    tw_tally one = {.core = x->core};
    cost_staging(&one, plan, &size);
    (blocking->b_strategy >= TW_B_GEMV_DOT ? cost_gemv : cost_microkernels)(&one, plan, &size);
    one.overhead += x->core->pass * (1 + size.widths * size.depths * tw_trips(problem->m, blocking->ma));

    /* A ragged last vector of floats is stored in pieces. */
    if (tw_is_float(kernel->kernel.type) && problem->n % kernel->lanes != 0)
        one.overhead += m * x->core->edge / 4;
    x->arch += matrices * one.arch;
    x->overhead += matrices * one.overhead;
}
