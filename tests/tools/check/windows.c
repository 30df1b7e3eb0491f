#include "windows.h"

static void draw_axis(windows *x, size_t d, size_t outputs, bool must_reach)
{
    x->taps[d] = one_in(2) ? 3 : 1 + random_below(one_in(4) ? 9 : 5);
    x->stride[d] = one_in(2) ? 1 : 1 + random_below(one_in(3) ? 6 : 2);
    x->dilation[d] = one_in(4) ? 2 + random_below(3) : 1;
    const size_t span = (x->taps[d] - 1) * x->dilation[d] + 1, least = must_reach ? x->dilation[d] : 1;
    const size_t reach = (outputs - 1) * x->stride[d] + 1 + random_below(x->stride[d]);
    if (x->flags & TW_SAME) {
        x->size[d] = tw_max(reach, least);
        x->outputs[d] = tw_divide_up(x->size[d], x->stride[d]);
        return;
    }
    for (size_t side = 2 * d; side < 2 * d + 2; side++)
        x->padding[side] = one_in(3) ? 0 : random_below(span + (must_reach ? 0 : 3));
    const size_t padding = x->padding[2 * d] + x->padding[2 * d + 1], padded = reach + span - 1;
    x->size[d] = tw_max(padded - tw_min(padding, padded), least);
    x->outputs[d] = (x->size[d] + padding - span) / x->stride[d] + 1;
}

windows random_windows(size_t width, bool must_reach)
{
    windows x = {.flags = one_in(2) ? TW_SAME : 0};
    draw_axis(&x, 0, 1 + random_below(5), must_reach);
    draw_axis(&x, 1, width, must_reach);
    return x;
}

windows same_windows(size_t taps, size_t stride, size_t height, size_t width)
{
    return (windows){.flags = TW_SAME,
                     .taps = {taps, taps},
                     .stride = {stride, stride},
                     .dilation = {1, 1},
                     .size = {height, width},
                     .outputs = {tw_divide_up(height, stride), tw_divide_up(width, stride)}};
}

static void read_sizes(const test_case *given, const char *name, size_t *sizes, size_t count, size_t otherwise)
{
    for (size_t at = 0; at < count; at++)
        sizes[at] = (size_t)listed_param(given, name, at, (double)otherwise);
}

windows case_windows(const test_case *given)
{
    windows x = {.flags = flag_param(given, "same", TW_SAME)};
    read_sizes(given, "window", x.taps, 2, 1);
    read_sizes(given, "stride", x.stride, 2, 1);
    read_sizes(given, "dilation", x.dilation, 2, 1);
    read_sizes(given, "padding", x.padding, 4, 0);
    return x;
}

void describe_windows(const windows *x)
{
    describe_trial("; %zux%zu taps, stride %zux%zu, dilation %zux%zu", x->taps[0], x->taps[1], x->stride[0],
                   x->stride[1], x->dilation[0], x->dilation[1]);
    describe_trial(x->flags & TW_SAME ? ", same" : ", padding %zu %zu %zu %zu", x->padding[0], x->padding[1],
                   x->padding[2], x->padding[3]);
}

operand_layout random_image_layout(void)
{
    return one_in(2) ? DENSE : one_in(3) ? PADDED : SCATTERED_ROWS;
}
