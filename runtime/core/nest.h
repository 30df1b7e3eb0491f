/* The loops that visit several tensors of one shape together. */
#ifndef TW_NEST_H
#define TW_NEST_H

#include "copy.h"
#include "tensor.h"

enum { TW_NEST_OPERANDS = 1 + TW_ELEMENTWISE_INPUTS };

/* Operand 0 is the one that is written. Strides count bytes, and are all 0 for an operand that is not there. */
typedef struct tw_nest {
    size_t shape[TW_MAX_RANK];
    ptrdiff_t stride[TW_NEST_OPERANDS][TW_MAX_RANK];
} tw_nest;

/* Loops over the first layout's shape in the order of its memory. Dimensions that all the operands run through as one
 * are merged, which leaves sizes of 1 in front. */
TW_PRIVATE tw_nest tw_nest_of(const tw_layout *const layouts[], size_t count);

TW_PRIVATE void tw_swap_dimensions(tw_nest *nest, size_t x, size_t y);

/* An operand's last two dimensions, at one index into the others. */
TW_INLINE tw_view tw_nest_matrix(const tw_nest *nest, size_t operand, const void *data, size_t index)
{
    const ptrdiff_t *stride = nest->stride[operand];
    return tw_view_of((const char *)data + tw_batch_offset(nest->shape, stride, index), stride[TW_ROW], stride[TW_COL]);
}

#endif
