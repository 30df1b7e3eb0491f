/* llvmpipe cuts long loops short. The longest sums that it is given must be right there, in the shapes that take the
 * most iterations for each term, and longer ones must be refused. Any other device plays llvmpipe. */
#include "long_sums.h"

#include "../../tools/support/element.h"
#include "../api/unit.h"
#include "spy.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST = 9000, SIDE = 9, ELEMENTS = SIDE * LONGEST };

static const tw_type types[] = {TW_F32, TW_S8};

static test_device device;

static void open_llvmpipe(void)
{
    static const char name[] = "llvmpipe (LLVM 15.0.6, 256 bits)";
    static const cl_uint compute_units = 1; /* so that K is split as little as can be */
    reset_spy();
    device = open_device(NULL);
    pretend(CL_DEVICE_NAME, name, sizeof name);
    pretend(CL_DEVICE_MAX_COMPUTE_UNITS, &compute_units, sizeof compute_units);
}

static tw_tensor scaled(tw_tensor x)
{
    return x.type == TW_S8 ? tw_with_scale(x, 0.0625F, 0) : x;
}

/* One buffer is both a and b. Its last terms outweigh the others, so that no op can do without them. */
static void assert_as_on_the_cpu(const tw_plan *plan, tw_type type, bool has_b, tw_cl_desc desc)
{
    static float in[ELEMENTS], wanted[ELEMENTS], got[ELEMENTS];
    for (size_t at = 0; at < ELEMENTS; at++) {
        const int value = at % LONGEST + 4 >= LONGEST ? 127 : at % LONGEST > LONGEST / 2;
        if (type == TW_F32)
            in[at] = (float)value;
        else
            ((int8_t *)in)[at] = (int8_t)value;
    }
    memset(wanted, 0, sizeof wanted);
    tw_cl *cl = open_runtime(&device, desc);
    const tw_cl_buffer input = {device_buffer(&device, in, sizeof in), 0};
    const tw_cl_operands operands = {
        .a = input,
        .b = has_b ? input : (tw_cl_buffer){0},
        .out = {device_buffer(&device, wanted, sizeof wanted), 0},
        .workspace = {device_buffer(&device, NULL, tw_cl_workspace_size(cl, plan) + 1), 0}};
    ASSERT_OK(tw_cl_run(cl, plan, &operands, device.queue, 0, NULL, NULL, &error));
    read_buffer(&device, operands.out.memory, got, sizeof got);
    const char *name = tw_cl_kernel_name(cl, plan);
    tw_cl_release(cl);

    ASSERT_OK(run_planned(plan, (tw_operands){.a = in, .b = has_b ? in : NULL, .out = wanted}, &error));
    for (size_t at = 0; at < ELEMENTS; at++)
        if (type == TW_F32 ? !(fabsf(got[at] - wanted[at]) <= 1e-5F * wanted[at] + 1e-30F)
                           : !same_bytes(got + at, wanted + at, sizeof *got))
            ck_abort_msg("%s: word %zu differs from the CPU's", name, at);
}

static tw_type sum_of(tw_type type)
{
    return type == TW_S8 ? TW_S32 : type;
}

static tw_plan product(tw_type type, size_t terms)
{
    const tw_matmul_desc desc = {sizeof desc, .flags = TW_TRANSPOSE_B, .a = tw_matrix(type, SIDE, terms),
                                 .b = tw_matrix(type, SIDE, terms), .out = tw_matrix(sum_of(type), SIDE, SIDE)};
    tw_plan plan;
    ASSERT_OK(tw_matmul_init(&plan, &desc, &error));
    return plan;
}

static tw_plan tall_filter(tw_type type, size_t terms)
{
    const tw_conv2d_desc desc = {sizeof desc,
                                 .a = tw_nhwc(type, 1, terms, 1, 1),
                                 .b = tw_nhwc(type, 2, terms, 1, 1),
                                 .out = tw_nhwc(sum_of(type), 1, 1, 1, 2),
                                 .stride = {1, 1},
                                 .dilation = {1, 1}};
    tw_plan plan;
    ASSERT_OK(tw_conv2d_init(&plan, &desc, &error));
    return plan;
}

static tw_plan tall_window(tw_type type, size_t terms)
{
    const tw_pool2d_desc desc = {sizeof desc,
                                 .a = tw_nhwc(type, 1, terms, 1, 1),
                                 .out = tw_nhwc(type, 1, 1, 1, 1),
                                 .window = {terms, 1},
                                 .stride = {1, 1},
                                 .dilation = {1, 1}};
    tw_plan plan;
    ASSERT_OK(tw_pool2d_init(&plan, &desc, &error));
    return plan;
}

static tw_plan mean_of_a_row(tw_type type, size_t terms)
{
    const tw_reduce_desc desc = {sizeof desc, .a = scaled(tw_matrix(type, 2, terms)),
                                 .out = scaled(tw_matrix(type, 2, 1))};
    tw_plan plan;
    ASSERT_OK(tw_reduce_init(&plan, &desc, &error));
    return plan;
}

static tw_plan softmax_of_a_row(tw_type type, size_t terms)
{
    const tw_tensor a = tw_matrix(type, 2, terms);
    const tw_softmax_desc desc = {sizeof desc, .a = scaled(a),
                                  .out = type == TW_S8 ? tw_with_scale(a, 1.0F / 256, -128) : a};
    tw_plan plan;
    ASSERT_OK(tw_softmax_init(&plan, &desc, &error));
    return plan;
}

static const struct {
    tw_plan (*plan)(tw_type type, size_t terms);
    bool has_b;
    const char *schedule;
} sums[] = {{product, true, "tiled"},       {product, true, "panels"},  {product, true, "skinny"},
            {tall_filter, true, NULL},      {tall_window, false, NULL}, {mean_of_a_row, false, NULL},
            {softmax_of_a_row, false, NULL}};

START_TEST(the_longest_sums_are_whole)
{
    for (size_t t = 0; t < COUNT(types); t++) {
        for (size_t s = 0; s < COUNT(sums); s++) {
            const tw_plan plan = sums[s].plan(types[t], LONGEST);
            assert_as_on_the_cpu(&plan, types[t], sums[s].has_b, (tw_cl_desc){.schedule = sums[s].schedule});
        }
    }
}

START_TEST(a_longer_sum_is_refused)
{
    tw_cl *cl = open_runtime(&device, (tw_cl_desc){0});
    for (size_t s = 0; s < COUNT(sums); s++) {
        const tw_plan plan = sums[s].plan(TW_F32, LONGEST + 1);
        ASSERT_REFUSED(tw_cl_prepare(cl, &plan, &error), TW_UNSUPPORTED, "an output has 9001 terms");
    }
    tw_cl_release(cl);
}

void add_long_sum_tests(Suite *suite)
{
    tcase_add_checked_fixture(ADD_TESTS(suite, "long_sums", the_longest_sums_are_whole, a_longer_sum_is_refused),
                              open_llvmpipe, NULL);
}
