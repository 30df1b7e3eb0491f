/* The plans of the ops that move data. */
#ifndef TW_MOVE_PLANS_H
#define TW_MOVE_PLANS_H

#include "core/nest.h"
#include "core/window.h"

enum { TW_MOVED_OUT, TW_MOVED_A };

/* The side of a cache block. Runs this long keep the prefetchers useful on both sides, and its pages fit the TLB. */
enum { TW_TRANSPOSE_BLOCK_BYTES = 512 };

/* How the tables that are keyed by form name the elements of one size. */
TW_INLINE tw_map_form tw_form_that_moves(size_t element)
{
    return (tw_map_form){.a = element == 1 ? TW_U8 : element == 2 ? TW_U16 : element == 4 ? TW_U32 : TW_F64};
}

typedef struct TW_MAY_ALIAS tw_transpose_plan {
    tw_plan_head head;
    tw_nest nest; /* out is densest along its columns, and a along its rows unless that is so of a too */
    tw_movers movers;
    tw_grid grid;
    size_t block_side;
    bool is_streamed;
} tw_transpose_plan;

_Static_assert(sizeof(tw_transpose_plan) <= sizeof(tw_plan), "a transpose plan fits the caller's storage");

typedef struct TW_MAY_ALIAS tw_panel_plan {
    tw_plan_head head;
    tw_layout a, out; /* a is the matrix that is cut into panels of columns */
    size_t width;
    bool of_transpose, is_named;
    tw_movers movers;
    tw_grid grid;
} tw_panel_plan;

_Static_assert(sizeof(tw_panel_plan) <= sizeof(tw_plan), "a panel plan fits the caller's storage");

#endif
