/* One GEMM in BLAS's terms, whichever interface and precision it came through. */
#ifndef TW_CBLAS_GEMM_H
#define TW_CBLAS_GEMM_H

#include "base/base.h"

/* BLAS's symbols have other names in our C than for the linker. Each BLAS has its own <cblas.h>, with its own types,
 * and in a unity build any of them may have come before. */
#define TW_AS_TEXT(words) #words
#define TW_EXPANDED_AS_TEXT(macro) TW_AS_TEXT(macro)
#define TW_LINKER_NAME(symbol) __asm__(TW_EXPANDED_AS_TEXT(__USER_LABEL_PREFIX__) #symbol)

typedef enum tw_blas_op { TW_BLAS_PLAIN, TW_BLAS_TRANSPOSED, TW_BLAS_INVALID } tw_blas_op;

typedef struct tw_blas_matrix {
    tw_blas_op op;
    const void *data;
    int ld;
} tw_blas_matrix;

/* C = alpha * op(A) * op(B) + beta * C, column-major. */
typedef struct tw_gemm {
    tw_type type;
    int m, n, k;
    double alpha, beta;
    tw_blas_matrix a, b;
    void *c;
    int ldc;
} tw_gemm;

/* Returns 0, or, with nothing written, the position of the first bad argument in Fortran's GEMM. */
TW_PRIVATE int tw_blas_gemm(const tw_gemm *gemm);

/* The part of that for a small GEMM with good arguments. Returns false, with nothing written, for any other. */
TW_PRIVATE bool tw_blas_small_gemm(const tw_gemm *gemm, uint32_t isas);

#endif
