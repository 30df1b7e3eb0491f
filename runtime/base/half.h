/* The floats of 16 bits in plain C: IEEE binary16, and bf16, which is the top half of a float. */
#ifndef TW_HALF_H
#define TW_HALF_H

#include "base.h"

TW_INLINE float tw_f32_from_f16(uint16_t half)
{
    uint32_t bits = (uint32_t)(half & 0x7fff) << 13;
    float value;
    if ((half & 0x7c00) == 0) {
        value = (float)(half & 0x3ff) / (float)(1 << 24);
        memcpy(&bits, &value, sizeof bits);
    } else {
        bits += (half & 0x7c00) == 0x7c00 ? (255U - 31) << 23 : (127U - 15) << 23;
    }
    bits |= (uint32_t)(half & 0x8000) << 16;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds to nearest, ties to even. */
TW_INLINE uint16_t tw_f16_from_f32(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000, exponent = bits >> 23 & 0xff, fraction = bits & 0x7fffff;
    if (exponent == 0xff && fraction != 0)
        return (uint16_t)(sign | 0x7e00 | fraction >> 13);
    if (exponent > 127 + 15)
        return (uint16_t)(sign | 0x7c00);
    if (exponent < 127 - 25)
        return (uint16_t)sign;

    /* A subnormal result drops more bits. A carry out of the fraction lands in the exponent, as it should. */
    const bool normal = exponent >= 127 - 14;
    const uint32_t dropped = normal ? 13 : 126 - exponent;
    const uint32_t wide = (normal ? exponent - (127 - 15) : 1) << 23 | fraction;
    return (uint16_t)(sign | (wide + (1U << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped);
}

/* The nearest half to a double, as a float. The float on the way is rounded to odd, so it cannot pass for a tie. */
TW_INLINE float tw_nearest_half(double value)
{
    float rounded = tw_rounded((float)value);
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    if (((double)rounded < value || (double)rounded > value) && bits % 2 == 0)
        bits = ((double)rounded < value) == (value > 0) ? bits + 1 : bits - 1;
    memcpy(&rounded, &bits, sizeof rounded);
    return tw_f32_from_f16(tw_f16_from_f32(rounded));
}

TW_INLINE float tw_f32_from_bf16(uint16_t top)
{
    const uint32_t bits = (uint32_t)top << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds to nearest, ties to even. A NaN keeps only its sign. */
TW_INLINE uint16_t tw_bf16_from_f32(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const bool is_nan = (bits & INT32_MAX) > 0x7f800000;
    return (uint16_t)(is_nan ? (bits >> 16 & 0x8000) | 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#endif
