#include "reduction.h"

TW_PRIVATE void tw_extend_stack(tw_stack *stack, size_t size, ptrdiff_t in_step, ptrdiff_t out_step)
{
    size_t d = 0;
    while (stack->shape[d] != 0)
        d++;
    if (size == 1)
        return;
    stack->count *= stack->shape[d] = (int64_t)size;
    stack->in_step[d] = in_step;
    stack->out_step[d] = out_step;
}

TW_PRIVATE tw_status tw_choose_reduction(const tw_report *report, tw_reduction_plan *plan, const void *desc,
                                         tw_variant wanted)
{
    tw_function *function;
    TW_TRY(tw_choose_function(report, &plan->head, desc, &wanted, &function));
    plan->problem.variant = wanted;
    plan->run = (tw_reduction_fn *)function;
    return TW_OK;
}

TW_PRIVATE void tw_finish_reduction(tw_reduction_plan *plan, const tw_layout *a, const tw_layout *out, bool in_place)
{
    tw_add_input(&plan->head, tw_footprint_of(a, TW_FIELD(a), out, in_place));
    tw_seal_plan(&plan->head, out);
}

static void reduce_lines(const tw_job *job, size_t matrix, tw_area part)
{
    const tw_reduction_plan *plan = (const tw_reduction_plan *)job->plan;
    (void)matrix;
    plan->run(&plan->problem.sliding, &plan->problem.constants, job->operands->a, job->operands->out, part.i,
              part.i + part.rows, part.j, part.j + part.cols);
}

TW_PRIVATE void tw_run_reduction(const tw_job *job)
{
    const tw_sliding *sliding = &((const tw_reduction_plan *)job->plan)->problem.sliding;
    tw_visit_slice(job, &(tw_grid){1, tw_line_count(sliding), (size_t)sliding->channels, 1, TW_WIDEST_VECTOR},
                   reduce_lines);
}
