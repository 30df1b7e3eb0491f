#include "ops/reduction/reduction.h"
#include "output_stage.h"

/* Gives the number of values in each mean. */
static tw_status read_reduced_axes(const tw_report *report, const tw_layout *a, const tw_layout *out, size_t *count)
{
    if (out->rank != a->rank)
        return TW_FAIL(report, TW_INVALID, "out.rank (%u) differs from a.rank (%u); give each reduced axis a size of 1",
                       (unsigned)out->rank, (unsigned)a->rank);
    TW_TRY(tw_check_broadcasts(report, out, a, TW_MAX_RANK));
    *count = 1;
    for (size_t d = 0; d < TW_MAX_RANK; d++)
        *count = tw_size_product(*count, out->shape[d] == 1 ? a->shape[d] : 1);
    if (*count == 0 || *count > TW_LARGEST_MEAN)
        return TW_FAIL(report, TW_INVALID, "the axes of a that out reduces hold %zu values, which is outside 1 to %d",
                       *count, TW_LARGEST_MEAN);
    return TW_OK;
}

/* The innermost dimension is the channels, if it is kept and dense. The reduced ones become x, y and the planes. */
static tw_sliding windows_of_means(const tw_layout *a, const tw_layout *out)
{
    const tw_nest nest = tw_nest_of((const tw_layout *const[]){a, out}, 2);
    tw_sliding x = tw_one_window();
    for (size_t d = TW_MAX_RANK; d-- > 0 && nest.shape[d] > 1;) {
        const ptrdiff_t in_step = nest.stride[0][d] / a->element, out_step = nest.stride[1][d] / a->element;
        if (in_step == 1 && out_step == 1)
            x.channels = (int64_t)nest.shape[d];
        else if (out_step != 0)
            tw_extend_stack(&x.images, nest.shape[d], in_step, out_step);
        else if (x.y.taps == 1)
            *(x.x.taps == 1 ? &x.x : &x.y) = tw_whole_axis(nest.shape[d], in_step);
        else
            tw_extend_stack(&x.planes, nest.shape[d], in_step, 0);
    }
    return x;
}

/* As TensorFlow Lite does, this divides the multiplier by the count, with as many more bits as the shift allows. */
static tw_status read_mean(const tw_report *report, const tw_reduce_desc *desc, size_t count,
                           tw_op_constants *constants)
{
    tw_stage *stage = &constants->reduce.stage;
    constants->reduce.count = (float)count;
    if (desc->a.type == TW_F32) {
        TW_TRY(tw_check_unquantised(report, "a", &desc->a));
        return tw_check_unquantised(report, "out", &desc->out);
    }
    TW_TRY(tw_check_quantised(report, "a", &desc->a));
    TW_TRY(tw_check_quantised(report, "out", &desc->out));
    TW_TRY(tw_read_limits(report, (tw_limits){0}, &desc->out, stage));
    TW_TRY(tw_scale_stage(report, desc->a.scale, desc->out.scale, stage));
    uint64_t multiplier = (uint64_t)stage->multiplier;
    for (size_t left = count; left > 1 && stage->shift < TW_DEAD_SHIFT; left /= 2, stage->shift++)
        multiplier *= 2;
    stage->multiplier = (int32_t)(multiplier / count);
    stage->shifts_left = stage->shift < 0;
    constants->reduce.zero_sum = desc->a.zero_point * (int32_t)count;
    return TW_OK;
}

tw_status tw_reduce_init(tw_plan *storage, const tw_reduce_desc *given, tw_error *error)
{
    static const tw_op op = {"reduce", TW_OP_REDUCE, tw_reduce_kernels, TW_REDUCTION_OP};
    const tw_report report = {op.name, error};
    tw_reduction_plan *plan = (tw_reduction_plan *)storage;
    tw_reduce_desc desc;
    tw_layout a, out;
    size_t count;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_reduce_desc, out, 0), given, &desc));
    TW_TRY(tw_read_tensor(&report, "a", &desc.a, &a));
    TW_TRY(tw_read_tensor(&report, "out", &desc.out, &out));
    TW_TRY(read_reduced_axes(&report, &a, &out, &count));
    TW_TRY(tw_choose_reduction(&report, plan, &desc, (tw_variant){.a = a.type, .out = out.type}));
    TW_TRY(read_mean(&report, &desc, count, &plan->problem.constants));
    if (out.span != 0)
        plan->problem.sliding = windows_of_means(&a, &out);
    tw_finish_reduction(plan, &a, &out, false);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
