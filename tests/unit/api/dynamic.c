/* Dynamic quantisation: convert with row_scales, and matmul of bytes into floats. */
#include "unit.h"

#include <math.h>

#define MATRIX(element, rows, cols)                           \
    {                                                         \
        .type = (element), .rank = 2, .shape = { rows, cols } \
    }
#define FLOATS(count)                                 \
    {                                                 \
        .type = TW_F32, .rank = 1, .shape = { count } \
    }

static const tw_matmul_desc layer = {.size = sizeof layer,
                                     .flags = TW_PACKED_B,
                                     .a = MATRIX(TW_S8, 2, 3),
                                     .b = MATRIX(TW_S8, 3, 2),
                                     .bias = FLOATS(2),
                                     .out = MATRIX(TW_F32, 2, 2),
                                     .scales = FLOATS(2),
                                     .row_scales = FLOATS(2)};

static const tw_convert_desc by_rows = {
    .size = sizeof by_rows, .a = MATRIX(TW_F32, 2, 3), .out = MATRIX(TW_S8, 2, 3), .row_scales = FLOATS(2)};

static const int8_t weights[] = {1, -1, 2, 0, -128, 127};

static void *packed_for(const tw_matmul_desc *desc)
{
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, desc, &error));
    const guarded packed = guarded_take(tw_packed_size(&plan), GUARD_AFTER);
    const tw_operands constants = {.b = weights, .bias = (const float[]){100, 200}, .scales = (const float[]){1, 0.5F}};
    ASSERT_OK(tw_pack_weights(&plan, &constants, packed.data, packed.size, &error));
    return packed.data;
}

START_TEST(each_row_gets_its_own_scale)
{
    FOR_EACH_ISA (isa) {
        tw_convert_desc desc = by_rows;
        int8_t bytes[6];
        float scales[2];
        desc.isas = isa;
        RUN_OP(convert, &desc, .a = (const float[]){-254, 5, 7, 0.25F, 31.75F, 0}, .out = bytes, .row_scales = scales);
        ASSERT_ELEMENTS(bytes, int8_t, -127, 2, 4, 1, 127, 0);
        ASSERT_ELEMENTS(scales, float, 2, 0.25F);
        RUN_OP(convert, &desc, .a = (const float[]){0, 0, 0, 1, NAN, 2}, .out = bytes, .row_scales = scales);
        ASSERT_ELEMENTS(bytes, int8_t, 0, 0, 0, 0, 0, 0);
        ck_assert(scales[0] > 0 && isnan(scales[1]));
    }
}

START_TEST(one_packing_serves_any_type_zero_point_and_scale_of_a)
{
    FOR_EACH_ISA (isa) {
        tw_matmul_desc desc = layer;
        desc.isas = isa;
        const void *packed = packed_for(&desc);
        float out[4];
        RUN_OP(matmul, &desc, .a = (const int8_t[]){1, 2, 0, 0, 0, -1}, .b = packed, .out = out,
               .row_scales = (float[]){2, 0.25F});
        ASSERT_ELEMENTS(out, float, 110, 199, 132, 184.125F);

        desc.a = tw_with_scale(tw_matrix(TW_U8, 2, 3), 2, 7);
        desc.row_scales = (tw_tensor){0};
        RUN_OP(matmul, &desc, .a = (const uint8_t[]){8, 9, 7, 7, 7, 6}, .b = packed, .out = out);
        ASSERT_ELEMENTS(out, float, 110, 199, 356, 73);
    }
}

START_TEST(weights_for_floats_and_for_integers_do_not_mix)
{
    const tw_matmul_desc sums = {
        .size = sizeof sums, .flags = TW_PACKED_B, .a = layer.a, .b = layer.b, .out = MATRIX(TW_S32, 2, 2)};
    int32_t out[4];
    ASSERT_REFUSED(multiply(&sums, (tw_operands){.a = weights, .b = packed_for(&layer), .out = out}, &error),
                   TW_MISMATCH, "only one of them has an out of floats");
}

START_TEST(a_matmul_into_floats_names_what_is_wrong)
{
    const tw_matmul_desc sound = layer;
    REFUSE_CHANGED(matmul, d.b.type = TW_U8, TW_UNSUPPORTED, "must be s8 with a zero point of 0");
    REFUSE_CHANGED(matmul, d.b.zero_point = 1, TW_UNSUPPORTED, "b (s8, zero point 1)");
    REFUSE_CHANGED(matmul, d.bias.type = TW_S32, TW_INVALID, "bias.type (s32) differs from out.type (f32)");
    REFUSE_CHANGED(matmul, d.shift = 3, TW_INVALID, "an out of f32 takes only scales");
    REFUSE_CHANGED(matmul, d.a.scale = 2, TW_INVALID, "a.scale (2) must be 0, since there are row_scales");
    REFUSE_CHANGED(matmul, d.scales = (tw_tensor){0}, TW_INVALID, "b has no scale: give b.scale or scales");
    REFUSE_CHANGED(matmul, d.row_scales.shape[0] = 3, TW_INVALID,
                   "f32 row_scales [3] are not one for each row of a: they must be f32 [2]");
    REFUSE_CHANGED(matmul, d.out.type = TW_S32, TW_INVALID, "row_scales are only for bytes into floats");
    float out[4];
    ASSERT_REFUSED(multiply(&layer, (tw_operands){.a = weights, .b = packed_for(&layer), .out = out}, &error),
                   TW_INVALID, "row_scales is NULL");
}

START_TEST(a_convert_by_rows_names_what_is_wrong)
{
    const tw_convert_desc sound = by_rows;
    REFUSE_CHANGED(convert, d.out.type = TW_S16, TW_INVALID, "not f32 to s16");
    REFUSE_CHANGED(convert, d.out.type = TW_U8, TW_INVALID, "an out of u8 has the scale 0 and the zero point 128");
    REFUSE_CHANGED(convert, d.a.shape[1] = d.out.shape[1] = 0, TW_INVALID, "the rows of a are empty");
    REFUSE_CHANGED(convert, d.rounding = TW_ROUND_AWAY, TW_INVALID, "is not TW_ROUND_EVEN");
    REFUSE_CHANGED(convert, (d.a.stride[0] = 1, d.a.stride[1] = 2), TW_UNSUPPORTED, "a.stride[1] (2) must be 1");

    tw_plan plan;
    float a[6] = {0}, out[2];
    ASSERT_OK(tw_convert_init(&plan, &by_rows, &error));
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = a, .out = out, .row_scales = a + 4}, &error), TW_OVERLAP,
                   "row_scales (8 bytes) overlaps a");
    ASSERT_REFUSED(run_planned(&plan, (tw_operands){.a = a, .out = out, .row_scales = out}, &error), TW_OVERLAP,
                   "overlaps row_scales");
}

void add_dynamic_tests(Suite *suite)
{
    ADD_TESTS(suite, "dynamic", each_row_gets_its_own_scale, one_packing_serves_any_type_zero_point_and_scale_of_a,
              weights_for_floats_and_for_integers_do_not_mix, a_matmul_into_floats_names_what_is_wrong,
              a_convert_by_rows_names_what_is_wrong);
}
