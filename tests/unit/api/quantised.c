/* Integer matmuls and the output stage: values that other libraries have been reported to miss, and refusals. */
#include "unit.h"

#include <math.h>

static tw_matmul_desc integer_matmul(tw_type a, tw_type b, tw_type out, size_t k, uint32_t isas)
{
    return (tw_matmul_desc){.size = sizeof(tw_matmul_desc),
                            .isas = isas,
                            .a = tw_matrix(a, 1, k),
                            .b = tw_matrix(b, k, 1),
                            .out = tw_matrix(out, 1, 1)};
}

START_TEST(pairs_of_bytes_never_saturate)
{
    FOR_EACH_ISA (isa) {
        const tw_matmul_desc desc = integer_matmul(TW_U8, TW_S8, TW_S32, 2, isa);
        int32_t out = 0;
        RUN_OP(matmul, &desc, .a = (uint8_t[]){255, 255}, .b = (int8_t[]){127, 127}, .out = &out);
        ck_assert_int_eq(out, 64770);
    }
}

START_TEST(zero_points_are_subtracted)
{
    FOR_EACH_ISA (isa) {
        tw_matmul_desc desc = integer_matmul(TW_U8, TW_U8, TW_S32, 2, isa);
        desc.a.zero_point = 128;
        desc.b.zero_point = 5;
        int32_t out = 0;
        RUN_OP(matmul, &desc, .a = (uint8_t[]){130, 126}, .b = (uint8_t[]){10, 20}, .out = &out);
        ck_assert_int_eq(out, -20);
    }
}

START_TEST(the_largest_sums_are_exact_and_then_wrap)
{
    static uint8_t bytes[40000];
    memset(bytes, 255, sizeof bytes);
    FOR_EACH_ISA (isa) {
        tw_matmul_desc desc = integer_matmul(TW_U8, TW_U8, TW_S32, 33025, isa);
        int32_t out = 0;
        RUN_OP(matmul, &desc, .a = bytes, .b = bytes, .out = &out);
        ck_assert_int_eq(out, INT64_C(33025) * 65025);
        desc = integer_matmul(TW_U8, TW_U8, TW_S32, sizeof bytes, isa);
        RUN_OP(matmul, &desc, .a = bytes, .b = bytes, .out = &out);
        ck_assert_int_eq(out, INT64_C(40000) * 65025 - (INT64_C(1) << 32));
    }
}

START_TEST(each_rounding_gives_its_own_answer)
{
    static const struct {
        tw_rounding rounding;
        int8_t wanted[3];
    } modes[] = {{TW_ROUND_DEFAULT, {2, -2, 3}},
                 {TW_ROUND_DOUBLE_UP, {2, -1, 3}},
                 {TW_ROUND_SINGLE, {1, -1, 3}},
                 {TW_ROUND_FP32, {1, -2, 2}}};
    FOR_EACH_ISA (isa) {
        for (size_t i = 0; i < COUNT(modes); i++) {
            tw_requantize_desc alone = {.size = sizeof alone,
                                        .isas = isa,
                                        .a = tw_vector(TW_S32, 3),
                                        .out = tw_vector(TW_S8, 3),
                                        .rounding = modes[i].rounding};
            tw_matmul_desc fused = integer_matmul(TW_S8, TW_S8, TW_S8, 1, isa);
            fused.b.shape[1] = fused.out.shape[1] = 3;
            fused.rounding = modes[i].rounding;
            alone.a.scale = fused.a.scale = fused.b.scale = 1;
            alone.out.scale = fused.out.scale = 4;
            int8_t out[2][3] = {0};
            RUN_OP(requantize, &alone, .a = (int32_t[]){5, -6, 10}, .out = out[0]);
            RUN_OP(matmul, &fused, .a = (int8_t[]){1}, .b = (int8_t[]){5, -6, 10}, .out = out[1]);
            ck_assert(same_bytes(out[0], modes[i].wanted, 3) && same_bytes(out[1], modes[i].wanted, 3));
        }
    }
}

START_TEST(a_scale_of_one_saturates)
{
    FOR_EACH_ISA (isa) {
        for (tw_type type = TW_U8; type <= TW_S8; type++) {
            tw_matmul_desc desc = integer_matmul(type, type, type, 1, isa);
            desc.a.scale = desc.b.scale = desc.out.scale = 1;
            uint8_t out = 0;
            RUN_OP(matmul, &desc, .a = (uint8_t[]){100}, .b = (uint8_t[]){3}, .out = &out);
            ck_assert_int_eq(out, type == TW_U8 ? 255 : 127);
        }
    }
}

START_TEST(a_real_scale_gives_its_multiplier_and_shift)
{
    static const struct {
        double scale;
        int32_t multiplier, shift;
    } scales[] = {{0.25, 1 << 30, 1},
                  {1, 1 << 30, -1},
                  {1 - 0x1p-40, 1 << 30, -1},
                  {0.5 + 0x1p-32, (1 << 30) + 1, 0},
                  {0x1p-32, 1 << 30, 31},
                  {0x1p-32 - 0x1p-85, 0, 31},
                  {1e-300, 0, 31},
                  {0, 0, 31},
                  {0x1p30 - 0.5, INT32_MAX, -30}};
    static const double refused[] = {-1e-300, -1, NAN, INFINITY, 0x1p30 - 0.25};
    int32_t multiplier = 0, shift = 0;
    for (size_t i = 0; i < COUNT(scales); i++) {
        ASSERT_OK(tw_multiplier_for(scales[i].scale, &multiplier, &shift, &error));
        ck_assert(multiplier == scales[i].multiplier && shift == scales[i].shift);
    }
    for (size_t i = 0; i < COUNT(refused); i++)
        ASSERT_REFUSED(tw_multiplier_for(refused[i], &multiplier, &shift, &error), TW_INVALID, "is not from 0");
}

START_TEST(wide_accumulators_do_not_wrap)
{
    FOR_EACH_ISA (isa) {
        tw_matmul_desc desc = integer_matmul(TW_S16, TW_S16, TW_S32, 2, isa);
        const int16_t shorts[] = {INT16_MIN, INT16_MIN};
        const int32_t longs[] = {INT32_MIN, INT32_MIN, INT32_MIN, INT32_MIN, INT32_MIN};
        int32_t out = 0;
        RUN_OP(matmul, &desc, .a = shorts, .b = shorts, .out = &out);
        ck_assert_int_eq(out, INT32_MAX);
        desc.shift = 17;
        RUN_OP(matmul, &desc, .a = shorts, .b = shorts, .out = &out);
        ck_assert_int_eq(out, 16384);
        desc = integer_matmul(TW_S32, TW_S32, TW_S32, 5, isa);
        desc.shift = 62;
        RUN_OP(matmul, &desc, .a = longs, .b = longs, .out = &out);
        ck_assert_int_eq(out, 5);
    }
}

static tw_matmul_desc sound_layer(void)
{
    tw_matmul_desc desc = integer_matmul(TW_U8, TW_S8, TW_S8, 2, 0);
    desc.b.shape[1] = desc.out.shape[1] = 2;
    desc.a.scale = desc.b.scale = desc.out.scale = 1;
    return desc;
}

START_TEST(an_unsound_stage_is_refused)
{
    const tw_matmul_desc sound = sound_layer();
    REFUSE_CHANGED(matmul, d.a.zero_point = -1, TW_INVALID, "a.zero_point (-1) is outside u8 (0 to 255)");
    REFUSE_CHANGED(matmul, d.out.zero_point = 128, TW_INVALID, "out.zero_point (128) is outside s8");
    REFUSE_CHANGED(matmul, d.multiplier = -5, TW_INVALID, "multiplier (-5) is outside 0 to 2147483647");
    REFUSE_CHANGED(matmul, d.shift = 3, TW_INVALID, "shift (3) has no multiplier");
    REFUSE_CHANGED(matmul, (d.multiplier = 1 << 30, d.shift = -31), TW_INVALID, "shift (-31) is outside -30 to 31");
    REFUSE_CHANGED(matmul, (d.rounding = TW_ROUND_SHIFT, d.shift = 32), TW_INVALID, "shift (32) is outside 0 to 31");
    REFUSE_CHANGED(matmul, d.multipliers = d.shifts = tw_vector(TW_S32, 3), TW_INVALID,
                   "multipliers.shape[0] (3) differs from N");
    REFUSE_CHANGED(matmul, d.multipliers = tw_vector(TW_S32, 2), TW_INVALID, "multipliers need shifts");
    REFUSE_CHANGED(matmul, d.scales = tw_vector(TW_F32, 2), TW_INVALID, "scales go with TW_ROUND_FP32");
    REFUSE_CHANGED(matmul, (d.flags = TW_MIN | TW_MAX, d.min = 1), TW_INVALID, "min (1) is not at or below max (0)");
    REFUSE_CHANGED(matmul, (d.flags = TW_MAX, d.max = 255), TW_INVALID, "max (255) is not an integer within s8");
    REFUSE_CHANGED(matmul, (d.rounding = TW_ROUND_SHIFT, d.out.scale = 4), TW_INVALID, "the scales come to 0.25, but");
    REFUSE_CHANGED(matmul, d.b.scale = 0, TW_INVALID, "b.scale (0)");
    REFUSE_CHANGED(matmul, d.a.scale = -2, TW_INVALID, "a.scale (-2)");
    REFUSE_CHANGED(matmul, d.out.scale = NAN, TW_INVALID, "out.scale (nan)");
    REFUSE_CHANGED(matmul, d.out.scale = 1e-12F, TW_INVALID, "the scales come to 1e12");
    REFUSE_CHANGED(matmul, d.rounding = TW_ROUND_DIV255, TW_INVALID, "rounding (4)");
    REFUSE_CHANGED(matmul, (d.out.type = TW_S32, d.shift = 1), TW_INVALID, "s32 gets the accumulators as they are");
    REFUSE_CHANGED(matmul, d.b.type = TW_S16, TW_INVALID, "b.type (s16) differs from a.type (u8)");
    REFUSE_CHANGED(matmul, d.bias = tw_vector(TW_S8, 2), TW_INVALID, "bias.type (s8) must be s32");
    REFUSE_CHANGED(matmul, d.c = d.out, TW_INVALID, "c.scale");
    REFUSE_CHANGED(matmul, (d.a.type = d.b.type = d.out.type = TW_S16, d.b.zero_point = 1), TW_INVALID,
                   "must be 0 for s16");
}

START_TEST(a_run_checks_per_channel_parameters_and_weights)
{
    tw_matmul_desc desc = sound_layer();
    desc.flags = TW_PACKED_B;
    desc.multipliers = desc.shifts = tw_vector(TW_S32, 2);
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    const guarded packed = guarded_take(tw_packed_size(&plan), GUARD_AFTER);
    ASSERT_OK(tw_pack_weights(&plan, &(tw_operands){.b = (int8_t[]){2, 4, 6, 8}}, packed.data, packed.size, &error));

    int32_t multipliers[] = {1 << 30, -1}, shifts[] = {0, 32};
    int8_t out[] = {9, 9};
    const tw_operands operands = {
        .a = (uint8_t[]){1, 1}, .b = packed.data, .out = out, .multipliers = multipliers, .shifts = shifts};
    ASSERT_REFUSED(run_planned(&plan, operands, &error), TW_INVALID, "multipliers[1] (-1)");
    multipliers[1] = 1 << 30;
    ASSERT_REFUSED(run_planned(&plan, operands, &error), TW_INVALID, "shifts[1] (32) is outside -30 to 31");
    shifts[1] = 1;
    desc.a.zero_point = 1;
    ASSERT_REFUSED(multiply(&desc, operands, &error), TW_MISMATCH, "a zero point differs");
    ASSERT_ELEMENTS(out, int8_t, 9, 9);
    ASSERT_OK(run_planned(&plan, operands, &error));
    ASSERT_ELEMENTS(out, int8_t, 4, 3);

    desc = sound_layer();
    desc.rounding = TW_ROUND_FP32;
    desc.scales = tw_vector(TW_F32, 2);
    ASSERT_REFUSED(
        multiply(&desc, (tw_operands){.a = shifts, .b = shifts, .out = out, .scales = (float[]){1, NAN}}, &error),
        TW_INVALID, "scales[1] (nan)");
}

void add_quantised_tests(Suite *suite)
{
    ADD_TESTS(suite, "quantised", pairs_of_bytes_never_saturate, zero_points_are_subtracted,
              the_largest_sums_are_exact_and_then_wrap, each_rounding_gives_its_own_answer, a_scale_of_one_saturates,
              a_real_scale_gives_its_multiplier_and_shift, wide_accumulators_do_not_wrap, an_unsound_stage_is_refused,
              a_run_checks_per_channel_parameters_and_weights);
}
