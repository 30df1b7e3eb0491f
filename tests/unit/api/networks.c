/* What the operators of networks refuse, and what a convolution promises of its workspace and its packed weights. */
#include "unit.h"

#include <math.h>

static tw_conv2d_desc convolution(tw_type type, size_t side, size_t inputs, size_t outputs)
{
    return (tw_conv2d_desc){.size = sizeof(tw_conv2d_desc),
                            .flags = TW_SAME,
                            .a = tw_nhwc(type, 1, side, side, inputs),
                            .b = tw_nhwc(type, outputs, 3, 3, inputs),
                            .out = tw_nhwc(type == TW_F32 ? TW_F32 : TW_S32, 1, side, side, outputs),
                            .stride = {1, 1},
                            .dilation = {1, 1}};
}

static tw_conv2d_desc depthwise(tw_type type, size_t side, size_t channels)
{
    tw_conv2d_desc desc = convolution(type, side, channels, channels);
    desc.flags |= TW_DEPTHWISE;
    desc.b = tw_nhwc(type, 1, 3, 3, channels);
    return desc;
}

START_TEST(shapes_must_agree_with_the_windows)
{
    const tw_conv2d_desc sound = convolution(TW_S8, 9, 6, 4);
#define REFUSE(change, words) REFUSE_CHANGED(conv2d, change, TW_INVALID, words)
    REFUSE(d.flags = 0, "conv2d: out.shape[1] (9) differs from the height that the windows give (7)");
    REFUSE(d.stride[1] = 2, "out.shape[2] (9) differs from the width that the windows give (5)");
    REFUSE((d.flags = 0, d.dilation[0] = 5), "b.shape[1] (3) at a dilation of 5 spans more than a's padded height (9)");
    REFUSE(d.stride[0] = 0, "stride[0] (0) is outside 1 to 16777216");
    REFUSE(d.dilation[1] = 0, "dilation[1] (0) is outside 1 to 16777216");
    REFUSE(d.padding[3] = 1, "padding[3] (1) must be 0 with TW_SAME");
    REFUSE(d.groups = 3, "groups (3) does not divide both a's channels (6) and out's (4)");
    REFUSE(d.groups = 2, "b.shape[3] (6) differs from the channels in each of a's 2 groups (3)");
    REFUSE(d.out.shape[3] = 5, "out.shape[3] (5) differs from the output channels, b.shape[0] (4)");
    REFUSE(d.out.shape[0] = 2, "out.shape[0] (2) differs from the batch, a.shape[0] (1)");
    REFUSE(d.bias = tw_vector(TW_S32, 6), "bias.shape[0] (6) differs from the output channels");
    REFUSE(d.a = tw_matrix(TW_S8, 9, 6), "a.rank (2)");
    REFUSE((d = depthwise(TW_S8, 9, 6), d.b.shape[0] = 2), "b.shape[0] (2) must be 1 with TW_DEPTHWISE");
}

START_TEST(sizes_that_overflow_are_refused)
{
    const tw_conv2d_desc sound = convolution(TW_F32, 9, 6, 4);
    REFUSE(d.stride[0] = SIZE_MAX, "is outside 1 to 16777216");
    REFUSE((d.flags = 0, d.padding[0] = d.padding[1] = SIZE_MAX / 2 + 1), "padding[0]");
    REFUSE(d.dilation[0] = 1 << 24, "spans more than the limit on a height (16777216)");
    REFUSE(d.a.shape[0] = d.out.shape[0] = SIZE_MAX / 16, "larger than the limit");
}

START_TEST(layouts_that_no_kernel_reads_are_refused)
{
    const tw_conv2d_desc sound = convolution(TW_F32, 9, 6, 4);
    const ptrdiff_t nchw[] = {486, 9, 1, 81}, oihw[] = {54, 3, 1, 9};
    REFUSE_CHANGED(conv2d, memcpy(d.a.stride, nchw, sizeof nchw), TW_UNSUPPORTED, "a.stride[3] (81) must be 1");
    REFUSE_CHANGED(conv2d, memcpy(d.b.stride, oihw, sizeof oihw), TW_UNSUPPORTED, "transpose the filter");
    REFUSE_CHANGED(conv2d, d.a.type = d.b.type = d.out.type = TW_F64, TW_UNSUPPORTED, "no kernel for f64");
}

START_TEST(pools_and_the_others_name_their_faults)
{
    const tw_tensor bytes = tw_with_scale(tw_nhwc(TW_S8, 1, 4, 4, 3), 0.5F, 1);
    {
        const tw_pool2d_desc sound = {sizeof sound, NULL,         0, 0, bytes, bytes, {2, 1}, {1, 1},
                                      {1, 1},       {0, 1, 0, 0}, 0, 0};
        REFUSE_CHANGED(pool2d, (d.padding[0] = 2, d.out.shape[1] = 6), TW_INVALID,
                       "window[0] (2) lies wholly in the padding for out's row 0");
        REFUSE_CHANGED(pool2d, (d.padding[3] = 1, d.out.shape[2] = 5), TW_INVALID, "for out's column 4");
        REFUSE_CHANGED(pool2d, d.window[1] = 0, TW_INVALID, "window[1] (0) is outside 1 to");
        REFUSE_CHANGED(pool2d, d.out.scale = 1, TW_INVALID, "out.scale (1) and zero_point (1) differ from a's");
    }
    {
        const tw_qadd_desc sound = {sizeof sound, NULL, 0, 0, bytes, bytes, bytes, 0, 0};
        REFUSE_CHANGED(qadd, d.b.scale = 0, TW_INVALID, "b.scale (0)");
        REFUSE_CHANGED(qadd, (d.flags = TW_MAX, d.max = 200), TW_INVALID, "max (200)");
        REFUSE_CHANGED(qadd, d.b.shape[3] = 2, TW_INVALID, "does not broadcast");
    }
    {
        const tw_reduce_desc sound = {sizeof sound, NULL, 0, 0, bytes, bytes};
        REFUSE_CHANGED(reduce, (d.out.rank = 3, d.out.shape[3] = 0), TW_INVALID,
                       "out.rank (3) differs from a.rank (4)");
        REFUSE_CHANGED(reduce, (d.a.shape[1] = 0, d.out.shape[1] = 1), TW_INVALID, "hold 0 values");
    }
    {
        const tw_softmax_desc sound = {sizeof sound, NULL, 0, 0, bytes, tw_with_scale(bytes, 0x1p-8F, -128), 0};
        REFUSE_CHANGED(softmax, d.out = bytes, TW_INVALID, "differ from a softmax's (1/256 and -128)");
        REFUSE_CHANGED(softmax, (d.flags = TW_BETA, d.beta = NAN), TW_INVALID, "beta (nan)");
    }
    const tw_convert_desc sound = {sizeof sound, NULL, 0, 0, bytes, bytes, 0, {0}};
    REFUSE_CHANGED(convert, d.rounding = TW_ROUND_EVEN, TW_INVALID, "rounding (11)");
    REFUSE_CHANGED(convert, d.out.type = TW_S32, TW_UNSUPPORTED, "s8 -> s32");
}

/* A whole im2col matrix of the first would take 9 GB. */
START_TEST(the_workspace_does_not_grow_with_the_image)
{
    tw_conv2d_desc descs[] = {convolution(TW_F32, 1000, 256, 256), convolution(TW_S8, 4000, 3, 32),
                              convolution(TW_S8, 7, 8192, 8192),   depthwise(TW_S8, 4000, 32),
                              depthwise(TW_F32, 2, 1 << 20),       depthwise(TW_S8, 4000, 32)};
    descs[5].dilation[0] = descs[5].dilation[1] = 1000;
    FOR_EACH_ISA (isa) {
        for (tw_conv2d_desc *desc = descs; desc < descs + COUNT(descs); desc++) {
            tw_plan plan;
            desc->isas = isa;
            ASSERT_OK(tw_conv2d_init(&plan, desc, &error));
            ck_assert_uint_le(tw_workspace_size(&plan, 1), 4 << 20);
        }
    }
}

START_TEST(packed_filters_serve_other_images_but_no_other_filter)
{
    tw_conv2d_desc descs[] = {depthwise(TW_F32, 5, 8), depthwise(TW_F32, 2, 8), depthwise(TW_F32, 2, 8)};
    tw_plan plans[COUNT(descs)];
    descs[2].b = tw_nhwc(TW_F32, 1, 1, 9, 8);
    for (size_t i = 0; i < COUNT(descs); i++) {
        descs[i].flags |= TW_PACKED_B;
        ASSERT_OK(tw_conv2d_init(&plans[i], &descs[i], &error));
    }
    const guarded packed = guarded_take(tw_packed_size(&plans[0]), GUARD_AFTER);
    float *out = filled(32, 0);
    const tw_operands operands = {.a = filled(32, 3), .b = packed.data, .out = out};
    ASSERT_OK(tw_pack_weights(&plans[0], &(tw_operands){.b = filled(72, 2)}, packed.data, packed.size, &error));
    ASSERT_REFUSED(run_planned(&plans[2], operands, &error), TW_MISMATCH, "filter's width is 3, and this plan's is 9");
    assert_all(out, 32, 0);
    ASSERT_OK(run_planned(&plans[1], operands, &error));
    assert_all(out, 32, 24);
}

void add_network_tests(Suite *suite)
{
    ADD_TESTS(suite, "networks", shapes_must_agree_with_the_windows, sizes_that_overflow_are_refused,
              layouts_that_no_kernel_reads_are_refused, pools_and_the_others_name_their_faults,
              the_workspace_does_not_grow_with_the_image, packed_filters_serve_other_images_but_no_other_filter);
}
