#include "by_rows.h"

enum { TW_BY_ROWS_OUT, TW_BY_ROWS_A, TW_BY_ROWS_SCALES, TW_BY_ROWS_OPERANDS };

static tw_status check_by_rows(const tw_report *report, const tw_convert_desc *desc, const tw_layout *a,
                               const tw_layout *out)
{
    if (!tw_is_float(a->type) || out->element != 1)
        return TW_FAIL(report, TW_INVALID, "row_scales are for quantising floats to s8 or u8, and not %s to %s",
                       tw_types[a->type].name, tw_types[out->type].name);
    if (desc->rounding != TW_ROUND_DEFAULT && desc->rounding != TW_ROUND_EVEN)
        return TW_FAIL(report, TW_INVALID, "rounding (%u) is not TW_ROUND_EVEN, which row_scales need",
                       (unsigned)desc->rounding);
    const int middle = out->type == TW_U8 ? 128 : 0;
    if (desc->out.scale != 0 || desc->out.zero_point != middle || desc->out.frac_bits != 0)
        return TW_FAIL(report, TW_INVALID, "with row_scales, an out of %s has the scale 0 and the zero point %d",
                       tw_types[out->type].name, middle);
    if (a->shape[TW_COL] == 0)
        return TW_FAIL(report, TW_INVALID, "the rows of a are empty, so they have no scales");
    TW_TRY(tw_check_unquantised(report, "a", &desc->a));
    TW_TRY(tw_check_dense_rows(report, a));
    return tw_check_dense_rows(report, out);
}

/* The scales are among the plan's inputs, and so have been checked against out. But they are written too. */
static tw_status check_scales_apart(const tw_report *report, const tw_plan_head *plan, const tw_operands *operands)
{
    return tw_check_apart(report, &plan->inputs[1], operands->row_scales, &plan->inputs[0], operands->a);
}

static void quantise_area(const tw_job *job, size_t matrix, tw_area area)
{
    const tw_elementwise_plan *plan = (const tw_elementwise_plan *)job->plan;
    tw_view x[TW_BY_ROWS_OPERANDS];
    for (size_t at = 0; at < TW_BY_ROWS_OPERANDS; at++)
        x[at] = tw_view_at(
            tw_nest_matrix(&plan->problem.nest, at, tw_operand(job->operands, plan->operands[at].field), matrix),
            area.i, 0);
    ((tw_by_rows_fn *)(tw_function *)plan->run)(x[TW_BY_ROWS_A].data, x[TW_BY_ROWS_A].row, x[TW_BY_ROWS_OUT].data,
                                                x[TW_BY_ROWS_OUT].row, x[TW_BY_ROWS_SCALES].data,
                                                x[TW_BY_ROWS_SCALES].row, area.rows, area.cols);
}

static void run_by_rows(const tw_job *job)
{
    tw_visit_slice(job, &((const tw_elementwise_plan *)job->plan)->grid, quantise_area);
}

TW_PRIVATE tw_status tw_plan_by_rows(const tw_report *report, tw_elementwise_plan *plan, const tw_convert_desc *desc,
                                     const tw_layout *a, const tw_layout *out)
{
    static const tw_op op = {"convert",
                             TW_OP_CONVERT,
                             tw_convert_kernels,
                             TW_ELEMENTWISE_PLAN,
                             sizeof plan->problem,
                             check_scales_apart,
                             run_by_rows,
                             NULL,
                             NULL};
    static const uint8_t fields[] = {TW_FIELD(out), TW_FIELD(a), TW_FIELD(row_scales)};
    tw_layout scales;
    TW_TRY(check_by_rows(report, desc, a, out));
    TW_TRY(tw_read_row_scales(report, &desc->row_scales, a, &scales));
    TW_TRY(tw_choose_variant(report, plan, desc,
                             &(tw_variant){.a = a->type, .out = out->type, .rounding = TW_ROUND_BY_ROW}));

    const tw_layout *const layouts[] = {out, a, &scales};
    memcpy(plan->problem.nest.shape, out->shape, sizeof out->shape);
    for (size_t at = 0; at < TW_BY_ROWS_OPERANDS; at++) {
        plan->operands[at] = (tw_elementwise_operand){.field = fields[at], .element = layouts[at]->element};
        for (size_t d = 0; d < TW_MAX_RANK; d++)
            plan->problem.nest.stride[at][d] = layouts[at]->stride[d] * layouts[at]->element;
        if (at != TW_BY_ROWS_OUT)
            tw_add_input(&plan->head, tw_footprint_of(layouts[at], fields[at], out, false));
    }
    plan->head.op = &op;
    plan->operand_count = TW_BY_ROWS_OPERANDS;
    plan->chunk_rows = out->shape[TW_ROW];
    plan->chunk_cols = out->shape[TW_COL];
    plan->grid = (tw_grid){tw_batch_count(out->shape), plan->chunk_rows, plan->chunk_cols, 1, plan->chunk_cols};
    plan->joins_rows = plan->is_one_call = false;
    tw_seal_plan(&plan->head, out);
    return TW_OK;
}
