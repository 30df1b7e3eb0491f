/* Validation of tensor descriptors, and the form in which the planners see them. */
#ifndef TW_TENSOR_H
#define TW_TENSOR_H

#include "base/report.h"
#include "kernel.h"

enum { TW_BATCH_RANK = TW_MAX_RANK - 2, TW_ROW = TW_MAX_RANK - 2, TW_COL = TW_MAX_RANK - 1 };

/* A sound tensor, padded in front to TW_MAX_RANK dimensions. A dimension of size 1 has stride 0, so it broadcasts. */
typedef struct tw_layout {
    const char *name;
    uint8_t type, element, rank; /* element in bytes */
    size_t shape[TW_MAX_RANK];
    ptrdiff_t stride[TW_MAX_RANK]; /* in elements */
    size_t below, span;            /* bytes below element 0, and from the first byte to the last; 0 if empty */
} tw_layout;

TW_PRIVATE tw_status tw_read_tensor(const tw_report *report, const char *name, const tw_tensor *tensor,
                                    tw_layout *layout);

/* An optional tensor that is absent must be all zero. Its layout has the type TW_NONE, and is empty. */
TW_PRIVATE tw_status tw_read_optional_tensor(const tw_report *report, const char *name, const tw_tensor *tensor,
                                             tw_layout *layout);

/* tw_read_tensor, for one of rank 2 or more. */
TW_PRIVATE tw_status tw_read_matrix(const tw_report *report, const char *name, const tw_tensor *tensor,
                                    tw_layout *layout);

/* Fails unless the tensor's scale, zero point and fraction bits are all 0. */
TW_PRIVATE tw_status tw_check_unquantised(const tw_report *report, const char *name, const tw_tensor *tensor);

/* Fails unless the scale is positive and finite, the zero point is within the type, and there are no fraction bits. */
TW_PRIVATE tw_status tw_check_quantised(const tw_report *report, const char *name, const tw_tensor *tensor);

TW_PRIVATE tw_status tw_check_same_type(const tw_report *report, const tw_layout *x, const tw_layout *model);

/* Fails unless x's first `dimensions` padded dimensions are each 1 or as in out. */
TW_PRIVATE tw_status tw_check_broadcasts(const tw_report *report, const tw_layout *x, const tw_layout *out,
                                         size_t dimensions);

/* Fails unless out's first `dimensions` padded dimensions are exactly what x and y broadcast to. */
TW_PRIVATE tw_status tw_check_broadcast_result(const tw_report *report, const tw_layout *x, const tw_layout *y,
                                               const tw_layout *out, size_t dimensions);

/* Fails unless the first `dimensions` padded dimensions of the two are equal. */
TW_PRIVATE tw_status tw_check_same_shape(const tw_report *report, const tw_layout *x, const tw_layout *y,
                                         size_t dimensions);

/* Fails unless dimension x_dimension of x has the size of dimension y_dimension of y; `meaning` names that size. */
TW_PRIVATE tw_status tw_check_same_size(const tw_report *report, const tw_layout *x, size_t x_dimension,
                                        const tw_layout *y, size_t y_dimension, const char *meaning);

/* Reads the tensors a and out, which must have one shape. */
TW_PRIVATE tw_status tw_read_unary(const tw_report *report, const tw_tensor *a_tensor, const tw_tensor *out_tensor,
                                   tw_layout *a, tw_layout *out);

/* Reads an optional scale for each row of a matrix or a stack of them. The layout is that of one column of those. */
TW_PRIVATE tw_status tw_read_row_scales(const tw_report *report, const tw_tensor *tensor, const tw_layout *rows,
                                        tw_layout *scales);

TW_INLINE tw_status tw_check_dense_rows(const tw_report *report, const tw_layout *x)
{
    if (x->stride[TW_COL] == 0 || x->stride[TW_COL] == 1)
        return TW_OK;
    return TW_FAIL(report, TW_UNSUPPORTED, "%s.stride[%d] (%td) must be 1, for a dense last dimension", x->name,
                   x->rank - 1, x->stride[TW_COL]);
}

TW_INLINE tw_layout tw_transposed(tw_layout x)
{
    const tw_layout plain = x;
    x.shape[TW_ROW] = plain.shape[TW_COL];
    x.shape[TW_COL] = plain.shape[TW_ROW];
    x.stride[TW_ROW] = plain.stride[TW_COL];
    x.stride[TW_COL] = plain.stride[TW_ROW];
    return x;
}

/* Offset of matrix number `index` in an operand, counting through the batch dimensions in row-major order. */
TW_INLINE ptrdiff_t tw_batch_offset(const size_t batch[], const ptrdiff_t stride[], size_t index)
{
    ptrdiff_t offset = 0;
    for (size_t d = TW_BATCH_RANK; index != 0 && d-- > 0; index /= batch[d])
        offset += tw_offset(index % batch[d], stride[d]);
    return offset;
}

TW_INLINE size_t tw_batch_count(const size_t batch[])
{
    size_t count = 1;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        count *= batch[d];
    return count;
}

#endif
