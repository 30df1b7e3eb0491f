#include "elementwise.h"

#include "by_rows.h"

#include <math.h>

static bool run_elementwise(elementwise *x, const tw_kernel *kernel)
{
    tw_plan plan;
    tw_error error;
    const tw_operands operands = x->op->form == ACCUMULATING
                                     ? (tw_operands){.c = x->b.data, .out = x->out.data}
                                     : (tw_operands){.a = x->a.data, .b = x->b.data, .out = x->out.data};
    return planned(x->op->init(x, kernel->name, &plan, &error), &error) && run_plan(&plan, &operands, &x->out);
}

static bool run_and_compare(elementwise *x, const tw_kernel *kernel)
{
    if (!run_elementwise(x, kernel))
        return false;
    for (size_t index = 0; index < x->out.count; index++) {
        const double a = x->a.values[broadcast_index(&x->a.tensor, &x->out.tensor, index, 0)];
        const double b =
            x->op->form == UNARY ? 0 : x->b.values[broadcast_index(&x->b.tensor, &x->out.tensor, index, 0)];
        const double got = x->out.values[index], wanted = x->op->formula(x, a, b);
        if (!same_value(got, wanted))
            return trial_fails("element %zu, from %.17g and %.17g, is %.17g, not %.17g", index, a, b, got, wanted);
    }
    return true;
}

/* Ends of the range, powers of two and their neighbours, whose products are ties; for floats, the special values too.
 */
static double awkward_element(uint32_t type)
{
    static const double specials[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 0x1p-24, 0x3p-149, 0x1p-1070, 65504, 3e38};
    if (is_float(type))
        return one_in(8)   ? PICK(specials)
               : one_in(6) ? (double)random_between(-600, 600) / 8
                           : random_real() * (double)(1U << random_below(20)) / 1024;
    if (one_in(2))
        return random_element(type);
    const int64_t power = INT64_C(1) << random_below(8 * size_of(type));
    const int64_t value = (one_in(2) ? power : -power) * (one_in(4) ? 3 : 1) + random_between(-1, 1);
    return (double)(value < lowest(type) ? lowest(type) : value > highest(type) ? highest(type) : value);
}

typedef struct elementwise_shapes {
    tw_tensor a, b, out;
    bool any_layout;
} elementwise_shapes;

static operand input_of(const char *name, tw_tensor shape, const elementwise *x, bool in_place, bool any_layout)
{
    operand input =
        in_place ? alias_of(&x->out, name) : make_operand(name, shape, any_layout ? random_layout() : DENSE);
    input.tensor.type = shape.type;
    return input;
}

static bool can_be_out(const tw_tensor *input, const tw_tensor *out)
{
    return size_of(input->type) == size_of(out->type) && input->rank == out->rank &&
           memcmp(input->shape, out->shape, sizeof out->shape) == 0;
}

static elementwise begin_elementwise(const elementwise_op *op, const tw_variant *variant, elementwise_shapes shapes)
{
    elementwise x = {.op = op};
    const bool swapped = op->form == BINARY && one_in(2);
    shapes.a.type = swapped ? variant->b : variant->a;
    shapes.b.type = swapped ? variant->a : variant->b;
    shapes.out.type = variant->out;
    begin_trial("rounding %u, wraps %u", variant->rounding, variant->wraps);
    x.out = make_operand("out", shapes.out, shapes.any_layout ? random_layout() : DENSE);
    const bool a_is_out = op->form == ACCUMULATING || (can_be_out(&shapes.a, &shapes.out) && one_in(4));
    x.a = input_of("a", shapes.a, &x, a_is_out, shapes.any_layout);
    if (op->form != UNARY)
        x.b = input_of("b", shapes.b, &x, !a_is_out && can_be_out(&shapes.b, &shapes.out) && one_in(4),
                       shapes.any_layout);
    op->draw(&x, variant);
    return x;
}

static bool try_awkward(const elementwise_op *op, const tw_kernel *kernel, const tw_variant *variant,
                        elementwise_shapes shapes)
{
    if (variant->rounding == TW_ROUND_BY_ROW)
        return device_runner != NULL || try_by_rows(kernel, variant, tw_max(shapes.out.shape[0], 1));
    elementwise x = begin_elementwise(op, variant, shapes);
    for (size_t index = 0; index < x.a.count; index++)
        set_element(&x.a, index, awkward_element(x.a.tensor.type));
    for (size_t index = 0; index < x.b.count; index++)
        set_element(&x.b, index, awkward_element(x.b.tensor.type));
    return run_and_compare(&x, kernel);
}

static elementwise_shapes vectors_of(size_t count)
{
    return (elementwise_shapes){tw_vector(TW_U8, count), tw_vector(TW_U8, count), tw_vector(TW_U8, count), false};
}

static bool try_every_pair(const elementwise_op *op, const tw_kernel *kernel, const tw_variant *variant)
{
    elementwise x = begin_elementwise(op, variant, vectors_of(op->form == UNARY ? 256 : 1 << 16));
    for (size_t index = 0; index < x.out.count; index++) {
        set_element(&x.a, index, (double)(lowest(variant->a) + (int64_t)(index & 255)));
        if (op->form != UNARY)
            set_element(&x.b, index, (double)(lowest(variant->a) + (int64_t)(index >> 8)));
    }
    return run_and_compare(&x, kernel);
}

/* Each float of 16 bits is widened; or the f32s around each tie of such a type are rounded. */
static bool try_every_narrow_float(const elementwise_op *op, const tw_kernel *kernel, const tw_variant *variant,
                                   uint16_t first)
{
    const uint32_t type = is_narrow_float(variant->a) ? variant->a : variant->out;
    elementwise x = begin_elementwise(op, variant, vectors_of(1 << 10));
    for (size_t index = 0; index < x.a.count; index++) {
        const double own = read_element(type, &(uint16_t){(uint16_t)(first + index)}),
                     next = read_element(type, &(uint16_t){(uint16_t)(first + index + 1)});
        set_element(&x.a, index,
                    variant->a == type ? own : (own + next) / 2 * (1 + 0x1p-23 * (double)random_between(-1, 1)));
    }
    return run_and_compare(&x, kernel);
}

#define FOR_EACH_VARIANT(variant, kernel)                                                                        \
    for (const tw_variant *(variant) = ((const tw_variant_kernel *)(kernel))->variants; (variant)->a != TW_NONE; \
         (variant)++)

bool elementwise_values(const elementwise_op *op, const tw_kernel *kernel)
{
    FOR_EACH_VARIANT (variant, kernel) {
        for (size_t round = 0; size_of(variant->a) == 1 && round < (thorough ? 24U : 1U); round++)
            if (!try_every_pair(op, kernel, variant))
                return false;
        const bool resizes_floats =
            is_float(variant->a) && is_float(variant->out) && size_of(variant->a) != size_of(variant->out);
        for (size_t first = 0; resizes_floats && first <= UINT16_MAX; first += 1 << 10)
            if (!try_every_narrow_float(op, kernel, variant, (uint16_t)first))
                return false;
        for (size_t round = 0; round < (thorough ? 400U : 40U); round++)
            if (!try_awkward(op, kernel, variant, vectors_of(300)))
                return false;
    }
    return true;
}

/* Every tail of the widest vector, after none to all of the vectors that the loop unrolls. */
bool elementwise_lengths(const elementwise_op *op, const tw_kernel *kernel)
{
    const size_t lanes = TW_WIDEST_VECTOR / size_of(kernel->type);
    FOR_EACH_VARIANT (variant, kernel)
        for (size_t tail = 0; tail <= lanes; tail++)
            if (!try_awkward(op, kernel, variant, vectors_of(tail + lanes * random_below(kernel->cols + 2U))))
                return false;
    return true;
}

static elementwise_shapes random_broadcast(const elementwise_op *op)
{
    static const size_t widths[] = {1, 2, 3, 15, 16, 67, 300, 513, 2049};
    elementwise_shapes shapes = {.out.rank = (uint32_t)random_below(TW_MAX_RANK + 1), .any_layout = true};
    const size_t rank = shapes.out.rank;
    tw_tensor *inputs[] = {&shapes.a, &shapes.b};
    for (size_t back = 1; back <= rank; back++) {
        const size_t narrow = shapes.out.shape[rank - 1] < 4 && rank == 2 ? 1500 : 4;
        shapes.out.shape[rank - back] =
            back == 1 ? widths[random_below(rank < 4 ? COUNT(widths) : 6)] : 1 + random_below(back == 2 ? narrow : 2);
    }
    shapes.a = shapes.b = shapes.out;
    for (size_t d = 0; d < rank; d++)
        if (one_in(2))
            inputs[op->form != BINARY || one_in(2)]->shape[d] = 1;
    while (shapes.b.rank > 0 && shapes.b.shape[0] == 1 && one_in(2)) {
        memmove(shapes.b.shape, shapes.b.shape + 1, --shapes.b.rank * sizeof(size_t));
        shapes.b.shape[shapes.b.rank] = 0;
    }
    return shapes;
}

bool elementwise_layouts(const elementwise_op *op, const tw_kernel *kernel)
{
    FOR_EACH_VARIANT (variant, kernel)
        for (size_t round = 0; round < (thorough ? 200U : 24U); round++)
            if (!try_awkward(op, kernel, variant, random_broadcast(op)))
                return false;
    return true;
}

/* An ISA may leave some types to plain C. */
static bool gives(const tw_kernel *kernel, uint32_t type)
{
    bool found = kernel->isa == TW_ISA_SCALAR;
    FOR_EACH_VARIANT (variant, kernel)
        found = found || variant->out == type;
    return found;
}

outcome elementwise_case(elementwise *x, const test_case *given, const tw_kernel *kernel)
{
    if (tensor_named(given, "row_scales") != NULL)
        return by_rows_case(given, kernel);
    const bool accumulates = x->op->form == ACCUMULATING;
    const case_tensor *a = tensor_named(given, accumulates ? "dst" : "a"),
                      *b = tensor_named(given, accumulates ? "c" : "b");
    if (kernel->type != (b != NULL && size_of(b->type) > size_of(a->type) ? b->type : a->type) ||
        !gives(kernel, tensor_named(given, "out")->type))
        return SKIPPED;
    x->a = case_operand(a, false);
    x->b = case_operand(b, false);
    x->out = accumulates ? x->a : case_operand(tensor_named(given, "out"), true);
    return run_elementwise(x, kernel) && matches_case(&x->out, given) ? PASSED : FAILED;
}
