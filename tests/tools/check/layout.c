/* The trials of the layout ops. Elements are random bits, and are compared as bits. */
#include "operand.h"

typedef enum layout_op { TRANSPOSE, INTERLEAVE, TRANSPOSE1XW } layout_op;

typedef struct layout_trial {
    layout_op op;
    size_t width; /* H or W */
    operand a, out;
} layout_trial;

static size_t last_size(const tw_tensor *tensor, size_t from_end)
{
    return tensor->shape[tensor->rank - 1 - from_end];
}

/* The element of a that belongs at out[index], or NULL for padding. */
static const char *source_of(const layout_trial *x, size_t index)
{
    const size_t rows = last_size(&x->a.tensor, 1), cols = last_size(&x->a.tensor, 0), w = x->width;
    const size_t out_cols = last_size(&x->out.tensor, 0), out_rows = last_size(&x->out.tensor, 1);
    const size_t j = index % out_cols, i = index / out_cols % out_rows, matrix = index / out_cols / out_rows;
    const size_t r = x->op == TRANSPOSE ? j : x->op == INTERLEAVE ? w * i + j % w : j / w;
    const size_t c = x->op == TRANSPOSE ? i : x->op == INTERLEAVE ? j / w : w * i + j % w;
    return r < rows && c < cols ? element_address(&x->a, (matrix * rows + r) * cols + c) : NULL;
}

static size_t own_width(layout_op op, const tw_kernel *kernel)
{
    return op == INTERLEAVE ? kernel->rows : kernel->cols;
}

static bool run_layout_op(layout_trial *x, const tw_kernel *kernel)
{
    tw_plan plan;
    tw_error error;
    const tw_tensor a = x->a.tensor, out = x->out.tensor;
    const char *name = x->op == TRANSPOSE || x->width == own_width(x->op, kernel) ? kernel->name : NULL;
    const tw_transpose_desc transpose = {sizeof transpose, name, kernel->isa, 0, a, out};
    const tw_interleave_desc interleave = {sizeof interleave, name, kernel->isa, 0, a, out, x->width};
    const tw_transpose1xw_desc transpose1xw = {sizeof transpose1xw, name, kernel->isa, 0, a, out, x->width};
    const tw_status status = x->op == TRANSPOSE    ? tw_transpose_init(&plan, &transpose, &error)
                             : x->op == INTERLEAVE ? tw_interleave_init(&plan, &interleave, &error)
                                                   : tw_transpose1xw_init(&plan, &transpose1xw, &error);
    return planned(status, &error) && run_plan(&plan, &(tw_operands){.a = x->a.data, .out = x->out.data}, &x->out);
}

static bool try_layout_op(layout_op op, const tw_kernel *kernel, size_t width, tw_tensor a, operand_layout layout)
{
    layout_trial x = {.op = op, .width = width};
    const size_t rows = last_size(&a, 1), cols = last_size(&a, 0), element = size_of(kernel->type);
    do
        a.type = (uint32_t)random_between(TW_U8, TW_TYPE_COUNT - 1);
    while (size_of(a.type) != element);
    tw_tensor out = a;
    out.shape[a.rank - 2] = op == TRANSPOSE ? cols : ((op == INTERLEAVE ? rows : cols) + width - 1) / width;
    out.shape[a.rank - 1] = op == TRANSPOSE ? rows : (op == INTERLEAVE ? cols : rows) * width;

    begin_trial("width %zu", width);
    x.a = make_operand("a", a, layout == SCATTERED ? random_layout() : layout);
    x.out = make_operand("out", out, layout == SCATTERED ? random_layout() : layout);
    for (size_t index = 0; index < x.a.count; index++)
        memcpy(element_address(&x.a, index), &(uint64_t){random_bits()}, element);
    if (!run_layout_op(&x, kernel))
        return false;
    for (size_t index = 0; index < x.out.count; index++) {
        const void *source = source_of(&x, index), *zero = &(uint64_t){0};
        if (memcmp(element_address(&x.out, index), source != NULL ? source : zero, element) != 0)
            return trial_fails("element %zu of out is wrong", index);
    }
    return true;
}

/* Every thin kernel, both ways, with just enough pixels for it and with a few vectors more. */
static bool thin_transposes(const tw_kernel *kernel)
{
    const size_t lanes = ((const tw_layout_kernel *)kernel)->lanes;
    for (size_t round = 0; round < (lanes != 0 ? 6U * 20 : 0); round++) {
        const size_t channels = round / 6 < 17 ? 2 + round / 6 : 19 + random_below(46);
        const size_t pixels = tw_max(lanes, channels) + random_below(round % 6 < 2 ? 4 : 3 * lanes);
        const tw_tensor a = round % 2 ? tw_matrix(TW_U8, pixels, channels) : tw_matrix(TW_U8, channels, pixels);
        if (!try_layout_op(TRANSPOSE, kernel, kernel->cols, a, round % 6 < 4 ? DENSE : PADDED))
            return false;
    }
    return true;
}

static bool layout_op_edges(layout_op op, const tw_kernel *kernel)
{
    const size_t rows = op == TRANSPOSE1XW ? 4 : kernel->rows, cols = kernel->cols;
    const size_t heights[] = {1, rows - 1, rows, rows + 1, 2 * rows + 3},
                 widths[] = {1, cols - 1, cols, cols + 1, 3 * cols - 1};
    for (size_t i = 0; i < COUNT(heights) * COUNT(widths); i++) {
        const tw_tensor a = tw_matrix(TW_U8, heights[i % COUNT(heights)], widths[i / COUNT(heights)]);
        if (!try_layout_op(op, kernel, own_width(op, kernel), a, DENSE) ||
            !try_layout_op(op, kernel, own_width(op, kernel), a, PADDED))
            return false;
    }
    return op != TRANSPOSE || thin_transposes(kernel);
}

static bool layout_op_blocks(layout_op op, const tw_kernel *kernel)
{
    const size_t page = 4096 / size_of(kernel->type), side = 1024 / size_of(kernel->type);
    const size_t shapes[][2] = {{67, page},      {page, 67},  {side + 1, 130},
                                {129, side - 1}, {page, 300}, {4 * side + 7, 1100}};
    for (size_t i = 0; i < (thorough ? COUNT(shapes) : 4); i++)
        if (!try_layout_op(op, kernel, own_width(op, kernel), tw_matrix(TW_U8, shapes[i][0], shapes[i][1]),
                           i % 4 < 2 ? DENSE : PADDED))
            return false;
    return true;
}

/* Batches, any strides, and an H or a W that the kernel was not made for. */
static bool layout_op_strides(layout_op op, const tw_kernel *kernel)
{
    for (size_t round = 0; round < (thorough ? 300U : 40U); round++) {
        tw_tensor a = {.rank = 2 + (uint32_t)(round % (TW_MAX_RANK - 1))};
        for (size_t d = 0; d < a.rank; d++)
            a.shape[d] = d + 2 < a.rank ? 1 + random_below(3) : random_below(a.rank < 4 ? 80 : 12);
        if (!try_layout_op(op, kernel, one_in(2) ? own_width(op, kernel) : 1 + random_below(20), a, SCATTERED))
            return false;
    }
    return true;
}

/* A permutation is a transpose of a's own memory, with all but its last two dimensions listed in the wanted order. */
static bool permute(operand *a, const case_numbers *order)
{
    const operand plain = *a;
    int seen[TW_MAX_RANK] = {0};
    const size_t rank = a->tensor.rank;
    for (size_t d = 0; d < rank; d++) {
        const double source =
            order->count == rank && rank >= 2 ? order->values[d + 2 < rank ? d : 2 * rank - 3 - d] : -1;
        if (source < 0 || source >= (double)rank || seen[(size_t)source]++)
            return trial_fails("perm is not a permutation of a's dimensions");
        a->tensor.shape[d] = plain.tensor.shape[(size_t)source];
        a->tensor.stride[d] = plain.stride[(size_t)source];
    }
    return true;
}

static outcome layout_op_case(layout_op op, const test_case *given, const tw_kernel *kernel)
{
    const case_tensor *a = tensor_named(given, "a"), *out = tensor_named(given, "out");
    const case_param *order = param_named(given, "perm");
    if (size_of(a->type) != size_of(kernel->type))
        return SKIPPED;
    layout_trial x = {op, (size_t)number_param(given, op == INTERLEAVE ? "rows" : "w", 0), case_operand(a, false),
                      case_operand(out, true)};
    if ((order != NULL && !permute(&x.a, &order->numbers)) || !run_layout_op(&x, kernel))
        return FAILED;
    return matches_case(&x.out, given) ? PASSED : FAILED;
}

#define DEFINE_LAYOUT_SUITE(name, op)                                                                                \
    static bool name##_tiles(const tw_kernel *kernel)                                                                \
    {                                                                                                                \
        return layout_op_edges(op, kernel);                                                                          \
    }                                                                                                                \
    static bool name##_blocks(const tw_kernel *kernel)                                                               \
    {                                                                                                                \
        return layout_op_blocks(op, kernel);                                                                         \
    }                                                                                                                \
    static bool name##_layouts(const tw_kernel *kernel)                                                              \
    {                                                                                                                \
        return layout_op_strides(op, kernel);                                                                        \
    }                                                                                                                \
    static outcome name##_case(const test_case *given, const tw_kernel *kernel)                                      \
    {                                                                                                                \
        return layout_op_case(op, given, kernel);                                                                    \
    }                                                                                                                \
    const op_suite name##_suite = {                                                                                  \
        #name, tw_##name##_kernels,                                                                                  \
        (const trial_group[]){{"tiles", name##_tiles}, {"blocks", name##_blocks}, {"layouts", name##_layouts}, {0}}, \
        name##_case};

DEFINE_LAYOUT_SUITE(transpose, TRANSPOSE)
DEFINE_LAYOUT_SUITE(interleave, INTERLEAVE)
DEFINE_LAYOUT_SUITE(transpose1xw, TRANSPOSE1XW)
