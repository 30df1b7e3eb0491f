/* The output stage's part of a descriptor, which matmul and requantize share. */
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

/* Fills in the stage, and adds the per-channel parameters to the plan's inputs. */
TW_PRIVATE tw_status tw_read_stage(const tw_report *report, const tw_stage_request *request, tw_plan_head *plan,
                                   const tw_layout *out, tw_stage *stage, tw_per_channel *channels);

/* Checks the values of the per-channel parameters that a run was given. */
TW_PRIVATE tw_status tw_check_per_channel(const tw_report *report, const tw_stage *stage, const tw_operands *operands);

/* Fails unless the zero point is within the type, and the scale is positive or left at 0. */
TW_PRIVATE tw_status tw_check_zero_point(const tw_report *report, const char *name, const tw_tensor *tensor);

#endif
