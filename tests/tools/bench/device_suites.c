/* The suites of matmuls that look for a device's cliffs. */
#include "bench.h"

static const tw_type types[] = {TW_F16, TW_S8, TW_F32};

/* Bytes go to s32 from a transposed B, which is the form that cuBLAS is fast for. */
static bench_problem product(tw_type type, size_t m, size_t n, size_t k, bool transposed_b)
{
    return (bench_problem){.op = BENCH_MATMUL,
                           .type = type,
                           .rows = m,
                           .cols = n,
                           .depth = k,
                           .batch = 1,
                           .transposed_b = transposed_b || type == TW_S8,
                           .keeps_acc = type == TW_S8,
                           .group = tw_types[type].name};
}

/* A multiple of 16 from 256 to 8192, with each octave as likely as another. */
static size_t random_side(void)
{
    const size_t least = (size_t)16 << random_below(5);
    return 16 * (least + random_below(least + 1));
}

const bench_problem *shapes_suite(void)
{
    enum { SHAPES = 30 };
    static bench_problem problems[COUNT(types) * SHAPES + 1];
    random_seed(1);
    for (size_t shape = 0; shape < SHAPES; shape++) {
        const size_t m = random_side(), n = random_side(), k = random_side();
        for (size_t type = 0; type < COUNT(types); type++)
            problems[type * SHAPES + shape] = product(types[type], m, n, k, shape % 2);
    }
    return problems;
}

/* A language model's step: a few tokens times its weights, and one query for each of 256 heads. */
const bench_problem *thin_suite(void)
{
    static const size_t tokens[] = {1, 2, 4, 8, 16, 32};
    static bench_problem problems[COUNT(types) * 2 * (COUNT(tokens) + 1) + 1];
    bench_problem *next = problems;
    for (const tw_type *type = types; type < types + COUNT(types); type++) {
        for (size_t is_transposed = *type == TW_S8; is_transposed < 2; is_transposed++) {
            for (size_t at = 0; at < COUNT(tokens); at++)
                *next++ = product(*type, tokens[at], 11008, 4096, is_transposed);
            *next = is_transposed ? product(*type, 1, 2048, 128, true) : product(*type, 1, 128, 2048, false);
            next++->batch = 256;
        }
    }
    return problems;
}

const bench_problem *long_suite(void)
{
    static const size_t shapes[][3] = {{64, 64, 65536}, {512, 512, 8192}, {128, 256, 32768}, {32, 1024, 16384}};
    static bench_problem problems[COUNT(types) * COUNT(shapes) + 1];
    for (size_t at = 0; at < COUNT(types) * COUNT(shapes); at++) {
        const size_t *shape = shapes[at % COUNT(shapes)];
        problems[at] = product(types[at / COUNT(shapes)], shape[0], shape[1], shape[2], false);
    }
    return problems;
}
