/* What tw_estimate knows of each core, and of the kernels that each would run. */
#ifndef TW_ESTIMATE_H
#define TW_ESTIMATE_H

#include "ops/elementwise/elementwise.h"
#include "ops/layout/plans.h"
#include "ops/matmul/matmul.h"
#include "ops/reduction/reduction.h"

/* What a loop is for: one of these parts of matmul, or the id of another op. */
enum {
    TW_GEMV_DOT_LOOP = TW_OP_COUNT,
    TW_GEMV_AXPY_LOOP,
    TW_STORE_S32_LOOP,
    TW_STORE_FP32_LOOP,
    TW_STORE_FIXED_POINT_LOOP,
    TW_STORE_FAST_LOOP,
    TW_STORE_INLINE_LOOP,
    TW_STORE_S64_LOOP,
    TW_MMA_ROW_LOOP, /* a row of accumulators that leaves the matrix unit; its `b` is TW_S32 if it is added to out */
    TW_MMA_JOIN_LOOP,
    TW_FINISH_LOOPS /* plus the id of a reduction, for its work on each vector of outputs */
};

/* One iteration of an inner loop. */
typedef struct tw_loop {
    uint8_t id;
    tw_variant variant;
    uint32_t rows, elements;
    float counts[TW_CLASSES];
} tw_loop;

/* Part of a fixed-shape kernel: what it does for each `rows` of the free size, or once if `rows` is 0. */
typedef struct tw_fixed_cost {
    uint16_t number; /* a tw_fixed_problem's number */
    uint32_t rows;   /* a problem's parts are listed from the most rows down */
    float counts[TW_CLASSES];
} tw_fixed_cost;

/* Each list ends with a zero. */
typedef struct tw_isa_costs {
    const tw_kernel *const *matmuls; /* records without functions */
    const tw_loop *loops;
    const tw_fixed_cost *fixed;
} tw_isa_costs;

typedef struct tw_core_model {
    tw_core core;
    const tw_isa_costs *const *isas; /* best first, and then NULL */
} tw_core_model;

extern const tw_core_model tw_cores[]; /* ends with a NULL name */

/* The name of the core that stands for each ISA's CPUs, by the position of its bit. */
extern const char *const tw_core_of_isa[];

/* Returns the entry that ends tw_cores if no core has the name. */
TW_PRIVATE const tw_core_model *tw_core_named(const char *name);

TW_PRIVATE tw_cycles tw_estimate_on(const tw_core_model *core, const tw_plan *plan);

/* Finds the first loop, on any of the core's ISAs, that makes at most `rows` x `cols`; or NULL. */
TW_PRIVATE const tw_loop *tw_find_loop(const tw_core_model *core, unsigned id, tw_variant variant, size_t rows,
                                       size_t cols);

/* The loop of the output stage that a matmul of bytes takes; or one of s16, on a C7x. */
TW_PRIVATE const tw_loop *tw_store_loop(const tw_core_model *core, const tw_matmul_plan *plan);

/* The loop of interleave or transpose1xw; NULL where the plan goes an element at a time. */
TW_PRIVATE const tw_loop *tw_panel_loop(const tw_core_model *core, const tw_panel_plan *plan);

/* How many times an elementwise kernel starts its loop along a row. */
TW_INLINE double tw_elementwise_rows(const tw_elementwise_plan *plan)
{
    return (double)plan->grid.matrices * tw_trips(plan->grid.rows, plan->joins_rows ? plan->chunk_rows : 1) *
           tw_trips(plan->grid.cols, plan->chunk_cols);
}

/* How often a reduction runs each of its two loops. */
typedef struct tw_reduction_trips {
    const tw_loop *step, *finish;
    double steps, finishes;
} tw_reduction_trips;

TW_PRIVATE tw_reduction_trips tw_count_reduction(const tw_core_model *core, const tw_reduction_plan *plan);

/* Plans a copy of a plan again, as the core would have. The result serves for estimates, and cannot be run. */
TW_PRIVATE void tw_replan(const tw_core_model *core, tw_matmul_plan *plan);

/* Each adds the cost of a plan, which must not be empty, and which it may change. */
TW_PRIVATE void tw_add_cost_on_cpu(tw_tally *x, const tw_core_model *core, tw_plan_head *plan);
TW_PRIVATE void tw_add_cost_on_c7x(tw_tally *total, const tw_core_model *core, tw_plan_head *plan);

/* A length as `count[0]` blocks of `size[0]`, and `count[1]`, which is 0 or 1, of `size[1]`. */
typedef struct tw_split {
    size_t count[2], size[2];
} tw_split;

TW_INLINE tw_split tw_split_by(size_t length, size_t most)
{
    const size_t block = tw_max(most, 1);
    return (tw_split){{length / block, length % block != 0}, {block, length % block}};
}

/* TI numbers the four paths through its schedule, by whether there are several tiles and several passes for each. */
TW_INLINE int32_t tw_mma_case(size_t tiles, size_t passes)
{
    return 1 + 2 * (tiles > 1) + (passes > 1);
}

#endif
