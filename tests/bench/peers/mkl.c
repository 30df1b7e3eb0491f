/* MKL's kernels for one shape. It reads its environment when it is loaded, and is found through LD_LIBRARY_PATH. */
#define _DEFAULT_SOURCE
#include "../peer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_MAJOR = 101, NO_TRANS = 111, JIT_SUCCESS = 0 };

typedef void gemm(void *jitter, const void *a, const void *b, void *c);

static struct {
    int (*create_sgemm)(void **, int, int, int, int, int, int, float, int, int, float, int);
    int (*create_dgemm)(void **, int, int, int, int, int, int, double, int, int, double, int);
    gemm *(*sgemm_of)(const void *), *(*dgemm_of)(const void *);
    int (*destroy)(void *);
    void (*version)(char *, int);
} mkl;

static void *jitter;
static gemm *kernel;

static void bind(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
}

static const char *open_mkl(uint32_t isas)
{
    setenv("MKL_THREADING_LAYER", "sequential", 1);
    if (!(isas & TW_ISA_AVX512))
        setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
    void *library = isas & TW_ISA_AVX2 ? dlopen("libmkl_rt.so", RTLD_NOW | RTLD_LOCAL) : NULL;
    if (library == NULL)
        return NULL;
    bind(library, "mkl_cblas_jit_create_sgemm", &mkl.create_sgemm);
    bind(library, "mkl_cblas_jit_create_dgemm", &mkl.create_dgemm);
    bind(library, "mkl_jit_get_sgemm_ptr", &mkl.sgemm_of);
    bind(library, "mkl_jit_get_dgemm_ptr", &mkl.dgemm_of);
    bind(library, "mkl_jit_destroy", &mkl.destroy);
    bind(library, "MKL_Get_Version_String", &mkl.version);

    static char name[64];
    char text[256] = "";
    mkl.version(text, sizeof text - 1);
    const char *version = text + strcspn(text, "0123456789");
    snprintf(name, sizeof name, "MKL %.*s JIT", (int)strspn(version, "0123456789."), version);
    return name;
}

static bool prepare(const bench_problem *x)
{
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth;
    if (!x->is_fixed)
        return false;
    if (jitter != NULL)
        mkl.destroy(jitter);
    const int status = x->type == TW_F32
                           ? mkl.create_sgemm(&jitter, ROW_MAJOR, NO_TRANS, NO_TRANS, m, n, k, 1, k, n, 0, n)
                           : mkl.create_dgemm(&jitter, ROW_MAJOR, NO_TRANS, NO_TRANS, m, n, k, 1, k, n, 0, n);
    kernel = status == JIT_SUCCESS ? (x->type == TW_F32 ? mkl.sgemm_of : mkl.dgemm_of)(jitter) : NULL;
    return kernel != NULL;
}

static void run(const bench_problem *x)
{
    kernel(jitter, x->a, x->b, x->out);
}

const bench_peer bench_plugin = {open_mkl, prepare, run};
