/* XNNPACK's operators, from the library in ExecuTorch 1.6.0. Each is set up once, and runs without a thread pool. No
 * package has that version's header, so the functions are declared here. Each returns 0 on success. */
#include "../peer.h"
#include "loading.h"

#include <math.h>

typedef struct xnn_operator *operation;

typedef struct quantisation {
    int32_t zero_point;
    float scale;
} quantisation;

enum { XNN_QINT8 = 3, XNN_QUINT8 = 4, XNN_MULTIPLY = 2 };

static struct {
    int (*initialize)(const void *allocator);
    int (*run)(operation, void *pool);
    int (*destroy)(operation);
    int (*create_s8)(size_t k, size_t n, size_t a_row, size_t out_row, int8_t a_zero, float a_scale,
                     const float *b_scales, const void *b, const int32_t *bias, int8_t out_zero, float out_scale,
                     int8_t min, int8_t max, uint32_t flags, void *cache, operation *);
    int (*create_f32)(size_t k, size_t n, size_t a_row, size_t out_row, const void *b, const float *bias, float min,
                      float max, uint32_t flags, void *cache, operation *);
    int (*create_binary)(int op, int type, const quantisation *a, const quantisation *b, const quantisation *out,
                         uint32_t flags, operation *);
    int (*reshape_binary)(operation, size_t a_rank, const size_t *a_shape, size_t b_rank, const size_t *b_shape,
                          void *pool);
    int (*setup_binary)(operation, const void *a, const void *b, void *out);
} xnn;

static void *library;
static operation current;

/* The library chooses its kernels as it is loaded, from the flags that the thread pool's library holds. */
static bool hide_wider_isas(uint32_t isas)
{
    enum { AVXVNNI_FLAG = 23, AVX512F_FLAG = 29 };
    void *pool = dlopen("libexecutorch_threadpool.so", RTLD_NOW | RTLD_LOCAL);
    if (pool == NULL)
        return false;
    bool (*detect)(void), *flags = dlsym(pool, "cpuinfo_isa");
    bind(pool, "cpuinfo_initialize", &detect);
    if (!detect())
        return false;
#ifdef __x86_64__
    flags[AVXVNNI_FLAG] &= (isas & TW_ISA_AVXVNNI) != 0;
    flags[AVX512F_FLAG] &= (isas & TW_ISA_AVX512) != 0;
#endif
    return isas != TW_ISA_SCALAR && flags != NULL;
}

static const char *open_xnnpack(uint32_t isas)
{
    library = hide_wider_isas(isas) ? dlopen("libexecutorch_backend_xnnpack.so", RTLD_NOW | RTLD_LOCAL) : NULL;
    if (library == NULL)
        return NULL;
    bind(library, "xnn_initialize", &xnn.initialize);
    bind(library, "xnn_run_operator", &xnn.run);
    bind(library, "xnn_delete_operator", &xnn.destroy);
    bind(library, "xnn_create_fully_connected_nc_qs8_qc8w", &xnn.create_s8);
    bind(library, "xnn_create_fully_connected_nc_f32", &xnn.create_f32);
    bind(library, "xnn_create_binary_elementwise_nd", &xnn.create_binary);
    bind(library, "xnn_reshape_binary_elementwise_nd", &xnn.reshape_binary);
    bind(library, "xnn_setup_binary_elementwise_nd", &xnn.setup_binary);
    return xnn.initialize(NULL) == 0 ? "XNNPACK" : NULL;
}

/* The functions of one stage have the same signature for every type. */
static void bind_stage(const char *stage, const char *operator_name, void *function)
{
    char name[80];
    snprintf(name, sizeof name, "xnn_%s_%s", stage, operator_name);
    bind(library, name, function);
}

static bool set_up(const char *operator_name, const bench_problem *x)
{
    int (*setup)(operation, const void *a, void *out);
    bind_stage("setup", operator_name, &setup);
    return setup(current, x->a, x->out) == 0;
}

static bool prepare_layer(const bench_problem *x)
{
    const size_t n = x->cols, k = x->depth;
    const char *name = x->type == TW_S8 ? "fully_connected_nc_qs8_qc8w" : "fully_connected_nc_f32";
    int (*reshape)(operation, size_t m, void *pool);
    bind_stage("reshape", name, &reshape);
    const int status =
        x->type == TW_S8
            ? xnn.create_s8(k, n, k, n, (int8_t)x->qa.zero_point, x->qa.scale, x->b_scales, x->b, x->bias,
                            (int8_t)x->qout.zero_point, x->qout.scale, INT8_MIN, INT8_MAX, 0, NULL, &current)
            : xnn.create_f32(k, n, k, n, x->b, NULL, -INFINITY, INFINITY, 0, NULL, &current);
    return status == 0 && reshape(current, x->rows, NULL) == 0 && set_up(name, x);
}

static bool prepare_transpose(const bench_problem *x)
{
    char name[32];
    snprintf(name, sizeof name, "transpose_nd_x%zu", 8 * x->element);
    int (*create)(uint32_t flags, operation *);
    int (*reshape)(operation, size_t rank, const size_t *shape, const size_t *permutation, void *pool);
    bind_stage("create", name, &create);
    bind_stage("reshape", name, &reshape);
    return create(0, &current) == 0 &&
           reshape(current, 2, (const size_t[]){x->rows, x->cols}, (const size_t[]){1, 0}, NULL) == 0 &&
           set_up(name, x);
}

static bool prepare_product(const bench_problem *x, quantisation a, quantisation b, quantisation out)
{
    const size_t count = x->rows * x->cols;
    return x->element == 1 &&
           xnn.create_binary(XNN_MULTIPLY, x->type == TW_S8 ? XNN_QINT8 : XNN_QUINT8, &a, &b, &out, 0, &current) == 0 &&
           xnn.reshape_binary(current, 1, &count, 1, &count, NULL) == 0 &&
           xnn.setup_binary(current, x->a, x->b, x->out) == 0;
}

static quantisation quantisation_of(bench_quantisation x)
{
    return (quantisation){x.zero_point, x.scale};
}

static bool prepare(const bench_problem *x)
{
    const quantisation one = {0, 1}, divisor = {0, (float)(x->rounding == TW_ROUND_DIV255 ? 255 : 1 << x->shift)};
    if (current != NULL)
        xnn.destroy(current);
    current = NULL;
    switch (x->op) {
    case BENCH_MATMUL: return (bench_is_s8_layer(x) || (bench_is_sgemm(x) && bench_is_layer(x))) && prepare_layer(x);
    case BENCH_TRANSPOSE: return prepare_transpose(x);
    case BENCH_MUL: return prepare_product(x, one, one, divisor);
    case BENCH_QMUL:
        return prepare_product(x, quantisation_of(x->qa), quantisation_of(x->qb), quantisation_of(x->qout));
    default: return false;
    }
}

static void run(const bench_problem *x)
{
    (void)x;
    xnn.run(current, NULL);
}

const bench_peer bench_plugin = {open_xnnpack, {{prepare, run}}};
