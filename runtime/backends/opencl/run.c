/* Checks the buffers for a run of a plan, and enqueues its kernels. */
#include "matmul.h"

static tw_status check_places(const tw_report *report, const tw_footprint *written, tw_cl_place x,
                              const tw_footprint *other, tw_cl_place y)
{
    const bool in_place = other->may_be_out && written->field == TW_FIELD(out) && x.address == y.address;
    return x.owner != y.owner || in_place ? TW_OK : tw_check_apart(report, written, x.address, other, y.address);
}

static tw_status check_packed_offset(const tw_report *report, const char *name, tw_cl_buffer packed)
{
    return packed.offset % 16 == 0
               ? TW_OK
               : TW_FAIL(report, TW_INVALID,
                         "%s.offset (%zu) is not a multiple of 16 bytes, as that of packed weights must be", name,
                         packed.offset);
}

/* It may move the operands, as tw_cl_unite_buffers does. */
static tw_status check_buffers(const tw_report *report, const tw_cl *cl, const tw_footprint *written,
                               const tw_footprint *inputs, size_t input_count, size_t workspace_size,
                               tw_cl_operands *operands)
{
    const tw_footprint scratch = {.name = "workspace", .alignment = 1, .span = workspace_size};
    tw_cl_place places[2 + TW_MAX_INPUTS], *out = places, *workspace = places + 1;
    for (size_t i = 0; i < sizeof operands->reserved / sizeof *operands->reserved; i++)
        if (operands->reserved[i].memory != NULL || operands->reserved[i].offset != 0)
            return TW_FAIL(report, TW_INVALID, "operands.reserved must be all zero");
    TW_TRY(tw_cl_locate(report, cl, written, &operands->out, CL_MEM_READ_ONLY, out));
    TW_TRY(tw_cl_locate(report, cl, &scratch, &operands->workspace, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, workspace));
    TW_TRY(check_places(report, &scratch, *workspace, written, *out));
    for (size_t i = 0; i < input_count; i++) {
        const tw_footprint *input = &inputs[i];
        TW_TRY(
            tw_cl_locate(report, cl, input, tw_cl_operand(operands, input->field), CL_MEM_WRITE_ONLY, &places[2 + i]));
        TW_TRY(check_places(report, written, *out, input, places[2 + i]));
        TW_TRY(check_places(report, &scratch, *workspace, input, places[2 + i]));
    }
    tw_cl_unite_buffers(places, 2 + input_count);
    return TW_OK;
}

static tw_status prepare_task(const tw_report *report, tw_cl *cl, tw_cl_task *task)
{
    const size_t bytes = task->arguments_size + task->buffer_count * sizeof(cl_ulong);
    if (bytes > cl->argument_bytes)
        return TW_FAIL(report, TW_UNSUPPORTED,
                       "its kernel takes %zu bytes of arguments, and this device allows %zu; a spec's kernel takes few",
                       bytes, cl->argument_bytes);
    TW_TRY(tw_cl_prepare_launch(report, cl, &task->first));
    TW_TRY(tw_cl_prepare_launch(report, cl, &task->main));
    if (task->main.built == NULL && task->fallback.kernel != NULL) {
        task->main = task->fallback;
        TW_TRY(tw_cl_prepare_launch(report, cl, &task->main));
    }
    if (task->main.built == NULL && task->main.groups != 0)
        return TW_FAIL(report, TW_DEVICE, "the driver refuses %s; see tw_cl_build_log", task->main.kernel->name);
    return tw_cl_prepare_launch(report, cl, &task->last);
}

static tw_status enqueue_kernel(const tw_report *report, const tw_cl_task *task, const tw_cl_launch *launch,
                                tw_cl_queueing queueing)
{
    const void *arguments = launch == &task->last ? (const void *)&task->last_arguments : &task->arguments;
    for (cl_uint i = 0; i < task->buffer_count; i++)
        TW_CL_TRY(report, clSetKernelArg, launch->built, i, sizeof(cl_mem), &task->buffers[i]);
    TW_CL_TRY(report, clSetKernelArg, launch->built, (cl_uint)task->buffer_count, task->arguments_size, arguments);
    return tw_cl_enqueue(report, launch, queueing);
}

static tw_status enqueue_task(const tw_report *report, const tw_cl_task *task, tw_cl_queueing queueing)
{
    if (task->main.built == NULL)
        return tw_cl_enqueue(report, &task->main, queueing);

    /* An event between two kernels costs several microseconds, so only a queue that needs one gets it. */
    cl_command_queue_properties properties;
    TW_CL_TRY(report, clGetCommandQueueInfo, queueing.queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    const bool needs_events = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
    const tw_cl_launch *const launches[] = {&task->first, &task->main, &task->last};
    const size_t first = task->first.built != NULL ? 0 : 1, last = task->last.built != NULL ? 2 : 1;
    cl_event between[2] = {NULL, NULL};
    tw_status status = TW_OK;
    for (size_t at = first; at <= last && status == TW_OK; at++) {
        tw_cl_queueing own =
            at == first ? queueing : (tw_cl_queueing){queueing.queue, needs_events, &between[at - 1], NULL};
        own.done = at == last ? queueing.done : needs_events ? &between[at] : NULL;
        status = enqueue_kernel(report, task, launches[at], own);
    }
    for (size_t at = 0; at < 2; at++)
        if (between[at] != NULL)
            clReleaseEvent(between[at]);
    return status;
}

static tw_status run_task(const tw_report *report, tw_cl *cl, tw_cl_task *task, tw_cl_queueing queueing)
{
    TW_TRY(prepare_task(report, cl, task));
    pthread_mutex_lock(&cl->lock);
    const tw_status status = enqueue_task(report, task, queueing);
    pthread_mutex_unlock(&cl->lock);
    return status;
}

/* The task that the plan has where every offset is 0. */
static tw_status begin_task(tw_report *report, const tw_cl *cl, const tw_plan *plan, const tw_cl_operands *operands,
                            tw_cl_task *task)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    if (head == NULL)
        return TW_FAIL(report, TW_INVALID, "plan is not the result of a successful init");
    report->subject = head->op->name;
    if (cl == NULL || operands == NULL)
        return TW_FAIL(report, TW_INVALID, "%s is NULL", cl == NULL ? "cl" : "operands");
    return tw_cl_plan_task(report, cl, head, &(tw_cl_operands){0}, task);
}

tw_status tw_cl_prepare(tw_cl *cl, const tw_plan *plan, tw_error *error)
{
    tw_report report = {"opencl", error};
    tw_cl_task task;
    TW_TRY(begin_task(&report, cl, plan, &(tw_cl_operands){0}, &task));
    return prepare_task(&report, cl, &task);
}

tw_status tw_cl_run(tw_cl *cl, const tw_plan *plan, const tw_cl_operands *operands, cl_command_queue queue,
                    cl_uint wait_count, const cl_event *wait_list, cl_event *done, tw_error *error)
{
    tw_report report = {"opencl", error};
    tw_cl_task task;
    TW_TRY(begin_task(&report, cl, plan, operands, &task));
    const tw_cl_queueing queueing = {queue, wait_count, wait_list, done};
    TW_TRY(tw_cl_check_queueing(&report, queueing));

    const tw_plan_head *head = tw_sealed_plan(plan);
    tw_footprint inputs[TW_MAX_INPUTS];
    for (size_t i = 0; i < head->input_count; i++) {
        inputs[i] = head->inputs[i];
        inputs[i].span =
            head->packed_size != 0 && inputs[i].field == TW_FIELD(b) ? tw_cl_packed_size(cl, plan) : inputs[i].span;
    }
    tw_cl_operands owned = *operands;
    TW_TRY(head->packed_size != 0 ? check_packed_offset(&report, "b", operands->b) : TW_OK);
    TW_TRY(check_buffers(&report, cl, &head->out, inputs, head->input_count, task.workspace_size, &owned));
    TW_TRY(tw_cl_plan_task(&report, cl, head, &owned, &task));
    return run_task(&report, cl, &task, queueing);
}

size_t tw_cl_packed_size(const tw_cl *cl, const tw_plan *plan)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    return cl != NULL && head != NULL && head->packed_size != 0
               ? tw_cl_lay_out_weights((const tw_matmul_plan *)head).size
               : 0;
}

tw_status tw_cl_pack_weights(tw_cl *cl, const tw_plan *plan, const tw_cl_operands *operands, tw_cl_buffer packed,
                             cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list, cl_event *done,
                             tw_error *error)
{
    tw_report report = {"opencl", error};
    tw_cl_task task;
    TW_TRY(begin_task(&report, cl, plan, operands, &task));
    const tw_cl_queueing queueing = {queue, wait_count, wait_list, done};
    TW_TRY(tw_cl_check_queueing(&report, queueing));
    const tw_footprint target = {.name = "packed", .alignment = 1, .span = tw_cl_packed_size(cl, plan)};
    if (target.span == 0)
        return TW_FAIL(&report, TW_INVALID, "the plan's flags lack TW_PACKED_B");
    TW_TRY(check_packed_offset(&report, target.name, packed));

    const tw_matmul_plan *matmul = (const tw_matmul_plan *)tw_sealed_plan(plan);
    const tw_footprint sources[] = {matmul->weights.b, matmul->weights.bias};
    tw_cl_operands owned = {.b = operands->b, .bias = operands->bias, .out = packed};
    TW_TRY(check_buffers(&report, cl, &target, sources, 2, 0, &owned));
    tw_cl_plan_packing(cl, matmul, &owned, &task);
    return run_task(&report, cl, &task, queueing);
}

static tw_cl_task dry_task(const tw_cl *cl, const tw_plan *plan)
{
    tw_cl_task task = {0};
    begin_task(&(tw_report){"opencl", NULL}, cl, plan, &(tw_cl_operands){0}, &task);
    return task;
}

size_t tw_cl_workspace_size(const tw_cl *cl, const tw_plan *plan)
{
    return dry_task(cl, plan).workspace_size;
}

const char *tw_cl_kernel_name(const tw_cl *cl, const tw_plan *plan)
{
    const tw_cl_task task = dry_task(cl, plan);
    const bool falls_back = task.fallback.kernel != NULL && tw_cl_is_refused(cl, task.main.kernel);
    const tw_cl_kernel *kernel = falls_back ? task.fallback.kernel : task.main.kernel;
    return kernel != NULL ? kernel->name : "";
}
