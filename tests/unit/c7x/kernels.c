/* The estimates against what the kernels issue, and the layouts that no stream can take. */
#define _DEFAULT_SOURCE
#include "../../tools/support/element.h"
#include "c7x_unit.h"
#include "config.h"
#include "cost/estimate.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Runs the plan on zeros, with shifts of 9, and returns its estimate. */
static tw_cycles count_run(const tw_plan *plan)
{
    static int64_t a[1 << 17], b[1 << 17], c[1 << 17], out[1 << 17];
    static int32_t zeros[1024], nines[1024];
    const tw_plan_head *head = tw_sealed_plan(plan);
    const tw_operands all = {.a = a, .b = b, .c = c, .bias = zeros, .multipliers = zeros, .shifts = nines};
    tw_operands operands = {.out = out};
    tw_cycles cycles;
    for (size_t i = 0; i < COUNT(nines); i++)
        nines[i] = 9;
    for (const tw_footprint *input = head->inputs; input < head->inputs + head->input_count; input++)
        if (!input->absent && input->field != TW_FIELD(out))
            memcpy((char *)&operands + input->field, (const char *)&all + input->field, sizeof(void *));
    tw_c7x_issued = (tw_c7x_counts){0};
    ASSERT_OK(run_planned(plan, operands, &error));
    ASSERT_OK(tw_estimate(plan, TW_MMALIB_CORE, &cycles, &error));
    return cycles;
}

/* Starting and stopping the unit takes 61 cycles in TI's model. */
static uint64_t unit_cycles(void)
{
    return tw_c7x_issued.mma_steps + 61 * tw_c7x_issued.mma_opens;
}

static tw_matmul_desc shifted_matmul(tw_type type, size_t m, size_t n, size_t k)
{
    return (tw_matmul_desc){.size = sizeof(tw_matmul_desc),
                            .a = tw_matrix(type, m, k),
                            .b = tw_matrix(type, k, n),
                            .out = tw_matrix(type, m, n),
                            .rounding = TW_ROUND_SHIFT,
                            .shift = 3};
}

static tw_cycles count_matmul(tw_matmul_desc desc)
{
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    return count_run(&plan);
}

START_TEST(a_large_matmul_keeps_the_unit_busy)
{
    count_matmul(shifted_matmul(TW_S8, 256, 256, 256));
    ck_assert_uint_eq(tw_c7x_issued.mma_operations, UINT64_C(256) * (256 / V) * (256 / V));
    ck_assert_uint_ge(100 * tw_c7x_issued.mma_operations, 90 * unit_cycles());
}

START_TEST(arch_is_the_steps_of_a_matmul_within_the_unit)
{
    static const tw_type types[] = {TW_S8, TW_U8, TW_S16, TW_S32};
    for (size_t round = 0; round < 200; round++) {
        const size_t m = 1 + random_below(150), n = 2 + random_below(150), k = 2 + random_below(150);
        tw_matmul_desc desc = shifted_matmul(PICK(types), m, n, k);
        if (one_in(2))
            desc.flags = TW_TRANSPOSE_B, desc.b = tw_matrix(desc.a.type, n, k);
        if (one_in(2) && desc.a.type != TW_U8)
            desc.c = desc.out;
        const uint64_t arch = count_matmul(desc).arch;
        ck_assert_uint_eq(arch, unit_cycles());
    }
}

/* An estimate may be higher, because each iteration of a loop takes whole cycles, and loops do not overlap. */
static void assert_confirmed(const char *what, uint64_t arch, unsigned percent_more)
{
    const double counted = tw_c7x_issued.cycles + 61 * (double)tw_c7x_issued.mma_opens;
    ck_assert_msg((double)arch >= 0.98 * counted && (double)arch <= counted * (100 + percent_more) / 100 + 40,
                  "%s: arch is %zu, and the emulator counts %.0f", what, (size_t)arch, counted);
}

static tw_matmul_desc layer_of(size_t m, size_t n, size_t k, uint32_t rounding)
{
    tw_matmul_desc desc = shifted_matmul(TW_S8, m, n, k);
    desc.rounding = rounding, desc.shift = 0, desc.out.zero_point = -3;
    desc.bias = desc.shifts = tw_vector(TW_S32, n);
    desc.multipliers = rounding != TW_ROUND_SHIFT ? desc.shifts : desc.multipliers;
    return desc;
}

static tw_matmul_desc biased_matmul(tw_type type, size_t m, size_t n, size_t k, bool has_limits)
{
    tw_matmul_desc desc = shifted_matmul(type, m, n, k);
    desc.bias = tw_vector(TW_S32, n);
    if (has_limits)
        desc.flags = TW_MIN | TW_MAX, desc.min = -9, desc.max = 99;
    return desc;
}

static tw_matmul_desc with_a_transposed(tw_matmul_desc desc)
{
    desc.flags |= TW_TRANSPOSE_A;
    desc.a = tw_matrix(desc.a.type, desc.a.shape[1], desc.a.shape[0]);
    return desc;
}

START_TEST(the_emulator_confirms_each_way_to_finish_a_matmul)
{
    static const uint32_t roundings[] = {TW_ROUND_DOUBLE, TW_ROUND_DOUBLE_UP, TW_ROUND_SINGLE, TW_ROUND_SHIFT};
    for (size_t round = 0; round < 12; round++) {
        const size_t m = 8 * (12 + random_below(20)), n = 100 + random_below(200), k = 8 + random_below(400);
        tw_matmul_desc desc = layer_of(m, n, k, roundings[round % 4]);
        desc.a.zero_point = (int32_t)(round % 3);
        assert_confirmed("a layer", count_matmul(desc).arch, 8);
        desc.b.zero_point = 1, desc.rounding = TW_ROUND_SHIFT, desc.multipliers = (tw_tensor){0};
        ck_assert_uint_ge(count_matmul(desc).arch,
                          tw_c7x_issued.cycles); /* that loop's estimate counts all its branches */

        assert_confirmed("a transposed A", count_matmul(with_a_transposed(shifted_matmul(TW_S8, m, n, k))).arch, 1);
        desc = shifted_matmul(round % 2 ? TW_S8 : TW_S16, m, n, k);
        desc.flags = TW_MAX, desc.max = 99;
        assert_confirmed("a limit", count_matmul(desc).arch, 25);
        desc = biased_matmul(round % 2 ? TW_S8 : TW_S16, m, n, k, false);
        assert_confirmed("a bias", count_matmul(desc).arch, 5);
        desc = biased_matmul(TW_S16, m, n, k, true);
        desc.out.type = TW_S32;
        assert_confirmed("s16 to s32", count_matmul(desc).arch, 25);
    }
}

START_TEST(real_layers_stay_near_the_speed_of_the_unit)
{
    const uint64_t ideal = count_matmul(shifted_matmul(TW_S8, 256, 256, 256)).ideal;
    const uint64_t on_vector_unit = UINT64_C(256) * 256 / (V / 4);
    ck_assert_uint_le(count_matmul(layer_of(256, 256, 256, TW_ROUND_DOUBLE)).est, ideal + 5 * on_vector_unit);
    ck_assert_uint_le(count_matmul(biased_matmul(TW_S8, 256, 256, 256, true)).est, 19 * ideal / 10);
    ck_assert_uint_le(count_matmul(biased_matmul(TW_S8, 1, 256, 256, false)).est, 3 * UINT64_C(256) * (256 / V));
    ck_assert_uint_le(count_matmul(with_a_transposed(shifted_matmul(TW_S8, 256, 256, 256))).est, 2 * ideal);
    ck_assert_uint_le(count_matmul(biased_matmul(TW_S16, 256, 256, 256, false)).est, 5 * ideal);
}

/* From the edges of what the unit's digits hold, for each sign of A and layout of B, to past them. */
START_TEST(a_bias_of_any_size_is_exact)
{
    enum { N = 70, MOST = 128 * 128 * (V - 2) };
    static const int32_t biases[] = {
        0,      -1,         127,        128,         -129,  MOST - 129, MOST - 1,
        MOST,   MOST + 127, MOST + 128, -MOST + 128, -MOST, -MOST - 1,  -MOST - 128 * (V - 2),
        1 << 26};
    static const int8_t zeros[2 * N];
    int32_t bias[N] = {0};
    int8_t out[V][N];
    for (size_t at = 0; at < 4 * COUNT(biases); at++) {
        tw_matmul_desc desc = biased_matmul(TW_S8, V, N, 2, false);
        desc.a.type = at % 2 ? TW_U8 : TW_S8;
        if (at / 2 % 2)
            desc.flags = TW_TRANSPOSE_B, desc.b = tw_matrix(TW_S8, N, 2);
        bias[N - 1] = biases[at / 4];
        for (desc.shift = 0; desc.shift <= 20; desc.shift += 7) {
            RUN_OP(matmul, &desc, .a = zeros, .b = zeros, .bias = bias, .out = out);
            ck_assert_int_eq(out[1][N - 1],
                             tw_clamp(tw_shift_s64_to_nearest(bias[N - 1], (unsigned)desc.shift), INT8_MIN, INT8_MAX));
            ck_assert_int_eq(out[1][N - 2], 0);
        }
    }
}

START_TEST(arch_is_the_steps_of_a_transpose)
{
    static const tw_type types[] = {TW_U8, TW_S16, TW_F32};
    for (size_t round = 0; round < 100; round++) {
        const tw_type type = PICK(types);
        const size_t rows = 8 + random_below(400), cols = 8 + random_below(400);
        tw_plan plan;
        ASSERT_OK(tw_transpose_init(&plan,
                                    &(tw_transpose_desc){.size = sizeof(tw_transpose_desc),
                                                         .a = tw_matrix(type, rows, cols),
                                                         .out = tw_matrix(type, cols, rows)},
                                    &error));
        const uint64_t arch = count_run(&plan).arch;
        ck_assert_uint_eq(arch, unit_cycles());
    }
}

/* The busiest port must give the loop's whole cycles for each vector that it stores. */
static void assert_agrees_with_ports(const tw_plan *plan)
{
    const uint64_t arch = count_run(plan).arch, stores = tw_c7x_issued.stores;
    const uint64_t each = (uint64_t)(tw_c7x_issued.cycles / (double)stores + 0.7);
    ck_assert_msg(stores >= 128 && (double)arch + 16 >= tw_c7x_issued.cycles && arch <= each * stores + 40,
                  "%s: arch is %zu, for %zu stores in %.0f cycles", tw_kernel_name(plan), (size_t)arch, (size_t)stores,
                  tw_c7x_issued.cycles);
}

START_TEST(arch_follows_the_vector_loops)
{
    static const tw_type types[] = {TW_U8, TW_S8, TW_S16, TW_S32, TW_F32, TW_F64};
    for (const tw_type *type = types; type < types + COUNT(types); type++) {
        const size_t lanes = V / size_of(*type), width = 16 / size_of(*type);
        const tw_tensor x = tw_matrix(*type, 64, 8 * lanes);
        tw_tensor q = x;
        tw_plan plan;
        q.scale = 1;
        for (int scales = 0; scales < 2; scales++) {
            if (tw_add_init(&plan, &(tw_add_desc){sizeof(tw_add_desc), NULL, 0, TW_BETA, x, x, 1 + scales}, NULL) ==
                TW_OK)
                assert_agrees_with_ports(&plan);
            if (tw_mul_init(
                    &plan,
                    &(tw_mul_desc){sizeof(tw_mul_desc), NULL, 0, is_float(*type) ? 0 : TW_WRAP, x, x, x, 0, scales, 0},
                    NULL) == TW_OK)
                assert_agrees_with_ports(&plan);
        }
        if (tw_qmul_init(&plan, &(tw_qmul_desc){.size = sizeof(tw_qmul_desc), .a = q, .b = q, .out = q}, NULL) == TW_OK)
            assert_agrees_with_ports(&plan);
        ASSERT_OK(tw_interleave_init(
            &plan,
            &(tw_interleave_desc){.size = sizeof(tw_interleave_desc), .a = x, .out = tw_matrix(*type, 16, 32 * lanes)},
            &error));
        assert_agrees_with_ports(&plan);
        ASSERT_OK(tw_transpose1xw_init(&plan,
                                       &(tw_transpose1xw_desc){.size = sizeof(tw_transpose1xw_desc),
                                                               .a = x,
                                                               .out = tw_matrix(*type, 8 * lanes / width, 64 * width)},
                                       &error));
        assert_agrees_with_ports(&plan);
    }
    const tw_tensor square = tw_matrix(TW_F64, 64, 64);
    tw_plan plan;
    ASSERT_OK(tw_transpose_init(
        &plan, &(tw_transpose_desc){.size = sizeof(tw_transpose_desc), .a = square, .out = square}, &error));
    assert_agrees_with_ports(&plan);
}

START_TEST(arch_follows_a_matmul_of_floats)
{
    /* One for each strategy for an unpacked B. The dots are long, since to total their lanes takes cycles but no
     * port. */
    static const size_t shapes[][3] = {{64, 128, 256}, {7, 128, 512}, {14, 1, 8192}, {1, 2048, 62}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const uint64_t arch = count_matmul(matmul_of(shapes[i][0], shapes[i][1], shapes[i][2], 0)).arch;
        ck_assert_uint_ge(arch, tw_c7x_issued.cycles * 0.9);
        ck_assert_uint_le(arch, tw_c7x_issued.cycles * 1.15);
    }
}

START_TEST(rows_too_far_apart_for_a_stream_are_right)
{
    enum { SIDE = 9 };
    const ptrdiff_t far = (ptrdiff_t)5 << 30;
    int8_t *sparse = mmap(NULL, SIDE * far, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int8_t identity[SIDE][SIDE] = {0}, dense[SIDE][SIDE], out[SIDE][SIDE];
    ck_assert_ptr_ne(sparse, MAP_FAILED);
    for (int i = 0; i < SIDE * SIDE; i++) {
        dense[i / SIDE][i % SIDE] = sparse[i / SIDE * far + i % SIDE] = (int8_t)i;
        identity[i / SIDE][i % SIDE] = (int8_t)(i / SIDE == i % SIDE ? 8 : 0);
    }
    const tw_tensor near = tw_matrix(TW_S8, SIDE, SIDE), spread = {TW_S8, 2, {SIDE, SIDE}, {far, 1}, 0, 0, 0, {0}};
    tw_matmul_desc desc = shifted_matmul(TW_S8, SIDE, SIDE, SIDE);
    desc.a = spread;
    RUN_OP(matmul, &desc, .a = sparse, .b = identity, .out = memset(out, 0, sizeof out));
    ck_assert_mem_eq(out, dense, sizeof out);
    desc.a = near, desc.b = spread;
    RUN_OP(matmul, &desc, .a = identity, .b = sparse, .out = memset(out, 0, sizeof out));
    ck_assert_mem_eq(out, dense, sizeof out);

    const tw_transpose_desc from = {.size = sizeof from, .a = spread, .out = near},
                            to = {.size = sizeof to, .a = near, .out = spread};
    RUN_OP(transpose, &from, .a = sparse, .out = out);
    ck_assert_int_eq(out[1][8], dense[8][1]);
    RUN_OP(transpose, &to, .a = dense, .out = sparse);
    ck_assert_int_eq(sparse[8 * far + 1], dense[1][8]);
    desc.b = near, desc.out = spread;
    RUN_OP(matmul, &desc, .a = identity, .b = dense, .out = sparse);
    ck_assert_mem_eq(sparse + 8 * far, dense[8], SIDE);
    munmap(sparse, SIDE * far);
}

START_TEST(no_stream_reads_what_is_written)
{
    const tw_tensor x = tw_matrix(TW_F32, 32, 32);
    const tw_mul_desc mul = {.size = sizeof mul, .a = x, .b = x, .out = x};
    float *values = filled(1024, 3);
    RUN_OP(mul, &mul, .a = values, .b = values, .out = values);
    assert_all(values, 1024, 9);

    tw_plan plan;
    ASSERT_OK(
        tw_transpose_init(&plan, &(tw_transpose_desc){.size = sizeof(tw_transpose_desc), .a = x, .out = x}, &error));
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = values, .out = values}, &error), TW_OVERLAP, "overlap");
}

void add_kernel_tests(Suite *suite)
{
    ADD_TESTS(suite, "kernels", a_large_matmul_keeps_the_unit_busy, arch_is_the_steps_of_a_matmul_within_the_unit,
              the_emulator_confirms_each_way_to_finish_a_matmul, real_layers_stay_near_the_speed_of_the_unit,
              a_bias_of_any_size_is_exact, arch_is_the_steps_of_a_transpose, arch_follows_the_vector_loops,
              arch_follows_a_matmul_of_floats, rows_too_far_apart_for_a_stream_are_right,
              no_stream_reads_what_is_written);
}
