-- A convolution that is not a plain matmul: it has several taps or groups, a stride, or padding.
local operands = require("templates.backends.opencl.operands")

local PIXELS = require("templates.thresholds").CL_WINDOW_PIXELS

local KERNEL = [[
enum { PIXELS = ${pixels}, SIZE = sizeof(element) };

TW_VERB factor one_at(const side *x, long at)
{
    return to_factor(x, *(const global element *)(x->data + at));
}

TW_VERB factor4 to_factors(const side *x, element4 four)
{
    return (factor4)(to_factor(x, four.s0), to_factor(x, four.s1), to_factor(x, four.s2), to_factor(x, four.s3));
}

/* Four factors that lie `step` bytes apart, of which only `count` exist. */
TW_VERB factor4 four_at(const side *x, long at, long step, int count)
{
    const global char *from = x->data + at;
    element4 four;
    if (count == 4 && step == sizeof(element) && tw_is_aligned(from, sizeof four))
        four = *(const global element4 *)from;
    else
        four = (element4)(*(const global element *)from, *(const global element *)(from + min(1, count - 1) * step),
                          *(const global element *)(from + min(2, count - 1) * step),
                          *(const global element *)(from + (count - 1) * step));
    return to_factors(x, four);
}

TW_VERB void add_products(acc_type *accs, factor4 x, factor4 y)
{
    accs[0] = accumulate(accs[0], x.s0, y.s0);
    accs[PIXELS] = accumulate(accs[PIXELS], x.s1, y.s1);
    accs[2 * PIXELS] = accumulate(accs[2 * PIXELS], x.s2, y.s2);
    accs[3 * PIXELS] = accumulate(accs[3 * PIXELS], x.s3, y.s3);
}

/* A work-item sums the windows of PIXELS neighbours for four channels of out, and leaves out the padding. The four are
 * of one group; or, if each group has one channel of out, of four groups. */
${opening}
    ulong matrix = get_global_id(0);
    if (matrix >= matmul.items)
        return;
    const tw_convolution *windows = &matmul.convolution;
    const tw_axis y = windows->y, x = windows->x;
    const bool is_lanewise = (ulong)windows->groups == matmul.shape.cols;
    const long span = matmul.group_cols, within = 4 * tw_take(&matrix, tw_divide_up(span, 4));
    const long group = is_lanewise ? within : tw_take(&matrix, windows->groups);
    const long j = is_lanewise ? within : group * span + within;
    const int count = min(span - within, 4L), channels = matmul.k != 0 ? windows->channels : 0;
    const long i = PIXELS * tw_take(&matrix, tw_divide_up(matmul.shape.rows, PIXELS));
    const int present = min((long)matmul.shape.rows - i, (long)PIXELS);

    /* Where each window starts: its row and column, which may be in the padding, and its byte. */
    ulong image = matrix * matmul.shape.rows + i;
    long column = tw_take(&image, x.outputs), line = tw_take(&image, y.outputs);
    long tops[PIXELS], lefts[PIXELS], corners[PIXELS];
#pragma unroll
    for (int p = 0; p < PIXELS; p++) {
        tops[p] = p < present ? line * y.stride - y.before : y.size;
        lefts[p] = column * x.stride - x.before;
        corners[p] = image * windows->image_step + group * channels + tops[p] * y.in_step + lefts[p] * x.in_step;
        corners[p] *= SIZE;
        column = column + 1 < x.outputs ? column + 1 : 0;
        line = column != 0 ? line : line + 1 < y.outputs ? line + 1 : 0;
        image += (column | line) == 0;
    }

    const tw_share only_filter = {0};
    side pixels = {a + matmul.a.offset, 0, SIZE, 1, matmul.a_flip, matmul.a_zero}, filter;
    see_b(&filter, &matmul, b, &only_filter);
    acc_type accs[4 * PIXELS] = {0};
    const long step = (long)channels * SIZE; /* from group to group */
    const bool has_words = is_lanewise && count == 4 && tw_has_words(pixels.data + group * SIZE,
        (windows->image_step | y.in_step | x.in_step) * SIZE, step, SIZE, sizeof(element4));
    long weight = j * filter.line_stride;
    for (long r = 0; channels != 0 && r < y.taps; r++) {
        for (long tap = 0; tap < x.taps; tap++) {
            bool is_inside[PIXELS];
#pragma unroll
            for (int p = 0; p < PIXELS; p++)
                is_inside[p] = (ulong)(tops[p] + r * y.dilation) < y.size &&
                               (ulong)(lefts[p] + tap * x.dilation) < x.size;
            long at = (r * y.dilation * y.in_step + tap * x.dilation * x.in_step) * SIZE;
#pragma unroll 1
            for (int channel = 0; channel < channels; channel++, at += SIZE, weight += filter.k_stride) {
                element4 words[PIXELS]; /* loaded together, before anything waits for one */
#pragma unroll
                for (int p = 0; p < PIXELS; p++)
                    words[p] = has_words && is_inside[p] ? *(const global element4 *)(pixels.data + corners[p] + at)
                                                         : (element4)0;
                const factor4 weights = four_at(&filter, weight, filter.line_stride, count);
                if (has_words) {
#pragma unroll
                    for (int p = 0; p < PIXELS; p++)
                        if (is_inside[p])
                            add_products(accs + p, to_factors(&pixels, words[p]), weights);
                } else if (is_lanewise) {
#pragma unroll
                    for (int p = 0; p < PIXELS; p++)
                        if (is_inside[p])
                            add_products(accs + p, four_at(&pixels, corners[p] + at, step, count), weights);
                } else {
#pragma unroll
                    for (int p = 0; p < PIXELS; p++)
                        if (is_inside[p])
                            add_products(accs + p, (factor4)one_at(&pixels, corners[p] + at), weights);
                }
            }
        }
    }
    tw_share share;
    tw_find_share(&share, &matmul, matrix);
#pragma unroll
    for (int at = 0; at < 4 * PIXELS; at += ${run})
        if (at / PIXELS < count && at % PIXELS < present)
            TW_FINISH(accs[at], &share, i + at % PIXELS, j + at / PIXELS);
}
]]

---@param device Device
---@param type string
---@param frame Frame
---@return DeviceKernel
return function(device, type, frame)
  return operands.add(device, type, frame, { role = "conv2d", block = { rows = PIXELS, cols = 4 } }, function(k)
    operands.define(k, type, frame)
    k:text(KERNEL, { opening = frame.opening, pixels = PIXELS, run = frame.run or 1 })
  end)
end
