/* The constants of an op. OpenCL kernels compile these lines too, so they keep to types of a fixed size. */
#ifndef TW_CONSTANTS_H
#define TW_CONSTANTS_H

#include "base/base.h"

/* A constant in the type of the kernel's sums. */
typedef union tw_scalar {
    float f32;
    double f64;
} tw_scalar;

typedef struct tw_stage {
    uint8_t rounding;
    uint8_t shifts_left; /* whether any column may have to */
    uint8_t has_multipliers, has_shifts, has_scales;
    uint64_t channels; /* in each of those lists */
    int32_t multiplier, shift, most_shift;
    float scale; /* or else row_scale * scales[j] / out_scale */
    float row_scale, out_scale;
    int32_t min, max, zero_point; /* the limits are for the value before the zero point is added */
} tw_stage;

/* The constants of each pointwise op, as its kernels take them. */
typedef union tw_map_constants {
    struct {
        tw_scalar beta;
        int32_t fixed_beta, rounder, frac_bits;
    } add;
    struct {
        float scale;
        int32_t shift;       /* one less for TW_ROUND_SHIFT */
        int64_t toward_zero; /* what a negative product gains before the shift: 0 makes TW_ROUND_TRUNC floor */
    } mul;
    struct {
        int32_t a_zero, b_zero, out_zero;
        float a_scale, b_scale, out_scale, scale, combined;
    } qmul;
    tw_stage stage;
} tw_map_constants;

#endif
