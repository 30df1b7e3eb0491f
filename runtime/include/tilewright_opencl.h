/* Runs Tilewright's plans on an OpenCL 1.2 device, in the caller's context, queue and buffers.
 *
 * Plan with the op's usual init function, and pass the plan to tw_cl_run. Nothing waits for the device or copies, and
 * all state is in the tw_cl. Not offered: matmul of s32, or of bytes into floats; convert with row_scales; and
 * f64 arithmetic without cl_khr_fp64. */
#ifndef TW_TILEWRIGHT_OPENCL_H
#define TW_TILEWRIGHT_OPENCL_H

#include <tilewright.h>

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* One device of one context, and the programs built for it so far. Threads may share it. */
typedef struct tw_cl tw_cl;

typedef struct tw_cl_desc {
    size_t size;
    cl_context context; /* retained until tw_cl_release */
    cl_device_id device;
    const char *cache_folder; /* optional: an existing folder that keeps built programs between processes */
    const char *schedule; /* optional, for every matmul: "tiled", "panels", "skinny", "tensor", "wgmma" or a kernel */
    size_t max_work_group_size, max_local_bytes; /* optional: limits below the device's own */
} tw_cl_desc;

typedef struct tw_cl_buffer {
    cl_mem memory;
    /* Of the tensor's element [0, ..., 0], in elements; for the workspace and packed weights, in bytes. */
    size_t offset;
} tw_cl_buffer;

/* As tw_operands. The values of per-channel parameters are not checked, since that would mean reading them back. */
typedef struct tw_cl_operands {
    tw_cl_buffer a, b, c, bias, out, multipliers, shifts, scales;
    tw_cl_buffer reserved[8]; /* zero */
    tw_cl_buffer workspace;   /* of tw_cl_workspace_size bytes, and in use until the run completes */
} tw_cl_operands;

TW_API tw_status tw_cl_create(tw_cl **cl, const tw_cl_desc *desc, tw_error *error);

/* Runs that are enqueued still complete. NULL is ignored. */
TW_API void tw_cl_release(tw_cl *cl);

/* configure: plans */
/* Builds the plan's programs ahead of its first run, or says why this device cannot run it. */
TW_API tw_status tw_cl_prepare(tw_cl *cl, const tw_plan *plan, tw_error *error);

/* Bytes, of any alignment. Where it is 0 the workspace may be absent. */
TW_API size_t tw_cl_workspace_size(const tw_cl *cl, const tw_plan *plan);

/* Enqueues the plan after the events that it is to wait for. `done`, unless NULL, gets an event that completes when all
 * of out is written, which the caller releases; a failure leaves it alone. A program that is not prepared is built
 * first. */
TW_API tw_status tw_cl_run(tw_cl *cl, const tw_plan *plan, const tw_cl_operands *operands, cl_command_queue queue,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *done, tw_error *error);

/* For a plan with TW_PACKED_B: the bytes of its packed weights on a device; and otherwise 0. */
TW_API size_t tw_cl_packed_size(const tw_cl *cl, const tw_plan *plan);

/* Enqueues the packing of the operands' b and bias into `packed`, whose offset is a multiple of 16. A run then takes
 * `packed` as its b, and no bias. It still takes any per-channel parameters. The packing serves any plan with the same
 * b, bias and groups. Nothing checks that, since it would mean reading the weights back. */
TW_API tw_status tw_cl_pack_weights(tw_cl *cl, const tw_plan *plan, const tw_cl_operands *operands, tw_cl_buffer packed,
                                    cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list,
                                    cl_event *done, tw_error *error);

/* The kernel that would run the plan if a and b start on 16 bytes, which is also its file's name, in static storage; ""
 * if there is none. */
TW_API const char *tw_cl_kernel_name(const tw_cl *cl, const tw_plan *plan);
/* configure: end */

/* Copies as much as fits of the log of the last build that failed, and returns its whole length. */
TW_API size_t tw_cl_build_log(tw_cl *cl, char *text, size_t size);

/* configure: spec */

#ifdef __cplusplus
}
#endif

#endif
