/* Packs the weights of a spec's kernel. It runs once, so it is small rather than fast. */
#include "fixed/fixed.h"

static uint32_t centred_sum(const tw_weights_layout *layout, tw_view column)
{
    uint32_t sum = 0;
    for (size_t p = 0; p < layout->k; p++) {
        const char *x = tw_view_at(column, p, 0).data;
        sum += (uint32_t)((layout->is_unsigned ? *(const uint8_t *)x : *(const int8_t *)x) - layout->b_zero);
    }
    return sum;
}

TW_PRIVATE void tw_pack_ordered(const tw_weights_layout *layout, const void *b, const void *bias, void *packed)
{
    const tw_packer *packer = &layout->packer;
    const tw_view source = tw_view_of(b, layout->row, layout->col);
    const size_t panel_bytes = tw_round_up(layout->k, packer->depth) * packer->nr * packer->elements.element;
    memset(packed, 0, layout->bias_bytes);
    if (bias != NULL)
        memcpy(packed, bias, layout->n * layout->bias_size);
    for (size_t j = 0; j < layout->n && layout->a_zero != 0; j++)
        ((uint32_t *)packed)[j] -= (uint32_t)layout->a_zero * centred_sum(layout, tw_view_at(source, 0, j));
    tw_pack_b(packer, (char *)packed + layout->bias_bytes, panel_bytes, source, layout->k, layout->n, layout->flips);
}
