/* The output stage for sums of 64 and 128 bits. There is one for every K multiplies, so plain C serves every ISA. */
#include "matmul.h"

static tw_int128 wide_sum_at(const tw_block *block, const void *sums, size_t index)
{
    if (block->constants->stage.most_shift >= 64)
        return ((const tw_int128 *)sums)[index];
    return tw_int128_add((tw_int128){0, 0}, ((const int64_t *)sums)[index]);
}

static int32_t c_at(const tw_block *block, size_t i, size_t j)
{
    const ptrdiff_t at = tw_offset(i, block->c_row) + (ptrdiff_t)j;
    return block->out_size == sizeof(int16_t) ? ((const int16_t *)block->c)[at] : ((const int32_t *)block->c)[at];
}

TW_PRIVATE void tw_store_wide(const tw_block *block, const void *sums, size_t sums_row, size_t i, size_t j, size_t rows,
                              size_t cols)
{
    const tw_stage *stage = &block->constants->stage;
    const int32_t *bias = block->bias;
    for (size_t r = 0; r < rows; r++) {
        for (size_t c = 0; c < cols; c++) {
            const int64_t addend =
                (int64_t)(bias != NULL ? bias[j + c] : 0) + (block->c != NULL ? c_at(block, i + r, j + c) : 0);
            const int64_t scaled =
                tw_shift_to_nearest(tw_int128_add(wide_sum_at(block, sums, r * sums_row + c), addend),
                                    (unsigned)(block->shifts != NULL ? block->shifts[j + c] : stage->shift));
            const int64_t result = tw_clamp(scaled, stage->min, stage->max) + stage->zero_point;
            const ptrdiff_t at = tw_offset(i + r, block->out_row) + (ptrdiff_t)(j + c);
            if (block->out_size == sizeof(int16_t))
                ((int16_t *)block->out)[at] = (int16_t)result;
            else
                ((int32_t *)block->out)[at] = (int32_t)result;
        }
    }
}
