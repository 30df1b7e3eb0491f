/* The layout and elementwise ops: values that other libraries have been reported to miss, and refusals. */
#include "unit.h"

#include <math.h>

static tw_tensor quantised(tw_type type, size_t count, float scale, int32_t zero_point)
{
    return (tw_tensor){.type = type, .rank = 1, .shape = {count}, .scale = scale, .zero_point = zero_point};
}

static tw_mul_desc bytes_mul(size_t count, uint32_t isas)
{
    const tw_tensor x = tw_vector(TW_U8, count);
    return (tw_mul_desc){.size = sizeof(tw_mul_desc), .isas = isas, .a = x, .b = x, .out = x};
}

static tw_qmul_desc quantised_mul(size_t count, uint32_t isas)
{
    const tw_tensor x = quantised(TW_S8, count, 1, 0);
    return (tw_qmul_desc){.size = sizeof(tw_qmul_desc), .isas = isas, .a = x, .b = x, .out = x};
}

START_TEST(quantised_ties_go_to_even_in_body_and_tail)
{
    int8_t a[67], out[67] = {0};
    for (size_t i = 0; i < COUNT(a); i++)
        a[i] = (int8_t[]){3, 5, 7, -3}[i % 4];
    FOR_EACH_ISA (isa) {
        for (uint32_t rounding = TW_ROUND_FP32; rounding <= TW_ROUND_STEPWISE; rounding++) {
            tw_qmul_desc desc = quantised_mul(COUNT(a), isa);
            desc.b.shape[0] = 1;
            desc.out.scale = 2;
            desc.rounding = rounding;
            RUN_OP(qmul, &desc, .a = a, .b = &(int8_t){1}, .out = out);
            ASSERT_ELEMENTS(out, int8_t, 2, 2, 4, -2);
            ck_assert_mem_eq(out, out + 4, sizeof out - 4);
        }
    }
}

START_TEST(overflow_wraps_or_saturates_as_asked)
{
    FOR_EACH_ISA (isa) {
        tw_mul_desc desc = bytes_mul(4, isa);
        const uint8_t a[] = {20, 255, 1, 1}, b[] = {20, 255, 128, 127};
        uint8_t out[4] = {0};
        RUN_OP(mul, &desc, .a = a, .b = b, .out = out);
        ASSERT_ELEMENTS(out, uint8_t, 255, 255, 128, 127);
        desc.flags = TW_WRAP;
        RUN_OP(mul, &desc, .a = a, .b = b, .out = out);
        ASSERT_ELEMENTS(out, uint8_t, 144, 1, 128, 127);
        desc.rounding = TW_ROUND_DIV255;
        RUN_OP(mul, &desc, .a = a, .b = b, .out = out);
        ASSERT_ELEMENTS(out, uint8_t, 2, 255, 1, 0);
    }
}

START_TEST(a_tail_stops_at_the_end_of_its_page)
{
    FOR_EACH_ISA (isa) {
        tw_qmul_desc desc = quantised_mul(9, isa);
        desc.a.zero_point = desc.b.zero_point = 127;
        desc.out.scale = 1024;
        char *a = memset(guarded_take(9, GUARD_AFTER).data, -128, 9), *out = guarded_take(9, GUARD_AFTER).data;
        RUN_OP(qmul, &desc, .a = a, .b = a, .out = out);
        ASSERT_ELEMENTS(out, int8_t, 64, 64, 64, 64, 64, 64, 64, 64, 64);
    }
}

START_TEST(a_transpose_onto_its_input_is_refused)
{
    const tw_transpose_desc desc = {.size = sizeof desc, .a = tw_matrix(TW_U8, 2, 3), .out = tw_matrix(TW_U8, 3, 2)};
    uint8_t x[] = {1, 2, 3, 4, 5, 6}, out[6] = {0};
    tw_plan plan;
    ASSERT_OK(tw_transpose_init(&plan, &desc, &error));
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = x, .out = x}, &error), TW_OVERLAP, "overlaps a");
    RUN_OP(transpose, &desc, .a = x, .out = out);
    ASSERT_ELEMENTS(out, uint8_t, 1, 4, 2, 5, 3, 6);
}

START_TEST(an_input_may_be_out_but_not_part_of_it)
{
    FOR_EACH_ISA (isa) {
        tw_add_desc desc = {sizeof desc, NULL, isa, TW_BETA, tw_matrix(TW_F32, 2, 2), tw_matrix(TW_F32, 2, 2), 2};
        float x[] = {1, 2, 3, 4, 5};
        tw_plan plan;
        RUN_OP(add, &desc, .c = x, .out = x);
        ASSERT_OK(tw_add_init(&plan, &desc, &error));
        ASSERT_REFUSED(run_planned(&plan, (tw_operands){.c = x + 1, .out = x}, &error), TW_OVERLAP, "overlaps c");
        desc.c.shape[0] = 1;
        ASSERT_OK(tw_add_init(&plan, &desc, &error));
        ASSERT_REFUSED(run_planned(&plan, (tw_operands){.c = x, .out = x}, &error), TW_OVERLAP, "overlaps c");
        desc.beta = 0;
        RUN_OP(add, &desc, .out = x);
        ASSERT_ELEMENTS(x, float, 3, 6, 9, 12, 5);
        desc.flags = 0;
        RUN_OP(add, &desc, .c = (float[]){1, 2}, .out = x);
        ASSERT_ELEMENTS(x, float, 4, 8, 10, 14, 5);
    }
}

START_TEST(mul_refuses_what_it_cannot_compute)
{
    const tw_mul_desc sound = bytes_mul(4, 0);
    REFUSE_CHANGED(mul, d.b.shape[0] = 3, TW_INVALID, "mul: the shape of a [4] does not broadcast with b [3]");
    REFUSE_CHANGED(mul, d.out.shape[0] = 1, TW_INVALID, "does not broadcast to out [1]");
    REFUSE_CHANGED(mul, d.b.type = TW_S8, TW_UNSUPPORTED,
                   "u8, s8 -> u8 are not among those of this build: u8, u8 -> u8; u8, u8 -> s16; s8, s8 -> s8; s16, u8 "
                   "-> s16; u8, s16 -> s16; s16, s16 -> s16; s32, s32 -> s32; f16, f16 -> f16; f32, f32 -> f32");
    REFUSE_CHANGED(mul, d.shift = 16, TW_INVALID, "shift (16) is outside 0 to 15");
    REFUSE_CHANGED(mul, d.shift = -1, TW_INVALID, "shift (-1)");
    REFUSE_CHANGED(mul, (d.shift = 1, d.rounding = TW_ROUND_DIV255), TW_INVALID, "shift (1)");
    REFUSE_CHANGED(mul, d.rounding = TW_ROUND_FP32, TW_INVALID, "rounding (5)");
    REFUSE_CHANGED(mul, d.scale = 0.5, TW_INVALID, "do not apply to integers");
    REFUSE_CHANGED(mul, (d.a.type = d.b.type = d.out.type = TW_F32, d.flags = TW_SCALE), TW_INVALID, "scale (0)");
    REFUSE_CHANGED(mul, (d.a.type = d.b.type = d.out.type = TW_F32, d.shift = 1), TW_INVALID, "do not apply to floats");
}

START_TEST(qmul_refuses_unsound_quantisation)
{
    const tw_qmul_desc sound = quantised_mul(4, 0);
    REFUSE_CHANGED(qmul, d.a.scale = 0, TW_INVALID, "qmul: a.scale (0) is not positive");
    REFUSE_CHANGED(qmul, d.b.scale = -1, TW_INVALID, "b.scale (-1)");
    REFUSE_CHANGED(qmul, d.out.scale = NAN, TW_INVALID, "out.scale (nan)");
    REFUSE_CHANGED(qmul, (d.flags = TW_SCALE, d.scale = NAN), TW_INVALID, "scale (nan)");
    REFUSE_CHANGED(qmul, d.scale = 2, TW_INVALID, "flags lack TW_SCALE");
    REFUSE_CHANGED(qmul, d.a.scale = d.b.scale = 1e30F, TW_INVALID, "overflow a float");
    REFUSE_CHANGED(qmul, d.out.zero_point = 128, TW_INVALID, "out.zero_point (128) is outside s8 (-128 to 127)");
    REFUSE_CHANGED(qmul, d.a = d.b = d.out = quantised(TW_S16, 4, 1, 1), TW_INVALID, "must be 0 for s16");
    REFUSE_CHANGED(qmul, d.out.type = TW_U8, TW_UNSUPPORTED, "u8, u8 -> u8; s8, s8 -> s8; s16, s16 -> s16");
    REFUSE_CHANGED(qmul, d.flags = TW_WRAP, TW_INVALID, "do not apply");
}

START_TEST(add_refuses_unsound_fixed_point)
{
    const tw_add_desc sound = {sizeof sound, NULL, 0, TW_BETA, tw_vector(TW_S8, 4), tw_vector(TW_S8, 4), 1};
    REFUSE_CHANGED(add, d.c.frac_bits = 2, TW_INVALID, "c.frac_bits (2) differs from out.frac_bits (0)");
    REFUSE_CHANGED(add, d.c.frac_bits = d.out.frac_bits = 8, TW_INVALID, "out.frac_bits (8)");
    REFUSE_CHANGED(add, d.beta = NAN, TW_INVALID, "beta (nan)");
    REFUSE_CHANGED(add, d.out.shape[0] = 1, TW_INVALID, "does not broadcast to out [1]");
}

START_TEST(a_reshape_says_what_shape_it_needs)
{
    const tw_interleave_desc sound = {sizeof sound, NULL, 0, 0, tw_matrix(TW_U8, 5, 3), tw_matrix(TW_U8, 2, 12), 0};
    REFUSE_CHANGED(interleave, d.rows = 3, TW_INVALID,
                   "out.shape ends in 2 x 12, but with rows = 3 this a needs 2 x 9");
    REFUSE_CHANGED(interleave, d.rows = SIZE_MAX, TW_INVALID, "this a needs 1 x");
    REFUSE_CHANGED(interleave, (d.kernel = "tw_interleave_x8_4_scalar", d.rows = 3, d.out.shape[1] = 9), TW_UNSUPPORTED,
                   "does not fit");
    REFUSE_CHANGED(interleave, d.out.type = TW_S8, TW_INVALID, "out.type (s8) differs");
}

/* Past 4 MB it goes by other blocks, whose last ones are ragged both ways here. */
START_TEST(a_large_transpose_moves_every_element_in_any_slices)
{
    enum { ROWS = 1031, COLS = 1301, ELEMENTS = ROWS * COLS };
    static uint32_t a[ELEMENTS], out[ELEMENTS];
    for (uint32_t i = 0; i < ELEMENTS; i++)
        a[i] = i + 1;
    const tw_transpose_desc desc = {sizeof desc, .a = tw_matrix(TW_U32, ROWS, COLS),
                                    .out = tw_matrix(TW_U32, COLS, ROWS)};
    tw_plan plan;
    ck_assert_int_eq(tw_transpose_init(&plan, &desc, NULL), TW_OK);
    for (size_t slices = 1; slices <= 7; slices += 6) {
        memset(out, 0, sizeof out);
        for (size_t slice = 0; slice < slices; slice++)
            ck_assert_int_eq(tw_run_slice(&plan, &(tw_operands){.a = a, .out = out}, NULL, 0, slice, slices, NULL),
                             TW_OK);
        size_t wrong = 0;
        for (size_t i = 0; i < ELEMENTS; i++)
            wrong += out[i] != a[i % ROWS * COLS + i / ROWS];
        ck_assert_uint_eq(wrong, 0);
    }
}

static tw_tensor every_nth_byte(size_t count, size_t stride)
{
    return (tw_tensor){.type = TW_U8, .rank = 1, .shape = {count}, .stride = {(ptrdiff_t)stride}};
}

START_TEST(windows_of_one_buffer_overlap_only_if_they_share_a_byte)
{
    enum { LENGTH = 12, STRIDES = 9, OFFSETS = 61 };
    static uint8_t buffer[512], other[LENGTH];
    for (size_t trial = 0; trial < (size_t)STRIDES * STRIDES * OFFSETS; trial++) {
        const size_t a_stride = 1 + trial % STRIDES, out_stride = 1 + trial / STRIDES % STRIDES;
        const size_t a_first = 100, out_first = 70 + trial / STRIDES / STRIDES;
        bool shares = false;
        for (size_t i = 0; i < (size_t)LENGTH * LENGTH; i++)
            shares |= a_first + i / LENGTH * a_stride == out_first + i % LENGTH * out_stride;
        const tw_mul_desc desc = {.size = sizeof desc,
                                  .a = every_nth_byte(LENGTH, a_stride),
                                  .b = tw_vector(TW_U8, LENGTH),
                                  .out = every_nth_byte(LENGTH, out_stride)};
        tw_plan plan;
        const tw_status status =
            tw_mul_init(&plan, &desc, NULL) != TW_OK
                ? TW_INVALID
                : run_planned(&plan, (tw_operands){.a = buffer + a_first, .b = other, .out = buffer + out_first}, NULL);
        const bool is_in_place = a_first == out_first && a_stride == out_stride;
        if (status != (shares && !is_in_place ? TW_OVERLAP : TW_OK))
            ck_abort_msg("strides %zu and %zu from %zu and %zu give %d", a_stride, out_stride, a_first, out_first,
                         status);
    }
}

void add_elementwise_tests(Suite *suite)
{
    ADD_TESTS(suite, "elementwise", windows_of_one_buffer_overlap_only_if_they_share_a_byte,
              quantised_ties_go_to_even_in_body_and_tail, overflow_wraps_or_saturates_as_asked,
              a_tail_stops_at_the_end_of_its_page, a_transpose_onto_its_input_is_refused,
              an_input_may_be_out_but_not_part_of_it, mul_refuses_what_it_cannot_compute,
              qmul_refuses_unsound_quantisation, add_refuses_unsound_fixed_point, a_reshape_says_what_shape_it_needs,
              a_large_transpose_moves_every_element_in_any_slices);
}
