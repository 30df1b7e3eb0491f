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

#define HALVES(type, m, n, k)                                                                        \
    {                                                                                                \
        MATMUL(type, m, n, k), .batch = 1, .transposed_b = true, .packed_b = true, .keeps_acc = true \
    }

static const bench_problem f16[] = {
    HALVES(TW_F16, 196, 512, 512),
    HALVES(TW_F16, 128, 768, 768),
    HALVES(TW_F16, 1, 1000, 1024),
    HALVES(TW_F16, 1, 4096, 4096),
    {0},
};

/* The last has more weights than any cache holds. */
static const bench_problem bf16[] = {
    HALVES(TW_BF16, 196, 512, 512),    HALVES(TW_BF16, 128, 768, 768),
    HALVES(TW_BF16, 128, 3072, 768),   HALVES(TW_BF16, 128, 768, 3072),
    HALVES(TW_BF16, 1024, 1024, 1024), HALVES(TW_BF16, 16, 2048, 2048),
    HALVES(TW_BF16, 1, 1000, 1024),    HALVES(TW_BF16, 1, 4096, 4096),
    HALVES(TW_BF16, 1, 14336, 8192),   {0},
};

#define DYNAMIC(m, n, k)                                                                                    \
    {                                                                                                       \
        MATMUL(TW_S8, m, n, k), .batch = 1, .transposed_b = true, .packed_b = true, .is_per_channel = true, \
                                .is_dynamic = true                                                          \
    }

/* MiniLM's attention projections and its two dense layers, for so many tokens. */
#define MINILM(m) DYNAMIC(m, 384, 384), DYNAMIC(m, 1536, 384), DYNAMIC(m, 384, 1536)

static const bench_problem dynamic[] = {MINILM(16), MINILM(128), MINILM(512), {0}};

/* Shapes that show whether a gain carries over. Tune nothing on them. */
static const bench_problem untuned_bf16[] = {
    HALVES(TW_BF16, 1, 2048, 512),    HALVES(TW_BF16, 4, 3072, 1024),
    HALVES(TW_BF16, 8, 1536, 576),    HALVES(TW_BF16, 33, 250, 1030),
    HALVES(TW_BF16, 50, 576, 1536),   HALVES(TW_BF16, 77, 512, 512),
    HALVES(TW_BF16, 197, 2304, 768),  HALVES(TW_BF16, 300, 1000, 700),
    HALVES(TW_BF16, 1500, 1536, 384), {0},
};
static const bench_problem untuned_dynamic[] = {
    DYNAMIC(1, 768, 768),    DYNAMIC(1, 3072, 768),
    DYNAMIC(7, 768, 3072),   DYNAMIC(33, 576, 1536),
    DYNAMIC(50, 768, 768),   DYNAMIC(77, 512, 512),
    DYNAMIC(197, 3072, 768), DYNAMIC(197, 768, 3072),
    DYNAMIC(300, 2048, 512), {0},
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

/* The channels of an image, split into planes and merged from them: a 640 x 480 frame, and a row of 4096 pixels. */
#define BOTH_WAYS(element, pixels, channels)        \
    {IMAGE(TRANSPOSE, element, pixels, channels)},  \
    {                                               \
        IMAGE(TRANSPOSE, element, channels, pixels) \
    }
#define CHANNELS(element, channels) BOTH_WAYS(element, 307200, channels), BOTH_WAYS(element, 4096, channels)

static const bench_problem channels[] = {
    CHANNELS(TW_U8, 2),
    CHANNELS(TW_U8, 3),
    CHANNELS(TW_U8, 4),
    CHANNELS(TW_U8, 6),
    CHANNELS(TW_U8, 12),
    CHANNELS(TW_U8, 16),
    CHANNELS(TW_U16, 2),
    CHANNELS(TW_U16, 3),
    CHANNELS(TW_U16, 8),
    CHANNELS(TW_F32, 2),
    CHANNELS(TW_F32, 3),
    CHANNELS(TW_F32, 5),
    {0},
};

/* The smallest layers of MLPerf Tiny and of TensorFlow Lite Micro's examples. */
#define TINY_LAYER(n, k, relu)                                                                              \
    {                                                                                                       \
        MATMUL(TW_S8, 1, n, k), .batch = 1, .transposed_b = true, .packed_b = true, .is_per_channel = true, \
                                .has_relu = (relu), .group = "tiny int8 layers"                             \
    }
#define CUBE(side) F32(side, side, side, .through_cblas = true, .group = "cblas_sgemm")

static const bench_problem small[] = {
    TINY_LAYER(10, 64, false),
    TINY_LAYER(12, 64, false),
    TINY_LAYER(2, 256, false),
    TINY_LAYER(8, 128, true),
    TINY_LAYER(128, 8, true),
    TINY_LAYER(16, 16, true),
    CUBE(2),
    CUBE(3),
    CUBE(4),
    CUBE(6),
    CUBE(8),
    CUBE(12),
    CUBE(16),
    CUBE(23),
    CUBE(32),
    {0},
};

const bench_suite bench_suites[] = {{.name = "layers", .derive = layers_suite},
                                    {.name = "conv", .derive = conv_suite},
                                    {.name = "channels", .problems = channels},
                                    {.name = "small", .problems = small},
                                    {.name = "f32", .problems = f32},
                                    {.name = "packed", .problems = packed},
                                    {.name = "cblas", .problems = cblas},
                                    {.name = "threads", .problems = threads},
                                    {.name = "tiny", .derive = tiny_suite},
                                    {.name = "int8", .problems = int8},
                                    {.name = "trained", .problems = trained},
                                    {.name = "f16", .problems = f16},
                                    {.name = "bf16", .problems = bf16},
                                    {.name = "dynamic", .problems = dynamic},
                                    {.name = "untuned-bf16", .problems = untuned_bf16},
                                    {.name = "untuned-dynamic", .problems = untuned_dynamic},
                                    {.name = "transpose", .problems = transpose},
                                    {.name = "pointwise", .problems = elementwise},
                                    {.name = "gpu", .problems = gpu, .for_device = true},
                                    {.name = "tensor", .problems = tensor, .for_device = true},
                                    {.name = "shapes", .derive = shapes_suite, .for_device = true},
                                    {.name = "thin", .derive = thin_suite, .for_device = true},
                                    {.name = "long", .derive = long_suite, .for_device = true},
                                    {.name = "mobilenet", .derive = mobilenet_suite, .for_device = true},
                                    {0}};

const bench_problem *problems_of(const bench_suite *suite)
{
    return suite->problems != NULL ? suite->problems : suite->derive();
}
