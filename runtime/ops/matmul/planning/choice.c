/* Chooses a matmul's kernel and its strategy for B, by their estimated cost. */
#include "ops/matmul/matmul.h"

enum {
    TW_DOT_VECTORS = 8,     /* dot products serve up to this many rows of A or columns of B */
    TW_STREAM_PANELS = 4,   /* with more micro-panels of A than this, a large B is always packed */
    TW_SMALL_B_PANELS = 12, /* with no more than this, a small one never is */
    TW_NOMINAL_ROWS = 240   /* packed weights serve every M, so their kernel is chosen for this one */
};

/* Flipping the top bit adds 128 to an s8 and makes it a u8, or takes 128 from a u8 and makes it an s8. */
static tw_byte_operands in_kernel_signedness(const tw_matmul_plan *plan, const tw_matmul_kernel *kernel)
{
    const bool flips_a = kernel->matrix_unit == NULL && (plan->problem.a_type == TW_U8) != kernel->a_is_unsigned;
    const bool flips_b = kernel->matrix_unit == NULL && plan->problem.b_type == TW_U8;
    const int32_t moved = kernel->a_is_unsigned ? 128 : -128;
    return (tw_byte_operands){
        .a_flip = flips_a ? 0x80 : 0,
        .flips_b = flips_b,
        .a_zero = plan->problem.a_zero_point + (flips_a ? moved : 0),
        .b_zero = plan->problem.b_zero_point - (flips_b ? 128 : 0),
    };
}

TW_PRIVATE void tw_adopt_kernel(tw_matmul_plan *plan, const tw_kernel *kernel)
{
    plan->head.kernel = kernel;
    plan->bytes =
        tw_multiplies_bytes(plan) ? in_kernel_signedness(plan, tw_matmul_kernel_of(plan)) : (tw_byte_operands){0};
}

/* The candidates, as bits. Those that cannot win are left out, so that planning a small matmul estimates nothing. */
static unsigned strategies_for_b(const tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const ptrdiff_t element = plan->problem.element;
    const size_t mr = kernel->kernel.rows;
    if (TW_IS_SMALL || plan->problem.is_packed || tw_multiplies_integers(plan))
        return 1U << (plan->problem.is_packed ? TW_B_PREPACKED : TW_B_PACKED);

    const bool is_small = tw_is_small_b(plan),
               has_rows = plan->problem.b.col == element && plan->problem.n >= kernel->lanes && plan->problem.k != 0;
    unsigned strategies = has_rows && is_small && plan->problem.m <= TW_SMALL_B_PANELS * mr ? 0 : 1U << TW_B_PACKED;
    if (has_rows && (is_small || plan->problem.m <= TW_STREAM_PANELS * mr))
        strategies |= 1U << TW_B_IN_PLACE;
    if (has_rows && !is_small && plan->problem.m == 1 && plan->problem.n >= (size_t)4 * kernel->lanes)
        strategies |= 1U << TW_B_GEMV_AXPY;
    if (plan->problem.a.col == element && plan->problem.b.row == element && plan->problem.k >= TW_GEMV_LEAST_DEPTH &&
        tw_min(plan->problem.m, plan->problem.n) <= TW_DOT_VECTORS)
        strategies |= 1U << TW_B_GEMV_DOT;
    return strategies;
}

static bool is_rival(const tw_kernel *x, tw_kernel first)
{
    return x->isa == first.isa && x->type == first.type;
}

static double cost_of(tw_matmul_plan *plan, tw_b_strategy strategy, const tw_core *core)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    if (strategy == TW_B_PREPACKED)
        return tw_cost_of_macro_kernel(core, kernel, TW_NOMINAL_ROWS, plan->problem.n,
                                       tw_trips(plan->weights.layout.k, kernel->depth), true);
    tw_tally tally = {.core = core};
    tw_block_matmul(plan, strategy);
    tw_add_matmul_cost(&tally, plan);
    return tally.arch + tally.overhead;
}

TW_PRIVATE void tw_choose_matmul(tw_matmul_plan *plan, const tw_kernel *const *kernels, const tw_core *core)
{
    const tw_kernel *best = plan->head.kernel, *const alone[] = {best, NULL}, first = *best;
    const bool is_empty = plan->problem.m == 0 || plan->problem.n == 0 || tw_batch_count(plan->problem.batch) == 0;
    size_t rivals = 0;
    kernels = kernels != NULL ? kernels : alone;
    for (const tw_kernel *const *kernel = kernels; *kernel != NULL; kernel++)
        rivals += is_rival(*kernel, first);

    tw_b_strategy best_strategy = TW_B_PACKED;
    double least = -1;
    for (const tw_kernel *const *kernel = kernels; *kernel != NULL; kernel++) {
        if (!is_rival(*kernel, first))
            continue;
        tw_adopt_kernel(plan, *kernel);
        const unsigned strategies = strategies_for_b(plan);
        const bool is_forced = TW_IS_SMALL || (rivals == 1 && (strategies & (strategies - 1)) == 0) ||
                               (is_empty && !plan->problem.is_packed);
        for (unsigned strategy = 0; strategies >> strategy != 0; strategy++) {
            if ((strategies >> strategy & 1) == 0)
                continue;
            const double cost = is_forced ? 0 : cost_of(plan, (tw_b_strategy)strategy, core);
            if (least < 0 || cost < least) {
                best = *kernel;
                best_strategy = (tw_b_strategy)strategy;
                least = cost;
            }
        }
    }
    tw_adopt_kernel(plan, best);
    if (!is_empty)
        tw_block_matmul(plan, best_strategy);
}
