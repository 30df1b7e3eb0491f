/* Validates a conv2d descriptor, and states it as a matmul: a row for each pixel of out, and a column for each channel.
 */
#include "axes.h"
#include "ops/conv2d/depthwise.h"

/* The dimension of b that has out's channels. */
static size_t outputs_of_filter(const tw_conv2d_desc *desc)
{
    return desc->flags & TW_DEPTHWISE ? TW_CHANNELS : TW_IMAGES;
}

static tw_status read_conv_tensors(const tw_report *report, const tw_conv2d_desc *desc, tw_matmul_layouts *x)
{
    TW_TRY(tw_read_images(report, "a", &desc->a, &x->a));
    TW_TRY(tw_read_tensor(report, "b", &desc->b, &x->b));
    TW_TRY(tw_read_images(report, "out", &desc->out, &x->out));
    TW_TRY(tw_read_optional_tensor(report, "c", &desc->c, &x->c));
    if (x->b.rank != 4)
        return TW_FAIL(report, TW_INVALID, "b.rank (%u) differs from that of a filter (4)", (unsigned)x->b.rank);
    TW_TRY(tw_check_same_size(report, &x->out, TW_CHANNELS, &x->b, outputs_of_filter(desc), "the output channels"));
    if (x->c.type != TW_NONE) {
        TW_TRY(tw_check_same_shape(report, &x->c, &x->out, TW_MAX_RANK));
        TW_TRY(tw_check_dense_rows(report, &x->c));
    }
    return tw_read_bias(report, &desc->bias, x, "the output channels");
}

static tw_status read_groups(const tw_report *report, const tw_conv2d_desc *desc, const tw_matmul_layouts *x,
                             tw_convolution *convolution)
{
    const bool is_depthwise = (desc->flags & TW_DEPTHWISE) != 0;
    const size_t inputs = x->a.shape[TW_CHANNELS], outputs = x->out.shape[TW_CHANNELS];
    const size_t groups = desc->groups != 0 ? desc->groups : is_depthwise ? tw_max(inputs, 1) : 1;
    if (is_depthwise && x->b.shape[TW_IMAGES] != 1)
        return TW_FAIL(report, TW_INVALID, "b.shape[0] (%zu) must be 1 with TW_DEPTHWISE", x->b.shape[TW_IMAGES]);
    if (is_depthwise && groups != inputs)
        return TW_FAIL(report, TW_INVALID, "groups (%zu) differs from a's channels (%zu), with TW_DEPTHWISE", groups,
                       inputs);
    if (groups > tw_max(tw_max(inputs, outputs), 1) || inputs % groups != 0 || outputs % groups != 0)
        return TW_FAIL(report, TW_INVALID, "groups (%zu) does not divide both a's channels (%zu) and out's (%zu)",
                       groups, inputs, outputs);
    if (!is_depthwise && x->b.shape[TW_CHANNELS] != inputs / groups)
        return TW_FAIL(report, TW_INVALID, "b.shape[3] (%zu) differs from the channels in each of a's %zu groups (%zu)",
                       x->b.shape[TW_CHANNELS], groups, inputs / groups);
    if (inputs > TW_LONGEST_AXIS)
        return TW_FAIL(report, TW_INVALID, "a.shape[3] (%zu) is outside 0 to %d", inputs, TW_LONGEST_AXIS);
    convolution->groups = (int64_t)groups;
    convolution->channels = (int64_t)(inputs / groups);
    return TW_OK;
}

/* B's rows are the taps and the channels of a group, which must follow each other evenly. */
static tw_status read_filter(const tw_report *report, const tw_conv2d_desc *desc, const tw_layout *b,
                             tw_matmul_problem *problem)
{
    ptrdiff_t step = 0;
    problem->k = 1;
    for (size_t d = desc->flags & TW_DEPTHWISE ? TW_WIDTH : TW_CHANNELS; d > TW_IMAGES; d--) {
        const ptrdiff_t later = problem->k == 0 ? 1 : (ptrdiff_t)tw_min(problem->k, PTRDIFF_MAX);
        step = step != 0 ? step : b->stride[d];
        if (b->span != 0 && b->shape[d] > 1 && (b->stride[d] % later != 0 || b->stride[d] / later != step))
            return TW_FAIL(
                report, TW_UNSUPPORTED,
                "b.stride[%zu] (%td) is not the size of the later dimensions (%zu) times their stride (%td); "
                "transpose the filter to outputs x height x width x channels",
                d - TW_IMAGES, b->stride[d], problem->k, step);
        problem->k = tw_size_product(problem->k, b->shape[d]);
    }
    problem->b = (tw_matmul_strides){.row = step * b->element, .col = b->stride[outputs_of_filter(desc)] * b->element};
    return TW_OK;
}

static bool is_pointwise(const tw_axis *axis)
{
    return axis->taps == 1 && axis->stride == 1 && axis->outputs == axis->size;
}

/* Windows of one tap, one on each pixel, are the rows of a plain matrix. */
static void read_pixels(tw_matmul_plan *plan, const tw_matmul_layouts *x)
{
    tw_convolution *c = &plan->convolution;
    tw_matmul_problem *problem = &plan->problem;
    const size_t *shape = x->out.shape;
    problem->m = shape[TW_WIDTH];
    problem->n = shape[TW_CHANNELS];
    memcpy(problem->batch, shape, sizeof problem->batch);
    problem->out = tw_strides_of(&x->out, false);
    problem->a = tw_strides_of(&x->a, false);
    problem->has_windows = c->groups != 1 || !is_pointwise(&c->y) || !is_pointwise(&c->x);
    if (!problem->has_windows || x->out.span == 0)
        return;
    problem->a = (tw_matmul_strides){.row = 1};
    problem->a.batch[TW_HEIGHT] = (ptrdiff_t)shape[TW_WIDTH];
    problem->a.batch[TW_IMAGES] = (ptrdiff_t)(shape[TW_HEIGHT] * shape[TW_WIDTH]);
    c->image_step = x->a.stride[TW_IMAGES];
    const size_t elements = tw_batch_count(x->a.shape) * x->a.shape[TW_WIDTH] * x->a.shape[TW_CHANNELS];
    c->dense_elements = x->a.below == 0 && x->a.span == elements * x->a.element ? (int64_t)elements : 0;
}

static tw_matmul_desc as_matmul(const tw_conv2d_desc *x)
{
    return (tw_matmul_desc){sizeof(tw_matmul_desc),
                            x->kernel,
                            x->isas,
                            x->flags,
                            x->a,
                            x->b,
                            x->c,
                            x->bias,
                            x->out,
                            x->alpha,
                            x->beta,
                            x->min,
                            x->max,
                            x->rounding,
                            x->multiplier,
                            x->shift,
                            x->multipliers,
                            x->shifts,
                            x->scales,
                            {0}};
}

static void run_conv2d(const tw_job *job)
{
    (tw_is_depthwise((const tw_matmul_plan *)job->plan) ? tw_run_depthwise : tw_run_matmul)(job);
}

tw_status tw_conv2d_init(tw_plan *storage, const tw_conv2d_desc *given, tw_error *error)
{
    static const tw_op op = {
        "conv2d",        TW_OP_CONV2D, tw_conv2d_kernels, TW_MATMUL_PLAN,   sizeof(tw_matmul_problem),
        tw_check_matmul, run_conv2d,   tw_pack_matmul,    tw_unwrap_weights};
    enum { FLAGS = TW_DEPTHWISE | TW_SAME | TW_PACKED_B | TW_ALPHA | TW_BETA | TW_MIN | TW_MAX | TW_FLUSH };
    const tw_report report = {op.name, error};
    tw_matmul_plan *plan = (tw_matmul_plan *)storage;
    tw_conv2d_desc desc;
    tw_matmul_layouts x;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_conv2d_desc, dilation, FLAGS), given, &desc));
    TW_TRY(read_conv_tensors(&report, &desc, &x));
    TW_TRY(read_groups(&report, &desc, &x, &plan->convolution));
    const tw_window_request request = {TW_WINDOW_FIELDS(&desc), x.b.shape + TW_HEIGHT, "b.shape", 1};
    TW_TRY(tw_read_axes(&report, &request, &x.a, &x.out, &plan->convolution.y, &plan->convolution.x));
    TW_TRY(read_filter(&report, &desc, &x.b, &plan->problem));
    read_pixels(plan, &x);

    const tw_matmul_desc product = as_matmul(&desc);
    const bool multiplies = x.out.span != 0 && !(desc.flags & TW_ALPHA && desc.alpha == 0);
    TW_TRY(tw_begin_matmul(&report, plan, &product, &x, multiplies && tw_suits_depthwise(&plan->convolution)));
    return tw_finish_matmul(&report, plan, &product, &x);
}
