/* What tw-bench asks of a peer library. Each peer is a plug-in in peers/, next to the program. */
#ifndef TESTS_PEER_H
#define TESTS_PEER_H

#include <stdbool.h>
#include <string.h>
#include <tilewright.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bench_op {
    BENCH_MATMUL,
    BENCH_TRANSPOSE,
    BENCH_INTERLEAVE,
    BENCH_TRANSPOSE1XW,
    BENCH_ADD,
    BENCH_MUL,
    BENCH_QMUL,
    BENCH_LAYER /* of a network, with a descriptor of its own */
} bench_op;

/* add of floats is out += BENCH_BETA * b. */
#define BENCH_BETA 0.5

typedef struct bench_quantisation {
    float scale;
    int32_t zero_point;
} bench_quantisation;

/* Operands are dense and row-major, start a cache line, and have a spare one after them for peers that read too far. */
typedef struct bench_problem {
    bench_op op;
    tw_type type;
    size_t rows, cols, depth; /* M, N and K of a matmul */
    size_t batch;
    bool transposed_b, packed_b; /* a peer may pack B ahead only if we do */
    bool is_fixed;               /* only peers that make a kernel for this shape compete */
    bool keeps_acc;     /* out is f32 for f16 and bf16; or s32 for bytes, which then have no bias or zero points */
    bool looks_trained; /* the weights are bell-shaped, where others are uniform over their type */
    bool through_cblas, on_two_threads; /* only OpenBLAS is asked for either */
    bool is_per_channel, has_relu;      /* of a quantised layer; the ReLU is a zero point at the bottom of the range */
    bool is_dynamic;                    /* a layer of s8 whose a, bias and out are f32 */
    bool on_device;
    uint32_t rounding;
    int32_t shift;
    bench_quantisation qa, qb, qout;
    size_t element; /* bytes */
    const void *a, *b;
    const int32_t *bias;   /* for a quantised layer */
    const float *b_scales; /* for each of its columns; they all equal qb.scale unless it is per channel */
    void *out;
    const struct test_problem *entry; /* whose fixed-shape kernel we run, or NULL */
    const char *group;                /* of the suite's cases, that is summarised by itself; or NULL */
    const char *layer_op;
    union {                    /* each has its a first, and then its b if it has one */
        tw_conv2d_desc conv2d; /* with the scales above, and a bias of floats for f32 */
        tw_qadd_desc qadd;
        tw_pool2d_desc pool2d;
        tw_reduce_desc reduce;
        tw_convert_desc convert;
        tw_softmax_desc softmax;
    } layer;
} bench_problem;

static inline bool bench_is_layer_of(const bench_problem *x, const char *op)
{
    return x->op == BENCH_LAYER && strcmp(x->layer_op, op) == 0;
}

/* A convolution's padding, before or after the height (d = 0) or the width (1). The suite's all have TW_SAME. */
static inline size_t bench_padding(const tw_conv2d_desc *x, size_t d, bool is_after)
{
    const size_t reach = (x->out.shape[1 + d] - 1) * x->stride[d] + x->b.shape[1 + d];
    return reach > x->a.shape[1 + d] ? (reach - x->a.shape[1 + d] + is_after) / 2 : 0;
}

/* One strategy for calling a library. Each that solves a problem is timed, and the fastest stands for the library. */
typedef struct bench_strategy {
    /* Does all that need not be timed. Returns false for a problem that it does not solve. */
    bool (*prepare)(const bench_problem *problem);
    void (*run)(const bench_problem *problem);
} bench_strategy;

enum { BENCH_MOST_STRATEGIES = 6 };

typedef struct bench_peer {
    /* Caps the library at these TW_ISA_ bits. Returns its name and version, or NULL if it cannot be used. */
    const char *(*open)(uint32_t isas);
    bench_strategy strategies[BENCH_MOST_STRATEGIES];
} bench_peer;

/* A matmul of floats with no conditions on how it is made. */
static inline bool bench_is_sgemm(const bench_problem *x)
{
    return x->op == BENCH_MATMUL && x->type == TW_F32 && !x->is_fixed && !x->through_cblas && !x->on_two_threads;
}

/* A matmul with constant weights, which have a row for each column of out. */
static inline bool bench_is_layer(const bench_problem *x)
{
    return x->op == BENCH_MATMUL && x->packed_b && x->transposed_b;
}

static inline bool bench_is_s8_layer(const bench_problem *x)
{
    return bench_is_layer(x) && x->type == TW_S8 && !x->is_dynamic;
}

static inline bool bench_is_bf16_layer(const bench_problem *x)
{
    return bench_is_layer(x) && x->type == TW_BF16 && x->keeps_acc;
}

extern TW_API const bench_peer bench_plugin;

#ifdef __cplusplus
}
#endif

#endif
