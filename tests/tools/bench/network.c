/* The layers of networks, whose descriptors are the entries of conv.lua. */
#include "../support/window_formulas.h"
#include "bench.h"
#include "core/plan.h"

#include <math.h>

enum { CHECKED_OUTPUTS = 4000, MOST_FIRST_CHANNELS = 4 };

static bool is_op(const bench_problem *p, const char *op)
{
    return strcmp(p->layer_op, op) == 0;
}

static size_t elements_of(const tw_tensor *x)
{
    size_t count = x->type != TW_NONE;
    for (size_t d = 0; d < x->rank; d++)
        count *= x->shape[d];
    return count;
}

static const tw_tensor *out_of(const bench_problem *p)
{
    return is_op(p, "conv2d") ? &p->layer.conv2d.out : is_op(p, "qadd") ? &p->layer.qadd.out : &p->layer.convert.out;
}

static const char *group_of_layer(const bench_problem *p, bool is_fixed)
{
    static const char *const groups[][2] = {{"depthwise", "depthwise, fixed shape"},
                                            {"first layers", "first layers, fixed shape"},
                                            {"other convolutions", "other convolutions, fixed shape"},
                                            {"qadd, pools and convert", "qadd, pools and convert, fixed shape"},
                                            {"softmax", "softmax, fixed shape"},
                                            {"f32 convolutions", "f32 convolutions, fixed shape"}};
    const tw_conv2d_desc *x = &p->layer.conv2d;
    const size_t group = !is_op(p, "conv2d")                    ? 3U + is_op(p, "softmax")
                         : p->type == TW_F32                    ? 5
                         : x->flags & TW_DEPTHWISE              ? 0
                         : x->a.shape[3] <= MOST_FIRST_CHANNELS ? 1
                                                                : 2;
    return groups[group][is_fixed];
}

static bench_problem problem_of_layer(const test_problem *layer)
{
    tw_any_desc desc;
    layer->describe(&desc, 0);
    bench_problem p = {.op = BENCH_LAYER, .type = (tw_type)desc.convert.a.type, .batch = 1, .layer_op = layer->ops[0]};
    memcpy(&p.layer, &desc, tw_min(sizeof p.layer, desc.convert.size));
    return p;
}

/* The build's own entry for the same layer, if it was configured with conv.lua as its spec. */
static const test_problem *fixed_twin(const test_problem *layer)
{
    const test_problem *x = test_problems;
    while (x->name != NULL && strcmp(x->name + strlen("tw_"), layer->name + strlen("conv_")) != 0)
        x++;
    return x->name != NULL && strcmp(x->ops[0], layer->ops[0]) == 0 ? x : NULL;
}

const bench_problem *conv_suite(void)
{
    static bench_problem drawn[MOST_RESULTS], problems[MOST_RESULTS];
    size_t count = 0, sorted = 0;
    for (size_t is_fixed = 0; is_fixed < 2; is_fixed++) {
        for (const test_problem *layer = conv_problems; layer->name != NULL && count + 1 < COUNT(drawn); layer++) {
            drawn[count] = problem_of_layer(layer);
            drawn[count].group = group_of_layer(&drawn[count], is_fixed);
            drawn[count].entry = is_fixed ? fixed_twin(layer) : NULL;
            count += !is_fixed || drawn[count].entry != NULL;
        }
    }
    for (size_t first = 0; first < count; first++) {
        const char *group = drawn[first].group;
        for (size_t at = first; at < count && group != NULL; at++) {
            if (drawn[at].group == group) {
                problems[sorted++] = drawn[at];
                drawn[at].group = NULL;
            }
        }
    }
    return problems;
}

/* Of the networks in conv.lua, only MobileNetV2 has images whose side divides by 7. */
const bench_problem *mobilenet_suite(void)
{
    enum { IMAGES = 32 };
    static bench_problem problems[MOST_RESULTS];
    size_t count = 0;
    for (const test_problem *layer = conv_problems; layer->name != NULL; layer++) {
        bench_problem p = problem_of_layer(layer);
        tw_conv2d_desc *x = &p.layer.conv2d;
        if (!is_op(&p, "conv2d") || x->a.shape[1] % 7 != 0 || x->a.shape[1] != x->a.shape[2])
            continue;
        x->a.shape[0] = x->out.shape[0] = IMAGES;
        memset(x->a.stride, 0, sizeof x->a.stride);
        memset(x->out.stride, 0, sizeof x->out.stride);
        p.group = tw_types[p.type].name;
        problems[count++] = p;
    }
    return problems;
}

static void name_layer(bench_case *x)
{
    const bench_problem *p = &x->problem;
    const tw_conv2d_desc *conv = &p->layer.conv2d;
    const tw_tensor *a = &conv->a;
    char shape[24] = "", filter[24] = "";
    for (size_t d = 1; d < a->rank; d++)
        snprintf(shape + strlen(shape), sizeof shape - strlen(shape), d > 1 ? "x%zu" : "%zu", a->shape[d]);
    if (is_op(p, "conv2d"))
        snprintf(filter, sizeof filter, " %zux%zu/%zu %zu%s", conv->b.shape[1], conv->b.shape[2], conv->stride[0],
                 conv->out.shape[3], conv->out.zero_point == INT8_MIN ? " relu" : "");
    snprintf(x->name, sizeof x->name, "%s %s %s%s%s",
             is_op(p, "conv2d") && conv->flags & TW_DEPTHWISE ? "dw" : p->layer_op, tw_types[p->type].name, shape,
             filter, p->entry != NULL ? " fixed" : "");
}

static tw_status plan_layer(bench_case *x, uint32_t isas, tw_error *error)
{
    tw_any_desc desc;
    memcpy(&desc, &x->problem.layer, sizeof x->problem.layer);
    desc.convert.isas = isas;
    desc.convert.flags |= TW_GENERAL;
    name_layer(x);
    return init_described(&x->plan, x->problem.layer_op, &desc, error);
}

/* Each output channel's weights are like those of a matmul's layer. */
static void fill_filter(bench_case *x)
{
    bench_problem *p = &x->problem;
    const tw_conv2d_desc *desc = &p->layer.conv2d;
    p->cols = desc->out.shape[3];
    p->depth = conv2d_depth(desc);
    x->work = 2.0 * (double)elements_of(&desc->out) * (double)p->depth;
    if (p->type == TW_F32) {
        p->b = random_buffer(TW_F32, p->cols * p->depth);
        p->bias = random_buffer(TW_F32, p->cols);
        return;
    }
    p->is_per_channel = true;
    p->qa = (bench_quantisation){0.02F, desc->a.zero_point};
    p->qb = (bench_quantisation){0.01F, 0};
    p->qout = (bench_quantisation){0.03F * sqrtf((float)p->depth), desc->out.zero_point};
    const int8_t *by_channel = trained_weights(p);
    int8_t *by_tap = case_buffer(p->cols * p->depth);
    for (size_t at = 0; at < p->cols * p->depth; at++)
        by_tap[at] = by_channel[at % p->cols * p->depth + at / p->cols];
    p->b = desc->flags & TW_DEPTHWISE ? by_tap : by_channel;
    fill_channels(x);
}

static double *a_values, *b_values;

static double *values_of(const tw_tensor *tensor, const void *data)
{
    double *values = case_buffer(elements_of(tensor) * sizeof *values);
    for (size_t index = 0; index < elements_of(tensor); index++)
        values[index] = element_of((tw_type)tensor->type, data, index);
    return values;
}

static void fill_layer(bench_case *x)
{
    bench_problem *p = &x->problem;
    const size_t inputs = elements_of(&p->layer.conv2d.a);
    x->out_size = elements_of(out_of(p)) * size_of(out_of(p)->type);
    x->work = (double)inputs;
    p->out = case_buffer(x->out_size);
    p->a = random_buffer(p->type, inputs);
    p->b = is_op(p, "qadd") ? random_buffer(p->type, inputs) : NULL;
    if (is_op(p, "conv2d"))
        fill_filter(x);
    a_values = values_of(&p->layer.conv2d.a, p->a);
    b_values = p->b != NULL ? values_of(&p->layer.conv2d.b, p->b) : NULL;
    x->operands = (tw_operands){
        .a = p->a, .b = p->b, .bias = p->bias, .out = p->out, .multipliers = x->multipliers, .shifts = x->shifts};
    if (tw_packed_size(&x->plan) != 0)
        pack_case(x);
}

static expectation convolved(const bench_problem *p, size_t index)
{
    const tw_conv2d_desc *desc = &p->layer.conv2d;
    const size_t j = index % p->cols;
    double sum = element_of(p->type == TW_F32 ? TW_F32 : TW_S32, p->bias, j), size = magnitude(sum);
    for (size_t at = 0; at < p->depth; at++) {
        const double term =
            (conv2d_input(desc, a_values, index, at) - desc->a.zero_point) * conv2d_weight(desc, b_values, index, at);
        sum += term;
        size += magnitude(term);
    }
    if (p->type == TW_F32)
        return (expectation){sum, (double)(p->depth + 3) * size * 0x1p-24};
    const double scaled = sum * p->qa.scale * p->b_scales[j] / p->qout.scale + p->qout.zero_point;
    return (expectation){fmin(fmax(scaled, INT8_MIN), INT8_MAX), 0.51};
}

/* Peers round in their own ways, and may be one off. */
static expectation expected_at(const bench_problem *p, size_t index)
{
    if (is_op(p, "conv2d"))
        return convolved(p, index);
    return (expectation){is_op(p, "qadd")      ? qadd_formula(&p->layer.qadd, a_values[index], b_values[index])
                         : is_op(p, "convert") ? convert_formula(&p->layer.convert, a_values[index])
                                               : reduction_formula(p->layer_op, &p->layer, a_values, index).value,
                         1};
}

static bool layer_is_right(const bench_problem *p)
{
    const size_t count = elements_of(out_of(p));
    for (size_t checked = 0; checked < tw_min(count, CHECKED_OUTPUTS); checked++) {
        const size_t index = count <= CHECKED_OUTPUTS || checked == 0 ? count - 1 - checked : random_below(count);
        if (!is_as_expected(element_of((tw_type)out_of(p)->type, p->out, index), expected_at(p, index)))
            return false;
    }
    return true;
}

static bench_ceiling layer_ceiling(const bench_case *x, uint32_t isa)
{
    return is_op(&x->problem, "conv2d") ? arithmetic_ceiling(&x->problem, isa) : (bench_ceiling){0};
}

/* The work of a layer that multiplies nothing is the elements of its input. */
const bench_op_driver layer_driver = {"Gop/s", NULL, plan_layer, fill_layer, layer_is_right, layer_ceiling};
