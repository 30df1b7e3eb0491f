/* MMALIB's interface, called as its users call it. */
#include "../../tools/support/element.h"
#include "unit.h"

#include <mmalib.h>

#define TRANSPOSE(step) MMALIB_LINALG_matrixTranspose_ixX_oxX_##step
#define POINTWISE(step) MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_##step
#define ACCUMULATE(step) MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_##step
#define MULTIPLY_ARGS MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs
#define MULTIPLY(step, ...) MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_##step(__VA_ARGS__)

#define ASSERT_STATUS(call, wanted, words)                                                                        \
    do {                                                                                                          \
        ck_assert_int_eq(call, wanted);                                                                           \
        ck_assert_msg(strstr(tw_mmalib_error(handle), words) != NULL, "'%s' lacks '%s'", tw_mmalib_error(handle), \
                      words);                                                                                     \
    } while (0)
#define SUCCEEDS(call) ck_assert_msg((call) == MMALIB_SUCCESS, "%s", tw_mmalib_error(handle))

static MMALIB_kernelHandle new_handle(void)
{
    return guarded_take((size_t)MULTIPLY(getHandleSize, &(MULTIPLY_ARGS){0}), GUARD_AFTER).data;
}

static MMALIB_bufParams2D_t dense(uint32_t type, uint32_t rows, uint32_t cols)
{
    return (MMALIB_bufParams2D_t){type, cols, rows, (int32_t)cols * MMALIB_sizeof(type)};
}

START_TEST(each_kernel_gives_its_worked_result_in_both_styles)
{
    const int16_t a[] = {1, 2, 99, 3, -30000}, b[] = {5, 6, 7, 8}, d[] = {2, 0, 1, 0};
    const MMALIB_bufParams2D_t padded = {MMALIB_INT16, 2, 2, 6}, x = dense(MMALIB_INT16, 2, 2);
    MMALIB_kernelHandle handle = new_handle();
    int16_t out[4];
    for (int8_t style = MMALIB_FUNCTION_NATC; style <= (int8_t)MMALIB_FUNCTION_OPTIMIZED; style++) {
        SUCCEEDS(TRANSPOSE(init_checkParams)(handle, &padded, &x, &(TRANSPOSE(InitArgs)){style}));
        SUCCEEDS(TRANSPOSE(init)(handle, &padded, &x, &(TRANSPOSE(InitArgs)){style}));
        SUCCEEDS(TRANSPOSE(exec_checkParams)(handle, a, out));
        SUCCEEDS(TRANSPOSE(exec)(handle, a, out));
        ASSERT_ELEMENTS(out, int16_t, 1, 3, 2, -30000);

        SUCCEEDS(POINTWISE(init)(handle, &padded, &x, &x, &(POINTWISE(InitArgs)){style, 1}));
        SUCCEEDS(POINTWISE(exec)(handle, a, b, out));
        ASSERT_ELEMENTS(out, int16_t, 3, 6, 11, INT16_MIN);

        SUCCEEDS(MULTIPLY(init, handle, &padded, &x, &x, &(MULTIPLY_ARGS){.funcStyle = style, .shift = 3}));
        SUCCEEDS(MULTIPLY(exec, handle, a, b, out));
        ASSERT_ELEMENTS(out, int16_t, 2, 3, -26248, -29998);

        SUCCEEDS(MULTIPLY(init, handle, &padded, &x, &x, &(MULTIPLY_ARGS){.funcStyle = style, .bTranspose = 1}));
        SUCCEEDS(MULTIPLY(exec, handle, a, b, out));
        ASSERT_ELEMENTS(out, int16_t, 17, 23, INT16_MIN, INT16_MIN);

        SUCCEEDS(ACCUMULATE(init)(handle, &padded, &x, &x, &x, &(ACCUMULATE(InitArgs)){style, 3}));
        SUCCEEDS(ACCUMULATE(exec)(handle, a, b, d, out));
        ASSERT_ELEMENTS(out, int16_t, 3, 3, -26248, -29998);
    }
}

static void *random_matrices(uint32_t type, size_t count)
{
    char *data = guarded_take(count * size_of(type), GUARD_AFTER).data;
    for (size_t i = 0; i < count; i++)
        write_element(type, data + i * size_of(type), random_element(type));
    return data;
}

static MMALIB_bufParams3D_t stack_of(MMALIB_bufParams2D_t x, uint32_t count)
{
    return (MMALIB_bufParams3D_t){x.data_type, x.dim_x, x.dim_y, x.stride_y, count, x.stride_y * (int32_t)x.dim_y};
}

START_TEST(the_two_styles_agree_on_stacks_with_activations)
{
    for (size_t round = 0; round < 36; round++) {
        const uint32_t code = round % 3, type = (const uint32_t[]){TW_S8, TW_S16, TW_S32}[code];
        const uint32_t m = 1 + (uint32_t)random_below(80), n = 1 + (uint32_t)random_below(80),
                       k = 1 + (uint32_t)random_below(80);
        MULTIPLY_ARGS args = {.shift = (int8_t)(8 * size_of(type) + 2),
                              .bTranspose = (int8_t)one_in(2),
                              .activationType = (uint8_t)(round % 5),
                              .pSatMin = -7,
                              .pSatMax = 100};
        const MMALIB_bufParams3D_t a = stack_of(dense(code, m, k), 2), out = stack_of(dense(code, m, n), 2),
                                   b = stack_of(args.bTranspose ? dense(code, n, k) : dense(code, k, n), 1 + one_in(2));
        MMALIB_kernelHandle handle = new_handle();
        void *x = random_matrices(type, (size_t)2 * m * k), *y = random_matrices(type, (size_t)b.dim_z * k * n),
             *results[2] = {0};
        for (size_t style = 0; style < 2; style++) {
            args.funcStyle = (int8_t)style;
            results[style] = random_matrices(type, (size_t)2 * m * n);
            SUCCEEDS(MULTIPLY(init, handle, &a, &b, &out, &args));
            SUCCEEDS(MULTIPLY(exec, handle, x, y, results[style]));
        }
        ck_assert(same_bytes(results[0], results[1], size_of(type) * 2 * m * n));
        for (size_t i = 0; i < (size_t)m * n; i++) {
            const double value = read_element(type, (char *)results[1] + i * size_of(type));
            ck_assert(args.activationType == MMALIB_RELU
                          ? value >= 0
                          : args.activationType != MMALIB_PSAT || (value >= -7 && value <= 100));
        }
        guarded_release_all();
    }
}

START_TEST(the_handle_has_room_for_large_matrices)
{
    MMALIB_kernelHandle handle = new_handle();
    for (uint32_t code = MMALIB_INT8; code <= MMALIB_INT32; code++) {
        const MMALIB_bufParams2D_t x = dense(code, 16000, 16000);
        SUCCEEDS(MULTIPLY(init, handle, &x, &x, &x, &(MULTIPLY_ARGS){.funcStyle = 1, .bTranspose = 1}));
        SUCCEEDS(ACCUMULATE(init)(handle, &x, &x, &x, &x, &(ACCUMULATE(InitArgs)){1, 0}));
    }
}

START_TEST(small_handles_have_room_for_short_padded_rows)
{
    const MMALIB_bufParams2D_t x = {MMALIB_INT32, 3, 5000, MMALIB_CALC_STRIDE(12, MMALIB_ALIGN_SHIFT_64BYTES)},
                               turned = dense(MMALIB_INT32, 3, 5000);
    void *in = random_matrices(TW_S32, 80000), *out = random_matrices(TW_S32, 80000);
    MMALIB_kernelHandle handle = guarded_take((size_t)POINTWISE(getHandleSize)(NULL), GUARD_AFTER).data;
    ck_assert_int_eq(x.stride_y, 64);
    SUCCEEDS(POINTWISE(init)(handle, &x, &x, &x, &(POINTWISE(InitArgs)){1, 5}));
    SUCCEEDS(POINTWISE(exec)(handle, in, in, out));
    handle = guarded_take((size_t)TRANSPOSE(getHandleSize)(NULL), GUARD_AFTER).data;
    SUCCEEDS(TRANSPOSE(init)(handle, &x, &turned, &(TRANSPOSE(InitArgs)){1}));
    SUCCEEDS(TRANSPOSE(exec)(handle, in, out));
}

START_TEST(bad_parameters_get_mmalibs_codes)
{
    const MMALIB_bufParams2D_t x = dense(MMALIB_INT8, 4, 4), floats = dense(MMALIB_FLOAT32, 4, 4),
                               wide = dense(MMALIB_INT16, 4, 4), tall = dense(MMALIB_INT8, 5, 4),
                               squeezed = {MMALIB_INT8, 4, 4, 3}, odd = {MMALIB_INT16, 4, 4, 9};
    const MULTIPLY_ARGS args = {.funcStyle = MMALIB_FUNCTION_OPTIMIZED};
    MMALIB_kernelHandle handle = new_handle();
    int8_t data[2][16] = {0};
    ASSERT_STATUS(MULTIPLY(init_checkParams, handle, &floats, &x, &x, &args), 10000, "a.data_type (12)");
    ASSERT_STATUS(ACCUMULATE(init_checkParams)(handle, &x, &x, &x, &floats, &(ACCUMULATE(InitArgs)){1, 0}), 11001,
                  "out.data_type");
    ASSERT_STATUS(TRANSPOSE(init_checkParams)(handle, &x, &wide, &(TRANSPOSE(InitArgs)){1}), 12002, "differs");
    ASSERT_STATUS(POINTWISE(init_checkParams)(handle, &x, &x, &x, &(POINTWISE(InitArgs)){1, 16}),
                  MMALIB_ERR_INVALID_SHIFT, "0 to 15");
    ASSERT_STATUS(MULTIPLY(init_checkParams, handle, &x, &tall, &x, &args), MMALIB_ERR_INVALID_DIMENSION, "matmul");
    ASSERT_STATUS(MULTIPLY(init_checkParams, handle, &x, &x, &squeezed, &args), MMALIB_ERR_INVALID_DIMENSION,
                  "stride_y (3)");
    ASSERT_STATUS(MULTIPLY(init_checkParams, handle, &odd, &wide, &wide, &args), MMALIB_ERR_NOT_ALIGNED_PTRS_STRIDES,
                  "count bytes");
    ck_assert_int_eq(MULTIPLY(init_checkParams, NULL, &x, &x, &x, &args), MMALIB_ERR_NULL_POINTER);

    SUCCEEDS(MULTIPLY(init, handle, &x, &x, &x, &args));
    ck_assert_int_eq(MULTIPLY(exec_checkParams, handle, data[0], NULL, data[1]), MMALIB_ERR_NULL_POINTER);
    ASSERT_STATUS(MULTIPLY(exec, handle, data[0], data[1], data[1]), MMALIB_ERR_INVALID_VALUE, "overlap");
    ASSERT_STATUS(POINTWISE(exec)(handle, data[0], data[0], data[1]), MMALIB_ERR_FAILURE, "init of this kernel");
    SUCCEEDS(MULTIPLY(init, handle, &x, &x, &x, &(MULTIPLY_ARGS){.funcStyle = MMALIB_FUNCTION_NATC}));
    ASSERT_STATUS(MULTIPLY(exec, handle, data[0], data[1], data[1]), MMALIB_ERR_INVALID_VALUE, "overlap");
    ASSERT_STATUS(MULTIPLY(init, handle, &x, NULL, &x, &args), MMALIB_ERR_NULL_POINTER, "NULL");
    ck_assert_int_eq(MULTIPLY(exec, handle, data[0], data[0], data[1]), MMALIB_ERR_FAILURE);
}

START_TEST(estimates_are_for_a_c7100_unless_the_build_has_a_core)
{
    const MMALIB_bufParams2D_t x = dense(MMALIB_INT8, 128, 128);
    const uint64_t side = MMALIB_MMA_SIZE_8_BIT, tiles = 128 / side * 128 / side;
    uint64_t ideal, arch, est;
    int32_t path;
    MULTIPLY(perfEst, NULL, &x, &x, &x, &arch, &est, &path);
    ck_assert_uint_eq(arch, side == 64 ? 701 : 2173);
    ck_assert_uint_eq(est, side == 64 ? 711 : 2228);
    ck_assert_int_eq(path, 4);
    ACCUMULATE(perfEst)(NULL, &x, &x, &x, &x, &ideal, &est, &path);
    ck_assert_uint_eq(ideal, arch + tiles * side);
    TRANSPOSE(perfEst)(NULL, &x, &x, &(TRANSPOSE(InitArgs)){1}, &ideal, &arch, &est);
    ck_assert_uint_eq(ideal, tiles * side);
    ck_assert_uint_eq(arch, (tiles + 2) * side + 61);
    POINTWISE(perfEst)(NULL, &x, &x, &x, &arch, &est);
    ck_assert(arch > ideal && est > arch);

    const MMALIB_bufParams3D_t stack = stack_of(x, 1);
    MMALIB_kernelHandle handle = new_handle();
    MULTIPLY(perfEst, handle, &stack, &stack, &stack, &arch, NULL, NULL);
    SUCCEEDS(MULTIPLY(init, handle, &stack, &stack, &stack, &(MULTIPLY_ARGS){1, 0, 0, MMALIB_PSAT, 0, 96}));
    MULTIPLY(perfEst, handle, &stack, &stack, &stack, &est, NULL, NULL);
    ck_assert_uint_gt(est, 2 * arch);
}

void add_mmalib_tests(Suite *suite)
{
    ADD_TESTS(suite, "mmalib", each_kernel_gives_its_worked_result_in_both_styles,
              the_two_styles_agree_on_stacks_with_activations, the_handle_has_room_for_large_matrices,
              small_handles_have_room_for_short_padded_rows, bad_parameters_get_mmalibs_codes,
              estimates_are_for_a_c7100_unless_the_build_has_a_core);
}
