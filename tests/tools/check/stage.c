#include "stage.h"

typedef struct scaling {
    int32_t multiplier, shift;
    float scale;
} scaling;

static scaling random_scaling(uint32_t rounding, unsigned acc_bits, int fitting_shift, bool may_be_small)
{
    const int least = rounding == TW_ROUND_SHIFT ? 0 : -30, most = (int)acc_bits - 1;
    const int near = fitting_shift + (int)random_between(-2, 2);
    scaling drawn = {.shift = one_in(5)      ? (int32_t)random_between(least, most)
                              : near < least ? least
                              : near > most  ? most
                                             : near};
    drawn.multiplier = one_in(4) ? 1 << 30 : one_in(8) ? INT32_MAX : (int32_t)random_between(1 << 30, INT32_MAX);
    if (may_be_small && one_in(8)) /* with a shift that may bring a small one back into range */
        drawn.multiplier >>= (int)random_below(32), drawn.shift = (int32_t)random_between(least, one_in(2) ? 1 : most);
    drawn.scale =
        (float)(drawn.multiplier * 0x1p-61 * (double)(UINT64_C(1) << (31 - (drawn.shift < 31 ? drawn.shift : 31))) / 2);
    return drawn;
}

static void draw_per_channel(stage *x, size_t columns, unsigned acc_bits, int fitting_shift, bool may_be_small)
{
    const uint32_t rounding = x->desc.rounding;
    if (rounding == TW_ROUND_FP32)
        x->scales = make_operand("scales", tw_vector(TW_F32, columns), DENSE);
    else
        x->shifts = make_operand("shifts", tw_vector(TW_S32, columns), DENSE);
    if (rounding != TW_ROUND_FP32 && rounding != TW_ROUND_SHIFT)
        x->multipliers = make_operand("multipliers", tw_vector(TW_S32, columns), DENSE);
    for (size_t j = 0; j < columns; j++) {
        const scaling drawn = random_scaling(rounding, acc_bits, fitting_shift, may_be_small);
        set_element(rounding == TW_ROUND_FP32 ? &x->scales : &x->shifts, j,
                    rounding == TW_ROUND_FP32 ? (double)drawn.scale : drawn.shift);
        if (x->multipliers.data != NULL)
            set_element(&x->multipliers, j, drawn.multiplier);
    }
}

stage random_stage(tw_tensor *out, size_t columns, unsigned acc_bits, unsigned typical_bits, bool may_be_small)
{
    static const uint32_t roundings[] = {TW_ROUND_DOUBLE, TW_ROUND_DOUBLE_UP, TW_ROUND_SINGLE, TW_ROUND_FP32,
                                         TW_ROUND_SHIFT};
    const int fitting_shift = (int)typical_bits + 1 - 8 * (int)size_of(out->type);
    stage x = {.desc.rounding = acc_bits > 32 ? TW_ROUND_SHIFT : PICK(roundings), .row_scale = 1};
    out->zero_point = out->type == TW_S32 || one_in(3) ? 0 : (int32_t)random_element(out->type);
    out->scale = one_in(2) ? 1 : 0.7F;
    x.desc.out = *out;
    draw_limits(out->type, &x.desc.flags, &x.desc.min, &x.desc.max);
    const scaling drawn = random_scaling(x.desc.rounding, acc_bits, fitting_shift, may_be_small);
    if (one_in(2)) {
        draw_per_channel(&x, columns, acc_bits, fitting_shift, may_be_small);
    } else if (x.desc.rounding == TW_ROUND_FP32) {
        x.desc.a.scale = drawn.scale != 0 ? drawn.scale : 1e-12F;
    } else {
        x.desc.multiplier = x.desc.rounding == TW_ROUND_SHIFT ? 0 : drawn.multiplier;
        x.desc.shift = drawn.shift != 0 || drawn.multiplier != 0 ? drawn.shift : 31;
    }
    describe_trial("; rounding %u, multiplier %d, shift %d", (unsigned)x.desc.rounding, (int)x.desc.multiplier,
                   (int)x.desc.shift);
    return x;
}

static operand channel_vector(const char *name, tw_type type, const case_numbers *numbers)
{
    const double count = (double)numbers->count;
    return case_operand(&(case_tensor){.name = name, .type = type, .shape = {1, &count}, .data = *numbers}, false);
}

/* A user derives multipliers and shifts from per-column scales with tw_multiplier_for, and so does a case that gives
 * none. */
static void derive_per_channel(stage *x, const case_numbers *scales, double factor)
{
    x->multipliers = make_operand("multipliers", tw_vector(TW_S32, scales->count), DENSE);
    x->shifts = make_operand("shifts", tw_vector(TW_S32, scales->count), DENSE);
    for (size_t j = 0; j < scales->count; j++) {
        int32_t multiplier = 0, shift = 0;
        const double scale = factor * rounded_to(TW_F32, scales->values[j]) / x->desc.out.scale;
        if (tw_multiplier_for(scale, &multiplier, &shift, NULL) != TW_OK)
            multiplier = -1; /* which the run refuses */
        set_element(&x->multipliers, j, multiplier);
        set_element(&x->shifts, j, shift);
    }
}

stage case_stage(const test_case *given, const case_tensor *columns, float row_scale)
{
    const case_param *multipliers = param_named(given, "multiplier"), *shifts = param_named(given, "shift");
    const case_tensor *out = tensor_named(given, "out");
    stage x = {.desc = {.out.scale = out->scale.count != 0 ? (float)out->scale.values[0] : 0,
                        .rounding = rounding_param(given)}};
    read_limits(given, &x.desc.flags, &x.desc.min, &x.desc.max);
    if (multipliers != NULL && multipliers->numbers.count > 1)
        x.multipliers = channel_vector("multipliers", TW_S32, &multipliers->numbers);
    else
        x.desc.multiplier = (int32_t)number_param(given, "multiplier", 0);
    if (shifts != NULL && shifts->numbers.count > 1)
        x.shifts = channel_vector("shifts", TW_S32, &shifts->numbers);
    else
        x.desc.shift = (int32_t)number_param(given, "shift", 0);
    if (multipliers != NULL && multipliers->numbers.count == 1 && x.desc.multiplier == 0 && x.shifts.data == NULL)
        x.desc.shift = 31; /* to a descriptor, (0, 0) would mean that the scales apply */
    if (columns->scale.count > 1 && (x.desc.rounding == TW_ROUND_FP32 || is_float(out->type)))
        x.scales = channel_vector("scales", TW_F32, &columns->scale);
    else if (columns->scale.count > 1 && shifts == NULL && out->type != TW_S32)
        derive_per_channel(&x, &columns->scale, row_scale);
    return x;
}

tw_operands with_per_channel(tw_operands operands, const stage *x)
{
    operands.multipliers = (const void *)x->multipliers.data;
    operands.shifts = (const void *)x->shifts.data;
    operands.scales = (const void *)x->scales.data;
    return operands;
}

double staged_value(const stage *x, wide_int sum, size_t column)
{
    tw_requantize_desc desc = x->desc;
    desc.multiplier = x->multipliers.data != NULL ? (int32_t)x->multipliers.values[column] : desc.multiplier;
    desc.shift = x->shifts.data != NULL ? (int32_t)x->shifts.values[column] : desc.shift;
    desc.a.scale = (float)(x->row_scale * (x->scales.data != NULL ? x->scales.values[column] : (double)desc.a.scale));
    return stage_formula(&desc, sum);
}
