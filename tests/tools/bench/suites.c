#include "bench.h"

#define MATMUL(element, m, n, k) .op = BENCH_MATMUL, .type = (element), .rows = (m), .cols = (n), .depth = (k)

#define LAYER(m, n, k, trained)                                                                                \
    {                                                                                                          \
        MATMUL(TW_S8, m, n, k), .batch = 1, .transposed_b = true, .packed_b = true, .looks_trained = (trained) \
    }

/* Convolutions as matmuls, transformer layers, fully connected layers at small batches, and squares. */
#define F32(m, n, k, ...)                                \
    {                                                    \
        MATMUL(TW_F32, m, n, k), .batch = 1, __VA_ARGS__ \
    }
#define F32_SHAPES(...)                                                                                       \
    F32(12544, 64, 32, __VA_ARGS__), F32(3136, 128, 128, __VA_ARGS__), F32(196, 512, 512, __VA_ARGS__),       \
        F32(49, 1024, 1024, __VA_ARGS__), F32(3136, 64, 576, __VA_ARGS__), F32(784, 128, 1152, __VA_ARGS__),  \
        F32(128, 768, 768, __VA_ARGS__), F32(128, 3072, 768, __VA_ARGS__), F32(1, 1000, 1024, __VA_ARGS__),   \
        F32(4, 4096, 1024, __VA_ARGS__), F32(256, 256, 256, __VA_ARGS__), F32(1024, 1024, 1024, __VA_ARGS__), \
        F32(2048, 2048, 2048, __VA_ARGS__)
#define ATTENTION MATMUL(TW_F32, 128, 128, 64), .batch = 12, .transposed_b = true

static const bench_problem f32[] = {F32_SHAPES(.packed_b = false), {ATTENTION}, {0}};
static const bench_problem packed[] = {F32_SHAPES(.packed_b = true, .transposed_b = true), {0}};
static const bench_problem cblas[] = {F32_SHAPES(.through_cblas = true), {ATTENTION, .through_cblas = true}, {0}};
static const bench_problem threads[] = {
    F32(1024, 1024, 1024, .on_two_threads = true),
    F32(2048, 2048, 2048, .on_two_threads = true),
    F32(3072, 3072, 3072, .on_two_threads = true),
    {0},
};

/* The distinct layers of MLPerf Tiny's anomaly detector. */
#define AD01(m, trained)                                                                                            \
    LAYER(m, 128, 640, trained), LAYER(m, 128, 128, trained), LAYER(m, 8, 128, trained), LAYER(m, 128, 8, trained), \
        LAYER(m, 640, 128, trained)
#define LAYERS(trained)                                                                           \
    LAYER(3136, 128, 128, trained), LAYER(196, 512, 512, trained), LAYER(3136, 64, 576, trained), \
        LAYER(128, 768, 768, trained), AD01(32, trained), LAYER(1, 1000, 1024, trained), AD01(1, trained)

static const bench_problem int8[] = {LAYERS(false), {0}}, trained[] = {LAYERS(true), {0}};

#define HALVES(m, n, k)                                                                                \
    {                                                                                                  \
        MATMUL(TW_F16, m, n, k), .batch = 1, .transposed_b = true, .packed_b = true, .keeps_acc = true \
    }

static const bench_problem f16[] = {
    HALVES(196, 512, 512), HALVES(128, 768, 768), HALVES(1, 1000, 1024), HALVES(1, 4096, 4096), {0},
};

#define IMAGE(name, element, r, c) .op = BENCH_##name, .type = (element), .rows = (r), .cols = (c), .batch = 1

#define TRANSPOSES(element)                                                               \
    {IMAGE(TRANSPOSE, element, 64, 64)}, {IMAGE(TRANSPOSE, element, 256, 256)},           \
        {IMAGE(TRANSPOSE, element, 1024, 1024)}, {IMAGE(TRANSPOSE, element, 1080, 1920)}, \
    {                                                                                     \
        IMAGE(TRANSPOSE, element, 4096, 4096)                                             \
    }
#define RESHAPES(element)                        \
    {IMAGE(INTERLEAVE, element, 1080, 1920)},    \
    {                                            \
        IMAGE(TRANSPOSE1XW, element, 1080, 1920) \
    }

static const bench_problem transpose[] = {
    TRANSPOSES(TW_U8), TRANSPOSES(TW_U16), TRANSPOSES(TW_F32), RESHAPES(TW_U8), RESHAPES(TW_U16), RESHAPES(TW_F32), {0},
};

#define MULS(r, c)                                                                                      \
    {IMAGE(MUL, TW_U8, r, c), .rounding = TW_ROUND_DIV255}, {IMAGE(MUL, TW_U8, r, c)},                  \
        {IMAGE(MUL, TW_S16, r, c), .rounding = TW_ROUND_SHIFT, .shift = 8}, {IMAGE(QMUL, TW_S8, r, c)}, \
    {                                                                                                   \
        IMAGE(QMUL, TW_U8, r, c)                                                                        \
    }

/* In L1, and then a 1080p plane. */
static const bench_problem elementwise[] = {
    MULS(64, 64), {IMAGE(ADD, TW_F32, 32, 64)}, MULS(1080, 1920), {IMAGE(ADD, TW_F32, 1080, 1920)}, {0},
};

#define PLAIN(element, m, n, k)              \
    {                                        \
        MATMUL(element, m, n, k), .batch = 1 \
    }
#define LAYOUT_OPS(element)                                                            \
    {IMAGE(TRANSPOSE, element, 8192, 8192)}, {IMAGE(INTERLEAVE, element, 8192, 8192)}, \
    {                                                                                  \
        IMAGE(TRANSPOSE1XW, element, 8192, 8192)                                       \
    }

static const bench_problem gpu[] = {
    PLAIN(TW_F32, 512, 512, 512),
    PLAIN(TW_F32, 1024, 1024, 1024),
    PLAIN(TW_F32, 4096, 4096, 4096),
    PLAIN(TW_F32, 8192, 8192, 8192),
    PLAIN(TW_F32, 128, 3072, 768),
    PLAIN(TW_F32, 3136, 64, 576),
    LAYOUT_OPS(TW_U8),
    LAYOUT_OPS(TW_U16),
    LAYOUT_OPS(TW_F32),
    MULS(8192, 8192),
    {IMAGE(ADD, TW_F32, 8192, 8192)},
    {0},
};

#define TENSOR(m, n, k)                                                                  \
    PLAIN(TW_F16, m, n, k), {MATMUL(TW_F16, m, n, k), .batch = 1, .transposed_b = true}, \
        {MATMUL(TW_S8, m, n, k), .batch = 1, .transposed_b = true, .keeps_acc = true}, LAYER(m, n, k, false)

static const bench_problem tensor[] = {
    TENSOR(4096, 4096, 4096), TENSOR(1024, 1024, 1024), TENSOR(128, 3072, 768), TENSOR(3136, 64, 576), {0},
};

const bench_suite bench_suites[] = {{"f32", f32, false},
                                    {"packed", packed, false},
                                    {"cblas", cblas, false},
                                    {"threads", threads, false},
                                    {"tiny", NULL, false},
                                    {"int8", int8, false},
                                    {"trained", trained, false},
                                    {"f16", f16, false},
                                    {"transpose", transpose, false},
                                    {"pointwise", elementwise, false},
                                    {"gpu", gpu, true},
                                    {"tensor", tensor, true},
                                    {0}};

static bench_problem problem_of(const test_problem *fixed)
{
    tw_any_desc desc;
    fixed->describe(&desc, 0);
    const size_t *a = desc.matmul.a.shape, *b = desc.matmul.b.shape;
    return (bench_problem){MATMUL(fixed->out_type, a[1], b[2], a[2]), .batch = 1, .is_fixed = true};
}

const bench_problem *problems_of(const bench_suite *suite)
{
    static bench_problem tiny[64];
    for (size_t i = 0; i + 1 < COUNT(tiny) && tiny_problems[i].name != NULL; i++)
        tiny[i] = problem_of(&tiny_problems[i]);
    return suite->problems != NULL ? suite->problems : tiny;
}

const tw_fixed_kernel *tiny_kernel(const bench_problem *problem, uint32_t isa)
{
    for (const test_problem *fixed = tiny_problems; fixed->name != NULL; fixed++) {
        const bench_problem x = problem_of(fixed);
        for (const tw_fixed_kernel *kernel = fixed->kernels; kernel->function != NULL; kernel++)
            if (kernel->kernel.isa == isa && x.type == problem->type && x.rows == problem->rows &&
                x.cols == problem->cols && x.depth == problem->depth)
                return kernel;
    }
    return NULL;
}
