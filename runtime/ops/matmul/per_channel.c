#include "per_channel.h"

#include "ops/output_stage.h"

static bool has_inline_shifts(const int32_t *shifts, size_t count)
{
    return !TW_IS_SMALL && !tw_any_outside(shifts, count, TW_LEAST_INLINE_SHIFT, TW_DEAD_SHIFT);
}

/* The microkernels load whole vectors. */
static const int32_t *padded(char *to, const int32_t *from, size_t count)
{
    memset(to + count * sizeof *from, 0, TW_WIDEST_VECTOR);
    return memcpy(to, from, count * sizeof *from);
}

TW_PRIVATE void tw_bind_given_channels(const tw_matmul_plan *plan, const tw_operands *operands, char *workspace,
                                       tw_area area, tw_epilogue *epilogue)
{
    const tw_stage *stage = &plan->gemm.epilogue.stage;
    epilogue->multipliers = stage->has_multipliers ? operands->multipliers + area.j : NULL;
    epilogue->shifts = stage->has_shifts ? operands->shifts + area.j : NULL;
    epilogue->scales = stage->has_scales ? operands->scales + area.j : NULL;
    epilogue->is_inline =
        !TW_IS_SMALL && plan->blocking.requantises_inline && has_inline_shifts(operands->shifts + area.j, area.cols);
    if (!TW_IS_SMALL && epilogue->is_inline && tw_stores_by_block(plan) &&
        area.cols % tw_matmul_kernel_of(plan)->lanes != 0) {
        char *copies = workspace + plan->blocking.channels_at;
        epilogue->shifts = padded(copies, operands->shifts + area.j, area.cols);
        epilogue->multipliers =
            padded(copies + tw_padded_channel_bytes(plan), operands->multipliers + area.j, area.cols);
    }
}

TW_PRIVATE size_t tw_plan_channels(tw_matmul_plan *plan, size_t at)
{
    const tw_stage *stage = &plan->problem.epilogue.stage;
    plan->weights.channels_at = tw_whole_lines(at);
    const size_t spare =
        tw_has_windows(plan) && plan->gemm.n != plan->problem.n ? TW_WIDEST_VECTOR : 0; /* for groups */
    plan->weights.channel_bytes = tw_whole_lines(tw_size_sum(tw_size_product(plan->problem.n, sizeof(int32_t)), spare));
    const size_t count = (size_t)stage->has_multipliers + stage->has_shifts + stage->has_scales;
    for (tw_footprint *input = plan->head.inputs; input < plan->head.inputs + plan->head.input_count; input++)
        input->may_be_null = input->field == TW_FIELD(multipliers) || input->field == TW_FIELD(shifts) ||
                             input->field == TW_FIELD(scales);
    return count == 0 ? at
                      : tw_size_sum(plan->weights.channels_at, tw_size_product(plan->weights.channel_bytes, count));
}

/* Packing ignores the parameters that its plan does not have, since the weights may serve another plan that does. */
static bool has_any_of_its_own(const tw_stage *stage, const tw_operands *given)
{
    return (stage->has_multipliers && given->multipliers != NULL) || (stage->has_shifts && given->shifts != NULL) ||
           (stage->has_scales && given->scales != NULL);
}

TW_PRIVATE tw_status tw_check_given_channels(const tw_report *report, const tw_matmul_plan *plan,
                                             const tw_operands *given)
{
    const tw_stage *stage = &plan->problem.epilogue.stage;
    if (!has_any_of_its_own(stage, given) || plan->problem.n == 0)
        return TW_OK;
    if (stage->has_multipliers && (given->multipliers == NULL || given->shifts == NULL))
        return TW_FAIL(report, TW_INVALID, "multipliers or shifts is NULL: pass both or neither");
    return tw_check_per_channel(report, stage, given);
}

TW_PRIVATE void tw_pack_channels(const tw_matmul_plan *plan, const tw_operands *given, tw_weights_tag *tag, char *data)
{
    const tw_stage *stage = &plan->problem.epilogue.stage;
    const size_t bytes = plan->problem.n * sizeof(int32_t);
    if (!has_any_of_its_own(stage, given) || bytes == 0) {
        tag->channels.vectors = 0;
        return;
    }
    char *first = data + plan->weights.channels_at;
    memcpy(first, stage->has_scales ? (const void *)given->scales : given->shifts, bytes);
    if (stage->has_multipliers)
        memcpy(first + plan->weights.channel_bytes, given->multipliers, bytes);
    tag->flags |=
        (uint16_t)((stage->has_shifts && has_inline_shifts(given->shifts, plan->problem.n)) << TW_HAS_INLINE_SHIFTS);
}
