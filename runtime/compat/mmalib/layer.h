/* What MMALIB's four kernels share: their descriptors become ours, and their handle is a plan and its workspace. */
#ifndef TW_MMALIB_LAYER_H
#define TW_MMALIB_LAYER_H

#include "base/base.h"

#include <mmalib.h>

/* One call's description. A matrix that the kernel does not have is not read. */
typedef struct tw_mmalib_request {
    MMALIB_STATUS base; /* names the kernel */
    bool has_null;
    MMALIB_bufParams3D_t a, b, d, out;
    MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs args;
} tw_mmalib_request;

/* MMALIB's callers ask before they fill in their arguments, so it depends only on the kernel. */
TW_PRIVATE int32_t tw_mmalib_handle_size(MMALIB_STATUS base);

TW_PRIVATE MMALIB_STATUS tw_mmalib_check(MMALIB_kernelHandle handle, tw_mmalib_request request);
TW_PRIVATE MMALIB_STATUS tw_mmalib_init(MMALIB_kernelHandle handle, tw_mmalib_request request);
TW_PRIVATE MMALIB_STATUS tw_mmalib_exec(MMALIB_kernelHandle handle, MMALIB_STATUS base, tw_operands operands);

/* With the arguments of the handle's init, if it had one. Writes zeros for a request that is refused. Each result may
 * be NULL. */
TW_PRIVATE void tw_mmalib_estimate(MMALIB_kernelHandle handle, tw_mmalib_request request, uint64_t *ideal,
                                   uint64_t *arch, uint64_t *est, int32_t *case_number);

/* MMALIB_FUNCTION_NATC for a matmul: plain loops over the plan's tensors. */
TW_PRIVATE void tw_multiply_plainly(const tw_plan *storage, const tw_operands *operands);

#endif
