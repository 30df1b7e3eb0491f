#include "window.h"

/* Where part `part` of `parts` starts, when `count` things are shared out as evenly as they can be. */
static size_t share(size_t count, size_t part, size_t parts)
{
    return count / parts * part + tw_min(part, count % parts);
}

/* The number of columns of cells whose largest cell is least. A cell's outline counts as two more strips and two more
 * panels, for the inputs that it shares with its neighbours. */
static size_t cell_columns(size_t strips, size_t panels, size_t slices)
{
    size_t best = 1, least = SIZE_MAX;
    for (size_t across = 1; across <= tw_min(slices, panels); across++) {
        const size_t cost =
            tw_size_product(tw_divide_up(strips, slices / across) + 2, tw_divide_up(panels, across) + 2);
        if (cost < least) {
            best = across;
            least = cost;
        }
    }
    return best;
}

TW_PRIVATE void tw_visit_slice(const tw_job *job, const tw_grid *grid, tw_window_fn *visit)
{
    const size_t slice = job->slice, slices = job->slices;
    if (slices == 1) {
        for (size_t matrix = 0; matrix < grid->matrices; matrix++)
            visit(job, matrix, (tw_window){0, grid->rows, 0, grid->cols});
        return;
    }
    const size_t matrix_strips = tw_divide_up(grid->rows, grid->strip_rows), strips = matrix_strips * grid->matrices;
    const size_t panels = tw_divide_up(grid->cols, grid->panel_cols);
    const size_t across = cell_columns(strips, panels, slices), row = slice / across, rows = slices / across;
    if (row >= rows)
        return;
    const size_t j = share(panels, slice % across, across) * grid->panel_cols;
    const size_t j_end = tw_min(share(panels, slice % across + 1, across) * grid->panel_cols, grid->cols);
    for (size_t strip = share(strips, row, rows), end = share(strips, row + 1, rows); strip < end;) {
        const size_t first = strip % matrix_strips, count = tw_min(matrix_strips - first, end - strip);
        const size_t i = first * grid->strip_rows;
        visit(job, strip / matrix_strips,
              (tw_window){i, tw_min(count * grid->strip_rows, grid->rows - i), j, j_end - j});
        strip += count;
    }
}
