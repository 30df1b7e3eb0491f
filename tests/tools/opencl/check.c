/* Runs a trial on the device. Each operand goes into a buffer of its own at a random offset, and ends where that does;
 * out has poison on both sides. */
#include "check.h"

#include "../check/fixed.h"
#include "backends/opencl/matmul.h"
#include "device.h"

#include <stdio.h>
#include <stdlib.h>

static test_device device;
static tw_cl *runtime, *cramped; /* the second has room only for the last of a problem's kernels */

static bool lacks_a_feature;

enum { TAIL = 64 };

bool failed_for_want_of_a_feature(void)
{
    const bool lacked = lacks_a_feature;
    lacks_a_feature = false;
    return lacked;
}

static bool enqueued(tw_status status, const tw_error *error)
{
    lacks_a_feature = status == TW_UNSUPPORTED && ((!runtime->has_f64 && strstr(error->text, "cl_khr_fp64") != NULL) ||
                                                   strstr(error->text, "for the CPU alone") != NULL ||
                                                   strstr(error->text, "cuts loops short") != NULL);
    return planned(status, error);
}

/* A forced kernel of wgmma must not pass by way of its stand-in. */
static bool has_the_forced_kernel(const tw_plan *plan)
{
    const tw_cl_kernel *kernel = runtime->named;
    if (kernel == NULL)
        return true;
    tw_cl_prepare(runtime, plan, NULL);
    lacks_a_feature = !tw_cl_takes(runtime, kernel) || tw_cl_is_refused(runtime, kernel) ||
                      (kernel->role == TW_CL_WGMMA && !runtime->has_tensor_cores);
    return !lacks_a_feature || trial_fails("this device or its driver cannot run the kernel");
}

typedef struct upload {
    tw_cl_buffer buffer;
    char *copy;
    size_t front, size;
} upload;

static upload upload_operand(const tw_footprint *operand, const void *data, size_t tail)
{
    upload x = {.front = one_in(2) ? 0 : one_in(2) ? 16 * random_below(4) : operand->alignment * random_below(20)};
    x.size = x.front + operand->span + tail;
    x.copy = memset(malloc(x.size), POISON, x.size);
    memcpy(x.copy + x.front, (const char *)data - operand->below, operand->span);
    x.buffer = (tw_cl_buffer){device_buffer(&device, x.copy, x.size), (x.front + operand->below) / operand->alignment};
    return x;
}

static bool download(const upload *x, const tw_footprint *out, void *data)
{
    read_buffer(&device, x->buffer.memory, x->copy, x->size);
    memcpy((char *)data - out->below, x->copy + x->front, out->span);
    for (size_t at = 0; at < x->size; at = at + 1 == x->front ? x->front + out->span : at + 1)
        if ((at < x->front || at >= x->front + out->span) && x->copy[at] != (char)POISON)
            return trial_fails("wrote outside out");
    return true;
}

static tw_cl_buffer poisoned_buffer(size_t offset, size_t size)
{
    void *poison = memset(malloc(offset + size), POISON, offset + size);
    cl_mem memory = device_buffer(&device, poison, offset + size);
    free(poison);
    return (tw_cl_buffer){memory, offset};
}

/* The operands of a plan with packed weights are those from before the packing. */
static bool run_on_device(const tw_plan *plan, const tw_operands *operands)
{
    if (!has_the_forced_kernel(plan))
        return false;
    const tw_plan_head *head = tw_sealed_plan(plan);
    const size_t packed_size = tw_cl_packed_size(runtime, plan), workspace_size = tw_cl_workspace_size(runtime, plan);
    upload uploads[TW_MAX_INPUTS + 1] = {0};
    tw_cl_operands buffers = {0};
    if (head->out.span != 0)
        buffers.out = (uploads[0] = upload_operand(&head->out, operands->out, TAIL)).buffer;
    for (size_t i = 0; i < head->input_count; i++) {
        const tw_footprint *input = &head->inputs[i];
        const tw_weights *weights = &((const tw_matmul_plan *)head)->weights;
        if (packed_size != 0 && (input->field == TW_FIELD(b) || input->field == TW_FIELD(bias)))
            input = input->field == TW_FIELD(b) ? &weights->b : &weights->bias;
        const void *data = tw_operand(operands, input->field);
        if (input->span == 0)
            continue;
        const tw_cl_buffer buffer =
            data == operands->out ? buffers.out : (uploads[i + 1] = upload_operand(input, data, 0)).buffer;
        memcpy((char *)&buffers + input->field / sizeof(void *) * sizeof buffer, &buffer, sizeof buffer);
    }
    buffers.workspace = workspace_size != 0 ? poisoned_buffer(random_below(70), workspace_size) : buffers.workspace;

    tw_error error;
    bool right = true;
    if (packed_size != 0) {
        const tw_cl_buffer packed = poisoned_buffer(16 * random_below(3), packed_size);
        right =
            enqueued(tw_cl_pack_weights(runtime, plan, &buffers, packed, device.queue, 0, NULL, NULL, &error), &error);
        buffers.b = packed;
        buffers.bias = (tw_cl_buffer){0};
    }
    right = right && enqueued(tw_cl_run(runtime, plan, &buffers, device.queue, 0, NULL, NULL, &error), &error) &&
            (uploads[0].copy == NULL || download(&uploads[0], &head->out, operands->out));
    for (size_t i = 0; i < COUNT(uploads); i++) {
        if (uploads[i].copy != NULL)
            clReleaseMemObject(uploads[i].buffer.memory);
        free(uploads[i].copy);
    }
    if (workspace_size != 0)
        clReleaseMemObject(buffers.workspace.memory);
    if (packed_size != 0)
        clReleaseMemObject(buffers.b.memory);
    return right;
}

static bool run_fixed_on_device(const fixed_call *x)
{
    static size_t calls;
    upload uploads[MOST_FIXED_OPERANDS] = {0};
    tw_cl_buffer buffers[MOST_FIXED_OPERANDS];
    tw_footprint footprint = {0};
    for (size_t i = 0; i < x->count; i++) {
        footprint = (tw_footprint){.alignment = (uint8_t)size_of(x->operands[i].tensor.type),
                                   .span = x->operands[i].memory.size};
        uploads[i] =
            upload_operand(&footprint, x->operands[i].data, i + 1 == x->count || footprint.span == 0 ? TAIL : 0);
        buffers[i] = uploads[i].buffer;
    }
    tw_error error;
    const bool right =
        enqueued(x->problem->enqueue(calls++ % 2 ? cramped : runtime, buffers, x->size, device.queue, &error),
                 &error) &&
        x->count != 0 && download(&uploads[x->count - 1], &footprint, x->operands[x->count - 1].data);
    for (size_t i = 0; i < x->count; i++) {
        clReleaseMemObject(buffers[i].memory);
        free(uploads[i].copy);
    }
    return right;
}

void check_on_device(const char *wanted)
{
    device = open_device(wanted);
    runtime = open_runtime(&device, (tw_cl_desc){0});
    cramped = open_runtime(&device, (tw_cl_desc){.max_work_group_size = 16, .max_local_bytes = 2048});
    device_runner = run_on_device;
    device_fixed_runner = run_fixed_on_device;
    fprintf(stderr, "OpenCL device: %s\n", device.name);
}

const char *force_next_schedule(const char *after, uint8_t type)
{
    const tw_cl_kernel *kernel = tw_cl_kernels;
    while (after != NULL && kernel++->name != after)
        ;
    /* Naming a kernel of the tensor cores allows its twin that reads B across. */
    while (kernel->name != NULL &&
           (kernel->variant.a != type || kernel->role < TW_CL_TILED || kernel->traits & TW_CL_READS_B_ACROSS))
        kernel++;
    tw_cl_release(runtime);
    runtime = open_runtime(&device, (tw_cl_desc){.schedule = kernel->name});
    if (kernel->role == TW_CL_WGMMA)
        runtime->compute_units = 2; /* so that a group takes several tiles, even of a small product */
    return kernel->name;
}
