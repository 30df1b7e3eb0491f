/* How windows slide over an input, and the scales that depend on a window. OpenCL kernels compile these lines too. */
#ifndef TW_SLIDING_H
#define TW_SLIDING_H

#include "base/base.h"

/* Output i has a window of `taps` inputs that lie `dilation` apart, from input i * stride - before. Those outside 0 to
 * size - 1 are padding. The steps are the elements between neighbours in the input and in out. */
typedef struct tw_axis {
    int64_t size, outputs, taps, stride, dilation, before, in_step, out_step;
} tw_axis;

/* Several dimensions that are counted through as one, innermost first. */
typedef struct tw_stack {
    int64_t count, shape[TW_STACK_RANK], in_step[TW_STACK_RANK], out_step[TW_STACK_RANK];
} tw_stack;

/* A line is one row of outputs of one image, and a pixel has `channels` dense elements. Each window takes in all the
 * planes, of which only a mean over scattered axes has more than one. */
typedef struct tw_sliding {
    tw_stack images, planes;
    tw_axis y, x;
    int64_t channels;
} tw_sliding;

/* The windows of a convolution. As a matmul, its A has a row for each pixel of out, which holds that pixel's window:
 * its rows, their taps, and the channels of one group. */
typedef struct tw_convolution {
    tw_axis y, x;
    int64_t image_step, groups, channels; /* the last counts those of a in one group */
    int64_t dense_elements;               /* of a, or 0 if it has gaps */
} tw_convolution;

/* Where a window's first tap within the input is, and its output; and how many rows and columns of it are within. */
typedef struct tw_place {
    ptrdiff_t in, out, rows, cols;
} tw_place;

/* The loop has a fixed length so that a device unrolls it. Mesa's driver cannot index a kernel's argument. */
TW_VERB tw_place tw_place_in_stack(const tw_stack *stack, int64_t index)
{
    tw_place place = {0, 0, 0, 0};
    for (int d = 0; d < TW_STACK_RANK; d++) {
        const int64_t outer = index == 0 || index < stack->shape[d] ? 0 : index / stack->shape[d];
        place.in += (ptrdiff_t)((index - outer * stack->shape[d]) * stack->in_step[d]);
        place.out += (ptrdiff_t)((index - outer * stack->shape[d]) * stack->out_step[d]);
        index = outer;
    }
    return place;
}

/* How many of an output's taps lie before an input. */
TW_VERB int64_t tw_taps_before(const tw_axis *axis, int64_t output, int64_t input)
{
    const int64_t ahead = input + axis->before - output * axis->stride;
    return ahead <= 0                                  ? 0
           : ahead > (axis->taps - 1) * axis->dilation ? axis->taps
           : axis->dilation == 1                       ? ahead
                                                       : (ahead + axis->dilation - 1) / axis->dilation;
}

/* Moves a place to an output along one more axis. The taps within become its columns, and its columns its rows. */
TW_VERB tw_place tw_slide(tw_place place, const tw_axis *axis, int64_t output)
{
    const int64_t skipped = tw_taps_before(axis, output, 0);
    place.in += (ptrdiff_t)((output * axis->stride - axis->before + skipped * axis->dilation) * axis->in_step);
    place.out += (ptrdiff_t)(output * axis->out_step);
    place.rows = place.cols;
    place.cols = (ptrdiff_t)(tw_taps_before(axis, output, axis->size) - skipped);
    return place;
}

TW_VERB tw_place tw_place_of_line(const tw_sliding *x, int64_t line)
{
    const int64_t image = x->y.outputs == 1 ? line : line / x->y.outputs;
    return tw_slide(tw_place_in_stack(&x->images, image), &x->y, line - image * x->y.outputs);
}

/* The elements from one tap to the next; 0 if no two are within the input. */
TW_VERB ptrdiff_t tw_tap_step(const tw_axis *axis)
{
    return axis->dilation < axis->size ? (ptrdiff_t)(axis->dilation * axis->in_step) : 0;
}

typedef struct tw_scale {
    int32_t multiplier, shift;
} tw_scale;

/* In the rounding `single`, this scale takes four times a sum of `count` bytes to their average. It is a little too
 * large, which sends ties away from zero and changes nothing else up to TW_LARGEST_POOL. */
TW_VERB tw_scale tw_average_scale(int64_t count)
{
    tw_scale scale = {0, 1};
    while (INT64_C(2) << scale.shift < 4 * count)
        scale.shift++;
    scale.multiplier = (int32_t)((INT64_C(1) << (29 + scale.shift)) / count + 1);
    return scale;
}

TW_VERB int64_t tw_fraction_product(int64_t x, int64_t y)
{
    return (x * y + (1 << 30)) >> 31;
}

/* The scale from an exponential with 31 fraction bits to its share of 256, for their sum with 19 fraction bits. As in
 * TensorFlow Lite, it comes from three steps of Newton's method, with 29 fraction bits, that start at 48/17 - 32/17 d.
 */
TW_VERB tw_scale tw_softmax_scale(int64_t sum)
{
    tw_scale scale = {0, 31};
    if (sum / TW_SOFTMAX_LARGEST_SUM != 0) /* Mesa 22 gets >= wrong for a sum that was widened */
        return scale;
    for (scale.shift = 35; sum < INT64_C(1) << 31; sum *= 2)
        scale.shift--;
    const int64_t d = sum / 2;
    int64_t inverse = 1515870810 + tw_fraction_product(d, -1010580540);
    for (int step = 0; step < 3; step++)
        inverse += 4 * tw_fraction_product(inverse, (1 << 29) - tw_fraction_product(d, inverse));
    scale.multiplier = (int32_t)(2 * inverse < INT32_MAX ? 2 * inverse : INT32_MAX);
    return scale;
}

#endif
