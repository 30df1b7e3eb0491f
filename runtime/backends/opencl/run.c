/* Checks the buffers for a run of a plan, and enqueues its kernels. */
#include "device.h"

static tw_status check_places(const tw_report *report, const tw_footprint *written, tw_cl_place x,
                              const tw_footprint *other, tw_cl_place y)
{
    const bool in_place = other->may_be_out && written->field == TW_FIELD(out) && x.address == y.address;
    return x.owner != y.owner || in_place ? TW_OK : tw_check_apart(report, written, x.address, other, y.address);
}

static tw_status check_buffers(const tw_report *report, const tw_cl *cl, const tw_plan_head *plan,
                               const tw_cl_operands *operands, size_t workspace_size)
{
    const tw_footprint scratch = {.name = "workspace", .alignment = 1, .span = workspace_size};
    tw_cl_place out, workspace, place;
    for (size_t i = 0; i < sizeof operands->reserved / sizeof *operands->reserved; i++)
        if (operands->reserved[i].memory != NULL || operands->reserved[i].offset != 0)
            return TW_FAIL(report, TW_INVALID, "operands.reserved must be all zero");
    TW_TRY(tw_cl_locate(report, cl, &plan->out, operands->out, CL_MEM_READ_ONLY, &out));
    TW_TRY(tw_cl_locate(report, cl, &scratch, operands->workspace, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, &workspace));
    TW_TRY(check_places(report, &scratch, workspace, &plan->out, out));
    for (const tw_footprint *input = plan->inputs; input < plan->inputs + plan->input_count; input++) {
        TW_TRY(tw_cl_locate(report, cl, input, tw_cl_operand(operands, input->field), CL_MEM_WRITE_ONLY, &place));
        TW_TRY(check_places(report, &plan->out, out, input, place));
        TW_TRY(check_places(report, &scratch, workspace, input, place));
    }
    return TW_OK;
}

static tw_status prepare_task(const tw_report *report, tw_cl *cl, tw_cl_task *task)
{
    TW_TRY(tw_cl_prepare_launch(report, cl, &task->first));
    return tw_cl_prepare_launch(report, cl, &task->main);
}

static tw_status enqueue_kernel(const tw_report *report, const tw_cl_task *task, const tw_cl_launch *launch,
                                tw_cl_queueing queueing)
{
    for (cl_uint i = 0; i < task->buffer_count; i++)
        TW_CL_TRY(report, clSetKernelArg, launch->built, i, sizeof(cl_mem), &task->buffers[i]);
    TW_CL_TRY(report, clSetKernelArg, launch->built, (cl_uint)task->buffer_count, task->arguments_size,
              &task->arguments);
    return tw_cl_enqueue(report, launch, queueing);
}

static tw_status enqueue_task(const tw_report *report, const tw_cl_task *task, tw_cl_queueing queueing)
{
    if (task->main.built == NULL)
        return tw_cl_enqueue(report, &task->main, queueing);
    if (task->first.built == NULL)
        return enqueue_kernel(report, task, &task->main, queueing);

    /* An event between the two costs several microseconds, so only a queue that needs one gets it. */
    cl_command_queue_properties properties;
    TW_CL_TRY(report, clGetCommandQueueInfo, queueing.queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    const bool needs_event = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
    cl_event packed = NULL;
    const tw_cl_queueing second = {queueing.queue, needs_event, &packed, queueing.done};
    queueing.done = needs_event ? &packed : NULL;
    TW_TRY(enqueue_kernel(report, task, &task->first, queueing));
    const tw_status status = enqueue_kernel(report, task, &task->main, second);
    if (needs_event)
        clReleaseEvent(packed);
    return status;
}

static tw_status begin_task(tw_report *report, const tw_cl *cl, const tw_plan *plan, const tw_cl_operands *operands,
                            tw_cl_task *task)
{
    const tw_plan_head *head = tw_sealed_plan(plan);
    if (head == NULL)
        return TW_FAIL(report, TW_INVALID, "plan is not the result of a successful init");
    report->subject = head->op->name;
    if (cl == NULL || operands == NULL)
        return TW_FAIL(report, TW_INVALID, "%s is NULL", cl == NULL ? "cl" : "operands");
    return tw_cl_plan_task(report, cl, head, operands, task);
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
    TW_TRY(check_buffers(&report, cl, tw_sealed_plan(plan), operands, task.workspace_size));
    TW_TRY(prepare_task(&report, cl, &task));
    pthread_mutex_lock(&cl->lock);
    const tw_status status = enqueue_task(&report, &task, queueing);
    pthread_mutex_unlock(&cl->lock);
    return status;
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
    const tw_cl_kernel *kernel = dry_task(cl, plan).main.kernel;
    return kernel != NULL ? kernel->name : "";
}
