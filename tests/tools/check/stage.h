/* An output stage under test, as matmul and requantize both take it. */
#ifndef TESTS_STAGE_H
#define TESTS_STAGE_H

#include "../support/formulas.h"
#include "operand.h"

typedef struct stage {
    tw_requantize_desc desc; /* a.scale stands for the scale of matmul's b */
    float row_scale;
    operand multipliers, shifts, scales;
} stage;

/* Copies the stage's fields to a descriptor of either op. */
#define APPLY_STAGE(to, from)                                                                                        \
    ((to).flags |= (from).desc.flags, (to).min = (from).desc.min, (to).max = (from).desc.max,                        \
     (to).rounding = (from).desc.rounding, (to).multiplier = (from).desc.multiplier, (to).shift = (from).desc.shift, \
     (to).multipliers = (from).multipliers.tensor, (to).shifts = (from).shifts.tensor,                               \
     (to).scales = (from).scales.tensor)

/* Mostly one that spreads accumulators of `typical_bits` over out's range. It sets out's scale and zero point. */
stage random_stage(tw_tensor *out, size_t columns, unsigned acc_bits, unsigned typical_bits, bool may_be_small);

/* `columns` is the tensor whose scale may be per channel. */
stage case_stage(const test_case *given, const case_tensor *columns, float row_scale);

tw_operands with_per_channel(tw_operands operands, const stage *x);

double staged_value(const stage *x, wide_int sum, size_t column);

#endif
