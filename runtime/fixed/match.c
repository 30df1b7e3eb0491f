/* Finds the spec's kernel for a descriptor. Many descriptors mean the same, so it is their plans that are compared. */
#include "fixed.h"
#include "ops/elementwise/elementwise.h"
#include "ops/layout/plans.h"
#include "ops/matmul/outliers.h"

#define TW_SAME(field) tw_same_bytes(&x->field, &y->field, sizeof x->field)

static bool same_stage(const tw_stage *x, const tw_stage *y)
{
    const bool same_scaling = x->rounding != TW_ROUND_FP32 ? TW_SAME(multiplier) && TW_SAME(shift)
                              : x->has_scales ? x->row_scale == y->row_scale && x->out_scale == y->out_scale
                                              : x->scale == y->scale;
    return TW_SAME(rounding) && TW_SAME(has_shifts) && TW_SAME(has_scales) && same_scaling && TW_SAME(min) &&
           TW_SAME(max) && TW_SAME(zero_point);
}

static bool same_product(const tw_matmul_plan *x, const tw_matmul_plan *y)
{
    const bool is_f64 = x->head.kernel->type == TW_F64;
    const tw_scalar *of_x[] = {&x->block.alpha, &x->block.beta, &x->block.min, &x->block.max};
    const tw_scalar *of_y[] = {&y->block.alpha, &y->block.beta, &y->block.min, &y->block.max};
    for (size_t i = 0; i < 4; i++)
        if (!tw_same_bytes(of_x[i], of_y[i], is_f64 ? sizeof(double) : sizeof(float)))
            return false;
    return TW_SAME(head.kernel->type) && TW_SAME(output->type) && TW_SAME(m) && TW_SAME(n) && TW_SAME(k) &&
           TW_SAME(batch) && TW_SAME(a) && TW_SAME(out) && TW_SAME(has_c) && (!x->has_c || TW_SAME(c)) &&
           TW_SAME(has_bias) && TW_SAME(is_packed) &&
           (x->is_packed ? TW_SAME(weights.batch) : TW_SAME(b) && TW_SAME(bias_step)) && TW_SAME(block.a_is_unsigned) &&
           TW_SAME(block.b_is_unsigned) && TW_SAME(a_zero_point) && TW_SAME(b_zero_point) &&
           same_stage(&x->constants.stage, &y->constants.stage);
}

static bool same_transpose(const tw_transpose_plan *x, const tw_transpose_plan *y)
{
    return TW_SAME(movers.element) && TW_SAME(nest);
}

static bool same_panels(const tw_panel_plan *x, const tw_panel_plan *y)
{
    return TW_SAME(a.element) && TW_SAME(width) && TW_SAME(a.shape) && TW_SAME(a.stride) && TW_SAME(out.stride);
}

static bool same_map(const tw_map_plan *x, const tw_map_plan *y)
{
    const void *constants[] = {&x->constants, &y->constants}; /* init clears them first, padding and all */
    return x->run != NULL && tw_same_form(x->form, y->form) && TW_SAME(nest) && TW_SAME(operands[1].field) &&
           (tw_same_text(x->head.op->name, "requantize")
                ? same_stage(&x->constants.stage, &y->constants.stage)
                : tw_same_bytes(constants[0], constants[1], sizeof x->constants));
}

static bool same_work(const char *op, const void *x, const void *y)
{
    return tw_same_text(op, "matmul")                                           ? same_product(x, y)
           : tw_same_text(op, "transpose")                                      ? same_transpose(x, y)
           : tw_same_text(op, "interleave") || tw_same_text(op, "transpose1xw") ? same_panels(x, y)
                                                                                : same_map(x, y);
}

static size_t dimension(const tw_tensor *tensor, size_t from_end)
{
    return from_end <= tensor->rank ? tensor->shape[tensor->rank - from_end] : 1;
}

/* A product must keep the plan's ISA and panels, so that it has the same bits and takes the same weights. */
static const tw_ordered_kernel *kernel_for(const tw_order *order, const tw_plan_head *plan, uint32_t isas)
{
    const bool is_product = tw_same_text(order->op, "matmul");
    const tw_ordered_kernel *x = order->kernels;
    while (x->function != NULL && ((x->kernel.isa & (is_product ? plan->kernel->isa : isas)) == 0 ||
                                   (x->kernel.cols != 0 && x->kernel.cols != plan->kernel->cols) ||
                                   (plan->ordered != NULL && plan->ordered != x)))
        x++;
    return x->function != NULL ? x : NULL;
}

/* A spec's kernel cannot read bounded weights, and packing them the other way would slow every plan that shares them.
 * Where dot products are the cheapest way, a kernel that keeps the order of the tiles has none. */
static bool pays_for_product(const tw_ordered_kernel *kernel, const tw_matmul_plan *plan)
{
    return !tw_may_be_bounded(plan) && (plan->blocking.b_route != TW_B_DOTTED || kernel->reorders);
}

static bool pays(const tw_ordered_kernel *kernel, const tw_plan_head *plan, const tw_tensor *out)
{
    size_t elements = 1;
    for (size_t from_end = 1; from_end <= out->rank; from_end++)
        elements *= dimension(out, from_end);
    return elements <= kernel->pays_up_to &&
           (!tw_same_text(plan->op->name, "matmul") || pays_for_product(kernel, (const tw_matmul_plan *)plan));
}

static bool take_order(tw_plan_head *plan, const tw_order *order, const void *desc, const tw_tensor *out, uint32_t isas)
{
    const tw_ordered_kernel *kernel = kernel_for(order, plan, isas);
    const size_t size = order->size_dimension != 0
                            ? dimension((const void *)((const char *)desc + order->size_tensor), order->size_dimension)
                            : 0;
    if (kernel == NULL || (plan->ordered == NULL && !pays(kernel, plan, out)))
        return false;
    tw_any_desc ordered;
    tw_plan its_plan;
    order->describe(&ordered, size);
    ordered.transpose.flags |= TW_GENERAL;
    if (order->init(&its_plan, &ordered) != TW_OK || !same_work(order->op, plan, &its_plan))
        return false;
    plan->order = order;
    plan->ordered = kernel;
    plan->order_size = size;
    plan->is_one_slice = tw_same_text(order->op, "matmul") &&
                         (kernel->reorders || ((const tw_matmul_plan *)plan)->blocking.b_route == TW_B_DOTTED);
    plan->slice_workspace = tw_max(plan->slice_workspace, tw_round_up(kernel->workspace, TW_CACHE_LINE));
    return true;
}

TW_PRIVATE const tw_ordered_kernel *tw_ordered_named(const char *name)
{
    for (const tw_order *order = tw_orders; order->op != NULL; order++)
        for (const tw_ordered_kernel *x = order->kernels; x->function != NULL; x++)
            if (tw_same_text(x->kernel.name, name))
                return x;
    return NULL;
}

TW_PRIVATE tw_status tw_find_order(const tw_report *report, tw_plan_head *plan, const void *desc, const tw_tensor *out)
{
    tw_request request;
    memcpy(&request, desc, sizeof request);
    const uint32_t isas = tw_available_isas() & (request.isas != 0 ? request.isas : UINT32_MAX);
    const bool looks = !(request.flags & TW_GENERAL) && request.kernel == NULL && plan->out.span != 0;
    for (const tw_order *order = tw_orders; looks && order->op != NULL; order++)
        if ((order->rows == 0 || order->rows == dimension(out, 2)) &&
            (order->cols == 0 || order->cols == dimension(out, 1)) && tw_same_text(order->op, plan->op->name) &&
            take_order(plan, order, desc, out, isas))
            return TW_OK;
    if (plan->ordered == NULL)
        return TW_OK;
    plan->seal = 0;
    return TW_FAIL(report, TW_UNSUPPORTED, "kernel (%s) was ordered for another descriptor",
                   plan->ordered->kernel.name);
}
