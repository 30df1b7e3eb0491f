/* Blocks a depthwise convolution so that the rows of its windows stay in L1, and estimates its cost. */
#include "ops/conv2d/depthwise.h"
#include "ops/matmul/matmul.h"

enum {
    TW_RING_BYTES = 32 << 10,
    TW_RING_CHANNELS = 128, /* at once, unless there is room for whole lines of more */
    TW_LEAST_RING_PIXELS = 8,
    TW_MOST_DEPTHWISE_TAPS = 1024,
    TW_MOST_RING_PIXELS = 2048, /* for one window; with the widest block of channels, it takes half a MiB */
    TW_DEEPEST_GROUP = 4
};

TW_PRIVATE bool tw_suits_depthwise(const tw_convolution *x)
{
    return x->channels == 1 && x->groups > 1 && x->y.taps * x->x.taps <= TW_MOST_DEPTHWISE_TAPS &&
           tw_size_product(tw_window_span(&x->y), tw_covered_pixels(&x->x, 1, TW_DEEPEST_GROUP)) <= TW_MOST_RING_PIXELS;
}

static void choose_ring_blocks(const tw_matmul_plan *plan, tw_blocking *blocking)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const tw_axis *across = &plan->convolution.x;
    const size_t nr = kernel->kernel.cols, width = (size_t)across->outputs, stride = (size_t)across->stride;
    const size_t room = TW_RING_BYTES / tw_window_span(&plan->convolution.y) / kernel->tap_depth / kernel->a_size;
    const size_t for_line = tw_covered_pixels(across, width, kernel->tap_depth);
    const size_t for_few = tw_covered_pixels(across, tw_min(width, TW_LEAST_RING_PIXELS), kernel->tap_depth);
    blocking->nc = tw_even_block(plan->gemm.n, tw_max(room / for_line, tw_min(room / for_few, TW_RING_CHANNELS)), nr);
    const size_t pixels = room / tw_max(tw_min(blocking->nc, plan->gemm.n), 1);
    const size_t for_one = tw_covered_pixels(across, 1, kernel->tap_depth);
    blocking->ma = pixels >= for_line ? width : (tw_max(pixels, for_one) - for_one) / stride + 1;
    if (blocking->ma < width && blocking->ma >= kernel->kernel.rows)
        blocking->ma = tw_even_block(width, blocking->ma, kernel->kernel.rows);
}

TW_PRIVATE void tw_block_depthwise(tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const tw_weights_layout weights = tw_depthwise_weights(plan);
    tw_blocking *blocking = &plan->blocking;
    tw_plan_head *head = &plan->head;
    *blocking = (tw_blocking){.b_strategy = plan->gemm.is_packed ? TW_B_PREPACKED : TW_B_PACKED,
                              .requantises_inline = tw_may_requantise_inline(plan)};
    choose_ring_blocks(plan, blocking);
    blocking->mc = blocking->ma;
    blocking->kc = tw_packed_groups(&weights, kernel->depth) * kernel->depth;

    /* The kernels that fill and read a row go by whole vectors. */
    const size_t nc = blocking->nc, depth = kernel->tap_depth, a_size = kernel->a_size;
    const size_t row = tw_covered_pixels(&plan->convolution.x, blocking->ma, depth) * tw_min(nc, plan->gemm.n);
    const size_t slots = tw_window_span(&plan->convolution.y);
    const size_t slot_bytes =
        (tw_divide_up((row * a_size + TW_WIDEST_VECTOR) * depth, TW_CACHE_LINE) | 1) * TW_CACHE_LINE;
    const bool repeats_channels = plan->gemm.n != (size_t)plan->convolution.groups;
    head->slice_workspace = 0;
    plan->ring = (tw_ring){.slots = slots, .slot_bytes = slot_bytes};
    plan->ring.slots_at = tw_reserve(head, (slots + 1) * slot_bytes);
    plan->ring.row_at = tw_reserve(head, depth > 1 ? row * a_size + TW_WIDEST_VECTOR : 0);
    plan->ring.repeated_at = tw_reserve(head, repeats_channels ? row * plan->gemm.element : 0);
    plan->ring.held_at = tw_reserve(head, slots * sizeof(int64_t));
    plan->ring.taps_at = tw_reserve(head, blocking->kc / depth * sizeof(ptrdiff_t));
    blocking->b_at =
        tw_reserve(head, plan->gemm.is_packed ? 0 : nc * (sizeof(int32_t) + blocking->kc * plan->gemm.element));
    blocking->acc_at = tw_reserve(head, tw_stores_by_block(plan) ? blocking->ma * nc * kernel->acc_size : 0);
    blocking->channels_at = tw_reserve(head, blocking->requantises_inline ? 2 * tw_padded_channel_bytes(plan) : 0);
}

TW_PRIVATE double tw_cost_of_depthwise(const tw_core *core, const tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    const tw_convolution *c = &plan->convolution;
    const size_t width = (size_t)c->x.outputs, n = plan->gemm.n;
    const double out_lines = (double)tw_batch_count(plan->gemm.batch) * (double)plan->gemm.m / (double)width;
    const double rows = out_lines * (double)(c->y.stride < c->y.taps ? c->y.stride : c->y.taps);
    const double steps = tw_trips(plan->blocking.kc, kernel->depth);
    const double calls = tw_trips(n, plan->blocking.nc) * tw_trips(width, plan->blocking.ma);
    const float zips = (float)kernel->tap_depth - 1;
    const float packing[TW_CLASSES] = {[TW_LOADS] = 1 + zips / 2, [TW_STORES] = 1 + zips / 2, [TW_SHUFFLES] = 2 * zips};
    return out_lines * tw_cost_of_macro_kernel(core, kernel, width, n, steps, false) +
           rows * (double)tw_covered_pixels(&c->x, width, 1) * tw_trips(n, kernel->lanes) * tw_busiest(core, packing) +
           (out_lines + rows) * calls * core->pass / 2;
}
