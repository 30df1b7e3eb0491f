/* interleave and transpose1xw: matmul's packer, run over the caller's tensors. */
#include "plans.h"

enum { TW_PANEL_ROW_GRANULE = 64 };

static bool has_width(const tw_kernel *kernel, const tw_panel_plan *plan)
{
    return (plan->of_transpose ? kernel->rows : kernel->cols) == plan->problem.width;
}

/* Plain loops serve a width that has no kernel, unless the caller named a kernel. */
static bool panel_kernel_fits(const tw_kernel *kernel, const void *context)
{
    const tw_panel_plan *plan = context;
    return tw_types[kernel->type].size == plan->problem.element && (!plan->is_named || has_width(kernel, plan));
}

static bool panel_kernel_suits(const tw_kernel *kernel, const void *context)
{
    const tw_panel_plan *plan = context;
    return has_width(kernel, plan) && (!plan->of_transpose || kernel->cols <= plan->problem.shape[TW_ROW]);
}

static tw_status check_panel_shape(const tw_report *report, const tw_panel_plan *plan, const tw_layout *out)
{
    const size_t rows = tw_divide_up(plan->problem.shape[TW_COL], plan->problem.width),
                 cols = tw_size_product(plan->problem.shape[TW_ROW], plan->problem.width);
    if (out->shape[TW_ROW] == rows && out->shape[TW_COL] == cols)
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "out.shape ends in %zu x %zu, but with %s = %zu this a needs %zu x %zu",
                   out->shape[TW_ROW], out->shape[TW_COL], plan->of_transpose ? "rows" : "w", plan->problem.width, rows,
                   cols);
}

TW_PRIVATE tw_status tw_plan_panels(const tw_report *report, tw_plan *storage, const void *desc,
                                    const tw_panel_request *request)
{
    tw_panel_plan *plan = (tw_panel_plan *)storage;
    tw_layout a, out;
    TW_TRY(tw_read_layout_operands(report, request->a, request->out, &a, &out));
    plan->of_transpose = request->of_transpose;
    plan->is_named = request->kernel != NULL;
    plan->problem.width = request->width != 0  ? request->width
                          : plan->of_transpose ? TW_DEFAULT_HEIGHT
                                               : TW_DEFAULT_PANEL_BYTES / (size_t)a.element;
    a = plan->of_transpose ? tw_transposed(a) : a;
    plan->problem.element = a.element;
    memcpy(plan->problem.shape, a.shape, sizeof a.shape);
    memcpy(plan->problem.a, a.stride, sizeof a.stride);
    memcpy(plan->problem.out, out.stride, sizeof out.stride);
    TW_TRY(check_panel_shape(report, plan, &out));
    TW_TRY(
        tw_choose_kernel(report, &plan->head, desc, &(tw_need){panel_kernel_fits, panel_kernel_suits, plan, a.type}));

    const tw_layout_kernel *kernel =
        panel_kernel_suits(plan->head.kernel, plan) ? (const tw_layout_kernel *)plan->head.kernel : NULL;
    plan->copiers =
        (tw_copiers){a.element, NULL, plan->of_transpose ? NULL : kernel, plan->of_transpose ? kernel : NULL};
    plan->grid =
        (tw_grid){tw_batch_count(a.shape), a.shape[TW_ROW], a.shape[TW_COL], TW_PANEL_ROW_GRANULE, plan->problem.width};
    tw_add_input(&plan->head, tw_footprint_of(&a, TW_FIELD(a), &out, false));
    tw_seal_plan(&plan->head, &out);
    return tw_match_fixed(report, &plan->head, desc, request->out);
}

static tw_view matrix_in(const tw_panel_problem *x, const ptrdiff_t stride[], const void *data, size_t index)
{
    const ptrdiff_t element = (ptrdiff_t)x->element;
    return tw_view_of((const char *)data + tw_batch_offset(x->shape, stride, index) * element, stride[TW_ROW] * element,
                      stride[TW_COL] * element);
}

static void pack_area(const tw_job *job, size_t matrix, tw_area area)
{
    const tw_panel_plan *plan = (const tw_panel_plan *)job->plan;
    const tw_panel_problem *x = &plan->problem;
    const tw_view a = matrix_in(x, x->a, job->operands->a, matrix),
                  out = matrix_in(x, x->out, job->operands->out, matrix);
    tw_pack_panels(&plan->copiers, tw_view_at(out, area.j / x->width, area.i * x->width), x->width,
                   tw_view_at(a, area.i, area.j), area.rows, area.cols);
}

TW_PRIVATE void tw_run_panels(const tw_job *job)
{
    tw_visit_slice(job, &((const tw_panel_plan *)job->plan)->grid, pack_area);
}
