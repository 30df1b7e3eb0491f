/* Checks buffers and enqueues kernels, for plans and for fixed-shape kernels. */
#include "backends/opencl/device.h"

static tw_status check_access(const tw_report *report, const tw_cl *cl, const char *name, cl_mem memory,
                              cl_mem_flags unfit)
{
    cl_mem_flags flags;
    cl_context context;
    TW_CL_TRY(report, clGetMemObjectInfo, memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    TW_CL_TRY(report, clGetMemObjectInfo, memory, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    if (context == cl->context && (flags & unfit) == 0)
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "%s's buffer %s", name,
                   context != cl->context     ? "is of another context"
                   : flags & CL_MEM_READ_ONLY ? "is CL_MEM_READ_ONLY"
                                              : "is CL_MEM_WRITE_ONLY");
}

TW_PRIVATE tw_status tw_cl_locate(const tw_report *report, const tw_cl *cl, const tw_footprint *operand,
                                  tw_cl_buffer *given, cl_mem_flags unfit, tw_cl_place *place)
{
    const tw_cl_buffer buffer = *given;
    *place = (tw_cl_place){.buffer = given, .element = operand->alignment};
    if (operand->span != 0 ? buffer.memory == NULL : operand->absent && buffer.memory != NULL)
        return tw_fail_pointer(report, operand, buffer.memory);
    if (operand->span == 0)
        return TW_OK;
    TW_TRY(check_access(report, cl, operand->name, buffer.memory, unfit));
    size_t size;
    TW_CL_TRY(report, clGetMemObjectInfo, buffer.memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    TW_CL_TRY(report, clGetMemObjectInfo, buffer.memory, CL_MEM_OFFSET, sizeof place->origin, &place->origin, NULL);
    TW_CL_TRY(report, clGetMemObjectInfo, buffer.memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &place->owner,
              NULL);
    const size_t offset = tw_size_product(buffer.offset, operand->alignment);
    if (offset < operand->below)
        return TW_FAIL(report, TW_TOO_SMALL, "%s.offset (%zu) is less than its negative strides reach back (%zu)",
                       operand->name, buffer.offset, operand->below / operand->alignment);
    if (tw_size_sum(offset - operand->below, operand->span) > size)
        return TW_FAIL(report, TW_TOO_SMALL, "%s needs %zu bytes from byte %zu of its buffer, which has %zu",
                       operand->name, operand->span, offset - operand->below, size);
    place->size = size;
    place->owner = place->owner != NULL ? place->owner : buffer.memory;
    place->address = (const void *)(uintptr_t)(place->origin + offset); /* NOLINT(performance-no-int-to-ptr) */
    return TW_OK;
}

static bool share_bytes(const tw_cl_place *x, const tw_cl_place *y)
{
    return x->owner != NULL && x->owner == y->owner && x->buffer->memory != y->buffer->memory &&
           x->origin < y->origin + y->size && y->origin < x->origin + x->size;
}

static void move_into(cl_mem owner, const tw_cl_place places[], size_t count)
{
    for (const tw_cl_place *x = places; x < places + count; x++)
        if (x->owner == owner && x->buffer->memory != owner)
            *x->buffer = (tw_cl_buffer){owner, x->buffer->offset + x->origin / x->element};
}

TW_PRIVATE void tw_cl_unite_buffers(const tw_cl_place places[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (share_bytes(&places[i], &places[j]))
                move_into(places[i].owner, places, count);
}

TW_PRIVATE tw_status tw_cl_prepare_launch(const tw_report *report, tw_cl *cl, tw_cl_launch *launch)
{
    if (launch->items == 0 && launch->groups == 0)
        return TW_OK;
    tw_cl_program program;
    TW_TRY(tw_cl_need(report, cl, launch->kernel, &program));
    launch->built = program.kernel;
    if (launch->kernel->traits & TW_CL_FOR_SM90A)
        launch->groups = tw_min(launch->groups, cl->compute_units * tw_cl_resident_groups(launch->kernel));
    launch->reported_group = program.max_group_size;
    size_t fitting = TW_CL_DEFAULT_GROUP;
    while (fitting > tw_min(cl->max_group_size, program.max_group_size))
        fitting /= 2;
    /* NVIDIA's driver and Mesa's run larger groups than they report, so a size that the kernel needs is tried. */
    launch->group_size =
        launch->kernel->group_size != 0 ? launch->kernel->group_size : tw_max(fitting, launch->least_group);
    return TW_OK;
}

TW_PRIVATE tw_status tw_cl_enqueue(const tw_report *report, const tw_cl_launch *launch, tw_cl_queueing queueing)
{
    const cl_event *const wait_list = queueing.wait_count != 0 ? queueing.wait_list : NULL;
    if (launch->built == NULL) {
        TW_CL_TRY(report, clEnqueueMarkerWithWaitList, queueing.queue, queueing.wait_count, wait_list, queueing.done);
        return TW_OK;
    }
    const size_t group = launch->group_size;
    const size_t items = launch->groups != 0 ? launch->groups * group : tw_round_up(launch->items, group);
    const cl_int code = clEnqueueNDRangeKernel(queueing.queue, launch->built, 1, NULL, &items, &group,
                                               queueing.wait_count, wait_list, queueing.done);
    if ((code == CL_INVALID_WORK_GROUP_SIZE || code == CL_OUT_OF_RESOURCES) && group > launch->reported_group)
        return TW_FAIL(report, TW_UNSUPPORTED,
                       "%s needs work-groups of %zu, and the driver allows it %zu; set max_work_group_size to that",
                       launch->kernel->name, group, launch->reported_group);
    if (code != CL_SUCCESS)
        return TW_FAIL(report, TW_DEVICE, "clEnqueueNDRangeKernel failed with the OpenCL error %d", (int)code);
    return TW_OK;
}

TW_PRIVATE tw_status tw_cl_check_queueing(const tw_report *report, tw_cl_queueing queueing)
{
    if (queueing.queue != NULL && (queueing.wait_count == 0 || queueing.wait_list != NULL))
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "%s is NULL", queueing.queue == NULL ? "queue" : "wait_list");
}

TW_PRIVATE tw_status tw_cl_check_device(const tw_report *report, const tw_cl *cl, bool needs_f64, size_t terms)
{
    if (needs_f64 && !cl->has_f64)
        return TW_FAIL(report, TW_UNSUPPORTED, "f64 needs cl_khr_fp64, which this device lacks");
    if (terms <= cl->longest_sum)
        return TW_OK;
    return TW_FAIL(report, TW_UNSUPPORTED,
                   "an output has %zu terms, and this device's driver cuts loops short past %zu", terms,
                   cl->longest_sum);
}

static tw_status check_argument(const tw_report *report, const tw_cl *cl, tw_cl_argument *x, bool is_out,
                                tw_cl_place *place)
{
    const size_t rows = tw_size_product(x->matrices, x->rows);
    const size_t span = rows == 0 || x->cols == 0 ? 0 : tw_size_sum(tw_size_product(rows - 1, x->stride), x->cols);
    const tw_footprint footprint = {
        .name = x->name, .alignment = x->element, .span = tw_size_product(span, x->element)};
    return tw_cl_locate(report, cl, &footprint, &x->buffer, is_out ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY, place);
}

static bool can_launch(const tw_cl *cl, const tw_cl_fixed_call *x, const tw_cl_launch *launch)
{
    const tw_cl_argument *a = x->arguments, *b = a + 1;
    if (launch->kernel->traits & TW_CL_ON_TENSOR_CORES &&
        (!cl->has_tensor_cores || (a->buffer.offset | b->buffer.offset) * a->element % 16 != 0 ||
         launch->groups >= 1U << 30))
        return false;
    return tw_cl_takes(cl, launch->kernel) && launch->least_group <= cl->max_group_size;
}

static tw_status enqueue_fixed(const tw_report *report, const tw_cl_fixed_call *x, const tw_cl_launch *launch,
                               tw_cl_queueing queueing)
{
    for (cl_uint i = 0; i < x->argument_count && launch->built != NULL; i++) {
        TW_CL_TRY(report, clSetKernelArg, launch->built, 2 * i, sizeof(cl_mem), &x->arguments[i].buffer.memory);
        TW_CL_TRY(report, clSetKernelArg, launch->built, 2 * i + 1, sizeof(cl_ulong),
                  &(cl_ulong){x->arguments[i].buffer.offset});
    }
    if (x->has_size && launch->built != NULL)
        TW_CL_TRY(report, clSetKernelArg, launch->built, 2 * x->argument_count, sizeof(cl_ulong), &(cl_ulong){x->size});
    return tw_cl_enqueue(report, launch, queueing);
}

TW_PRIVATE tw_status tw_cl_run_fixed(tw_cl *cl, const tw_cl_fixed_call *x, tw_cl_queueing queueing, tw_error *error)
{
    const tw_report report = {x->name, error};
    if (cl == NULL)
        return TW_FAIL(&report, TW_INVALID, "cl is NULL");
    TW_TRY(tw_cl_check_queueing(&report, queueing));
    TW_TRY(tw_cl_check_device(&report, cl, x->needs_f64, x->terms));
    for (size_t i = 0; i < x->argument_count; i++)
        TW_TRY(check_argument(&report, cl, &x->arguments[i], i + 1 == x->argument_count, &x->places[i]));
    tw_cl_unite_buffers(x->places, x->argument_count);

    const bool is_empty = x->has_size && x->size == 0;
    tw_cl_launch launch = {0};
    for (size_t at = 0; at < x->launch_count && !is_empty && launch.built == NULL; at++) {
        launch = can_launch(cl, x, &x->launches[at]) ? x->launches[at] : (tw_cl_launch){0};
        TW_TRY(tw_cl_prepare_launch(&report, cl, &launch));
    }
    if (!is_empty && launch.built == NULL)
        return TW_FAIL(&report, TW_UNSUPPORTED, "it needs more than %zu bytes of local memory", cl->local_bytes);
    pthread_mutex_lock(&cl->lock);
    const tw_status status = enqueue_fixed(&report, x, &launch, queueing);
    pthread_mutex_unlock(&cl->lock);
    return status;
}
