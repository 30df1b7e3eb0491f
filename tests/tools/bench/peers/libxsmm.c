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

static libxsmm_smmfunction sgemm_for(size_t m, size_t n, size_t k, size_t out_row)
{
    return libxsmm_smmdispatch((libxsmm_blasint)n, (libxsmm_blasint)m, (libxsmm_blasint)k, NULL, NULL,
                               &(libxsmm_blasint){(libxsmm_blasint)out_row}, &(float){1}, &(float){0},
                               &(int){LIBXSMM_GEMM_FLAG_NONE}, &(int){LIBXSMM_GEMM_PREFETCH_NONE});
}

static bool compile(const bench_problem *x)
{
    if (!x->is_fixed)
        return false;
    kernel = x->type == TW_F32
                 ? sgemm_for(x->rows, x->cols, x->depth, x->cols)
                 : (libxsmm_smmfunction)libxsmm_dmmdispatch(
                       (libxsmm_blasint)x->cols, (libxsmm_blasint)x->rows, (libxsmm_blasint)x->depth, NULL, NULL, NULL,
                       &(double){1}, &(double){0}, &(int){LIBXSMM_GEMM_FLAG_NONE}, &(int){LIBXSMM_GEMM_PREFETCH_NONE});
    return kernel != NULL;
}

static void run_compiled(const bench_problem *x)
{
    kernel(x->b, x->a, x->out);
}

/* It packs nothing itself, and is at its best in a loop over panels that its caller has cut. */
enum { PANEL = 64 };
static float *panels;
static libxsmm_smmfunction for_last_panel;

static bool cut_panels(const bench_problem *x)
{
    const size_t n = x->cols, k = x->depth, last = (n - 1) / PANEL * PANEL;
    if (!bench_is_sgemm(x) || !x->packed_b || !x->transposed_b)
        return false;
    free(panels);
    panels = aligned_alloc(64, (last + PANEL) * k * sizeof *panels);
    for (size_t j = 0; j < n && panels != NULL; j++)
        for (size_t p = 0; p < k; p++)
            panels[j / PANEL * PANEL * k + p * (j < last ? PANEL : n - last) + j % PANEL] =
                ((const float *)x->b)[j * k + p];
    kernel = sgemm_for(x->rows, PANEL, k, n);
    for_last_panel = sgemm_for(x->rows, n - last, k, n);
    return panels != NULL && kernel != NULL && for_last_panel != NULL;
}

static void run_panels(const bench_problem *x)
{
    for (size_t j = 0; j < x->cols; j += PANEL)
        (j + PANEL < x->cols ? kernel : for_last_panel)(panels + j * x->depth, x->a, (float *)x->out + j);
}

static bool is_transpose(const bench_problem *x)
{
    return x->op == BENCH_TRANSPOSE;
}

static void transpose(const bench_problem *x)
{
    const libxsmm_blasint rows = (libxsmm_blasint)x->rows, cols = (libxsmm_blasint)x->cols;
    libxsmm_otrans(x->out, x->a, (unsigned)x->element, cols, rows, cols, rows);
}

const bench_peer bench_plugin = {open_libxsmm,
                                 {{compile, run_compiled}, {cut_panels, run_panels}, {is_transpose, transpose}}};
