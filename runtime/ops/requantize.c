#include "ops/elementwise/elementwise.h"
#include "output_stage.h"

static tw_status check_requantize_data(const tw_report *report, const tw_plan_head *plan, const tw_operands *operands)
{
    return tw_check_per_channel(report, &((const tw_elementwise_plan *)plan)->problem.constants.requantize.stage,
                                operands);
}

static tw_status read_requantized(const tw_report *report, const tw_requantize_desc *desc, tw_layout *a, tw_layout *out)
{
    TW_TRY(tw_read_unary(report, &desc->a, &desc->out, a, out));
    if (a->type != TW_S32 || (out->type != TW_U8 && out->type != TW_S8 && out->type != TW_S16))
        return TW_FAIL(report, TW_UNSUPPORTED, "the types %s -> %s are not s32 -> u8, s8 or s16",
                       tw_types[a->type].name, tw_types[out->type].name);
    if (desc->a.zero_point != 0)
        return TW_FAIL(report, TW_INVALID, "a.zero_point (%d) must be 0 for s32", (int)desc->a.zero_point);
    return tw_check_zero_point(report, "a", &desc->a);
}

tw_status tw_requantize_init(tw_plan *storage, const tw_requantize_desc *given, tw_error *error)
{
    static const tw_op op = {"requantize", TW_OP_REQUANTIZE, tw_requantize_kernels, TW_ELEMENTWISE_OP,
                             .check = check_requantize_data};
    const tw_report report = {op.name, error};
    tw_elementwise_plan *plan = (tw_elementwise_plan *)storage;
    tw_stage *stage = &plan->problem.constants.requantize.stage;
    tw_requantize_desc desc;
    tw_layout a, out;
    tw_per_channel channels;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_requantize_desc, out, TW_MIN | TW_MAX), given, &desc));
    TW_TRY(read_requantized(&report, &desc, &a, &out));
    const tw_stage_request request = {TW_STAGE_FIELDS(&desc), NULL, "a", &desc.a, &desc.out, 32};
    TW_TRY(tw_read_stage(&report, &request, &plan->head, &out, stage, &channels));

    /* TW_ROUND_SHIFT has no multipliers, and its kernel ignores what it is given in their place. */
    const tw_elementwise_input shifts = {&channels.shifts, TW_FIELD(shifts)};
    const tw_elementwise_input first = stage->has_scales ? (tw_elementwise_input){&channels.scales, TW_FIELD(scales)}
                                       : stage->has_multipliers
                                           ? (tw_elementwise_input){&channels.multipliers, TW_FIELD(multipliers)}
                                           : shifts;
    const uint8_t rounding = stage->rounding == TW_ROUND_FP32 ? TW_ROUND_FP32 : TW_ROUND_DOUBLE;
    TW_TRY(
        tw_choose_variant(&report, plan, &desc,
                          &(tw_variant){.a = a.type, .b = first.layout->type, .out = out.type, .rounding = rounding}));
    tw_finish_elementwise(plan, &out, (const tw_elementwise_input[]){{&a, TW_FIELD(a)}, first, shifts},
                          stage->has_scales   ? 2
                          : stage->has_shifts ? 3
                                              : 1);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
