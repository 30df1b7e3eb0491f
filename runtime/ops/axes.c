#include "axes.h"

TW_PRIVATE tw_status tw_read_images(const tw_report *report, const char *name, const tw_tensor *tensor,
                                    tw_layout *layout)
{
    TW_TRY(tw_read_tensor(report, name, tensor, layout));
    if (tensor->rank != 4)
        return TW_FAIL(report, TW_INVALID, "%s.rank (%u) differs from that of NHWC images (4)", name,
                       (unsigned)tensor->rank);
    return tw_check_dense_rows(report, layout);
}

static tw_status check_window_size(const tw_report *report, const char *name, size_t index, size_t value, size_t least)
{
    if (value >= least && value <= TW_LONGEST_AXIS)
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "%s[%zu] (%zu) is outside %zu to %d", name, index, value, least,
                   TW_LONGEST_AXIS);
}

static tw_status check_window_sizes(const tw_report *report, const tw_window_request *x, const tw_layout *a, size_t d)
{
    TW_TRY(check_window_size(report, "a.shape", 1 + d, a->shape[TW_HEIGHT + d], 1));
    TW_TRY(check_window_size(report, x->taps_name, x->first_index + d, x->taps[d], 1));
    TW_TRY(check_window_size(report, "stride", d, x->stride[d], 1));
    TW_TRY(check_window_size(report, "dilation", d, x->dilation[d], 1));
    for (size_t side = 2 * d; side < 2 * d + 2; side++) {
        TW_TRY(check_window_size(report, "padding", side, x->padding[side], 0));
        if (x->flags & TW_SAME && x->padding[side] != 0)
            return TW_FAIL(report, TW_INVALID, "padding[%zu] (%zu) must be 0 with TW_SAME", side, x->padding[side]);
    }
    return TW_OK;
}

static tw_status read_axis(const tw_report *report, const tw_window_request *x, const tw_layout *a,
                           const tw_layout *out, size_t d, tw_axis *axis)
{
    TW_TRY(check_window_sizes(report, x, a, d));
    const int64_t size = (int64_t)a->shape[TW_HEIGHT + d], stride = (int64_t)x->stride[d];
    const int64_t span = ((int64_t)x->taps[d] - 1) * (int64_t)x->dilation[d] + 1;
    const int64_t for_same = (size - 1) / stride * stride + span - size;
    const int64_t padding = !(x->flags & TW_SAME) ? (int64_t)(x->padding[2 * d] + x->padding[2 * d + 1])
                            : for_same > 0        ? for_same
                                                  : 0;
    const char *const side = d == 0 ? "height" : "width";
    if (span > size + padding || span > TW_LONGEST_AXIS)
        return TW_FAIL(report, TW_INVALID, "%s[%zu] (%zu) at a dilation of %zu spans more than %s %s (%zu)",
                       x->taps_name, x->first_index + d, x->taps[d], x->dilation[d],
                       span > TW_LONGEST_AXIS ? "the limit on a" : "a's padded", side,
                       span > TW_LONGEST_AXIS ? (size_t)TW_LONGEST_AXIS : (size_t)(size + padding));
    *axis = (tw_axis){.size = size,
                      .outputs = (size + padding - span) / stride + 1,
                      .taps = (int64_t)x->taps[d],
                      .stride = stride,
                      .dilation = x->taps[d] > 1 ? (int64_t)x->dilation[d] : 1,
                      .before = x->flags & TW_SAME ? padding / 2 : (int64_t)x->padding[2 * d],
                      .in_step = a->stride[TW_HEIGHT + d],
                      .out_step = out->stride[TW_HEIGHT + d]};
    if (out->shape[TW_HEIGHT + d] != (size_t)axis->outputs)
        return TW_FAIL(report, TW_INVALID, "out.shape[%zu] (%zu) differs from the %s that the windows give (%zu)",
                       1 + d, out->shape[TW_HEIGHT + d], side, (size_t)axis->outputs);
    return TW_OK;
}

TW_PRIVATE tw_status tw_read_axes(const tw_report *report, const tw_window_request *request, const tw_layout *a,
                                  const tw_layout *out, tw_axis *y, tw_axis *x)
{
    TW_TRY(tw_check_same_size(report, out, TW_IMAGES, a, TW_IMAGES, "the batch"));
    TW_TRY(read_axis(report, request, a, out, 0, y));
    return read_axis(report, request, a, out, 1, x);
}
