#include "base/half.h"
#include "ops/elementwise/elementwise.h"

static tw_status read_float_mode(const tw_report *report, tw_mul_desc *desc, tw_op_constants *constants)
{
    if (desc->rounding != TW_ROUND_DEFAULT || desc->shift != 0 || desc->flags & TW_WRAP)
        return TW_FAIL(report, TW_INVALID, "rounding (%u), shift (%d) and TW_WRAP do not apply to floats",
                       (unsigned)desc->rounding, (int)desc->shift);
    TW_TRY(tw_read_scale(report, desc->flags, &desc->scale));
    constants->mul.scale = desc->out.type == TW_F16 ? tw_nearest_half(desc->scale) : tw_rounded((float)desc->scale);
    if (constants->mul.scale == 0 || (desc->out.type == TW_F16 && constants->mul.scale > 65504))
        return TW_FAIL(report, TW_INVALID, "scale (%g) is not positive and finite as an f16", desc->scale);
    return TW_OK;
}

static tw_status read_integer_mode(const tw_report *report, const tw_mul_desc *desc, tw_variant *variant,
                                   tw_op_constants *constants)
{
    const uint32_t rounding = desc->rounding != TW_ROUND_DEFAULT ? desc->rounding : TW_ROUND_TRUNC;
    const int most = rounding == TW_ROUND_DIV255 ? 0 : (int)tw_min((size_t)16 * tw_types[variant->a].size, 64) - 1;
    if (rounding > TW_ROUND_DIV255)
        return TW_FAIL(report, TW_INVALID, "rounding (%u) is not TW_ROUND_TRUNC, FLOOR, SHIFT or DIV255",
                       (unsigned)rounding);
    if (desc->shift < 0 || desc->shift > most)
        return TW_FAIL(report, TW_INVALID, "shift (%d) is outside 0 to %d, the range for these types and this rounding",
                       (int)desc->shift, most);
    if (desc->flags & TW_SCALE || desc->scale != 0)
        return TW_FAIL(report, TW_INVALID, "scale (%g) and TW_SCALE do not apply to integers, which take shift",
                       desc->scale);

    const bool rounds_up = rounding == TW_ROUND_SHIFT && desc->shift != 0;
    variant->rounding = (uint8_t)(rounds_up || rounding == TW_ROUND_DIV255 ? rounding : TW_ROUND_TRUNC);
    variant->wraps = (desc->flags & TW_WRAP) != 0;
    if (variant->wraps && rounding != TW_ROUND_DIV255 && desc->shift == 0 && variant->a == variant->b &&
        variant->a == variant->out)
        variant->rounding = TW_ROUND_NONE;
    constants->mul.shift = desc->shift - rounds_up;
    constants->mul.toward_zero = rounding == TW_ROUND_TRUNC ? (int64_t)tw_low_bits((size_t)desc->shift) : 0;
    return TW_OK;
}

tw_status tw_mul_init(tw_plan *storage, const tw_mul_desc *given, tw_error *error)
{
    static const tw_op op = {"mul", TW_OP_MUL, tw_mul_kernels, TW_ELEMENTWISE_OP};
    const tw_report report = {op.name, error};
    tw_elementwise_plan *plan = (tw_elementwise_plan *)storage;
    tw_mul_desc desc;
    tw_layout x[3];

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_mul_desc, out, TW_SCALE | TW_WRAP), given, &desc));
    TW_TRY(tw_read_unquantised(&report, (const tw_tensor *const[]){&desc.a, &desc.b, &desc.out}, x));

    /* The kernels take the wider input first. */
    const size_t first = x[0].type == TW_U8 && x[1].type == TW_S16 && x[2].type == TW_S16;
    const tw_elementwise_input inputs[] = {{&x[0], TW_FIELD(a)}, {&x[1], TW_FIELD(b)}, {&x[0], TW_FIELD(a)}};
    tw_variant variant = {.a = x[first].type, .b = x[1 - first].type, .out = x[2].type};
    TW_TRY(tw_check_variant_types(&report, &op, &variant));
    TW_TRY(tw_is_float(variant.a) ? read_float_mode(&report, &desc, &plan->problem.constants)
                                  : read_integer_mode(&report, &desc, &variant, &plan->problem.constants));
    TW_TRY(tw_choose_variant(&report, plan, &desc, &variant));
    tw_finish_elementwise(plan, &x[2], inputs + first, 2);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
