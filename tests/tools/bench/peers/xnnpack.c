/* XNNPACK's operators, from the library in ExecuTorch 1.6.0. Each is set up once, and runs without a thread pool. No
 * package has that version's header, so the functions are declared here. Each returns 0 on success. */
#include "../peer.h"
#include "loading.h"

#include <math.h>
#include <stdlib.h>

typedef struct xnn_operator *operation;

typedef struct quantisation {
    int32_t zero_point;
    float scale;
} quantisation;

enum { XNN_QINT8 = 3, XNN_QUINT8 = 4, XNN_ADD = 0, XNN_MULTIPLY = 2, XNN_MEAN = 2, XNN_CONVERT = 5, XNN_DEPTHWISE = 1 };

static struct {
    int (*initialize)(const void *allocator);
    int (*run)(operation, void *pool);
    int (*destroy)(operation);
    int (*create_s8)(size_t k, size_t n, size_t a_row, size_t out_row, int8_t a_zero, float a_scale,
                     const float *b_scales, const void *b, const int32_t *bias, int8_t out_zero, float out_scale,
                     int8_t min, int8_t max, uint32_t flags, void *cache, operation *);
    int (*create_floats)(size_t k, size_t n, size_t a_row, size_t out_row, const void *b, const float *bias, float min,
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
    enum { AVXVNNI_FLAG = 23, AVX512F_FLAG = 29, AVX512BF16_FLAG = 42 };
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
    flags[AVX512BF16_FLAG] &= (isas & TW_ISA_AVX512BF16) != 0;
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
    const char *name = x->type == TW_S8     ? "fully_connected_nc_qs8_qc8w"
                       : x->type == TW_BF16 ? "fully_connected_nc_bf16_f32"
                                            : "fully_connected_nc_f32";
    bind_stage("create", name, x->type == TW_S8 ? (void *)&xnn.create_s8 : (void *)&xnn.create_floats);
    int (*reshape)(operation, size_t m, void *pool);
    bind_stage("reshape", name, &reshape);
    const int status =
        x->type == TW_S8
            ? xnn.create_s8(k, n, k, n, (int8_t)x->qa.zero_point, x->qa.scale, x->b_scales, x->b, x->bias,
                            (int8_t)x->qout.zero_point, x->qout.scale, INT8_MIN, INT8_MAX, 0, NULL, &current)
            : xnn.create_floats(k, n, k, n, x->b, NULL, -INFINITY, INFINITY, 0, NULL, &current);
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

static int datatype_of(uint32_t type)
{
    return type == TW_S8 ? XNN_QINT8 : XNN_QUINT8;
}

static bool prepare_binary(const bench_problem *x, int op, size_t count, quantisation a, quantisation b,
                           quantisation out)
{
    return x->element == 1 && xnn.create_binary(op, datatype_of(x->type), &a, &b, &out, 0, &current) == 0 &&
           xnn.reshape_binary(current, 1, &count, 1, &count, NULL) == 0 &&
           xnn.setup_binary(current, x->a, x->b, x->out) == 0;
}

static quantisation of_tensor(const tw_tensor *x)
{
    return (quantisation){x->zero_point, x->scale != 0 ? x->scale : 1};
}

static bool set_up_with_workspace(const char *operator_name, const bench_problem *x, size_t size)
{
    static void *workspace;
    int (*setup)(operation, void *workspace, const void *a, void *out);
    bind_stage("setup", operator_name, &setup);
    free(workspace);
    workspace = aligned_alloc(64, (size + 128) / 64 * 64);
    return setup(current, workspace, x->a, x->out) == 0;
}

/* The padding clockwise from the top, the filter, the stride, the dilation, the groups, and four counts of channels. */
#define WINDOW_PARAMETERS                                                                                         \
    uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, \
        size_t, size_t, size_t, size_t

static bool prepare_convolution(const bench_problem *x)
{
    const tw_conv2d_desc *d = &x->layer.conv2d;
    const char *name = x->type == TW_S8 ? "convolution2d_nhwc_qs8_qc8w" : "convolution2d_nhwc_f32";
    const size_t inputs = d->a.shape[3], groups = d->flags & TW_DEPTHWISE ? inputs : 1;
    const uint32_t flags = d->flags & TW_DEPTHWISE ? XNN_DEPTHWISE : 0;
    union {
        int (*s8)(WINDOW_PARAMETERS, int8_t a_zero, float a_scale, const float *b_scales, const void *b,
                  const void *bias, int8_t out_zero, float out_scale, int8_t min, int8_t max, uint32_t flags,
                  void *cache, operation *);
        int (*f32)(WINDOW_PARAMETERS, const void *b, const void *bias, float min, float max, uint32_t flags,
                   void *cache, operation *);
    } create;
    int (*reshape)(operation, size_t images, size_t height, size_t width, size_t * workspace, size_t *, size_t *,
                   void *pool);
    bind_stage("create", name, &create);
    bind_stage("reshape", name, &reshape);
#define WINDOW                                                                                                       \
    (uint32_t) bench_padding(d, 0, false), (uint32_t)bench_padding(d, 1, true), (uint32_t)bench_padding(d, 0, true), \
        (uint32_t)bench_padding(d, 1, false), (uint32_t)d->b.shape[1], (uint32_t)d->b.shape[2],                      \
        (uint32_t)d->stride[0], (uint32_t)d->stride[1], 1, 1, (uint32_t)groups, inputs / groups, x->cols / groups,   \
        inputs, x->cols
    const int status = x->type == TW_S8 ? create.s8(WINDOW, (int8_t)x->qa.zero_point, x->qa.scale, x->b_scales, x->b,
                                                    x->bias, (int8_t)x->qout.zero_point, x->qout.scale, INT8_MIN,
                                                    INT8_MAX, flags, NULL, &current)
                                        : create.f32(WINDOW, x->b, x->bias, -INFINITY, INFINITY, flags, NULL, &current);
    size_t workspace = 0, height, width;
    return status == 0 && reshape(current, 1, d->a.shape[1], d->a.shape[2], &workspace, &height, &width, NULL) == 0 &&
           set_up_with_workspace(name, x, workspace);
}

/* XNNPACK has no average pool of bytes, and each of the suite's covers its whole image. */
static bool prepare_mean(const bench_problem *x)
{
    const tw_tensor *a = &x->layer.reduce.a;
    const quantisation in = of_tensor(a), out = of_tensor(&x->layer.reduce.out);
    const size_t shape[] = {a->shape[1] * (a->rank == 4 ? a->shape[2] : 1), a->shape[a->rank - 1]};
    int (*create)(int op, int type, const quantisation *a, const quantisation *out, uint32_t flags, operation *);
    int (*reshape)(operation, size_t count, const int64_t *axes, size_t rank, const size_t *shape, size_t *workspace,
                   void *pool);
    size_t workspace = 0;
    bind_stage("create", "reduce_nd", &create);
    bind_stage("reshape", "reduce_nd", &reshape);
    return create(XNN_MEAN, XNN_QINT8, &in, &out, 0, &current) == 0 &&
           reshape(current, 1, &(int64_t){0}, 2, shape, &workspace, NULL) == 0 &&
           set_up_with_workspace("reduce_nd", x, workspace);
}

static bool prepare_conversion(const bench_problem *x)
{
    const tw_convert_desc *d = &x->layer.convert;
    const quantisation in = of_tensor(&d->a), out = of_tensor(&d->out);
    const size_t count = d->a.shape[1] * d->a.shape[2];
    int (*create)(int op, int a_type, int out_type, const void *parameters, const void *table, const quantisation *a,
                  const quantisation *out, uint32_t flags, operation *);
    int (*reshape)(operation, size_t rows, size_t cols, size_t a_row, size_t out_row, void *pool);
    bind_stage("create", "unary_elementwise_nc", &create);
    bind_stage("reshape", "unary_elementwise_nc", &reshape);
    return create(XNN_CONVERT, datatype_of(d->a.type), datatype_of(d->out.type), NULL, NULL, &in, &out, 0, &current) ==
               0 &&
           reshape(current, 1, count, count, count, NULL) == 0 && set_up("unary_elementwise_nc", x);
}

static bool prepare_network_layer(const bench_problem *x)
{
    const tw_qadd_desc *sum = &x->layer.qadd;
    if (bench_is_layer_of(x, "qadd"))
        return prepare_binary(x, XNN_ADD, sum->a.shape[1] * sum->a.shape[2], of_tensor(&sum->a), of_tensor(&sum->b),
                              of_tensor(&sum->out));
    return bench_is_layer_of(x, "conv2d")    ? prepare_convolution(x)
           : bench_is_layer_of(x, "convert") ? prepare_conversion(x)
                                             : !bench_is_layer_of(x, "softmax") && prepare_mean(x);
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
    case BENCH_MATMUL:
        return (bench_is_s8_layer(x) || bench_is_bf16_layer(x) || (bench_is_sgemm(x) && bench_is_layer(x))) &&
               prepare_layer(x);
    case BENCH_TRANSPOSE: return prepare_transpose(x);
    case BENCH_MUL: return prepare_binary(x, XNN_MULTIPLY, x->rows * x->cols, one, one, divisor);
    case BENCH_QMUL:
        return prepare_binary(x, XNN_MULTIPLY, x->rows * x->cols, quantisation_of(x->qa), quantisation_of(x->qb),
                              quantisation_of(x->qout));
    case BENCH_LAYER: return prepare_network_layer(x);
    default: return false;
    }
}

static void run(const bench_problem *x)
{
    (void)x;
    xnn.run(current, NULL);
}

/* Two operators: one quantises each row with its own scale and zero point, and the other multiplies. */
typedef struct dynamic_layer {
    operation convert, multiply;
    char *buffer; /* the rows' quantisation, the bytes, and the workspace */
} dynamic_layer;

static dynamic_layer as_s8, as_u8;

static bool prepare_dynamic(const bench_problem *x, const char *type, dynamic_layer *layer)
{
    enum { SPARE = 256 };
    const size_t m = x->rows, n = x->cols, k = x->depth, bytes_at = (m + SPARE) / 8 * 8 * sizeof(quantisation);
    const size_t workspace_at = bytes_at + (m * k + SPARE) / 64 * 64;
    char convert[32], multiply[48];
    snprintf(convert, sizeof convert, "convert_nc_f32_%s", type);
    snprintf(multiply, sizeof multiply, "fully_connected_nc_%s_f32_qc8w", type);
    int (*create_convert)(uint32_t flags, operation *);
    int (*reshape_convert)(operation, size_t m, size_t k, size_t a_row, size_t out_row, void *pool);
    int (*setup_convert)(operation, const void *a, void *out, float *row_sums, void *rows);
    int (*create)(size_t k, size_t n, size_t a_row, size_t out_row, const float *b_scales, const void *b,
                  const void *bias, float min, float max, uint32_t flags, void *cache, operation *);
    int (*reshape)(operation, size_t m, size_t * workspace, void *pool);
    int (*setup)(operation, const void *a, void *out, void *workspace, const void *rows);
    bind_stage("create", convert, &create_convert);
    bind_stage("reshape", convert, &reshape_convert);
    bind_stage("setup", convert, &setup_convert);
    bind_stage("create", multiply, &create);
    bind_stage("reshape", multiply, &reshape);
    bind_stage("setup", multiply, &setup);

    xnn.destroy(layer->convert);
    xnn.destroy(layer->multiply);
    free(layer->buffer);
    *layer = (dynamic_layer){0};
    size_t workspace = 0;
    if (create_convert(0, &layer->convert) != 0 || reshape_convert(layer->convert, m, k, k, k, NULL) != 0 ||
        create(k, n, k, n, x->b_scales, x->b, x->bias, -INFINITY, INFINITY, 0, NULL, &layer->multiply) != 0 ||
        reshape(layer->multiply, m, &workspace, NULL) != 0)
        return false;
    char *buffer = layer->buffer = aligned_alloc(64, workspace_at + (workspace + SPARE) / 64 * 64);
    return setup_convert(layer->convert, x->a, buffer + bytes_at, NULL, buffer) == 0 &&
           setup(layer->multiply, buffer + bytes_at, x->out, buffer + workspace_at, buffer) == 0;
}

#define DEFINE_DYNAMIC(layer, type)                                 \
    static bool prepare_##layer(const bench_problem *x)             \
    {                                                               \
        return x->is_dynamic && prepare_dynamic(x, type, &(layer)); \
    }                                                               \
    static void run_##layer(const bench_problem *x)                 \
    {                                                               \
        (void)x;                                                    \
        xnn.run((layer).convert, NULL);                             \
        xnn.run((layer).multiply, NULL);                            \
    }

DEFINE_DYNAMIC(as_s8, "qd8")
DEFINE_DYNAMIC(as_u8, "qdu8")

const bench_peer bench_plugin = {open_xnnpack,
                                 {{prepare, run}, {prepare_as_s8, run_as_s8}, {prepare_as_u8, run_as_u8}}};
