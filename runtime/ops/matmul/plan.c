/* Turns a matmul whose shapes are sound into a plan, for matmul itself and for conv2d. */
#include "per_channel.h"

/* A caller who names a kernel accepts that it may flush subnormals. */
static bool can_multiply(const tw_kernel *kernel, const void *context)
{
    const tw_matmul_desc *desc = context;
    const tw_matmul_kernel *x = (const tw_matmul_kernel *)kernel;
    return x->a_types >> desc->a.type & 1 && (!x->flushes || desc->flags & TW_FLUSH || desc->kernel != NULL);
}

static bool can_multiply_densely(const tw_kernel *kernel, const void *desc)
{
    return can_multiply(kernel, desc) && !tw_is_depthwise_kernel(kernel);
}

static bool takes_b(const tw_kernel *kernel, const void *desc)
{
    return ((const tw_matmul_kernel *)kernel)->b_types >> ((const tw_matmul_desc *)desc)->b.type & 1;
}

/* Matrices that share one B will become one taller matrix. */
static size_t rows_for_each_b(const tw_matmul_desc *desc)
{
    size_t rows = desc->out.shape[desc->out.rank - 2];
    for (size_t back = 3; back <= desc->out.rank; back++)
        if (back > desc->b.rank || desc->b.shape[desc->b.rank - back] == 1)
            rows = tw_size_product(rows, desc->out.shape[desc->out.rank - back]);
    return rows;
}

static bool suits_matmul(const tw_kernel *kernel, const void *context)
{
    const tw_matmul_desc *desc = context;
    return takes_b(kernel, desc) && tw_repays_groups(kernel, rows_for_each_b(desc), desc->flags & TW_PACKED_B);
}

/* conv2d shares matmul's kernels, but does not dequantise. */
static bool op_offers(const tw_matmul_plan *plan, const tw_matmul_output *output)
{
    return !TW_HAS_CONV2D || plan->head.op->id != TW_OP_CONV2D ||
           tw_is_float(output->type) == tw_is_float(plan->head.kernel->type);
}

static tw_status choose_output(const tw_report *report, tw_matmul_plan *plan, const tw_matmul_layouts *x)
{
    const tw_matmul_output *outputs = tw_matmul_kernel_of(plan)->outputs;
    for (plan->output = outputs; plan->output->type != TW_NONE; plan->output++)
        if (plan->output->type == x->out.type && op_offers(plan, plan->output))
            return TW_OK;
    tw_begin_message(report, TW_UNSUPPORTED, "out.type (%s) does not go with %s inputs, which in this build give",
                     tw_types[x->out.type].name, tw_types[x->a.type].name);
    for (; outputs->type != TW_NONE; outputs++)
        if (op_offers(plan, outputs))
            tw_extend_message(report, " %s", tw_types[outputs->type].name);
    return TW_UNSUPPORTED;
}

TW_PRIVATE tw_status tw_begin_matmul(const tw_report *report, tw_matmul_plan *plan, const tw_matmul_desc *desc,
                                     const tw_matmul_layouts *x, bool takes_depthwise)
{
    const tw_need need = {takes_depthwise ? can_multiply : can_multiply_densely, suits_matmul, desc, x->a.type};
    TW_TRY(tw_choose_kernel(report, &plan->head, desc, &need));
    TW_TRY(choose_output(report, plan, x));
    return takes_b(plan->head.kernel, desc) ? TW_OK : tw_check_same_type(report, &x->b, &x->a);
}

TW_PRIVATE TW_OUTLINED tw_matmul_strides tw_strides_of(const tw_layout *layout, bool transposed)
{
    tw_matmul_strides strides;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        strides.batch[d] = layout->stride[d] * layout->element;
    strides.row = layout->stride[transposed ? TW_COL : TW_ROW] * layout->element;
    strides.col = layout->stride[transposed ? TW_ROW : TW_COL] * layout->element;
    return strides;
}

/* Whether a batch dimension just carries on where the rows end. */
static bool continues_rows(const tw_matmul_strides *x, size_t d, size_t m)
{
    return m == 1 || (x->batch[d] % (ptrdiff_t)m == 0 && x->batch[d] / (ptrdiff_t)m == x->row);
}

/* Matrices that share one B are better taken as one taller matrix: B is packed once, and fewer tiles are short. */
static void fold_batches_into_rows(tw_matmul_problem *x)
{
    tw_matmul_strides *const by_row[] = {&x->a, &x->c, &x->out, &x->row_scales, NULL};
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        bool folds = x->batch[d] != 1 && x->b.batch[d] == 0;
        for (tw_matmul_strides *const *each = by_row; *each != NULL; each++)
            folds = folds && continues_rows(*each, d, x->m);
        if (!folds)
            continue;
        for (tw_matmul_strides *const *each = by_row; *each != NULL; each++) {
            (*each)->row = x->m == 1 ? (*each)->batch[d] : (*each)->row;
            (*each)->batch[d] = 0; /* problems are compared as bytes */
        }
        x->m *= x->batch[d];
        x->batch[d] = 1;
    }
}

static void add_matmul_input(tw_matmul_plan *plan, const tw_layout *layout, uint8_t field, const tw_layout *out,
                             bool read)
{
    tw_footprint input = tw_footprint_of(layout, field, out, field == TW_FIELD(c));
    input.span = read ? input.span : 0;
    tw_add_input(&plan->head, input);
}

TW_PRIVATE bool tw_unwrap_weights(const tw_plan_head *head, tw_operands *operands)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)head;
    const void *packed = operands->b;
    if (tw_multiplies_integers(plan) && !tw_gives_channels(operands)) {
        const void *first = tw_packed_channels(plan, packed, 0);
        operands->shifts = first;
        operands->scales = first;
        operands->multipliers =
            plan->problem.epilogue.stage.has_multipliers ? (const void *)tw_packed_channels(plan, packed, 1) : NULL;
    }
    operands->b = tw_weights_data(packed);
    return (tw_weights_flags(packed) >> TW_IS_BOUNDED & 1) == 0;
}

TW_PRIVATE tw_status tw_finish_matmul(const tw_report *report, tw_matmul_plan *plan, const tw_matmul_desc *desc,
                                      const tw_matmul_layouts *x)
{
    plan->problem.has_bias = x->bias.type != TW_NONE;
    plan->problem.bias_stride = x->bias.stride[TW_COL] * x->bias.element;
    plan->problem.is_packed = (desc->flags & TW_PACKED_B) != 0;
    plan->weights.layout.k = plan->problem.k;
    TW_TRY(tw_read_arithmetic(report, desc, x, plan));

    add_matmul_input(plan, &x->a, TW_FIELD(a), &x->out, plan->problem.k != 0);
    add_matmul_input(plan, &x->c, TW_FIELD(c), &x->out, plan->problem.has_c);
    plan->problem.c = plan->problem.has_c ? tw_strides_of(&x->c, false) : plan->problem.c;
    if (x->out.span != 0)
        fold_batches_into_rows(&plan->problem);

    if (plan->problem.is_packed)
        tw_read_weights(plan, &x->b, &x->bias);
    tw_choose_matmul(plan, desc->kernel == NULL ? plan->head.op->kernels : NULL, tw_matmul_kernel_of(plan)->core);
    plan->head.reorders =
        x->out.span != 0 && !tw_multiplies_integers(plan) && plan->blocking.b_strategy == TW_B_GEMV_DOT;
    if (plan->problem.is_packed) {
        TW_TRY(tw_lay_out_weights(report, plan));
    } else {
        add_matmul_input(plan, &x->b, TW_FIELD(b), &x->out, plan->problem.k != 0);
        add_matmul_input(plan, &x->bias, TW_FIELD(bias), &x->out, true);
    }
    if (!TW_IS_SMALL && x->out.span != 0)
        tw_plan_direct_calls(plan);
    tw_seal_plan(&plan->head, &x->out);
    return TW_OK;
}
