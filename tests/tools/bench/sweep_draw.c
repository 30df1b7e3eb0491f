/* The descriptors of the sweep. Sizes are log-uniform, so that thin shapes are as common as they are in practice. */
#include "sweep.h"

#include <math.h>
#include <stdarg.h>

enum { LONGEST_MATMUL_SIDE = 2048, LONGEST_SIDE = 4096, MOST_PRODUCTS = 1 << 26, MOST_ELEMENTS = 1 << 22 };

__attribute__((format(printf, 2, 3))) static void name_part(sweep_case *x, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(x->name + strlen(x->name), sizeof x->name - strlen(x->name), format, arguments);
    va_end(arguments);
}

/* Half of the larger sizes are multiples of 8, as the channels of a network are. */
static size_t draw_size(size_t longest)
{
    const size_t size = (size_t)pow((double)longest, fabs(random_real()));
    return size >= 8 && one_in(2) ? size / 8 * 8 : size;
}

static void draw_sizes(sweep_case *x, bool has_depth)
{
    do {
        x->batch = one_in(6) ? 1 + draw_size(32) : 1;
        x->rows = draw_size(has_depth ? LONGEST_MATMUL_SIDE : LONGEST_SIDE);
        x->cols = draw_size(has_depth ? LONGEST_MATMUL_SIDE : LONGEST_SIDE);
        x->depth = has_depth ? draw_size(LONGEST_MATMUL_SIDE) : 0;
    } while (x->batch * x->rows * x->cols > MOST_ELEMENTS ||
             (double)(x->batch * x->rows * x->cols) * (double)x->depth > MOST_PRODUCTS);
    name_part(x, "%s %s ", x->op, tw_types[x->type].name);
    if (x->batch > 1)
        name_part(x, "%zu*", x->batch);
    name_part(x, has_depth ? "%zux%zux%zu" : "%zux%zu", x->rows, x->cols, x->depth);
}

/* Some are windows of a wider image. */
static tw_tensor draw_stack(sweep_case *x, const char *name, tw_type type, size_t rows, size_t cols)
{
    tw_tensor tensor = {.type = type, .rank = 3, .shape = {x->batch, rows, cols}};
    if (rows > 1 && cols >= 8 && one_in(6)) {
        const size_t row = cols + 1 + random_below(cols);
        memcpy(tensor.stride, (const ptrdiff_t[]){(ptrdiff_t)(rows * row), (ptrdiff_t)row, 1}, 3 * sizeof(ptrdiff_t));
        name_part(x, ", %s's rows %zu apart", name, row);
    }
    return tensor;
}

static tw_tensor draw_broadcast(sweep_case *x, const char *name, tw_type type)
{
    static const char *const kinds[] = {"row", "column", "scalar"};
    const size_t kind = random_below(2 * COUNT(kinds));
    if (kind >= COUNT(kinds))
        return draw_stack(x, name, type, x->rows, x->cols);
    name_part(x, ", %s a %s", name, kinds[kind]);
    return tw_matrix(type, kind == 1 ? x->rows : 1, kind == 0 ? x->cols : 1);
}

static tw_tensor quantised_as(tw_tensor tensor, float scale, int32_t offset)
{
    tensor.scale = scale;
    tensor.zero_point = size_of(tensor.type) != 1 ? 0 : offset + (tensor.type == TW_U8 ? 128 : 0);
    return tensor;
}

static uint32_t draw_flag(sweep_case *x, size_t odds, uint32_t flag, const char *name)
{
    const bool is_set = one_in(odds);
    if (is_set)
        name_part(x, ", %s", name);
    return is_set ? flag : 0;
}

static void draw_output_stage(sweep_case *x, tw_matmul_desc *desc)
{
    desc->a = quantised_as(desc->a, 0.02F, 3);
    desc->b = quantised_as(desc->b, 0.01F, 0);
    desc->out = quantised_as(desc->out, 0.3F, -5);
    if (draw_flag(x, 2, 1, "per channel"))
        desc->multipliers = desc->shifts = tw_vector(TW_S32, x->cols);
}

static void draw_matmul(sweep_case *x)
{
    tw_matmul_desc *desc = &x->desc.matmul;
    const size_t m = x->rows, n = x->cols, k = x->depth;
    desc->size = sizeof *desc;
    desc->flags = draw_flag(x, 6, TW_TRANSPOSE_A, "At");
    desc->flags |= draw_flag(x, 2, TW_TRANSPOSE_B, "Bt");
    desc->flags |= draw_flag(x, size_of(x->type) == 1 ? 2 : 3, TW_PACKED_B, "packed");
    x->out_type = size_of(x->type) == 1 && draw_flag(x, 4, 1, "to s32") ? TW_S32 : x->type;
    desc->a = desc->flags & TW_TRANSPOSE_A ? draw_stack(x, "a", x->type, k, m) : draw_stack(x, "a", x->type, m, k);
    desc->b = desc->flags & TW_TRANSPOSE_B ? draw_stack(x, "b", x->type, n, k) : draw_stack(x, "b", x->type, k, n);
    desc->b.shape[0] = desc->flags & TW_PACKED_B ? 1 : x->batch;
    desc->out = draw_stack(x, "out", x->out_type, m, n);
    if (draw_flag(x, 3, 1, "bias"))
        desc->bias = tw_vector(is_float(x->type) ? x->type : TW_S32, n);
    if (is_float(x->type) && draw_flag(x, 6, 1, "c"))
        desc->c = desc->out;
    if (size_of(x->out_type) == 1)
        draw_output_stage(x, desc);
    desc->shift = is_float(x->type) || size_of(x->type) == 1 ? 0 : 15;
}

static void draw_transpose(sweep_case *x)
{
    x->desc.transpose.size = sizeof x->desc.transpose;
    x->desc.transpose.a = draw_stack(x, "a", x->type, x->rows, x->cols);
    x->desc.transpose.out = draw_stack(x, "out", x->type, x->cols, x->rows);
}

static void draw_interleave(sweep_case *x)
{
    const size_t height = TW_DEFAULT_HEIGHT;
    x->desc.interleave.size = sizeof x->desc.interleave;
    x->desc.interleave.a = draw_stack(x, "a", x->type, x->rows, x->cols);
    x->desc.interleave.out = draw_stack(x, "out", x->type, tw_divide_up(x->rows, height), x->cols * height);
}

static void draw_transpose1xw(sweep_case *x)
{
    const size_t width = TW_DEFAULT_PANEL_BYTES / size_of(x->type);
    x->desc.transpose1xw.size = sizeof x->desc.transpose1xw;
    x->desc.transpose1xw.a = draw_stack(x, "a", x->type, x->rows, x->cols);
    x->desc.transpose1xw.out = draw_stack(x, "out", x->type, tw_divide_up(x->cols, width), x->rows * width);
}

static void draw_add(sweep_case *x)
{
    x->desc.add.size = sizeof x->desc.add;
    x->desc.add.c = draw_broadcast(x, "c", x->type);
    x->desc.add.out = draw_stack(x, "out", x->type, x->rows, x->cols);
}

static void draw_mul(sweep_case *x)
{
    x->desc.mul.size = sizeof x->desc.mul;
    x->desc.mul.a = draw_stack(x, "a", x->type, x->rows, x->cols);
    x->desc.mul.b = draw_broadcast(x, "b", x->type);
    x->desc.mul.out = draw_stack(x, "out", x->type, x->rows, x->cols);
    x->desc.mul.shift = is_float(x->type) ? 0 : 7;
}

static void draw_qmul(sweep_case *x)
{
    x->desc.qmul.size = sizeof x->desc.qmul;
    x->desc.qmul.a = quantised_as(draw_stack(x, "a", x->type, x->rows, x->cols), 0.02F, 3);
    x->desc.qmul.b = quantised_as(draw_broadcast(x, "b", x->type), 0.03F, -3);
    x->desc.qmul.out = quantised_as(draw_stack(x, "out", x->type, x->rows, x->cols), 0.07F, 6);
}

static void draw_requantize(sweep_case *x)
{
    tw_requantize_desc *desc = &x->desc.requantize;
    desc->size = sizeof *desc;
    desc->a = quantised_as(draw_stack(x, "a", TW_S32, x->rows, x->cols), 0.0002F, 0);
    desc->out = quantised_as(draw_stack(x, "out", x->type, x->rows, x->cols), 0.3F, -5);
    if (draw_flag(x, 2, 1, "per channel"))
        desc->multipliers = desc->shifts = tw_vector(TW_S32, x->cols);
}

typedef struct drawn_op {
    const char *name;
    void (*draw)(sweep_case *x);
    size_t percent;
    tw_type types[12]; /* a common one is listed more than once; ends with TW_NONE */
} drawn_op;

static const drawn_op drawn_ops[] = {
    {"matmul", draw_matmul, 40, {TW_F32, TW_F32, TW_F32, TW_S8, TW_S8, TW_S8, TW_U8, TW_F16, TW_F64, TW_S16, TW_S32}},
    {"transpose", draw_transpose, 14, {TW_U8, TW_U8, TW_U16, TW_F32, TW_F32, TW_F64}},
    {"interleave", draw_interleave, 4, {TW_U8, TW_U16, TW_F32, TW_F64}},
    {"transpose1xw", draw_transpose1xw, 4, {TW_U8, TW_U16, TW_F32, TW_F64}},
    {"add", draw_add, 10, {TW_F32, TW_F32, TW_F16, TW_F64, TW_S8, TW_S16}},
    {"mul", draw_mul, 14, {TW_F32, TW_F32, TW_U8, TW_U8, TW_S8, TW_S16, TW_S32, TW_F16}},
    {"qmul", draw_qmul, 8, {TW_U8, TW_S8, TW_S16}},
    {"requantize", draw_requantize, 6, {TW_U8, TW_S8, TW_S16}},
};

void draw_case(sweep_case *x)
{
    const drawn_op *op = drawn_ops;
    for (size_t drawn = random_below(100); drawn >= op->percent; op++)
        drawn -= op->percent;
    size_t types = 1;
    while (op->types[types] != TW_NONE)
        types++;
    memset(x, 0, sizeof *x);
    x->op = op->name;
    x->type = x->out_type = op->types[random_below(types)];
    draw_sizes(x, op->draw == draw_matmul);
    op->draw(x);
}
