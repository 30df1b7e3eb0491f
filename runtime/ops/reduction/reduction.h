/* The plan of the ops that fold a window of their input into each output: pool2d, reduce and softmax. */
#ifndef TW_REDUCTION_H
#define TW_REDUCTION_H

#include "core/nest.h"
#include "core/slices.h"
#include "core/variant.h"

typedef struct tw_reduction_problem {
    tw_op_constants constants;
    tw_sliding sliding; /* all 0 if out is empty */
    tw_variant variant;
} tw_reduction_problem;

typedef struct TW_MAY_ALIAS tw_reduction_plan {
    tw_plan_head head;
    tw_reduction_problem problem;
    tw_reduction_fn *run;
} tw_reduction_plan;

_Static_assert(sizeof(tw_reduction_plan) <= sizeof(tw_plan), "a reduction's plan fits the caller's storage");

TW_INLINE size_t tw_line_count(const tw_sliding *x)
{
    return (size_t)(x->images.count * x->y.outputs);
}

/* One window over all of an axis. */
TW_INLINE tw_axis tw_whole_axis(size_t size, ptrdiff_t step)
{
    return (tw_axis){(int64_t)size, 1, (int64_t)size, 1, 1, 0, step, 0};
}

/* The outputs and windows of one element each. */
TW_INLINE tw_sliding tw_one_window(void)
{
    return (tw_sliding){{.count = 1}, {.count = 1}, tw_whole_axis(1, 0), tw_whole_axis(1, 0), 1};
}

/* Gives a stack one more dimension, outside those that it has. */
TW_PRIVATE void tw_extend_stack(tw_stack *stack, size_t size, ptrdiff_t in_step, ptrdiff_t out_step);

/* Sets plan->head.kernel and plan->run. */
TW_PRIVATE tw_status tw_choose_reduction(const tw_report *report, tw_reduction_plan *plan, const void *desc,
                                         tw_variant wanted);

TW_PRIVATE void tw_finish_reduction(tw_reduction_plan *plan, const tw_layout *a, const tw_layout *out, bool in_place);

TW_PRIVATE void tw_run_reduction(const tw_job *job);

/* The rest of the initialiser of such an op's tw_op. */
#define TW_REDUCTION_OP TW_REDUCTION_PLAN, sizeof(tw_reduction_problem), .run = tw_run_reduction

#endif
