/* Validates a matmul descriptor and turns it into a plan. */
#include "ops/matmul/matmul.h"

static tw_status read_matmul_shapes(const tw_report *report, const tw_matmul_desc *desc, tw_matmul_layouts *x)
{
    TW_TRY(tw_read_matrix(report, "a", &desc->a, &x->a));
    TW_TRY(tw_read_matrix(report, "b", &desc->b, &x->b));
    TW_TRY(tw_read_matrix(report, "out", &desc->out, &x->out));
    TW_TRY(tw_read_optional_tensor(report, "c", &desc->c, &x->c));

    const size_t a_flip = (desc->flags & TW_TRANSPOSE_A) != 0, b_flip = (desc->flags & TW_TRANSPOSE_B) != 0;
    TW_TRY(tw_check_same_size(report, &x->b, TW_ROW + b_flip, &x->a, TW_COL - a_flip, "K"));
    TW_TRY(tw_check_same_size(report, &x->out, TW_ROW, &x->a, TW_ROW + a_flip, "M"));
    TW_TRY(tw_check_same_size(report, &x->out, TW_COL, &x->b, TW_COL - b_flip, "N"));
    TW_TRY(tw_check_broadcast_result(report, &x->a, &x->b, &x->out, TW_BATCH_RANK));
    TW_TRY(tw_check_broadcasts(report, &x->c, &x->out, TW_MAX_RANK));
    return tw_read_bias(report, &desc->bias, x, "N");
}

static void read_geometry(tw_matmul_problem *problem, uint32_t flags, const tw_matmul_layouts *x)
{
    problem->m = x->out.shape[TW_ROW];
    problem->n = x->out.shape[TW_COL];
    problem->k = x->a.shape[flags & TW_TRANSPOSE_A ? TW_ROW : TW_COL];
    memcpy(problem->batch, x->out.shape, sizeof problem->batch);
    problem->a = tw_strides_of(&x->a, (flags & TW_TRANSPOSE_A) != 0);
    problem->b = tw_strides_of(&x->b, (flags & TW_TRANSPOSE_B) != 0);
    problem->out = tw_strides_of(&x->out, false);
}

tw_status tw_matmul_init(tw_plan *storage, const tw_matmul_desc *given, tw_error *error)
{
    static const tw_op op = {
        "matmul",        TW_OP_MATMUL,  tw_matmul_kernels, TW_MATMUL_PLAN,   sizeof(tw_matmul_problem),
        tw_check_matmul, tw_run_matmul, tw_pack_matmul,    tw_unwrap_weights};
    enum { FLAGS = TW_TRANSPOSE_A | TW_TRANSPOSE_B | TW_PACKED_B | TW_ALPHA | TW_BETA | TW_MIN | TW_MAX | TW_FLUSH };
    const tw_report report = {op.name, error};
    tw_matmul_plan *plan = (tw_matmul_plan *)storage;
    tw_matmul_desc desc;
    tw_matmul_layouts x;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_matmul_desc, out, FLAGS), given, &desc));
    TW_TRY(read_matmul_shapes(&report, &desc, &x));
    TW_TRY(tw_begin_matmul(&report, plan, &desc, &x, false));
    read_geometry(&plan->problem, desc.flags, &x);
    TW_TRY(tw_finish_matmul(&report, plan, &desc, &x));
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
