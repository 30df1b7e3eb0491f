/* One hash of what every integer op makes of fixed data. Each target and ISA must give the same. */
#include "digest.h"

enum { ROUNDS = 150 };

static operand dense_random(tw_type type, size_t rows, size_t cols)
{
    return random_operand("input", tw_matrix(type, rows, cols), DENSE);
}

void quantise(operand *x)
{
    x->tensor.zero_point = size_of(x->tensor.type) == 1 ? (int32_t)random_element(x->tensor.type) : 0;
    x->tensor.scale = (float)random_between(1, 1000) / 1009;
}

bool absorb(digest *d, tw_status status, tw_operands operands, const operand *out)
{
    operand result = *out;
    if (status == TW_OK && tw_packed_size(&d->plan) != 0 && device_runner == NULL) {
        const guarded weights = guarded_take(tw_packed_size(&d->plan), GUARD_AFTER);
        status = tw_pack_weights(&d->plan, &operands, weights.data, weights.size, &d->error);
        operands.b = weights.data;
        operands.bias = NULL;
    }
    operands.out = out->data;
    if (!planned(status, &d->error) || !run_plan(&d->plan, &operands, &result))
        return false;
    d->hash = hash_bytes(d->hash, out->memory.data, out->memory.size);
    return true;
}

static bool digest_matmul(digest *d, size_t round)
{
    const bool bytes = round % 5 != 4, transposed = round & 4, packed = round & 8;
    const tw_type outs[] = {TW_S16, TW_S32, TW_U8, TW_S8};
    const size_t k = 1 + random_below(round % 10 == 0 ? 3000 : 90);
    operand a = dense_random(!bytes ? TW_S16 : round & 1 ? TW_U8 : TW_S8, d->rows, k);
    operand b = dense_random(!bytes      ? TW_S16
                             : round & 2 ? TW_U8
                                         : TW_S8,
                             transposed ? d->cols : k, transposed ? k : d->cols);
    const operand bias = random_operand("bias", tw_vector(TW_S32, round % 3 == 0 ? d->cols : 0), DENSE);
    operand out = dense_random(outs[random_below(bytes ? 4 : 2)], d->rows, d->cols);
    quantise(&a);
    quantise(&b);
    const stage x = bytes && out.tensor.type == TW_S32
                        ? (stage){0}
                        : random_stage(&out.tensor, d->cols, bytes ? 32 : 64, bytes ? 17 : 32, false);
    b.tensor.scale = x.desc.a.scale;
    tw_matmul_desc desc = {.size = sizeof desc,
                           .isas = d->isas,
                           .a = a.tensor,
                           .b = b.tensor,
                           .bias = bias.count != 0 ? bias.tensor : (tw_tensor){0},
                           .out = out.tensor};
    APPLY_STAGE(desc, x);
    desc.flags |= (transposed ? TW_TRANSPOSE_B : 0U) | (packed ? TW_PACKED_B : 0U);
    const tw_operands operands = {.a = a.data, .b = b.data, .bias = bias.count != 0 ? bias.data : NULL};
    return absorb(d, tw_matmul_init(&d->plan, &desc, &d->error), with_per_channel(operands, &x), &out);
}

static bool digest_requantize(digest *d, size_t round)
{
    operand a = dense_random(TW_S32, d->rows, d->cols);
    operand out = dense_random((tw_type[]){TW_U8, TW_S8, TW_S16}[round % 3], d->rows, d->cols);
    const stage x = random_stage(&out.tensor, d->cols, 32, 31, false);
    a.tensor.scale = x.desc.a.scale;
    tw_requantize_desc desc = {.size = sizeof desc, .isas = d->isas, .a = a.tensor, .out = out.tensor};
    APPLY_STAGE(desc, x);
    return absorb(d, tw_requantize_init(&d->plan, &desc, &d->error), with_per_channel((tw_operands){.a = a.data}, &x),
                  &out);
}

static bool digest_add(digest *d, size_t round)
{
    operand c = dense_random(round & 1 ? TW_S8 : TW_S16, d->rows, d->cols);
    const operand out = dense_random(round & 1 ? TW_S8 : TW_S16, d->rows, d->cols);
    c.tensor.frac_bits = round % 8;
    const tw_add_desc desc = {sizeof desc, NULL, d->isas, TW_BETA, c.tensor, c.tensor, 2 * random_real()};
    return absorb(d, tw_add_init(&d->plan, &desc, &d->error), (tw_operands){.c = c.data}, &out);
}

static bool digest_mul(digest *d, size_t round)
{
    static const tw_type variants[][3] = {{TW_U8, TW_U8, TW_U8},   {TW_U8, TW_U8, TW_S16},   {TW_U8, TW_S16, TW_S16},
                                          {TW_S16, TW_U8, TW_S16}, {TW_S16, TW_S16, TW_S16}, {TW_S8, TW_S8, TW_S8},
                                          {TW_S32, TW_S32, TW_S32}};
    const tw_type *variant = variants[round % COUNT(variants)];
    const operand a = dense_random(variant[0], d->rows, d->cols), b = dense_random(variant[1], d->rows, d->cols),
                  out = dense_random(variant[2], d->rows, d->cols);
    tw_mul_desc desc = {sizeof desc, NULL,     d->isas,    round & 4 ? TW_WRAP : 0,
                        a.tensor,    b.tensor, out.tensor, (uint32_t)(TW_ROUND_TRUNC + round % 4),
                        0,           0};
    desc.shift = desc.rounding == TW_ROUND_DIV255 ? 0 : (int32_t)random_below(16 * size_of(variant[0]));
    return absorb(d, tw_mul_init(&d->plan, &desc, &d->error), (tw_operands){.a = a.data, .b = b.data}, &out);
}

static bool digest_qmul(digest *d, size_t round)
{
    operand x[3];
    for (size_t i = 0; i < COUNT(x); i++) {
        x[i] = dense_random((tw_type[]){TW_U8, TW_S8, TW_S16}[round % 3], d->rows, d->cols);
        quantise(&x[i]);
    }
    const tw_qmul_desc desc = {sizeof desc,
                               NULL,
                               d->isas,
                               TW_SCALE,
                               x[0].tensor,
                               x[1].tensor,
                               x[2].tensor,
                               round & 1 ? TW_ROUND_FP32 : TW_ROUND_STEPWISE,
                               1.0 / (double)highest(x[0].tensor.type),
                               0,
                               0};
    return absorb(d, tw_qmul_init(&d->plan, &desc, &d->error), (tw_operands){.a = x[0].data, .b = x[1].data}, &x[2]);
}

static bool digest_layout_ops(digest *d, size_t round)
{
    const tw_type type = (tw_type[]){TW_U8, TW_S16, TW_S32}[round % 3];
    const size_t w = 16 / size_of(type);
    const operand a = dense_random(type, d->cols, 4 * d->rows), turned = dense_random(type, 4 * d->rows, d->cols);
    const operand woven = dense_random(type, (d->cols + 3) / 4, 16 * d->rows),
                  cut = dense_random(type, (4 * d->rows + w - 1) / w, d->cols * w);
    const tw_transpose_desc transpose = {sizeof transpose, NULL, d->isas, 0, a.tensor, turned.tensor};
    const tw_interleave_desc interleave = {sizeof interleave, NULL, d->isas, 0, a.tensor, woven.tensor, 0};
    const tw_transpose1xw_desc transpose1xw = {sizeof transpose1xw, NULL, d->isas, 0, a.tensor, cut.tensor, 0};
    const tw_operands operands = {.a = a.data};
    return absorb(d, tw_transpose_init(&d->plan, &transpose, &d->error), operands, &turned) &&
           absorb(d, tw_interleave_init(&d->plan, &interleave, &d->error), operands, &woven) &&
           absorb(d, tw_transpose1xw_init(&d->plan, &transpose1xw, &d->error), operands, &cut);
}

bool compute_digest(uint32_t isas, bool (*is_wanted)(const char *part), uint64_t *hash)
{
    static const struct {
        const char *name;
        digest_part *run;
    } parts[] = {
        {"matmul", digest_matmul},
        {"requantize", digest_requantize},
        {"add", digest_add},
        {"mul", digest_mul},
        {"qmul", digest_qmul},
        {"layout", digest_layout_ops},
        {"network/conv2d", digest_conv2d},
        {"network/pool2d", digest_pool2d},
        {"network/reduce", digest_reduce},
        {"network/softmax", digest_softmax},
        {"network/qadd", digest_quantised_pairs},
        {"network/convert", digest_convert},
        {"network/lookup", digest_lookup},
    };
    digest d = {.hash = HASH_START, .isas = isas};
    for (size_t trial = 0; trial < ROUNDS * COUNT(parts); trial++) {
        if (is_wanted != NULL && !is_wanted(parts[trial / ROUNDS].name))
            continue;
        begin_trial("the digest needs every op and integer type");
        random_seed(HASH_START + trial);
        d.rows = 1 + random_below(20);
        d.cols = 1 + random_below(150);
        if (!parts[trial / ROUNDS].run(&d, trial % ROUNDS))
            return false;
    }
    *hash = d.hash;
    begin_trial("the digest");
    return d.hash != HASH_START || trial_fails("no part has a name that matches");
}
