/* The plans of the layout ops. */
#ifndef TW_LAYOUT_PLANS_H
#define TW_LAYOUT_PLANS_H

#include "core/nest.h"
#include "core/slices.h"

enum { TW_NEST_OUT, TW_NEST_A };

/* The side of a cache block. Runs this long keep the prefetchers useful on both sides, and its pages fit the TLB. */
enum { TW_TRANSPOSE_BLOCK_BYTES = 512 };

/* How the tables that are keyed by variant name the elements of one size. */
TW_INLINE tw_variant tw_variant_of_size(size_t element)
{
    return (tw_variant){.a = element == 1 ? TW_U8 : element == 2 ? TW_U16 : element == 4 ? TW_U32 : TW_F64};
}

typedef struct tw_transpose_problem {
    size_t element;
    tw_nest nest; /* out is densest along a row; a is densest down a column, unless it too is along a row */
} tw_transpose_problem;

typedef struct TW_MAY_ALIAS tw_transpose_plan {
    tw_plan_head head;
    tw_transpose_problem problem;
    tw_copiers copiers;
    tw_grid grid;
    size_t block_side;
    bool is_streamed;
} tw_transpose_plan;

_Static_assert(sizeof(tw_transpose_plan) <= sizeof(tw_plan), "a transpose plan fits the caller's storage");

/* The matrices that are cut into panels of `width` columns. Strides count elements. */
typedef struct tw_panel_problem {
    size_t element, width, shape[TW_MAX_RANK];
    ptrdiff_t a[TW_MAX_RANK], out[TW_MAX_RANK];
} tw_panel_problem;

typedef struct TW_MAY_ALIAS tw_panel_plan {
    tw_plan_head head;
    tw_panel_problem problem;
    bool of_transpose, is_named;
    tw_copiers copiers;
    tw_grid grid;
} tw_panel_plan;

_Static_assert(sizeof(tw_panel_plan) <= sizeof(tw_plan), "a panel plan fits the caller's storage");

/* Reads a and out, which must have one type and the same batches. */
TW_INLINE tw_status tw_read_layout_operands(const tw_report *report, const tw_tensor *a_tensor,
                                            const tw_tensor *out_tensor, tw_layout *a, tw_layout *out)
{
    TW_TRY(tw_read_matrix(report, "a", a_tensor, a));
    TW_TRY(tw_read_matrix(report, "out", out_tensor, out));
    TW_TRY(tw_check_same_type(report, out, a));
    return tw_check_same_shape(report, a, out, TW_BATCH_RANK);
}

/* transpose1xw cuts a into panels of columns, and interleave does the same to a's transpose. */
typedef struct tw_panel_request {
    const char *kernel;
    const tw_tensor *a, *out;
    size_t width; /* 0 for the op's default */
    bool of_transpose;
} tw_panel_request;

TW_PRIVATE tw_status tw_plan_panels(const tw_report *report, tw_plan *storage, const void *desc,
                                    const tw_panel_request *request);
TW_PRIVATE void tw_run_panels(const tw_job *job);

/* The rest of the initialiser of their tw_op. */
#define TW_PANEL_OP TW_PANEL_PLAN, sizeof(tw_panel_problem), .run = tw_run_panels

#endif
