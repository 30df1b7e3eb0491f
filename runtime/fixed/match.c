/* Finds the fixed-shape kernel for a descriptor. Many descriptors mean the same, so their problems are compared. */
#include "core/plan.h"

static size_t dimension(const tw_tensor *tensor, size_t from_end)
{
    return from_end <= tensor->rank ? tensor->shape[tensor->rank - from_end] : 1;
}

/* A matmul must keep the plan's ISA and panels, so that it has the same bits and takes the same weights. */
static const tw_fixed_kernel *kernel_for(const tw_fixed_problem *fixed, const tw_plan_head *plan, uint32_t isas)
{
    const bool is_matmul = plan->op->kind == TW_MATMUL_PLAN;
    const tw_fixed_kernel *x = fixed->kernels;
    while (x->function != NULL && ((x->kernel.isa & (is_matmul ? plan->kernel->isa : isas)) == 0 ||
                                   (x->kernel.cols != 0 && x->kernel.cols != plan->kernel->cols) ||
                                   (plan->fixed_kernel != NULL && plan->fixed_kernel != x)))
        x++;
    return x->function != NULL ? x : NULL;
}

static bool pays(const tw_fixed_kernel *kernel, const tw_plan_head *plan, const tw_tensor *out)
{
    size_t elements = 1;
    for (size_t from_end = 1; from_end <= out->rank; from_end++)
        elements *= dimension(out, from_end);
    return elements <= kernel->pays_up_to && !plan->shuns_fixed && (!plan->reorders || kernel->reorders);
}

static bool take_fixed(tw_plan_head *plan, const tw_fixed_problem *fixed, const void *desc, const tw_tensor *out,
                       uint32_t isas)
{
    const tw_fixed_kernel *kernel = kernel_for(fixed, plan, isas);
    const size_t size = fixed->size_dimension != 0
                            ? dimension((const void *)((const char *)desc + fixed->size_tensor), fixed->size_dimension)
                            : 0;
    if (kernel == NULL || (plan->fixed_kernel == NULL && !pays(kernel, plan, out)))
        return false;
    tw_any_desc its_desc;
    tw_plan its_plan;
    fixed->describe(&its_desc, size);
    its_desc.transpose.flags |= TW_GENERAL;
    if (fixed->init(&its_plan, &its_desc) != TW_OK ||
        !tw_same_bytes(plan + 1, (tw_plan_head *)&its_plan + 1, plan->op->problem_size))
        return false;
    plan->fixed = fixed;
    plan->fixed_kernel = kernel;
    plan->free_size = size;
    plan->is_one_slice = kernel->reorders || plan->reorders;
    plan->slice_workspace = tw_max(plan->slice_workspace, tw_round_up(kernel->workspace, TW_CACHE_LINE));
    if (!TW_IS_SMALL)
        tw_prepare_fast_check(plan);
    return true;
}

TW_PRIVATE const tw_fixed_kernel *tw_fixed_kernel_named(const char *name)
{
    for (const tw_fixed_problem *fixed = tw_fixed_problems; fixed->number != 0; fixed++)
        for (const tw_fixed_kernel *x = fixed->kernels; x->function != NULL; x++)
            if (tw_same_text(x->kernel.name, name))
                return x;
    return NULL;
}

TW_PRIVATE tw_status tw_match_fixed(const tw_report *report, tw_plan_head *plan, const void *desc, const tw_tensor *out)
{
    tw_request request;
    memcpy(&request, desc, sizeof request);
    const uint32_t isas = tw_available_isas() & (request.isas != 0 ? request.isas : UINT32_MAX);
    const bool looks = !(request.flags & TW_GENERAL) && request.kernel == NULL && plan->out.span != 0;
    for (const tw_fixed_problem *fixed = tw_fixed_problems; looks && fixed->number != 0; fixed++)
        if ((fixed->rows == 0 || fixed->rows == dimension(out, 2)) &&
            (fixed->cols == 0 || fixed->cols == dimension(out, 1)) && fixed->op == plan->op->id &&
            take_fixed(plan, fixed, desc, out, isas))
            return TW_OK;
    if (plan->fixed_kernel == NULL)
        return TW_OK;
    plan->seal = 0;
    return TW_FAIL(report, TW_UNSUPPORTED, "kernel (%s) was generated for another problem",
                   plan->fixed_kernel->kernel.name);
}
