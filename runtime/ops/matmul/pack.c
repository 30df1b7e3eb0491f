#include "pack.h"

/* A B whose rows are dense has each `depth` rows interleaved here, on their way into the panels. */
enum { TW_GROUP_BUFFER_BYTES = 2048 };

static void flip_top_bits(char *bytes, size_t count)
{
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= count; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        word ^= UINT64_C(0x8080808080808080);
        memcpy(bytes + at, &word, sizeof word);
    }
    for (; at < count; at++)
        bytes[at] = (char)(bytes[at] ^ 0x80);
}

TW_PRIVATE void tw_pack_b(const tw_packer *packer, char *to, size_t panel_bytes, tw_view from, size_t k, size_t cols,
                          bool flips)
{
    const size_t nr = packer->nr, depth = packer->depth;
    const ptrdiff_t group = (ptrdiff_t)packer->groups.element;
    const tw_view panels = {to, (ptrdiff_t)panel_bytes, group};

    /* Where a group's elements lie together, it moves as one wide element. */
    const size_t whole = depth == 1 ? k : from.row == (ptrdiff_t)packer->elements.element ? k / depth : 0;
    if (whole != 0)
        tw_pack_panels(&packer->groups, panels, nr, (tw_view){from.data, tw_offset(depth, from.row), from.col}, whole,
                       cols);
    for (size_t p = whole * depth; p < k; p += depth) {
        char groups[TW_GROUP_BUFFER_BYTES];
        const size_t most = sizeof groups / (size_t)group / nr * nr;
        for (size_t j = 0; j < cols; j += most) {
            const size_t count = tw_min(most, cols - j);
            tw_pack_panels(&packer->elements, (tw_view){groups, 0, (ptrdiff_t)packer->elements.element}, depth,
                           tw_flipped(tw_view_at(from, p, j)), count, tw_min(depth, k - p));
            tw_pack_panels(&packer->groups, tw_view_at(panels, j / nr, p / depth * nr), nr, (tw_view){groups, 0, group},
                           1, count);
        }
    }
    if (flips)
        flip_top_bits(to, tw_divide_up(cols, nr) * panel_bytes);
}
