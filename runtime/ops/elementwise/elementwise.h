/* The plan and the loops of every elementwise op. */
#ifndef TW_ELEMENTWISE_H
#define TW_ELEMENTWISE_H

#include "core/nest.h"
#include "core/slices.h"
#include "core/variant.h"

/* How a kernel gets a dense run of an operand. */
typedef enum tw_access {
    TW_DIRECT,
    TW_REPEATED, /* one element, spread over a few vectors in the workspace */
    TW_STAGED    /* copied to or from the workspace */
} tw_access;

/* An element is spread along a row in pieces of this size, so the last may reach past the row. */
enum { TW_SPREAD_BYTES = 16 };

typedef struct tw_elementwise_operand {
    uint8_t field, element, access;
    size_t at; /* in the workspace */
} tw_elementwise_operand;

typedef struct tw_elementwise_problem {
    tw_op_constants constants;
    tw_nest nest; /* all 0 if out is to stay as it is */
    tw_variant variant;
    uint8_t first_input; /* its offset in tw_operands */
} tw_elementwise_problem;

typedef struct TW_MAY_ALIAS tw_elementwise_plan {
    tw_plan_head head;
    tw_elementwise_problem problem;
    tw_elementwise_fn *run;                            /* NULL if out is to stay as it is */
    tw_elementwise_operand operands[TW_NEST_OPERANDS]; /* out, and then the inputs */
    size_t operand_count;
    tw_grid grid;
    size_t chunk_rows, chunk_cols; /* what one call of the kernel covers */
    bool joins_rows;               /* as one long row */
    bool is_one_call;
} tw_elementwise_plan;

_Static_assert(sizeof(tw_elementwise_plan) <= sizeof(tw_plan), "an elementwise plan fits the caller's storage");

TW_INLINE size_t tw_repeated_bytes(const tw_elementwise_plan *plan)
{
    return (size_t)plan->head.kernel->cols * TW_WIDEST_VECTOR;
}

/* An input of the kernel: one of the caller's tensors, and where a run finds its data. */
typedef struct tw_elementwise_input {
    const tw_layout *layout;
    uint8_t field;
} tw_elementwise_input;

/* Sets plan->head.kernel and plan->run. */
TW_PRIVATE tw_status tw_choose_variant(const tw_report *report, tw_elementwise_plan *plan, const void *desc,
                                       const tw_variant *wanted);

/* Lays out the loops, and seals the plan. The inputs broadcast to out. */
TW_PRIVATE void tw_finish_elementwise(tw_elementwise_plan *plan, const tw_layout *out,
                                      const tw_elementwise_input inputs[], size_t count);

TW_PRIVATE void tw_run_elementwise(const tw_job *job);

/* The rest of the initialiser of such an op's tw_op. */
#define TW_ELEMENTWISE_OP TW_ELEMENTWISE_PLAN, sizeof(tw_elementwise_problem), .run = tw_run_elementwise

/* Reads the tensors a, b and out. The shapes of a and b must broadcast to exactly out's. */
TW_PRIVATE tw_status tw_read_binary(const tw_report *report, const tw_tensor *const tensors[3], tw_layout layouts[3]);

/* The same for an op that has no use for scales and zero points, and so refuses them. */
TW_PRIVATE tw_status tw_read_unquantised(const tw_report *report, const tw_tensor *const tensors[3],
                                         tw_layout layouts[3]);

/* A descriptor's extra scale, as TW_SCALE defines it. */
TW_PRIVATE tw_status tw_read_scale(const tw_report *report, uint32_t flags, double *scale);

#endif
