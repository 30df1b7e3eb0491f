#include "plan.h"

TW_PRIVATE tw_status tw_begin_plan(const tw_report *report, tw_plan *plan, const tw_op *op, const tw_desc_rules *rules,
                                   const void *desc, void *copy)
{
    if (plan == NULL)
        return TW_FAIL(report, TW_INVALID, "plan is NULL");
    tw_plan_head *head = (tw_plan_head *)plan;
    head->seal = head->input_count = 0;
    head->op = op;
    head->slice_workspace = head->packed_size = 0;
    head->fixed = NULL;
    head->reorders = head->shuns_fixed = false;
    memset(head + 1, 0, op->problem_size);
    TW_TRY(tw_copy_desc(report, rules, desc, copy));

    tw_request request;
    memcpy(&request, copy, sizeof request);
    const uint32_t strange = request.flags & ~(rules->flags | TW_GENERAL);
    if (strange != 0)
        return TW_FAIL(report, TW_INVALID, "flags (%u) has bits that do not apply (%u)", (unsigned)request.flags,
                       (unsigned)strange);

    head->fixed_kernel = request.kernel != NULL ? tw_fixed_kernel_named(request.kernel) : NULL;
    if (head->fixed_kernel != NULL) {
        const uint32_t isa = head->fixed_kernel->kernel.isa;
        if ((isa & tw_available_isas() & (request.isas != 0 ? request.isas : UINT32_MAX)) == 0)
            return TW_FAIL(report, TW_UNSUPPORTED,
                           "kernel (%s) needs an ISA that this CPU lacks or that isas leaves out", request.kernel);
        memcpy(copy, &(tw_request){request.size, NULL, isa, request.flags}, sizeof request);
    }
    return TW_OK;
}

TW_PRIVATE tw_status tw_read_flagged(const tw_report *report, const char *name, const char *flag, bool flagged,
                                     double *value, double otherwise)
{
    if (!flagged && *value != 0)
        return TW_FAIL(report, TW_INVALID, "%s (%g) is set, but flags lack %s", name, *value, flag);
    *value = flagged ? *value : otherwise;
    return TW_OK;
}

TW_PRIVATE tw_status tw_refuse_op(tw_plan *plan, const char *name, tw_error *error)
{
    const tw_report report = {name, error};
    if (plan != NULL)
        ((tw_plan_head *)plan)->seal = 0;
    return TW_FAIL(&report, TW_UNSUPPORTED, "configure's --ops or --types left this op out of the build");
}

static void put_isas(const tw_report *report, uint32_t isas)
{
    const char *separator = "";
    for (size_t bit = 0; *tw_isas[bit].name != '\0'; bit++) {
        if (isas >> bit & 1) {
            tw_extend_message(report, "%s%s", separator, tw_isas[bit].name);
            separator = ", ";
        }
    }
    tw_extend_message(report, "%s", *separator == '\0' ? "none" : "");
}

static tw_status fail_named_kernel(const tw_report *report, const tw_op *op, const tw_request *request,
                                   const tw_need *need)
{
    const tw_kernel *const *named = op->kernels;
    while (*named != NULL && !tw_same_text((*named)->name, request->kernel))
        named++;
    const char *reason = *named == NULL ? "is not a CPU kernel of this op and build; kernels.json lists those"
                         : !need->fits(*named, need->context)         ? "does not fit these types and parameters"
                         : ((*named)->isa & tw_available_isas()) == 0 ? "needs an ISA that this CPU lacks"
                                                                      : "needs an ISA that isas leaves out";
    return TW_FAIL(report, TW_UNSUPPORTED, "kernel (%s) %s", request->kernel, reason);
}

static tw_status fail_no_kernel(const tw_report *report, const tw_op *op, const tw_request *request,
                                const tw_need *need)
{
    uint32_t fitting_isas = 0, types = 0;
    for (const tw_kernel *const *kernel = op->kernels; *kernel != NULL; kernel++) {
        types |= 1U << (*kernel)->type | ((*kernel)->type == TW_S8 ? 1U << TW_U8 : 0); /* u8 shares s8's kernels */
        fitting_isas |= need->fits(*kernel, need->context) ? (*kernel)->isa : 0;
    }
    if (fitting_isas != 0) {
        tw_begin_message(report, TW_UNSUPPORTED,
                         "isas (%u) allows none of the ISAs that have a kernel for %s here: ", (unsigned)request->isas,
                         tw_types[need->type].name);
        put_isas(report, fitting_isas & tw_available_isas());
        return TW_UNSUPPORTED;
    }
    tw_begin_message(report, TW_UNSUPPORTED, "this build has no kernel for %s; it has", tw_types[need->type].name);
    for (unsigned type = TW_U8; type < TW_TYPE_COUNT; type++)
        if (types >> type & 1)
            tw_extend_message(report, " %s", tw_types[type].name);
    tw_extend_message(report, "%s", types == 0 ? " none" : "");
    return TW_UNSUPPORTED;
}

TW_PRIVATE tw_status tw_choose_kernel(const tw_report *report, tw_plan_head *plan, const void *desc,
                                      const tw_need *need)
{
    tw_request request;
    memcpy(&request, desc, sizeof request);
    const uint32_t isas = tw_available_isas() & (request.isas != 0 ? request.isas : UINT32_MAX);
    plan->kernel = NULL;
    for (const tw_kernel *const *kernel = plan->op->kernels; *kernel != NULL; kernel++) {
        if (((*kernel)->isa & isas) == 0 || !need->fits(*kernel, need->context) ||
            (request.kernel != NULL && !tw_same_text((*kernel)->name, request.kernel)))
            continue;
        plan->kernel = *kernel;
        if (need->suits == NULL || need->suits(*kernel, need->context))
            break;
    }
    if (plan->kernel != NULL)
        return TW_OK;
    return (request.kernel != NULL ? fail_named_kernel : fail_no_kernel)(report, plan->op, &request, need);
}

/* For x's pointer minus y's. A sum of spans that does not fit makes every distance an overlap but one. */
static tw_distance distance_between(const tw_footprint *x, size_t y_below, size_t y_span)
{
    return y_span == 0 || x->span == 0
               ? (tw_distance){0, 0}
               : (tw_distance){y_below - x->below + x->span - 1, tw_size_sum(x->span - 1, y_span)};
}

TW_PRIVATE void tw_prepare_fast_check(tw_plan_head *plan)
{
    tw_fast_check *fast_check = &plan->fast_check;
    const size_t workspace = fast_check->workspace_size = tw_workspace_for(plan, 1);
    memset(fast_check->forbidden, 0, sizeof fast_check->forbidden);
    fast_check->forbidden[TW_FIELD(out) / sizeof(void *)] = plan->out.alignment - 1U;
    fast_check->out_from_workspace = distance_between(&plan->out, 0, workspace);
    fast_check->count = 0;
    for (int is_optional = 0; is_optional < 2; is_optional++) {
        fast_check->required = fast_check->count;
        for (const tw_footprint *input = plan->inputs; input < plan->inputs + plan->input_count; input++) {
            fast_check->forbidden[input->field / sizeof(void *)] |= input->span != 0 ? input->alignment - 1U
                                                                    : input->absent  ? UINTPTR_MAX
                                                                                     : 0;
            if (input->span != 0 && input->may_be_null == is_optional)
                fast_check->inputs[fast_check->count++] = (tw_checked_input){
                    input->field, input->may_be_out, distance_between(input, plan->out.below, plan->out.span),
                    distance_between(input, 0, workspace)};
        }
    }
}

TW_PRIVATE void tw_seal_plan(tw_plan_head *plan, const tw_layout *out)
{
    plan->out = tw_footprint_of(out, TW_FIELD(out), out, false);
    if (out->span == 0) {
        for (size_t i = 0; i < plan->input_count; i++)
            plan->inputs[i].span = 0;
        plan->slice_workspace = 0;
    }
    if (!TW_IS_SMALL)
        tw_prepare_fast_check(plan);
    plan->seal = TW_SEAL;
}
