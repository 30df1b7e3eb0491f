/* Packed weights on a device:
 *
 *     for each matrix of b: its columns, each dense along K | for bytes, the sum of each column
 *         | the bias
 *
 * Bytes are signed, and a column is padded with zeros to a multiple of 16 bytes. Every schedule reads that in place.
 * The filter of a convolution with several taps or groups has dense rows instead, since a work-item there takes four
 * columns together. The layout thus depends on b and the groups alone. */
#include "matmul.h"

enum { TW_CL_LINE_BYTES = 16 };

TW_PRIVATE tw_cl_weights tw_cl_lay_out_weights(const tw_matmul_plan *plan)
{
    static const size_t one_filter[TW_BATCH_RANK] = {1, 1, 1, 1};
    const tw_matmul_problem *problem = &plan->problem;
    const size_t element = problem->element, n = problem->n, k = plan->weights.layout.k;
    const tw_convolution *c = &plan->convolution;
    const bool by_rows = problem->has_windows && (c->groups != 1 || c->y.taps != 1 || c->x.taps != 1);
    const size_t line = tw_round_up((by_rows ? n : k) * element, TW_CL_LINE_BYTES);
    tw_cl_weights x = {.shape = tw_cl_shape_of(problem->has_windows ? one_filter : plan->weights.batch, k, n)};
    x.padded_k = by_rows ? k : line / element;
    x.b.row = (int64_t)(by_rows ? line : element);
    x.b.col = (int64_t)(by_rows ? element : line);
    x.sums_at = tw_size_product(by_rows ? k : n, line);
    x.bias_at = tw_size_sum(x.sums_at, element == 1 ? tw_round_up(n * sizeof(int32_t), TW_CL_LINE_BYTES) : 0);
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        x.b.batch[d] = x.shape.batch[d] > 1 ? (int64_t)x.bias_at : 0;
        x.bias_at = tw_size_product(x.bias_at, (size_t)x.shape.batch[d]);
    }
    x.size = tw_max(tw_size_sum(x.bias_at, problem->has_bias ? n * problem->bias_size : 0), 1);
    return x;
}

TW_PRIVATE void tw_cl_plan_packing(const tw_cl *cl, const tw_matmul_plan *plan, const tw_cl_operands *operands,
                                   tw_cl_task *task)
{
    const tw_matmul_problem *problem = &plan->problem;
    const tw_weights *source = &plan->weights;
    const tw_cl_weights packed = tw_cl_lay_out_weights(plan);
    tw_cl_matmul *x = &task->arguments.matmul;
    *task = (tw_cl_task){.buffers = {operands->out.memory, NULL, operands->b.memory, NULL, operands->bias.memory},
                         .buffer_count = TW_CL_MOST_BUFFERS,
                         .arguments_size = sizeof *x};
    *x = (tw_cl_matmul){
        .shape = packed.shape,
        .out = packed.b,
        .b = {(int64_t)(operands->b.offset * problem->element), {0}, source->layout.row, source->layout.col},
        .bias_at = (int64_t)(operands->bias.offset * problem->bias_size),
        .bias_step = source->layout.bias_step,
        .sums_at = (int64_t)packed.sums_at,
        .k = packed.shape.rows,
        .part_k = packed.padded_k,
        .partials_at = operands->out.offset + packed.bias_at,
        .b_flip = problem->b_type == TW_U8 ? 0x80 : 0,
        .out_size = problem->bias_size,
        .has_bias = problem->has_bias,
    };
    x->out.offset = (int64_t)operands->out.offset;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        x->b.batch[d] = source->batch_strides[d];
    task->main.kernel = tw_cl_next_kernel(cl, NULL, TW_CL_WEIGHTS, tw_cl_variant_of(problem));
    x->shape.rows = 1;
    x->items = task->main.items = (size_t)tw_cl_count_tiles(x->shape, 1, 1);
}
