/* MMALIB's interface, called as its users call it. */
#include "../../tools/support/element.h"
#include "unit.h"

#include <mmalib.h>

#define TRANSPOSE(step) MMALIB_LINALG_matrixTranspose_ixX_oxX_##step
#define POINTWISE(step) MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_##step
#define ACCUMULATE(step) MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_##step
#define BIAS(step) MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_##step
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

static MMALIB_kernelHandle new_bias_handle(void)
{
    return guarded_take((size_t)BIAS(getHandleSize)(NULL), GUARD_AFTER).data;
}

/* A * B is 19 22 / 43 50. */
START_TEST(the_bias_comes_before_the_scale_and_ties_go_up)
{
    const int8_t a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8}, scales[] = {3, 5}, negative[] = {-3, 5};
    const int16_t wide_a[] = {1, 2, 3, 4}, wide_b[] = {5, 6, 7, 8};
    const int32_t bias[] = {-20, 1};
    const int64_t wide_bias[] = {INT64_C(1) << 62, -49};
    const uint8_t shifts[] = {1, 0}, wide_shifts[] = {60, 1};
    const MMALIB_bufParams3D_t x = stack_of(dense(MMALIB_INT8, 2, 2), 1), wide = stack_of(dense(MMALIB_INT16, 2, 2), 1);
    const MMALIB_bufParams2D_t biases = dense(MMALIB_INT32, 1, 2), wide_biases = dense(MMALIB_INT64, 1, 2),
                               two = dense(MMALIB_INT8, 1, 2);
    MMALIB_kernelHandle handle = new_bias_handle();
    int8_t out[4];
    int16_t wide_out[4];
    for (int8_t style = MMALIB_FUNCTION_NATC; style <= (int8_t)MMALIB_FUNCTION_OPTIMIZED; style++) {
        BIAS(InitArgs) args = {.funcStyle = style, .scaleAndShiftFlag = true};
        SUCCEEDS(BIAS(init)(handle, &x, &x, &biases, &two, &x, &args));
        SUCCEEDS(BIAS(exec)(handle, a, b, bias, scales, shifts, out));
        ASSERT_ELEMENTS(out, int8_t, -1, 115, 35, 127);
        SUCCEEDS(BIAS(exec)(handle, a, b, NULL, negative, shifts, out));
        ASSERT_ELEMENTS(out, int8_t, -28, 110, -64, 127);

        SUCCEEDS(BIAS(init)(handle, &wide, &wide, &wide_biases, &two, &wide, &args));
        SUCCEEDS(BIAS(exec)(handle, wide_a, wide_b, wide_bias, scales, wide_shifts, wide_out));
        ASSERT_ELEMENTS(wide_out, int16_t, 12, -67, 12, 3);

        args = (BIAS(InitArgs)){style, MMALIB_PSAT, 66, 0, .biasOrder = 1};
        SUCCEEDS(BIAS(init)(handle, &x, &x, &biases, &two, &x, &args));
        SUCCEEDS(BIAS(exec)(handle, a, b, bias, scales, shifts, out));
        ASSERT_ELEMENTS(out, int8_t, 0, 3, 66, 66);
    }
}

START_TEST(the_two_styles_agree_with_a_bias_and_scales)
{
    for (size_t round = 0; round < 64; round++) {
        const uint32_t code = round % 2, type = code == MMALIB_INT8 ? TW_S8 : TW_S16, size = (uint32_t)size_of(type);
        const uint32_t m = 1 + (uint32_t)random_below(round % 16 == 0 ? 3 : 140), k = 1 + (uint32_t)random_below(70);
        const uint32_t n = round % 16 == 0 ? 2100 : 1 + (uint32_t)random_below(140);
        BIAS(InitArgs)
        args = {0,          (int8_t)(round % 5), 100, -7, (int8_t)one_in(2), (int8_t)one_in(4),
                !one_in(4), (int8_t)one_in(4),   0};
        const MMALIB_bufParams3D_t a = stack_of(dense(code, m, k), 2), out = stack_of(dense(code, m, n), 2),
                                   b = stack_of(args.bTranspose ? dense(code, n, k) : dense(code, k, n), 1 + one_in(2));
        const MMALIB_bufParams2D_t bias = dense(MMALIB_INT32 + code, 1 + one_in(2), args.biasOrder ? m : n),
                                   scale = dense(one_in(2) ? MMALIB_INT8 : MMALIB_UINT8, 1 + one_in(2),
                                                 !args.scaleAndShiftFlag ? 1
                                                 : args.scaleShiftOrder  ? m
                                                                         : n);
        void *x = random_matrices(type, (size_t)2 * m * k), *y = random_matrices(type, (size_t)b.dim_z * k * n),
             *results[2] = {0};
        void *biases = random_matrices(TW_S32, (size_t)bias.dim_x * bias.dim_y * size);
        uint8_t *scales = random_matrices(TW_U8, (size_t)scale.dim_x * scale.dim_y),
                *shifts = random_matrices(TW_U8, (size_t)scale.dim_x * scale.dim_y);
        for (size_t i = 0; i < (size_t)bias.dim_x * bias.dim_y && round % 8 < 6; i++)
            (code == MMALIB_INT8 ? (void)(((int32_t *)biases)[i] >>= 16) : (void)(((int64_t *)biases)[i] >>= 32));
        for (size_t i = 0; i < (size_t)scale.dim_x * scale.dim_y; i++) {
            scales[i] &= round % 3 == 0 ? 255 : 127;
            shifts[i] = (uint8_t)(round % 7 == 0 ? shifts[i] % (32 * size) : 8 * size + 6 + shifts[i] % 4);
        }
        MMALIB_kernelHandle handle = new_bias_handle();
        for (size_t style = 0; style < 2; style++) {
            args.funcStyle = (int8_t)style;
            results[style] = random_matrices(type, (size_t)2 * m * n);
            SUCCEEDS(BIAS(init)(handle, &a, &b, &bias, &scale, &out, &args));
            SUCCEEDS(BIAS(exec)(handle, x, y, biases, scales, shifts, results[style]));
        }
        ck_assert_msg(same_bytes(results[0], results[1], (size_t)2 * size * m * n), "round %zu", round);
        guarded_release_all();
    }
}

START_TEST(a_bad_bias_or_scale_is_refused_before_anything_is_written)
{
    const MMALIB_bufParams3D_t x = stack_of(dense(MMALIB_INT8, 2, 2), 1),
                               words = stack_of(dense(MMALIB_INT32, 2, 2), 1);
    const MMALIB_bufParams2D_t bias = dense(MMALIB_INT32, 1, 2), two = dense(MMALIB_INT8, 1, 2),
                               three = dense(MMALIB_INT8, 1, 3);
    const BIAS(InitArgs) args = {.funcStyle = MMALIB_FUNCTION_OPTIMIZED, .scaleAndShiftFlag = true};
    MMALIB_kernelHandle handle = new_bias_handle();
    const int8_t ones[8] = {1, 1, 1, 1}, too_far[] = {0, 32};
    int8_t out[4] = {7, 7, 7, 7};
    ASSERT_STATUS(BIAS(init_checkParams)(handle, &words, &words, &bias, &words, &args), MMALIB_ERR_INVALID_TYPE,
                  "INT8 or INT16");
    ASSERT_STATUS(BIAS(init_checkParams)(handle, &x, &x, &two, &x, &args), MMALIB_ERR_INVALID_TYPE, "MMALIB_INT32");
    ASSERT_STATUS(BIAS(init)(handle, &x, &x, &bias, &three, &x, &args), MMALIB_ERR_INVALID_DIMENSION,
                  "scale.dim_x (3)");
    ASSERT_STATUS(BIAS(init)(handle, &x, &x, &bias, NULL, &x, &args), MMALIB_ERR_NULL_POINTER, "of scale");
    SUCCEEDS(BIAS(init)(handle, &x, &x, NULL, &two, &x, &args));
    ASSERT_STATUS(BIAS(exec)(handle, ones, ones, NULL, ones, NULL, out), MMALIB_ERR_NULL_POINTER, "shift is NULL");
    ASSERT_STATUS(BIAS(exec)(handle, ones, ones, ones, ones, ones, out), MMALIB_ERR_INVALID_VALUE, "no descriptor");
    ASSERT_STATUS(BIAS(exec)(handle, ones, ones, NULL, ones, too_far, out), MMALIB_ERR_INVALID_SHIFT, "0 to 31");
    ASSERT_STATUS(BIAS(exec)(handle, ones, ones, NULL, out + 2, ones, out), MMALIB_ERR_INVALID_VALUE, "overlap");
    ASSERT_ELEMENTS(out, int8_t, 7, 7, 7, 7);
}

START_TEST(the_handle_has_room_for_large_matrices)
{
    MMALIB_kernelHandle handle = new_handle();
    for (uint32_t code = MMALIB_INT8; code <= MMALIB_INT32; code++) {
        const MMALIB_bufParams2D_t x = dense(code, 16000, 16000);
        SUCCEEDS(MULTIPLY(init, handle, &x, &x, &x, &(MULTIPLY_ARGS){.funcStyle = 1, .bTranspose = 1}));
        SUCCEEDS(ACCUMULATE(init)(handle, &x, &x, &x, &x, &(ACCUMULATE(InitArgs)){1, 0}));
    }
    const MMALIB_bufParams2D_t a = {MMALIB_INT8, 512, 64, 300000}, b = {MMALIB_INT8, 64, 512, 300000},
                               out = dense(MMALIB_INT8, 64, 64);
    SUCCEEDS(MULTIPLY(init, handle, &a, &b, &out, &(MULTIPLY_ARGS){.funcStyle = 1}));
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
    TRANSPOSE(perfEst)(NULL, &x, &x, &arch, &est);
    ck_assert_uint_eq(arch, (tiles + 2) * side + 61);
    POINTWISE(perfEst)(NULL, &x, &x, &x, &arch, &est);
    ck_assert(arch > ideal && est > arch);

    const MMALIB_bufParams3D_t stack = stack_of(x, 1);
    MMALIB_kernelHandle handle = new_handle();
    MULTIPLY(perfEst, handle, &stack, &stack, &stack, &arch, NULL, NULL);
    SUCCEEDS(MULTIPLY(init, handle, &stack, &stack, &stack, &(MULTIPLY_ARGS){1, 0, 0, MMALIB_PSAT, 0, 96}));
    MULTIPLY(perfEst, handle, &stack, &stack, &stack, &est, NULL, NULL);
    ck_assert_uint_eq(est, arch + tiles * side);

    uint64_t by_rows;
    handle = new_bias_handle();
    BIAS(perfEst)(NULL, &stack, &stack, &stack, &ideal, &arch, &est, &path);
    ck_assert(ideal == tiles * 128 && arch > ideal && est > arch && path == 4);
    SUCCEEDS(BIAS(init)(handle, &stack, &stack, NULL, &(MMALIB_bufParams2D_t){MMALIB_INT8, 1, 1, 1}, &stack,
                        &(BIAS(InitArgs)){.biasOrder = 1}));
    BIAS(perfEst)(handle, &stack, &stack, &stack, NULL, NULL, &by_rows, NULL);
    ck_assert_uint_gt(by_rows, 10 * est);
}

void add_mmalib_tests(Suite *suite)
{
    ADD_TESTS(suite, "mmalib", each_kernel_gives_its_worked_result_in_both_styles,
              the_two_styles_agree_on_stacks_with_activations, the_bias_comes_before_the_scale_and_ties_go_up,
              the_two_styles_agree_with_a_bias_and_scales, a_bad_bias_or_scale_is_refused_before_anything_is_written,
              the_handle_has_room_for_large_matrices, small_handles_have_room_for_short_padded_rows,
              bad_parameters_get_mmalibs_codes, estimates_are_for_a_c7100_unless_the_build_has_a_core);
}
