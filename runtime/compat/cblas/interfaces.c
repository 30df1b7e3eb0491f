/* The CBLAS and Fortran entry points, with 32-bit integers. Their declarations are the program's own <cblas.h>. */
#include "config.h"
#include "errors.h"

enum { TW_CBLAS_ROW_MAJOR = 101, TW_CBLAS_COL_MAJOR };

/* The last is an extension of OpenBLAS. Real numbers are their own conjugates. */
enum { TW_CBLAS_NO_TRANS = 111, TW_CBLAS_TRANS, TW_CBLAS_CONJ_TRANS, TW_CBLAS_CONJ_NO_TRANS };

static tw_blas_op cblas_op(int trans)
{
    return trans == TW_CBLAS_NO_TRANS || trans == TW_CBLAS_CONJ_NO_TRANS ? TW_BLAS_PLAIN
           : trans == TW_CBLAS_TRANS || trans == TW_CBLAS_CONJ_TRANS     ? TW_BLAS_TRANSPOSED
                                                                         : TW_BLAS_INVALID;
}

static tw_blas_op fortran_op(const char *letter)
{
    return *letter == 'N' || *letter == 'n'                     ? TW_BLAS_PLAIN
           : *letter != '\0' && strchr("TtCc", *letter) != NULL ? TW_BLAS_TRANSPOSED
                                                                : TW_BLAS_INVALID;
}

/* Inline, because copying `gemm` for a call is a large part of a small matmul's time. */
TW_INLINE void through_cblas(const char *routine, int layout, tw_gemm gemm)
{
    const bool row_major = layout == TW_CBLAS_ROW_MAJOR;
    int position = !row_major && layout != TW_CBLAS_COL_MAJOR ? 1
                   : gemm.a.op == TW_BLAS_INVALID             ? 2
                   : gemm.b.op == TW_BLAS_INVALID             ? 3
                                                              : 0;
    if (position == 0) {
        tw_gemm swapped = gemm;
        swapped.m = gemm.n;
        swapped.n = gemm.m;
        swapped.a = gemm.b;
        swapped.b = gemm.a;
        const int bad = tw_blas_gemm(row_major ? &swapped : &gemm);
        if (bad == 0)
            return;
        position = row_major ? tw_swapped_position(bad + 1) : bad + 1;
    }
    tw_report_to_cblas(routine, position);
}

static void through_fortran(const char *routine, tw_gemm gemm)
{
    const int position = tw_blas_gemm(&gemm);
    if (position != 0)
        tw_report_to_fortran(routine, position);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type */
#define TW_CBLAS_GEMM(real, symbol)                                                                                 \
    void tw_##symbol(int layout, int trans_a, int trans_b, int m, int n, int k, real alpha, const real *a, int lda, \
                     const real *b, int ldb, real beta, real *c, int ldc)
#define TW_FORTRAN_GEMM(real, symbol)                                                                    \
    void tw_##symbol(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k, \
                     const real *alpha, const real *a, const int *lda, const real *b, const int *ldb,    \
                     const real *beta, real *c, const int *ldc)
#define TW_DEFINE_GEMM(real, type, cblas_name, fortran_name, fortran_routine)                               \
    TW_API TW_CBLAS_GEMM(real, cblas_name) TW_LINKER_NAME(cblas_name);                                      \
    TW_API TW_FORTRAN_GEMM(real, fortran_name) TW_LINKER_NAME(fortran_name);                                \
    TW_CBLAS_GEMM(real, cblas_name)                                                                         \
    {                                                                                                       \
        const tw_blas_matrix left = {cblas_op(trans_a), a, lda}, right = {cblas_op(trans_b), b, ldb};       \
        through_cblas(#cblas_name, layout, (tw_gemm){type, m, n, k, alpha, beta, left, right, c, ldc});     \
    }                                                                                                       \
    TW_FORTRAN_GEMM(real, fortran_name)                                                                     \
    {                                                                                                       \
        const tw_blas_matrix left = {fortran_op(trans_a), a, *lda}, right = {fortran_op(trans_b), b, *ldb}; \
        through_fortran(fortran_routine, (tw_gemm){type, *m, *n, *k, *alpha, *beta, left, right, c, *ldc}); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef TW_CBLAS_F32
TW_DEFINE_GEMM(float, TW_F32, cblas_sgemm, sgemm_, "SGEMM ")
#endif
#ifdef TW_CBLAS_F64
TW_DEFINE_GEMM(double, TW_F64, cblas_dgemm, dgemm_, "DGEMM ")
#endif
