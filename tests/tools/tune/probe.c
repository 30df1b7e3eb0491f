/* What the tuner calls through LuaJIT's FFI; gen/tune/probe.lua declares the same. It opens one problem at a time, adds
 * candidates for it, and samples them in turn. */
#include "../bench/bench.h"
#include "../check/fixed.h"
#include "cost/estimate.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_CANDIDATES = 64, MOST_KEPT = 1024, WORKSPACE_BYTES = (4 << 20) + TW_CACHE_LINE };

static const double shortest_sample_ns = 1e5;

typedef struct candidate {
    tw_plan plan;
    tw_matmul_kernel kernel;
    const tw_fixed_kernel *fixed_kernel; /* or NULL, for the plan */
    size_t calls;
} candidate;

static bench_case current;
static candidate candidates[MOST_CANDIDATES];
static const candidate *running;
static size_t candidate_count, kept_count, free_size;
static tw_plan kept[MOST_KEPT];
static const test_problem *fixed;
static void *fixed_operands[MOST_FIXED_OPERANDS];

static void run_candidate(const bench_problem *problem)
{
    (void)problem;
    if (running->fixed_kernel != NULL)
        fixed->call(running->fixed_kernel->function, fixed_operands, free_size, current.workspace);
    else
        tw_run(&running->plan, &current.operands, current.workspace, WORKSPACE_BYTES, NULL);
}

/* The build's own plan is candidate 0. */
TW_API bool probe_open(const char *op_name, const char *type_name, size_t rows, size_t cols, size_t depth,
                       bool transposed, bool packed, int rounding, int shift)
{
    size_t op = 0, type = 0;
    while (op < COUNT(bench_op_names) && strcmp(bench_op_names[op], op_name) != 0)
        op++;
    while (type < TW_TYPE_COUNT && strcmp(tw_types[type].name, type_name) != 0)
        type++;
    if (op == COUNT(bench_op_names) || type == TW_TYPE_COUNT)
        return false;
    release_buffers();
    current = (bench_case){.problem = {(bench_op)op, (tw_type)type, rows, cols, depth, 1, transposed, packed, false,
                                       .rounding = (uint32_t)rounding, .shift = shift}};
    if (!prepare_case(&current, 0))
        return false;
    current.workspace = case_buffer(WORKSPACE_BYTES);
    candidates[0] = (candidate){.plan = current.plan};
    candidate_count = 1;
    return true;
}

/* For a matmul whose B is not packed ahead. Returns whether the result is right. */
TW_API bool probe_add_kernel(const tw_matmul_kernel *kernel, size_t strip_bytes, uint32_t b_bytes)
{
    candidate *x = &candidates[candidate_count % MOST_CANDIDATES];
    *x = (candidate){.plan = current.plan, .kernel = *kernel};
    x->kernel.kc = (uint16_t)(strip_bytes / kernel->a_size);
    x->kernel.b_bytes = b_bytes;
    tw_matmul_plan *plan = (tw_matmul_plan *)&x->plan;
    plan->head.fixed = NULL;
    tw_adopt_kernel(plan, &x->kernel.kernel);
    tw_choose_matmul(plan, NULL, kernel->core);
    tw_plan_direct_calls(plan);
    tw_prepare_fast_check(&plan->head);
    running = x;
    candidate_count++;
    return gives_right_result(&current, &(contender){.run = run_candidate});
}

/* Each of its kernels is a candidate. Returns NULL, or why one of them is wrong. */
TW_API const char *probe_open_fixed(const test_problem *given, size_t size)
{
    tw_any_desc descs[MOST_STEPS];
    release_buffers();
    fixed = given;
    free_size = size;
    fixed->describe(descs, size);
    for (size_t i = 0; fixed->operands[i].name != NULL; i++) {
        const tw_tensor *x =
            (const tw_tensor *)((const char *)&descs[fixed->operands[i].step] + fixed->operands[i].offset);
        const uint32_t type = fixed->operands[i + 1].name == NULL ? fixed->out_type : x->type;
        const size_t count = x->rank == 1 ? x->shape[0] : x->shape[0] * x->shape[1] * (size_t)x->stride[1];
        fixed_operands[i] = random_buffer((tw_type)type, count);
        if (strcmp(fixed->operands[i].name, "shifts") == 0)
            memset(fixed_operands[i], 0, count * sizeof(int32_t));
    }
    if (fixed->packed_size != 0) {
        void *packed = case_buffer(fixed->packed_size);
        tw_pack_weight_matrix(fixed->kernels->weights, fixed_operands[1], NULL, packed);
        fixed_operands[1] = packed;
    }
    current.workspace = case_buffer(fixed->workspace_size);
    for (candidate_count = 0; fixed->kernels[candidate_count].function != NULL; candidate_count++) {
        candidates[candidate_count] = (candidate){.fixed_kernel = &fixed->kernels[candidate_count]};
        if (run_fixed(fixed, &fixed->kernels[candidate_count], 1) != PASSED)
            return last_reason();
    }
    return NULL;
}

/* Nanoseconds for one call. */
TW_API double probe_sample(size_t index)
{
    candidate *x = &candidates[index];
    running = x;
    for (x->calls += x->calls == 0;; x->calls *= 2) {
        const double start = now_ns();
        for (size_t call = 0; call < x->calls; call++)
            run_candidate(NULL);
        const double ns = now_ns() - start;
        if (ns >= shortest_sample_ns)
            return ns / (double)x->calls;
    }
}

/* Keeps the open problem's plan for probe_estimate, and returns its index. */
TW_API size_t probe_keep(void)
{
    kept[kept_count % MOST_KEPT] = current.plan;
    return kept_count++ % MOST_KEPT;
}

/* Nanoseconds, on a core that is like the named one but for its model parameters, in tw_core's order. */
TW_API double probe_estimate(size_t index, const char *like, const float parameters[])
{
    tw_core_model core = *tw_core_named(like);
    memcpy((char *)&core.core + offsetof(tw_core, megahertz), parameters,
           offsetof(tw_core, scatter) + sizeof(float) - offsetof(tw_core, megahertz));
    return (double)tw_estimate_on(&core, &kept[index]).est * 1000 / core.core.megahertz;
}

/* The clock at which the core would have this machine's peak of f32, in a moment's sample. */
TW_API double probe_megahertz(const char *like)
{
    const tw_core *core = &tw_core_named(like)->core;
    const bench_ceiling peak =
        arithmetic_ceiling(&(bench_problem){.type = TW_F32}, core->vector_bytes == 64   ? TW_ISA_AVX512
                                                             : core->vector_bytes == 32 ? TW_ISA_AVX2
                                                                                        : TW_ISA_NEON);
    const double start = now_ns(), calls = 500;
    for (int call = 0; call < calls && peak.run != NULL; call++)
        peak.run(NULL);
    const double cycles =
        calls * peak.work / (core->vector_bytes / 2.0) * tw_busiest(core, (float[TW_CLASSES]){[TW_MULTIPLIES] = 1});
    return peak.run != NULL ? 1000 * cycles / (now_ns() - start) : core->megahertz;
}

/* Of L1 or L2; 0 or less if the system does not say. */
TW_API double probe_cache_bytes(int level)
{
#ifdef _SC_LEVEL1_DCACHE_SIZE
    return (double)sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
#else
    return -level;
#endif
}

TW_API double probe_seconds(void)
{
    return now_ns() / 1e9;
}
