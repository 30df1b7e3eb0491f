/* tw_estimate: finds what a core would run for a plan, and adds up its cost. */
#include "estimate.h"

TW_PRIVATE const tw_core_model *tw_core_named(const char *name)
{
    const tw_core_model *x = tw_cores;
    while (x->core.name != NULL && !tw_same_text(x->core.name, name))
        x++;
    return x;
}

TW_PRIVATE const tw_loop *tw_find_loop(const tw_core_model *core, unsigned id, tw_variant variant, size_t rows,
                                       size_t cols)
{
    for (const tw_isa_costs *const *isa = core->isas; *isa != NULL; isa++)
        for (const tw_loop *loop = (*isa)->loops; loop->elements != 0; loop++)
            if (loop->id == id && tw_same_variant(&loop->variant, &variant) && loop->rows <= rows &&
                loop->elements / loop->rows <= cols)
                return loop;
    return NULL;
}

TW_PRIVATE const tw_loop *tw_store_loop(const tw_core_model *core, const tw_matmul_plan *plan)
{
    const tw_stage *stage = &plan->problem.epilogue.stage;
    const bool is_fast_path = !TW_IS_SMALL && stage->rounding == TW_ROUND_DOUBLE && plan->problem.b_zero_point == 0 &&
                              !plan->problem.has_c && (stage->has_shifts || !stage->shifts_left);
    if (core->core.kind == TW_CPU_CORE && plan->blocking.requantises_inline)
        return tw_find_loop(core, TW_STORE_INLINE_LOOP, (tw_variant){.out = TW_S8}, SIZE_MAX, SIZE_MAX);
    const uint8_t out = plan->problem.out_type == TW_U8 ? TW_S8 : plan->problem.out_type;
    const unsigned mode = plan->problem.element != 1         ? TW_STORE_S64_LOOP
                          : out == TW_S32                    ? TW_STORE_S32_LOOP
                          : stage->rounding == TW_ROUND_FP32 ? TW_STORE_FP32_LOOP
                          : is_fast_path                     ? TW_STORE_FAST_LOOP
                                                             : TW_STORE_FIXED_POINT_LOOP;
    return tw_find_loop(core, mode, (tw_variant){.out = out}, SIZE_MAX, SIZE_MAX);
}

TW_PRIVATE const tw_loop *tw_panel_loop(const tw_core_model *core, const tw_panel_plan *plan)
{
    const bool cuts = !plan->of_transpose;
    const tw_loop *loop =
        tw_find_loop(core, plan->head.op->id, tw_variant_of_size(plan->problem.element),
                     cuts ? SIZE_MAX : plan->problem.width, cuts ? plan->problem.width : plan->problem.shape[TW_ROW]);
    const bool fits = loop != NULL && (cuts ? loop->elements / loop->rows : loop->rows) == plan->problem.width;
    return fits && plan->problem.out[TW_COL] == 1 && plan->problem.a[cuts ? TW_COL : TW_ROW] == 1 ? loop : NULL;
}

TW_PRIVATE tw_reduction_trips tw_count_reduction(const tw_core_model *core, const tw_reduction_plan *plan)
{
    const tw_sliding *x = &plan->problem.sliding;
    const unsigned id = plan->head.op->id;
    tw_reduction_trips trips = {tw_find_loop(core, id, plan->problem.variant, SIZE_MAX, SIZE_MAX),
                                tw_find_loop(core, TW_FINISH_LOOPS + id, plan->problem.variant, SIZE_MAX, SIZE_MAX), 0,
                                0};
    /* NOLINTNEXTLINE(*.NullDereference): every core has plain C, which has every variant */
    const size_t lanes = trips.step->elements, cols = (size_t)(x->x.taps < x->x.size ? x->x.taps : x->x.size);
    const bool goes_along = id != TW_OP_POOL2D && x->channels == 1 && x->x.in_step == 1;
    trips.finishes = (double)tw_line_count(x) * (double)x->x.outputs * tw_trips((size_t)x->channels, lanes);
    trips.steps = trips.finishes * (double)(x->planes.count * (x->y.taps < x->y.size ? x->y.taps : x->y.size)) *
                  tw_trips(cols, goes_along ? lanes : 1);
    return trips;
}

TW_PRIVATE void tw_replan(const tw_core_model *core, tw_matmul_plan *plan)
{
    for (const tw_isa_costs *const *isa = core->isas; *isa != NULL; isa++) {
        for (const tw_kernel *const *kernel = (*isa)->matmuls; *kernel != NULL; kernel++) {
            if ((*kernel)->type == plan->head.kernel->type &&
                tw_is_depthwise_kernel(*kernel) == tw_is_depthwise(plan) &&
                tw_repays_groups(*kernel, plan->problem.m, plan->problem.is_packed)) {
                plan->head.kernel = *kernel;
                tw_choose_matmul(plan, (*isa)->matmuls, &core->core);
                return;
            }
        }
    }
}

static double bytes_of(const tw_plan_head *plan)
{
    double bytes = (double)plan->out.span;
    for (size_t i = 0; i < plan->input_count; i++)
        bytes += (double)plan->inputs[i].span;
    return bytes;
}

/* The slower of the arithmetic and the memory. Lanes of 64 bits and of integers have half the rate of f32. */
static void cost_on_device(tw_tally *x, const tw_plan_head *plan)
{
    const uint8_t type = plan->kernel->type;
    const double lanes = x->core->vector_bytes / (tw_is_float(type) && tw_types[type].size <= 4 ? 4.0 : 8.0);
    const bool accumulates = plan->op->kind == TW_ELEMENTWISE_PLAN &&
                             ((const tw_elementwise_plan *)plan)->problem.first_input == TW_FIELD(out);
    x->ideal = x->arch = (double)plan->out.span / plan->out.alignment / lanes;
    if (plan->op->kind == TW_MATMUL_PLAN) {
        const tw_matmul_problem *problem = &((const tw_matmul_plan *)plan)->problem;
        const double per_output = (double)tw_batch_count(problem->batch) * (double)problem->k / lanes;
        const size_t side = tw_min(problem->m, problem->n) > TW_CL_SKINNY_SIDE ? TW_CL_LEAST_TILE : 1;
        x->ideal = per_output * (double)problem->m * (double)problem->n;
        x->arch = per_output * tw_trips(problem->m, side) * tw_trips(problem->n, side) * (double)(side * side);
    }
    const double traffic = (bytes_of(plan) + (accumulates ? (double)plan->out.span : 0)) * x->core->l3_miss;
    const float inefficiency = tw_is_float(type) ? x->core->float_slack : x->core->integer_slack;
    x->overhead = x->core->call + tw_larger(x->arch * (1 + inefficiency), traffic) - x->arch;
}

/* Replaces the cost of the general kernels by that of the fixed-shape kernel, if the core would run it. */
static void cost_fixed(tw_tally *x, const tw_core_model *core, const tw_plan_head *plan, size_t number)
{
    const bool is_matmul = plan->op->kind == TW_MATMUL_PLAN;
    const double inefficiency = !is_matmul                        ? x->core->map_slack
                                : tw_is_float(plan->kernel->type) ? x->core->float_slack
                                                                  : x->core->integer_slack;
    for (const tw_isa_costs *const *isa = core->isas; *isa != NULL; isa++) {
        double cycles = -1;
        size_t left = plan->free_size;
        for (const tw_fixed_cost *part = (*isa)->fixed; part->number != 0; part++) {
            if (part->number != number)
                continue;
            const size_t times = part->rows != 0 ? left / part->rows : 1;
            cycles = tw_larger(cycles, 0) + (double)times * tw_busiest(x->core, part->counts);
            left -= times * part->rows;
        }
        if (cycles >= 0) {
            *x = (tw_tally){x->core, x->ideal, 0, x->core->call};
            tw_add_phase(x, cycles, inefficiency, tw_traffic(x->core, bytes_of(plan), bytes_of(plan)));
            return;
        }
    }
}

static uint64_t whole_cycles(double cycles, uint64_t least)
{
    return cycles >= 0x1p64 ? UINT64_MAX : cycles > (double)least ? (uint64_t)(cycles + 0.001) : least;
}

TW_PRIVATE tw_cycles tw_estimate_on(const tw_core_model *core, const tw_plan *plan)
{
    tw_plan copy = *plan;
    tw_plan_head *head = (tw_plan_head *)&copy;
    tw_tally tally = {.core = &core->core};
    /* A C7x runs matmuls of 16-bit floats on the scalar kernels, and depthwise convolutions on microkernels, as a CPU
     * does. */
    const bool is_as_on_cpu = head->op->kind == TW_MATMUL_PLAN &&
                              ((tw_is_float(head->kernel->type) && tw_types[head->kernel->type].size == 2) ||
                               tw_is_depthwise((tw_matmul_plan *)head));
    if (head->out.span != 0 && core->core.kind == TW_DEVICE_CORE)
        cost_on_device(&tally, head);
    else if (head->out.span != 0)
        (core->core.kind == TW_C7X_CORE && !is_as_on_cpu ? tw_add_cost_on_c7x : tw_add_cost_on_cpu)(&tally, core, head);
    if (head->fixed != NULL)
        cost_fixed(&tally, core, head, head->fixed->number);

    tw_cycles cycles = {.ideal = whole_cycles(tally.ideal, tally.arch != 0),
                        .megahertz = whole_cycles(core->core.megahertz, 1)};
    cycles.arch = whole_cycles(tally.arch, cycles.ideal);
    cycles.est = whole_cycles(tally.arch + tally.overhead, cycles.arch);
    return cycles;
}

tw_status tw_estimate(const tw_plan *plan, const char *core, tw_cycles *cycles, tw_error *error)
{
    const tw_report report = {"estimate", error};
    if (tw_sealed_plan(plan) == NULL)
        return TW_FAIL(&report, TW_INVALID, "plan is not the result of a successful init");
    if (core == NULL || cycles == NULL)
        return TW_FAIL(&report, TW_INVALID, "%s is NULL", core == NULL ? "core" : "cycles");
    const tw_core_model *named = tw_core_named(core);
    if (named->core.name == NULL) {
        tw_begin_message(&report, TW_UNSUPPORTED, "core (%s) is none of", core);
        for (const tw_core_model *known = tw_cores; known->core.name != NULL; known++)
            tw_extend_message(&report, " %s", known->core.name);
        return TW_UNSUPPORTED;
    }
    *cycles = tw_estimate_on(named, plan);
    return TW_OK;
}
