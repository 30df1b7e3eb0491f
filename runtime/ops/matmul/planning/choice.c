/* Chooses a matmul's kernel and its strategy for B, by their estimated cost. */
#include "ops/conv2d/depthwise.h"

enum {
    TW_DOT_VECTORS = 8,     /* dot products serve up to this many rows of A or columns of B */
    TW_MOST_GATHERED = 16,  /* and gather up to this many that are not dense along K */
    TW_STREAM_PANELS = 4,   /* with more micro-panels of A than this, a large B is always packed */
    TW_SMALL_B_PANELS = 12, /* with no more than this, a small one never is */
    TW_NOMINAL_ROWS = 240   /* packed weights serve every M, so their kernel is chosen for this one */
};

/* Flipping the top bit adds 128 to an s8 and makes it a u8, or takes 128 from a u8 and makes it an s8. */
static tw_byte_operands in_kernel_signedness(const tw_matmul_plan *plan, const tw_matmul_kernel *kernel)
{
    const bool flips_a = !tw_has_matrix_unit(kernel) && (plan->gemm.a_type == TW_U8) != kernel->a_is_unsigned;
    const bool flips_b = !tw_has_matrix_unit(kernel) && plan->gemm.b_type == TW_U8;
    const int32_t moved = kernel->a_is_unsigned ? 128 : -128;
    return (tw_byte_operands){
        .a_flip = flips_a ? 0x80 : 0,
        .flips_b = flips_b,
        .a_zero = plan->gemm.a_zero_point + (flips_a ? moved : 0),
        .b_zero = plan->gemm.b_zero_point - (flips_b ? 128 : 0),
    };
}

TW_PRIVATE void tw_adopt_kernel(tw_matmul_plan *plan, const tw_kernel *kernel)
{
    plan->head.kernel = kernel;
    plan->bytes =
        tw_multiplies_bytes(plan) ? in_kernel_signedness(plan, tw_matmul_kernel_of(plan)) : (tw_byte_operands){0};
}

static bool suits_dots(const tw_matmul_plan *plan)
{
    const tw_matmul_problem *x = &plan->gemm;
    return !tw_has_windows(plan) && tw_matmul_kernel_of(plan)->acc_size <= sizeof(double) &&
           x->k >= TW_GEMV_LEAST_DEPTH && tw_min(x->m, x->n) <= TW_DOT_VECTORS &&
           (x->a.col == x->element || x->m <= TW_MOST_GATHERED) && (x->b.row == x->element || x->n <= TW_MOST_GATHERED);
}

/* The candidates, as bits. Those that cannot win are left out, so that planning a small matmul estimates nothing. */
static unsigned strategies_for_b(const tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const ptrdiff_t element = plan->gemm.element;
    const size_t mr = kernel->kernel.rows;
    if (plan->gemm.is_packed || tw_has_matrix_unit(kernel))
        return 1U << (plan->gemm.is_packed ? TW_B_PREPACKED : TW_B_PACKED);
    if (tw_suits_bare_dots(plan))
        return 1U << TW_B_GEMV_DOT;
    const unsigned dots = suits_dots(plan) ? 1U << TW_B_GEMV_DOT : 0;
    if (tw_multiplies_integers(plan))
        return 1U << TW_B_PACKED | dots;

    const bool is_small = tw_is_small_b(plan), has_rows = kernel->depth == 1 && plan->gemm.b.col == element &&
                                                          plan->gemm.n >= kernel->lanes && plan->gemm.k != 0;
    unsigned strategies = has_rows && is_small && plan->gemm.m <= TW_SMALL_B_PANELS * mr ? 0 : 1U << TW_B_PACKED;
    if (has_rows && (is_small || plan->gemm.m <= TW_STREAM_PANELS * mr))
        strategies |= 1U << TW_B_IN_PLACE;
    if (has_rows && !is_small && !tw_has_windows(plan) && plan->gemm.m == 1 &&
        plan->gemm.n >= (size_t)4 * kernel->lanes)
        strategies |= 1U << TW_B_GEMV_AXPY;
    return strategies | dots;
}

static bool is_rival(const tw_kernel *x, tw_kernel first)
{
    return x->isa == first.isa && x->type == first.type && !tw_is_depthwise_kernel(x);
}

static double cost_of_run(tw_matmul_plan *plan, tw_b_strategy strategy, const tw_core *core)
{
    tw_tally tally = {.core = core};
    tw_block_matmul(plan, strategy);
    tw_add_matmul_cost(&tally, plan);
    return tally.arch + tally.overhead;
}

static double cost_of(tw_matmul_plan *plan, tw_b_strategy strategy, const tw_core *core)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    return strategy != TW_B_PREPACKED ? cost_of_run(plan, strategy, core)
                                      : tw_cost_of_macro_kernel(core, kernel, TW_NOMINAL_ROWS, plan->gemm.n,
                                                                tw_trips(plan->weights.layout.k, kernel->depth), true);
}

/* Vectors run along N, so an out of few columns may be better computed as its transpose. The epilogue has no
 * parameters for each row, and so nothing may vary by column. */
static bool may_swap(const tw_matmul_plan *plan)
{
    const tw_matmul_problem *x = &plan->problem;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    return kernel->kernel.isa != TW_ISA_C7X && !x->is_packed && !tw_has_windows(plan) && !tw_suits_bare_dots(plan) &&
           x->n < kernel->lanes && x->m > x->n && (!x->has_bias || x->n == 1) && !x->epilogue.stage.has_shifts &&
           !x->epilogue.stage.has_scales && !tw_dequantises(plan);
}

static tw_matmul_strides flipped_strides(tw_matmul_strides x)
{
    const ptrdiff_t row = x.row;
    x.row = x.col;
    x.col = row;
    return x;
}

/* Each group of a convolution is a matmul of its own, on its share of the columns. */
static void split_into_groups(tw_matmul_plan *plan)
{
    tw_matmul_problem *gemm = &plan->gemm;
    gemm->batch[TW_GROUPS] = (size_t)plan->convolution.groups;
    gemm->n /= gemm->batch[TW_GROUPS];
    gemm->b.batch[TW_GROUPS] = gemm->is_packed ? 1 : tw_offset(gemm->n, gemm->b.col);
    gemm->c.batch[TW_GROUPS] = tw_offset(gemm->n, gemm->c.col);
    gemm->out.batch[TW_GROUPS] = tw_offset(gemm->n, gemm->out.col);
    if (!gemm->is_packed)
        return;
    plan->weights.layout.n = gemm->n;
    plan->weights.batch[TW_GROUPS] = gemm->batch[TW_GROUPS];
    plan->weights.batch_strides[TW_GROUPS] = tw_offset(gemm->n, plan->weights.layout.col);
}

static void orient(tw_matmul_plan *plan, bool swaps)
{
    const tw_matmul_problem *x = &plan->problem;
    tw_matmul_problem *gemm = &plan->gemm;
    *gemm = *x;
    plan->is_swapped = swaps;
    if (tw_has_windows(plan) && !tw_is_depthwise(plan))
        split_into_groups(plan);
    if (TW_IS_SMALL || !swaps)
        return;
    gemm->m = x->n;
    gemm->n = x->m;
    gemm->a = flipped_strides(x->b);
    gemm->b = flipped_strides(x->a);
    gemm->c = flipped_strides(x->c);
    gemm->out = flipped_strides(x->out);
    gemm->bias_stride = 0;
    gemm->a_type = x->b_type;
    gemm->b_type = x->a_type;
    gemm->a_zero_point = x->b_zero_point;
    gemm->b_zero_point = x->a_zero_point;
}

/* Packed weights of very few columns are a plain matrix of groups, which dot products can read too. */
static tw_b_strategy strategy_for_weights(tw_matmul_plan *plan, const tw_core *core)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const bool is_row_layer = plan->gemm.m == 1 && plan->gemm.k <= TW_ROW_LAYER_DEPTH; /* it will be called directly */
    if (TW_IS_SMALL || tw_has_matrix_unit(kernel) || plan->gemm.n > kernel->lanes / 2U || is_row_layer)
        return TW_B_PREPACKED;
    return suits_dots(plan) && cost_of_run(plan, TW_B_GEMV_DOT, core) < cost_of_run(plan, TW_B_PREPACKED, core)
               ? TW_B_GEMV_DOT
               : TW_B_PREPACKED;
}

typedef struct tw_choice {
    const tw_kernel *kernel;
    tw_b_strategy strategy;
    bool swaps;
    double cost; /* negative until there is a candidate */
} tw_choice;

/* Tries each strategy for the plan's kernel and orientation. */
static void try_strategies(tw_matmul_plan *plan, const tw_core *core, bool has_rivals, tw_choice *best)
{
    tw_adopt_kernel(plan, plan->head.kernel);
    const unsigned strategies = strategies_for_b(plan);
    const bool is_forced = !has_rivals && (strategies & (strategies - 1)) == 0;
    for (unsigned strategy = 0; strategies >> strategy != 0; strategy++) {
        if ((strategies >> strategy & 1) == 0)
            continue;
        const double cost = is_forced ? 0 : cost_of(plan, (tw_b_strategy)strategy, core);
        if (best->cost < 0 || cost < best->cost)
            *best = (tw_choice){plan->head.kernel, (tw_b_strategy)strategy, plan->is_swapped, cost};
    }
}

TW_PRIVATE void tw_choose_matmul(tw_matmul_plan *plan, const tw_kernel *const *kernels, const tw_core *core)
{
    const tw_kernel *const alone[] = {plan->head.kernel, NULL}, first = *alone[0];
    const bool is_empty = plan->problem.m == 0 || plan->problem.n == 0 || tw_batch_count(plan->problem.batch) == 0;
    if (tw_is_depthwise(plan)) {
        orient(plan, false);
        tw_adopt_kernel(plan, alone[0]);
        tw_block_depthwise(plan);
        return;
    }
    size_t rivals = 0;
    kernels = kernels != NULL ? kernels : alone;
    for (const tw_kernel *const *kernel = kernels; *kernel != NULL; kernel++)
        rivals += is_rival(*kernel, first);

    tw_choice best = {alone[0], TW_B_PACKED, false, -1};
    const unsigned orientations = TW_IS_SMALL || (is_empty && !plan->problem.is_packed) ? 0 : 1U + may_swap(plan);
    for (unsigned swaps = 0; swaps < orientations; swaps++) {
        orient(plan, swaps);
        for (const tw_kernel *const *kernel = kernels; *kernel != NULL; kernel++) {
            plan->head.kernel = *kernel;
            if (is_rival(*kernel, first))
                try_strategies(plan, core, rivals * orientations > 1, &best);
        }
    }
    orient(plan, best.swaps);
    tw_adopt_kernel(plan, best.kernel);
    if (!is_empty)
        tw_block_matmul(plan, plan->problem.is_packed ? strategy_for_weights(plan, core) : best.strategy);
}
