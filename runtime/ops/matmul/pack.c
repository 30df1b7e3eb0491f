#include "pack.h"

/* A B whose rows are dense has each `depth` rows interleaved here, on their way into the panels. */
enum { TW_GROUP_BUFFER_BYTES = TW_HAS_SMALL_STACK ? 256 : 2048 };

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

    /* The other rows are interleaved in a buffer first: all columns at once, or as many whole panels as fit. */
    char groups[TW_GROUP_BUFFER_BYTES];
    const size_t room = (size_t)tw_elements(sizeof groups, group);
    const size_t width = tw_max(whole * depth == k || cols <= room ? cols : room / nr * nr, 1);
    for (size_t p = whole * depth, most = room / width * depth; p < k; p += most) {
        for (size_t j = 0; j < cols; j += width) {
            const size_t count = tw_min(width, cols - j), rows = tw_min(most, k - p);
            const tw_view interleaved = {groups, tw_offset(count, group), group};
            tw_pack_panels(&packer->elements, (tw_view){groups, interleaved.row, (ptrdiff_t)packer->elements.element},
                           depth, tw_flipped(tw_view_at(from, p, j)), count, rows);
            tw_pack_panels(&packer->groups, tw_view_at(panels, j / nr, p / depth * nr), nr, interleaved,
                           tw_divide_up(rows, depth), count);
        }
    }
    if (flips)
        flip_top_bits(to, tw_divide_up(cols, nr) * panel_bytes);
}

/* Goes through B in the order of its memory. */
static void subtract_column_terms(const tw_weights_layout *x, tw_view b, uint32_t *terms)
{
    const bool by_rows = tw_magnitude(b.col) < tw_magnitude(b.row);
    const uint32_t a_zero = (uint32_t)x->a_zero, flip = x->is_unsigned ? 0 : 0x80, b_zero = (uint32_t)x->b_zero + flip;
    for (size_t outer = 0; outer < (by_rows ? x->k : x->n); outer++) {
        const tw_view line = tw_view_at(by_rows ? b : tw_flipped(b), outer, 0);
        for (size_t inner = 0; inner < (by_rows ? x->n : x->k); inner++)
            terms[by_rows ? inner : outer] -= a_zero * (((uint8_t)*tw_view_at(line, 0, inner).data ^ flip) - b_zero);
    }
}

/* `to` is the column's first group in its panel. */
static void pack_runs_of_column(const tw_weights_layout *x, tw_view from, char *to)
{
    const size_t depth = x->packer.depth, nr = x->packer.nr, passes = tw_weight_passes(x);
    const int32_t flip = x->is_unsigned ? 0x80 : 0, in_extra_pass = (flip - x->b_zero) / (passes == 3 ? 2 : 1);
    size_t row = 0;
    for (size_t pass = 0; pass < passes; pass++) {
        for (size_t first = 0; first < x->k; first += x->run, row = tw_round_up(row, depth)) {
            for (size_t p = first; p < first + x->run; p++, row++) {
                const size_t within = row & (depth - 1), at = (row - within) * nr + within;
                const char *weight = tw_view_at(from, p, 0).data;
                if (x->packer.elements.element == sizeof(float))
                    memcpy(to + at * sizeof(float), weight, sizeof(float));
                else
                    to[at] = (char)(pass == 0 ? *weight ^ flip : in_extra_pass);
            }
        }
    }
}

static void pack_runs(const tw_weights_layout *x, tw_view b, char *panels)
{
    const size_t nr = x->packer.nr, group_cols = x->group_cols != 0 ? x->group_cols : x->n;
    const size_t group = x->packer.groups.element, panel_bytes = tw_packed_groups(x, x->packer.depth) * nr * group;
    for (size_t first = 0; first < x->n; first += group_cols) {
        for (size_t j = 0; j < group_cols; j += nr, panels += panel_bytes) {
            memset(panels, 0, panel_bytes);
            for (size_t column = 0; column < tw_min(nr, group_cols - j); column++)
                pack_runs_of_column(x, tw_view_at(b, 0, first + j + column), panels + column * group);
        }
    }
}

TW_PRIVATE void tw_pack_weight_matrix(const tw_weights_layout *x, const void *b, const void *bias, void *packed)
{
    const tw_view source = tw_view_of(b, x->row, x->col);
    const size_t panel_bytes = tw_round_up(x->k, x->packer.depth) * x->packer.nr * x->packer.elements.element;
    memset(packed, 0, x->bias_bytes);
    if (bias != NULL && x->n != 0)
        tw_copy(&(tw_copiers){.element = x->bias_size}, (tw_view){packed, 0, (ptrdiff_t)x->bias_size},
                tw_view_of(bias, 0, x->bias_step), 1, x->n);
    if (x->k == 0 || x->n == 0)
        return;
    if (x->a_zero != 0)
        subtract_column_terms(x, source, packed);
    if (TW_HAS_CONV2D && x->run != 0)
        pack_runs(x, source, (char *)packed + x->bias_bytes);
    else
        tw_pack_b(&x->packer, (char *)packed + x->bias_bytes, panel_bytes, source, x->k, x->n, x->flips);
}
