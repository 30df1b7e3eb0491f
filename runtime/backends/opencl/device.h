/* The inside of a tw_cl, and the records of the OpenCL kernels. */
#ifndef TW_CL_DEVICE_H
#define TW_CL_DEVICE_H

#include "arguments.h"
#include "core/plan.h"

#include <pthread.h>
#include <tilewright_opencl.h>

/* A kernel's role: one of these, or the id of an op. The last four are matmul's. */
enum {
    TW_CL_FIXED = TW_OP_COUNT,
    TW_CL_CUT,
    TW_CL_PACK,
    TW_CL_TENSOR_PACK,
    TW_CL_TILED,
    TW_CL_PANELS,
    TW_CL_SKINNY,
    TW_CL_TENSOR
};

typedef struct tw_cl_kernel {
    const char *name;
    uint8_t role;
    tw_variant variant;  /* only `a` is set, unless the op is elementwise */
    uint16_t rows, cols; /* what a work-group makes; or a work-item, where the group's size is free */
    uint16_t group_size; /* 0 if any will do */
    uint32_t local_bytes;
    const char *const *source; /* lines, and then NULL */
} tw_cl_kernel;

extern const tw_cl_kernel tw_cl_kernels[]; /* within a role, the largest first; ends with a NULL name */
extern const char *const tw_cl_prelude[];  /* precedes every source */

typedef struct tw_cl_program {
    cl_kernel kernel; /* NULL until it is built */
    size_t max_group_size;
} tw_cl_program;

struct tw_cl {
    cl_context context;
    cl_device_id device;
    size_t max_group_size, local_bytes, compute_units;
    bool has_fast_local_memory, has_f64, divides_exactly, has_tensor_cores;
    uint64_t identity;    /* a hash of the device and its driver */
    const char *schedule; /* the name of the role or the kernel that matmul must take; or NULL */
    uint8_t role;
    const tw_cl_kernel *named; /* or NULL */
    char *cache_folder;

    pthread_mutex_t lock; /* over what follows, and over a kernel from its first argument until it is enqueued */
    char *log;
    tw_cl_program programs[]; /* as tw_cl_kernels */
};

/* One kernel, ready but for its buffers. */
typedef struct tw_cl_launch {
    const tw_cl_kernel *kernel;
    size_t items, groups; /* one of the two is 0 */
    size_t least_group;
    cl_kernel built; /* these two once it is prepared */
    size_t group_size;
} tw_cl_launch;

enum { TW_CL_MOST_BUFFERS = 9, TW_CL_DEFAULT_GROUP = 256 };

/* How a plan runs on a device. */
typedef struct tw_cl_task {
    tw_cl_launch first, main; /* `first` has no kernel unless the operands are packed */
    size_t workspace_size;
    cl_mem buffers[TW_CL_MOST_BUFFERS];
    size_t buffer_count, arguments_size;
    union {
        tw_cl_elementwise elementwise;
        tw_cl_reduction reduction;
        tw_cl_layout layout;
        tw_cl_matmul matmul;
    } arguments;
} tw_cl_task;

/* Finds the first kernel after `after` that has this role and variant, and is within the device's limits. */
TW_PRIVATE const tw_cl_kernel *tw_cl_next_kernel(const tw_cl *cl, const tw_cl_kernel *after, unsigned role,
                                                 tw_variant variant);

/* Adds the buffer to the task, and returns the byte offset of its operand. */
TW_INLINE int64_t tw_cl_take_buffer(tw_cl_task *task, tw_cl_buffer buffer, size_t element)
{
    task->buffers[task->buffer_count++] = buffer.memory;
    return (int64_t)(buffer.offset * element);
}

TW_INLINE tw_cl_shape tw_cl_shape_of(const size_t batch[], size_t rows, size_t cols)
{
    return (tw_cl_shape){{batch[0], batch[1], batch[2], batch[3]}, rows, cols};
}

TW_PRIVATE void tw_cl_plan_matmul(const tw_cl *cl, const tw_plan_head *head, const tw_cl_operands *operands,
                                  tw_cl_task *task);
TW_PRIVATE tw_status tw_cl_plan_task(const tw_report *report, const tw_cl *cl, const tw_plan_head *plan,
                                     const tw_cl_operands *operands, tw_cl_task *task);

/* Builds the kernel unless it has been. */
TW_PRIVATE tw_status tw_cl_need(const tw_report *report, tw_cl *cl, const tw_cl_kernel *kernel, tw_cl_program *found);

/* An operand as a place in the buffer that owns its bytes, which for a sub-buffer is the parent. */
typedef struct tw_cl_place {
    cl_mem owner;
    const void *address; /* made up: only differences count */
} tw_cl_place;

typedef struct tw_cl_queueing {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *done;
} tw_cl_queueing;

/* `unfit` has the flags that rule a buffer out for this use. */
TW_PRIVATE tw_status tw_cl_locate(const tw_report *report, const tw_cl *cl, const tw_footprint *operand,
                                  tw_cl_buffer buffer, cl_mem_flags unfit, tw_cl_place *place);
TW_PRIVATE tw_status tw_cl_check_queueing(const tw_report *report, tw_cl_queueing queueing);
TW_PRIVATE tw_status tw_cl_prepare_launch(const tw_report *report, tw_cl *cl, tw_cl_launch *launch);

/* Enqueues a kernel that has its arguments, or a marker if the launch is empty. */
TW_PRIVATE tw_status tw_cl_enqueue(const tw_report *report, const tw_cl_launch *launch, tw_cl_queueing queueing);

typedef struct tw_cl_argument {
    const char *name;
    tw_cl_buffer buffer;
    uint8_t element;
    size_t matrices, rows, cols, stride;
} tw_cl_argument;

/* One call of a fixed-shape kernel. */
typedef struct tw_cl_fixed_call {
    const char *name;
    const tw_cl_argument *arguments; /* out is the last */
    cl_uint argument_count;
    const tw_cl_launch *launches; /* the first that the device has room for is taken */
    size_t launch_count;
    bool has_size;
    size_t size;
    bool needs_f64;
} tw_cl_fixed_call;

TW_PRIVATE tw_status tw_cl_run_fixed(tw_cl *cl, const tw_cl_fixed_call *x, tw_cl_queueing queueing, tw_error *error);

TW_INLINE bool tw_cl_takes(const tw_cl *cl, const tw_cl_kernel *kernel)
{
    return kernel->group_size <= cl->max_group_size && kernel->local_bytes <= cl->local_bytes;
}

/* FNV-1a. */
TW_INLINE uint64_t tw_cl_hash(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* The buffer that stands where tw_operands has the pointer at this offset. */
TW_INLINE tw_cl_buffer tw_cl_operand(const tw_cl_operands *operands, uint8_t field)
{
    tw_cl_buffer buffer;
    memcpy(&buffer, (const char *)operands + field / sizeof(void *) * sizeof buffer, sizeof buffer);
    return buffer;
}

#define TW_CL_TRY(report, function, ...)                                                                      \
    do {                                                                                                      \
        const cl_int tw_code = function(__VA_ARGS__);                                                         \
        if (tw_code != CL_SUCCESS)                                                                            \
            return TW_FAIL(report, TW_DEVICE, "%s failed with the OpenCL error %d", #function, (int)tw_code); \
    } while (0)

#endif
