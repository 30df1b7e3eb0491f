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

START_TEST(a_product_takes_what_tis_model_says)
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

START_TEST(what_cannot_be_priced_is_refused)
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
    ADD_TESTS(suite, "estimate", a_product_takes_what_tis_model_says, what_cannot_be_priced_is_refused);
}
