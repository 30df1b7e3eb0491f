/* A matmul of one cache block, with nothing to pack but A. Such a product may take less time than the loops of run.c,
 * so init works out all that does not depend on the pointers. */
#include "state.h"

static bool is_direct(const tw_matmul_plan *plan)
{
    const tw_matmul_problem *x = &plan->gemm;
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const tw_blocking *blocking = &plan->blocking;
    return !tw_has_matrix_unit(kernel) && x->k != 0 && x->k <= blocking->kc && x->n <= blocking->nc &&
           x->m <= blocking->ma && (blocking->b_strategy == TW_B_PREPACKED || blocking->b_strategy == TW_B_IN_PLACE) &&
           !blocking->gather_a && !blocking->gather_bias && !blocking->gather_c && !blocking->scatter_out &&
           !blocking->shifts_edge && !kernel->paired && x->k % kernel->depth == 0 && plan->bytes.b_zero == 0 &&
           !plan->is_swapped && !tw_has_windows(plan) && !tw_dequantises(plan);
}

static tw_direct_call call_for(const tw_matmul_plan *plan, const tw_matmul_kernel *kernel)
{
    const tw_matmul_problem *x = &plan->gemm;
    const tw_blocking *blocking = &plan->blocking;
    const ptrdiff_t element = x->element, depth = kernel->depth;
    const bool widens = blocking->widens_a && (kernel->a_size != element || plan->bytes.a_flip != 0);
    tw_direct_call call = {
        .kernel = kernel,
        .widens = widens,
        .block = {.k = x->k / kernel->depth,
                  .a_row = widens ? (ptrdiff_t)blocking->a_row : tw_elements(x->a.row, element),
                  .a_step = widens || depth > 1 ? depth : tw_elements(x->a.col, element),
                  .b_step =
                      x->is_packed ? tw_offset(tw_panel_width(kernel, x->n), depth) : tw_elements(x->b.row, element),
                  .b_panel =
                      x->is_packed ? tw_elements((ptrdiff_t)plan->weights.panel_bytes, element) : kernel->kernel.cols,
                  .next_b = x->is_packed && x->m <= kernel->kernel.rows ? TW_STREAM_AHEAD_BYTES : 0,
                  .acc_row = blocking->nc,
                  .epilogue = {.store = plan->output->store,
                               .is_inline = plan->output == kernel->outputs,
                               .c_row = tw_elements(x->c.row, x->out_size),
                               .out_row = tw_elements(x->out.row, x->out_size)}},
    };
    const tw_microkernel *sole = tw_sole_microkernel(kernel, x->m, x->n);
    const bool is_row_layer = blocking->requantises_inline && tw_batch_count(x->batch) == 1 &&
                              x->k <= TW_ROW_LAYER_DEPTH && (kernel->a_is_unsigned || !widens);
    call.sole = sole != NULL ? tw_function_of(kernel, sole, &call.block) : NULL;
    call.row_layer = sole != NULL && is_row_layer && x->m == 1 ? sole->row_layer : NULL;
    return call;
}

static void describe_layer(tw_matmul_plan *plan)
{
    const tw_weights *weights = &plan->weights;
    const bool has_shifts = plan->gemm.epilogue.stage.has_shifts;
    plan->layer_flags = (uint8_t)(has_shifts << TW_HAS_INLINE_SHIFTS);
    plan->layer = (tw_row_layer){.k = plan->gemm.k,
                                 .n = plan->gemm.n,
                                 .width = weights->layout.packer.nr,
                                 .panels_at = weights->layout.bias_bytes,
                                 .shifts_at = has_shifts ? weights->channels_at : 0,
                                 .multipliers_at = has_shifts ? weights->channels_at + weights->channel_bytes : 0,
                                 .flip = plan->bytes.a_flip};
}

TW_PRIVATE void tw_plan_direct_calls(tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    plan->is_direct = is_direct(plan);
    if (!plan->is_direct)
        return;
    plan->direct[0] = call_for(plan, kernel);
    if (plan->blocking.requantises_inline)
        describe_layer(plan);
    if (tw_may_be_bounded(plan))
        plan->direct[1] = call_for(plan, kernel->for_bounded_weights);
}

TW_INLINE void multiply_matrix(const tw_matmul_plan *plan, const tw_operands *operands, char *workspace, size_t matrix)
{
    const tw_matmul_problem *x = &plan->gemm;
    const tw_direct_call *call = &plan->direct[tw_runs_bounded(plan, operands)];
    const tw_area whole = {0, x->m, 0, x->n};
    const ptrdiff_t b_offset = tw_batch_offset(x->batch, x->b.batch, matrix);
    tw_block block = call->block;
    block.a = (const char *)operands->a + tw_batch_offset(x->batch, x->a.batch, matrix);
    block.epilogue.constants = &x->epilogue;
    block.epilogue.out = (char *)operands->out + tw_batch_offset(x->batch, x->out.batch, matrix);
    if (x->has_c)
        block.epilogue.c = (const char *)operands->c + tw_batch_offset(x->batch, x->c.batch, matrix);
    if (x->is_packed) {
        const char *weights = tw_weights_data(operands->b) + (size_t)b_offset * plan->weights.matrix_bytes;
        block.b = weights + plan->weights.layout.bias_bytes;
        block.epilogue.bias = plan->weights.layout.bias_bytes != 0 ? weights : NULL;
    } else {
        block.b = (const char *)operands->b + b_offset;
        block.epilogue.bias = operands->bias;
    }
    const tw_view a = tw_view_of(block.a, x->a.row, x->element);
    if (call->widens) {
        block.a = workspace + plan->blocking.widened_a_at;
        tw_widen_rows(plan, call->kernel, a, workspace, x->m, x->k);
    }
    if (tw_multiplies_integers(plan))
        tw_bind_channels(plan, operands, workspace, whole, &block.epilogue);
    if (tw_multiplies_bytes(plan)) {
        block.acc = workspace + plan->blocking.acc_at;
        if (tw_has_outliers(plan, operands))
            tw_add_outliers(plan, operands->b, whole, 0, &block);
    }
    if (tw_can_start_from_bias(plan, &block))
        tw_start_from_bias(&block);

    if (call->sole != NULL)
        call->sole(&block, 0, x->m, 0, x->n);
    else
        tw_macro_kernel(call->kernel, &block, x->m, x->n);
    if (tw_multiplies_bytes(plan) && !block.epilogue.is_inline)
        block.epilogue.store(&block.epilogue, block.acc, block.acc_row, 0, 0, x->m, x->n);
}

static TW_OUTLINED void multiply_batch(const tw_job *job)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    for (size_t matrix = 0, count = tw_batch_count(plan->gemm.batch); matrix < count; matrix++)
        multiply_matrix(plan, job->operands, job->workspace, matrix);
}

/* The function that runs all of this call, if its weights hold all of a layer's constants. */
TW_INLINE tw_row_layer_fn *row_layer_for(const tw_matmul_plan *plan, const tw_operands *operands)
{
    if (plan->direct[0].row_layer == NULL || tw_gives_channels(operands))
        return NULL;
    const unsigned flags = tw_weights_flags(operands->b);
    return (flags & (plan->layer_flags | 1U << TW_HAS_OUTLIERS)) == plan->layer_flags
               ? plan->direct[flags >> TW_IS_BOUNDED & 1].row_layer
               : NULL;
}

TW_PRIVATE void tw_run_matmul(const tw_job *job)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    const tw_operands *operands = job->operands;
    if (TW_IS_SMALL || !plan->is_direct || job->slices != 1) {
        (tw_is_gemv(plan) && tw_suits_bare_dots(plan) ? tw_run_bare_dots : tw_run_matmul_in_blocks)(job);
        return;
    }
    tw_row_layer_fn *row_layer = row_layer_for(plan, operands);
    if (row_layer != NULL)
        row_layer(&plan->layer, &plan->gemm.epilogue.stage, operands->a, tw_weights_data(operands->b), operands->out);
    else
        multiply_batch(job);
}
