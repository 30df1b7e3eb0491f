/* Validates a matmul descriptor and turns it into a plan. */
#include "ops/matmul/per_channel.h"
#include "output_stage.h"

static tw_status read_matmul_shapes(const tw_report *report, const tw_matmul_desc *desc, tw_matmul_layouts *x)
{
    TW_TRY(tw_read_matrix(report, "a", &desc->a, &x->a));
    TW_TRY(tw_read_matrix(report, "b", &desc->b, &x->b));
    TW_TRY(tw_read_matrix(report, "out", &desc->out, &x->out));
    TW_TRY(tw_read_optional_tensor(report, "c", &desc->c, &x->c));
    TW_TRY(tw_read_optional_tensor(report, "bias", &desc->bias, &x->bias));

    const size_t a_flip = (desc->flags & TW_TRANSPOSE_A) != 0, b_flip = (desc->flags & TW_TRANSPOSE_B) != 0;
    TW_TRY(tw_check_same_size(report, &x->b, TW_ROW + b_flip, &x->a, TW_COL - a_flip, "K"));
    TW_TRY(tw_check_same_size(report, &x->out, TW_ROW, &x->a, TW_ROW + a_flip, "M"));
    TW_TRY(tw_check_same_size(report, &x->out, TW_COL, &x->b, TW_COL - b_flip, "N"));
    TW_TRY(tw_check_broadcast_result(report, &x->a, &x->b, &x->out, TW_BATCH_RANK));
    TW_TRY(tw_check_broadcasts(report, &x->c, &x->out, TW_MAX_RANK));
    if (x->bias.type == TW_NONE)
        return TW_OK;
    if (x->bias.rank != 1)
        return TW_FAIL(report, TW_INVALID, "bias.rank (%u) differs from that of a vector (1)", (unsigned)x->bias.rank);
    return tw_check_same_size(report, &x->bias, TW_COL, &x->out, TW_COL, "N");
}

/* A caller who names a kernel accepts that it may flush subnormals. */
static bool can_multiply(const tw_kernel *kernel, const void *context)
{
    const tw_matmul_desc *desc = context;
    const tw_matmul_kernel *x = (const tw_matmul_kernel *)kernel;
    return x->a_types >> desc->a.type & 1 && (!x->flushes || desc->flags & TW_FLUSH || desc->kernel != NULL);
}

static bool takes_b(const tw_kernel *kernel, const void *desc)
{
    return ((const tw_matmul_kernel *)kernel)->b_types >> ((const tw_matmul_desc *)desc)->b.type & 1;
}

static tw_status choose_output(const tw_report *report, tw_matmul_plan *plan, const tw_matmul_layouts *x)
{
    const tw_matmul_output *outputs = tw_matmul_kernel_of(plan)->outputs;
    for (plan->output = outputs; plan->output->type != TW_NONE; plan->output++)
        if (plan->output->type == x->out.type)
            return TW_OK;
    tw_begin_message(report, TW_UNSUPPORTED, "out.type (%s) does not go with %s inputs, which give",
                     tw_types[x->out.type].name, tw_types[x->a.type].name);
    for (; outputs->type != TW_NONE; outputs++)
        tw_extend_message(report, " %s", tw_types[outputs->type].name);
    return TW_UNSUPPORTED;
}

static tw_matmul_strides strides_of(const tw_layout *layout, bool transposed)
{
    tw_matmul_strides strides;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        strides.batch[d] = layout->stride[d] * layout->element;
    strides.row = layout->stride[transposed ? TW_COL : TW_ROW] * layout->element;
    strides.col = layout->stride[transposed ? TW_ROW : TW_COL] * layout->element;
    return strides;
}

static void read_geometry(tw_matmul_problem *problem, uint32_t flags, const tw_matmul_layouts *x)
{
    problem->m = x->out.shape[TW_ROW];
    problem->n = x->out.shape[TW_COL];
    problem->k = x->a.shape[flags & TW_TRANSPOSE_A ? TW_ROW : TW_COL];
    memcpy(problem->batch, x->out.shape, sizeof problem->batch);
    problem->a = strides_of(&x->a, (flags & TW_TRANSPOSE_A) != 0);
    problem->b = strides_of(&x->b, (flags & TW_TRANSPOSE_B) != 0);
    problem->out = strides_of(&x->out, false);
    problem->has_bias = x->bias.type != TW_NONE;
    problem->bias_stride = x->bias.stride[TW_COL] * x->bias.element;
    problem->is_packed = (flags & TW_PACKED_B) != 0;
}

/* Whether a batch dimension just carries on where the rows end. */
static bool continues_rows(const tw_matmul_strides *x, size_t d, size_t m)
{
    return m == 1 || (x->batch[d] % (ptrdiff_t)m == 0 && x->batch[d] / (ptrdiff_t)m == x->row);
}

/* Matrices that share one B are better taken as one taller matrix: B is packed once, and fewer tiles are short. */
static void fold_batches_into_rows(tw_matmul_problem *x)
{
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        if (x->batch[d] == 1 || x->b.batch[d] != 0 || !continues_rows(&x->a, d, x->m) ||
            !continues_rows(&x->c, d, x->m) || !continues_rows(&x->out, d, x->m))
            continue;
        if (x->m == 1) {
            x->a.row = x->a.batch[d];
            x->c.row = x->c.batch[d];
            x->out.row = x->out.batch[d];
        }
        x->m *= x->batch[d];
        x->batch[d] = 1;
        x->a.batch[d] = x->c.batch[d] = x->out.batch[d] = 0; /* problems are compared as bytes */
    }
}

static void add_matmul_input(tw_matmul_plan *plan, const tw_layout *layout, uint8_t field, const tw_layout *out,
                             bool read)
{
    tw_footprint input = tw_footprint_of(layout, field, out, field == TW_FIELD(c));
    input.span = read ? input.span : 0;
    tw_add_input(&plan->head, input);
}

static bool unwrap_weights(const tw_plan_head *head, tw_operands *operands)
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

tw_status tw_matmul_init(tw_plan *storage, const tw_matmul_desc *given, tw_error *error)
{
    static const tw_op op = {
        "matmul",        TW_OP_MATMUL,  tw_matmul_kernels, TW_MATMUL_PLAN, sizeof(tw_matmul_problem),
        tw_check_matmul, tw_run_matmul, tw_pack_matmul,    unwrap_weights};
    enum { FLAGS = TW_TRANSPOSE_A | TW_TRANSPOSE_B | TW_PACKED_B | TW_ALPHA | TW_BETA | TW_MIN | TW_MAX | TW_FLUSH };
    const tw_report report = {op.name, error};
    tw_matmul_plan *plan = (tw_matmul_plan *)storage;
    tw_matmul_desc desc;
    tw_matmul_layouts x;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_matmul_desc, out, FLAGS), given, &desc));
    TW_TRY(read_matmul_shapes(&report, &desc, &x));
    TW_TRY(tw_choose_kernel(&report, &plan->head, &desc, &(tw_need){can_multiply, takes_b, &desc, x.a.type}));
    TW_TRY(choose_output(&report, plan, &x));
    if (!takes_b(plan->head.kernel, &desc))
        return tw_check_same_type(&report, &x.b, &x.a);

    read_geometry(&plan->problem, desc.flags, &x);
    plan->weights.layout.k = plan->problem.k;
    TW_TRY(tw_read_arithmetic(&report, &desc, &x, plan));

    add_matmul_input(plan, &x.a, TW_FIELD(a), &x.out, plan->problem.k != 0);
    add_matmul_input(plan, &x.c, TW_FIELD(c), &x.out, plan->problem.has_c);
    plan->problem.c = plan->problem.has_c ? strides_of(&x.c, false) : plan->problem.c;
    if (x.out.span != 0)
        fold_batches_into_rows(&plan->problem);

    if (plan->problem.is_packed)
        tw_read_weights(plan, &x.b, &x.bias);
    tw_choose_matmul(plan, desc.kernel == NULL ? tw_matmul_kernels : NULL, tw_matmul_kernel_of(plan)->core);
    plan->head.reorders =
        x.out.span != 0 && !tw_multiplies_integers(plan) && plan->blocking.b_strategy == TW_B_GEMV_DOT;
    if (plan->problem.is_packed) {
        TW_TRY(tw_lay_out_weights(&report, plan));
    } else {
        add_matmul_input(plan, &x.b, TW_FIELD(b), &x.out, plan->problem.k != 0);
        add_matmul_input(plan, &x.bias, TW_FIELD(bias), &x.out, true);
    }
    if (!TW_IS_SMALL && x.out.span != 0)
        tw_plan_direct_calls(plan);
    tw_seal_plan(&plan->head, &x.out);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
