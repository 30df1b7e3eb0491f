/* The estimates against what the kernels issue, and the layouts that no stream can take. */
#define _DEFAULT_SOURCE
#include "../../tools/support/element.h"
#include "c7x_unit.h"
#include "config.h"
#include "cost/estimate.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Runs the plan on zeros, and returns its estimate. */
static tw_cycles count_run(const tw_plan *plan)
{
    static int64_t a[1 << 17], b[1 << 17], c[1 << 17], out[1 << 17];
    tw_cycles cycles;
    tw_c7x_issued = (tw_c7x_counts){0};
    if (run_planned(plan, (tw_operands){.a = a, .b = b, .out = out}, NULL) != TW_OK)
        ASSERT_OK(run_planned(plan, (tw_operands){.a = a, .b = b, .c = c, .out = out}, &error));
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

/* The emulator does not count the stage's operators, which take one to four cycles for a vector of accumulators. */
START_TEST(arch_is_the_steps_of_accumulating_and_then_the_stage)
{
    static const tw_type types[] = {TW_S8, TW_S16, TW_S32};
    for (size_t round = 0; round < 100; round++) {
        const size_t m = 1 + random_below(150), n = 1 + random_below(300), k = 1 + random_below(150);
        tw_matmul_desc desc = shifted_matmul(PICK(types), m, n, k);
        desc.flags = TW_MAX, desc.max = 100;
        if (desc.a.type == TW_S8)
            desc = (tw_matmul_desc){.size = sizeof desc, .a = desc.a, .b = desc.b, .out = tw_matrix(TW_S32, m, n)},
            desc.a.zero_point = one_in(2), desc.b.zero_point = one_in(2);
        const uint64_t arch = count_matmul(desc).arch, vectors = desc.a.type == TW_S8 ? m * tw_divide_up(n, V / 4) : 0;
        ck_assert_uint_ge(arch, unit_cycles() + vectors);
        ck_assert_uint_le(arch, unit_cycles() + 4 * vectors);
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

static uint64_t busiest_memory_port(void)
{
    return tw_max(tw_max(tw_c7x_issued.loads, tw_c7x_issued.stores), tw_c7x_issued.stream_reads / 2);
}

/* The emulator sees a vector loop's memory ports, but not its operators. Where memory sets the pace they must agree, up
 * to the start of each loop; and elsewhere, arch must be a whole number of cycles for each vector that was stored. */
static void assert_agrees_with_ports(const tw_plan *plan, bool memory_sets_the_pace)
{
    const uint64_t arch = count_run(plan).arch, ports = busiest_memory_port(), stores = tw_c7x_issued.stores;
    ck_assert_msg(stores >= 128 && arch + 16 >= ports &&
                      (memory_sets_the_pace ? arch <= ports + 40 : arch % stores <= 40),
                  "%s: arch is %zu, for %zu stores and %zu on the busiest port", tw_kernel_name(plan), (size_t)arch,
                  (size_t)stores, (size_t)ports);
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
                assert_agrees_with_ports(&plan, !scales || is_float(*type));
            if (tw_mul_init(
                    &plan,
                    &(tw_mul_desc){sizeof(tw_mul_desc), NULL, 0, is_float(*type) ? 0 : TW_WRAP, x, x, x, 0, scales, 0},
                    NULL) == TW_OK)
                assert_agrees_with_ports(&plan, !scales);
        }
        if (tw_qmul_init(&plan, &(tw_qmul_desc){.size = sizeof(tw_qmul_desc), .a = q, .b = q, .out = q}, NULL) == TW_OK)
            assert_agrees_with_ports(&plan, false);
        ASSERT_OK(tw_interleave_init(
            &plan,
            &(tw_interleave_desc){.size = sizeof(tw_interleave_desc), .a = x, .out = tw_matrix(*type, 16, 32 * lanes)},
            &error));
        assert_agrees_with_ports(&plan, false);
        ASSERT_OK(tw_transpose1xw_init(&plan,
                                       &(tw_transpose1xw_desc){.size = sizeof(tw_transpose1xw_desc),
                                                               .a = x,
                                                               .out = tw_matrix(*type, 8 * lanes / width, 64 * width)},
                                       &error));
        assert_agrees_with_ports(&plan, true);
    }
    const tw_tensor square = tw_matrix(TW_F64, 64, 64);
    tw_plan plan;
    ASSERT_OK(tw_transpose_init(
        &plan, &(tw_transpose_desc){.size = sizeof(tw_transpose_desc), .a = square, .out = square}, &error));
    assert_agrees_with_ports(&plan, true);
}

/* A microkernel for floats loads B's vectors and duplicates A's elements, and its multipliers are as busy as its
 * loads. */
START_TEST(arch_follows_a_matmul_of_floats)
{
    /* One for each strategy for an unpacked B. The dots are long, since to total their lanes takes cycles but no
     * port. */
    static const size_t shapes[][3] = {{64, 128, 256}, {7, 128, 512}, {14, 1, 8192}, {1, 2048, 62}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const uint64_t arch = count_matmul(matmul_of(shapes[i][0], shapes[i][1], shapes[i][2], 0)).arch;
        ck_assert_uint_ge(arch, busiest_memory_port() * 90 / 100);
        ck_assert_uint_le(arch, busiest_memory_port() * 115 / 100);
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
              arch_is_the_steps_of_accumulating_and_then_the_stage, arch_is_the_steps_of_a_transpose,
              arch_follows_the_vector_loops, arch_follows_a_matmul_of_floats, rows_too_far_apart_for_a_stream_are_right,
              no_stream_reads_what_is_written);
}
