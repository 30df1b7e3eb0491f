/* A batch of small matmuls of floats that have no epilogue, and whose factors are dense along K. Dot products write out
 * themselves, which takes a fraction of the time of the loops in run.c. */
#include "matmul.h"

static void dot_in_matrix(const tw_job *job, size_t index, tw_area area)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    const tw_matmul_problem *x = &plan->gemm;
    const tw_view a = tw_view_at(tw_matrix_of(x, job->operands->a, &x->a, index), area.i, 0);
    const tw_view b = tw_view_at(tw_matrix_of(x, job->operands->b, &x->b, index), 0, area.j);
    const tw_view out = tw_view_at(tw_matrix_of(x, job->operands->out, &x->out, index), area.i, area.j);
    for (size_t j = 0; j < area.cols; j++)
        tw_matmul_kernel_of(plan)->gemv_dot(tw_view_at(b, 0, j).data, a.data, tw_elements(a.row, x->element), area.rows,
                                            x->k, tw_view_at(out, 0, j).data, (size_t)tw_elements(out.row, x->element),
                                            (tw_gemv_mode){0});
}

TW_PRIVATE void tw_run_bare_dots(const tw_job *job)
{
    const tw_matmul_problem *x = &((const tw_matmul_plan *)job->plan)->gemm;
    tw_visit_slice(job, &(tw_grid){tw_batch_count(x->batch), x->m, x->n, x->m, x->n}, dot_in_matrix);
}
