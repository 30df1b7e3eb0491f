/* The vector unit's intrinsics that saturate, round or widen. */
#ifndef TW_C7X_FIXED_POINT_H
#define TW_C7X_FIXED_POINT_H

static inline int64_t tw_c7x_within(int64_t x, int64_t min, int64_t max)
{
    return x > max ? max : x < min ? min : x;
}

/* Defines a function of two vectors, from its result in lane i. */
#define TW_C7X_LANEWISE(name, port, result, first, second, lane)            \
    static inline tw_c7x_##result name(tw_c7x_##first x, tw_c7x_##second y) \
    {                                                                       \
        tw_c7x_##result made;                                               \
        TW_C7X_FOR_LANES(made[0]) made[i] = (__typeof__(made[0]))(lane);    \
        return TW_C7X_AT(port, made);                                       \
    }

TW_C7X_LANEWISE(tw_c7x_add_s8, ALU, s8, s8, s8, tw_c7x_within(x[i] + y[i], INT8_MIN, INT8_MAX))
TW_C7X_LANEWISE(tw_c7x_add_s16, ALU, s16, s16, s16, tw_c7x_within(x[i] + y[i], INT16_MIN, INT16_MAX))
#define __add_sat(x, y) _Generic((x), tw_c7x_s8 : tw_c7x_add_s8, tw_c7x_s16 : tw_c7x_add_s16)(x, y)

static inline int64_t tw_c7x_shift_count(uint64_t count, size_t element)
{
    if (count >= 8 * element)
        tw_c7x_stop("a shift by %llu is as wide as its lane, and has no known result", (unsigned long long)count);
    return (int64_t)count;
}

static inline int64_t tw_c7x_to_nearest(int64_t x, uint64_t count, size_t element)
{
    return count == 0 ? x : (x >> tw_c7x_shift_count(count, element)) + (x >> (count - 1) & 1);
}

TW_C7X_LANEWISE(__shift_left_sat, ALU, s32, s32, u32,
                tw_c7x_within(x[i] * (INT64_C(1) << tw_c7x_shift_count(y[i], 4)), INT32_MIN, INT32_MAX))

/* Two lanes of 16 bits share a count. */
TW_C7X_LANEWISE(tw_c7x_round_s16, ALU, s16, s16, u32, tw_c7x_to_nearest(x[i], y[i / 2], 2))
TW_C7X_LANEWISE(tw_c7x_round_u16, ALU, u16, u16, u32, tw_c7x_to_nearest(x[i], y[i / 2], 2))
TW_C7X_LANEWISE(tw_c7x_round_s32, ALU, s32, s32, u32, tw_c7x_to_nearest(x[i], y[i], 4))
TW_C7X_LANEWISE(tw_c7x_round_s64, ALU, s64, s64, u64, tw_c7x_to_nearest(x[i], y[i], 8))
#define __shift_right_round(x, counts)      \
    _Generic((x), tw_c7x_s16                \
             : tw_c7x_round_s16, tw_c7x_u16 \
             : tw_c7x_round_u16, tw_c7x_s32 \
             : tw_c7x_round_s32, tw_c7x_s64 \
             : tw_c7x_round_s64)(x, counts)

/* Products of Q31 fractions. The first floors, and the second rounds with ties up. */
TW_C7X_LANEWISE(__mpy_sat, MULTIPLY, s32, s32, s32, tw_c7x_within((int64_t)x[i] * y[i] >> 31, INT32_MIN, INT32_MAX))
TW_C7X_LANEWISE(__mpy_sat_fxq31, MULTIPLY, s32, s32, s32,
                tw_c7x_within(((int64_t)x[i] * y[i] + (1 << 30)) >> 31, INT32_MIN, INT32_MAX))

#define TW_C7X_TWO_PRODUCTS (uint64_t)((int64_t)x[2 * i] * y[2 * i]) + (uint64_t)((int64_t)x[2 * i + 1] * y[2 * i + 1])
TW_C7X_LANEWISE(tw_c7x_dot_u8, MULTIPLY, u16, u8, u8, TW_C7X_TWO_PRODUCTS)
TW_C7X_LANEWISE(tw_c7x_dot_s16, MULTIPLY, s32, s16, s16, TW_C7X_TWO_PRODUCTS)
TW_C7X_LANEWISE(tw_c7x_dot_s32, MULTIPLY, s64, s32, s32, TW_C7X_TWO_PRODUCTS)
#define __dotp2(x, y) \
    _Generic((x), tw_c7x_u8 : tw_c7x_dot_u8, tw_c7x_s16 : tw_c7x_dot_s16, tw_c7x_s32 : tw_c7x_dot_s32)(x, y)

/* The first operand goes to the odd lanes. */
#define TW_C7X_PACKED(min, max) tw_c7x_within((i % 2 != 0 ? x : y)[i / 2], min, max)
TW_C7X_LANEWISE(__pack_usat, ALU, u8, s16, s16, TW_C7X_PACKED(0, UINT8_MAX))
TW_C7X_LANEWISE(tw_c7x_pack_s16, ALU, s8, s16, s16, TW_C7X_PACKED(INT8_MIN, INT8_MAX))
TW_C7X_LANEWISE(tw_c7x_pack_s32, ALU, s16, s32, s32, TW_C7X_PACKED(INT16_MIN, INT16_MAX))
TW_C7X_LANEWISE(tw_c7x_pack_s64, ALU, s32, s64, s64, TW_C7X_PACKED(INT32_MIN, INT32_MAX))
#define __pack_sat(x, y) \
    _Generic((x), tw_c7x_s16 : tw_c7x_pack_s16, tw_c7x_s32 : tw_c7x_pack_s32, tw_c7x_s64 : tw_c7x_pack_s64)(x, y)

#endif
