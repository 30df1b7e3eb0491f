/* The digest's parts for the operators of networks. */
#include "digest.h"
#include "windows.h"

static tw_type byte_type(size_t round)
{
    return round & 1 ? TW_U8 : TW_S8;
}

static operand quantised_random(tw_tensor shape)
{
    operand x = random_operand("input", shape, DENSE);
    quantise(&x);
    return x;
}

bool digest_conv2d(digest *d, size_t round)
{
    const windows w = random_windows(1 + d->rows / 2, false);
    const size_t groups = round % 3 == 0 ? 1 + d->cols / 4 : 1U + one_in(4);
    const size_t channels = round % 3 == 0 ? 1 : 1 + random_below(9),
                 outputs = groups * (round % 3 == 0 ? 1U + one_in(4) : 1 + d->cols / 8);
    const operand a = quantised_random(tw_nhwc(byte_type(round), 1, w.size[0], w.size[1], groups * channels));
    operand b = quantised_random(tw_nhwc(byte_type(round / 2), outputs, w.taps[0], w.taps[1], channels));
    const operand bias = random_operand("bias", tw_vector(TW_S32, round % 5 == 0 ? outputs : 0), DENSE);
    operand out = make_operand("out", tw_nhwc(byte_type(round), 1, w.outputs[0], w.outputs[1], outputs), DENSE);
    const stage x = random_stage(&out.tensor, outputs, 32, 17, false);
    b.tensor.scale = x.desc.a.scale;
    tw_conv2d_desc desc = {
        .size = sizeof desc, .isas = d->isas, .a = a.tensor, .b = b.tensor, .out = out.tensor, .groups = groups};
    desc.bias = bias.count != 0 ? bias.tensor : (tw_tensor){0};
    desc.flags = round & 4 ? TW_PACKED_B : 0;
    APPLY_STAGE(desc, x);
    APPLY_WINDOWS(desc, w);
    const tw_operands operands = {.a = a.data, .b = b.data, .bias = bias.count != 0 ? bias.data : NULL};
    return absorb(d, tw_conv2d_init(&d->plan, &desc, &d->error), with_per_channel(operands, &x), &out);
}

bool digest_pool2d(digest *d, size_t round)
{
    const windows w = random_windows(1 + d->rows / 5, true);
    const operand a = random_operand("a", tw_nhwc(byte_type(round), 1, w.size[0], w.size[1], 1 + d->cols / 2), DENSE);
    const operand out =
        make_operand("out", tw_nhwc(byte_type(round), 1, w.outputs[0], w.outputs[1], 1 + d->cols / 2), DENSE);
    tw_pool2d_desc desc = {.size = sizeof desc,
                           .isas = d->isas,
                           .flags = round & 2 ? TW_AVERAGE : 0,
                           .a = a.tensor,
                           .out = out.tensor,
                           .window = {w.taps[0], w.taps[1]}};
    APPLY_WINDOWS(desc, w);
    return absorb(d, tw_pool2d_init(&d->plan, &desc, &d->error), (tw_operands){.a = a.data}, &out);
}

bool digest_reduce(digest *d, size_t round)
{
    const operand a = quantised_random(tw_matrix(byte_type(round), d->rows, d->cols));
    const operand out = quantised_random(tw_matrix(byte_type(round), round & 2 ? 1 : d->rows, round & 4 ? 1 : d->cols));
    const tw_reduce_desc desc = {sizeof desc, NULL, d->isas, 0, a.tensor, out.tensor};
    return absorb(d, tw_reduce_init(&d->plan, &desc, &d->error), (tw_operands){.a = a.data}, &out);
}

bool digest_softmax(digest *d, size_t round)
{
    const operand a = quantised_random(tw_matrix(byte_type(round), d->rows, d->cols));
    const operand out = make_operand("out", tw_with_scale(a.tensor, 0x1p-8F, (int32_t)lowest(a.tensor.type)), DENSE);
    const tw_softmax_desc desc = {sizeof desc, NULL, d->isas, TW_BETA, a.tensor, out.tensor, round & 2 ? 1 : 0.0625};
    return absorb(d, tw_softmax_init(&d->plan, &desc, &d->error), (tw_operands){.a = a.data}, &out);
}

/* qadd, and qmul with the rounding `double`. */
bool digest_quantised_pairs(digest *d, size_t round)
{
    operand x[3];
    for (size_t i = 0; i < COUNT(x); i++)
        x[i] = quantised_random(tw_matrix(byte_type(round), i == 1 && round & 4 ? 1 : d->rows, d->cols));
    const tw_qadd_desc sum = {sizeof sum,  NULL, d->isas, round & 2 ? TW_SUBTRACT : 0, x[0].tensor, x[1].tensor,
                              x[2].tensor, 0,    0};
    const tw_qmul_desc product = {sizeof product,  NULL,   d->isas, TW_SCALE, x[0].tensor, x[1].tensor, x[2].tensor,
                                  TW_ROUND_DOUBLE, 0x1p-6, 0,       0};
    const tw_operands operands = {.a = x[0].data, .b = x[1].data};
    return absorb(d, tw_qadd_init(&d->plan, &sum, &d->error), operands, &x[2]) &&
           absorb(d, tw_qmul_init(&d->plan, &product, &d->error), operands, &x[2]);
}

bool digest_convert(digest *d, size_t round)
{
    static const tw_type types[] = {TW_U8, TW_S8, TW_S16, TW_F32};
    const bool from_floats = round % 4 == 3;
    operand a = make_operand("a", tw_matrix(types[round % 4], d->rows, d->cols), DENSE);
    for (size_t index = 0; index < a.count; index++)
        set_element(&a, index, from_floats ? (double)random_between(-999, 999) / 8 : random_element(a.tensor.type));
    if (!from_floats)
        quantise(&a);
    const operand out = quantised_random(tw_matrix(types[round % 3], d->rows, d->cols));
    const tw_convert_desc desc = {
        sizeof desc, NULL, d->isas, 0, a.tensor, out.tensor, from_floats && round & 4 ? TW_ROUND_EVEN : 0, {0}};
    return absorb(d, tw_convert_init(&d->plan, &desc, &d->error), (tw_operands){.a = a.data}, &out);
}

bool digest_lookup(digest *d, size_t round)
{
    const operand a = random_operand("a", tw_matrix(byte_type(round), d->rows, d->cols), DENSE);
    const operand out = make_operand("out", a.tensor, DENSE);
    tw_lookup_desc desc = {.size = sizeof desc, .isas = d->isas, .a = a.tensor, .out = out.tensor};
    for (size_t at = 0; at < sizeof desc.table; at++)
        desc.table[at] = (uint8_t)random_bits();
    return absorb(d, tw_lookup_init(&d->plan, &desc, &d->error), (tw_operands){.a = a.data}, &out);
}
