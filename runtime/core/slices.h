/* Shares a stack of matrices among slices. */
#ifndef TW_SLICES_H
#define TW_SLICES_H

#include "plan.h"

/* Columns [j, j + cols) of rows [i, i + rows) of one matrix. */
typedef struct tw_area {
    size_t i, rows, j, cols;
} tw_area;

/* The work to share. No slice splits a granule of rows or of columns. */
typedef struct tw_grid {
    size_t matrices, rows, cols;
    size_t row_granule, col_granule;
} tw_grid;

typedef void tw_area_fn(const tw_job *job, size_t matrix, tw_area area);

/* Calls `visit` for each area of the job's cell of the grid. */
TW_PRIVATE void tw_visit_slice(const tw_job *job, const tw_grid *grid, tw_area_fn *visit);

#endif
