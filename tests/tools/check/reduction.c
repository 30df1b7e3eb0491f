/* The trials of pool2d, reduce and softmax. */
#include "../support/fixed_problems.h"
#include "../support/window_formulas.h"
#include "windows.h"

#include <math.h>

typedef struct reduction {
    const char *op;
    tw_any_desc desc; /* each of the three starts as that of reduce does */
    operand a, out;
    const test_case *given;
} reduction;

/* Beyond this many inputs in all the windows, a sample of the outputs is computed. */
enum { REDUCTION_BUDGET = 1 << 18 };

static bool run_reduction(reduction *x, const tw_kernel *kernel, size_t size, size_t window)
{
    tw_plan plan;
    tw_error error;
    x->desc.reduce = (tw_reduce_desc){size, kernel->name, 0, x->desc.reduce.flags, x->a.tensor, x->out.tensor};
    if (!planned(init_described(&plan, x->op, &x->desc, &error), &error) ||
        !run_plan(&plan, &(tw_operands){.a = x->a.data, .out = x->out.data}, &x->out))
        return false;
    if (x->given != NULL && !is_float(kernel->type))
        return matches_case(&x->out, x->given);
    const double *expected = x->given != NULL ? case_operand(tensor_named(x->given, "out"), false).values : NULL;
    for (size_t index = 0; index < x->out.count; index++) {
        if (!one_in(1 + x->out.count * window / REDUCTION_BUDGET) && index + 1 != x->out.count)
            continue;
        expectation wanted = reduction_formula(x->op, &x->desc, x->a.values, index);
        wanted = expected != NULL ? (expectation){expected[index], 2 * wanted.bound} : wanted;
        const double got = x->out.values[index];
        if (!is_as_expected(got, wanted) && !(expected != NULL && is_within_tolerance(x->given, got, wanted.value)))
            return trial_fails("element %zu is %.9g, not %.9g within %.3g", index, got, wanted.value, wanted.bound);
    }
    return true;
}

static tw_tensor quantised(tw_tensor x, float scale)
{
    return is_float(x.type) ? x : tw_with_scale(x, scale, (int32_t)random_element(x.type));
}

static bool try_pool2d(const tw_kernel *kernel, windows w, size_t channels)
{
    reduction x = {.op = "pool2d"};
    tw_pool2d_desc *desc = &x.desc.pool2d;
    *desc = (tw_pool2d_desc){.flags = one_in(2) ? TW_AVERAGE : 0, .window = {w.taps[0], w.taps[1]}};
    APPLY_WINDOWS(*desc, w);
    draw_limits(kernel->type, &desc->flags, &desc->min, &desc->max);
    begin_trial("flags %u", (unsigned)desc->flags);
    describe_windows(&w);
    const size_t images = one_in(4) ? random_below(4) : 1;
    tw_tensor shape = quantised(tw_nhwc((tw_type)kernel->type, images, w.size[0], w.size[1], channels), 0.5F);
    x.a = random_operand("a", shape, random_image_layout());
    for (size_t index = one_in(6) ? 0 : x.a.count; index < x.a.count; index++) /* large sums, and small maxima */
        set_element(&x.a, index, is_float(kernel->type) ? -0.1 : (double)lowest(kernel->type) + one_in(2));
    for (size_t index = 0; is_float(kernel->type) && channels % 4 == 1 && index < x.a.count;
         index += 1 + random_below(9))
        set_element(&x.a, index, NAN);
    memcpy(shape.shape + 1, w.outputs, sizeof w.outputs);
    x.out = make_operand("out", shape, random_image_layout());
    return run_reduction(&x, kernel, sizeof *desc, w.taps[0] * w.taps[1]);
}

static size_t random_length(const tw_kernel *kernel)
{
    return 1 + random_below(one_in(2) ? 20 : (kernel->cols + 1U) * (TW_WIDEST_VECTOR / size_of(kernel->type)));
}

static bool pool_windows(const tw_kernel *kernel)
{
    for (size_t round = 0; round < (thorough ? 2000U : 120U); round++) {
        const windows w = random_windows(1 + random_below(5), true);
        if (!try_pool2d(kernel, w, random_length(kernel)))
            return false;
    }
    return try_pool2d(kernel, same_windows(300, 200, 310, 310), 3);
}

static tw_tensor random_shape(const tw_kernel *kernel)
{
    tw_tensor x = {.type = kernel->type, .rank = (uint32_t)random_below(TW_MAX_RANK + 1)};
    const size_t longest = random_below(tw_max(x.rank, 1) + 1);
    for (size_t d = 0; d < x.rank; d++)
        x.shape[d] = d == tw_min(longest, x.rank - 1) ? random_length(kernel) : 1 + random_below(3);
    return x;
}

static bool means(const tw_kernel *kernel)
{
    for (size_t round = 0; round < (thorough ? 3000U : 200U); round++) {
        reduction x = {.op = "reduce"};
        const size_t longest = device_runner != NULL ? 9000 : 70000; /* llvmpipe refuses more */
        tw_tensor shape = round == 0 ? tw_matrix((tw_type)kernel->type, 2, longest) : random_shape(kernel);
        begin_trial("a mean");
        x.a = random_operand("a", quantised(shape, one_in(2) ? 0.5F : 0.037F), random_layout());
        for (size_t index = 0; round == 0 && is_float(kernel->type) && index < x.a.count; index++)
            set_element(&x.a, index, 0.1); /* the errors of a running sum all have one sign */
        for (size_t d = 0; d < shape.rank; d++)
            shape.shape[d] = one_in(2) || shape.shape[d] > 1000 ? 1 : shape.shape[d];
        x.out = make_operand("out", quantised(shape, one_in(2) ? 0.5F : one_in(8) ? 1e7F : 0.011F), random_layout());
        if (!run_reduction(&x, kernel, sizeof x.desc.reduce, 1))
            return false;
    }
    return true;
}

static bool softmax_rows(const tw_kernel *kernel)
{
    static const float scales[] = {1e-9F, 1e-4F, 0.004F, 0.0625F, 0.1F, 0.37F, 1, 9, 40};
    const tw_type type = (tw_type)kernel->type;
    for (size_t round = 0; round < (thorough ? 2000U : 150U); round++) {
        reduction x = {.op = "softmax"};
        const tw_tensor shape =
            round % 10 == 0 ? tw_vector(type, (size_t)100 << random_below(7)) : random_shape(kernel);
        const float scale = PICK(scales);
        x.desc.softmax =
            one_in(2) ? (tw_softmax_desc){0} : (tw_softmax_desc){.flags = TW_BETA, .beta = 1 + random_real() / 2};
        begin_trial("scale %g, beta %g", (double)scale, x.desc.softmax.beta);
        x.out = make_operand("out", is_float(type) ? shape : tw_with_scale(shape, 0x1p-8F, (int32_t)lowest(type)),
                             random_image_layout());
        x.a = one_in(4) ? alias_of(&x.out, "a") : make_operand("a", shape, random_image_layout());
        x.a.tensor = quantised(x.a.tensor, scale);
        const double offset = one_in(4) ? 1e4 : 0;
        for (size_t index = 0; index < x.a.count; index++)
            set_element(&x.a, index, is_float(type) ? offset + 20 * scale * random_real() : random_element(type));
        if (!run_reduction(&x, kernel, sizeof x.desc.softmax, 16 * tw_max(shape.shape[tw_max(shape.rank, 1) - 1], 1)))
            return false;
    }
    return true;
}

static outcome reduction_case(reduction *x, const test_case *given, const tw_kernel *kernel, size_t size)
{
    if (tensor_named(given, "a")->type != kernel->type)
        return SKIPPED;
    x->op = given->op;
    x->given = given;
    x->a = case_operand(tensor_named(given, "a"), false);
    x->out = case_operand(tensor_named(given, "out"), true);
    return run_reduction(x, kernel, size, 0) ? PASSED : FAILED;
}

static outcome pool2d_case(const test_case *given, const tw_kernel *kernel)
{
    const windows w = case_windows(given);
    reduction x = {
        .desc.pool2d = {.flags = flag_param(given, "average", TW_AVERAGE), .window = {w.taps[0], w.taps[1]}}};
    APPLY_WINDOWS(x.desc.pool2d, w);
    read_limits(given, &x.desc.pool2d.flags, &x.desc.pool2d.min, &x.desc.pool2d.max);
    return reduction_case(&x, given, kernel, sizeof x.desc.pool2d);
}

static outcome reduce_case(const test_case *given, const tw_kernel *kernel)
{
    return reduction_case(&(reduction){0}, given, kernel, sizeof(tw_reduce_desc));
}

static outcome softmax_case(const test_case *given, const tw_kernel *kernel)
{
    reduction x = {.desc.softmax = {.flags = TW_BETA, .beta = number_param(given, "beta", 1)}};
    return reduction_case(&x, given, kernel, sizeof x.desc.softmax);
}

const op_suite pool2d_suite = {"pool2d", tw_pool2d_kernels, (const trial_group[]){{"windows", pool_windows}, {0}},
                               pool2d_case};
const op_suite reduce_suite = {"reduce", tw_reduce_kernels, (const trial_group[]){{"axes", means}, {0}}, reduce_case};
const op_suite softmax_suite = {"softmax", tw_softmax_kernels, (const trial_group[]){{"rows", softmax_rows}, {0}},
                                softmax_case};
