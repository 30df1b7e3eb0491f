#include "copy.h"

enum { TW_SHORT_COPY_BYTES = 128, TW_LAST_PANEL_BYTES = 2048 };

TW_INLINE void copy_elements(tw_view to, tw_view from, size_t rows, size_t cols, size_t element)
{
    const bool down = rows > cols && cols < 8; /* an inner loop of a few iterations would be mostly overhead */
    const tw_view target = down ? tw_flipped(to) : to, source = down ? tw_flipped(from) : from;
    for (size_t r = 0; r < (down ? cols : rows); r++)
        for (size_t c = 0; c < (down ? rows : cols); c++)
            memcpy(tw_view_at(target, r, c).data, tw_view_at(source, r, c).data, element);
}

TW_PRIVATE void tw_copy(const tw_copiers *copiers, tw_view to, tw_view from, size_t rows, size_t cols)
{
    const tw_layout_kernel *transpose = copiers->transpose;
    const size_t element = copiers->element;
    const ptrdiff_t dense = (ptrdiff_t)element;

    if (!TW_IS_SMALL && from.col == dense && to.col == dense && from.row == to.row &&
        to.row == tw_offset(cols, dense)) {
        cols *= rows;
        rows = 1;
    }
    /* Go along the source's rows, unless its columns are the denser or its only long dimension. */
    if (cols == 1 || (rows > 1 && from.row == dense)) {
        const size_t former_rows = rows;
        rows = cols;
        cols = former_rows;
        to = tw_flipped(to);
        from = tw_flipped(from);
    }

    if (from.col == dense && to.col == dense) {
        const bool is_short = !TW_IS_SMALL && cols * element - 1 < TW_SHORT_COPY_BYTES;
        if (is_short)
            tw_copy_rows(to.data, to.row, from.data, from.row, rows, cols * element);
        for (size_t r = 0; r < rows && !is_short; r++)
            memcpy(tw_view_at(to, r, 0).data, tw_view_at(from, r, 0).data, cols * element);
        return;
    }
    if (from.col == dense && to.row == dense && transpose != NULL) {
        const tw_thin_kernel *thin = tw_thin_kernel_for(transpose, element, from.row, to.col, rows, cols);
        const bool wastes_a_tile = cols == transpose->kernel.cols + 1U; /* on the one column that is left */
        if (rows >= transpose->kernel.rows && cols >= transpose->kernel.cols &&
            (thin == NULL || (thin->channels == 0 && !wastes_a_tile))) {
            transpose->run(from.data, from.row, to.data, to.col, rows, cols);
            return;
        }
        if (thin != NULL) {
            const bool splits = cols < rows;
            const size_t done = tw_max(rows, cols) - thin->spare;
            thin->run(from.data, from.row, to.data, to.col, done, tw_min(rows, cols));
            if (thin->spare == 0)
                return;
            to = tw_view_at(to, splits ? done : 0, splits ? 0 : done);
            from = tw_view_at(from, splits ? done : 0, splits ? 0 : done);
            *(splits ? &rows : &cols) = thin->spare;
        }
    }
    if (element == 1) { /* a constant size makes each memcpy one load and one store */
        copy_elements(to, from, rows, cols, 1);
    } else if (element == 2) {
        copy_elements(to, from, rows, cols, 2);
    } else if (element == 4) {
        copy_elements(to, from, rows, cols, 4);
    } else if (element == 8 && !TW_IS_SMALL) {
        copy_elements(to, from, rows, cols, 8);
    } else {
        copy_elements(to, from, rows, cols, element);
    }
}

/* Gives the kernel the zeros that are missing from a last panel, a part of its rows at a time. */
static bool interleave_last_panel(const tw_copiers *copiers, tw_view to, size_t width, tw_view from, size_t rows,
                                  size_t filled)
{
    char padded[TW_LAST_PANEL_BYTES];
    const size_t part = tw_min(sizeof padded / width / copiers->element, rows), bytes = part * copiers->element;
    if (part < copiers->interleave->kernel.cols)
        return false;
    memset(padded + filled * bytes, 0, (width - filled) * bytes);
    for (size_t next = 0; next < rows; next += part) {
        const size_t r = tw_min(next, rows - part);
        for (size_t c = 0; c < filled; c++)
            memcpy(padded + c * bytes, tw_view_at(from, r, c).data, bytes);
        copiers->interleave->run(padded, (ptrdiff_t)bytes, tw_view_at(to, 0, r * width).data, 0, width, part);
    }
    return true;
}

TW_PRIVATE void tw_pack_panels(const tw_copiers *copiers, tw_view to, size_t width, tw_view from, size_t rows,
                               size_t cols)
{
    const ptrdiff_t dense = (ptrdiff_t)copiers->element;
    size_t c = 0;
    if (to.col == dense && from.col == dense && copiers->transpose1xw != NULL) {
        copiers->transpose1xw->run(from.data, from.row, to.data, to.row, rows, cols);
        return;
    }
    const bool interleaves =
        to.col == dense && from.row == dense && copiers->interleave != NULL && rows >= copiers->interleave->kernel.cols;
    if (interleaves) {
        c = cols - cols % width;
        copiers->interleave->run(from.data, from.col, to.data, to.row, c, rows);
        if (TW_IS_SMALL + TW_HAS_SMALL_STACK == 0 && c < cols &&
            interleave_last_panel(copiers, tw_view_at(to, c / width, 0), width, tw_view_at(from, 0, c), rows, cols - c))
            return;
    } else if (!TW_IS_SMALL && width <= TW_DEFAULT_HEIGHT && cols > rows * width) {
        /* Many low panels: each of their rows is one matrix, with a row for each panel. */
        for (size_t r = 0; r < rows; r++)
            tw_copy(copiers, tw_view_at(to, 0, r * width),
                    (tw_view){tw_view_at(from, r, 0).data, tw_offset(width, from.col), from.col}, cols / width, width);
        c = cols - cols % width;
    }
    for (; c < cols; c += width) {
        static const uint64_t zero = 0;
        const tw_view panel = {tw_view_at(to, c / width, 0).data, tw_offset(width, to.col), to.col};
        const size_t filled = tw_min(width, cols - c);
        if (filled < width && to.col == dense)
            memset(panel.data, 0, rows * width * copiers->element);
        else if (filled < width)
            tw_copy(copiers, tw_view_at(panel, 0, filled), tw_view_of(&zero, 0, 0), rows, width - filled);
        tw_copy(copiers, panel, tw_view_at(from, 0, c), rows, filled);
    }
}
