/* Calls of the forms that public programs make to MMALIB's LINALG group, in C or C++. It includes nothing else on
 * purpose. */
#include <mmalib.h>

/* As a program for an early release: 2D descriptors, and only the first three arguments set. */
static int32_t with_flat_descriptors(void)
{
    int32_t x[4] = {1, 2, 3, 4}, product[4];
    MMALIB_bufParams2D_t square;
    square.data_type = MMALIB_INT32;
    square.dim_x = square.dim_y = 2;
    square.stride_y = (int32_t)square.dim_x * MMALIB_sizeof(square.data_type);
    MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs args;
    args.funcStyle = MMALIB_FUNCTION_NATC;
    args.bTranspose = MMALIB_LINALG_MATRIXMATRIXMULTIPLY_IXX_IXX_OXX_B_NON_TRANSPOSED;
    args.shift = 0;
    MMALIB_kernelHandle handle = malloc(MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_getHandleSize(&args));
    const bool ran =
        MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init(handle, &square, &square, &square, &args) ==
            MMALIB_SUCCESS &&
        MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec(handle, &x[0], &x[0], &product[0]) == MMALIB_SUCCESS;
    free(handle);
    return ran ? product[3] : -1;
}

/* As the load test in TI's SDK: 3D descriptors with aligned rows, and the style set only after the check. */
static int32_t with_aligned_stacks(void)
{
    static MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs args;
    static int32_t x[MMALIB_L2DATA_ALIGNMENT / sizeof(int32_t) * 2] = {3}, product[sizeof x / sizeof *x];
    MMALIB_bufParams3D_t stack;
    stack.data_type = MMALIB_INT32;
    stack.dim_x = stack.dim_y = 2;
    stack.stride_y = MMALIB_CALC_STRIDE(stack.dim_x * MMALIB_sizeof(stack.data_type), MMALIB_ALIGN_SHIFT_64BYTES);
    stack.dim_z = 1;
    stack.stride_z = 2 * stack.stride_y;
    MMALIB_kernelHandle handle = malloc(MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_getHandleSize(&args));
    bool ran = MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams(handle, &stack, &stack, &stack, &args) ==
               MMALIB_SUCCESS;
    args.funcStyle = MMALIB_FUNCTION_OPTIMIZED;
    ran =
        ran &&
        MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init(handle, &stack, &stack, &stack, &args) == MMALIB_SUCCESS &&
        MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams(handle, x, x, product) == MMALIB_SUCCESS &&
        MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec(handle, x, x, product) == MMALIB_SUCCESS;
    free(handle);
    return ran ? product[0] : -1;
}

/* As TI's back end for TVM: a quantised layer whose weights have a row for each output. */
static int32_t with_a_bias(void)
{
    static MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_InitArgs args;
    int8_t input[2] = {10, 20}, weights[2] = {3, 4}, scale = 3, output;
    int32_t bias = -10;
    uint8_t shift = 2;
    MMALIB_bufParams3D_t row = {MMALIB_INT8, 2, 1, 2, 1, 2}, one = {MMALIB_INT8, 1, 1, 1, 1, 1};
    MMALIB_bufParams2D_t biases = {MMALIB_INT32, 1, 1, 4}, scales = {MMALIB_INT8, 1, 1, 1};
    args.funcStyle = MMALIB_FUNCTION_OPTIMIZED;
    args.activationType = MMALIB_SATURATION;
    args.pSatMin = INT8_MIN, args.pSatMax = INT8_MAX;
    args.bTranspose = MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_B_TRANSPOSED;
    args.biasOrder = MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_BIAS_ORDER_ROW;
    args.scaleAndShiftFlag = MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_SCALE_SHIFT_VECTOR;
    args.scaleShiftOrder = MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_SCALE_SHIFT_ORDER_ROW;
    args.interleavedFlag = 0;
    void *handle = malloc(MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_getHandleSize(&args));
    const bool ran = MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init(handle, &row, &row, &biases, &scales, &one,
                                                                             &args) == MMALIB_SUCCESS &&
                     MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec(handle, input, weights, &bias, &scale,
                                                                             &shift, &output) == MMALIB_SUCCESS;
    free(handle);
    return ran ? output : -1;
}

/* As TI's test drivers, of two releases. */
static bool estimates_in_both_forms(void)
{
    MMALIB_bufParams2D_t square = {MMALIB_INT8, MMALIB_BYTE_WIDTH, MMALIB_BYTE_WIDTH, MMALIB_ALIGN_128BYTES};
    MMALIB_LINALG_matrixTranspose_ixX_oxX_InitArgs args = {MMALIB_FUNCTION_OPTIMIZED};
    uint64_t ideal, arch[2], est[2];
    MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst(NULL, &square, &square, &arch[0], &est[0]);
    MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst(NULL, &square, &square, &args, &ideal, &arch[1], &est[1]);
    return arch[0] == arch[1] && est[0] == est[1] && est[0] > ideal;
}

int main(void)
{
    printf("%" PRId32 " %" PRId32 " %" PRId32 " %d\n", with_flat_descriptors(), with_aligned_stacks(), with_a_bias(),
           estimates_in_both_forms());
    printf("%d %d %d %d %d\n", MMALIB_ERROR_MAX, MMALIB_ERR_MATRIX_TRANSPOSE_UNSUPPORTED_TYPE_COMBINATION,
           MMALIB_min(2, 3), MMALIB_max(2, 3), MMALIB_ceilingDiv(7, 2));
    return 0;
}
