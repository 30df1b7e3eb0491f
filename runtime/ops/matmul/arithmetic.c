/* Validates what a matmul descriptor says of types, scales and the epilogue, for floats and for integers. */
#include "dequantise.h"
#include "matmul.h"
#include "ops/output_stage.h"

static tw_stage_request stage_request_of(const tw_matmul_desc *desc, const tw_matmul_plan *plan)
{
    return (tw_stage_request){
        TW_STAGE_FIELDS(desc), &desc->a, "b", &desc->b, &desc->out, 8U * tw_matmul_kernel_of(plan)->acc_size};
}

static tw_status check_float_outputs(const tw_report *report, const tw_matmul_desc *desc, const tw_matmul_layouts *x)
{
    TW_TRY(tw_check_same_type(report, &x->c, &x->out));
    TW_TRY(tw_check_same_type(report, &x->bias, &x->out));
    TW_TRY(tw_check_unquantised(report, "c", &desc->c));
    TW_TRY(tw_check_unquantised(report, "bias", &desc->bias));
    return tw_check_unquantised(report, "out", &desc->out);
}

static void set_scalar(const tw_matmul_plan *plan, tw_scalar *scalar, double value)
{
    if (tw_matmul_kernel_of(plan)->acc_size == sizeof(double))
        scalar->f64 = value;
    else
        scalar->f32 = (float)value;
}

static tw_status read_float_epilogue(const tw_report *report, const tw_matmul_desc *desc, tw_matmul_plan *plan)
{
    double alpha = desc->alpha, beta = desc->beta;
    tw_limits limits = TW_LIMITS_OF(desc);
    TW_TRY(tw_read_flagged(report, "alpha", "TW_ALPHA", desc->flags & TW_ALPHA, &alpha, 1));
    TW_TRY(tw_read_flagged(report, "beta", "TW_BETA", desc->flags & TW_BETA, &beta, desc->c.type != TW_NONE));
    TW_TRY(tw_read_float_limits(report, &limits));
    if (beta != 0 && desc->c.type == TW_NONE)
        return TW_FAIL(report, TW_INVALID, "beta (%g) is set, but c is absent; to accumulate, describe out as c too",
                       beta);

    if (alpha == 0 || plan->problem.k == 0) {
        plan->problem.k = 0;
        alpha = 1;
    }
    plan->problem.has_c = beta != 0;
    plan->problem.epilogue.scaled = alpha != 1;
    plan->problem.epilogue.clamped = limits.min != -tw_infinity() || limits.max != tw_infinity();
    set_scalar(plan, &plan->problem.epilogue.alpha, alpha);
    set_scalar(plan, &plan->problem.epilogue.beta, beta);
    set_scalar(plan, &plan->problem.epilogue.min, limits.min);
    set_scalar(plan, &plan->problem.epilogue.max, limits.max);
    return TW_OK;
}

static tw_status read_floats(const tw_report *report, const tw_matmul_desc *desc, const tw_matmul_layouts *x,
                             tw_matmul_plan *plan)
{
    const tw_stage_request request = stage_request_of(desc, plan);
    plan->problem.bias_size = x->out.element;
    TW_TRY(tw_check_no_stage(report, &request, "the inputs are floats"));
    TW_TRY(tw_check_unquantised(report, "a", &desc->a));
    TW_TRY(tw_check_unquantised(report, "b", &desc->b));
    TW_TRY(check_float_outputs(report, desc, x));
    return read_float_epilogue(report, desc, plan);
}

static tw_status check_integer_types(const tw_report *report, const tw_matmul_desc *desc, const tw_matmul_layouts *x)
{
    TW_TRY(tw_check_same_type(report, &x->c, &x->out));
    if (x->c.type == TW_U8)
        return TW_FAIL(report, TW_UNSUPPORTED, "c.type (u8) must be signed: c is added to the accumulators as it is");
    TW_TRY(tw_check_unquantised(report, "c", &desc->c));
    if (x->bias.type != TW_NONE && x->bias.type != TW_S32)
        return TW_FAIL(report, TW_INVALID, "bias.type (%s) must be s32 for integers", tw_types[x->bias.type].name);

    const tw_tensor *const tensors[] = {&desc->a, &desc->b, &desc->bias, &desc->out};
    const tw_layout *const layouts[] = {&x->a, &x->b, &x->bias, &x->out};
    for (size_t t = 0; t < 4; t++) {
        const bool takes_one = layouts[t]->element == 1 || (layouts[t] == &x->out && x->out.type == TW_S16);
        if (!takes_one && tensors[t]->zero_point != 0)
            return TW_FAIL(report, TW_INVALID, "%s.zero_point (%d) must be 0 for %s", layouts[t]->name,
                           (int)tensors[t]->zero_point, tw_types[layouts[t]->type].name);
        TW_TRY(tw_check_zero_point(report, layouts[t]->name, tensors[t]));
    }
    return TW_OK;
}

static tw_status read_integers(const tw_report *report, const tw_matmul_desc *desc, const tw_matmul_layouts *x,
                               tw_matmul_plan *plan)
{
    const tw_stage_request request = stage_request_of(desc, plan);
    TW_TRY(check_integer_types(report, desc, x));
    plan->problem.bias_size = sizeof(int32_t);
    plan->problem.has_c = x->c.type != TW_NONE;

    if (!tw_multiplies_bytes(plan) || x->out.type != TW_S32)
        return tw_read_stage(report, &request, &plan->head, &x->out, &plan->problem.epilogue.stage,
                             &(tw_per_channel){0});
    if (desc->flags & (TW_MIN | TW_MAX) || desc->min != 0 || desc->max != 0)
        return TW_FAIL(report, TW_INVALID, "min (%g) and max (%g) do not apply: s32 gets the accumulators as they are",
                       desc->min, desc->max);
    return tw_check_no_stage(report, &request, "s32 gets the accumulators as they are");
}

TW_PRIVATE tw_status tw_read_arithmetic(const tw_report *report, const tw_matmul_desc *desc, const tw_matmul_layouts *x,
                                        tw_matmul_plan *plan)
{
    plan->problem.a_type = x->a.type;
    plan->problem.b_type = x->b.type;
    plan->problem.out_type = x->out.type;
    plan->problem.element = x->a.element;
    plan->problem.out_size = x->out.element;
    plan->problem.a_zero_point = desc->a.zero_point;
    plan->problem.b_zero_point = desc->b.zero_point;
    if (!tw_dequantises(plan) && tw_is_present(&desc->row_scales))
        return TW_FAIL(report, TW_INVALID, "row_scales are only for bytes into floats");
    if (!tw_multiplies_integers(plan))
        return read_floats(report, desc, x, plan);
    if (desc->flags & (TW_ALPHA | TW_BETA) || desc->alpha != 0 || desc->beta != 0)
        return TW_FAIL(report, TW_INVALID, "alpha (%g) and beta (%g) do not apply to integers", desc->alpha,
                       desc->beta);
    if (!tw_dequantises(plan))
        return read_integers(report, desc, x, plan);
    TW_TRY(check_float_outputs(report, desc, x));
    TW_TRY(read_float_epilogue(report, desc, plan));
    return tw_read_dequantisation(report, desc, x, plan);
}
