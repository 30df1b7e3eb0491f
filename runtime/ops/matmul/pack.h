/* Packs B as the microkernels read it. Plans and fixed-shape kernels share the layout. */
#ifndef TW_PACK_H
#define TW_PACK_H

#include "config.h"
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

    /* These are for microkernels that read a convolution's windows in place, and are otherwise 0. Each `run` rows of B
     * are padded to whole groups, and each `group_cols` columns, unless that is 0, to whole panels. */
    size_t run, group_cols;
} tw_weights_layout;

/* With runs, the sums of A are not made. B's zero point is instead one more pass over the window, whose weights are all
 * its negative; or two passes, where that does not fit a signed byte. */
TW_INLINE size_t tw_weight_passes(const tw_weights_layout *x)
{
    const int32_t zero = x->b_zero - (x->is_unsigned ? 128 : 0);
    return zero == 0 ? 1 : zero == INT8_MIN ? 3 : 2;
}

/* The groups of `depth` rows in a panel. */
TW_INLINE size_t tw_packed_groups(const tw_weights_layout *x, size_t depth)
{
    return TW_HAS_CONV2D && x->run != 0 ? tw_weight_passes(x) * (x->k / x->run) * tw_divide_up(x->run, depth)
                                        : tw_divide_up(x->k, depth);
}

/* The bias, which may be NULL, gains the terms of A's zero point; see zero_points.c. */
TW_PRIVATE void tw_pack_weight_matrix(const tw_weights_layout *x, const void *b, const void *bias, void *packed);

#endif
