#include "dequantise.h"

#include "ops/output_stage.h"

static tw_status check_dequantised_types(const tw_report *report, const tw_matmul_desc *desc,
                                         const tw_matmul_layouts *x)
{
    if (x->b.type != TW_S8 || desc->b.zero_point != 0)
        return TW_FAIL(report, TW_UNSUPPORTED,
                       "b (%s, zero point %d) must be s8 with a zero point of 0, for an out of %s",
                       tw_types[x->b.type].name, (int)desc->b.zero_point, tw_types[x->out.type].name);
    if (desc->rounding != TW_ROUND_DEFAULT || desc->multiplier != 0 || desc->shift != 0 ||
        tw_is_present(&desc->multipliers) || tw_is_present(&desc->shifts))
        return TW_FAIL(report, TW_INVALID,
                       "an out of %s takes only scales: leave rounding, multiplier(s) and shift(s) unset",
                       tw_types[x->out.type].name);
    return TW_OK;
}

/* A tensor has one scale, or else a list in its place. */
static tw_status check_one_scale(const tw_report *report, const char *name, const tw_tensor *tensor,
                                 const char *list_name, const tw_tensor *list)
{
    if (!tw_is_present(list) && tensor->scale == 0)
        return TW_FAIL(report, TW_INVALID, "%s has no scale: give %s.scale or %s", name, name, list_name);
    if (!tw_is_present(list))
        return tw_check_quantised(report, name, tensor);
    if (tensor->scale != 0)
        return TW_FAIL(report, TW_INVALID, "%s.scale (%g) must be 0, since there are %s", name, (double)tensor->scale,
                       list_name);
    return tw_check_zero_point(report, name, tensor);
}

TW_PRIVATE tw_status tw_read_dequantisation(const tw_report *report, const tw_matmul_desc *desc,
                                            const tw_matmul_layouts *x, tw_matmul_plan *plan)
{
    tw_matmul_problem *problem = &plan->problem;
    const tw_stage_request request = {TW_STAGE_FIELDS(desc), NULL, NULL, NULL, NULL, 0};
    const tw_layout rows = desc->flags & TW_TRANSPOSE_A ? tw_transposed(x->a) : x->a;
    tw_layout row_scales;
    TW_TRY(check_dequantised_types(report, desc, x));
    TW_TRY(check_one_scale(report, "a", &desc->a, "row_scales", &desc->row_scales));
    TW_TRY(check_one_scale(report, "b", &desc->b, "scales", &desc->scales));
    TW_TRY(tw_read_row_scales(report, &desc->row_scales, &rows, &row_scales));

    /* The stage's own scales are 1, so that packed scales are checked in the same way for any A. */
    problem->epilogue.stage =
        (tw_stage){.rounding = TW_ROUND_FP32, .scale = desc->b.scale, .row_scale = 1, .out_scale = 1};
    TW_TRY(tw_read_per_channel(report, &request, &plan->head, &x->out, &problem->epilogue.stage, &(tw_per_channel){0}));
    tw_add_input(&plan->head, tw_footprint_of(&row_scales, TW_FIELD(row_scales), &x->out, false));
    problem->epilogue.alpha.f32 = desc->a.scale; /* it too scales every accumulator */
    problem->row_scales = tw_strides_of(&row_scales, false);
    problem->has_row_scales = row_scales.type != TW_NONE;
    problem->has_float_bias = problem->has_bias;
    problem->has_bias = false;
    problem->bias_size = sizeof(int32_t);
    return TW_OK;
}

static void copy_float_bias(const tw_matmul_plan *plan, char *to, tw_view bias, size_t cols)
{
    const ptrdiff_t size = plan->problem.out_size;
    tw_copy(&(tw_copiers){.element = (size_t)size}, (tw_view){to, 0, size}, bias, 1, cols);
}

TW_PRIVATE void tw_pack_float_bias(const tw_matmul_plan *plan, const void *bias, char *matrix)
{
    const tw_weights_layout *layout = &plan->weights.layout;
    if (layout->n != 0)
        copy_float_bias(plan, matrix + plan->weights.float_bias_at, tw_view_of(bias, 0, layout->bias_step), layout->n);
}

static const char *float_bias_of(const tw_matmul_state *x, tw_area area)
{
    const tw_matmul_plan *plan = x->plan;
    if (plan->gemm.is_packed)
        return x->bias.data + plan->weights.float_bias_at + area.j * plan->gemm.out_size;
    if (!tw_gathers_float_bias(&plan->gemm))
        return tw_view_at(x->bias, 0, area.j).data;
    copy_float_bias(plan, x->workspace + plan->blocking.float_bias_at, tw_view_at(x->bias, 0, area.j), area.cols);
    return x->workspace + plan->blocking.float_bias_at;
}

TW_PRIVATE void tw_bind_dequantisation(tw_matmul_state *x, tw_area area)
{
    const tw_matmul_problem *problem = &x->plan->gemm;
    const tw_view scales = problem->has_row_scales
                               ? tw_matrix_of(problem, x->operands->row_scales, &problem->row_scales, x->matrix)
                               : tw_view_of(&problem->epilogue.alpha.f32, 0, 0);
    x->dequantisation = (tw_dequantisation){
        .row_scales = (const void *)tw_view_at(scales, area.i, 0).data,
        .row_step = tw_elements(scales.row, sizeof(float)),
        .bias = problem->has_float_bias ? float_bias_of(x, area) : NULL,
        .term_factor = problem->is_packed ? x->plan->bytes.a_zero : 1,
        .is_inline =
            problem->out_type == TW_F32 && problem->has_float_bias && !problem->has_c && !problem->epilogue.clamped,
    };
    x->block.epilogue.dequantisation = &x->dequantisation;
}
