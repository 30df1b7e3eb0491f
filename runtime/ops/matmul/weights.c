/* Packed weights:
 *
 *     tag | padding up to a cache line | for each matrix of b: bias, padded to whole cache lines | panels
 *         | perhaps outliers | perhaps per-channel parameters
 *
 * A panel is tw_panel_width columns, a group of the kernel's depth at a time, and dense; the last group and the last
 * panel are padded. For bytes, the bias has the zero points' terms folded in. Nothing depends on M. */
#include "dequantise.h"
#include "outliers.h"
#include "per_channel.h"

enum { TW_SMALL_MATRIX_BYTES = 4096 };

TW_PRIVATE void tw_read_weights(tw_matmul_plan *plan, const tw_layout *b, const tw_layout *bias)
{
    tw_weights *weights = &plan->weights;
    weights->b = tw_footprint_of(b, TW_FIELD(b), b, false);
    weights->bias = tw_footprint_of(bias, TW_FIELD(bias), bias, false);
    tw_matmul_problem *x = &plan->problem;
    weights->layout = tw_weights_layout_of(x, weights->layout.k);

    static const size_t one_filter[TW_BATCH_RANK] = {1, 1, 1, 1};
    const size_t *batch = TW_HAS_CONV2D && plan->head.op->id == TW_OP_CONV2D ? one_filter : b->shape;
    size_t matrices = 1;
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        weights->batch[d] = batch[d];
        weights->batch_strides[d] = x->b.batch[d];
        x->b.batch[d] = batch[d] > 1 ? (ptrdiff_t)tw_min(matrices, PTRDIFF_MAX) : 0;
        matrices = tw_size_product(matrices, batch[d]);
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
    const tw_matmul_problem *x = &plan->gemm;
    const size_t width = tw_panel_width(kernel, x->n), depth = kernel->depth;
    tw_weights *weights = &plan->weights;
    size_t matrices = 1;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        matrices = tw_size_product(matrices, weights->batch[d]);

    if (tw_is_depthwise(plan))
        weights->layout.run = tw_depthwise_run(plan);
    weights->panel_bytes = tw_size_product(tw_packed_groups(&weights->layout, depth), width * depth * x->element);
    const size_t panels = tw_size_product(tw_divide_up(x->n, width), weights->panel_bytes);
    const size_t bias = x->has_bias || tw_multiplies_bytes(plan) ? tw_size_product(x->n, x->bias_size) : 0;
    const bool is_small = matrices > 1 && tw_size_sum(panels, bias) < TW_SMALL_MATRIX_BYTES;
    weights->layout.packer.nr = (uint16_t)width;
    weights->layout.bias_bytes = aligned(bias, is_small);
    weights->layout.flips = plan->bytes.flips_b;
    weights->layout.a_zero = tw_dequantises(plan) ? 1 : plan->bytes.a_zero; /* see dequantise.h */
    if (tw_dequantises(plan) && x->has_float_bias) {
        weights->float_bias_at = weights->layout.bias_bytes;
        weights->layout.bias_bytes =
            tw_size_sum(weights->float_bias_at, aligned(tw_size_product(x->n, x->out_size), is_small));
    }
    weights->matrix_bytes = aligned(tw_size_sum(weights->layout.bias_bytes, panels), is_small);

    size_t bytes = tw_size_product(weights->matrix_bytes, matrices);
    bytes = tw_size_sum(bytes, !TW_IS_SMALL && tw_multiplies_bytes(plan) ? tw_plan_outliers(plan) : 0);
    bytes = tw_size_sum(bytes, TW_WIDEST_VECTOR); /* what a microkernel may read past a narrow panel */
    const size_t ahead = sizeof(tw_weights_tag) + TW_CACHE_LINE - 1;
    plan->head.shared_packed_size = bytes + ahead;
    bytes = tw_size_sum(tw_multiplies_integers(plan) ? tw_plan_channels(plan, bytes) : bytes, ahead);
    if (bytes > PTRDIFF_MAX)
        return TW_FAIL(report, TW_INVALID, "b (K %zu, N %zu) is larger than the limit (%td bytes) once it is packed",
                       weights->layout.k, x->n, (ptrdiff_t)PTRDIFF_MAX);

    plan->head.packed_size = bytes;
    plan->head.shuns_fixed = tw_may_be_bounded(plan); /* a fixed-shape kernel cannot read bounded weights */
    weights->tag = tw_weights_tag_for(plan);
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
    const char *bias = given->bias;
    if (tw_has_windows(plan) && bias != NULL)
        bias += tw_offset(index * layout.n, layout.bias_step); /* each matrix is a group */
    const bool has_float_bias = tw_dequantises(plan) && plan->problem.has_float_bias;
    tw_pack_weight_matrix(&layout, layout.k != 0 ? (const char *)given->b + offset : NULL, has_float_bias ? NULL : bias,
                          matrix);
    if (has_float_bias)
        tw_pack_float_bias(plan, bias, matrix);
}

static tw_status check_packing(const tw_report *report, const tw_matmul_plan *plan, const tw_operands *given,
                               const void *packed)
{
    const tw_footprint *sources[2 + TW_MAX_INPUTS] = {&plan->weights.b, &plan->weights.bias};
    size_t count = 2;
    for (const tw_footprint *input = plan->head.inputs; input < plan->head.inputs + plan->head.input_count; input++)
        if (input->may_be_null && !input->absent)
            sources[count++] = input;

    tw_footprint target;
    tw_footprint_of_bytes(&target, "packed", 0, plan->head.packed_size);
    TW_TRY(tw_check_pointer(report, &target, packed));
    for (size_t i = 0; i < count; i++) {
        const void *data = tw_operand(given, sources[i]->field);
        TW_TRY(tw_check_pointer(report, sources[i], data));
        TW_TRY(tw_check_apart(report, &target, packed, sources[i], data));
    }
    return tw_multiplies_integers(plan) ? tw_check_given_channels(report, plan, given) : TW_OK;
}

TW_PRIVATE tw_status tw_pack_matmul(const tw_report *report, const tw_plan_head *head, const tw_operands *given,
                                    void *packed)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)head;
    const tw_weights *weights = &plan->weights;
    TW_TRY(check_packing(report, plan, given, packed));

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
