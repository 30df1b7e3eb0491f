/* The CBLAS and Fortran entry points, with 32-bit integers. Their declarations are the program's own <cblas.h>. */
#include "config.h"
#include "gemm.h"

#include <stdio.h>

enum { CBLAS_ROW_MAJOR = 101, CBLAS_COL_MAJOR = 102, CBLAS_NO_TRANS = 111, CBLAS_TRANS = 112, CBLAS_CONJ_TRANS = 113 };

/* The program's error handlers, or those of the BLAS that this library is preloaded over. */
#define TW_IMPORT __attribute__((weak, visibility("default")))
TW_IMPORT void cblas_xerbla(int position, const char *routine, const char *format, ...);
TW_IMPORT void xerbla_(const char *routine, const int *position, size_t routine_length);

/* While this is set, the reference CBLAS's handlers swap M with N and lda with ldb in what they are told. */
TW_IMPORT extern int RowMajorStrg;

static void complain(const char *routine, int position)
{
    fprintf(stderr, "libtilewright-cblas: argument %d of %s is invalid, and nothing was computed\n", position, routine);
}

static tw_blas_op cblas_op(int trans)
{
    return trans == CBLAS_NO_TRANS                             ? TW_BLAS_PLAIN
           : trans == CBLAS_TRANS || trans == CBLAS_CONJ_TRANS ? TW_BLAS_TRANSPOSED
                                                               : TW_BLAS_INVALID;
}

static tw_blas_op fortran_op(const char *letter)
{
    return *letter == 'N' || *letter == 'n'                     ? TW_BLAS_PLAIN
           : *letter != '\0' && strchr("TtCc", *letter) != NULL ? TW_BLAS_TRANSPOSED
                                                                : TW_BLAS_INVALID;
}

static int swap_position(int position)
{
    return position == 4 ? 5 : position == 5 ? 4 : position == 9 ? 11 : position == 11 ? 9 : position;
}

static void through_cblas(const char *routine, int layout, tw_gemm gemm)
{
    const bool row_major = layout == CBLAS_ROW_MAJOR;
    int position = !row_major && layout != CBLAS_COL_MAJOR ? 1
                   : gemm.a.op == TW_BLAS_INVALID          ? 2
                   : gemm.b.op == TW_BLAS_INVALID          ? 3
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
        position = row_major ? swap_position(bad + 1) : bad + 1;
    }
    if (cblas_xerbla == NULL)
        complain(routine, position);
    else
        cblas_xerbla(&RowMajorStrg != NULL && RowMajorStrg ? swap_position(position) : position, routine, "");
}

static void through_fortran(const char *routine, tw_gemm gemm)
{
    const int position = tw_blas_gemm(&gemm);
    if (position != 0 && xerbla_ != NULL)
        xerbla_(routine, &position, strlen(routine));
    else if (position != 0)
        complain(routine, position);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type */
#define TW_DEFINE_GEMM(real, type, cblas_name, fortran_name, fortran_routine)                                    \
    TW_API void cblas_name(int layout, int trans_a, int trans_b, int m, int n, int k, real alpha, const real *a, \
                           int lda, const real *b, int ldb, real beta, real *c, int ldc)                         \
    {                                                                                                            \
        const tw_blas_matrix left = {cblas_op(trans_a), a, lda}, right = {cblas_op(trans_b), b, ldb};            \
        through_cblas(#cblas_name, layout, (tw_gemm){type, m, n, k, alpha, beta, left, right, c, ldc});          \
    }                                                                                                            \
    TW_API void fortran_name(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k, \
                             const real *alpha, const real *a, const int *lda, const real *b, const int *ldb,    \
                             const real *beta, real *c, const int *ldc)                                          \
    {                                                                                                            \
        const tw_blas_matrix left = {fortran_op(trans_a), a, *lda}, right = {fortran_op(trans_b), b, *ldb};      \
        through_fortran(fortran_routine, (tw_gemm){type, *m, *n, *k, *alpha, *beta, left, right, c, *ldc});      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef TW_CBLAS_F32
TW_DEFINE_GEMM(float, TW_F32, cblas_sgemm, sgemm_, "SGEMM ")
#endif
#ifdef TW_CBLAS_F64
TW_DEFINE_GEMM(double, TW_F64, cblas_dgemm, dgemm_, "DGEMM ")
#endif
