/* Draws the epilogue of a matmul or a convolution, and runs it. */
#include "../support/window_formulas.h"
#include "matmul.h"
#include "windows.h"

static tw_status init_product(tw_plan *plan, matmul_trial *x, tw_error *error)
{
    const tw_matmul_desc *d = &x->desc;
    if (x->convolution == NULL)
        return tw_matmul_init(plan, d, error);
    const tw_conv2d_desc own = *x->convolution;
    *x->convolution =
        (tw_conv2d_desc){sizeof own, d->kernel, 0,      d->flags,    d->a,          d->b,       d->c,
                         d->bias,    d->out,    {0},    {0},         {0},           own.groups, d->alpha,
                         d->beta,    d->min,    d->max, d->rounding, d->multiplier, d->shift,   d->multipliers,
                         d->shifts,  d->scales};
    APPLY_WINDOWS(*x->convolution, own);
    x->k = conv2d_depth(x->convolution);
    return tw_conv2d_init(plan, x->convolution, error);
}

bool run_matmul(matmul_trial *x)
{
    x->desc.size = sizeof x->desc;
    x->desc.a = x->a.tensor;
    x->desc.b = x->b.tensor;
    x->desc.c = x->c.tensor;
    x->desc.bias = x->bias.tensor;
    x->desc.out = x->out.tensor;
    x->desc.row_scales = x->row_scales.tensor;
    if (!is_float(x->a.tensor.type) || x->given != NULL)
        APPLY_STAGE(x->desc, x->stage);
    describe_trial("; flags %u, alpha %g, beta %g", (unsigned)x->desc.flags, x->desc.alpha, x->desc.beta);

    tw_plan plan;
    tw_error error;
    tw_operands operands = {.a = x->a.data, .b = x->b.data, .c = x->c.data, .bias = x->bias.data, .out = x->out.data};
    operands = with_per_channel(operands, &x->stage);
    operands.row_scales = (void *)x->row_scales.data;
    if (!planned(init_product(&plan, x, &error), &error))
        return false;
    if (x->desc.flags & TW_PACKED_B && device_runner == NULL) { /* a device packs for itself */
        const guarded packed = guarded_take(tw_packed_size(&plan), one_in(2) ? GUARD_BEFORE : GUARD_AFTER);
        const bool packs_channels = one_in(2), passes_channels = !packs_channels || one_in(4);
        const tw_operands weights = packs_channels ? operands : with_per_channel(operands, &(stage){0});
        describe_trial("; per-channel parameters packed %d, passed %d", packs_channels, passes_channels);
        if (!planned(tw_pack_weights(&plan, &weights, packed.data, packed.size, &error), &error))
            return false;
        operands = passes_channels ? operands : with_per_channel(operands, &(stage){0});
        if (!guarded_margin_is_intact(&packed))
            return trial_fails("wrote outside the packed weights");
        operands.b = packed.data;
        operands.bias = NULL;
    }
    return run_plan(&plan, &operands, &x->out) && matmul_is_right(x);
}

tw_tensor batched(uint32_t type, const tw_tensor *out, size_t rows, size_t cols, bool transposed, bool whole)
{
    tw_tensor x = {.type = type, .rank = whole ? out->rank : (uint32_t)random_between(2, out->rank)};
    for (size_t d = 0; d + 2 < x.rank; d++)
        x.shape[d] = whole || one_in(2) ? out->shape[d + out->rank - x.rank] : 1;
    x.shape[x.rank - 2] = transposed ? cols : rows;
    x.shape[x.rank - 1] = transposed ? rows : cols;
    return x;
}

static void draw_c(matmul_trial *x, bool filled)
{
    const uint32_t type = x->out.tensor.type;
    const size_t *out = x->out.tensor.shape;
    const tw_tensor shape = batched(type, &x->out.tensor, one_in(4) ? 1 : x->m, one_in(4) ? 1 : x->n, false, false);
    x->c = one_in(2) ? alias_of(&x->out, "c")
           : x->convolution != NULL
               ? make_operand("c", tw_nhwc((tw_type)type, out[0], out[1], out[2], out[3]), random_image_layout())
               : make_operand("c", shape, random_layout());
    for (size_t index = 0; index < x->c.count && filled; index++)
        set_element(&x->c, index, random_element(type));
}

static void draw_float_epilogue(matmul_trial *x)
{
    static const double factors[] = {0, 1, -1, 0.5, 2.75};
    const tw_type type = (tw_type)x->out.tensor.type;
    if (one_in(3)) {
        x->desc.flags |= TW_ALPHA;
        x->desc.alpha = one_in(8) ? 0 : factors[1 + random_below(COUNT(factors) - 1)];
    }
    if (one_in(3))
        x->bias = random_operand("bias", tw_vector(type, x->n), random_layout());
    if (one_in(4)) {
        x->desc.flags |= TW_MIN;
        x->desc.min = one_in(2) ? 0 : -0.75;
    }
    if (one_in(5)) {
        x->desc.flags |= TW_MAX;
        x->desc.max = 1.5;
    }
    if (one_in(2))
        return;

    /* With beta = 0, c stays poisoned with NaN. */
    x->desc.flags |= TW_BETA;
    x->desc.beta = PICK(factors);
    draw_c(x, x->desc.beta != 0);
}

void draw_stage(matmul_trial *x, unsigned bits)
{
    x->stage = random_stage(&x->out.tensor, x->n, 4 * bits, 2 * bits + (x->k > 100 ? 3 : 0), true);
    /* In a real layer every scale is small. A single large one would take all columns off the inline epilogue. */
    for (size_t j = one_in(3) ? x->n : 0; j < x->stage.multipliers.count; j++)
        set_element(&x->stage.shifts, j, x->stage.shifts.values[j] < 2 ? 2 : x->stage.shifts.values[j]);
    x->a.tensor.scale = x->stage.row_scale = one_in(2) ? 1 : 0.9F;
    x->b.tensor.scale = x->stage.desc.a.scale;
}

static void draw_integer_epilogue(matmul_trial *x)
{
    const unsigned bits = 8 * (unsigned)size_of(x->a.tensor.type);
    if (x->out.tensor.type != TW_U8 && one_in(4))
        draw_c(x, true);
    if (one_in(4)) { /* a shift and nothing else, which a matrix unit does by itself */
        x->stage = (stage){.desc = {.out = x->out.tensor}, .row_scale = 1};
        if (bits != 8 || x->out.tensor.type != TW_S32) {
            x->stage.desc.rounding = TW_ROUND_SHIFT;
            x->stage.desc.shift = (int32_t)(one_in(4) ? random_below((size_t)4 * bits) : bits + random_below(4));
            x->stage.desc.flags = one_in(4) ? TW_MIN : 0;
        }
        describe_trial("; shift %d", (int)x->stage.desc.shift);
        return;
    }
    if (bits == 8) {
        x->a.tensor.zero_point = one_in(4) ? 0 : (int32_t)random_element(x->a.tensor.type);
        x->b.tensor.zero_point = one_in(2) ? 0 : (int32_t)random_element(x->b.tensor.type);
    }
    if (one_in(2)) {
        x->bias = random_operand("bias", tw_vector(TW_S32, x->n), random_layout());
        for (size_t j = 0; j < x->n && bits == 8; j++)
            set_element(&x->bias, j, one_in(20) ? x->bias.values[j] : (double)random_between(-30000, 30000));
    }
    if (bits != 8 || x->out.tensor.type != TW_S32)
        draw_stage(x, bits);
    describe_trial("; zero points %d, %d, %d", (int)x->a.tensor.zero_point, (int)x->b.tensor.zero_point,
                   (int)x->out.tensor.zero_point);
}

static double random_scale(void)
{
    return one_in(30) ? 0x1p-70 * magnitude(random_real()) + 0x1p-80 : magnitude(random_real()) / 64 + 0x1p-12;
}

/* The product of two tiny scales is subnormal. */
static void draw_dequantisation(matmul_trial *x)
{
    tw_tensor rows = {.type = TW_F32, .rank = x->a.tensor.rank - 1};
    memcpy(rows.shape, x->a.tensor.shape, rows.rank * sizeof *rows.shape);
    rows.shape[rows.rank - 1] = x->m;
    x->row_scales = one_in(4) ? (operand){0} : make_operand("row_scales", rows, random_layout());
    x->stage.scales = one_in(4) ? (operand){0} : make_operand("scales", tw_vector(TW_F32, x->n), DENSE);
    for (size_t index = 0; index < x->row_scales.count; index++)
        set_element(&x->row_scales, index, random_scale());
    for (size_t index = 0; index < x->stage.scales.count; index++)
        set_element(&x->stage.scales, index, random_scale());
    x->a.tensor.scale = x->row_scales.tensor.type == TW_NONE ? (float)random_scale() : 0;
    x->b.tensor.scale = x->stage.scales.tensor.type == TW_NONE ? (float)random_scale() : 0;
    x->a.tensor.zero_point = one_in(3) ? 0 : (int32_t)random_element(x->a.tensor.type);
    if (!one_in(3))
        x->bias = random_operand("bias", tw_vector((tw_type)x->out.tensor.type, x->n), random_layout());
    if (one_in(4))
        draw_c(x, true);
    if (one_in(4))
        x->stage.desc = (tw_requantize_desc){.flags = TW_MIN | TW_MAX, .min = -0.75, .max = 1.5};
}

tw_type random_input(const tw_kernel *kernel)
{
    return kernel->type == TW_S8 && one_in(2) ? TW_U8 : kernel->type;
}

void draw_epilogue(matmul_trial *x)
{
    (is_float(x->a.tensor.type) ? draw_float_epilogue
     : dequantises(x)           ? draw_dequantisation
                                : draw_integer_epilogue)(x);
}

uint32_t random_output(const tw_kernel *kernel, bool may_dequantise)
{
    const tw_matmul_output *outputs = ((const tw_matmul_kernel *)kernel)->outputs;
    size_t count = 1;
    while (outputs[count].type != TW_NONE &&
           (may_dequantise || is_float(outputs[count].type) == is_float(kernel->type)))
        count++;
    return outputs[random_below(count)].type;
}

void draw_bounded_weights(operand *b)
{
    static const double outliers[] = {-128, -65, 65, 127};
    const double middle = b->tensor.type == TW_U8 ? 128 : 0;
    for (size_t index = 0; index < b->count; index++)
        set_element(b, index,
                    middle + (one_in(150) ? PICK(outliers)
                              : one_in(2) ? (double)random_between(-64, 64)
                              : one_in(2) ? 64
                                          : -64));
}

outcome run_product_case(const test_case *given, const tw_kernel *kernel, tw_conv2d_desc *convolution)
{
    const case_tensor *out = tensor_named(given, "out");
    const tw_type type = tensor_named(given, "a")->type;
    if ((type == TW_U8 ? TW_S8 : type) != kernel->type)
        return SKIPPED;
    const uint32_t real = kernel->type == TW_F64 ? TW_F64 : TW_F32;
    matmul_trial x = {.a = case_operand(tensor_named(given, "a"), false),
                      .b = case_operand(tensor_named(given, "b"), false),
                      .c = case_operand(tensor_named(given, "c"), false),
                      .bias = case_operand(tensor_named(given, "bias"), false),
                      .row_scales = case_operand(tensor_named(given, "row_scales"), false),
                      .out = case_operand(out, true),
                      .convolution = convolution,
                      .given = given,
                      .expected = case_operand(out, false).values};
    x.desc = (tw_matmul_desc){
        .kernel = kernel->name,
        .flags = (is_float(type) ? TW_ALPHA | TW_BETA : 0U) | flag_param(given, "transpose_a", TW_TRANSPOSE_A) |
                 flag_param(given, "transpose_b", TW_TRANSPOSE_B),
        .alpha = rounded_to(real, number_param(given, "alpha", is_float(type))),
        .beta = rounded_to(real, number_param(given, "beta", is_float(type) && x.c.data != NULL)),
    };
    x.stage = case_stage(given, tensor_named(given, "b"), x.a.tensor.scale);
    if (x.out.tensor.rank >= 2 && x.a.tensor.rank >= 2) {
        x.m = x.out.tensor.shape[x.out.tensor.rank - 2];
        x.n = x.out.tensor.shape[x.out.tensor.rank - 1];
        x.k = x.a.tensor.shape[x.a.tensor.rank - (x.desc.flags & TW_TRANSPOSE_A ? 2 : 1)];
    }
    if (!run_matmul(&x))
        return FAILED;
    x.desc.flags |= TW_PACKED_B;
    memset(x.out.memory.data, POISON, x.out.memory.size);
    return run_matmul(&x) ? PASSED : FAILED;
}
