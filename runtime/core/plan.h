/* The part of a plan that all ops share, and the functions that every init calls. */
#ifndef TW_PLAN_H
#define TW_PLAN_H

#include "config.h"
#include "desc.h"
#include "fixed_records.h"
#include "footprint.h"

/* Whether the build has one of these types, as bits. It is a constant, so the code for the others is dropped. */
#define tw_builds(types) ((TW_BUILT_TYPES & (types)) != 0)

typedef struct tw_plan_head tw_plan_head;

/* One slice of a run. */
typedef struct tw_job {
    const tw_plan_head *plan;
    const tw_operands *operands;
    char *workspace; /* this slice's own, starting a cache line */
    size_t slice, slices;
} tw_job;

/* Which struct a plan is. Switches on it have no default, so the compiler names each place that a new kind needs. */
typedef enum tw_plan_kind {
    TW_MATMUL_PLAN,
    TW_TRANSPOSE_PLAN,
    TW_PANEL_PLAN,
    TW_ELEMENTWISE_PLAN,
    TW_REDUCTION_PLAN
} tw_plan_kind;

typedef struct tw_op {
    const char *name;
    tw_op_id id;
    const tw_kernel *const *kernels;
    tw_plan_kind kind;
    size_t problem_size;
    /* Checks what only the data shows, once the pointers are known to be sound. May be NULL. */
    tw_status (*check)(const tw_report *report, const tw_plan_head *plan, const tw_operands *operands);
    void (*run)(const tw_job *job);
    /* Called only for a plan with a packed_size, with a buffer of that size. */
    tw_status (*pack)(const tw_report *report, const tw_plan_head *plan, const tw_operands *given, void *packed);
    /* Points the operands at the parts of their packed weights, if a fixed-shape kernel can read those. */
    bool (*unwrap)(const tw_plan_head *plan, tw_operands *operands);
} tw_op;

enum { TW_MAX_INPUTS = 8, TW_SEAL = 0x504c414e };

/* Two buffers overlap if their pointers' difference plus `bias` is below `limit`, all modulo the size of a pointer. */
typedef struct tw_distance {
    uintptr_t bias, limit;
} tw_distance;

typedef struct tw_checked_input {
    uint8_t field;
    bool may_be_out;
    tw_distance from_out, from_workspace;
} tw_checked_input;

/* What the fast argument check needs to pass the common case: one slice, with sound pointers to spans that are apart.
 */
typedef struct tw_fast_check {
    uintptr_t forbidden[offsetof(tw_operands, reserved) / sizeof(void *)]; /* bits of each pointer in tw_operands */
    size_t workspace_size;
    tw_distance out_from_workspace;
    uint8_t required, count; /* of the inputs that have a span; those that may be NULL come last */
    tw_checked_input inputs[TW_MAX_INPUTS];
} tw_fast_check;

/* A plan lives in the caller's tw_plan, and has three parts: this head, the problem and the schedule. The problem says
 * what to compute and nothing of how. It starts as zeros, and descriptors that mean the same give it the same bytes. */
struct TW_MAY_ALIAS tw_plan_head {
    _Alignas(8) uint32_t seal; /* set last, by tw_seal_plan */
    uint32_t input_count;
    const tw_op *op;
    const tw_kernel *kernel;
    size_t slice_workspace; /* a whole number of cache lines */
    size_t packed_size;
    size_t shared_packed_size; /* without the per-channel parameters, for which another plan may have left no room */
    const tw_fixed_problem *fixed; /* or NULL; a run in one slice then calls fixed_kernel with free_size */
    const tw_fixed_kernel *fixed_kernel;
    size_t free_size;
    bool reorders;            /* the schedule adds floats in another order than the microkernels do */
    bool shuns_fixed;         /* the schedule has a fast path that a fixed-shape kernel would lose */
    bool is_one_slice;        /* the general kernels would give other bits, so the first slice does it all */
    tw_fast_check fast_check; /* not in a small build */
    tw_footprint out, inputs[TW_MAX_INPUTS];
};

/* What every descriptor starts with. */
typedef struct tw_request {
    size_t size;
    const char *kernel;
    uint32_t isas, flags;
} tw_request;

/* Voids the plan, copies the descriptor and checks its flags. */
TW_PRIVATE tw_status tw_begin_plan(const tw_report *report, tw_plan *plan, const tw_op *op, const tw_desc_rules *rules,
                                   const void *desc, void *copy);

/* A field that applies only with its flag. Without that it must be 0, and becomes `otherwise`. */
TW_PRIVATE tw_status tw_read_flagged(const tw_report *report, const char *name, const char *flag, bool flagged,
                                     double *value, double otherwise);

/* The whole init function of an op that is not in the build. */
TW_PRIVATE tw_status tw_refuse_op(tw_plan *plan, const char *name, tw_error *error);

/* What an op asks of a kernel. */
typedef struct tw_need {
    bool (*fits)(const tw_kernel *kernel, const void *context);
    bool (*suits)(const tw_kernel *kernel, const void *context); /* or NULL; if none suits, the last fit wins */
    const void *context;
    uint8_t type; /* named in the message if nothing fits */
} tw_need;

/* Sets plan->kernel to the best that fits, that the descriptor allows and that this CPU runs. */
TW_PRIVATE tw_status tw_choose_kernel(const tw_report *report, tw_plan_head *plan, const void *desc,
                                      const tw_need *need);

TW_INLINE void tw_add_input(tw_plan_head *plan, tw_footprint input)
{
    plan->inputs[plan->input_count++] = input;
}

/* Takes `bytes` more of each slice's workspace, and returns their offset. */
TW_INLINE size_t tw_reserve(tw_plan_head *plan, size_t bytes)
{
    const size_t offset = plan->slice_workspace;
    plan->slice_workspace += tw_round_up(bytes, TW_CACHE_LINE);
    return offset;
}

/* It has room to start a cache line. */
TW_INLINE size_t tw_workspace_for(const tw_plan_head *plan, size_t slices)
{
    if (plan->slice_workspace == 0)
        return 0;
    return tw_size_sum(slices > 1 ? tw_size_product(plan->slice_workspace, slices) : plan->slice_workspace,
                       TW_CACHE_LINE - 1);
}

/* Sealing is the last step of planning. If the workspace grows after that, the fast check must be prepared again. */
TW_PRIVATE void tw_prepare_fast_check(tw_plan_head *plan);
TW_PRIVATE void tw_seal_plan(tw_plan_head *plan, const tw_layout *out);

#ifdef TW_HAS_FIXED
/* The last call of an init function. It fails if the descriptor names a fixed-shape kernel that does not fit. */
TW_PRIVATE tw_status tw_match_fixed(const tw_report *report, tw_plan_head *plan, const void *desc,
                                    const tw_tensor *out);
TW_PRIVATE const tw_fixed_kernel *tw_fixed_kernel_named(const char *name);
#else
#define tw_match_fixed(report, plan, desc, out) TW_OK
#define tw_fixed_kernel_named(name) NULL
#endif

/* NULL unless init succeeded. */
TW_INLINE const tw_plan_head *tw_sealed_plan(const tw_plan *plan)
{
    const tw_plan_head *head = (const tw_plan_head *)plan;
    return head != NULL && head->seal == TW_SEAL ? head : NULL;
}

/* The checks of tw_run alone. */
TW_PRIVATE tw_status tw_check_run(const tw_plan *plan, const tw_operands *operands, const void *workspace,
                                  size_t workspace_size, tw_error *error);

/* tw_run_slice, for arguments that are known to be sound. */
TW_PRIVATE void tw_run_unchecked(const tw_plan_head *plan, const tw_operands *operands, char *workspace, size_t slice,
                                 size_t slices);

/* Whether they hold any per-channel parameter. */
TW_INLINE bool tw_gives_channels(const tw_operands *operands)
{
    return ((uintptr_t)operands->multipliers | (uintptr_t)operands->shifts | (uintptr_t)operands->scales) != 0;
}

/* The pointer at an offset that TW_FIELD gave. */
TW_INLINE const void *tw_operand(const tw_operands *operands, uint8_t field)
{
    const void *data;
    memcpy(&data, (const char *)operands + field, sizeof data);
    return data;
}

#endif
