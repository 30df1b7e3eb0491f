/* The tag that opens packed weights: what a plan writes there, and how a run checks it. */
#include "outliers.h"
#include "per_channel.h"

enum { TW_WEIGHTS_MAGIC = 0x54575701, TW_ANY_ZERO_POINT = INT16_MAX };

TW_PRIVATE tw_weights_tag tw_weights_tag_for(const tw_matmul_plan *plan)
{
    const tw_kernel *kernel = plan->head.kernel;
    tw_weights_tag tag = {
        .magic = TW_WEIGHTS_MAGIC,
        .isa = kernel->isa,
        .nr = kernel->cols,
        .type = kernel->type,
        .bias_type = !plan->problem.has_bias        ? (uint8_t)TW_NONE
                     : tw_multiplies_integers(plan) ? (uint8_t)TW_S32
                                                    : plan->problem.out_type,
        .a_zero = (int16_t)plan->bytes.a_zero,
        .b_zero = (int16_t)plan->bytes.b_zero,
        .b_was_unsigned = plan->problem.b_type == TW_U8,
        .run = TW_HAS_CONV2D ? (uint16_t)plan->weights.layout.run : 0,
        .k = plan->weights.layout.k,
        .n = plan->problem.n,
    };
    if (tw_dequantises(plan)) {
        tag.bias_type = plan->problem.has_float_bias ? plan->problem.out_type : (uint8_t)TW_NONE;
        tag.a_zero = TW_ANY_ZERO_POINT;
    }
    const tw_stage *stage = &plan->problem.epilogue.stage;
    tag.channels.vectors = (uint32_t)(stage->has_multipliers | stage->has_shifts << 1 | stage->has_scales << 2);
    tag.channels.row_scale = stage->row_scale;
    tag.channels.out_scale = stage->out_scale;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        tag.batch[d] = plan->weights.batch[d];
    return tag;
}

static tw_status check_tag_field(const tw_report *report, const char *field, uint64_t packed, uint64_t planned)
{
    if (packed == planned)
        return TW_OK;
    return TW_FAIL(report, TW_MISMATCH, "b was packed for another plan: its %s is %zu, and this plan's is %zu", field,
                   (size_t)packed, (size_t)planned);
}

static tw_status fail_tag(const tw_report *report, const tw_weights_tag *tag, const tw_matmul_plan *plan)
{
    const tw_weights_tag *planned = &plan->weights.tag;
    if (tag->type != planned->type || tag->isa != planned->isa)
        return TW_FAIL(report, TW_MISMATCH, "b was packed for another plan: for another type or ISA than this one's %s",
                       plan->head.kernel->name);
    TW_TRY(check_tag_field(report, "panel width", tag->nr, planned->nr));
    TW_TRY(check_tag_field(report, "K", tag->k, planned->k));
    if (TW_HAS_CONV2D)
        TW_TRY(check_tag_field(report, "depthwise filter's width", tag->run, planned->run));
    TW_TRY(check_tag_field(report, "N", tag->n, planned->n));
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        TW_TRY(check_tag_field(report, "batch size", tag->batch[d], planned->batch[d]));
    const bool one_dequantises =
        tw_builds(TW_FLOAT_TYPES) && (tag->a_zero == TW_ANY_ZERO_POINT) != tw_dequantises(plan);
    return TW_FAIL(report, TW_MISMATCH, "b was packed for another plan: %s",
                   one_dequantises                        ? "only one of them has an out of floats"
                   : tag->bias_type != planned->bias_type ? "only one of them has a bias, or its type differs"
                   : tag->a_zero != planned->a_zero       ? "for a, the type or a zero point differs"
                                                          : "for b, the type or a zero point differs");
}

static tw_status fail_channels(const tw_report *report, const tw_stage *stage, const tw_channel_tag *found)
{
    return TW_FAIL(report, found->vectors == 0 ? TW_INVALID : TW_MISMATCH, "%s is NULL, and b was packed %s",
                   stage->has_scales        ? "scales"
                   : stage->has_multipliers ? "multipliers"
                                            : "shifts",
                   found->vectors == 0 ? "without per-channel parameters" : "for another output stage");
}

/* The caller may have passed a plain b of a single element, so this reads no further than the bytes agree. */
TW_INLINE bool has_magic(const char *packed, const char *magic)
{
    return packed[0] == magic[0] && packed[1] == magic[1] && packed[2] == magic[2] && packed[3] == magic[3];
}

/* The tag is copied only to describe a failure, since it may lie at any address. */
static TW_COLD tw_status fail_weights(const tw_report *report, const tw_matmul_plan *plan, const void *packed,
                                      bool is_for_channels)
{
    tw_weights_tag tag;
    memcpy(&tag, packed, sizeof tag);
    return is_for_channels ? fail_channels(report, &plan->problem.epilogue.stage, &tag.channels)
                           : fail_tag(report, &tag, plan);
}

TW_PRIVATE tw_status tw_check_matmul(const tw_report *report, const tw_plan_head *head, const tw_operands *operands)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)head;
    const tw_weights_tag *planned = &plan->weights.tag;
    const bool gives_channels = tw_builds(~TW_FLOAT_TYPES) && tw_gives_channels(operands);
    const char *packed = operands->b;
    if (head->packed_size != 0) {
        const size_t compared = offsetof(tw_weights_tag, isa);
        if (!has_magic(packed, (const char *)planned))
            return TW_FAIL(report, TW_MISMATCH, "flags have TW_PACKED_B, but b does not come from tw_pack_weights");
        if (!tw_same_words(packed + compared, &planned->isa, sizeof *planned - compared))
            return fail_weights(report, plan, packed, false);
        if (tw_weights_flags(packed) >> TW_IS_BOUNDED & 1 && !tw_may_be_bounded(plan))
            return TW_FAIL(report, TW_MISMATCH, "b was packed for another plan: %s", "by a build without --small");
        const size_t data_offset = tw_weights_offset(packed);
        if (data_offset - sizeof *planned >= TW_CACHE_LINE || ((uintptr_t)packed + data_offset) % sizeof(double) != 0)
            return TW_FAIL(report, TW_INVALID, "b is a copy of packed weights at an address that differs modulo 8");
        if (tw_builds(~TW_FLOAT_TYPES) && !gives_channels && planned->channels.vectors != 0 &&
            !tw_same_words(packed + offsetof(tw_weights_tag, channels), &planned->channels, sizeof planned->channels))
            return fail_weights(report, plan, packed, true);
    }
    return gives_channels ? tw_check_given_channels(report, plan, operands) : TW_OK;
}
