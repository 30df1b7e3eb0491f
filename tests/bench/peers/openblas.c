/* OpenBLAS reads its environment when it is loaded, so this plug-in sets that and then loads it. LD_LIBRARY_PATH
 * chooses among several versions. */
#define _DEFAULT_SOURCE
#include "../peer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_MAJOR = 101, NO_TRANS = 111, TRANS = 112 };

static struct {
    void (*sgemm)(int, int, int, int, int, int, float, const void *, int, const void *, int, float, void *, int);
    void (*dgemm)(int, int, int, int, int, int, double, const void *, int, const void *, int, double, void *, int);
    void (*sgemv)(int, int, int, int, float, const void *, int, const void *, int, float, void *, int);
    void (*dgemv)(int, int, int, int, double, const void *, int, const void *, int, double, void *, int);
    void (*saxpy)(int, float, const void *, int, void *, int);
    void (*somatcopy)(int, int, int, int, float, const void *, int, void *, int);
    const char *(*config)(void), *(*core)(void);
} blas;

static void bind(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
}

static const char *open_openblas(uint32_t isas)
{
    /* Its own choice goes by CPU model, and falls far back on one that is newer than the library. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    unsetenv("OPENBLAS_L2_SIZE");
#ifdef __x86_64__
    const char *avx2_core = __builtin_cpu_is("amd") ? "Zen" : "Haswell";
    setenv("OPENBLAS_CORETYPE", isas & TW_ISA_AVX512 ? "SkylakeX" : isas & TW_ISA_AVX2 ? avx2_core : "Prescott", 1);
#else
    (void)isas;
#endif
    void *library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    if (library == NULL)
        return NULL;
    bind(library, "cblas_sgemm", &blas.sgemm);
    bind(library, "cblas_dgemm", &blas.dgemm);
    bind(library, "cblas_sgemv", &blas.sgemv);
    bind(library, "cblas_dgemv", &blas.dgemv);
    bind(library, "cblas_saxpy", &blas.saxpy);
    bind(library, "cblas_somatcopy", &blas.somatcopy);
    bind(library, "openblas_get_config", &blas.config);
    bind(library, "openblas_get_corename", &blas.core);

    static char name[64];
    const char *version = blas.config() + strlen("OpenBLAS ");
    snprintf(name, sizeof name, "OpenBLAS %.*s %s", (int)strcspn(version, " "), version, blas.core());
    return name;
}

static bool prepare(const bench_problem *x)
{
    return x->op == BENCH_MATMUL ? !x->is_fixed && (x->type == TW_F32 || x->type == TW_F64)
                                 : (x->op == BENCH_ADD || x->op == BENCH_TRANSPOSE) && x->type == TW_F32;
}

static void multiply(const bench_problem *x)
{
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth, ldb = x->transposed_b ? k : n;
    const int b_rows = x->transposed_b ? n : k, op = x->transposed_b ? TRANS : NO_TRANS,
              flipped_op = TRANS + NO_TRANS - op;
    const size_t size = x->element;
    for (size_t index = 0; index < x->batch; index++) {
        const char *a = (const char *)x->a + index * x->rows * x->depth * size;
        const char *b = (const char *)x->b + index * x->depth * x->cols * size;
        char *out = (char *)x->out + index * x->rows * x->cols * size;
        if (m == 1 && x->type == TW_F32)
            blas.sgemv(ROW_MAJOR, flipped_op, b_rows, ldb, 1, b, ldb, a, 1, 0, out, 1);
        else if (m == 1)
            blas.dgemv(ROW_MAJOR, flipped_op, b_rows, ldb, 1, b, ldb, a, 1, 0, out, 1);
        else if (x->type == TW_F32)
            blas.sgemm(ROW_MAJOR, NO_TRANS, op, m, n, k, 1, a, k, b, ldb, 0, out, n);
        else
            blas.dgemm(ROW_MAJOR, NO_TRANS, op, m, n, k, 1, a, k, b, ldb, 0, out, n);
    }
}

static void run(const bench_problem *x)
{
    const int rows = (int)x->rows, cols = (int)x->cols;
    if (x->op == BENCH_ADD)
        blas.saxpy(rows * cols, BENCH_BETA, x->b, 1, x->out, 1);
    else if (x->op == BENCH_TRANSPOSE)
        blas.somatcopy(ROW_MAJOR, TRANS, rows, cols, 1, x->a, cols, x->out, rows);
    else
        multiply(x);
}

const bench_peer bench_plugin = {open_openblas, prepare, run};
