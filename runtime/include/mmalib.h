/* The interface of the LINALG group of TI's MMALIB, over Tilewright's kernels, on any target. It is not TI's header.
 *
 * For each kernel: allocate getHandleSize bytes, aligned as by malloc; check and init once; exec as often as you like,
 * on one thread at a time. All of a kernel's matrices have one type: MMALIB_INT8, INT16 or INT32. Results are shifted
 * right to nearest, with ties up, and saturated. docs/mmalib.md has the details.
 *
 * The names that begin with TW_MMALIB_ or tw_mmalib_, but for tw_mmalib_error, are this header's own: do not use them.
 */
#ifndef TW_MMALIB_H
#define TW_MMALIB_H

#include <tilewright.h>

/* TI's header brings these in, and its callers rely on that. */
#if __STDC_HOSTED__
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#endif
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void *MMALIB_kernelHandle;

typedef enum {
    MMALIB_INT8,
    MMALIB_INT16,
    MMALIB_INT32,
    MMALIB_INT64,
    MMALIB_INT128,
    MMALIB_UINT8,
    MMALIB_UINT16,
    MMALIB_UINT24,
    MMALIB_UINT32,
    MMALIB_UINT64,
    MMALIB_UINT128,
    MMALIB_FLOAT16,
    MMALIB_FLOAT32,
    MMALIB_FLOAT64
} MMALIB_data_type_e;

/* Bytes in an element; -1 for an unknown type. */
TW_API int32_t MMALIB_sizeof(uint32_t data_type);

typedef enum { MMALIB_FUNCTION_NATC, MMALIB_FUNCTION_OPTIMIZED } MMALIB_FUNCTION_STYLE;

typedef enum { MMALIB_NONE, MMALIB_RELU, MMALIB_SATURATION, MMALIB_ROUNDING, MMALIB_PSAT } MMALIB_activation_type_e;

typedef enum {
    MMALIB_SUCCESS,
    MMALIB_ERR_FAILURE,
    MMALIB_ERR_INVALID_VALUE,
    MMALIB_ERR_INVALID_TYPE,
    MMALIB_ERR_INVALID_DIMENSION,
    MMALIB_ERR_NULL_POINTER,
    MMALIB_ERR_NOT_IMPLEMENTED,
    MMALIB_ERR_NOT_EQUAL_WIDTH_STRIDE,
    MMALIB_ERR_NOT_ALIGNED_PTRS_STRIDES,
    MMALIB_ERR_NOT_ALIGNED_WIDTHS,
    MMALIB_ERR_BUFFER_TOO_SMALL,
    MMALIB_ERR_INVALID_ACTIVATION,
    MMALIB_ERR_INVALID_SHIFT,
    MMALIB_ERROR_MAX,
    MMALIB_STATUS_NOT_SET = 999,

    /* A kernel's base is the first of its three codes for bad types. The fifth kernel has none of its own. */
    TW_MMALIB_MULTIPLY_BASE = 10000,
    TW_MMALIB_ACCUMULATE_BASE = 11000,
    TW_MMALIB_TRANSPOSE_BASE = 12000,
    TW_MMALIB_POINTWISE_BASE = 13000,
    TW_MMALIB_BIAS_BASE = 14000,
    MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_INPUT_TYPE = TW_MMALIB_MULTIPLY_BASE,
    MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_OUTPUT_TYPE,
    MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_TYPE_COMBINATION,
    MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_ACCUMULATE_UNSUPPORTED_INPUT_TYPE = TW_MMALIB_ACCUMULATE_BASE,
    MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_ACCUMULATE_UNSUPPORTED_OUTPUT_TYPE,
    MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_ACCUMULATE_UNSUPPORTED_TYPE_COMBINATION,
    MMALIB_ERR_MATRIX_TRANSPOSE_UNSUPPORTED_INPUT_TYPE = TW_MMALIB_TRANSPOSE_BASE,
    MMALIB_ERR_MATRIX_TRANSPOSE_UNSUPPORTED_OUTPUT_TYPE,
    MMALIB_ERR_MATRIX_TRANSPOSE_UNSUPPORTED_TYPE_COMBINATION,
    MMALIB_ERR_POINTWISE_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_INPUT_TYPE = TW_MMALIB_POINTWISE_BASE,
    MMALIB_ERR_POINTWISE_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_OUTPUT_TYPE,
    MMALIB_ERR_POINTWISE_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_TYPE_COMBINATION
} MMALIB_STATUS;

/* The side of the matrix unit's tile, on this build's core or else a C7100. */
#define MMALIB_MMA_SIZE_8_BIT 64
#define MMALIB_MMA_SIZE_16_BIT (MMALIB_MMA_SIZE_8_BIT / 2)
#define MMALIB_MMA_SIZE_32_BIT (MMALIB_MMA_SIZE_8_BIT / 4)
#define MMALIB_BYTE_WIDTH MMALIB_MMA_SIZE_8_BIT

/* A row's bytes, rounded up to a multiple of 2^shift. */
#define MMALIB_CALC_STRIDE(bytes, shift) (((bytes) + (1 << (shift)) - 1) / (1 << (shift)) * (1 << (shift)))
#define MMALIB_ALIGN_SHIFT_64BYTES 6
#define MMALIB_ALIGN_SHIFT_128BYTES 7
#define MMALIB_ALIGN_SHIFT_256BYTES 8
#define MMALIB_ALIGN_64BYTES (1 << MMALIB_ALIGN_SHIFT_64BYTES)
#define MMALIB_ALIGN_128BYTES (1 << MMALIB_ALIGN_SHIFT_128BYTES)
#define MMALIB_ALIGN_256BYTES (1 << MMALIB_ALIGN_SHIFT_256BYTES)
#define MMALIB_L2DATA_ALIGNMENT MMALIB_ALIGN_64BYTES

#define MMALIB_min(x, y) ((y) < (x) ? (y) : (x))
#define MMALIB_max(x, y) ((y) > (x) ? (y) : (x))
#define MMALIB_ceilingDiv(x, y) (((x) + (y)-1) / (y))

/* dim_x counts columns and dim_y rows. Strides count bytes. */
typedef struct {
    uint32_t data_type, dim_x;
} MMALIB_bufParams1D_t;

typedef struct {
    uint32_t data_type, dim_x, dim_y;
    int32_t stride_y;
} MMALIB_bufParams2D_t;

typedef struct {
    uint32_t data_type, dim_x, dim_y;
    int32_t stride_y;
    uint32_t dim_z;
    int32_t stride_z;
} MMALIB_bufParams3D_t;

/* Why the handle's last init, init_checkParams or exec failed, in words. */
TW_API const char *tw_mmalib_error(MMALIB_kernelHandle handle);

/* out = the transpose of in, which may also be unsigned. */

typedef struct {
    int8_t funcStyle;
} MMALIB_LINALG_matrixTranspose_ixX_oxX_InitArgs;

TW_API int32_t
MMALIB_LINALG_matrixTranspose_ixX_oxX_getHandleSize(const MMALIB_LINALG_matrixTranspose_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixTranspose_ixX_oxX_init_checkParams(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *in, const MMALIB_bufParams2D_t *out,
    const MMALIB_LINALG_matrixTranspose_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixTranspose_ixX_oxX_init(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *in, const MMALIB_bufParams2D_t *out,
    const MMALIB_LINALG_matrixTranspose_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixTranspose_ixX_oxX_exec_checkParams(MMALIB_kernelHandle handle, const void *in,
                                                                            const void *out);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixTranspose_ixX_oxX_exec(MMALIB_kernelHandle handle, const void *in, void *out);
TW_API void MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst(MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *in,
                                                          const MMALIB_bufParams2D_t *out,
                                                          const MMALIB_LINALG_matrixTranspose_ixX_oxX_InitArgs *args,
                                                          uint64_t *idealCycles, uint64_t *archCycles,
                                                          uint64_t *estCycles);

/* Other releases of MMALIB give that function these five parameters, and calls of either form compile. */
TW_API void tw_mmalib_five_perfEst(MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *in,
                                   const MMALIB_bufParams2D_t *out, uint64_t *archCycles, uint64_t *estCycles);

/* out = a * b, element by element. */

typedef struct {
    int8_t funcStyle, shift;
} MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_InitArgs;

TW_API int32_t MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_getHandleSize(
    const MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init_checkParams(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *a, const MMALIB_bufParams2D_t *b,
    const MMALIB_bufParams2D_t *out, const MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *a, const MMALIB_bufParams2D_t *b,
    const MMALIB_bufParams2D_t *out, const MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams(
    MMALIB_kernelHandle handle, const void *a, const void *b, const void *out);
TW_API MMALIB_STATUS MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec(MMALIB_kernelHandle handle,
                                                                                  const void *a, const void *b,
                                                                                  void *out);
TW_API void MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_perfEst(MMALIB_kernelHandle handle,
                                                                            const MMALIB_bufParams2D_t *a,
                                                                            const MMALIB_bufParams2D_t *b,
                                                                            const MMALIB_bufParams2D_t *out,
                                                                            uint64_t *archCycles, uint64_t *estCycles);

/* out = A * B + D, with D added before the shift. */

typedef struct {
    int8_t funcStyle, shift;
} MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_InitArgs;

TW_API int32_t MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_getHandleSize(
    const MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init_checkParams(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *a, const MMALIB_bufParams2D_t *b,
    const MMALIB_bufParams2D_t *d, const MMALIB_bufParams2D_t *out,
    const MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *a, const MMALIB_bufParams2D_t *b,
    const MMALIB_bufParams2D_t *d, const MMALIB_bufParams2D_t *out,
    const MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec_checkParams(
    MMALIB_kernelHandle handle, const void *a, const void *b, const void *d, const void *out);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec(MMALIB_kernelHandle handle,
                                                                                       const void *a, const void *b,
                                                                                       const void *d, void *out);
TW_API void MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_perfEst(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *a, const MMALIB_bufParams2D_t *b,
    const MMALIB_bufParams2D_t *d, const MMALIB_bufParams2D_t *out, uint64_t *archCycles, uint64_t *estCycles,
    int32_t *caseNumber);

/* out = A * B. Later releases of MMALIB changed its descriptors from 2D to 3D, and added the last three arguments. Both
 * kinds of descriptor serve here, and those three are read only with 3D ones. */

enum {
    MMALIB_LINALG_MATRIXMATRIXMULTIPLY_IXX_IXX_OXX_B_NON_TRANSPOSED,
    MMALIB_LINALG_MATRIXMATRIXMULTIPLY_IXX_IXX_OXX_B_TRANSPOSED
};

typedef struct {
    int8_t funcStyle, shift, bTranspose;
    uint8_t activationType; /* MMALIB_RELU clamps at 0, and MMALIB_PSAT to the next two; every result is saturated */
    int32_t pSatMin, pSatMax;
} MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs;

TW_API int32_t MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_getHandleSize(
    const MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *a, const MMALIB_bufParams2D_t *b,
    const MMALIB_bufParams2D_t *out, const MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init(
    MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *a, const MMALIB_bufParams2D_t *b,
    const MMALIB_bufParams2D_t *out, const MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams(MMALIB_kernelHandle handle,
                                                                                     const void *a, const void *b,
                                                                                     const void *out);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec(MMALIB_kernelHandle handle, const void *a,
                                                                         const void *b, void *out);
TW_API void
MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst(MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *a,
                                                       const MMALIB_bufParams2D_t *b, const MMALIB_bufParams2D_t *out,
                                                       uint64_t *archCycles, uint64_t *estCycles, int32_t *caseNumber);

TW_API MMALIB_STATUS tw_mmalib_3d_init_checkParams(MMALIB_kernelHandle handle, const MMALIB_bufParams3D_t *a,
                                                   const MMALIB_bufParams3D_t *b, const MMALIB_bufParams3D_t *out,
                                                   const MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS tw_mmalib_3d_init(MMALIB_kernelHandle handle, const MMALIB_bufParams3D_t *a,
                                       const MMALIB_bufParams3D_t *b, const MMALIB_bufParams3D_t *out,
                                       const MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args);
TW_API void tw_mmalib_3d_perfEst(MMALIB_kernelHandle handle, const MMALIB_bufParams3D_t *a,
                                 const MMALIB_bufParams3D_t *b, const MMALIB_bufParams3D_t *out, uint64_t *archCycles,
                                 uint64_t *estCycles, int32_t *caseNumber);

/* out = (A * B + bias) * scale, shifted. A, B and out are MMALIB_INT8 or INT16, and the bias is then INT32 or INT64.
 * The scales are INT8 or UINT8, and the shifts are unsigned bytes in the same layout. Each of those three has a row for
 * each matrix, or one for all. A vector in the order ROW has a value for each column of out, and one in COL for each
 * row. */

enum {
    MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_B_NON_TRANSPOSED,
    MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_B_TRANSPOSED
};
enum {
    MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_BIAS_ORDER_ROW,
    MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_BIAS_ORDER_COL
};
enum {
    MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_SCALE_SHIFT_SCALAR,
    MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_SCALE_SHIFT_VECTOR
};
enum {
    MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_SCALE_SHIFT_ORDER_ROW,
    MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_SCALE_SHIFT_ORDER_COL
};

typedef struct {
    int8_t funcStyle, activationType;
    int32_t pSatMax, pSatMin;
    int8_t bTranspose, biasOrder;
    bool scaleAndShiftFlag;
    int8_t scaleShiftOrder;
    int8_t interleavedFlag; /* not read, since only some of MMALIB's releases have it */
} MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_InitArgs;

TW_API int32_t MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_getHandleSize(
    const MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init_checkParams(
    MMALIB_kernelHandle handle, const MMALIB_bufParams3D_t *a, const MMALIB_bufParams3D_t *b,
    const MMALIB_bufParams2D_t *bias, const MMALIB_bufParams3D_t *out,
    const MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init(
    MMALIB_kernelHandle handle, const MMALIB_bufParams3D_t *a, const MMALIB_bufParams3D_t *b,
    const MMALIB_bufParams2D_t *bias, const MMALIB_bufParams2D_t *scale, const MMALIB_bufParams3D_t *out,
    const MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_InitArgs *args);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec_checkParams(MMALIB_kernelHandle handle,
                                                                                         const void *a, const void *b,
                                                                                         const void *bias,
                                                                                         const void *out);
TW_API MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec(MMALIB_kernelHandle handle, const void *a,
                                                                             const void *b, const void *bias,
                                                                             const void *scale, const void *shift,
                                                                             void *out);
TW_API void MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_perfEst(MMALIB_kernelHandle handle,
                                                                       const MMALIB_bufParams3D_t *a,
                                                                       const MMALIB_bufParams3D_t *b,
                                                                       const MMALIB_bufParams3D_t *out,
                                                                       uint64_t *idealCycles, uint64_t *archCycles,
                                                                       uint64_t *estCycles, int32_t *caseNumber);

#ifdef __cplusplus
}

extern "C++" {
inline void MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst(MMALIB_kernelHandle handle, const MMALIB_bufParams2D_t *in,
                                                          const MMALIB_bufParams2D_t *out, uint64_t *archCycles,
                                                          uint64_t *estCycles)
{
    tw_mmalib_five_perfEst(handle, in, out, archCycles, estCycles);
}

#define TW_MMALIB_3D_INIT(step)                                                                               \
    inline MMALIB_STATUS MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_##step(                               \
        MMALIB_kernelHandle handle, const MMALIB_bufParams3D_t *a, const MMALIB_bufParams3D_t *b,             \
        const MMALIB_bufParams3D_t *out, const MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs *args) \
    {                                                                                                         \
        return tw_mmalib_3d_##step(handle, a, b, out, args);                                                  \
    }
TW_MMALIB_3D_INIT(init_checkParams)
TW_MMALIB_3D_INIT(init)

inline void
MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst(MMALIB_kernelHandle handle, const MMALIB_bufParams3D_t *a,
                                                       const MMALIB_bufParams3D_t *b, const MMALIB_bufParams3D_t *out,
                                                       uint64_t *archCycles, uint64_t *estCycles, int32_t *caseNumber)
{
    tw_mmalib_3d_perfEst(handle, a, b, out, archCycles, estCycles, caseNumber);
}
}

#elif __STDC_VERSION__ >= 201112L || defined(__GNUC__)

#ifdef __GNUC__
#define TW_MMALIB_GENERIC __extension__ _Generic
#else
#define TW_MMALIB_GENERIC _Generic
#endif
#define TW_MMALIB_BY_RANK(step, a) \
    TW_MMALIB_GENERIC((a), MMALIB_bufParams3D_t *: tw_mmalib_3d_##step, const MMALIB_bufParams3D_t *: tw_mmalib_3d_##step, \
                      default: MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_##step)
#define MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams(handle, a, ...) \
    (TW_MMALIB_BY_RANK(init_checkParams, a))(handle, a, __VA_ARGS__)
#define MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init(handle, a, ...) \
    (TW_MMALIB_BY_RANK(init, a))(handle, a, __VA_ARGS__)
#define MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst(handle, a, ...) \
    (TW_MMALIB_BY_RANK(perfEst, a))(handle, a, __VA_ARGS__)

/* Its fourth argument tells the two forms apart. */
#define MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst(handle, in, out, fourth, ...) \
    (TW_MMALIB_GENERIC((fourth), uint64_t *                                         \
                       : tw_mmalib_five_perfEst, default                            \
                       : MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst))(handle, in, out, fourth, __VA_ARGS__)

#endif

#endif
