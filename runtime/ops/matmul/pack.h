/* Packs B as the microkernels read it. Plans and fixed-shape kernels share the layout. */
#ifndef TW_PACK_H
#define TW_PACK_H

#include "core/copy.h"

/* An operand of ones that has no stride: its products with the other one are that one's sums. */
typedef struct tw_all_ones {
    int8_t s8[TW_WIDEST_VECTOR];
    uint8_t u8[8];
    int16_t s16[8];
} tw_all_ones;

TW_INLINE const tw_all_ones *tw_ones(void)
{
#define TW_ONES_8 1, 1, 1, 1, 1, 1, 1, 1
    static const tw_all_ones ones = {
        {TW_ONES_8, TW_ONES_8, TW_ONES_8, TW_ONES_8, TW_ONES_8, TW_ONES_8, TW_ONES_8, TW_ONES_8},
        {TW_ONES_8},
        {TW_ONES_8}};
    return &ones;
}

/* Writes k x cols of B as panels. A last group or panel that is not whole is padded with zeros, and then `flips`
 * inverts the top bit of every byte. */
TW_PRIVATE void tw_pack_b(const tw_packer *packer, char *to, size_t panel_bytes, tw_view from, size_t k, size_t cols,
                          bool flips);

/* One matrix of packed weights: the bias, padded to bias_bytes, and then the panels. */
typedef struct tw_weights_layout {
    tw_packer packer;
    size_t k, n;
    ptrdiff_t row, col, bias_step; /* of the caller's b and bias, in bytes */
    size_t bias_size, bias_bytes;
    bool is_unsigned, flips;
    int32_t a_zero, b_zero; /* the first as the kernel reads A, and the second as the caller has B */
} tw_weights_layout;

/* The bias, which may be NULL, gains the terms of A's zero point; see zero_points.c. */
TW_PRIVATE void tw_pack_weight_matrix(const tw_weights_layout *x, const void *b, const void *bias, void *packed);

#endif
