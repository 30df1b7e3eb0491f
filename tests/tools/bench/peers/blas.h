/* What the two BLAS libraries share. Each reads its environment when it is loaded, so its plug-in sets that first. */
#ifndef TESTS_BLAS_H
#define TESTS_BLAS_H

#include "../peer.h"
#include "loading.h"

enum { ROW_MAJOR = 101, NO_TRANS = 111, TRANS = 112 };

static struct {
    void (*sgemm)(int, int, int, int, int, int, float, const void *, int, const void *, int, float, void *, int);
    void (*dgemm)(int, int, int, int, int, int, double, const void *, int, const void *, int, double, void *, int);
    void (*sgemv)(int, int, int, int, float, const void *, int, const void *, int, float, void *, int);
    void (*dgemv)(int, int, int, int, double, const void *, int, const void *, int, double, void *, int);
    void (*saxpy)(int, float, const void *, int, void *, int);
} blas;

static void bind_blas(void *library)
{
    bind(library, "cblas_sgemm", &blas.sgemm);
    bind(library, "cblas_dgemm", &blas.dgemm);
    bind(library, "cblas_sgemv", &blas.sgemv);
    bind(library, "cblas_dgemv", &blas.dgemv);
    bind(library, "cblas_saxpy", &blas.saxpy);
}

static bool is_for_blas(const bench_problem *x)
{
    return x->op == BENCH_MATMUL ? !x->is_fixed && (x->type == TW_F32 || x->type == TW_F64)
                                 : x->op == BENCH_ADD && x->type == TW_F32;
}

static void run_blas(const bench_problem *x)
{
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth, ldb = x->transposed_b ? k : n;
    const int b_rows = x->transposed_b ? n : k, op = x->transposed_b ? TRANS : NO_TRANS,
              flipped_op = TRANS + NO_TRANS - op;
    const size_t size = x->element;
    for (size_t index = 0; index < x->batch; index++) {
        const char *a = (const char *)x->a + index * x->rows * x->depth * size;
        const char *b = (const char *)x->b + index * x->depth * x->cols * size;
        char *out = (char *)x->out + index * x->rows * x->cols * size;
        if (x->op == BENCH_ADD)
            blas.saxpy(m * n, BENCH_BETA, b, 1, out, 1);
        else if (m == 1 && x->type == TW_F32)
            blas.sgemv(ROW_MAJOR, flipped_op, b_rows, ldb, 1, b, ldb, a, 1, 0, out, 1);
        else if (m == 1)
            blas.dgemv(ROW_MAJOR, flipped_op, b_rows, ldb, 1, b, ldb, a, 1, 0, out, 1);
        else if (x->type == TW_F32)
            blas.sgemm(ROW_MAJOR, NO_TRANS, op, m, n, k, 1, a, k, b, ldb, 0, out, n);
        else
            blas.dgemm(ROW_MAJOR, NO_TRANS, op, m, n, k, 1, a, k, b, ldb, 0, out, n);
    }
}

static bool is_omatcopy(const bench_problem *x)
{
    return x->op == BENCH_TRANSPOSE && x->type == TW_F32;
}

#endif
