#include "axes.h"
#include "ops/reduction/reduction.h"
#include "output_stage.h"

/* A window that starts within the input has a tap there, so only the first ones and the last can have none. */
static tw_status check_windows_reach(const tw_report *report, const tw_axis *axis, size_t d)
{
    for (int64_t output = 0; output < axis->outputs; output++) {
        if (output * axis->stride >= axis->before)
            output = axis->outputs - 1;
        if (tw_taps_before(axis, output, 0) == tw_taps_before(axis, output, axis->size))
            return TW_FAIL(report, TW_INVALID,
                           "window[%zu] (%zu) lies wholly in the padding for out's %s %zu, and needs a tap within a", d,
                           (size_t)axis->taps, d == 0 ? "row" : "column", (size_t)output);
    }
    return TW_OK;
}

static tw_status read_pool_windows(const tw_report *report, const tw_pool2d_desc *desc, const tw_layout *a,
                                   const tw_layout *out, tw_sliding *sliding)
{
    const tw_window_request request = {TW_WINDOW_FIELDS(desc), desc->window, "window", 0};
    tw_sliding x = tw_one_window();
    TW_TRY(tw_check_same_size(report, out, TW_CHANNELS, a, TW_CHANNELS, "the channels"));
    TW_TRY(tw_read_axes(report, &request, a, out, &x.y, &x.x));
    if (desc->flags & TW_AVERAGE && x.y.taps * x.x.taps > TW_LARGEST_POOL)
        return TW_FAIL(report, TW_INVALID, "window (%zu x %zu) has more taps than the limit for an average (%d)",
                       desc->window[0], desc->window[1], TW_LARGEST_POOL);
    if (out->span == 0)
        return TW_OK;
    TW_TRY(check_windows_reach(report, &x.y, 0));
    TW_TRY(check_windows_reach(report, &x.x, 1));
    tw_extend_stack(&x.images, a->shape[TW_IMAGES], a->stride[TW_IMAGES], out->stride[TW_IMAGES]);
    x.channels = (int64_t)a->shape[TW_CHANNELS];
    *sliding = x;
    return TW_OK;
}

static tw_status read_pool_limits(const tw_report *report, const tw_pool2d_desc *desc, tw_op_constants *constants)
{
    if (desc->out.type == TW_F32) {
        TW_TRY(tw_check_unquantised(report, "a", &desc->a));
        return tw_read_f32_limits(report, TW_LIMITS_OF(desc), &desc->out, &constants->pool2d.min,
                                  &constants->pool2d.max);
    }
    TW_TRY(tw_check_zero_point(report, "a", &desc->a));
    if (desc->out.scale != desc->a.scale || desc->out.zero_point != desc->a.zero_point)
        return TW_FAIL(report, TW_INVALID, "out.scale (%g) and zero_point (%d) differ from a's (%g and %d)",
                       (double)desc->out.scale, (int)desc->out.zero_point, (double)desc->a.scale,
                       (int)desc->a.zero_point);
    return tw_read_limits(report, TW_LIMITS_OF(desc), &desc->out, &constants->pool2d.stage);
}

tw_status tw_pool2d_init(tw_plan *storage, const tw_pool2d_desc *given, tw_error *error)
{
    static const tw_op op = {"pool2d", TW_OP_POOL2D, tw_pool2d_kernels, TW_REDUCTION_OP};
    enum { FLAGS = TW_AVERAGE | TW_SAME | TW_MIN | TW_MAX };
    const tw_report report = {op.name, error};
    tw_reduction_plan *plan = (tw_reduction_plan *)storage;
    tw_pool2d_desc desc;
    tw_layout a, out;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_pool2d_desc, dilation, FLAGS), given, &desc));
    TW_TRY(tw_read_images(&report, "a", &desc.a, &a));
    TW_TRY(tw_read_images(&report, "out", &desc.out, &out));
    const uint8_t rounding = desc.flags & TW_AVERAGE ? TW_ROUND_AWAY : TW_ROUND_DEFAULT;
    TW_TRY(tw_choose_reduction(&report, plan, &desc, (tw_variant){.a = a.type, .out = out.type, .rounding = rounding}));
    TW_TRY(read_pool_windows(&report, &desc, &a, &out, &plan->problem.sliding));
    TW_TRY(read_pool_limits(&report, &desc, &plan->problem.constants));
    tw_finish_reduction(plan, &a, &out, false);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
