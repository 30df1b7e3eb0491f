#include "ops/elementwise/elementwise.h"
#include "output_stage.h"

static tw_status check_factor(const tw_report *report, const char *name, const tw_tensor *tensor)
{
    if (tensor->type == TW_S16 && tensor->zero_point != 0)
        return TW_FAIL(report, TW_INVALID, "%s.zero_point (%d) must be 0 for s16", name, (int)tensor->zero_point);
    return tw_check_quantised(report, name, tensor);
}

static tw_status read_quantisation(const tw_report *report, tw_qmul_desc *desc, tw_op_constants *constants)
{
    TW_TRY(check_factor(report, "a", &desc->a));
    TW_TRY(check_factor(report, "b", &desc->b));
    TW_TRY(check_factor(report, "out", &desc->out));
    TW_TRY(tw_read_scale(report, desc->flags, &desc->scale));
    constants->qmul.a_zero = desc->a.zero_point;
    constants->qmul.b_zero = desc->b.zero_point;
    TW_TRY(tw_read_limits(report, TW_LIMITS_OF(desc), &desc->out, &constants->qmul.stage));
    if (desc->rounding == TW_ROUND_DOUBLE)
        return tw_scale_stage(report,
                              (double)desc->a.scale * tw_rounded(desc->b.scale * tw_rounded((float)desc->scale)),
                              desc->out.scale, &constants->qmul.stage);
    constants->qmul.a_scale = desc->a.scale;
    constants->qmul.b_scale = desc->b.scale;
    constants->qmul.out_scale = desc->out.scale;
    constants->qmul.scale = tw_rounded((float)desc->scale);
    constants->qmul.combined =
        tw_rounded(tw_divide(tw_rounded(desc->a.scale * desc->b.scale), desc->out.scale) * constants->qmul.scale);

    /* An infinite factor would make a NaN of a zero, and a NaN has no integer. */
    const float largest = desc->rounding == TW_ROUND_FP32
                              ? constants->qmul.combined
                              : (desc->a.type == TW_S16 ? 32768.0F : 255.0F) *
                                    (desc->a.scale > desc->b.scale ? desc->a.scale : desc->b.scale);
    if (tw_rounded(largest) > FLT_MAX)
        return TW_FAIL(report, TW_INVALID, "a.scale (%g), b.scale (%g), out.scale (%g) and scale (%g) overflow a float",
                       (double)desc->a.scale, (double)desc->b.scale, (double)desc->out.scale, desc->scale);

    /* From here on, every product of bytes but 0 saturates. */
    if (desc->out.type != TW_S16 && constants->qmul.combined > 256)
        constants->qmul.combined = 256;
    return TW_OK;
}

tw_status tw_qmul_init(tw_plan *storage, const tw_qmul_desc *given, tw_error *error)
{
    static const tw_op op = {"qmul", TW_OP_QMUL, tw_qmul_kernels, TW_ELEMENTWISE_OP};
    const tw_report report = {op.name, error};
    tw_elementwise_plan *plan = (tw_elementwise_plan *)storage;
    tw_qmul_desc desc;
    tw_layout x[3];

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_qmul_desc, out, TW_SCALE | TW_MIN | TW_MAX), given,
                         &desc));
    TW_TRY(tw_read_binary(&report, (const tw_tensor *const[]){&desc.a, &desc.b, &desc.out}, x));
    desc.rounding = desc.rounding != TW_ROUND_DEFAULT ? desc.rounding : TW_ROUND_FP32;
    if (desc.rounding != TW_ROUND_FP32 && desc.rounding != TW_ROUND_STEPWISE && desc.rounding != TW_ROUND_DOUBLE)
        return TW_FAIL(&report, TW_INVALID, "rounding (%u) is not TW_ROUND_FP32, STEPWISE or DOUBLE",
                       (unsigned)desc.rounding);
    const tw_variant variant = {.a = x[0].type, .b = x[1].type, .out = x[2].type, .rounding = (uint8_t)desc.rounding};
    TW_TRY(tw_choose_variant(&report, plan, &desc, &variant));
    TW_TRY(read_quantisation(&report, &desc, &plan->problem.constants));
    tw_finish_elementwise(plan, &x[2], (const tw_elementwise_input[]){{&x[0], TW_FIELD(a)}, {&x[1], TW_FIELD(b)}}, 2);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
