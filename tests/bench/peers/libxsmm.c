/* LIBXSMM 1.17, which is column-major. */
#include "../peer.h"

#include <libxsmm.h>

static const char *open_libxsmm(uint32_t isas)
{
    libxsmm_init();
    if (!(isas & TW_ISA_AVX512))
        libxsmm_set_target_arch("hsw");
    return isas & TW_ISA_AVX2 ? "LIBXSMM " LIBXSMM_CONFIG_VERSION : NULL;
}

/* Of f32 or of f64: both take three pointers. */
static libxsmm_smmfunction kernel;

static bool prepare(const bench_problem *x)
{
    const libxsmm_blasint m = (libxsmm_blasint)x->rows, n = (libxsmm_blasint)x->cols, k = (libxsmm_blasint)x->depth;
    const int flags = LIBXSMM_GEMM_FLAG_NONE, prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
    kernel = NULL;
    if (x->is_fixed && x->type == TW_F32)
        kernel = libxsmm_smmdispatch(n, m, k, NULL, NULL, NULL, &(float){1}, &(float){0}, &flags, &prefetch);
    else if (x->is_fixed)
        kernel = (libxsmm_smmfunction)libxsmm_dmmdispatch(n, m, k, NULL, NULL, NULL, &(double){1}, &(double){0}, &flags,
                                                          &prefetch);
    return x->op == BENCH_TRANSPOSE || kernel != NULL;
}

static void run(const bench_problem *x)
{
    const libxsmm_blasint rows = (libxsmm_blasint)x->rows, cols = (libxsmm_blasint)x->cols;
    if (kernel != NULL)
        kernel(x->b, x->a, x->out);
    else
        libxsmm_otrans(x->out, x->a, (unsigned)x->element, cols, rows, cols, rows);
}

const bench_peer bench_plugin = {open_libxsmm, prepare, run};
