/* Packed weights:
 *
 *     tag | padding up to a cache line | for each matrix of b: bias, padded to whole cache lines | panels
 *         | perhaps outliers | perhaps per-channel parameters
 *
 * A panel is tw_panel_width columns, a group of the kernel's depth at a time, and dense; the last group and the last
 * panel are padded. For bytes, the bias has the zero points' terms folded in. Nothing depends on M. */
#include "channels.h"
#include "outliers.h"

enum { TW_WEIGHTS_MAGIC = 0x54575701, TW_SMALL_MATRIX_BYTES = 4096 };

static tw_weights_tag tag_for(const tw_matmul_plan *plan)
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
        .k = plan->weights.layout.k,
        .n = plan->problem.n,
    };
    const tw_stage *stage = &plan->problem.epilogue.stage;
    tag.channels.vectors = (uint32_t)(stage->has_multipliers | stage->has_shifts << 1 | stage->has_scales << 2);
    tag.channels.row_scale = stage->row_scale;
    tag.channels.out_scale = stage->out_scale;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        tag.batch[d] = plan->weights.batch[d];
    return tag;
}

TW_PRIVATE void tw_read_weights(tw_matmul_plan *plan, const tw_layout *b, const tw_layout *bias)
{
    tw_weights *weights = &plan->weights;
    weights->b = tw_footprint_of(b, 0, b, false);
    weights->bias = tw_footprint_of(bias, 0, bias, false);
    tw_matmul_problem *x = &plan->problem;
    weights->layout = (tw_weights_layout){.k = weights->layout.k,
                                          .n = x->n,
                                          .row = x->b.row,
                                          .col = x->b.col,
                                          .bias_step = x->bias_stride,
                                          .bias_size = x->bias_size,
                                          .is_unsigned = x->b_type == TW_U8,
                                          .b_zero = x->b_zero_point};

    size_t matrices = 1;
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        weights->batch[d] = b->shape[d];
        weights->batch_strides[d] = x->b.batch[d];
        x->b.batch[d] = b->shape[d] > 1 ? (ptrdiff_t)tw_min(matrices, PTRDIFF_MAX) : 0;
        matrices = tw_size_product(matrices, b->shape[d]);
    }
    x->b.row = x->b.col = 0;
    x->bias_stride = x->bias_size;
}

/* A small matrix of a batch is not worth a cache line of its own. */
static size_t aligned(size_t bytes, bool is_small)
{
    return is_small ? tw_round_up(bytes, sizeof(double)) : tw_whole_lines(bytes);
}

TW_PRIVATE tw_status tw_lay_out_weights(const tw_report *report, tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const tw_matmul_problem *x = &plan->problem;
    const size_t width = tw_panel_width(kernel, x->n), depth = kernel->depth;
    tw_weights *weights = &plan->weights;
    size_t matrices = 1;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        matrices = tw_size_product(matrices, weights->batch[d]);

    weights->panel_bytes = tw_size_product(tw_divide_up(weights->layout.k, depth), width * depth * x->element);
    const size_t panels = tw_size_product(tw_divide_up(x->n, width), weights->panel_bytes);
    const size_t bias = x->has_bias || tw_multiplies_bytes(plan) ? tw_size_product(x->n, x->bias_size) : 0;
    const bool is_small = matrices > 1 && tw_size_sum(panels, bias) < TW_SMALL_MATRIX_BYTES;
    weights->layout.packer.nr = (uint16_t)width;
    weights->layout.bias_bytes = aligned(bias, is_small);
    weights->layout.flips = plan->bytes.flips_b;
    weights->layout.a_zero = plan->bytes.a_zero;
    weights->matrix_bytes = aligned(tw_size_sum(weights->layout.bias_bytes, panels), is_small);

    size_t bytes = tw_size_product(weights->matrix_bytes, matrices);
    bytes = tw_size_sum(bytes, !TW_IS_SMALL && tw_multiplies_bytes(plan) ? tw_plan_outliers(plan) : 0);
    bytes = tw_size_sum(bytes, TW_WIDEST_VECTOR); /* what a microkernel may read past a narrow panel */
    bytes = tw_multiplies_integers(plan) ? tw_plan_channels(plan, bytes) : bytes;
    bytes = tw_size_sum(bytes, sizeof(tw_weights_tag) + TW_CACHE_LINE - 1);
    if (bytes > PTRDIFF_MAX)
        return TW_FAIL(report, TW_INVALID, "b (K %zu, N %zu) is larger than the limit (%td bytes) once it is packed",
                       weights->layout.k, x->n, (ptrdiff_t)PTRDIFF_MAX);

    plan->head.packed_size = bytes;
    plan->head.shuns_fixed = tw_may_be_bounded(plan); /* a fixed-shape kernel cannot read bounded weights */
    weights->tag = tag_for(plan);
    tw_footprint_of_bytes(&plan->head.inputs[plan->head.input_count++], "b", TW_FIELD(b), bytes);
    const char *const packed_bias = "bias, which goes into the packed weights,";
    tw_add_input(&plan->head, (tw_footprint){.name = packed_bias, .field = TW_FIELD(bias), .absent = true});
    return TW_OK;
}

static void pack_matrix(const tw_matmul_plan *plan, const tw_matmul_kernel *kernel, char *matrix,
                        const tw_operands *given, size_t index)
{
    tw_weights_layout layout = plan->weights.layout;
    const ptrdiff_t offset = tw_batch_offset(plan->weights.batch, plan->weights.batch_strides, index);
    layout.packer = kernel->packer;
    layout.packer.nr = plan->weights.layout.packer.nr;
    if (layout.packer.nr != kernel->packer.nr)
        layout.packer.groups.transpose1xw = NULL;
    tw_pack_weight_matrix(&layout, layout.k != 0 ? (const char *)given->b + offset : NULL, given->bias, matrix);
}

TW_PRIVATE tw_status tw_pack_matmul(const tw_report *report, const tw_plan_head *head, const tw_operands *given,
                                    void *packed)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)head;
    const tw_weights *weights = &plan->weights;
    const void *b = given->b, *bias = given->bias;
    tw_footprint target;
    tw_footprint_of_bytes(&target, "packed", 0, head->packed_size);
    TW_TRY(tw_check_pointer(report, &target, packed));
    TW_TRY(tw_check_pointer(report, &weights->b, b));
    TW_TRY(tw_check_pointer(report, &weights->bias, bias));
    TW_TRY(tw_check_apart(report, &target, packed, &weights->b, b));
    TW_TRY(tw_check_apart(report, &target, packed, &weights->bias, bias));
    if (tw_multiplies_integers(plan))
        TW_TRY(tw_check_channels_to_pack(report, plan, given, &target, packed));

    tw_weights_tag tag = weights->tag;
    tag.data_offset = (uint16_t)(sizeof tag + tw_misalignment((char *)packed + sizeof tag));
    char *data = (char *)packed + tag.data_offset;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    if (tw_may_be_bounded(plan) && head->fixed == NULL) {
        memset(packed, 0, head->packed_size);
        pack_matrix(plan, kernel->for_bounded_weights, data, given, 0);
        tag.flags = (uint16_t)tw_take_outliers(plan, data);
    }
    if (tag.flags == 0) {
        memset(packed, 0, head->packed_size);
        const size_t matrices = weights->matrix_bytes != 0 ? tw_batch_count(weights->batch) : 0;
        for (size_t index = 0; index < matrices; index++)
            pack_matrix(plan, kernel, data + index * weights->matrix_bytes, given, index);
    }
    if (tw_multiplies_integers(plan))
        tw_pack_channels(plan, given, &tag, data);
    memcpy(packed, &tag, sizeof tag);
    return TW_OK;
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
    TW_TRY(check_tag_field(report, "N", tag->n, planned->n));
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        TW_TRY(check_tag_field(report, "batch size", tag->batch[d], planned->batch[d]));
    return TW_FAIL(report, TW_MISMATCH, "b was packed for another plan: %s",
                   tag->bias_type != planned->bias_type ? "only one of them has a bias, or its type differs"
                   : tag->a_zero != planned->a_zero     ? "for a, the type or a zero point differs"
                                                        : "for b, the type or a zero point differs");
}

static tw_status fail_channels(const tw_report *report, const tw_stage *stage, const tw_channel_tag *found)
{
    return TW_FAIL(report, found->vectors == 0 ? TW_INVALID : TW_MISMATCH, "%s is NULL, and b was packed %s",
                   stage->has_scales        ? "scales"
                   : stage->has_multipliers ? "multipliers"
                                            : "shifts",
                   found->vectors == 0 ? "without per-channel parameters" : "with those of another output stage");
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
            return TW_FAIL(report, TW_MISMATCH, "b was packed for another plan: by a build without --small");
        const size_t data_offset = tw_weights_offset(packed);
        if (data_offset - sizeof *planned >= TW_CACHE_LINE || ((uintptr_t)packed + data_offset) % sizeof(double) != 0)
            return TW_FAIL(report, TW_INVALID, "b is a copy of packed weights at an address that differs modulo 8");
        if (tw_builds(~TW_FLOAT_TYPES) && !gives_channels && planned->channels.vectors != 0 &&
            !tw_same_words(packed + offsetof(tw_weights_tag, channels), &planned->channels, sizeof planned->channels))
            return fail_weights(report, plan, packed, true);
    }
    return gives_channels ? tw_check_given_channels(report, plan, operands) : TW_OK;
}
