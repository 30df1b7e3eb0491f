/* Validates a matmul descriptor and turns it into a plan. */

#include "matmul/matmul.h"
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

/* To name a kernel is to accept its way with subnormals. */
static bool can_multiply(const tw_kernel *kernel, const void *context)
{
    const tw_matmul_desc *desc = context;
    return kernel->type == (desc->a.type == TW_U8 ? TW_S8 : desc->a.type) &&
           (!((const tw_matmul_kernel *)kernel)->flushes || desc->flags & TW_FLUSH || desc->kernel != NULL);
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

/* Whether a batch dimension just carries on where the rows end. */
static bool continues_rows(const tw_matmul_strides *x, size_t d, size_t m)
{
    return m == 1 || (x->batch[d] % (ptrdiff_t)m == 0 && x->batch[d] / (ptrdiff_t)m == x->row);
}

/* Matrices that share one B are better taken as one taller matrix: B is packed once, and fewer tiles are short. */
static void fold_batches_into_rows(tw_matmul_plan *plan)
{
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        if (plan->batch[d] == 1 || plan->b.batch[d] != 0 || !continues_rows(&plan->a, d, plan->m) ||
            !continues_rows(&plan->c, d, plan->m) || !continues_rows(&plan->out, d, plan->m))
            continue;
        if (plan->m == 1) {
            plan->a.row = plan->a.batch[d];
            plan->c.row = plan->c.batch[d];
            plan->out.row = plan->out.batch[d];
        }
        plan->m *= plan->batch[d];
        plan->batch[d] = 1;
    }
}

static void add_matmul_input(tw_matmul_plan *plan, const tw_layout *layout, uint8_t field, const tw_layout *out,
                             bool read)
{
    tw_footprint input = tw_footprint_of(layout, field, out, field == TW_FIELD(c));
    input.span = read ? input.span : 0;
    tw_add_input(&plan->head, input);
}

static tw_status check_matmul_data(const tw_report *report, const tw_plan_head *head, const tw_operands *operands)
{
    const tw_matmul_plan *plan = (const tw_matmul_plan *)head;
    if (tw_multiplies_integers(plan))
        TW_TRY(tw_check_stage_lists(report, &plan->constants.stage, operands));
    return head->packed_size != 0 ? tw_check_weights(report, plan, operands->b) : TW_OK;
}

static const char *weights_for_order(const void *packed)
{
    return tw_weights_are_bounded(packed) ? NULL : tw_weights_data(packed);
}

tw_status tw_matmul_init(tw_plan *storage, const tw_matmul_desc *given, tw_error *error)
{
    static const tw_op op = {"matmul",      tw_matmul_kernels, check_matmul_data,
                             tw_run_matmul, tw_pack_matmul,    weights_for_order};
    enum { FLAGS = TW_TRANSPOSE_A | TW_TRANSPOSE_B | TW_PACKED_B | TW_ALPHA | TW_BETA | TW_MIN | TW_MAX | TW_FLUSH };
    const tw_report report = {op.name, error};
    tw_matmul_plan *plan = (tw_matmul_plan *)storage;
    tw_matmul_desc desc;
    tw_matmul_layouts x;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_FORM(tw_matmul_desc, out, FLAGS), given, &desc));
    TW_TRY(read_matmul_shapes(&report, &desc, &x));
    TW_TRY(tw_choose_kernel(&report, &plan->head, &desc, &(tw_need){can_multiply, NULL, &desc, x.a.type}));
    TW_TRY(choose_output(&report, plan, &x));

    plan->m = x.out.shape[TW_ROW];
    plan->n = x.out.shape[TW_COL];
    plan->k = plan->weights.k = x.a.shape[desc.flags & TW_TRANSPOSE_A ? TW_ROW : TW_COL];
    memcpy(plan->batch, x.out.shape, sizeof plan->batch);
    plan->a = strides_of(&x.a, (desc.flags & TW_TRANSPOSE_A) != 0);
    plan->b = strides_of(&x.b, (desc.flags & TW_TRANSPOSE_B) != 0);
    plan->c = strides_of(&x.c, false);
    plan->out = strides_of(&x.out, false);
    plan->has_bias = x.bias.type != TW_NONE;
    plan->bias_step = x.bias.stride[TW_COL] * x.bias.element;
    TW_TRY(tw_read_arithmetic(&report, &desc, &x, plan));

    add_matmul_input(plan, &x.a, TW_FIELD(a), &x.out, plan->k != 0);
    add_matmul_input(plan, &x.c, TW_FIELD(c), &x.out, plan->has_c);
    plan->is_packed = (desc.flags & TW_PACKED_B) != 0;
    if (x.out.span != 0)
        fold_batches_into_rows(plan);

    tw_choose_matmul(plan, desc.kernel == NULL ? tw_matmul_kernels : NULL, tw_matmul_kernel_of(plan)->core);
    if (plan->is_packed) {
        TW_TRY(tw_plan_weights(&report, plan, &x.b, &x.bias));
    } else {
        add_matmul_input(plan, &x.b, TW_FIELD(b), &x.out, plan->k != 0);
        add_matmul_input(plan, &x.bias, TW_FIELD(bias), &x.out, true);
    }
    tw_seal_plan(&plan->head, &x.out);
    return tw_find_order(&report, &plan->head, &desc, &desc.out);
}
