/* Copies between any two strided matrices. The packers and the staging of awkward layouts are built on it. */
#ifndef TW_COPY_H
#define TW_COPY_H

#include "kernel.h"

/* Element (r, c) is at data + r * row + c * col, in bytes. Inputs are viewed this way too, and never written. */
typedef struct tw_view {
    char *data;
    ptrdiff_t row, col;
} tw_view;

TW_INLINE tw_view tw_view_of(const void *data, ptrdiff_t row, ptrdiff_t col)
{
    return (tw_view){(char *)data, row, col};
}

TW_INLINE tw_view tw_view_at(tw_view view, size_t r, size_t c)
{
    view.data += tw_offset(r, view.row) + tw_offset(c, view.col);
    return view;
}

TW_INLINE tw_view tw_flipped(tw_view view)
{
    return (tw_view){view.data, view.col, view.row};
}

/* The thin kernel for a transpose of rows x cols, which splits if there are fewer columns than rows; or NULL. The
 * strides are those between the rows of the input, and of the output. */
TW_INLINE const tw_thin_kernel *tw_thin_kernel_for(const tw_layout_kernel *transpose, size_t element,
                                                   ptrdiff_t in_stride, ptrdiff_t out_stride, size_t rows, size_t cols)
{
    const size_t channels = tw_min(rows, cols), pixel = channels * element;
    const bool is_dense = (cols < rows ? in_stride : out_stride) == (ptrdiff_t)pixel;
    if (TW_IS_SMALL || transpose->lanes == 0 || channels < 2 || (!is_dense && pixel < TW_THIN_SEGMENT_BYTES))
        return NULL;
    const tw_thin_kernel *thin = cols < rows ? transpose->splits : transpose->merges;
    while (thin->channels != 0 && (thin->channels != channels || !is_dense))
        thin++;
    return tw_max(rows, cols) >= (size_t)transpose->lanes + thin->spare ? thin : NULL;
}

TW_PRIVATE void tw_copy(const tw_copiers *copiers, tw_view to, tw_view from, size_t rows, size_t cols);

/* Cuts `from` into panels of `width` columns, and writes each to a row of `to` in row-major order. The last one is
 * padded with zeros. The copiers' transpose1xw and interleave must be for that width. */
TW_PRIVATE void tw_pack_panels(const tw_copiers *copiers, tw_view to, size_t width, tw_view from, size_t rows,
                               size_t cols);

#endif
