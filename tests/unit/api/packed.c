/* Packed weights: the per-channel parameters that they may hold, their size, and the rounding of the inline epilogue.
 */
#include "../../tools/support/formulas.h"
#include "../../tools/support/random.h"
#include "unit.h"

static char packed[1 << 14];

static tw_matmul_desc per_channel_layer(size_t m, size_t n, size_t k, uint32_t isas)
{
    return (tw_matmul_desc){.size = sizeof(tw_matmul_desc),
                            .isas = isas,
                            .flags = TW_PACKED_B | TW_TRANSPOSE_B,
                            .a = tw_matrix(TW_S8, m, k),
                            .b = tw_matrix(TW_S8, n, k),
                            .bias = tw_vector(TW_S32, n),
                            .out = tw_matrix(TW_S8, m, n),
                            .multipliers = tw_vector(TW_S32, n),
                            .shifts = tw_vector(TW_S32, n)};
}

/* Its accumulators are 80 and 160. */
static const int8_t two_inputs[4] = {1, 1, 1, 1}, two_columns[8] = {20, 20, 20, 20, 40, 40, 40, 40};
static const int32_t no_bias[2], halves[2] = {1 << 30, 1 << 30}, by_eight[2] = {2, 2};

static tw_status pack_two(const tw_plan *plan, const int32_t *multipliers, const int32_t *shifts, tw_error *error)
{
    const tw_operands weights = {.b = two_columns, .bias = no_bias, .multipliers = multipliers, .shifts = shifts};
    return tw_pack_weights(plan, &weights, packed, sizeof packed, error);
}

START_TEST(a_run_takes_the_packed_parameters_unless_it_has_its_own)
{
    FOR_EACH_ISA (isa) {
        const tw_matmul_desc desc = per_channel_layer(1, 2, 4, isa);
        tw_plan plan;
        int8_t out[2];
        int32_t shifts[2] = {2, 4};
        tw_operands operands = {.a = two_inputs, .b = packed, .out = out};
        ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
        ASSERT_OK(pack_two(&plan, halves, shifts, &error));
        shifts[0] = shifts[1] = 1;
        ASSERT_OK(run_planned(&plan, operands, &error));
        ASSERT_ELEMENTS(out, int8_t, 10, 5);

        operands.multipliers = halves;
        ASSERT_REFUSED(run_planned(&plan, operands, &error), TW_INVALID, "shifts is NULL");
        operands.shifts = shifts;
        ASSERT_OK(run_planned(&plan, operands, &error));
        ASSERT_ELEMENTS(out, int8_t, 20, 40);
    }
}

START_TEST(weights_without_room_for_parameters_serve_a_run_that_has_its_own)
{
    const tw_matmul_desc desc = per_channel_layer(1, 2, 4, 0);
    tw_matmul_desc per_tensor = desc;
    per_tensor.multipliers = per_tensor.shifts = (tw_tensor){0};
    per_tensor.multiplier = halves[0];
    tw_plan packer, plan;
    ASSERT_OK(tw_matmul_init(&packer, &per_tensor, &error));
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    ASSERT_OK(pack_two(&packer, NULL, NULL, &error));

    int8_t *out = (int8_t *)packed + tw_packed_size(&packer);
    tw_operands operands = {.a = two_inputs, .b = packed, .out = out, .multipliers = halves, .shifts = by_eight};
    ASSERT_OK(run_planned(&plan, operands, &error));
    ASSERT_ELEMENTS(out, int8_t, 10, 20);
    operands.out = out - 1;
    ASSERT_REFUSED(run_planned(&plan, operands, &error), TW_OVERLAP, "overlaps b");
}

START_TEST(parameters_that_are_missing_or_unsound_are_refused)
{
    tw_matmul_desc desc = per_channel_layer(1, 2, 4, 0);
    tw_plan plan;
    int8_t out[2] = {9, 9};
    const tw_operands operands = {.a = two_inputs, .b = packed, .out = out};
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    ASSERT_OK(pack_two(&plan, NULL, NULL, &error));
    ASSERT_REFUSED(run_planned(&plan, operands, &error), TW_INVALID, "packed without per-channel parameters");
    ASSERT_ELEMENTS(out, int8_t, 9, 9);

    ASSERT_OK(pack_two(&plan, halves, by_eight, &error));
    ASSERT_REFUSED(pack_two(&plan, halves, NULL, &error), TW_INVALID, "shifts is NULL");
    ASSERT_REFUSED(pack_two(&plan, halves, (int32_t[]){2, 32}, &error), TW_INVALID, "shifts[1] (32)");
    ASSERT_REFUSED(pack_two(&plan, halves, (const void *)(packed + 64 - (uintptr_t)packed % 4), &error), TW_OVERLAP,
                   "shifts");
    ASSERT_OK(run_planned(&plan, operands, &error));
    ASSERT_ELEMENTS(out, int8_t, 10, 20);

    desc.rounding = TW_ROUND_SHIFT;
    desc.multipliers = (tw_tensor){0};
    ASSERT_REFUSED(multiply(&desc, operands, &error), TW_MISMATCH, "another output stage");
}

/* With weights of 0, the bias is the accumulator. Most lie at or beside one of the steps of the result. */
static int32_t accumulator_near_a_step(int32_t multiplier, int32_t shift)
{
    const double step = ((double)random_between(-130, 130) + 0.5) * (double)(INT64_C(1) << shift) - 0.5;
    const double acc = step * 0x1p31 / (multiplier != 0 ? multiplier : 1) + (double)random_between(-2, 2);
    return (int32_t)(one_in(8) || magnitude(acc) > INT32_MAX ? random_element(TW_S32) : acc);
}

START_TEST(the_inline_epilogue_rounds_as_the_formula_does)
{
    enum { N = 128 };
    static const int8_t zeros[4 * N];
    static const int32_t multipliers_with_ties[] = {0, 1, 1 << 29, 1 << 30, 3 << 29, 5 << 28, INT32_MAX};
    random_seed(1);
    FOR_EACH_ISA (isa) {
        for (size_t round = 0; round < 400; round++) {
            tw_matmul_desc desc = per_channel_layer(1 + round % 2, N, 4, isa);
            desc.rounding = round % 8 < 6 ? TW_ROUND_DOUBLE : TW_ROUND_DOUBLE_UP;
            desc.out.zero_point = round % 8 < 2 ? INT8_MIN : 0;
            int32_t bias[N], multipliers[N], shifts[N];
            for (size_t j = 0; j < N; j++) {
                multipliers[j] = one_in(2) ? PICK(multipliers_with_ties) : (int32_t)random_between(1 << 30, INT32_MAX);
                shifts[j] = (int32_t)random_between(2, one_in(2) ? 8 : 31);
                bias[j] = accumulator_near_a_step(multipliers[j], shifts[j]);
            }
            tw_plan plan;
            int8_t out[2 * N];
            const tw_operands weights = {.b = zeros, .bias = bias, .multipliers = multipliers, .shifts = shifts};
            ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
            ASSERT_OK(tw_pack_weights(&plan, &weights, packed, sizeof packed, &error));
            ASSERT_OK(run_planned(&plan, (tw_operands){.a = zeros, .b = packed, .out = out}, &error));
            for (size_t j = 0; j < N; j++) {
                const tw_requantize_desc stage = {
                    .out = desc.out, .rounding = desc.rounding, .multiplier = multipliers[j], .shift = shifts[j]};
                if (out[j] != stage_formula(&stage, wide_sum((wide_int){0}, bias[j])))
                    ck_abort_msg("%s makes %d of %d by (%d, %d)", tw_kernel_name(&plan), out[j], (int)bias[j],
                                 (int)multipliers[j], (int)shifts[j]);
            }
        }
    }
}

static void assert_at_most_twice_as_large(tw_type type, size_t batch, size_t n, size_t k, uint32_t isa)
{
    const tw_matmul_desc desc = {.size = sizeof desc,
                                 .isas = isa,
                                 .flags = TW_PACKED_B,
                                 .a = tw_matrix(type, 1, k),
                                 .b = {.type = type, .rank = 3, .shape = {batch, k, n}},
                                 .out = {.type = type == TW_S8 ? TW_S32 : type, .rank = 3, .shape = {batch, 1, n}}};
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    const size_t own = batch * n * (k * size_of(type) + (type == TW_S8 ? sizeof(int32_t) : 0));
    if (tw_packed_size(&plan) > 2 * own + 4096)
        ck_abort_msg("%s packs %zu*%zux%zu into %zu bytes", tw_kernel_name(&plan), batch, k, n, tw_packed_size(&plan));
}

START_TEST(packed_weights_take_at_most_twice_their_own_size)
{
    static const tw_type types[] = {TW_S8, TW_S16, TW_S32, TW_F16, TW_BF16, TW_F32, TW_F64};
    static const size_t depths[] = {2, 8, 64, 4000, 100000, 1 << 21};
    FOR_EACH_ISA (isa) {
        for (size_t n = 1; n <= 140; n++) {
            for (size_t i = 0; i < COUNT(types) * COUNT(depths); i++)
                assert_at_most_twice_as_large(types[i % COUNT(types)], 1, n, depths[i / COUNT(types)],
                                              isa | TW_ISA_SCALAR);
        }
        assert_at_most_twice_as_large(TW_F32, 10000, 3, 3, isa | TW_ISA_SCALAR);
        assert_at_most_twice_as_large(TW_S8, 10000, 3, 8, isa | TW_ISA_SCALAR);
        assert_at_most_twice_as_large(TW_S8, 1, 1000000, 2, isa | TW_ISA_SCALAR);
    }
}

void add_packed_tests(Suite *suite)
{
    ADD_TESTS(suite, "packed", a_run_takes_the_packed_parameters_unless_it_has_its_own,
              weights_without_room_for_parameters_serve_a_run_that_has_its_own,
              parameters_that_are_missing_or_unsound_are_refused, the_inline_epilogue_rounds_as_the_formula_does,
              packed_weights_take_at_most_twice_their_own_size);
}
