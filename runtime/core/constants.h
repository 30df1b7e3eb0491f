/* The constants of an op. OpenCL kernels compile these lines too, so they keep to types of a fixed size. */
#ifndef TW_CONSTANTS_H
#define TW_CONSTANTS_H

#include "base/base.h"

/* A constant in the type of the kernel's accumulators. */
typedef union tw_scalar {
    float f32;
    double f64;
} tw_scalar;

/* The next two structs have no padding, because problems are compared as bytes. */
typedef struct tw_stage {
    uint64_t channels; /* in each per-channel parameter */
    uint8_t rounding;
    uint8_t shifts_left; /* whether some column's shift may go left */
    uint8_t has_multipliers, has_shifts, has_scales;
    uint8_t most_shift, unused[2];
    int32_t multiplier, shift;
    float scale; /* or else row_scale * scales[j] / out_scale */
    float row_scale, out_scale;
    int32_t min, max, zero_point; /* the limits are for the value before the zero point is added */
} tw_stage;

typedef struct tw_epilogue_constants {
    tw_scalar alpha, beta, min, max; /* of floats */
    uint32_t scaled, clamped;
    tw_stage stage; /* of integers */
} tw_epilogue_constants;

#endif
