/* The parameters and the descriptors of the elementwise ops. */
#include "../support/formulas.h"
#include "elementwise.h"

static void draw_add(elementwise *x, const tw_variant *variant)
{
    static const double betas[] = {0, 1, -1, 0.5, -0.375, 1e5, -1e30, 1 + 0x1p-11 + 0x1p-40};
    const uint32_t frac_bits = is_float(variant->out) ? 0 : (uint32_t)random_below(8 * size_of(variant->out));
    const double tie = ((double)random_between(-99, 99) + 0.5) / (double)(1U << frac_bits);
    x->b.tensor.frac_bits = x->out.tensor.frac_bits = frac_bits;
    x->desc.add.beta = one_in(2) ? 3 * random_real() : one_in(3) ? tie : PICK(betas);
    if (variant->rounding == TW_ROUND_NONE)
        x->desc.add.beta = 1;
    describe_trial("; beta %.17g, %u fraction bits", x->desc.add.beta, (unsigned)frac_bits);
}

static tw_status init_add(elementwise *x, const char *kernel, tw_plan *plan, tw_error *error)
{
    x->desc.add = (tw_add_desc){sizeof x->desc.add, kernel, 0, TW_BETA, x->b.tensor, x->out.tensor, x->desc.add.beta};
    return tw_add_init(plan, &x->desc.add, error);
}

static double add_element(const elementwise *x, double a, double b)
{
    return add_formula(&x->desc.add, a, b);
}

static void draw_mul(elementwise *x, const tw_variant *variant)
{
    tw_mul_desc *desc = &x->desc.mul;
    *desc = (tw_mul_desc){.flags = variant->wraps ? TW_WRAP : 0, .rounding = variant->rounding};
    if (is_float(variant->out) && !one_in(4)) {
        desc->flags |= TW_SCALE;
        desc->scale = 2.01 + 2 * random_real();
    }
    if (variant->rounding == TW_ROUND_TRUNC && one_in(2))
        desc->rounding = one_in(4) ? TW_ROUND_DEFAULT : TW_ROUND_FLOOR;
    if (variant->rounding == TW_ROUND_NONE)
        desc->rounding = one_in(2) ? TW_ROUND_DEFAULT : TW_ROUND_SHIFT;
    else if (!is_float(variant->out) && variant->rounding != TW_ROUND_DIV255)
        desc->shift = (int32_t)random_below((one_in(2) ? 8 : 16) * size_of(variant->a));
    describe_trial("; rounding %u, shift %d, scale %.17g", (unsigned)desc->rounding, (int)desc->shift, desc->scale);
}

static tw_status init_mul(elementwise *x, const char *kernel, tw_plan *plan, tw_error *error)
{
    tw_mul_desc *desc = &x->desc.mul;
    *desc = (tw_mul_desc){sizeof *desc,  kernel,         0,           desc->flags, x->a.tensor, x->b.tensor,
                          x->out.tensor, desc->rounding, desc->shift, desc->scale};
    return tw_mul_init(plan, desc, error);
}

static double mul_element(const elementwise *x, double a, double b)
{
    return mul_formula(&x->desc.mul, a, b);
}

static void describe_quantisation(const elementwise *x)
{
    const tw_tensor *tensors[] = {&x->a.tensor, &x->b.tensor, &x->out.tensor};
    for (size_t i = 0; i < COUNT(tensors); i++)
        describe_trial("; %.17g * (x - %d)", (double)tensors[i]->scale, (int)tensors[i]->zero_point);
}

/* Powers of two make ties; the rest put the products across the output's range, and now and then far beyond it. */
static void draw_qmul(elementwise *x, const tw_variant *variant)
{
    tw_tensor *tensors[] = {&x->a.tensor, &x->b.tensor, &x->out.tensor};
    const bool ties = one_in(3);
    for (size_t i = 0; i < COUNT(tensors); i++) {
        tensors[i]->scale = ties ? 0.25F : (float)(0.3 + 0.2 * random_real());
        tensors[i]->zero_point = variant->out == TW_S16 ? 0 : (int32_t)random_element(variant->out);
    }
    x->out.tensor.scale *= one_in(10) ? (variant->rounding == TW_ROUND_DOUBLE ? 1e-8F : 1e-12F)
                                      : (float)(1U << random_below(8 * size_of(variant->out)));
    x->desc.qmul = (tw_qmul_desc){.rounding = variant->rounding};
    if (!ties && one_in(2)) {
        x->desc.qmul.flags = TW_SCALE;
        x->desc.qmul.scale = 1 + random_real() / 2;
    }
    draw_limits(variant->out, &x->desc.qmul.flags, &x->desc.qmul.min, &x->desc.qmul.max);
    describe_quantisation(x);
}

static tw_status init_qmul(elementwise *x, const char *kernel, tw_plan *plan, tw_error *error)
{
    tw_qmul_desc *desc = &x->desc.qmul;
    *desc = (tw_qmul_desc){sizeof *desc,  kernel,         0,           desc->flags, x->a.tensor, x->b.tensor,
                           x->out.tensor, desc->rounding, desc->scale, desc->min,   desc->max};
    return tw_qmul_init(plan, desc, error);
}

static double qmul_element(const elementwise *x, double a, double b)
{
    return qmul_formula(&x->desc.qmul, a, b);
}

/* Mostly scales that are alike, or powers of two that make ties. Now and then one is far from the others. */
static void draw_quantisation(elementwise *x)
{
    static const float far[] = {1e-6F, 1e-3F, 0.03F, 40, 1e3F};
    tw_tensor *tensors[] = {&x->a.tensor, &x->b.tensor, &x->out.tensor};
    const bool ties = one_in(3);
    for (size_t i = 0; i < COUNT(tensors); i++) {
        const bool is_integer = tensors[i]->type != TW_NONE && !is_float(tensors[i]->type);
        const float scale = ties ? 0.125F * (float)(1 << random_below(4)) : (float)(0.3 + 0.2 * random_real());
        tensors[i]->scale = !is_integer                                      ? 0
                            : one_in(8) && (i != 2 || x->a.tensor.scale < 9) ? scale * PICK(far)
                                                                             : scale;
        tensors[i]->zero_point = is_integer && !one_in(4) ? (int32_t)random_element(tensors[i]->type) : 0;
    }
    describe_quantisation(x);
}

static void draw_qadd(elementwise *x, const tw_variant *variant)
{
    x->desc.qadd = (tw_qadd_desc){.flags = one_in(2) ? TW_SUBTRACT : 0};
    draw_limits(variant->out, &x->desc.qadd.flags, &x->desc.qadd.min, &x->desc.qadd.max);
    draw_quantisation(x);
    describe_trial("; flags %u", (unsigned)x->desc.qadd.flags);
}

static tw_status init_qadd(elementwise *x, const char *kernel, tw_plan *plan, tw_error *error)
{
    tw_qadd_desc *desc = &x->desc.qadd;
    *desc = (tw_qadd_desc){sizeof *desc, kernel,        0,         desc->flags, x->a.tensor,
                           x->b.tensor,  x->out.tensor, desc->min, desc->max};
    return tw_qadd_init(plan, desc, error);
}

static double qadd_element(const elementwise *x, double a, double b)
{
    return qadd_formula(&x->desc.qadd, a, b);
}

static void draw_convert(elementwise *x, const tw_variant *variant)
{
    const bool keeps_scale = variant->rounding == TW_ROUND_NONE;
    x->desc.convert.rounding =
        keeps_scale || (variant->rounding == TW_ROUND_AWAY && one_in(2)) ? TW_ROUND_DEFAULT : variant->rounding;
    draw_quantisation(x);
    x->out.tensor.scale = keeps_scale ? x->a.tensor.scale : x->out.tensor.scale;
}

static tw_status init_convert(elementwise *x, const char *kernel, tw_plan *plan, tw_error *error)
{
    tw_convert_desc *desc = &x->desc.convert;
    *desc = (tw_convert_desc){sizeof *desc, kernel, 0, 0, x->a.tensor, x->out.tensor, desc->rounding, {0}};
    return tw_convert_init(plan, desc, error);
}

static double convert_element(const elementwise *x, double a, TW_MAYBE_UNUSED double b)
{
    return convert_formula(&x->desc.convert, a);
}

static void draw_lookup(elementwise *x, TW_MAYBE_UNUSED const tw_variant *variant)
{
    for (size_t at = 0; at < sizeof x->desc.lookup.table; at++)
        x->desc.lookup.table[at] = (uint8_t)random_bits();
}

static tw_status init_lookup(elementwise *x, const char *kernel, tw_plan *plan, tw_error *error)
{
    x->desc.transpose =
        (tw_transpose_desc){sizeof x->desc.lookup, kernel, 0, 0, x->a.tensor, x->out.tensor}; /* they start alike */
    return tw_lookup_init(plan, &x->desc.lookup, error);
}

static double lookup_element(const elementwise *x, double a, TW_MAYBE_UNUSED double b)
{
    return lookup_formula(&x->desc.lookup, a);
}

static void read_add_case(elementwise *x, const test_case *given)
{
    x->desc.add.beta =
        rounded_to(tensor_named(given, "out")->type == TW_F64 ? TW_F64 : TW_F32, number_param(given, "beta", 1));
}

static void read_mul_case(elementwise *x, const test_case *given)
{
    const case_param *overflow = param_named(given, "overflow");
    x->desc.mul = (tw_mul_desc){
        .flags = (overflow != NULL && strcmp(overflow->text, "wrap") == 0 ? TW_WRAP : 0U) |
                 (param_named(given, "scale") != NULL ? TW_SCALE : 0U),
        .rounding = rounding_param(given),
        .shift = (int32_t)number_param(given, "shift", 0),
        .scale = rounded_to(TW_F32, number_param(given, "scale", 0)),
    };
}

static void read_qmul_case(elementwise *x, const test_case *given)
{
    x->desc.qmul =
        (tw_qmul_desc){.flags = TW_SCALE, .rounding = rounding_param(given), .scale = number_param(given, "scale", 1)};
    read_limits(given, &x->desc.qmul.flags, &x->desc.qmul.min, &x->desc.qmul.max);
}

static void read_qadd_case(elementwise *x, const test_case *given)
{
    x->desc.qadd = (tw_qadd_desc){.flags = flag_param(given, "subtract", TW_SUBTRACT)};
    read_limits(given, &x->desc.qadd.flags, &x->desc.qadd.min, &x->desc.qadd.max);
}

static void read_convert_case(elementwise *x, const test_case *given)
{
    x->desc.convert.rounding = rounding_param(given);
}

static void read_lookup_case(elementwise *x, const test_case *given)
{
    for (size_t at = 0; at < sizeof x->desc.lookup.table; at++)
        x->desc.lookup.table[at] = (uint8_t)(int)listed_param(given, "table", at, 0);
}

#define DEFINE_ELEMENTWISE_SUITE(name, form)                                                           \
    static const elementwise_op name##_op = {draw_##name, init_##name, name##_element, form};          \
    static bool name##_values(const tw_kernel *kernel)                                                 \
    {                                                                                                  \
        return elementwise_values(&name##_op, kernel);                                                 \
    }                                                                                                  \
    static bool name##_lengths(const tw_kernel *kernel)                                                \
    {                                                                                                  \
        return elementwise_lengths(&name##_op, kernel);                                                \
    }                                                                                                  \
    static bool name##_layouts(const tw_kernel *kernel)                                                \
    {                                                                                                  \
        return elementwise_layouts(&name##_op, kernel);                                                \
    }                                                                                                  \
    static outcome name##_case(const test_case *given, const tw_kernel *kernel)                        \
    {                                                                                                  \
        elementwise x = {.op = &name##_op};                                                            \
        read_##name##_case(&x, given);                                                                 \
        return elementwise_case(&x, given, kernel);                                                    \
    }                                                                                                  \
    const op_suite name##_suite = {                                                                    \
        #name, tw_##name##_kernels,                                                                    \
        (const trial_group[]){                                                                         \
            {"values", name##_values}, {"lengths", name##_lengths}, {"layouts", name##_layouts}, {0}}, \
        name##_case};

DEFINE_ELEMENTWISE_SUITE(add, ACCUMULATING)
DEFINE_ELEMENTWISE_SUITE(mul, BINARY)
DEFINE_ELEMENTWISE_SUITE(qmul, BINARY)
DEFINE_ELEMENTWISE_SUITE(qadd, BINARY)
DEFINE_ELEMENTWISE_SUITE(convert, UNARY)
DEFINE_ELEMENTWISE_SUITE(lookup, UNARY)
