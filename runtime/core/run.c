/* The public functions that serve the plans of every op. */
#include "plan.h"

TW_INLINE void run_fixed_or_general(const tw_job *job)
{
    const tw_plan_head *plan = job->plan;
#ifdef TW_HAS_FIXED
    if (plan->fixed != NULL && (job->slices == 1 || plan->is_one_slice)) {
        tw_operands operands = *job->operands;
        if (plan->packed_size == 0 || plan->op->unwrap(plan, &operands)) {
            if (job->slice == 0)
                plan->fixed->call(plan->fixed_kernel->function, &operands, plan->free_size, job->workspace);
            return;
        }
    }
#endif
    plan->op->run(job);
}

#ifdef TW_EMULATED
#include <c7x.h>

/* Lets the emulator stop a stream that leaves its operand. */
static void run_job(const tw_job *job)
{
    const tw_plan_head *plan = job->plan;
    const size_t first = tw_c7x_declare(job->workspace, plan->slice_workspace);
    tw_c7x_declare((const char *)job->operands->out - plan->out.below, plan->out.span);
    for (const tw_footprint *input = plan->inputs; input < plan->inputs + plan->input_count; input++)
        if (input->span != 0 && tw_operand(job->operands, input->field) != NULL)
            tw_c7x_declare((const char *)tw_operand(job->operands, input->field) - input->below, input->span);
    run_fixed_or_general(job);
    tw_c7x_forget(first);
}
#else
TW_INLINE void run_job(const tw_job *job)
{
    run_fixed_or_general(job);
}
#endif

static tw_status fail_unplanned(tw_error *error)
{
    const tw_report report = {"tilewright", error};
    return TW_FAIL(&report, TW_INVALID, "plan is not the result of a successful init");
}

static tw_status check_input_apart(const tw_report *report, const tw_plan_head *plan, const tw_footprint *written,
                                   const void *data, const tw_footprint *input, const tw_operands *operands)
{
    tw_footprint shared;
    if (tw_builds(~TW_FLOAT_TYPES) && plan->packed_size != 0 && input->field == TW_FIELD(b) &&
        tw_gives_channels(operands)) {
        tw_footprint_of_bytes(&shared, input->name, input->field, plan->shared_packed_size);
        input = &shared;
    }
    return tw_check_apart(report, written, data, input, tw_operand(operands, input->field));
}

static tw_status check_workspace(const tw_report *report, const tw_plan_head *plan, const tw_operands *operands,
                                 const void *workspace, size_t workspace_size, size_t slices)
{
    tw_footprint scratch;
    tw_footprint_of_bytes(&scratch, "workspace", 0, tw_workspace_for(plan, slices));
    if (workspace_size < scratch.span || scratch.span == SIZE_MAX)
        return TW_FAIL(report, TW_TOO_SMALL, "workspace_size (%zu) is smaller than the plan needs (%zu for %zu %s)",
                       workspace_size, scratch.span, slices, slices == 1 ? "slice" : "slices");
    TW_TRY(tw_check_pointer(report, &scratch, workspace));
    TW_TRY(tw_check_apart(report, &scratch, workspace, &plan->out, operands->out));
    for (const tw_footprint *input = plan->inputs; input < plan->inputs + plan->input_count; input++)
        TW_TRY(check_input_apart(report, plan, &scratch, workspace, input, operands));
    return TW_OK;
}

TW_INLINE bool is_within(tw_distance distance, const void *x, const void *y)
{
    return (uintptr_t)x - (uintptr_t)y + distance.bias < distance.limit;
}

/* A small run takes tens of nanoseconds, and would notice the whole of the checks. */
TW_INLINE bool passes_fast_check(const tw_plan_head *plan, const tw_operands *x, const void *workspace,
                                 size_t workspace_size)
{
    const tw_fast_check *fast_check = &plan->fast_check;
#define TW_BAD_BITS(name) ((uintptr_t)x->name & fast_check->forbidden[TW_FIELD(name) / sizeof(void *)])
#define TW_EITHER(i) ((uintptr_t)x->reserved[i] | (uintptr_t)x->reserved[(i) + 1])
    if ((TW_BAD_BITS(a) | TW_BAD_BITS(b) | TW_BAD_BITS(c) | TW_BAD_BITS(bias) | TW_BAD_BITS(out) | TW_EITHER(0) |
         TW_EITHER(2) | TW_EITHER(4) | (uintptr_t)x->reserved[6] | TW_BAD_BITS(row_scales)) != 0 ||
        x->out == NULL)
        return false;
    const bool gives_channels = tw_gives_channels(x);
    if (gives_channels && (TW_BAD_BITS(multipliers) | TW_BAD_BITS(shifts) | TW_BAD_BITS(scales)) != 0)
        return false;
#undef TW_BAD_BITS
#undef TW_EITHER
    if ((workspace != NULL ? workspace_size : 0) < fast_check->workspace_size ||
        is_within(fast_check->out_from_workspace, x->out, workspace))
        return false;
    const tw_checked_input *end = fast_check->inputs + (gives_channels ? fast_check->count : fast_check->required);
    for (const tw_checked_input *input = fast_check->inputs; input < end; input++) {
        const void *data = tw_operand(x, input->field);
        if (data == NULL || is_within(input->from_workspace, data, workspace) ||
            (is_within(input->from_out, data, x->out) && !(input->may_be_out && data == x->out)))
            return false;
    }
    return true;
}

static TW_OUTLINED tw_status check_each_pointer(const tw_report *report, const tw_plan_head *plan,
                                                const tw_operands *operands, const void *workspace,
                                                size_t workspace_size, size_t slices)
{
    for (size_t i = 0; i < sizeof operands->reserved / sizeof *operands->reserved; i++)
        if (operands->reserved[i] != NULL)
            return TW_FAIL(report, TW_INVALID, "operands.reserved must be all NULL");
    TW_TRY(tw_check_pointer(report, &plan->out, operands->out));
    for (const tw_footprint *input = plan->inputs; input < plan->inputs + plan->input_count; input++) {
        const void *data = tw_operand(operands, input->field);
        TW_TRY(tw_check_pointer(report, input, data));
        if (!input->may_be_out || data != operands->out)
            TW_TRY(check_input_apart(report, plan, &plan->out, operands->out, input, operands));
    }
    return plan->slice_workspace != 0 ? check_workspace(report, plan, operands, workspace, workspace_size, slices)
                                      : TW_OK;
}

TW_INLINE tw_status check_run(const tw_plan_head *plan, const tw_operands *operands, const void *workspace,
                              size_t workspace_size, size_t slice, size_t slices, tw_error *error)
{
    if (plan == NULL)
        return fail_unplanned(error);
    const tw_report report = {plan->op->name, error};
    if (slice >= slices)
        return TW_FAIL(&report, TW_INVALID, "slice (%zu) is not below slices (%zu)", slice, slices);
    if (operands == NULL)
        return TW_FAIL(&report, TW_INVALID, "operands is NULL");
    if (TW_IS_SMALL || slices != 1 || !passes_fast_check(plan, operands, workspace, workspace_size))
        TW_TRY(check_each_pointer(&report, plan, operands, workspace, workspace_size, slices));
    return plan->op->check != NULL && plan->out.span != 0 ? plan->op->check(&report, plan, operands) : TW_OK;
}

TW_PRIVATE tw_status tw_check_run(const tw_plan *plan, const tw_operands *operands, const void *workspace,
                                  size_t workspace_size, tw_error *error)
{
    return check_run(tw_sealed_plan(plan), operands, workspace, workspace_size, 0, 1, error);
}

TW_INLINE void run_slice(const tw_plan_head *plan, const tw_operands *operands, char *workspace, size_t slice,
                         size_t slices)
{
    if (plan->out.span == 0)
        return;
    if (plan->slice_workspace != 0)
        workspace += tw_misalignment(workspace) + slice * plan->slice_workspace;
    run_job(&(tw_job){plan, operands, workspace, slice, slices});
}

TW_PRIVATE void tw_run_unchecked(const tw_plan_head *plan, const tw_operands *operands, char *workspace, size_t slice,
                                 size_t slices)
{
    run_slice(plan, operands, workspace, slice, slices);
}

size_t tw_workspace_size(const tw_plan *plan, size_t slices)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    return head != NULL ? tw_workspace_for(head, slices) : 0;
}

tw_status tw_run(const tw_plan *plan, const tw_operands *operands, void *workspace, size_t workspace_size,
                 tw_error *error)
{
    if (TW_IS_SMALL)
        return tw_run_slice(plan, operands, workspace, workspace_size, 0, 1, error);
    const tw_plan_head *head = tw_sealed_plan(plan);
    TW_TRY(check_run(head, operands, workspace, workspace_size, 0, 1, error));
    run_slice(head, operands, workspace, 0, 1);
    return TW_OK;
}

tw_status tw_run_slice(const tw_plan *plan, const tw_operands *operands, void *workspace, size_t workspace_size,
                       size_t slice, size_t slices, tw_error *error)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    TW_TRY(check_run(head, operands, workspace, workspace_size, slice, slices, error));
    tw_run_unchecked(head, operands, workspace, slice, slices);
    return TW_OK;
}

#ifdef TW_OPENMP
tw_status tw_run_parallel(const tw_plan *plan, const tw_operands *operands, void *workspace, size_t workspace_size,
                          size_t slices, tw_error *error)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    TW_TRY(check_run(head, operands, workspace, workspace_size, 0, slices, error));
#ifdef _OPENMP
#pragma omp parallel for schedule(static) if (slices > 1)
#endif
    for (size_t slice = 0; slice < slices; slice++)
        tw_run_unchecked(head, operands, workspace, slice, slices);
    return TW_OK;
}
#endif

size_t tw_packed_size(const tw_plan *plan)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    return head != NULL ? head->packed_size : 0;
}

tw_status tw_pack_weights(const tw_plan *plan, const tw_operands *weights, void *packed, size_t packed_size,
                          tw_error *error)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    if (head == NULL)
        return fail_unplanned(error);
    const tw_report report = {head->op->name, error};
    if (head->packed_size == 0)
        return TW_FAIL(&report, TW_INVALID, "this plan takes no packed weights: its flags lack TW_PACKED_B");
    if (packed_size < head->packed_size)
        return TW_FAIL(&report, TW_TOO_SMALL, "packed_size (%zu) is smaller than the plan needs (%zu)", packed_size,
                       head->packed_size);
    if (weights == NULL)
        return TW_FAIL(&report, TW_INVALID, "weights is NULL");
    return head->op->pack(&report, head, weights, packed);
}

const char *tw_kernel_name(const tw_plan *plan)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    return head == NULL ? "" : head->fixed != NULL ? head->fixed_kernel->kernel.name : head->kernel->name;
}
