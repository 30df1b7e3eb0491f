/* What the hand-written runtime and the generated kernels both rest on. */
#ifndef TW_BASE_H
#define TW_BASE_H

#include "compiler.h"
#include "config.h"
#include "rounding.h"
#include "thresholds.h"

#include <stdbool.h>

#ifdef __cplusplus
#define TW_ALIGNED alignas(TW_CACHE_LINE)
#else
#define TW_ALIGNED _Alignas(TW_CACHE_LINE)
#endif

/* For the edges of loops, where a call is better than a copy in a small build. */
#if TW_IS_SMALL
#define TW_EDGE static TW_OUTLINED TW_MAYBE_UNUSED
#else
#define TW_EDGE TW_INLINE
#endif

TW_INLINE size_t tw_min(size_t x, size_t y)
{
    return x < y ? x : y;
}

TW_INLINE size_t tw_max(size_t x, size_t y)
{
    return x > y ? x : y;
}

TW_INLINE int64_t tw_clamp(int64_t x, int64_t min, int64_t max)
{
    return x < min ? min : x > max ? max : x;
}

/* math.h is not freestanding. */
TW_INLINE double tw_infinity(void)
{
    const uint64_t bits = UINT64_C(0x7ff) << 52;
    double infinity;
    memcpy(&infinity, &bits, sizeof infinity);
    return infinity;
}

/* Not every target's compiler has such a type. */
typedef struct tw_int128 {
    uint64_t low;
    int64_t high;
} tw_int128;

TW_INLINE tw_int128 tw_int128_add(tw_int128 x, int64_t y)
{
    const uint64_t low = x.low + (uint64_t)y;
    return (tw_int128){low, x.high + (y >> 63) + (low < x.low)};
}

/* Shifts right, rounding to nearest with ties up. */
TW_INLINE int64_t tw_shift_s64_to_nearest(int64_t x, unsigned count)
{
    return count == 0 ? x : (x >> count) + (x >> (count - 1) & 1);
}

/* The same for 128 bits. The result is saturated to 64 bits. */
TW_INLINE int64_t tw_shift_to_nearest(tw_int128 x, unsigned count)
{
    if (count != 0) {
        const bool half = ((count <= 64 ? x.low : (uint64_t)x.high) >> (count - 1) % 64 & 1) != 0;
        if (count < 64)
            x = (tw_int128){x.low >> count | (uint64_t)x.high << (64 - count), x.high >> count};
        else
            x = (tw_int128){(uint64_t)(x.high >> (count - 64)), x.high >> 63};
        x = tw_int128_add(x, half);
    }
    return x.high == (int64_t)x.low >> 63 ? (int64_t)x.low : x.high < 0 ? INT64_MIN : INT64_MAX;
}

TW_INLINE size_t tw_divide_up(size_t x, size_t multiple)
{
    return x / multiple + (x % multiple != 0);
}

TW_INLINE size_t tw_round_up(size_t x, size_t multiple)
{
    return tw_divide_up(x, multiple) * multiple;
}

/* Sizes saturate at SIZE_MAX, which no buffer has, so a chain of them needs one check at its end. */
TW_INLINE size_t tw_size_sum(size_t x, size_t y)
{
    return x + y < x ? SIZE_MAX : x + y;
}

TW_INLINE size_t tw_size_product(size_t x, size_t y)
{
    return y != 0 && x > SIZE_MAX / y ? SIZE_MAX : x * y;
}

TW_INLINE size_t tw_magnitude(ptrdiff_t stride)
{
    return stride < 0 ? 0 - (size_t)stride : (size_t)stride;
}

/* How far index lies from element 0. */
TW_INLINE ptrdiff_t tw_offset(size_t index, ptrdiff_t stride)
{
    return (ptrdiff_t)index * stride;
}

/* bytes / size, rounded down, for a size of 1, 2, 4, 8 or 16. A small run would notice the divisions. The
 * count of the shift comes to 0, 1, 2, 3 and 4 for those sizes. */
TW_INLINE ptrdiff_t tw_elements(ptrdiff_t bytes, ptrdiff_t size)
{
    return bytes >> ((size >> 1) - (size >> 3) * (size >> 3));
}

TW_INLINE bool tw_same_text(const char *x, const char *y)
{
    for (; *x == *y; x++, y++)
        if (*x == '\0')
            return true;
    return false;
}

/* In place of memcmp, which a freestanding target need not have. */
TW_INLINE bool tw_same_bytes(const void *x, const void *y, size_t size)
{
    unsigned char differing = 0;
    for (size_t at = 0; at < size; at++)
        differing |= ((const unsigned char *)x)[at] ^ ((const unsigned char *)y)[at];
    return differing == 0;
}

/* The same for whole words, of which a run compares a few. */
TW_INLINE bool tw_same_words(const void *x, const void *y, size_t size)
{
    uint64_t differing = 0;
    for (size_t at = 0; at < size; at += sizeof differing) {
        uint64_t left, right;
        memcpy(&left, (const char *)x + at, sizeof left);
        memcpy(&right, (const char *)y + at, sizeof right);
        differing |= left ^ right;
    }
    return differing == 0;
}

/* Whether a value lies outside min to max. The loops have no exits, so that compilers make vectors of them. */
TW_INLINE bool tw_any_outside(const int32_t *values, size_t count, int32_t min, int32_t max)
{
    enum { LANES = 4 };
    uint32_t signs[LANES] = {0};
    const size_t whole = count / LANES * LANES;
    for (size_t at = 0; at < whole; at += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            signs[lane] |=
                ((uint32_t)values[at + lane] - (uint32_t)min) | ((uint32_t)max - (uint32_t)values[at + lane]);
    for (size_t at = whole; at < count; at++)
        signs[0] |= ((uint32_t)values[at] - (uint32_t)min) | ((uint32_t)max - (uint32_t)values[at]);
    return (signs[0] | signs[1] | signs[2] | signs[3]) >> 31 != 0;
}

/* A mask of fewer than 64 lanes. */
TW_INLINE uint64_t tw_low_bits(size_t count)
{
    return (UINT64_C(1) << count) - 1;
}

/* A vector of up to 32 lanes, whose last `count` are all ones. */
TW_INLINE const int16_t *tw_last_lanes(size_t count, size_t lanes)
{
#define TW_ALL_ONES_8 -1, -1, -1, -1, -1, -1, -1, -1
    static const int16_t masks[64] = {0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      0,
                                      TW_ALL_ONES_8,
                                      TW_ALL_ONES_8,
                                      TW_ALL_ONES_8,
                                      TW_ALL_ONES_8};
    return masks + 32 - lanes + count;
}

/* Bytes from address up to the start of a cache line. */
TW_INLINE size_t tw_misalignment(const void *address)
{
    return (size_t)((0 - (uintptr_t)address) % TW_CACHE_LINE);
}

/* memcpy for under 64 bytes, without the call that would make a kernel save its vector registers. */
TW_EDGE void tw_copy_short(void *to, const void *from, size_t bytes)
{
    if (bytes & 32)
        memcpy(to, from, 32);
    if (bytes & 16)
        memcpy((char *)to + (bytes & 32), (const char *)from + (bytes & 32), 16);
    if (bytes & 8)
        memcpy((char *)to + (bytes & 48), (const char *)from + (bytes & 48), 8);
    if (bytes & 4)
        memcpy((char *)to + (bytes & 56), (const char *)from + (bytes & 56), 4);
    if (bytes & 2)
        memcpy((char *)to + (bytes & 60), (const char *)from + (bytes & 60), 2);
    if (bytes & 1)
        memcpy((char *)to + (bytes & 62), (const char *)from + (bytes & 62), 1);
}

/* Copies each row in pieces of a constant size, the last of which overlaps the one before it. */
TW_INLINE void tw_copy_by_pieces(char *to, ptrdiff_t to_row, const char *from, ptrdiff_t from_row, size_t rows,
                                 size_t bytes, size_t piece)
{
    for (size_t r = 0; r < rows; r++) {
        size_t at = 0;
        do
            memcpy(to + tw_offset(r, to_row) + at, from + tw_offset(r, from_row) + at, piece);
        while (piece == 16 && (at += piece) < bytes - piece);
        memcpy(to + tw_offset(r, to_row) + bytes - piece, from + tw_offset(r, from_row) + bytes - piece, piece);
    }
}

/* For rows of at least one byte, that are too short to repay a call of memcpy. */
TW_EDGE void tw_copy_rows(void *to, ptrdiff_t to_row, const void *from, ptrdiff_t from_row, size_t rows, size_t bytes)
{
    if (bytes >= 16)
        tw_copy_by_pieces((char *)to, to_row, (const char *)from, from_row, rows, bytes, 16);
    else if (bytes >= 8)
        tw_copy_by_pieces((char *)to, to_row, (const char *)from, from_row, rows, bytes, 8);
    else if (bytes >= 4)
        tw_copy_by_pieces((char *)to, to_row, (const char *)from, from_row, rows, bytes, 4);
    else if (bytes >= 2)
        tw_copy_by_pieces((char *)to, to_row, (const char *)from, from_row, rows, bytes, 2);
    else
        tw_copy_by_pieces((char *)to, to_row, (const char *)from, from_row, rows, bytes, 1);
}

/* Under 16 bytes as a little-endian number, read into registers and not through the stack. */
typedef struct tw_short_load {
    uint64_t low, high;
} tw_short_load;

TW_EDGE tw_short_load tw_load_short(const char *from, size_t bytes)
{
    uint64_t rest = bytes & 1 ? (uint8_t)from[bytes & 14] : 0, eight;
    uint32_t four;
    uint16_t two;
    if (bytes & 2) {
        memcpy(&two, from + (bytes & 12), sizeof two);
        rest = rest << 16 | two;
    }
    if (bytes & 4) {
        memcpy(&four, from + (bytes & 8), sizeof four);
        rest = rest << 32 | four;
    }
    if ((bytes & 8) == 0)
        return (tw_short_load){rest, 0};
    memcpy(&eight, from, sizeof eight);
    return (tw_short_load){eight, rest};
}

#endif
