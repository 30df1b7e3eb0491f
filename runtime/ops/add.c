#include "base/half.h"
#include "ops/elementwise/elementwise.h"

static tw_status check_fixed_point(const tw_report *report, const char *name, const tw_tensor *tensor,
                                   uint32_t frac_bits)
{
    const unsigned bits = 8U * tw_types[tensor->type].size;
    if (tensor->frac_bits >= bits)
        return TW_FAIL(report, TW_INVALID, "%s.frac_bits (%u) is not below the bits of its type (%u)", name,
                       (unsigned)tensor->frac_bits, bits);
    if (tensor->frac_bits != frac_bits)
        return TW_FAIL(report, TW_INVALID, "%s.frac_bits (%u) differs from out.frac_bits (%u)", name,
                       (unsigned)tensor->frac_bits, (unsigned)frac_bits);
    if (tensor->scale != 0 || tensor->zero_point != 0)
        return TW_FAIL(report, TW_INVALID, "%s.scale (%g) and zero_point (%d) do not apply and must be 0", name,
                       (double)tensor->scale, (int)tensor->zero_point);
    return TW_OK;
}

static tw_status read_fixed_beta(const tw_report *report, const tw_add_desc *desc, tw_op_constants *constants)
{
    const uint32_t frac_bits = desc->out.frac_bits;
    TW_TRY(check_fixed_point(report, "out", &desc->out, frac_bits));
    TW_TRY(check_fixed_point(report, "c", &desc->c, frac_bits));
    if (desc->beta != desc->beta)
        return TW_FAIL(report, TW_INVALID, "beta (nan) has no fixed-point value");

    /* To nearest with ties away from zero is half of the doubled value, truncated, with its odd bit. */
    const tw_type_info *type = &tw_types[desc->out.type];
    const double doubled = desc->beta * (double)(2U << frac_bits);
    const int32_t whole = doubled < -0x1p30 ? -(1 << 30) : doubled > 0x1p30 ? 1 << 30 : (int32_t)doubled;
    constants->add.fixed_beta = (int32_t)tw_clamp(whole / 2 + whole % 2, type->min, type->max);
    constants->add.frac_bits = (int32_t)frac_bits;
    constants->add.rounder = (1 << frac_bits) / 2;
    return TW_OK;
}

static tw_status read_float_beta(const tw_report *report, const tw_add_desc *desc, tw_op_constants *constants)
{
    if (desc->out.type == TW_F64)
        constants->add.beta.f64 = desc->beta;
    else
        constants->add.beta.f32 = desc->out.type == TW_F16 ? tw_nearest_half(desc->beta) : (float)desc->beta;
    TW_TRY(tw_check_unquantised(report, "c", &desc->c));
    return tw_check_unquantised(report, "out", &desc->out);
}

tw_status tw_add_init(tw_plan *storage, const tw_add_desc *given, tw_error *error)
{
    static const tw_op op = {"add", TW_OP_ADD, tw_add_kernels, TW_ELEMENTWISE_OP};
    const tw_report report = {op.name, error};
    tw_elementwise_plan *plan = (tw_elementwise_plan *)storage;
    tw_add_desc desc;
    tw_layout c, out;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_add_desc, out, TW_BETA), given, &desc));
    TW_TRY(tw_read_flagged(&report, "beta", "TW_BETA", desc.flags & TW_BETA, &desc.beta, 1));
    TW_TRY(tw_read_tensor(&report, "c", &desc.c, &c));
    TW_TRY(tw_read_tensor(&report, "out", &desc.out, &out));
    TW_TRY(tw_check_broadcasts(&report, &c, &out, TW_MAX_RANK));
    tw_variant variant = {.a = out.type, .b = c.type, .out = out.type};
    TW_TRY(tw_check_variant_types(&report, &op, &variant));
    TW_TRY((tw_is_float(out.type) ? read_float_beta : read_fixed_beta)(&report, &desc, &plan->problem.constants));
    if (!tw_is_float(out.type) && plan->problem.constants.add.fixed_beta == 1 << plan->problem.constants.add.frac_bits)
        variant.rounding = TW_ROUND_NONE;
    TW_TRY(tw_choose_variant(&report, plan, &desc, &variant));
    plan->run = desc.beta != 0 ? plan->run : NULL;
    tw_finish_elementwise(plan, &out, (const tw_elementwise_input[]){{&out, TW_FIELD(out)}, {&c, TW_FIELD(c)}}, 2);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
