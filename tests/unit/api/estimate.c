/* tw_estimate, from a build that is for another target. */
#include "unit.h"

static tw_cycles cube_on(const char *core, size_t side, uint32_t isas)
{
    const tw_tensor x = tw_matrix(TW_S8, side, side);
    const tw_matmul_desc desc = {
        .size = sizeof desc, .isas = isas, .a = x, .b = x, .out = x, .rounding = TW_ROUND_SHIFT};
    tw_plan plan;
    tw_cycles cycles;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    ASSERT_OK(tw_estimate(&plan, core, &cycles, &error));
    return cycles;
}

#define ASSERT_CYCLES(cycles, ...)                    \
    do {                                              \
        const tw_cycles got = cycles;                 \
        ASSERT_ELEMENTS(&got, uint64_t, __VA_ARGS__); \
    } while (0)

START_TEST(a_matmul_takes_what_tis_model_says)
{
    FOR_EACH_ISA (isa) {
        ASSERT_CYCLES(cube_on("c7100", 64, isa), 64, 253, 255);
        ASSERT_CYCLES(cube_on("c7100", 128, isa), 512, 701, 711);
        ASSERT_CYCLES(cube_on("c7120", 256, isa), 4096, 4285, 4340);
        ASSERT_CYCLES(cube_on("c7504", 64, isa), 256, 32 * (8 + 2) + 61, 32 * (8 + 2) + 61 + 4 + 6);
        ASSERT_CYCLES(cube_on("c7524", 1, isa), 1, 157, 159);
        ASSERT_CYCLES(cube_on("c7100", 0, isa), 0, 0, 0);
    }
}

static tw_cycles layer_on(const char *core, tw_type type, size_t m)
{
    const tw_matmul_desc desc = {.size = sizeof desc,
                                 .flags = TW_PACKED_B,
                                 .a = tw_matrix(type, m, 256),
                                 .b = tw_matrix(type, 256, 256),
                                 .out = tw_matrix(type == TW_S8 ? TW_S32 : type, m, 256)};
    tw_plan plan;
    tw_cycles cycles;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    ASSERT_OK(tw_estimate(&plan, core, &cycles, &error));
    return cycles;
}

START_TEST(ideal_is_the_makers_peak)
{
    static const struct {
        const char *core;
        tw_type type;
        uint64_t multiply_adds_a_cycle;
    } peaks[] = {{"haswell", TW_F32, 16},    {"haswell", TW_F64, 8},          {"skylake-sp", TW_F32, 32},
                 {"zen3", TW_F32, 16},       {"sapphire-rapids", TW_S8, 128}, {"cortex-a55", TW_F32, 4},
                 {"cortex-a55", TW_S8, 16},  {"cortex-a72", TW_F32, 4},       {"cortex-a76", TW_F32, 8},
                 {"neoverse-n1", TW_S8, 32}, {"neoverse-v2", TW_F32, 16},     {"neoverse-v2", TW_S8, 128}};
    for (size_t i = 0; i < COUNT(peaks); i++) {
        const tw_cycles x = layer_on(peaks[i].core, peaks[i].type, 240);
        ck_assert_msg(x.ideal * peaks[i].multiply_adds_a_cycle == UINT64_C(240) * 256 * 256, "%s takes %.0f cycles",
                      peaks[i].core, (double)x.ideal);
        ck_assert_msg(x.est > x.arch && x.est < 4 * x.ideal, "%s takes %.0f cycles", peaks[i].core, (double)x.est);
    }
}

START_TEST(one_row_waits_for_its_weights)
{
    const tw_cycles row = layer_on("cortex-a76", TW_F32, 1), rows = layer_on("cortex-a76", TW_F32, 240);
    ck_assert_uint_gt(row.est * 240, rows.est * 5 / 4);
}

START_TEST(what_cannot_be_estimated_is_refused)
{
    const tw_tensor x = tw_vector(TW_F16, 9);
    tw_plan plan = {0};
    tw_cycles cycles;
    ASSERT_REFUSED(tw_estimate(&plan, "c7100", &cycles, &error), TW_INVALID, "successful init");
    ASSERT_OK(tw_add_init(&plan, &(tw_add_desc){.size = sizeof(tw_add_desc), .c = x, .out = x}, &error));
    ASSERT_REFUSED(tw_estimate(&plan, "c66", &cycles, &error), TW_UNSUPPORTED, "(c66) is none of c7100 c7120");
    ASSERT_REFUSED(tw_estimate(&plan, NULL, &cycles, &error), TW_INVALID, "core is NULL");
}

void add_estimate_tests(Suite *suite)
{
    ADD_TESTS(suite, "estimate", a_matmul_takes_what_tis_model_says, ideal_is_the_makers_peak,
              one_row_waits_for_its_weights, what_cannot_be_estimated_is_refused);
}
