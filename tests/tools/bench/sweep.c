/* Times the sweep's descriptors. A case's bound is the longer of its arithmetic and of a memcpy of its bytes, plus the
 * fixed cost of a call. */
#include "sweep.h"

#include "core/plan.h"

#include <math.h>
#include <stdlib.h>

static const double call_ns = 50, listed_below = 1.0 / 3;

/* A short race finds the suspects, and a longer one confirms each. */
static const race_length screening = {2e4, 0, 5}, confirming = {1e5, 2e7, 9};

static bench_case running;

static void run_running(const bench_problem *problem)
{
    (void)problem;
    run_planned(&running);
}

static double time_alone(void (*run)(const bench_problem *), race_length length)
{
    contender alone = {.run = run};
    race_for(&alone, 1, NULL, length);
    return alone.ns;
}

static const void *filled(size_t bytes, int32_t value)
{
    int32_t *values = case_buffer(bytes);
    for (size_t index = 0; index < bytes / sizeof *values; index++)
        values[index] = value;
    return values;
}

/* Gives every input of the plan its data, and returns the bytes that a run must move. */
static double fill_operands(const sweep_case *x, const tw_plan_head *plan, tw_operands *operands)
{
    double bytes = 0;
    for (const tw_footprint *input = plan->inputs; input < plan->inputs + plan->input_count; input++) {
        const bool is_float_data = is_float(x->type) && size_of(x->type) == input->alignment;
        const void *data = input->span == 0                        ? NULL
                           : input->field == TW_FIELD(multipliers) ? filled(input->span, 1518500250)
                           : input->field == TW_FIELD(shifts)      ? filled(input->span, 9)
                           : is_float_data ? random_buffer(x->type, input->span / input->alignment)
                                           : random_buffer(TW_S8, input->span);
        memcpy((char *)operands + input->field, &data, sizeof data);
        bytes += (double)input->span;
    }
    operands->out = memset(case_buffer(plan->out.span), 0, plan->out.span);
    return bytes + (double)plan->out.span;
}

static bool plan_into(tw_plan *plan, const sweep_case *x, uint32_t isas, uint32_t without_flags)
{
    tw_any_desc desc = x->desc;
    desc.transpose.isas = isas;
    desc.transpose.flags &= ~without_flags;
    return init_described(plan, x->op, &desc, NULL) == TW_OK;
}

/* Makes it the running case. Returns its bytes, or 0 if the build lacks its op or type. */
static double start_case(const sweep_case *x, uint32_t isas)
{
    tw_plan unpacked;
    release_buffers();
    running = (bench_case){0};
    if (!plan_into(&unpacked, x, isas, TW_PACKED_B) || !plan_into(&running.plan, x, isas, 0))
        return 0;
    const double bytes = fill_operands(x, tw_sealed_plan(&unpacked), &running.operands);
    if (tw_packed_size(&running.plan) != 0)
        pack_case(&running);
    running.workspace_size = tw_workspace_size(&running.plan, 1);
    running.workspace = case_buffer(running.workspace_size);
    return bytes;
}

static tw_tensor dense_like(tw_tensor x, size_t rows, size_t cols)
{
    x.rank = x.rank < 2 ? x.rank : 2;
    memcpy(x.shape, (const size_t[TW_MAX_RANK]){x.rank == 2 ? rows : cols, x.rank == 2 ? cols : 0}, sizeof x.shape);
    memset(x.stride, 0, sizeof x.stride);
    return x.type != TW_NONE ? x : (tw_tensor){0};
}

/* The time for each element of the same elementwise arithmetic, on one dense row in L1. */
static double ns_for_each_element(sweep_case x, uint32_t isas)
{
    enum { LENGTH = 1024 };
    tw_any_desc *desc = &x.desc;
    tw_tensor *const of_add[] = {&desc->add.c, &desc->add.out, NULL};
    tw_tensor *const of_mul[] = {&desc->mul.a, &desc->mul.b, &desc->mul.out, NULL};
    tw_tensor *const of_qmul[] = {&desc->qmul.a, &desc->qmul.b, &desc->qmul.out, NULL};
    tw_tensor *const of_requantize[] = {&desc->requantize.a, &desc->requantize.out, &desc->requantize.multipliers,
                                        &desc->requantize.shifts, NULL};
    for (tw_tensor *const *tensor = strcmp(x.op, "add") == 0    ? of_add
                                    : strcmp(x.op, "mul") == 0  ? of_mul
                                    : strcmp(x.op, "qmul") == 0 ? of_qmul
                                                                : of_requantize;
         *tensor != NULL; tensor++)
        **tensor = dense_like(**tensor, 1, LENGTH);
    return start_case(&x, isas) != 0 ? fmax(time_alone(run_running, screening) - call_ns, 0) / LENGTH : 0;
}

/* By the peak of the multiply instruction, where ceiling.c has a loop for it; otherwise by a square matmul in L1. */
static double ns_for_each_product(tw_type type, uint32_t isas)
{
    enum { SIDE = 48 };
    const tw_tensor square = tw_matrix(type, SIDE, SIDE), deep = tw_matrix(type, SIDE, (size_t)4 * SIDE);
    const tw_matmul_desc desc = {.size = sizeof desc,
                                 .flags = TW_PACKED_B | TW_TRANSPOSE_B,
                                 .a = deep,
                                 .b = deep,
                                 .out = size_of(type) == 1 ? tw_matrix(TW_S32, SIDE, SIDE) : square};
    if (start_case(&(sweep_case){.op = "matmul", .desc.matmul = desc, .type = type}, isas) == 0)
        return 0;
    const bench_ceiling peak =
        arithmetic_ceiling(&(bench_problem){.type = type}, tw_sealed_plan(&running.plan)->kernel->isa);
    return peak.run != NULL ? 2 * time_alone(peak.run, confirming) / peak.work
                            : time_alone(run_running, confirming) / (4.0 * SIDE * SIDE * SIDE);
}

static double remembered_ns_for_each_product(tw_type type, uint32_t isas)
{
    static double known[TW_TYPE_COUNT];
    known[type] = known[type] != 0 ? known[type] : ns_for_each_product(type, isas);
    return known[type];
}

/* An output stage takes about as long as STAGE_PRODUCTS multiply-adds on lanes of its accumulators' width. */
static double arithmetic_ns(const sweep_case *x, tw_plan_kind kind, uint32_t isas)
{
    enum { STAGE_PRODUCTS = 8 };
    const double outputs = (double)(x->batch * x->rows * x->cols);
    if (kind != TW_MATMUL_PLAN)
        return kind == TW_ELEMENTWISE_PLAN ? outputs * ns_for_each_element(*x, isas) : 0;
    const bool is_bytes = size_of(x->type) == 1, has_stage = is_bytes ? x->out_type != TW_S32 : !is_float(x->type);
    const double stage =
        has_stage ? STAGE_PRODUCTS * remembered_ns_for_each_product(is_bytes ? TW_F32 : x->type, isas) : 0;
    return outputs * ((double)x->depth * remembered_ns_for_each_product(x->type, isas) + stage);
}

typedef struct finding {
    char name[sizeof(sweep_case){0}.name];
    double ns, bound_ns;
} finding;

static bool measure_case(const sweep_case *x, uint32_t isas, finding *found)
{
    if (start_case(x, isas) == 0)
        return false;
    const double arithmetic = arithmetic_ns(x, tw_sealed_plan(&running.plan)->op->kind, isas);
    running.work = start_case(x, isas);
    contender both[] = {{.run = run_running}, {.run = elementwise_driver.ceiling(&running, 0).run}};
    race_for(both, COUNT(both), NULL, screening);
    if (fmax(arithmetic, both[1].ns) + call_ns < listed_below * both[0].ns)
        race_for(both, COUNT(both), NULL, confirming);
    *found = (finding){.ns = both[0].ns, .bound_ns = fmax(arithmetic, both[1].ns) + call_ns};
    memcpy(found->name, x->name, sizeof found->name);
    return true;
}

static int worst_first(const void *left, const void *right)
{
    const finding *x = left, *y = right;
    return (x->bound_ns / x->ns > y->bound_ns / y->ns) - (x->bound_ns / x->ns < y->bound_ns / y->ns);
}

bool run_sweep(uint64_t seed, size_t count, uint32_t isas)
{
    finding *findings = calloc(count, sizeof *findings);
    size_t measured = 0, listed = 0;
    for (size_t index = 0; index < count && findings != NULL; index++) {
        sweep_case x;
        random_seed(hash_bytes(HASH_START + seed, &(uint64_t){index}, sizeof(uint64_t)));
        draw_case(&x);
        measured += measure_case(&x, isas, &findings[measured]);
    }
    if (measured != 0)
        qsort(findings, measured, sizeof *findings, worst_first);
    printf("%6s  %14s  descriptor, from seed %llu\n", "share", "time", (unsigned long long)seed);
    for (const finding *x = findings; listed < measured && x->bound_ns < listed_below * x->ns; x++, listed++)
        printf("%5.1f%%  %11.0f ns  %s\n", 100 * x->bound_ns / x->ns, x->ns, x->name);
    printf("%zu of %zu descriptors run under a third of what the core could reach\n", listed, measured);
    if (measured < count)
        printf("%zu more were drawn, whose op or type this build lacks\n", count - measured);
    free(findings);
    return measured != 0;
}
