/* What the ops that only move data share. */
#ifndef TW_MOVE_H
#define TW_MOVE_H

#include "core/copy.h"
#include "core/window.h"

/* Reads a and out, which must have one type and the same batches. */
TW_INLINE tw_status tw_read_moved(const tw_report *report, const tw_tensor *a_tensor, const tw_tensor *out_tensor,
                                  tw_layout *a, tw_layout *out)
{
    TW_TRY(tw_read_matrix(report, "a", a_tensor, a));
    TW_TRY(tw_read_matrix(report, "out", out_tensor, out));
    TW_TRY(tw_check_same_type(report, out, a));
    return tw_check_same_shape(report, a, out, TW_BATCH_RANK);
}

TW_INLINE bool tw_moves_size(const tw_kernel *kernel, const tw_layout *a)
{
    return tw_types[kernel->type].size == a->element;
}

#endif
