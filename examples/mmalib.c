/* A program as it would be written for TI's MMALIB, in C or C++: a matmul of bytes, and its cycles on a C7x. */
#include <inttypes.h>
#include <mmalib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 128 };

static int8_t a[SIDE][SIDE], b[SIDE][SIDE], out[SIDE][SIDE];

int main(void)
{
    const MMALIB_bufParams3D_t square = {MMALIB_INT8, SIDE, SIDE, SIDE, 1, SIDE * SIDE};
    MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs args;
    memset(&args, 0, sizeof args);
    args.funcStyle = MMALIB_FUNCTION_OPTIMIZED;
    args.shift = 8;
    memset(a, 5, sizeof a);
    memset(b, 9, sizeof b);

    MMALIB_kernelHandle handle = malloc((size_t)MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_getHandleSize(&args));
    MMALIB_STATUS status =
        MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init(handle, &square, &square, &square, &args);
    if (status == MMALIB_SUCCESS)
        status = MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec(handle, a, b, out);
    if (status == MMALIB_SUCCESS) {
        uint64_t arch, est;
        int32_t path;
        MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst(handle, &square, &square, &square, &arch, &est, &path);
        printf("each output is %d; an estimated %" PRIu64 " cycles\n", out[SIDE - 1][SIDE - 1], est);
    } else {
        fprintf(stderr, "%s\n", tw_mmalib_error(handle));
    }
    free(handle);
    return status == MMALIB_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
