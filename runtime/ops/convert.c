#include "convert/by_rows.h"
#include "ops/elementwise/elementwise.h"
#include "output_stage.h"

/* Only quantising has a choice. */
static tw_status read_convert_rounding(const tw_report *report, tw_convert_desc *desc)
{
    const bool from_float = tw_is_float(desc->a.type), to_float = tw_is_float(desc->out.type);
    const uint32_t given = desc->rounding;
    const bool quantises = from_float && !to_float, requantises = !from_float && !to_float;
    desc->rounding = !quantises ? TW_ROUND_DEFAULT : given == TW_ROUND_EVEN ? TW_ROUND_EVEN : TW_ROUND_AWAY;
    if (given == TW_ROUND_DEFAULT || given == desc->rounding || (requantises && given == TW_ROUND_DOUBLE))
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "rounding (%u) is not %s", (unsigned)given,
                   quantises     ? "TW_ROUND_AWAY or EVEN"
                   : requantises ? "TW_ROUND_DOUBLE, which integers need"
                                 : "0, which a float out needs");
}

static tw_status read_conversion(const tw_report *report, const tw_convert_desc *desc, tw_op_constants *constants)
{
    const bool from_float = tw_is_float(desc->a.type), to_float = tw_is_float(desc->out.type);
    TW_TRY((from_float ? tw_check_unquantised : tw_check_quantised)(report, "a", &desc->a));
    TW_TRY((to_float ? tw_check_unquantised : tw_check_quantised)(report, "out", &desc->out));
    constants->convert.a_zero = desc->a.zero_point;
    constants->convert.scale = from_float ? desc->out.scale : to_float ? desc->a.scale : 0;
    if (to_float)
        return TW_OK;
    TW_TRY(tw_read_limits(report, (tw_limits){0}, &desc->out, &constants->convert.stage));
    return from_float ? TW_OK : tw_scale_stage(report, desc->a.scale, desc->out.scale, &constants->convert.stage);
}

static tw_status plan_by_elements(const tw_report *report, tw_elementwise_plan *plan, tw_convert_desc *desc,
                                  const tw_layout *a, const tw_layout *out)
{
    TW_TRY(read_convert_rounding(report, desc));
    const bool keeps_scale = a->element == 1 && out->element == 1 && desc->a.scale == desc->out.scale;
    const tw_variant variant = {
        .a = a->type, .out = out->type, .rounding = keeps_scale ? TW_ROUND_NONE : (uint8_t)desc->rounding};
    TW_TRY(tw_choose_variant(report, plan, desc, &variant));
    TW_TRY(read_conversion(report, desc, &plan->problem.constants));
    tw_finish_elementwise(plan, out, &(tw_elementwise_input){a, TW_FIELD(a)}, 1);
    return TW_OK;
}

tw_status tw_convert_init(tw_plan *storage, const tw_convert_desc *given, tw_error *error)
{
    static const tw_op op = {"convert", TW_OP_CONVERT, tw_convert_kernels, TW_ELEMENTWISE_OP};
    const tw_report report = {op.name, error};
    tw_elementwise_plan *plan = (tw_elementwise_plan *)storage;
    tw_convert_desc desc;
    tw_layout a, out;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_convert_desc, out, 0), given, &desc));
    TW_TRY(tw_read_unary(&report, &desc.a, &desc.out, &a, &out));
    TW_TRY(tw_is_present(&desc.row_scales) ? tw_plan_by_rows(&report, plan, &desc, &a, &out)
                                           : plan_by_elements(&report, plan, &desc, &a, &out));
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
