#include "ops/reduction/reduction.h"
#include "output_stage.h"

/* The kernel scales each difference from the row's maximum to a number with 26 fraction bits. Those that would not fit
 * have an exponential of 0. */
static tw_status read_logits(const tw_report *report, const tw_softmax_desc *desc, float beta,
                             tw_op_constants *constants)
{
    tw_stage *stage = &constants->softmax.stage;
    const int32_t lowest = tw_types[desc->out.type].min, one = 1 << TW_SOFTMAX_FRACTION_BITS;
    TW_TRY(tw_check_quantised(report, "a", &desc->a));
    if (desc->out.scale != 1.0F / 256 || desc->out.zero_point != lowest || desc->out.frac_bits != 0)
        return TW_FAIL(report, TW_INVALID, "out.scale (%g) and zero_point (%d) differ from a softmax's (1/256 and %d)",
                       (double)desc->out.scale, (int)desc->out.zero_point, (int)lowest);
    const bool fits = tw_split_scale((double)beta * desc->a.scale * one, 1, &stage->multiplier, &stage->shift);
    stage->shifts_left = stage->shift < 0;
    constants->softmax.reach = !fits ? 0 : 31 * one >> (stage->shifts_left ? -stage->shift : 0);
    return TW_OK;
}

static tw_status read_softmax(const tw_report *report, tw_softmax_desc *desc, tw_op_constants *constants)
{
    TW_TRY(tw_read_flagged(report, "beta", "TW_BETA", desc->flags & TW_BETA, &desc->beta, 1));
    if (!(desc->beta <= FLT_MAX && desc->beta >= FLT_MIN))
        return TW_FAIL(report, TW_INVALID, "beta (%g) is not positive and finite as a float", desc->beta);
    if (desc->a.type != TW_F32)
        return read_logits(report, desc, tw_rounded((float)desc->beta), constants);
    constants->softmax.beta = (float)desc->beta;
    TW_TRY(tw_check_unquantised(report, "a", &desc->a));
    return tw_check_unquantised(report, "out", &desc->out);
}

/* Each row is an image with one window. */
static tw_sliding windows_of_rows(tw_layout a, tw_layout out)
{
    tw_sliding x = tw_one_window();
    x.x = tw_whole_axis(a.shape[TW_COL], 1);
    a.shape[TW_COL] = 1;
    a.stride[TW_COL] = out.stride[TW_COL] = 0;
    const tw_nest rows = tw_nest_of((const tw_layout *const[]){&a, &out}, 2);
    for (size_t d = TW_MAX_RANK; d-- > 0;)
        tw_extend_stack(&x.images, rows.shape[d], rows.stride[0][d] / a.element, rows.stride[1][d] / a.element);
    return x;
}

tw_status tw_softmax_init(tw_plan *storage, const tw_softmax_desc *given, tw_error *error)
{
    static const tw_op op = {"softmax", TW_OP_SOFTMAX, tw_softmax_kernels, TW_REDUCTION_OP};
    const tw_report report = {op.name, error};
    tw_reduction_plan *plan = (tw_reduction_plan *)storage;
    tw_softmax_desc desc;
    tw_layout a, out;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_softmax_desc, out, TW_BETA), given, &desc));
    TW_TRY(tw_read_unary(&report, &desc.a, &desc.out, &a, &out));
    TW_TRY(tw_check_dense_rows(&report, &a));
    TW_TRY(tw_check_dense_rows(&report, &out));
    TW_TRY(tw_choose_reduction(&report, plan, &desc, (tw_variant){.a = a.type, .out = out.type}));
    TW_TRY(read_softmax(&report, &desc, &plan->problem.constants));
    if (out.span != 0)
        plan->problem.sliding = windows_of_rows(a, out);
    tw_finish_reduction(plan, &a, &out, true);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
