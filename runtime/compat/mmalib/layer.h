/* What MMALIB's kernels share: their descriptors become ours, and their handle is a plan and its workspace. */
#ifndef TW_MMALIB_LAYER_H
#define TW_MMALIB_LAYER_H

#include "core/plan.h"

#include <mmalib.h>

/* One call's description. A matrix that the kernel does not have is not read. */
typedef struct tw_mmalib_request {
    MMALIB_STATUS base; /* names the kernel */
    bool has_null;
    MMALIB_bufParams3D_t a, b, d, out;
    MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs args;

    /* For the kernel with a bias. */
    MMALIB_bufParams2D_t bias, scale;
    bool has_bias, has_scale, has_scale_vectors;
    bool needs_scale; /* only init is given that descriptor */
    int8_t bias_order, scale_order;
} tw_mmalib_request;

typedef struct tw_mmalib_handle {
    tw_plan plan;
    tw_error error;
    tw_mmalib_request request;
    _Alignas(tw_plan) char workspace[]; /* for the kernel with a bias, its own state comes first */
} tw_mmalib_handle;

/* What the kernel with a bias takes beside its matrices. The bias may be NULL. */
typedef struct tw_mmalib_channels {
    const void *bias, *scales, *shifts;
} tw_mmalib_channels;

#define TW_MMALIB_REFUSE(report, status, ...) ((void)TW_FAIL(report, TW_INVALID, __VA_ARGS__), (MMALIB_STATUS)(status))

/* The bytes that a run of the kernel's plans may use. */
TW_PRIVATE size_t tw_mmalib_workspace(MMALIB_STATUS base);

/* Checks a request, and describes its matrices and its output stage. */
TW_PRIVATE MMALIB_STATUS tw_mmalib_read(const tw_report *report, const tw_mmalib_request *request,
                                        tw_matmul_desc *desc);

/* MMALIB's callers ask before they fill in their arguments, so it depends only on the kernel. */
TW_PRIVATE int32_t tw_mmalib_handle_size(MMALIB_STATUS base);

TW_PRIVATE MMALIB_STATUS tw_mmalib_check(MMALIB_kernelHandle handle, tw_mmalib_request request);
TW_PRIVATE MMALIB_STATUS tw_mmalib_init(MMALIB_kernelHandle handle, tw_mmalib_request request);
TW_PRIVATE MMALIB_STATUS tw_mmalib_exec(MMALIB_kernelHandle handle, MMALIB_STATUS base, tw_operands operands,
                                        const tw_mmalib_channels *channels);

/* With the arguments of the handle's init, if it had one. Writes zeros for a request that is refused. Each result may
 * be NULL. */
TW_PRIVATE void tw_mmalib_estimate(MMALIB_kernelHandle handle, tw_mmalib_request request, uint64_t *ideal,
                                   uint64_t *arch, uint64_t *est, int32_t *case_number);

/* MMALIB_FUNCTION_NATC for a matmul: plain loops over the plan's tensors. The second gives one accumulator, with c; its
 * row counts through all the matrices. */
TW_PRIVATE void tw_multiply_plainly(const tw_plan *storage, const tw_operands *operands);
TW_PRIVATE tw_int128 tw_accumulate_plainly(const tw_plan *storage, const tw_operands *operands, size_t row, size_t j);

#endif
