/* The schedule of a convolution in which each output channel reads one channel of a. */
#ifndef TW_DEPTHWISE_H
#define TW_DEPTHWISE_H

#include "ops/matmul/matmul.h"

/* The pixels of a padded row that `outputs` neighbouring windows cover, with their taps in whole groups. */
TW_INLINE size_t tw_covered_pixels(const tw_axis *x, size_t outputs, size_t depth)
{
    return (outputs - 1) * (size_t)x->stride + (tw_round_up((size_t)x->taps, depth) - 1) * (size_t)x->dilation + 1;
}

TW_INLINE size_t tw_window_span(const tw_axis *axis)
{
    return (size_t)((axis->taps - 1) * axis->dilation + 1);
}

/* Its weights, as tw_pack_weight_matrix takes them, but for the packer. */
TW_INLINE tw_weights_layout tw_depthwise_weights(const tw_matmul_plan *plan)
{
    tw_weights_layout layout = tw_weights_layout_of(&plan->gemm, plan->gemm.k);
    layout.run = tw_depthwise_run(plan);
    layout.a_zero = plan->bytes.a_zero;
    return layout;
}

/* Whether any depthwise kernel has room for the windows. If not, each group is a matmul. */
TW_PRIVATE bool tw_suits_depthwise(const tw_convolution *x);

/* Fills in plan->blocking and plan->ring, and reserves their workspace. */
TW_PRIVATE void tw_block_depthwise(tw_matmul_plan *plan);

/* The cycles of a blocked plan, without the output stage of integers. */
TW_PRIVATE double tw_cost_of_depthwise(const tw_core *core, const tw_matmul_plan *plan);

TW_PRIVATE void tw_run_depthwise(const tw_job *job);

#endif
