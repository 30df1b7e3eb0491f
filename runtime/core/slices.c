#include "slices.h"

/* Where part `part` of `parts` starts, when `count` things are shared out as evenly as they can be. */
static size_t share(size_t count, size_t part, size_t parts)
{
    return count / parts * part + tw_min(part, count % parts);
}

/* The slices form a grid of cells over height x width granules. This returns the number of columns that makes the
 * largest cell least. A cell counts as two granules larger each way, for the inputs that it shares with others. */
static size_t cell_columns(size_t height, size_t width, size_t slices)
{
    size_t best = 1, least = SIZE_MAX;
    for (size_t across = 1; across <= tw_min(slices, width); across++) {
        const size_t cost = tw_size_product(tw_divide_up(height, slices / across) + 2, tw_divide_up(width, across) + 2);
        if (cost < least) {
            best = across;
            least = cost;
        }
    }
    return best;
}

TW_PRIVATE void tw_visit_slice(const tw_job *job, const tw_grid *grid, tw_area_fn *visit)
{
    const size_t slice = job->slice, slices = job->slices;
    if (slices == 1) {
        for (size_t matrix = 0; matrix < grid->matrices; matrix++)
            visit(job, matrix, (tw_area){0, grid->rows, 0, grid->cols});
        return;
    }
    const size_t per_matrix = tw_divide_up(grid->rows, grid->row_granule), height = per_matrix * grid->matrices;
    const size_t width = tw_divide_up(grid->cols, grid->col_granule);
    const size_t across = cell_columns(height, width, slices), row = slice / across, rows = slices / across;
    if (row >= rows)
        return;
    const size_t j = share(width, slice % across, across) * grid->col_granule;
    const size_t j_end = tw_min(share(width, slice % across + 1, across) * grid->col_granule, grid->cols);
    for (size_t at = share(height, row, rows), end = share(height, row + 1, rows); at < end;) {
        const size_t first = at % per_matrix, count = tw_min(per_matrix - first, end - at);
        const size_t i = first * grid->row_granule;
        visit(job, at / per_matrix, (tw_area){i, tw_min(count * grid->row_granule, grid->rows - i), j, j_end - j});
        at += count;
    }
}
