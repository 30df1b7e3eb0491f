#include "window_formulas.h"

#include <math.h>

typedef struct window {
    const tw_tensor *a, *out;
    uint32_t flags;
    const size_t *taps, *stride, *dilation, *padding;
} window;

#define WINDOW_OF(desc, taps) \
    ((window){&(desc)->a, &(desc)->out, (desc)->flags, taps, (desc)->stride, (desc)->dilation, (desc)->padding})

/* Along the height for d = 0, and the width for 1. It is negative, or past the image, in the padding. */
static int64_t position_of_tap(window x, size_t d, size_t output, size_t tap)
{
    const int64_t reach = (int64_t)((x.out->shape[1 + d] - 1) * x.stride[d] + (x.taps[d] - 1) * x.dilation[d] + 1);
    const int64_t lacking = reach - (int64_t)x.a->shape[1 + d];
    const int64_t before = !(x.flags & TW_SAME) ? (int64_t)x.padding[2 * d] : lacking > 0 ? lacking / 2 : 0;
    return (int64_t)(output * x.stride[d] + tap * x.dilation[d]) - before;
}

/* The first channel of the pixel of a that one tap of an output reads; or NULL, in the padding. */
static const double *pixel_at(window x, const double *a, size_t index, size_t tap)
{
    const size_t *in = x.a->shape, *out = x.out->shape, pixel = index / out[3];
    const int64_t row = position_of_tap(x, 0, pixel / out[2] % out[1], tap / x.taps[1]);
    const int64_t column = position_of_tap(x, 1, pixel % out[2], tap % x.taps[1]);
    if (row < 0 || row >= (int64_t)in[1] || column < 0 || column >= (int64_t)in[2])
        return NULL;
    return a + ((pixel / out[2] / out[1] * in[1] + (size_t)row) * in[2] + (size_t)column) * in[3];
}

static size_t group_channels(const tw_conv2d_desc *desc)
{
    return desc->flags & TW_DEPTHWISE ? 1 : desc->b.shape[3];
}

size_t conv2d_depth(const tw_conv2d_desc *desc)
{
    return desc->b.shape[1] * desc->b.shape[2] * group_channels(desc);
}

double conv2d_input(const tw_conv2d_desc *desc, const double *a, size_t index, size_t p)
{
    const size_t channels = group_channels(desc), outputs = desc->out.shape[3];
    const size_t group = index % outputs / (outputs / (desc->a.shape[3] / channels));
    const double *pixel = pixel_at(WINDOW_OF(desc, desc->b.shape + 1), a, index, p / channels);
    return pixel != NULL ? pixel[group * channels + p % channels] : desc->a.zero_point;
}

double conv2d_weight(const tw_conv2d_desc *desc, const double *b, size_t index, size_t p)
{
    const size_t outputs = desc->out.shape[3];
    return desc->flags & TW_DEPTHWISE ? b[p * outputs + index % outputs] : b[index % outputs * conv2d_depth(desc) + p];
}

typedef struct tally {
    double sum, size, largest;
    size_t count;
} tally;

static void count_in(tally *x, double value)
{
    x->largest = value > x->largest ? value : x->largest;
    x->count++;
    x->sum += value;
    x->size += magnitude(value);
}

static expectation float_mean(tally x)
{
    const size_t roundings = 1 + (x.count < 1100 ? x.count : 1100 + x.count / 1024);
    return (expectation){x.sum / (double)x.count, (double)roundings * 0x1p-24 * x.size / (double)x.count + 0x1p-149};
}

static expectation pool2d_formula(const tw_pool2d_desc *desc, const double *a, size_t index)
{
    tally x = {.largest = -HUGE_VAL};
    for (size_t tap = 0; tap < desc->window[0] * desc->window[1]; tap++) {
        const double *pixel = pixel_at(WINDOW_OF(desc, desc->window), a, index, tap);
        if (pixel != NULL)
            count_in(&x, pixel[index % desc->out.shape[3]]);
    }
    expectation result = {x.largest, 0};
    if (desc->flags & TW_AVERAGE && is_float(desc->a.type)) {
        result = float_mean(x);
    } else if (desc->flags & TW_AVERAGE && x.count != 0) {
        const uint64_t size = (2 * (uint64_t)magnitude(x.sum) + x.count) / (2 * x.count);
        result.value = x.sum < 0 ? 0 - (double)size : (double)size;
    }
    result.value = clamped_by(desc->flags, desc->min, desc->max, result.value);
    return result;
}

/* Takes in the values of a that an output covers. */
static void count_reduced(tally *x, const tw_reduce_desc *desc, const double *a, size_t index)
{
    size_t count = 1;
    for (size_t d = 0; d < desc->a.rank; d++)
        count *= desc->out.shape[d] == 1 ? desc->a.shape[d] : 1;
    for (size_t term = 0; term < count; term++) {
        size_t at = 0, inside = 1, kept = index, reduced = term;
        for (size_t d = desc->a.rank; d-- > 0; inside *= desc->a.shape[d]) {
            size_t *counter = desc->out.shape[d] == 1 ? &reduced : &kept;
            at += *counter % desc->a.shape[d] * inside;
            *counter /= desc->a.shape[d];
        }
        count_in(x, a[at] - desc->a.zero_point);
    }
}

static expectation reduce_formula(const tw_reduce_desc *desc, const double *a, size_t index)
{
    tally x = {0};
    count_reduced(&x, desc, a, index);
    if (is_float(desc->a.type) || x.count == 0)
        return float_mean(x);
    tw_requantize_desc stage = stage_for((double)desc->a.scale / desc->out.scale, &desc->out);
    int k = 0;
    while ((size_t)2 << k <= x.count && k < 31 - stage.shift)
        k++;
    stage.multiplier = (int32_t)(((uint64_t)stage.multiplier << k) / x.count);
    stage.shift += k;
    return (expectation){stage_formula(&stage, wide_sum((wide_int){0}, (int64_t)x.sum)), 0};
}

/* For x up to 0. The tools link no libm. */
double exponential(double x)
{
    int halvings = 0;
    if (x < -200)
        return 0;
    while (x < -0.125) {
        x /= 2;
        halvings++;
    }
    double term = 1, sum = 1;
    for (int n = 1; n < 14; n++)
        sum += term *= x / n;
    while (halvings-- > 0)
        sum *= sum;
    return sum;
}

/* The product of two numbers with 31 fraction bits, and a quotient by 2^count with ties away from zero. */
static int64_t times(int64_t x, int64_t y)
{
    return (x * y + (1 << 30)) >> 31;
}

static int64_t halved(int64_t x, int count)
{
    const int64_t size = ((x < 0 ? -x : x) + (INT64_C(1) << count) / 2) >> count;
    return x < 0 ? -size : size;
}

/* TensorFlow Lite's, from 26 fraction bits to 31: a polynomial around -1/8, and a factor for each bit from 1/4 up. */
static int64_t fixed_exponential(int64_t argument)
{
    const int64_t quarters = (argument >> 24) + 1, x = (argument - quarters * (1 << 24)) * 32 + (1 << 28);
    const int64_t x2 = times(x, x), x3 = times(x2, x), x4 = times(x2, x2), third = 715827883;
    const int64_t middle = (int64_t)(exponential(-0.125) * 0x1p31 + 0.5);
    int64_t result = middle + times(middle, x + halved(times(halved(x4, 2) + x3, third) + x2, 1));
    for (int bit = 0; bit < 7; bit++)
        if (-quarters >> bit & 1)
            result = times(result, (int64_t)(exponential(-0.25 * (1 << bit)) * 0x1p31 + 0.5));
    return argument == 0 ? INT32_MAX : result;
}

static int64_t exponential_of_difference(double scale, double difference)
{
    const tw_requantize_desc stage = stage_for(scale * 0x1p26, &(tw_tensor){.type = TW_S32});
    const double grown = difference * (double)(INT64_C(1) << (stage.shift < 0 ? -stage.shift : 0));
    if (difference != 0 && (scale >= 15.999 || grown < -31 * 0x1p26))
        return 0;
    return fixed_exponential((int64_t)stage_formula(&stage, wide_sum((wide_int){0}, (int64_t)difference)));
}

/* The sum has 19 fraction bits. Its inverse comes from three of Newton's steps, with 29 fraction bits. */
static int64_t share_of_256(int64_t term, int64_t sum)
{
    int whole_bits = 0;
    while (sum >> (20 + whole_bits) != 0)
        whole_bits++;
    if (whole_bits > 12)
        return 0;
    const int64_t half = (sum << (12 - whole_bits)) / 2;
    int64_t inverse = (int64_t)(0x1p29 * 48 / 17 + 0.5) + times(half, -(int64_t)(0x1p29 * 32 / 17 + 0.5));
    for (int step = 0; step < 3; step++)
        inverse += 4 * times(inverse, (1 << 29) - times(half, inverse));
    const int64_t share = halved(times(2 * inverse > INT32_MAX ? INT32_MAX : 2 * inverse, term), whole_bits + 23);
    return share > 255 ? 255 : share;
}

static expectation softmax_formula(const tw_softmax_desc *desc, const double *a, size_t index)
{
    const size_t length = desc->a.rank != 0 ? desc->a.shape[desc->a.rank - 1] : 1;
    const double *row = a + index / length * length, beta = rounded_to(TW_F32, desc->flags & TW_BETA ? desc->beta : 1);
    tally x = {.largest = -HUGE_VAL};
    for (size_t at = 0; at < length; at++)
        count_in(&x, row[at]);
    if (is_float(desc->a.type)) {
        double sum = 0;
        for (size_t at = 0; at < length; at++)
            sum += exponential(beta * (row[at] - x.largest));
        return (expectation){exponential(beta * (a[index] - x.largest)) / sum, 0x1p-20};
    }
    int64_t sum = 0;
    for (size_t at = 0; at < length; at++)
        sum += halved(exponential_of_difference(beta * desc->a.scale, row[at] - x.largest), 12);
    const int64_t own = exponential_of_difference(beta * desc->a.scale, a[index] - x.largest);
    return (expectation){(double)(share_of_256(own, sum) + lowest(desc->out.type)), 0};
}

expectation reduction_formula(const char *op, const void *desc, const double *a, size_t index)
{
    return strcmp(op, "pool2d") == 0   ? pool2d_formula(desc, a, index)
           : strcmp(op, "reduce") == 0 ? reduce_formula(desc, a, index)
                                       : softmax_formula(desc, a, index);
}
