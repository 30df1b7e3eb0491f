#include "nest.h"

TW_PRIVATE void tw_swap_dimensions(tw_nest *nest, size_t x, size_t y)
{
    const size_t size = nest->shape[x];
    nest->shape[x] = nest->shape[y];
    nest->shape[y] = size;
    for (size_t operand = 0; operand < TW_NEST_OPERANDS; operand++) {
        const ptrdiff_t stride = nest->stride[operand][x];
        nest->stride[operand][x] = nest->stride[operand][y];
        nest->stride[operand][y] = stride;
    }
}

/* Sizes of 1, whose stride is 0, count as the outermost. */
static void sort_dimensions(tw_nest *nest)
{
    for (size_t next = 1; next < TW_MAX_RANK; next++)
        for (size_t d = next; d > 0 && tw_magnitude(nest->stride[0][d - 1]) - 1 < tw_magnitude(nest->stride[0][d]) - 1;
             d--)
            tw_swap_dimensions(nest, d - 1, d);
}

static bool carries_on(const tw_nest *nest, size_t outer, size_t inner)
{
    bool all = true;
    for (size_t operand = 0; operand < TW_NEST_OPERANDS; operand++)
        all = all && (size_t)nest->stride[operand][outer] == (size_t)nest->stride[operand][inner] * nest->shape[inner];
    return all;
}

TW_PRIVATE tw_nest tw_nest_of(const tw_layout *const layouts[], size_t count)
{
    tw_nest nest = {0};
    for (size_t d = 0; d < TW_MAX_RANK; d++) {
        nest.shape[d] = layouts[0]->shape[d];
        for (size_t operand = 0; operand < count; operand++)
            nest.stride[operand][d] = layouts[operand]->stride[d] * layouts[operand]->element;
    }
    sort_dimensions(&nest);
    for (size_t inner = TW_COL, outer = inner; outer-- > 0;) {
        if (!carries_on(&nest, outer, inner)) {
            inner = outer;
            continue;
        }
        nest.shape[inner] *= nest.shape[outer];
        nest.shape[outer] = 1;
        for (size_t operand = 0; operand < count; operand++)
            nest.stride[operand][outer] = 0;
    }
    sort_dimensions(&nest);
    return nest;
}
