/* The inside of a tw_cl, and the records of the OpenCL kernels. */
#ifndef TW_CL_DEVICE_H
#define TW_CL_DEVICE_H

#include "arguments.h"
#include "core/plan.h"

#include <pthread.h>
#include <tilewright_opencl.h>

/* A kernel's role: one of these, or the id of an op. The last five are matmul's schedules. */
enum {
    TW_CL_FIXED = TW_OP_COUNT,
    TW_CL_CUT,
    TW_CL_PACK,
    TW_CL_TENSOR_PACK,
    TW_CL_JOIN,
    TW_CL_WEIGHTS,
    TW_CL_TILED,
    TW_CL_PANELS,
    TW_CL_SKINNY,
    TW_CL_TENSOR,
    TW_CL_WGMMA
};

/* A kernel's traits. */
enum {
    TW_CL_ON_TENSOR_CORES = 1, /* its operands must start on 16 bytes */
    TW_CL_READS_B_ACROSS = 2,  /* it takes a B with dense rows, and not one with dense columns */
    TW_CL_FOR_SM90A = 4        /* see host/hopper.c; each of its groups takes tiles until none is left */
};

typedef struct tw_cl_kernel {
    const char *name;
    uint8_t role;
    tw_variant variant;  /* only `a` is set, unless the op is elementwise */
    uint16_t rows, cols; /* what a work-group makes; or a work-item, where the group's size is free */
    uint16_t group_size; /* 0 if any will do */
    uint32_t local_bytes;
    uint16_t speed; /* multiply-adds in a cycle of one compute unit, for choosing among tiles */
    uint8_t traits;
    const char *const *source; /* lines, and then NULL */
} tw_cl_kernel;

extern const tw_cl_kernel tw_cl_kernels[]; /* within a role, the largest first; ends with a NULL name */
extern const char *const tw_cl_prelude[];  /* precedes every source */

typedef struct tw_cl_program {
    cl_kernel kernel; /* NULL until it is built */
    size_t max_group_size;
    bool is_refused; /* the driver would not build this kernel for sm_90a */
} tw_cl_program;

struct tw_cl {
    cl_context context;
    cl_device_id device;
    size_t max_group_size, local_bytes, compute_units, argument_bytes;
    size_t longest_sum; /* the most terms that one output may have */
    bool has_fast_local_memory, has_f64, divides_exactly, has_fma, has_subnormals, has_tensor_cores;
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
    cl_kernel built; /* these three once it is prepared */
    size_t group_size, reported_group;
} tw_cl_launch;

enum { TW_CL_MOST_BUFFERS = 9, TW_CL_DEFAULT_GROUP = 256 };

/* How a plan runs on a device. */
typedef struct tw_cl_task {
    /* `first` has no kernel unless the operands are packed, and `last` has none unless K is split. */
    tw_cl_launch first, main, last;
    tw_cl_launch fallback; /* in place of `main`, with the same arguments, if the driver refuses that */
    size_t workspace_size;
    cl_mem buffers[TW_CL_MOST_BUFFERS];
    size_t buffer_count, arguments_size;
    union {
        tw_cl_elementwise elementwise;
        tw_cl_reduction reduction;
        tw_cl_layout layout;
        tw_cl_matmul matmul;
    } arguments;
    tw_cl_matmul last_arguments;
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

TW_PRIVATE tw_status tw_cl_plan_task(const tw_report *report, const tw_cl *cl, const tw_plan_head *plan,
                                     const tw_cl_operands *operands, tw_cl_task *task);

/* How many groups of a kernel for sm_90a a compute unit holds. */
TW_INLINE size_t tw_cl_resident_groups(const tw_cl_kernel *kernel)
{
    return kernel->group_size > TW_CL_DEFAULT_GROUP ? 1 : 2;
}

/* Turns what NVIDIA's compiler made of such a kernel into PTX for sm_90a. Returns memory to free, or NULL. */
TW_PRIVATE char *tw_cl_reveal_sm90a(const tw_cl_kernel *kernel, const char *ptx, size_t size);

TW_PRIVATE bool tw_cl_is_refused(const tw_cl *cl, const tw_cl_kernel *kernel);

/* Builds the kernel unless it has been. */
TW_PRIVATE tw_status tw_cl_need(const tw_report *report, tw_cl *cl, const tw_cl_kernel *kernel, tw_cl_program *found);

/* An operand as a place in the buffer that owns its bytes, which for a sub-buffer is the parent. */
typedef struct tw_cl_place {
    cl_mem owner;        /* NULL if the operand is not accessed */
    size_t origin, size; /* of the operand's own buffer in it, in bytes */
    const void *address; /* made up: only differences count */
    tw_cl_buffer *buffer;
    size_t element;
} tw_cl_place;

typedef struct tw_cl_queueing {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *done;
} tw_cl_queueing;

/* `unfit` has the flags that rule a buffer out for this use. */
TW_PRIVATE tw_status tw_cl_locate(const tw_report *report, const tw_cl *cl, const tw_footprint *operand,
                                  tw_cl_buffer *given, cl_mem_flags unfit, tw_cl_place *place);

/* OpenCL leaves it undefined to use two buffers together that share bytes, as a sub-buffer and its parent do. Where the
 * operands of a run have such a pair, this moves all that have the same owner into that owner. */
TW_PRIVATE void tw_cl_unite_buffers(const tw_cl_place places[], size_t count);

TW_PRIVATE tw_status tw_cl_check_queueing(const tw_report *report, tw_cl_queueing queueing);

/* Refuses what the device cannot compute. `terms` is a matmul's K, or the taps of a window. */
TW_PRIVATE tw_status tw_cl_check_device(const tw_report *report, const tw_cl *cl, bool needs_f64, size_t terms);

/* If the driver refuses a kernel for sm_90a, this succeeds and leaves `built` NULL. */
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
    tw_cl_argument *arguments; /* out is the last; a call may move them into the parents of their buffers */
    cl_uint argument_count;
    tw_cl_place *places;          /* room for as many */
    const tw_cl_launch *launches; /* the first that the device has room for is taken */
    size_t launch_count;
    bool has_size;
    size_t size;
    bool needs_f64;
    size_t terms; /* of one output */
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
TW_INLINE tw_cl_buffer *tw_cl_operand(const tw_cl_operands *operands, uint8_t field)
{
    return (tw_cl_buffer *)(void *)((char *)operands + field / sizeof(void *) * sizeof(tw_cl_buffer));
}

#define TW_CL_TRY(report, function, ...)                                                                      \
    do {                                                                                                      \
        const cl_int tw_code = function(__VA_ARGS__);                                                         \
        if (tw_code != CL_SUCCESS)                                                                            \
            return TW_FAIL(report, TW_DEVICE, "%s failed with the OpenCL error %d", #function, (int)tw_code); \
    } while (0)

#endif
