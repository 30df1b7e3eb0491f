#include "ops/elementwise/elementwise.h"
#include "output_stage.h"

static tw_status read_float_sum(const tw_report *report, const tw_qadd_desc *desc, tw_op_constants *constants)
{
    TW_TRY(tw_check_unquantised(report, "a", &desc->a));
    TW_TRY(tw_check_unquantised(report, "b", &desc->b));
    constants->qadd.sign = desc->flags & TW_SUBTRACT ? -1.0F : 1.0F;
    return tw_read_f32_limits(report, TW_LIMITS_OF(desc), &desc->out, &constants->qadd.min, &constants->qadd.max);
}

/* For a magnitude below 2^31. */
static int32_t nearest(double x)
{
    return (int32_t)(x < 0 ? x - 0.5 : x + 0.5);
}

/* The constants of alpha * a + beta * b + offset with 16 fraction bits, for a and b as signed bytes. Each factor has 8
 * fraction bits in `high` and 15 more in `low`, with alpha's in the low halves. This estimate is within 2.5 units of
 * the real sum, and the exact result's roundings move that by less than 1 + size / 4. The offset includes a margin for
 * both, so the estimate is in doubt only if its fraction is below twice that. With no constants, it always is. */
static void estimate_sum(double alpha, double beta, const tw_tensor *out, tw_op_constants *constants)
{
    const double factors[] = {alpha, beta}, size = (alpha < 0 ? -alpha : alpha) + (beta < 0 ? -beta : beta);
    constants->qadd.doubt = 1;
    if (size >= (double)TW_QADD_ESTIMATED_SCALE)
        return;
    for (size_t at = 0; at < 2; at++) {
        const int32_t high = nearest(factors[at] * 256), low = nearest((factors[at] * 256 - high) * 0x1p15);
        constants->qadd.high += at == 0 ? high & 0xffff : high * 0x10000;
        constants->qadd.low += at == 0 ? low & 0xffff : low * 0x10000;
    }
    const int32_t margin = 5 + (int32_t)size, centre = out->type == TW_U8 ? 128 : 0;
    const double zeros = alpha * (constants->qadd.a_zero - centre) + beta * (constants->qadd.b_zero - centre);
    constants->qadd.offset = nearest((out->zero_point + 0.5 - zeros) * 0x1p16) + margin;
    constants->qadd.doubt = 2 * margin + 1;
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
    estimate_sum(constants->qadd.a_sign * (double)coarse->scale / desc->out.scale,
                 (1 + 2 * constants->qadd.b_mask) * (double)fine->scale / desc->out.scale, &desc->out, constants);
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
