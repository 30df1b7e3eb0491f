/* The trials of fixed-shape kernels: called directly against the reference, and then as init finds them. */
#include "fixed.h"

#include "core/plan.h"

/* Beyond this many multiply-adds, a sample of the elements is computed. */
enum { CHAIN_BUDGET = 1 << 22 };

bool (*device_fixed_runner)(const fixed_call *x);

static const test_problem *current;
static const tw_fixed_kernel *current_kernel;

static bool is_named(const fixed_operand *x, const char *name)
{
    return strcmp(x->name, name) == 0;
}

/* With `exact`, a matmul of floats is one of small integers, and its c has powers of two so that fusing changes
 * nothing. Integers are small at times too, or else most results of a chain would saturate. */
static double draw(const fixed_operand *x, const tw_tensor *tensor, bool exact, bool small)
{
    static const double powers[] = {-2, -1, -0.5, 0.5, 1, 4};
    const bool is_of_matmul = multiplies(current) && x->step == 0;
    if (is_named(x, "multipliers"))
        return (double)(random_between(1 << 30, INT32_MAX) >> (one_in(8) ? random_below(32) : 0));
    if (is_named(x, "shifts"))
        return (double)random_between(small ? 0 : 2, small ? 4 : 14); /* from 2 on, the epilogue is inline */
    if (is_named(x, "scales"))
        return one_in(16) ? 0 : 0.01 + 0.009 * random_real();
    if (is_float(tensor->type) && exact && is_of_matmul && !is_named(x, "bias"))
        return is_named(x, "c") ? PICK(powers) : (double)random_between(-3, 3);
    const int64_t near = tensor->zero_point + random_between(-4, 4);
    const bool fits = !is_float(tensor->type) && near >= lowest(tensor->type) && near <= highest(tensor->type);
    return small && fits ? (double)near : random_element(tensor->type);
}

static void prepare(fixed_call *x, size_t size, bool exact, bool small)
{
    begin_trial(current->has_free_size ? "with a size of %zu" : "as ordered", size);
    x->problem = current;
    x->size = size;
    current->describe(x->descs, size);
    for (x->count = 0; current->operands[x->count].name != NULL; x->count++) {
        const fixed_operand *given = &current->operands[x->count];
        const bool is_out = given[1].name == NULL;
        tw_tensor tensor = *(const tw_tensor *)((const char *)&x->descs[given->step] + given->offset);
        tensor.type = is_out ? current->out_type : tensor.type;
        operand *made = &x->operands[x->count];
        *made = make_operand(given->name, tensor, AS_GIVEN);
        for (size_t index = 0; index < made->count && (!is_out || strcmp(current->ops[0], "add") == 0); index++)
            set_element(made, index, draw(given, &tensor, exact, small));
    }
    const operand *out = &x->operands[x->count - 1];
    x->out_before =
        memcpy(guarded_take(out->count * sizeof(double), GUARD_AFTER).data, out->values, out->count * sizeof(double));
}

static bool call_directly(const fixed_call *x)
{
    void *pointers[MOST_FIXED_OPERANDS] = {0};
    for (size_t i = 0; i < x->count; i++)
        pointers[i] = x->operands[i].data;
    const guarded packed = guarded_take(tw_round_up(current->packed_size, 8), GUARD_AFTER);
    const guarded workspace = guarded_take(current->workspace_size, GUARD_AFTER);
    if (current->packed_size != 0) {
        const operand *bias = step_operand(x, 0, "bias");
        const void *bias_data = bias != NULL ? bias->data : NULL;
        current_kernel != NULL ? tw_pack_weight_matrix(current_kernel->weights, pointers[1], bias_data, packed.data)
                               : current->pack(pointers[1], bias_data, packed.data);
        pointers[1] = packed.data;
    }
    current->call(current_kernel != NULL ? current_kernel->function : current->function, pointers, x->size,
                  workspace.data);
    return (guarded_margin_is_intact(&workspace) && guarded_margin_is_intact(&packed)) ||
           trial_fails("wrote outside its workspace or weights");
}

static bool run_call(fixed_call *x)
{
    operand *out = &x->operands[x->count - 1];
    char *before = memcpy(guarded_take(out->memory.size, GUARD_AFTER).data, out->memory.data, out->memory.size);
    return (device_fixed_runner != NULL ? device_fixed_runner : call_directly)(x) && collect_output(out, before);
}

static bool matches_reference(const fixed_call *x)
{
    const operand *out = &x->operands[x->count - 1];
    const size_t depth =
        multiplies(current) && out->count != 0 ? x->operands[1].count / out->tensor.shape[out->tensor.rank - 1] : 1;
    const size_t odds = 1 + out->count / (CHAIN_BUDGET / depth + 1);
    for (size_t index = 0; index < out->count; index++) {
        const double got = out->values[index];
        const expectation wanted = one_in(odds) || is_nan(got) ? fixed_reference(x, index) : (expectation){got, 0};
        if (!is_as_expected(got, wanted))
            return trial_fails("element %zu is %.17g, not %.17g", index, got, wanted.value);
    }
    return true;
}

/* A plan that names the kernel gives the same bytes, and so does a run in slices, which takes the general kernels. */
static bool plan_agrees(fixed_call *x)
{
    tw_plan plan;
    tw_error error;
    tw_any_desc desc = x->descs[0];
    desc.transpose.isas = current_kernel->kernel.isa;
    if (!planned(init_described(&plan, current->ops[0], &desc, &error), &error))
        return false;
    if (current->packed_size != 0 && tw_sealed_plan(&plan)->kernel->cols != current_kernel->kernel.cols)
        return true; /* their packed weights differ */
    desc.transpose.kernel = current_kernel->kernel.name;
    if (!planned(init_described(&plan, current->ops[0], &desc, &error), &error))
        return false;
    desc.transpose.kernel = NULL;

    const operand none = {0};
#define DATA(name) (const void *)(step_operand(x, 0, #name) != NULL ? step_operand(x, 0, #name) : &none)->data
    operand *out = &x->operands[x->count - 1];
    tw_operands operands = {DATA(a),           DATA(b),      DATA(c),      DATA(bias), out->data,
                            DATA(multipliers), DATA(shifts), DATA(scales), NULL,       {0}};
    if (current->packed_size != 0) {
        const guarded packed = guarded_take(tw_packed_size(&plan), GUARD_AFTER);
        tw_plan packer; /* a general plan may choose a layout that the fixed-shape kernel cannot read */
        desc.transpose.flags |= one_in(2) ? TW_GENERAL : 0U;
        if (!planned(init_described(&packer, current->ops[0], &desc, &error), &error) ||
            !planned(tw_pack_weights(&packer, &operands, packed.data, packed.size, &error), &error))
            return false;
        operands.b = packed.data;
        operands.bias = NULL;
    }
    const char *direct = memcpy(guarded_take(out->memory.size, GUARD_AFTER).data, out->memory.data, out->memory.size);
    for (size_t index = 0; index < out->count; index++)
        set_element(out, index, strcmp(current->ops[0], "add") == 0 ? x->out_before[index] : 1);
    return run_plan(&plan, &operands, out) &&
           (memcmp(direct, out->memory.data, out->memory.size) == 0 || trial_fails("gives other bytes through a plan"));
}

static bool try_fixed(const tw_kernel *kernel)
{
    static const size_t sizes[] = {1, 2, 3, 5, 13, 37, 0, 4, 70};
    static fixed_call x;
    (void)kernel;
    for (size_t trial = 0; trial < (current->has_free_size ? COUNT(sizes) : 2); trial++) {
        prepare(&x, sizes[trial], true, trial % 2 != 0);
        if (!run_call(&x) || !matches_reference(&x))
            return false;
        if (current_kernel == NULL || !current->is_findable || sizes[trial] == 0)
            continue;
        prepare(&x, sizes[trial], false, trial % 2 != 0);
        if (!run_call(&x) || !plan_agrees(&x))
            return false;
    }
    return true;
}

outcome run_fixed(const test_problem *problem, const tw_fixed_kernel *kernel, uint64_t seed)
{
    current = problem;
    current_kernel = kernel;
    return run_group(&(trial_group){"ordered", try_fixed},
                     kernel != NULL ? &kernel->kernel : &(tw_kernel){problem->name, TW_ISA_SCALAR, 0, 0, 0}, seed);
}
