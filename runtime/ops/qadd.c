#include "ops/elementwise/elementwise.h"
#include "output_stage.h"

static tw_status read_float_sum(const tw_report *report, const tw_qadd_desc *desc, tw_op_constants *constants)
{
    TW_TRY(tw_check_unquantised(report, "a", &desc->a));
    TW_TRY(tw_check_unquantised(report, "b", &desc->b));
    constants->qadd.sign = desc->flags & TW_SUBTRACT ? -1.0F : 1.0F;
    return tw_read_f32_limits(report, TW_LIMITS_OF(desc), &desc->out, &constants->qadd.min, &constants->qadd.max);
}

/* The kernel takes the input with the larger scale first, and `swaps` says that this is b. */
static tw_status read_quantised_sum(const tw_report *report, const tw_qadd_desc *desc, bool swaps,
                                    tw_op_constants *constants)
{
    TW_TRY(tw_check_quantised(report, "a", &desc->a));
    TW_TRY(tw_check_quantised(report, "b", &desc->b));
    TW_TRY(tw_check_quantised(report, "out", &desc->out));
    const tw_tensor *coarse = swaps ? &desc->b : &desc->a, *fine = swaps ? &desc->a : &desc->b;
    const bool subtracts = (desc->flags & TW_SUBTRACT) != 0;
    const double grid = 2.0 * coarse->scale;
    constants->qadd.a_zero = coarse->zero_point;
    constants->qadd.b_zero = fine->zero_point;
    constants->qadd.a_sign = subtracts && swaps ? -1 : 1;
    constants->qadd.b_mask = subtracts && !swaps ? -1 : 0;
    tw_split_scale(fine->scale, grid, &constants->qadd.b_multiplier, &constants->qadd.b_shift);
    TW_TRY(tw_read_limits(report, TW_LIMITS_OF(desc), &desc->out, &constants->qadd.stage));
    return tw_scale_stage(report, grid / (1 << TW_QADD_FRACTION_BITS), desc->out.scale, &constants->qadd.stage);
}

tw_status tw_qadd_init(tw_plan *storage, const tw_qadd_desc *given, tw_error *error)
{
    static const tw_op op = {"qadd", TW_OP_QADD, tw_qadd_kernels, TW_ELEMENTWISE_OP};
    const tw_report report = {op.name, error};
    tw_elementwise_plan *plan = (tw_elementwise_plan *)storage;
    tw_qadd_desc desc;
    tw_layout x[3];

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_qadd_desc, out, TW_SUBTRACT | TW_MIN | TW_MAX), given,
                         &desc));
    TW_TRY(tw_read_binary(&report, (const tw_tensor *const[]){&desc.a, &desc.b, &desc.out}, x));
    TW_TRY(tw_choose_variant(&report, plan, &desc, &(tw_variant){.a = x[0].type, .b = x[1].type, .out = x[2].type}));
    const bool swaps = desc.b.scale > desc.a.scale;
    TW_TRY(desc.out.type == TW_F32 ? read_float_sum(&report, &desc, &plan->problem.constants)
                                   : read_quantised_sum(&report, &desc, swaps, &plan->problem.constants));
    const tw_elementwise_input inputs[] = {{&x[0], TW_FIELD(a)}, {&x[1], TW_FIELD(b)}};
    tw_finish_elementwise(plan, &x[2], (const tw_elementwise_input[]){inputs[swaps], inputs[!swaps]}, 2);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
