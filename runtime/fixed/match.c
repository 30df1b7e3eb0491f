/* Finds the spec's kernel for a descriptor. Many descriptors mean the same, so it is their problems that are compared.
 */
#include "core/plan.h"

static size_t dimension(const tw_tensor *tensor, size_t from_end)
{
    return from_end <= tensor->rank ? tensor->shape[tensor->rank - from_end] : 1;
}

/* A product must keep the plan's ISA and panels, so that it has the same bits and takes the same weights. */
static const tw_fixed_kernel *kernel_for(const tw_fixed_problem *order, const tw_plan_head *plan, uint32_t isas)
{
    const bool is_product = plan->op->kind == TW_MATMUL_PLAN;
    const tw_fixed_kernel *x = order->kernels;
    while (x->function != NULL && ((x->kernel.isa & (is_product ? plan->kernel->isa : isas)) == 0 ||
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

static bool take_order(tw_plan_head *plan, const tw_fixed_problem *order, const void *desc, const tw_tensor *out,
                       uint32_t isas)
{
    const tw_fixed_kernel *kernel = kernel_for(order, plan, isas);
    const size_t size = order->size_dimension != 0
                            ? dimension((const void *)((const char *)desc + order->size_tensor), order->size_dimension)
                            : 0;
    if (kernel == NULL || (plan->fixed_kernel == NULL && !pays(kernel, plan, out)))
        return false;
    tw_any_desc ordered;
    tw_plan its_plan;
    order->describe(&ordered, size);
    ordered.transpose.flags |= TW_GENERAL;
    if (order->init(&its_plan, &ordered) != TW_OK ||
        !tw_same_bytes(plan + 1, (tw_plan_head *)&its_plan + 1, plan->op->problem_size))
        return false;
    plan->fixed = order;
    plan->fixed_kernel = kernel;
    plan->free_size = size;
    plan->is_one_slice = kernel->reorders || plan->reorders;
    plan->slice_workspace = tw_max(plan->slice_workspace, tw_round_up(kernel->workspace, TW_CACHE_LINE));
    return true;
}

TW_PRIVATE const tw_fixed_kernel *tw_fixed_kernel_named(const char *name)
{
    for (const tw_fixed_problem *order = tw_fixed_problems; order->number != 0; order++)
        for (const tw_fixed_kernel *x = order->kernels; x->function != NULL; x++)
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
    for (const tw_fixed_problem *order = tw_fixed_problems; looks && order->number != 0; order++)
        if ((order->rows == 0 || order->rows == dimension(out, 2)) &&
            (order->cols == 0 || order->cols == dimension(out, 1)) && order->op == plan->op->id &&
            take_order(plan, order, desc, out, isas))
            return TW_OK;
    if (plan->fixed_kernel == NULL)
        return TW_OK;
    plan->seal = 0;
    return TW_FAIL(report, TW_UNSUPPORTED, "kernel (%s) was ordered for another descriptor",
                   plan->fixed_kernel->kernel.name);
}
