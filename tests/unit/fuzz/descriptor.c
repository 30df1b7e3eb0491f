#include "descriptor.h"

#include "../../tools/support/random.h"

#include <math.h>

#define NEXT_OF(bytes, array) (array)[next_below(bytes, COUNT(array))]

size_t next_below(byte_stream *bytes, size_t limit)
{
    size_t value = 0;
    for (size_t range = 1; range < limit; range *= 256)
        value = value * 256 + (bytes->at < bytes->end ? *bytes->at++ : 0);
    return value % limit;
}

static bool rarely(byte_stream *bytes)
{
    return next_below(bytes, 4) == 3;
}

static size_t next_size(byte_stream *bytes)
{
    return next_below(bytes, 16) == 15 ? next_below(bytes, 1200) : next_below(bytes, rarely(bytes) ? 70 : 10);
}

/* With gaps, either dimension innermost, and either direction. */
static tw_tensor next_matrices(byte_stream *bytes, uint32_t type, size_t batch, size_t rows, size_t cols)
{
    tw_tensor x = {.type = type, .rank = 3, .shape = {batch, rows, cols}};
    if (!rarely(bytes))
        return x;
    const size_t inner = 1 + next_below(bytes, 2), order[] = {inner, 3 - inner, 0};
    size_t stride = 1 + next_below(bytes, 2);
    for (size_t i = 0; i < COUNT(order); i++) {
        x.stride[order[i]] = rarely(bytes) ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
        stride = stride * tw_max(x.shape[order[i]], 1) + next_below(bytes, 3);
    }
    return x;
}

static tw_tensor next_broadcast(byte_stream *bytes, uint32_t type, const tw_tensor *out)
{
    size_t shape[3];
    for (size_t d = 0; d < COUNT(shape); d++)
        shape[d] = rarely(bytes) ? 1 : out->shape[d];
    return next_matrices(bytes, type, shape[0], shape[1], shape[2]);
}

static void quantise(byte_stream *bytes, tw_tensor *x)
{
    static const float scales[] = {0.5F, 1, 0.003F, 77, 1e-20F, 1e-40F, 3e38F};
    x->scale = NEXT_OF(bytes, scales);
    x->zero_point = tw_types[x->type].size == 1 ? tw_types[x->type].min + (int32_t)next_below(bytes, 256) : 0;
}

/* The fields of the output stage have the same names in three descriptors. */
#define NEXT_STAGE(bytes, d, columns)                                                                        \
    do {                                                                                                     \
        (d)->rounding = next_rounding(bytes);                                                                \
        const bool floats = (d)->rounding == TW_ROUND_FP32, by_column = rarely(bytes);                       \
        (d)->scales = floats && by_column ? tw_vector(TW_F32, columns) : (tw_tensor){0};                     \
        (d)->shifts = !floats && by_column ? tw_vector(TW_S32, columns) : (tw_tensor){0};                    \
        (d)->multipliers = (d)->rounding != TW_ROUND_SHIFT ? (d)->shifts : (tw_tensor){0};                   \
        (d)->shift = (d)->rounding == TW_ROUND_SHIFT && !by_column ? 1 + (int32_t)next_below(bytes, 31) : 0; \
    } while (0)

static uint32_t next_rounding(byte_stream *bytes)
{
    static const uint32_t modes[] = {TW_ROUND_DOUBLE, TW_ROUND_DOUBLE_UP, TW_ROUND_SINGLE, TW_ROUND_FP32,
                                     TW_ROUND_SHIFT};
    return NEXT_OF(bytes, modes);
}

static tw_tensor next_row_scales(byte_stream *bytes, const tw_tensor *a, size_t rows)
{
    tw_tensor x = a->rank == 3 ? tw_matrix(TW_F32, a->shape[0], rows) : tw_vector(TW_F32, rows);
    x.stride[0] = rarely(bytes) && x.rank == 1 ? -2 : 0;
    return x;
}

static void describe_matmul(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t m, size_t n)
{
    static const uint8_t types[][3] = {{TW_F32, TW_F32, TW_F32}, {TW_F64, TW_F64, TW_F64},    {TW_F16, TW_F16, TW_F16},
                                       {TW_F16, TW_F16, TW_F32}, {TW_S8, TW_S8, TW_S8},       {TW_U8, TW_S8, TW_S32},
                                       {TW_U8, TW_U8, TW_U8},    {TW_S8, TW_U8, TW_S16},      {TW_S16, TW_S16, TW_S16},
                                       {TW_S32, TW_S32, TW_S32}, {TW_BF16, TW_BF16, TW_BF16}, {TW_U8, TW_S8, TW_F32},
                                       {TW_S8, TW_S8, TW_F16}};
    const uint8_t *type = NEXT_OF(bytes, types);
    const size_t k = next_size(bytes);
    const bool floats = tw_is_float(type[0]);
    tw_matmul_desc *d = &x->desc.matmul;
    d->flags = (uint32_t)next_below(bytes, 8);
    d->a = next_matrices(bytes, type[0], batch, d->flags & TW_TRANSPOSE_A ? k : m, d->flags & TW_TRANSPOSE_A ? m : k);
    const size_t b_batch = rarely(bytes) ? 1 : batch;
    d->b = next_matrices(bytes, type[1], b_batch, d->flags & TW_TRANSPOSE_B ? n : k, d->flags & TW_TRANSPOSE_B ? k : n);
    d->out = next_matrices(bytes, type[2], batch, m, n);
    d->c = rarely(bytes) ? next_broadcast(bytes, type[2], &d->out) : d->c;
    d->bias = rarely(bytes) ? tw_vector(tw_is_float(type[2]) ? type[2] : TW_S32, n) : d->bias;
    if (!floats && tw_is_float(type[2])) {
        d->row_scales = next_row_scales(bytes, &d->a, m);
        d->scales = tw_vector(TW_F32, n);
    } else if (floats && rarely(bytes)) {
        d->flags |= TW_ALPHA | TW_MAX;
        d->max = d->alpha = (double)next_below(bytes, 3);
    } else if (tw_types[type[0]].size == 1) {
        quantise(bytes, &d->a);
        quantise(bytes, &d->b);
    }
    if (tw_types[type[0]].size == 1 && type[2] != TW_S32 && !tw_is_float(type[2])) {
        quantise(bytes, &d->out);
        NEXT_STAGE(bytes, d, n);
    }
    x->a = &d->a, x->b = &d->b, x->c = &d->c, x->bias = &d->bias, x->out = &d->out;
    x->multipliers = &d->multipliers, x->shifts = &d->shifts, x->scales = &d->scales;
    x->row_scales = &d->row_scales;
}

static void describe_requantize(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t rows, size_t cols)
{
    static const uint8_t types[] = {TW_U8, TW_S8, TW_S16};
    tw_requantize_desc *d = &x->desc.requantize;
    d->a = next_matrices(bytes, TW_S32, batch, rows, cols);
    const uint8_t type = NEXT_OF(bytes, types);
    d->out = next_matrices(bytes, type, batch, rows, cols);
    quantise(bytes, &d->a);
    quantise(bytes, &d->out);
    NEXT_STAGE(bytes, d, cols);
    x->a = &d->a, x->out = &d->out, x->multipliers = &d->multipliers, x->shifts = &d->shifts, x->scales = &d->scales;
}

/* The three descriptors begin alike. */
static void describe_layout_op(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t rows, size_t cols)
{
    tw_interleave_desc *d = &x->desc.interleave;
    const uint32_t type = TW_U8 + (uint32_t)next_below(bytes, TW_TYPE_COUNT - TW_U8);
    const bool transposes = strcmp(x->name, "transpose") == 0, interleaves = strcmp(x->name, "interleave") == 0;
    const size_t width = (size_t)1 << next_below(bytes, 5) | rarely(bytes);
    d->rows = transposes ? 0 : width;
    d->a = next_matrices(bytes, type, batch, rows, cols);
    d->out = transposes ? next_matrices(bytes, type, batch, cols, rows)
                        : next_matrices(bytes, type, batch, tw_divide_up(interleaves ? rows : cols, width),
                                        width * (interleaves ? cols : rows));
    x->a = &d->a, x->out = &d->out;
}

static void describe_add(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t rows, size_t cols)
{
    static const uint8_t types[] = {TW_F32, TW_F64, TW_F16, TW_S8, TW_S16};
    tw_add_desc *d = &x->desc.add;
    const uint8_t type = NEXT_OF(bytes, types);
    d->out = next_matrices(bytes, type, batch, rows, cols);
    d->c = next_broadcast(bytes, type, &d->out);
    d->out.frac_bits = d->c.frac_bits = !tw_is_float(type) ? (uint32_t)next_below(bytes, 8) : 0;
    d->flags = TW_BETA;
    d->beta = (double)next_below(bytes, 9) / 4 - 1;
    x->c = &d->c, x->out = &d->out;
}

/* These two begin alike too. */
static void describe_mul(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t rows, size_t cols)
{
    static const uint8_t types[][3] = {{TW_U8, TW_U8, TW_U8},    {TW_S8, TW_S8, TW_S8},    {TW_S16, TW_S16, TW_S16},
                                       {TW_U8, TW_U8, TW_S16},   {TW_S16, TW_U8, TW_S16},  {TW_U8, TW_S16, TW_S16},
                                       {TW_S32, TW_S32, TW_S32}, {TW_F16, TW_F16, TW_F16}, {TW_F32, TW_F32, TW_F32}};
    const bool quantised = strcmp(x->name, "qmul") == 0;
    const uint8_t *type = types[next_below(bytes, quantised ? 3 : COUNT(types))];
    tw_mul_desc *d = &x->desc.mul;
    d->out = next_matrices(bytes, type[2], batch, rows, cols);
    const bool repeats_a = rarely(bytes);
    d->a = repeats_a ? next_broadcast(bytes, type[0], &d->out) : next_matrices(bytes, type[0], batch, rows, cols);
    d->b = repeats_a ? next_matrices(bytes, type[1], batch, rows, cols) : next_broadcast(bytes, type[1], &d->out);
    if (quantised) {
        quantise(bytes, &d->a);
        quantise(bytes, &d->b);
        quantise(bytes, &d->out);
        d->rounding = TW_ROUND_FP32 + (uint32_t)next_below(bytes, 3);
    } else if (!tw_is_float(type[0])) {
        d->rounding = (uint32_t)next_below(bytes, TW_ROUND_DIV255 + 1);
        d->shift = d->rounding != TW_ROUND_DIV255 ? (int32_t)next_below(bytes, (size_t)16 * tw_types[type[0]].size) : 0;
        d->flags = rarely(bytes) ? TW_WRAP : 0;
    }
    x->a = &d->a, x->b = &d->b, x->out = &d->out;
}

static uint8_t next_network_type(byte_stream *bytes)
{
    static const uint8_t types[] = {TW_S8, TW_U8, TW_F32};
    return NEXT_OF(bytes, types);
}

static tw_tensor as_quantised(byte_stream *bytes, tw_tensor x)
{
    if (!tw_is_float(x.type))
        quantise(bytes, &x);
    return x;
}

static void describe_qadd(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t rows, size_t cols)
{
    tw_qadd_desc *d = &x->desc.qadd;
    const uint8_t type = next_network_type(bytes);
    d->out = as_quantised(bytes, next_matrices(bytes, type, batch, rows, cols));
    d->a = as_quantised(bytes, next_matrices(bytes, type, batch, rows, cols));
    d->b = as_quantised(bytes, next_broadcast(bytes, type, &d->out));
    d->flags = (uint32_t)next_below(bytes, 2) * TW_SUBTRACT;
    x->a = &d->a, x->b = &d->b, x->out = &d->out;
}

/* The descriptors of convert, lookup, reduce and softmax begin alike. */
static void describe_unary(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t rows, size_t cols)
{
    static const uint8_t converted[] = {TW_U8, TW_S8, TW_S16, TW_F16, TW_BF16, TW_F32};
    tw_reduce_desc *d = &x->desc.reduce;
    const bool converts = strcmp(x->name, "convert") == 0;
    const uint8_t type = converts ? NEXT_OF(bytes, converted) : next_network_type(bytes);
    const uint8_t out_type = converts ? NEXT_OF(bytes, converted) : type;
    d->a = as_quantised(bytes, next_matrices(bytes, type, batch, rows, cols));
    d->out = strcmp(x->name, "reduce") == 0 ? next_broadcast(bytes, type, &d->a)
                                            : next_matrices(bytes, out_type, batch, rows, cols);
    d->out = as_quantised(bytes, d->out);
    if (strcmp(x->name, "softmax") == 0 && type != TW_F32)
        d->out = tw_with_scale(d->out, 0x1p-8F, tw_types[type].min);
    if (converts && tw_is_float(type) && tw_types[out_type].size == 1 && next_below(bytes, 2) != 0) {
        d->out = tw_with_scale(d->out, 0, tw_types[out_type].max - INT8_MAX);
        x->desc.convert.row_scales = next_row_scales(bytes, &d->a, rows);
    }
    x->row_scales = converts ? &x->desc.convert.row_scales : NULL;
    x->a = &d->a, x->out = &d->out;
}

/* One axis of the windows, with the padding that gives it `outputs`. Returns the size of the input. */
static size_t next_axis(byte_stream *bytes, size_t outputs, size_t *taps, size_t *stride, size_t *dilation,
                        size_t padding[2])
{
    *taps = 1 + next_below(bytes, 5);
    *stride = 1 + next_below(bytes, 3);
    *dilation = 1 + (size_t)2 * rarely(bytes);
    const size_t padded = (tw_max(outputs, 1) - 1) * *stride + (*taps - 1) * *dilation + 1;
    padding[0] = next_below(bytes, tw_min(padded, *taps));
    padding[1] = next_below(bytes, tw_min(padded - padding[0], *taps));
    return padded - padding[0] - padding[1];
}

static tw_tensor next_images(byte_stream *bytes, uint8_t type, size_t batch, const size_t side[2], size_t channels)
{
    tw_tensor x = tw_nhwc((tw_type)type, batch, side[0], side[1], channels);
    for (size_t d = rarely(bytes) ? 4 : 0, stride = 1; d-- > 0;
         stride = stride * tw_max(x.shape[d], 1) + next_below(bytes, 2))
        x.stride[d] = d != 3 && rarely(bytes) ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
    return as_quantised(bytes, x);
}

static void describe_pool2d(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t width, size_t channels)
{
    tw_pool2d_desc *d = &x->desc.pool2d;
    const size_t outputs[] = {1 + next_below(bytes, 4), width};
    size_t side[2];
    for (size_t axis = 0; axis < 2; axis++)
        side[axis] = next_axis(bytes, outputs[axis], &d->window[axis], &d->stride[axis], &d->dilation[axis],
                               d->padding + 2 * axis);
    d->a = next_images(bytes, next_network_type(bytes), batch, side, channels);
    d->out =
        tw_with_scale(next_images(bytes, (uint8_t)d->a.type, batch, outputs, channels), d->a.scale, d->a.zero_point);
    d->flags = (uint32_t)next_below(bytes, 2) * TW_AVERAGE;
    x->a = &d->a, x->out = &d->out;
}

static void describe_conv2d(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t width, size_t count)
{
    tw_conv2d_desc *d = &x->desc.conv2d;
    const uint8_t type = next_network_type(bytes);
    const bool is_depthwise = next_below(bytes, 2) != 0;
    const size_t outputs[] = {1 + next_below(bytes, 4), width}, inputs = is_depthwise ? 1 : next_below(bytes, 12);
    d->groups = is_depthwise ? count : 1 + (size_t)rarely(bytes);
    const size_t n = d->groups * (is_depthwise ? 1 + (size_t)rarely(bytes) : count);
    size_t side[2], taps[2];
    for (size_t axis = 0; axis < 2; axis++)
        side[axis] =
            next_axis(bytes, outputs[axis], &taps[axis], &d->stride[axis], &d->dilation[axis], d->padding + 2 * axis);
    d->flags = (uint32_t)next_below(bytes, 2) * TW_PACKED_B | (is_depthwise ? TW_DEPTHWISE : 0U);
    d->a = next_images(bytes, type, batch, side, d->groups * inputs);
    d->b =
        as_quantised(bytes, tw_nhwc((tw_type)type, is_depthwise ? 1 : n, taps[0], taps[1], is_depthwise ? n : inputs));
    d->out = next_images(bytes, type, batch, outputs, n);
    d->c = type == TW_F32 && rarely(bytes) ? next_images(bytes, type, batch, outputs, n) : d->c;
    d->bias = rarely(bytes) ? tw_vector(type == TW_F32 ? TW_F32 : TW_S32, n) : d->bias;
    if (type != TW_F32)
        NEXT_STAGE(bytes, d, n);
    x->a = &d->a, x->b = &d->b, x->c = &d->c, x->bias = &d->bias, x->out = &d->out;
    x->multipliers = &d->multipliers, x->shifts = &d->shifts, x->scales = &d->scales;
}

/* Overwrites any field but the kernel's name, which has to be a pointer. */
static void spoil(byte_stream *bytes, fuzzed_op *x, size_t size)
{
    static const uint64_t integers[] = {0,          1,          2,         7,          64,
                                        0x7f800000, 0x7fc00000, INT32_MAX, 1U << 31,   UINT32_MAX,
                                        1ULL << 32, 1ULL << 61, INT64_MAX, 1ULL << 63, UINT64_MAX};
    static const double reals[] = {-0.0, 0.5, -1e300, 1e-320, 0x1p31, INFINITY, NAN};
    const size_t first = offsetof(tw_matmul_desc, isas), width = (size_t)4 << next_below(bytes, 2);
    unsigned char *field = (unsigned char *)x->room + first + next_below(bytes, (size - first) / width) * width;
    switch (next_below(bytes, 4)) {
    case 0: memcpy(field, &NEXT_OF(bytes, integers), width); break;
    case 1: memcpy(field, &NEXT_OF(bytes, reals), width); break;
    case 2: field[next_below(bytes, width)] ^= (unsigned char)(1 + next_below(bytes, 255)); break;
    default: x->desc.matmul.size = next_below(bytes, size + 32);
    }
}

/* A whole dimension, wherever its size stands, so that the tensors still agree. */
static void enlarge(byte_stream *bytes, fuzzed_op *x, size_t size, size_t dimension)
{
    const size_t huge = ((size_t)1 << next_below(bytes, 8 * sizeof huge)) - next_below(bytes, 2);
    for (char *field = x->room + offsetof(tw_matmul_desc, a); field < x->room + size; field += sizeof huge)
        if (dimension > 1 && memcmp(field, &dimension, sizeof dimension) == 0)
            memcpy(field, &huge, sizeof huge);
}

size_t describe_op(byte_stream *bytes, fuzzed_op *x)
{
    static const struct {
        const char *name;
        size_t size;
        void (*describe)(byte_stream *bytes, fuzzed_op *x, size_t batch, size_t rows, size_t cols);
    } ops[FUZZED_OPS] = {
#define OP(name, describe) {#name, sizeof(tw_##name##_desc), describe}
        OP(matmul, describe_matmul),
        OP(requantize, describe_requantize),
        OP(transpose, describe_layout_op),
        OP(interleave, describe_layout_op),
        OP(transpose1xw, describe_layout_op),
        OP(add, describe_add),
        OP(mul, describe_mul),
        OP(qmul, describe_mul),
        OP(qadd, describe_qadd),
        OP(convert, describe_unary),
        OP(lookup, describe_unary),
        OP(conv2d, describe_conv2d),
        OP(pool2d, describe_pool2d),
        OP(reduce, describe_unary),
        OP(softmax, describe_unary),
    };
    const size_t drawn = next_below(bytes, 2 * COUNT(ops)), op = drawn < COUNT(ops) ? drawn : 0;
    const size_t batch = rarely(bytes) ? next_below(bytes, 4) : 1, rows = next_size(bytes), cols = next_size(bytes);
    memset(x, 0, sizeof *x);
    x->name = ops[op].name;
    x->desc.matmul.size = ops[op].size;
    ops[op].describe(bytes, x, batch, rows, cols);
    x->desc.matmul.isas = rarely(bytes) ? (uint32_t)next_below(bytes, 1 << 15) | TW_ISA_SCALAR : 0;
    if (rarely(bytes))
        enlarge(bytes, x, ops[op].size, rarely(bytes) ? rows : rarely(bytes) ? batch : cols);
    while (rarely(bytes))
        spoil(bytes, x, ops[op].size);
    /* What lies past a descriptor's size counts as zero. */
    if (x->desc.matmul.size >= sizeof(size_t) && x->desc.matmul.size < ops[op].size)
        memset(x->room + x->desc.matmul.size, 0, ops[op].size - x->desc.matmul.size);
    return op;
}
