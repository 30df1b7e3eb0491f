/* How a convolution's input reaches the microkernels. */
#ifndef TW_WINDOWS_H
#define TW_WINDOWS_H

#include "state.h"

/* Converts `rows` runs of a to the type that the microkernels read. Strides count elements. */
TW_INLINE void tw_convert_runs(const tw_matmul_state *x, char *to, size_t to_row, const char *from, ptrdiff_t from_row,
                               size_t rows, size_t length)
{
    if (x->kernel->widen != NULL)
        x->kernel->widen(from, from_row, to, to_row, rows, length, x->plan->bytes.a_flip);
    else
        tw_copy(&x->kernel->packer.elements, (tw_view){to, tw_offset(to_row, x->element), x->element},
                tw_view_of(from, from_row * x->element, x->element), rows, length);
}

/* tw_pack_block_of_a, for a plan that has windows. */
TW_PRIVATE void tw_pack_windows(tw_matmul_state *x, tw_area area);

#endif
