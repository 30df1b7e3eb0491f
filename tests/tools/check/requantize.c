/* The trials of the output stage by itself. */
#include "stage.h"

static bool run_requantize(const tw_kernel *kernel, const operand *a, operand *out, const stage *x)
{
    tw_requantize_desc desc = {.size = sizeof desc, .kernel = kernel->name, .a = a->tensor, .out = out->tensor};
    APPLY_STAGE(desc, *x);
    const tw_operands operands = with_per_channel((tw_operands){.a = a->data, .out = out->data}, x);
    tw_plan plan;
    tw_error error;
    return planned(tw_requantize_init(&plan, &desc, &error), &error) && run_plan(&plan, &operands, out);
}

static bool try_requantize(const tw_kernel *kernel, size_t rows, size_t cols, bool any_layout)
{
    const tw_variant *variants = ((const tw_variant_kernel *)kernel)->variants;
    size_t variant_count = 0;
    while (variants[variant_count].a != TW_NONE)
        variant_count++;
    const unsigned bits = 1 + (unsigned)random_below(31);
    begin_trial("sums of %u bits", bits);
    operand a = make_operand("a", tw_matrix(TW_S32, rows, cols), any_layout ? random_layout() : DENSE);
    operand out = make_operand("out", tw_matrix((tw_type)variants[random_below(variant_count)].out, rows, cols),
                               any_layout ? random_layout() : DENSE);
    const stage x = random_stage(&out.tensor, cols, 32, bits, true);
    a.tensor.scale = x.desc.a.scale;

    /* Sums that end in zeros make ties. */
    for (size_t index = 0; index < a.count; index++) {
        const int64_t sum = random_between(-(INT64_C(1) << bits), (INT64_C(1) << bits) - 1),
                      unit = INT64_C(1) << random_below(bits);
        set_element(&a, index, one_in(16) ? random_element(TW_S32) : (double)(one_in(2) ? sum : sum - sum % unit));
    }
    if (!run_requantize(kernel, &a, &out, &x))
        return false;
    for (size_t index = 0; index < a.count; index++) {
        const double wanted = staged_value(&x, wide_sum((wide_int){0}, (int64_t)a.values[index]), index % cols);
        if (out.values[index] != wanted)
            return trial_fails("element %zu, from %.0f, is %.0f, not %.0f", index, a.values[index], out.values[index],
                               wanted);
    }
    return true;
}

static bool values(const tw_kernel *kernel)
{
    for (size_t round = 0; round < (thorough ? 10000U : 1000U); round++)
        if (!try_requantize(kernel, 1, 100 + round % 33, false))
            return false;
    return true;
}

static bool layouts(const tw_kernel *kernel)
{
    static const size_t sizes[] = {0, 1, 2, 3, 15, 16, 17, 67};
    for (size_t round = 0; round < (thorough ? 2000U : 200U); round++) {
        const size_t rows = PICK(sizes);
        if (!try_requantize(kernel, rows, rows < 4 && one_in(4) ? 2100 : PICK(sizes), true))
            return false;
    }
    return true;
}

static outcome requantize_case(const test_case *given, const tw_kernel *kernel)
{
    const operand a = case_operand(tensor_named(given, "a"), false);
    operand out = case_operand(tensor_named(given, "out"), true);
    const stage x = case_stage(given, tensor_named(given, "a"), 1);
    return run_requantize(kernel, &a, &out, &x) && matches_case(&out, given) ? PASSED : FAILED;
}

const op_suite requantize_suite = {"requantize", tw_requantize_kernels,
                                   (const trial_group[]){{"values", values}, {"layouts", layouts}, {0}},
                                   requantize_case};
