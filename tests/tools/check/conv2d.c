/* The trials of conv2d. A depthwise kernel gets depthwise convolutions, and one of matmul's gets every kind. */
#include "matmul.h"
#include "windows.h"

typedef struct conv_sizes {
    size_t groups, channels, outputs; /* the last two count those of one group */
} conv_sizes;

static bool is_depthwise(const tw_kernel *kernel)
{
    return ((const tw_matmul_kernel *)kernel)->tap_depth != 0;
}

/* As outputs x height x width x channels, or with the outputs innermost in memory, or as TensorFlow Lite has it. */
static operand draw_filter(tw_conv2d_desc *desc, uint32_t type, const windows *w, conv_sizes sizes)
{
    const size_t outputs = sizes.groups * sizes.outputs;
    tw_tensor b = tw_nhwc((tw_type)type, outputs, w->taps[0], w->taps[1], sizes.channels);
    desc->groups = sizes.groups > 1 || one_in(2) ? sizes.groups : 0;
    if (sizes.channels == 1 && one_in(2)) {
        desc->flags |= TW_DEPTHWISE;
        desc->groups = one_in(2) ? sizes.groups : 0;
        return random_operand("b", tw_nhwc((tw_type)type, 1, w->taps[0], w->taps[1], outputs), DENSE);
    }
    if (sizes.channels == 0 || !one_in(4))
        return random_operand("b", b, DENSE);
    b.stride[0] = 1;
    b.stride[3] = (ptrdiff_t)(outputs + random_below(3));
    b.stride[2] = b.stride[3] * (ptrdiff_t)sizes.channels;
    b.stride[1] = b.stride[2] * (ptrdiff_t)w->taps[1];
    return random_operand("b", b, AS_GIVEN);
}

static bool try_conv2d(const tw_kernel *kernel, windows w, conv_sizes sizes, size_t images)
{
    tw_conv2d_desc convolution = {0};
    matmul_trial x = {.desc.kernel = kernel->name, .convolution = &convolution, .m = w.outputs[1]};
    x.n = sizes.groups * sizes.outputs;
    x.k = w.taps[0] * w.taps[1] * sizes.channels;
    begin_trial("%zu groups", sizes.groups);
    describe_windows(&w);
    APPLY_WINDOWS(convolution, w);
    const tw_tensor a =
        tw_nhwc((tw_type)random_input(kernel), images, w.size[0], w.size[1], sizes.groups * sizes.channels);
    const tw_tensor out = tw_nhwc((tw_type)random_output(kernel, false), images, w.outputs[0], w.outputs[1], x.n);
    x.a = random_operand("a", a, random_image_layout());
    x.b = draw_filter(&convolution, random_input(kernel), &w, sizes);
    x.out = make_operand("out", out, random_image_layout());
    x.desc.flags = one_in(3) ? 0 : TW_PACKED_B;
    if (!is_float(kernel->type) && one_in(3))
        draw_bounded_weights(&x.b);
    draw_epilogue(&x);
    if (!is_float(kernel->type) && one_in(8))
        x.b.tensor.zero_point = (int32_t)lowest(x.b.tensor.type);
    if (is_depthwise(kernel) && x.desc.alpha == 0) /* that leaves no product, and goes to matmul's kernels */
        x.desc.flags &= ~(uint32_t)TW_ALPHA;
    return run_matmul(&x);
}

static conv_sizes random_sizes(const tw_kernel *kernel)
{
    if (is_depthwise(kernel)) {
        const size_t groups = 2 + random_below(one_in(2) ? 7 : 2U * kernel->cols + 3);
        return (conv_sizes){groups, 1, one_in(4) ? 2 + random_below(3) : 1};
    }
    conv_sizes sizes = {.groups = one_in(4) ? 2 + random_below(3) : 1};
    sizes.channels = one_in(2) ? 1 + random_below(4) : one_in(2) ? 8 : random_below(20);
    sizes.outputs = 1 + random_below(one_in(2) || sizes.groups > 1 ? 9 : kernel->cols + 4U);
    return sizes;
}

static bool any_windows(const tw_kernel *kernel)
{
    for (size_t round = 0; round < (thorough ? 1500U : 120U); round++) {
        const windows w = random_windows(1 + random_below(one_in(2) ? 4 : 14), false);
        const conv_sizes sizes = random_sizes(kernel);
        if (!try_conv2d(kernel, w, sizes, one_in(4) ? random_below(3) + is_depthwise(kernel) : 1))
            return false;
    }
    return true;
}

static bool layers(const tw_kernel *kernel)
{
    static const size_t channels[] = {3, 8, 16, 24, 32, 64}, taps[] = {1, 3, 3, 5};
    for (size_t round = 0; round < (thorough ? 200U : 16U); round++) {
        const size_t side = 3 + random_below(10), inputs = PICK(channels), outputs = 8 + 8 * random_below(4);
        const windows w = same_windows(taps[round % 4], 1 + round / 4 % 2, side, side);
        if (!try_conv2d(kernel, w, is_depthwise(kernel) ? (conv_sizes){inputs, 1, 1} : (conv_sizes){1, inputs, outputs},
                        1))
            return false;
    }
    return true;
}

/* Several strips of channels and of columns for a depthwise kernel. For matmul's, several blocks of K and of rows. */
static bool blocks(const tw_kernel *kernel)
{
    const size_t kc = tw_max(((const tw_matmul_kernel *)kernel)->kc, 512);
    for (size_t round = 0; round < (thorough ? 24U : 3U); round++) {
        windows w = same_windows(3, 1 + round % 2, 3, round % 3 == 0 ? 300 : round % 3 == 1 ? 40 : 4);
        w.dilation[1] = 1 + one_in(3);
        const size_t deep = 4 * (kc / 28 + random_below(9));
        const conv_sizes sizes[2][3] = {{{1, 3, 9}, {2, 40, 5}, {1, deep, 19}},
                                        {{21, 1, 2}, {150, 1, 1}, {1100, 1, 1}}};
        if (!try_conv2d(kernel, w, sizes[is_depthwise(kernel)][round % 3], 1 + one_in(3)))
            return false;
    }
    return true;
}

static outcome conv2d_case(const test_case *given, const tw_kernel *kernel)
{
    const windows w = case_windows(given);
    tw_conv2d_desc convolution = {.flags = flag_param(given, "depthwise", TW_DEPTHWISE),
                                  .groups = (size_t)number_param(given, "groups", 0)};
    APPLY_WINDOWS(convolution, w);
    const case_numbers a = tensor_named(given, "a")->shape;
    const double channels = a.count == 4 ? a.values[3] : 0;
    if (is_depthwise(kernel) &&
        !(channels > 1 && (convolution.flags & TW_DEPTHWISE || (double)convolution.groups == channels)))
        return SKIPPED;
    return run_product_case(given, kernel, &convolution);
}

const op_suite conv2d_suite = {
    "conv2d", tw_conv2d_kernels,
    (const trial_group[]){{"conv2d-windows", any_windows}, {"conv2d-layers", layers}, {"conv2d-blocks", blocks}, {0}},
    conv2d_case};
