#include "element.h"

#include "random.h"

#include <math.h>
#include <string.h>

typedef union element {
    uint8_t u8;
    int8_t s8;
    uint16_t u16;
    int16_t s16;
    uint32_t u32;
    int32_t s32;
    float f32;
    double f64;
} element;

size_t size_of(uint32_t type)
{
    static const size_t sizes[] = {[TW_NONE] = 1, [TW_U8] = 1,  [TW_S8] = 1,  [TW_U16] = 2, [TW_S16] = 2, [TW_U32] = 4,
                                   [TW_S32] = 4,  [TW_F16] = 2, [TW_F32] = 4, [TW_F64] = 8, [TW_BF16] = 2};
    return sizes[type];
}

bool is_float(uint32_t type)
{
    return type == TW_F16 || type == TW_BF16 || type == TW_F32 || type == TW_F64;
}

int64_t lowest(uint32_t type)
{
    return type == TW_S8 || type == TW_S16 || type == TW_S32 ? -(INT64_C(1) << (8 * size_of(type) - 1)) : 0;
}

int64_t highest(uint32_t type)
{
    return lowest(type) + (INT64_C(1) << 8 * size_of(type)) - 1;
}

static unsigned fraction_bits(uint32_t type)
{
    return type == TW_F16 ? 10 : 7;
}

static unsigned infinity_bits(uint32_t type)
{
    return 0x7fffU >> fraction_bits(type) << fraction_bits(type);
}

/* Of an f16 or a bf16 without its sign. The bits of infinity stand for the power of two after the largest number. */
static double size_from_bits(uint32_t type, unsigned bits)
{
    const unsigned exponent = bits >> fraction_bits(type), one = 1U << fraction_bits(type);
    const uint64_t power_bits = (uint64_t)(1023 + exponent + (exponent == 0) - (type == TW_F16 ? 15 : 127)) << 52;
    double power;
    memcpy(&power, &power_bits, sizeof power);
    return (double)(bits % one + (exponent != 0 ? one : 0)) / one * power;
}

static double from_narrow(uint32_t type, uint16_t bits)
{
    const unsigned rest = bits & 0x7fffU;
    const double size = rest < infinity_bits(type)    ? size_from_bits(type, rest)
                        : rest == infinity_bits(type) ? INFINITY
                                                      : NAN;
    return bits >> 15 ? -size : size;
}

/* Positive floats are ordered like their bits, so bisect for the neighbours and take the nearer. */
static uint16_t to_narrow(uint32_t type, double value)
{
    const unsigned sign = has_minus_sign(value) ? 0x8000 : 0;
    const double size = magnitude(value);
    if (is_nan(value))
        return (uint16_t)(sign | infinity_bits(type) | 1U << (fraction_bits(type) - 1));
    unsigned below = 0;
    for (unsigned bit = 0x4000; bit != 0; bit >>= 1)
        if ((below | bit) < infinity_bits(type) && size_from_bits(type, below | bit) <= size)
            below |= bit;
    const double middle = (size_from_bits(type, below) + size_from_bits(type, below + 1)) / 2;
    return (uint16_t)(sign | (below + (size > middle || (size == middle && below % 2 != 0) ? 1U : 0U)));
}

bool is_narrow_float(uint32_t type)
{
    return is_float(type) && size_of(type) == 2;
}

double output_error(uint32_t type, double size)
{
    return is_narrow_float(type) ? size / (2U << fraction_bits(type)) + size_from_bits(type, 1) / 2 : 0;
}

double read_element(uint32_t type, const void *address)
{
    element x;
    memcpy(&x, address, size_of(type));
    switch (type) {
    case TW_U8: return x.u8;
    case TW_S8: return x.s8;
    case TW_U16: return x.u16;
    case TW_S16: return x.s16;
    case TW_U32: return x.u32;
    case TW_S32: return x.s32;
    case TW_F16:
    case TW_BF16: return from_narrow(type, x.u16);
    case TW_F32: return x.f32;
    default: return x.f64;
    }
}

void write_element(uint32_t type, void *address, double value)
{
    element x;
    if (type == TW_F64)
        x.f64 = value;
    else if (type == TW_F32)
        x.f32 = (float)value;
    else if (size_of(type) == 4)
        x.u32 = (uint32_t)(int64_t)value;
    else if (size_of(type) == 2)
        x.u16 = is_float(type) ? to_narrow(type, value) : (uint16_t)(int64_t)value;
    else
        x.u8 = (uint8_t)(int64_t)value;
    memcpy(address, &x, size_of(type));
}

double rounded_to(uint32_t type, double value)
{
    element x;
    write_element(type, &x, value);
    return read_element(type, &x);
}

double random_element(uint32_t type)
{
    if (type == TW_F16)
        return from_narrow(type, (uint16_t)(random_between(0x2000, 0x3c00) | (int64_t)(random_below(2) << 15)));
    if (is_float(type))
        return rounded_to(type, random_real());
    if (one_in(8))
        return (double)(one_in(2) ? lowest(type) : highest(type));
    return (double)random_between(lowest(type), highest(type));
}
