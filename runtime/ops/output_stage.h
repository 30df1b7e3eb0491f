/* The output stage's part of a descriptor, and the limits of a clamp. */
#ifndef TW_STAGE_H
#define TW_STAGE_H

#include "core/plan.h"

typedef struct tw_stage_request {
    uint32_t flags, rounding;
    int32_t multiplier, shift;
    const tw_tensor *multipliers, *shifts, *scales;
    double min, max;
    const tw_tensor *rows; /* whose scale is the other factor of the accumulators'; or NULL */
    const char *weights_name;
    const tw_tensor *weights; /* whose scale `scales` replaces */
    const tw_tensor *out;
    unsigned acc_bits;
} tw_stage_request;

/* The fields that have the same names in both descriptors. */
#define TW_STAGE_FIELDS(desc)                                                                                  \
    (desc)->flags, (desc)->rounding, (desc)->multiplier, (desc)->shift, &(desc)->multipliers, &(desc)->shifts, \
        &(desc)->scales, (desc)->min, (desc)->max

/* The per-channel parameters; those that are absent have the type TW_NONE. */
typedef struct tw_per_channel {
    tw_layout multipliers, shifts, scales;
} tw_per_channel;

TW_INLINE bool tw_is_present(const tw_tensor *vector)
{
    return vector->type != TW_NONE || vector->rank != 0;
}

/* Fails if the descriptor sets a field of the stage, apart from the limits. `why` says why there is no stage. It is
 * here so that a program of floats links none of the rest. */
TW_INLINE tw_status tw_check_no_stage(const tw_report *report, const tw_stage_request *request, const char *why)
{
    if (request->rounding != TW_ROUND_DEFAULT || request->multiplier != 0 || request->shift != 0 ||
        tw_is_present(request->multipliers) || tw_is_present(request->shifts) || tw_is_present(request->scales))
        return TW_FAIL(report, TW_INVALID,
                       "rounding (%u), multiplier (%d), shift (%d) and per-channel parameters do not apply: %s",
                       (unsigned)request->rounding, (int)request->multiplier, (int)request->shift, why);
    return TW_OK;
}

typedef struct tw_limits {
    uint32_t flags;
    double min, max;
} tw_limits;

#define TW_LIMITS_OF(desc) ((tw_limits){(desc)->flags, (desc)->min, (desc)->max})

TW_INLINE tw_status tw_check_order(const tw_report *report, const tw_limits *limits)
{
    if (!(limits->min <= limits->max))
        return TW_FAIL(report, TW_INVALID, "min (%g) is not at or below max (%g)", limits->min, limits->max);
    return TW_OK;
}

/* A limit without its flag becomes infinite. */
TW_INLINE tw_status tw_read_float_limits(const tw_report *report, tw_limits *limits)
{
    TW_TRY(tw_read_flagged(report, "min", "TW_MIN", limits->flags & TW_MIN, &limits->min, -tw_infinity()));
    TW_TRY(tw_read_flagged(report, "max", "TW_MAX", limits->flags & TW_MAX, &limits->max, tw_infinity()));
    return tw_check_order(report, limits);
}

/* The same for an out of f32, which must not be quantised. */
TW_INLINE tw_status tw_read_f32_limits(const tw_report *report, tw_limits limits, const tw_tensor *out, float *min,
                                       float *max)
{
    TW_TRY(tw_check_unquantised(report, "out", out));
    TW_TRY(tw_read_float_limits(report, &limits));
    *min = (float)limits.min;
    *max = (float)limits.max;
    return TW_OK;
}

/* Gives a stage the limits and the zero point of an integer out. */
TW_PRIVATE tw_status tw_read_limits(const tw_report *report, tw_limits limits, const tw_tensor *out, tw_stage *stage);

/* The multiplier and shift for the double nearest to dividend / divisor; false if that is negative or too large. */
TW_PRIVATE bool tw_split_scale(double dividend, double divisor, int32_t *multiplier, int32_t *shift);

/* Gives a stage that one scale, in TW_ROUND_DOUBLE. */
TW_PRIVATE tw_status tw_scale_stage(const tw_report *report, double dividend, double divisor, tw_stage *stage);

/* Fills in the stage, and adds the per-channel parameters to the plan's inputs. */
TW_PRIVATE tw_status tw_read_stage(const tw_report *report, const tw_stage_request *request, tw_plan_head *plan,
                                   const tw_layout *out, tw_stage *stage, tw_per_channel *channels);

/* The part of that which reads the per-channel parameters, once the stage has its rounding. */
TW_PRIVATE tw_status tw_read_per_channel(const tw_report *report, const tw_stage_request *request, tw_plan_head *plan,
                                         const tw_layout *out, tw_stage *stage, tw_per_channel *channels);

/* Checks the values of the per-channel parameters that a run was given. */
TW_PRIVATE tw_status tw_check_per_channel(const tw_report *report, const tw_stage *stage, const tw_operands *operands);

/* Fails unless the zero point is within the type, and the scale is positive or left at 0. */
TW_PRIVATE tw_status tw_check_zero_point(const tw_report *report, const char *name, const tw_tensor *tensor);

#endif
