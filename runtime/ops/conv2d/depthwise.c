/* A depthwise convolution has no sum over channels, so each lane of a vector is a channel, and the dot instruction
 * sums the taps of a window. Each row of a is packed once, with its padding, into a slot of a ring:
 *
 *     slot[position][channel][d] = padded row[position * step + d * dilation][channel], for d below tap_depth
 *
 * One more slot holds only padding, for the rows above and below the image. A k-step of the microkernel then takes one
 * group of taps, for a few pixels of a line of out. The rest is matmul's: the macro-kernel, the panels of weights and
 * the epilogue. */
#include "depthwise.h"
#include "ops/matmul/windows.h"

/* Some channels and some columns of out, which go down the image together. */
typedef struct tw_strip {
    size_t channel, channels, column, column_count;
    size_t pixels;         /* of a padded row, that its windows cover */
    size_t step;           /* pixels between the positions in a slot */
    size_t before, inside; /* how many of those pixels are padding on the left, and how many are then within a */
} tw_strip;

/* With a stride, no window may start at the positions in between. Skipping them takes a vector of channels. */
static size_t step_of(const tw_matmul_state *x, size_t channels)
{
    const tw_axis *across = &x->plan->convolution.x;
    size_t step = x->kernel->tap_depth;
    if (step == 1 || across->dilation != 1 || channels < x->kernel->interleave->kernel.cols)
        return 1;
    while (((size_t)across->stride & (step - 1)) != 0)
        step /= 2;
    return step;
}

/* With a depth multiplier, each channel of a is copied to all the channels of out that read it. */
static tw_view repeat_channels(const tw_matmul_state *x, const tw_strip *strip, tw_view row, size_t pixels)
{
    const size_t groups = (size_t)x->plan->convolution.groups, n = x->plan->gemm.n;
    if (n == groups)
        return tw_view_at(row, 0, strip->channel);
    const tw_view repeated = tw_staged(x, x->plan->ring.repeated_at, strip->channels, x->element);
    for (size_t c = 0; c < strip->channels; c++)
        tw_copy(&(tw_copiers){.element = (size_t)x->element}, tw_view_at(repeated, 0, c),
                tw_view_at(row, 0, (strip->channel + c) / (n / groups)), pixels, 1);
    return repeated;
}

/* Where a row of a is converted to. Its padding stays there from one row to the next. */
static char *padded_row(const tw_matmul_state *x, size_t slot)
{
    const tw_ring *ring = &x->plan->ring;
    return x->workspace + (x->kernel->tap_depth > 1 ? ring->row_at : ring->slots_at + slot * ring->slot_bytes);
}

/* A slot holds bytes, or floats whose zero is all 0 bits. */
static void pad(const tw_matmul_state *x, char *to, size_t bytes)
{
    memset(to, x->plan->bytes.a_zero & 0xff, bytes);
}

static void pad_rows(const tw_matmul_state *x, tw_strip *strip)
{
    const tw_axis *across = &x->plan->convolution.x;
    const size_t left = strip->column * (size_t)across->stride, pixel_bytes = strip->channels * x->kernel->a_size;
    const size_t start = (size_t)across->before, end = start + (size_t)across->size;
    strip->before = tw_min(start - tw_min(left, start), strip->pixels);
    strip->inside = tw_min(end - tw_min(left, end), strip->pixels) - strip->before;
    const size_t after = strip->before + strip->inside;
    for (size_t slot = 0; slot < (x->kernel->tap_depth > 1 ? 1 : x->plan->ring.slots); slot++) {
        pad(x, padded_row(x, slot), strip->before * pixel_bytes);
        pad(x, padded_row(x, slot) + after * pixel_bytes, (strip->pixels - after) * pixel_bytes);
    }
}

static void convert_row(const tw_matmul_state *x, const tw_strip *strip, int64_t image, int64_t y, char *to)
{
    const tw_convolution *c = &x->plan->convolution;
    const int64_t first = (int64_t)strip->column * c->x.stride + (int64_t)strip->before - c->x.before;
    const char *start = x->a.data + (image * c->image_step + y * c->y.in_step + first * c->x.in_step) * x->element;
    const tw_view row =
        repeat_channels(x, strip, tw_view_of(start, (ptrdiff_t)c->x.in_step * x->element, x->element), strip->inside);
    const bool joins = row.row == tw_offset(strip->channels, x->element);
    tw_convert_runs(x, to + strip->before * strip->channels * x->kernel->a_size, strip->channels, row.data,
                    tw_elements(row.row, x->element), joins ? 1 : strip->inside,
                    strip->channels * (joins ? strip->inside : 1));
}

static void interleave_taps(const tw_matmul_state *x, const tw_strip *strip, const char *row, char *slot)
{
    const tw_layout_kernel *interleave = x->kernel->interleave;
    const size_t depth = x->kernel->tap_depth, dilation = (size_t)x->plan->convolution.x.dilation;
    const size_t pixel_bytes = strip->channels * x->kernel->a_size, starts = strip->pixels - (depth - 1) * dilation;
    if (strip->step == 1) {
        interleave->run(row, (ptrdiff_t)(dilation * pixel_bytes), slot, 0, depth,
                        tw_max(starts * strip->channels, interleave->kernel.cols));
        return;
    }
    /* The groups that one call makes do not overlap. */
    for (size_t first = 0; first < tw_min(depth, starts); first += strip->step, slot += depth * pixel_bytes)
        interleave->run(row + first * pixel_bytes, (ptrdiff_t)pixel_bytes, slot,
                        (ptrdiff_t)(depth / strip->step * depth * pixel_bytes), tw_round_up(starts - first, depth),
                        strip->channels);
}

/* Brings the rows of a line's windows into the ring, and tells the microkernels where each group of taps is. */
static void pack_line_of_windows(const tw_matmul_state *x, const tw_strip *strip, int64_t image, int64_t line)
{
    const tw_convolution *c = &x->plan->convolution;
    const tw_ring *ring = &x->plan->ring;
    const size_t depth = x->kernel->tap_depth;
    int64_t *held = (int64_t *)(void *)(x->workspace + ring->held_at);
    ptrdiff_t *const taps = (ptrdiff_t *)(void *)(x->workspace + ring->taps_at);
    size_t p = 0, slot = (size_t)(line * c->y.stride) % ring->slots;
    for (int64_t tap = 0, y = line * c->y.stride - c->y.before; tap < c->y.taps; tap++, y += c->y.dilation) {
        const bool is_padding = y < 0 || y >= c->y.size || strip->inside == 0;
        if (!is_padding && held[slot] != y) {
            convert_row(x, strip, image, y, padded_row(x, slot));
            if (depth > 1)
                interleave_taps(x, strip, padded_row(x, slot), x->workspace + ring->slots_at + slot * ring->slot_bytes);
            held[slot] = y;
        }
        ptrdiff_t at =
            tw_elements((ptrdiff_t)((is_padding ? ring->slots : slot) * ring->slot_bytes), x->kernel->a_size);
        for (size_t first = 0; first < (size_t)c->x.taps; first += depth, at += x->block.a_step)
            taps[p++] = at;
        slot += (size_t)c->y.dilation;
        slot -= slot >= ring->slots ? ring->slots : 0;
    }
    if ((p * depth & (x->kernel->depth - 1U)) != 0)
        taps[p++] = taps[0]; /* whose weight is 0 */
    for (const size_t per_pass = p; p * depth < x->depth; p++)
        taps[p] = taps[p - per_pass];
}

static void convolve_strip(tw_matmul_state *x, tw_strip *strip, size_t first_line, size_t end_line)
{
    const tw_matmul_plan *plan = x->plan;
    const tw_convolution *c = &plan->convolution;
    const size_t depth = x->kernel->tap_depth, width = (size_t)c->x.outputs, height = (size_t)c->y.outputs;
    strip->pixels = tw_covered_pixels(&c->x, strip->column_count, depth);
    strip->step = step_of(x, strip->channels);
    pad_rows(x, strip);
    const size_t position = strip->channels * depth;
    x->block.a_row = strip->column_count > 1 ? (ptrdiff_t)((size_t)c->x.stride / strip->step * position) : 0;
    x->block.a_step = (ptrdiff_t)(depth * (size_t)c->x.dilation / strip->step * position);

    size_t image = first_line / height, y = first_line % height, row = first_line * width % plan->gemm.m;
    for (size_t line = first_line; line < end_line; line++) {
        if (line == first_line || y == 0)
            memset(x->workspace + plan->ring.held_at, -1, plan->ring.slots * sizeof(int64_t));
        if (line == first_line || row == 0)
            tw_select_matrices(x, line * width / plan->gemm.m);
        pack_line_of_windows(x, strip, (int64_t)image, (int64_t)y);
        tw_finish_area(x, (tw_area){row + strip->column, strip->column_count, strip->channel, strip->channels});
        row = row + width < plan->gemm.m ? row + width : 0;
        y = y + 1 < height ? y + 1 : 0;
        image += y == 0;
    }
}

/* Packs the weights and the bias of some channels, as tw_pack_weights would have. */
static void pack_some_weights(tw_matmul_state *x, tw_area channels)
{
    const tw_matmul_plan *plan = x->plan;
    tw_weights_layout layout = tw_depthwise_weights(plan);
    char *const packed = x->workspace + plan->blocking.b_at;
    layout.packer = x->kernel->packer;
    layout.n = channels.cols;
    layout.bias_bytes = plan->blocking.nc * layout.bias_size;
    tw_pack_weight_matrix(&layout, tw_view_at(x->b, 0, channels.j).data,
                          plan->gemm.has_bias ? tw_view_at(x->bias, 0, channels.j).data : NULL, packed);
    x->bias = tw_view_of(packed, 0, 0);
    x->block.b = packed + layout.bias_bytes;
    x->block.b_step = (ptrdiff_t)layout.packer.nr * layout.packer.depth;
    x->block.b_panel = tw_offset(x->block.k, x->block.b_step);
}

static void convolve_lines(const tw_job *job, size_t matrix, tw_area area)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    const size_t width = (size_t)plan->convolution.x.outputs;
    tw_matmul_state x;
    tw_start_matmul(&x, job);
    tw_select_matrices(&x, matrix);
    x.p = 0;
    x.depth = plan->blocking.kc;
    x.block.k = x.depth / x.kernel->depth;
    x.block.a = x.workspace + plan->ring.slots_at;
    x.block.taps = (const ptrdiff_t *)(void *)(x.workspace + plan->ring.taps_at);
    x.block.acc = x.workspace + plan->blocking.acc_at;
    x.block.loads_partial = x.block.stores_partial = false;
    x.block.epilogue.row_factor = 0;
    pad(&x, x.workspace + plan->ring.slots_at + plan->ring.slots * plan->ring.slot_bytes, plan->ring.slot_bytes);
    for (tw_strip strip = {.channel = area.j}; strip.channel < area.j + area.cols; strip.channel += strip.channels) {
        strip.channels = tw_min(plan->blocking.nc, area.j + area.cols - strip.channel);
        const tw_area channels = {.j = strip.channel, .cols = strip.channels};
        (plan->gemm.is_packed ? tw_pack_block_of_b : pack_some_weights)(&x, channels);
        tw_select_channels(&x, channels);
        for (strip.column = 0; strip.column < width; strip.column += strip.column_count) {
            strip.column_count = tw_min(plan->blocking.ma, width - strip.column);
            convolve_strip(&x, &strip, area.i, area.i + area.rows);
        }
    }
}

TW_PRIVATE void tw_run_depthwise(const tw_job *job)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)job->plan;
    const size_t out_lines = tw_batch_count(plan->gemm.batch) * plan->gemm.m / (size_t)plan->convolution.x.outputs;
    tw_visit_slice(job, &(tw_grid){1, out_lines, plan->gemm.n, 1, plan->blocking.nc}, convolve_lines);
}
