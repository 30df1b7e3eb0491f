/* Where the epilogue of integers finds its per-channel parameters: in a run's operands, or else in the packed weights.
 */
#ifndef TW_PER_CHANNEL_H
#define TW_PER_CHANNEL_H

#include "matmul.h"

/* Each packed parameter is a vector of N, padded to whole cache lines. The shifts or the scales come first. */
TW_INLINE const char *tw_packed_channels(const tw_matmul_plan *plan, const void *packed, size_t index)
{
    return tw_weights_data(packed) + plan->weights.channels_at + index * plan->weights.channel_bytes;
}

/* The part of tw_bind_channels for parameters that a run was given. */
TW_PRIVATE void tw_bind_given_channels(const tw_matmul_plan *plan, const tw_operands *operands, char *workspace,
                                       tw_area area, tw_epilogue *epilogue);

/* Points the epilogue at the parameters of the area's columns. For bytes, it also decides whether it is inline. */
TW_INLINE void tw_bind_channels(const tw_matmul_plan *plan, const tw_operands *operands, char *workspace, tw_area area,
                                tw_epilogue *epilogue)
{
    const tw_stage *stage = &plan->gemm.epilogue.stage;
    if (tw_multiplies_bytes(plan))
        epilogue->is_inline = plan->blocking.requantises_inline;
    if (!stage->has_shifts && !stage->has_scales)
        return;
    if (tw_gives_channels(operands)) {
        tw_bind_given_channels(plan, operands, workspace, area, epilogue);
        return;
    }
    const void *first = tw_packed_channels(plan, operands->b, 0), *second = tw_packed_channels(plan, operands->b, 1);
    epilogue->scales = stage->has_scales ? (const float *)first + area.j : NULL;
    epilogue->shifts = stage->has_shifts ? (const int32_t *)first + area.j : NULL;
    epilogue->multipliers = stage->has_multipliers ? (const int32_t *)second + area.j : NULL;
    epilogue->is_inline &= tw_weights_flags(operands->b) >> TW_HAS_INLINE_SHIFTS & 1;
}

/* Places the parameters after the first `at` bytes of the packed weights, and returns the new size. */
TW_PRIVATE size_t tw_plan_channels(tw_matmul_plan *plan, size_t at);

TW_PRIVATE tw_status tw_check_given_channels(const tw_report *report, const tw_matmul_plan *plan,
                                             const tw_operands *given);
TW_PRIVATE void tw_pack_channels(const tw_matmul_plan *plan, const tw_operands *given, tw_weights_tag *tag, char *data);

#endif
