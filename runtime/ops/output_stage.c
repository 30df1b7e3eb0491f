#include "output_stage.h"

/* The division is done by hand, in exact operations, because an x87 would round it twice. */
TW_PRIVATE bool tw_split_scale(double dividend, double divisor, int32_t *multiplier, int32_t *shift)
{
    if (!(dividend >= 0 && dividend < 0x1p30 * divisor))
        return false;
    int32_t right = -31;
    for (divisor *= 0x1p30; dividend < divisor && right <= TW_DEAD_SHIFT + 1; right++)
        dividend *= 2;
    uint64_t quotient = 0; /* the 53 bits of a double, and one to round by */
    for (int bit = 0; bit < 54; bit++) {
        const bool fits = dividend >= divisor;
        quotient = 2 * quotient + fits;
        dividend = 2 * (fits ? dividend - divisor : dividend);
    }
    const uint64_t nearest = (quotient + 1) >> 1, rounded = ((nearest >> 21) + 1) >> 1;
    const bool carries = rounded > INT32_MAX, is_dead = right - (nearest >> 53 != 0) > TW_DEAD_SHIFT;
    if (right - carries < TW_LEAST_SHIFT)
        return false;
    *multiplier = is_dead ? 0 : (int32_t)(rounded >> carries);
    *shift = is_dead ? TW_DEAD_SHIFT : right - carries;
    return true;
}

tw_status tw_multiplier_for(double scale, int32_t *multiplier, int32_t *shift, tw_error *error)
{
    const tw_report report = {"output stage", error};
    if (multiplier == NULL || shift == NULL)
        return TW_FAIL(&report, TW_INVALID, "multiplier or shift is NULL");
    if (!tw_split_scale(scale, 1, multiplier, shift))
        return TW_FAIL(&report, TW_INVALID, "the scale (%g) is not from 0 to below 2^30", scale);
    return TW_OK;
}

TW_PRIVATE tw_status tw_check_zero_point(const tw_report *report, const char *name, const tw_tensor *tensor)
{
    tw_tensor scaled = *tensor;
    scaled.scale = tensor->scale == 0 ? 1 : tensor->scale;
    return tw_check_quantised(report, name, &scaled);
}

/* `misuse` says why the rounding and the other fields leave no place for this parameter, or is NULL. */
static tw_status read_channel_vector(const tw_report *report, const char *name, const tw_tensor *tensor, tw_type type,
                                     const char *misuse, const tw_layout *out, tw_layout *vector)
{
    TW_TRY(tw_read_optional_tensor(report, name, tensor, vector));
    if (vector->type == TW_NONE)
        return TW_OK;
    if (misuse != NULL)
        return TW_FAIL(report, TW_INVALID, "%s %s", name, misuse);
    if (vector->type != type || vector->rank != 1 || (vector->stride[TW_COL] != 0 && vector->stride[TW_COL] != 1))
        return TW_FAIL(report, TW_INVALID, "%s (%s, rank %u) is not a dense vector of %s", name,
                       tw_types[vector->type].name, (unsigned)vector->rank, tw_types[type].name);
    return tw_check_same_size(report, vector, TW_COL, out, TW_COL, "N");
}

TW_PRIVATE tw_status tw_read_per_channel(const tw_report *report, const tw_stage_request *request, tw_plan_head *plan,
                                         const tw_layout *out, tw_stage *stage, tw_per_channel *channels)
{
    const bool floats = stage->rounding == TW_ROUND_FP32, multiplies = !floats && stage->rounding != TW_ROUND_SHIFT;
    stage->has_multipliers = tw_is_present(request->multipliers);
    stage->has_shifts = tw_is_present(request->shifts);
    stage->has_scales = tw_is_present(request->scales);
    stage->channels = out->shape[TW_COL];
    TW_TRY(read_channel_vector(report, "multipliers", request->multipliers, TW_S32,
                               !multiplies          ? "do not go with TW_ROUND_FP32 or SHIFT"
                               : !stage->has_shifts ? "need shifts beside them"
                                                    : NULL,
                               out, &channels->multipliers));
    TW_TRY(read_channel_vector(report, "shifts", request->shifts, TW_S32,
                               floats                                  ? "do not go with TW_ROUND_FP32"
                               : multiplies && !stage->has_multipliers ? "need multipliers beside them"
                                                                       : NULL,
                               out, &channels->shifts));
    TW_TRY(read_channel_vector(
        report, "scales", request->scales, TW_F32,
        floats ? NULL : "go with TW_ROUND_FP32; otherwise give multipliers and shifts, from tw_multiplier_for", out,
        &channels->scales));
    if ((request->multiplier != 0 && (!multiplies || stage->has_shifts)) ||
        (request->shift != 0 && (floats || stage->has_shifts)))
        return TW_FAIL(
            report, TW_INVALID,
            "multiplier (%d) or shift (%d) does not apply with this rounding (%u) or with per-channel parameters",
            (int)request->multiplier, (int)request->shift, (unsigned)stage->rounding);
    tw_add_input(plan, tw_footprint_of(&channels->multipliers, TW_FIELD(multipliers), out, false));
    tw_add_input(plan, tw_footprint_of(&channels->shifts, TW_FIELD(shifts), out, false));
    tw_add_input(plan, tw_footprint_of(&channels->scales, TW_FIELD(scales), out, false));
    return TW_OK;
}

/* With an index, the message names an element of the per-channel parameter. */
static tw_status check_range(const tw_report *report, const char *name, const size_t *index, int32_t value, int32_t min,
                             int32_t max)
{
    if (value >= min && value <= max)
        return TW_OK;
    tw_begin_message(report, TW_INVALID, "%s", name);
    if (index != NULL)
        tw_extend_message(report, "s[%zu]", *index);
    tw_extend_message(report, " (%d) is outside %d to %d", (int)value, (int)min, (int)max);
    return TW_INVALID;
}

static int32_t least_shift(const tw_stage *stage)
{
    return stage->rounding == TW_ROUND_SHIFT ? 0 : TW_LEAST_SHIFT;
}

static float combined_scale(const tw_stage *stage, float column_scale)
{
    return tw_divide(tw_rounded(stage->row_scale * column_scale), stage->out_scale);
}

static tw_status read_scales(const tw_report *report, const tw_stage_request *request, tw_stage *stage)
{
    if (request->rows != NULL)
        TW_TRY(tw_check_quantised(report, "a", request->rows));
    if (!stage->has_scales)
        TW_TRY(tw_check_quantised(report, request->weights_name, request->weights));
    TW_TRY(tw_check_quantised(report, "out", request->out));
    stage->row_scale = request->rows != NULL ? request->rows->scale : 1;
    stage->out_scale = request->out->scale;
    stage->scale = combined_scale(stage, request->weights->scale);
    if (stage->rounding == TW_ROUND_FP32 && stage->scale <= FLT_MAX)
        return TW_OK;
    const double acc_scale = (double)stage->row_scale * request->weights->scale;
    if (stage->rounding == TW_ROUND_FP32 ||
        !tw_split_scale(acc_scale, stage->out_scale, &stage->multiplier, &stage->shift))
        return TW_FAIL(report, TW_INVALID, "the scales come to %g, which is %s", acc_scale / stage->out_scale,
                       stage->rounding == TW_ROUND_FP32 ? "past a float" : "not below 2^30");
    return TW_OK;
}

/* A shift with neither a multiplier nor a rounding is a caller's slip, unless it is the pair of a dead channel. */
static tw_status check_multiplier(const tw_report *report, const tw_stage_request *request)
{
    if (request->multiplier == 0 && request->shift != TW_DEAD_SHIFT && request->rounding == TW_ROUND_DEFAULT)
        return TW_FAIL(report, TW_INVALID, "shift (%d) has no multiplier; for a shift alone, set TW_ROUND_SHIFT",
                       (int)request->shift);
    return check_range(report, "multiplier", NULL, request->multiplier, 0, INT32_MAX);
}

/* A shift cannot come from scales, and to ignore them would give a result that they contradict. */
static tw_status check_unscaled(const tw_report *report, const tw_stage_request *request)
{
    const double acc_scale = (request->rows != NULL ? (double)request->rows->scale : 1) * request->weights->scale;
    if (acc_scale == 0 || request->out->scale == 0 || acc_scale == request->out->scale)
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "the scales come to %g, but TW_ROUND_SHIFT goes by shift alone, and that is 0",
                   acc_scale / request->out->scale);
}

static tw_status read_limit(const tw_report *report, const char *name, const char *flag, bool flagged, double *limit,
                            const tw_type_info *type, double otherwise)
{
    TW_TRY(tw_read_flagged(report, name, flag, flagged, limit, otherwise));
    if (!(*limit >= type->min && *limit <= type->max) || *limit != (int32_t)*limit)
        return TW_FAIL(report, TW_INVALID, "%s (%g) is not an integer within %s (%d to %d)", name, *limit, type->name,
                       (int)type->min, (int)type->max);
    return TW_OK;
}

TW_PRIVATE tw_status tw_read_limits(const tw_report *report, tw_limits limits, const tw_tensor *out, tw_stage *stage)
{
    const tw_type_info *type = &tw_types[out->type];
    TW_TRY(tw_check_zero_point(report, "out", out));
    if (out->type == TW_S32 && out->zero_point != 0)
        return TW_FAIL(report, TW_INVALID, "out.zero_point (%d) must be 0 for s32", (int)out->zero_point);
    TW_TRY(read_limit(report, "min", "TW_MIN", limits.flags & TW_MIN, &limits.min, type, type->min));
    TW_TRY(read_limit(report, "max", "TW_MAX", limits.flags & TW_MAX, &limits.max, type, type->max));
    TW_TRY(tw_check_order(report, &limits));
    stage->zero_point = out->zero_point;
    stage->min = (int32_t)limits.min - stage->zero_point;
    stage->max = (int32_t)limits.max - stage->zero_point;
    return TW_OK;
}

TW_PRIVATE tw_status tw_scale_stage(const tw_report *report, double dividend, double divisor, tw_stage *stage)
{
    if (!tw_split_scale(dividend, divisor, &stage->multiplier, &stage->shift))
        return TW_FAIL(report, TW_INVALID, "the scales come to %g, which is not below 2^30", dividend / divisor);
    stage->rounding = TW_ROUND_DOUBLE;
    stage->shifts_left = stage->shift < 0;
    return TW_OK;
}

TW_PRIVATE tw_status tw_read_stage(const tw_report *report, const tw_stage_request *request, tw_plan_head *plan,
                                   const tw_layout *out, tw_stage *stage, tw_per_channel *channels)
{
    const bool wide = request->acc_bits > 32;
    const uint32_t rounding = request->rounding != TW_ROUND_DEFAULT ? request->rounding
                              : wide                                ? TW_ROUND_SHIFT
                                                                    : TW_ROUND_DOUBLE;
    if (rounding != TW_ROUND_SHIFT &&
        (wide || (rounding != TW_ROUND_FP32 && (rounding < TW_ROUND_DOUBLE || rounding > TW_ROUND_SINGLE))))
        return TW_FAIL(report, TW_INVALID, "rounding (%u) is not %s", (unsigned)rounding,
                       wide ? "TW_ROUND_SHIFT, which s16 and s32 inputs need"
                            : "TW_ROUND_DOUBLE, DOUBLE_UP, SINGLE, FP32 or SHIFT");
    *stage = (tw_stage){.rounding = (uint8_t)rounding,
                        .multiplier = request->multiplier,
                        .shift = request->shift,
                        .most_shift = (uint8_t)(request->acc_bits - 1)};
    TW_TRY(tw_read_limits(report, TW_LIMITS_OF(request), request->out, stage));
    TW_TRY(tw_read_per_channel(report, request, plan, out, stage, channels));

    if (rounding != TW_ROUND_SHIFT && !stage->has_shifts && request->multiplier == 0 && request->shift == 0)
        TW_TRY(read_scales(report, request, stage));
    else if (rounding != TW_ROUND_SHIFT && !stage->has_shifts)
        TW_TRY(check_multiplier(report, request));
    else if (!stage->has_shifts && request->shift == 0)
        TW_TRY(check_unscaled(report, request));
    TW_TRY(check_range(report, "shift", NULL, stage->shift, least_shift(stage), stage->most_shift));
    /* Only what the kernels read may tell two problems apart. */
    stage->scale = rounding == TW_ROUND_FP32 && !stage->has_scales ? stage->scale : 0;
    stage->row_scale = stage->has_scales ? stage->row_scale : 0;
    stage->out_scale = stage->has_scales ? stage->out_scale : 0;
    stage->shifts_left = stage->has_multipliers || stage->shift < (rounding == TW_ROUND_SINGLE);
    return TW_OK;
}

static tw_status check_channel_values(const tw_report *report, const char *name, const int32_t *vector, size_t count,
                                      int32_t min, int32_t max)
{
    if (!TW_IS_SMALL && !tw_any_outside(vector, count, min, max))
        return TW_OK;
    for (size_t j = 0; j < count; j++)
        if ((uint32_t)vector[j] - (uint32_t)min > (uint32_t)(max - min))
            return check_range(report, name, &(size_t){j}, vector[j], min, max);
    return TW_OK;
}

TW_PRIVATE tw_status tw_check_per_channel(const tw_report *report, const tw_stage *stage, const tw_operands *operands)
{
    if (stage->has_multipliers)
        TW_TRY(
            check_channel_values(report, "multiplier", operands->multipliers, (size_t)stage->channels, 0, INT32_MAX));
    if (stage->has_shifts)
        TW_TRY(check_channel_values(report, "shift", operands->shifts, (size_t)stage->channels, least_shift(stage),
                                    stage->most_shift));
    float largest = 0;
    for (size_t j = 0; stage->has_scales && j < stage->channels; j++) {
        if (!(operands->scales[j] >= 0))
            return TW_FAIL(report, TW_INVALID, "scales[%zu] (%g) is not 0 or more", j, (double)operands->scales[j]);
        largest = operands->scales[j] > largest ? operands->scales[j] : largest;
    }
    if (stage->has_scales && combined_scale(stage, largest) > FLT_MAX)
        return TW_FAIL(report, TW_INVALID, "the largest of scales (%g) comes to more than a float", (double)largest);
    return TW_OK;
}
