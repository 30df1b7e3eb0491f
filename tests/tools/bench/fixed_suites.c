/* The suites whose problems are the entries of tiny.lua and layers.lua, and the kernels that were made for those. */
#include "bench.h"
#include "core/plan.h"
#include "ops/matmul/pack.h"

enum { LARGEST_DENSE_BATCH = 8 };

static bench_problem problem_of(const test_problem *fixed)
{
    tw_any_desc desc;
    fixed->describe(&desc, 0);
    const size_t *out = desc.matmul.out.shape;
    const bool is_layer = (desc.matmul.flags & TW_PACKED_B) != 0;
    return (bench_problem){.op = BENCH_MATMUL,
                           .type = fixed->out_type,
                           .rows = out[1],
                           .cols = out[2],
                           .depth = desc.matmul.a.shape[2],
                           .batch = 1,
                           .transposed_b = is_layer,
                           .packed_b = is_layer,
                           .is_fixed = !is_layer,
                           .is_per_channel = desc.matmul.shifts.type != TW_NONE,
                           .has_relu = desc.matmul.out.zero_point == INT8_MIN,
                           .entry = fixed};
}

const bench_problem *tiny_suite(void)
{
    static bench_problem problems[64];
    for (size_t i = 0; i + 1 < COUNT(problems) && tiny_problems[i].name != NULL; i++)
        problems[i] = problem_of(&tiny_problems[i]);
    return problems;
}

const bench_problem *layers_suite(void)
{
    static const char *const groups[2][3] = {
        {"int8 pointwise", "int8 dense", "f32"},
        {"int8 pointwise, fixed shape", "int8 dense, fixed shape", "f32, fixed shape"}};
    static bench_problem problems[160];
    size_t count = 0;
    for (size_t is_fixed = 0; is_fixed < 2; is_fixed++) {
        for (const test_problem *fixed = layers_problems; fixed->name != NULL && count + 1 < COUNT(problems); fixed++) {
            bench_problem *x = &problems[count++];
            *x = problem_of(fixed);
            x->group = groups[is_fixed][is_float(x->type) ? 2 : x->rows <= LARGEST_DENSE_BATCH];
            x->entry = is_fixed ? fixed : NULL;
        }
    }
    return problems;
}

static const test_problem *entry;
static tw_function *function;
static void *arguments[MOST_FIXED_OPERANDS], *workspace;

static void run_tiny(const bench_problem *problem)
{
    ((void (*)(const void *, const void *, void *))function)(problem->a, problem->b, problem->out);
}

static void run_layer(const bench_problem *problem)
{
    (void)problem;
    entry->call(function, arguments, 0, workspace);
}

contender fixed_contender(const bench_case *x)
{
    const bench_problem *p = &x->problem;
    entry = p->entry;
    const tw_fixed_kernel *kernel = entry->kernels;
    while (kernel->function != NULL && kernel->kernel.isa != tw_sealed_plan(&x->plan)->kernel->isa)
        kernel++;
    function = kernel->function;
    if (function == NULL || p->is_fixed)
        return (contender){.name = kernel->kernel.name, .run = function != NULL ? run_tiny : NULL};

    void *packed = entry->packed_size != 0 ? case_buffer(entry->packed_size) : NULL;
    if (packed != NULL)
        tw_pack_weight_matrix(kernel->weights, p->b, p->bias, packed);
    workspace = case_buffer(entry->workspace_size);
    const void *const in_order[] = {p->a, packed != NULL ? packed : p->b, p->bias, x->multipliers, x->shifts, p->out};
    for (size_t i = 0, count = 0; i < COUNT(in_order); i++)
        if (in_order[i] != NULL)
            arguments[count++] = (void *)in_order[i];
    return (contender){.name = kernel->kernel.name, .run = run_layer};
}
