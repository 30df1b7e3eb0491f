/* MKL: its plain calls, its packed weights, and its kernels for one shape. */
#define _DEFAULT_SOURCE
#include "blas.h"

enum { PACKED = 151, B_MATRIX = 162, JIT_SUCCESS = 0 };

typedef void gemm(void *jitter, const void *a, const void *b, void *c);

static struct {
    int (*create_sgemm)(void **, int, int, int, int, int, int, float, int, int, float, int);
    int (*create_dgemm)(void **, int, int, int, int, int, int, double, int, int, double, int);
    gemm *(*sgemm_of)(const void *), *(*dgemm_of)(const void *);
    int (*destroy)(void *);
    size_t (*packed_size)(int, int, int, int);
    void (*pack)(int, int, int, int, int, int, float, const void *, int, void *);
    void (*compute)(int, int, int, int, int, int, const void *, int, const void *, int, float, void *, int);
    void (*of_halves)(int, int, int, int, int, int, float, const void *, int, const void *, int, float, void *, int);
    void (*somatcopy)(char, char, size_t, size_t, float, const void *, size_t, void *, size_t);
    void (*version)(char *, int);
} mkl;

static const char *open_mkl(uint32_t isas)
{
    setenv("MKL_THREADING_LAYER", "sequential", 1);
    if (!(isas & TW_ISA_AVX512))
        setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
    void *library = isas & TW_ISA_AVX2 ? dlopen("libmkl_rt.so", RTLD_NOW | RTLD_LOCAL) : NULL;
    if (library == NULL)
        return NULL;
    bind_blas(library);
    bind(library, "mkl_cblas_jit_create_sgemm", &mkl.create_sgemm);
    bind(library, "mkl_cblas_jit_create_dgemm", &mkl.create_dgemm);
    bind(library, "mkl_jit_get_sgemm_ptr", &mkl.sgemm_of);
    bind(library, "mkl_jit_get_dgemm_ptr", &mkl.dgemm_of);
    bind(library, "mkl_jit_destroy", &mkl.destroy);
    bind(library, "cblas_sgemm_pack_get_size", &mkl.packed_size);
    bind(library, "cblas_sgemm_pack", &mkl.pack);
    bind(library, "cblas_sgemm_compute", &mkl.compute);
    bind(library, "cblas_gemm_f16f16f32", &mkl.of_halves);
    bind(library, "MKL_Somatcopy", &mkl.somatcopy);
    bind(library, "MKL_Get_Version_String", &mkl.version);

    static char name[64];
    char text[256] = "";
    mkl.version(text, sizeof text - 1);
    const char *version = text + strcspn(text, "0123456789");
    snprintf(name, sizeof name, "MKL %.*s", (int)strspn(version, "0123456789."), version);
    return name;
}

static int op_of_b(const bench_problem *x)
{
    return x->transposed_b ? TRANS : NO_TRANS;
}

static int stride_of_b(const bench_problem *x)
{
    return (int)(x->transposed_b ? x->depth : x->cols);
}

static bool is_plain(const bench_problem *x)
{
    return is_for_blas(x) && !x->through_cblas && !x->on_two_threads;
}

static void *jitter;
static gemm *kernel;

static bool compile(const bench_problem *x)
{
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth, op = op_of_b(x), ldb = stride_of_b(x);
    if (!x->is_fixed && !bench_is_sgemm(x))
        return false;
    if (jitter != NULL)
        mkl.destroy(jitter);
    const int status = x->type == TW_F32 ? mkl.create_sgemm(&jitter, ROW_MAJOR, NO_TRANS, op, m, n, k, 1, k, ldb, 0, n)
                                         : mkl.create_dgemm(&jitter, ROW_MAJOR, NO_TRANS, op, m, n, k, 1, k, ldb, 0, n);
    kernel = status == JIT_SUCCESS ? (x->type == TW_F32 ? mkl.sgemm_of : mkl.dgemm_of)(jitter) : NULL;
    return kernel != NULL;
}

static bool compile_one(const bench_problem *x)
{
    return x->batch == 1 && compile(x);
}

static void run_one(const bench_problem *x)
{
    kernel(jitter, x->a, x->b, x->out);
}

static bool compile_for_batch(const bench_problem *x)
{
    return x->batch > 1 && compile(x);
}

static void run_batch(const bench_problem *x)
{
    for (size_t index = 0; index < x->batch; index++)
        kernel(jitter, (const float *)x->a + index * x->rows * x->depth,
               (const float *)x->b + index * x->depth * x->cols, (float *)x->out + index * x->rows * x->cols);
}

static void *weights;

static bool pack(const bench_problem *x)
{
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth;
    if (!bench_is_sgemm(x) || !x->packed_b)
        return false;
    free(weights);
    weights = aligned_alloc(64, (mkl.packed_size(B_MATRIX, m, n, k) / 64 + 1) * 64);
    if (weights != NULL)
        mkl.pack(ROW_MAJOR, B_MATRIX, op_of_b(x), m, n, k, 1, x->b, stride_of_b(x), weights);
    return weights != NULL;
}

static void run_packed(const bench_problem *x)
{
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth;
    mkl.compute(ROW_MAJOR, NO_TRANS, PACKED, m, n, k, x->a, k, weights, stride_of_b(x), 0, x->out, n);
}

static bool is_of_halves(const bench_problem *x)
{
    return x->op == BENCH_MATMUL && x->type == TW_F16 && x->keeps_acc && x->batch == 1;
}

static void run_halves(const bench_problem *x)
{
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth;
    mkl.of_halves(ROW_MAJOR, NO_TRANS, op_of_b(x), m, n, k, 1, x->a, k, x->b, stride_of_b(x), 0, x->out, n);
}

static void transpose(const bench_problem *x)
{
    mkl.somatcopy('R', 'T', x->rows, x->cols, 1, x->a, x->cols, x->out, x->rows);
}

const bench_peer bench_plugin = {open_mkl,
                                 {{is_plain, run_blas},
                                  {compile_one, run_one},
                                  {compile_for_batch, run_batch},
                                  {pack, run_packed},
                                  {is_of_halves, run_halves},
                                  {is_omatcopy, transpose}}};
