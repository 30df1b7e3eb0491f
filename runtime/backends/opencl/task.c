/* Chooses the kernels for a plan, and turns the plan into their arguments. */
#include "matmul.h"
#include "ops/elementwise/elementwise.h"
#include "ops/layout/plans.h"
#include "ops/reduction/reduction.h"

/* The tensor cores have a kernel of each tile for each layout of B, and naming one allows the other. */
static bool has_the_named_tile(const tw_cl *cl, const tw_cl_kernel *kernel)
{
    return tw_same_variant(&kernel->variant, &cl->named->variant) && kernel->rows == cl->named->rows &&
           kernel->cols == cl->named->cols;
}

TW_PRIVATE const tw_cl_kernel *tw_cl_next_kernel(const tw_cl *cl, const tw_cl_kernel *after, unsigned role,
                                                 tw_variant variant)
{
    for (const tw_cl_kernel *kernel = after != NULL ? after + 1 : tw_cl_kernels; kernel->name != NULL; kernel++) {
        if (kernel->role == role && tw_same_variant(&kernel->variant, &variant) &&
            (role != cl->role || cl->named == NULL || has_the_named_tile(cl, kernel)) && tw_cl_takes(cl, kernel))
            return kernel;
    }
    return NULL;
}

/* Multiplying by `scale` turns the strides into bytes. */
static tw_cl_strides take_strided(tw_cl_task *task, tw_cl_buffer buffer, size_t element,
                                  const ptrdiff_t stride[TW_MAX_RANK], int64_t scale)
{
    return (tw_cl_strides){tw_cl_take_buffer(task, buffer, element),
                           {stride[0] * scale, stride[1] * scale, stride[2] * scale, stride[3] * scale},
                           stride[TW_ROW] * scale,
                           stride[TW_COL] * scale};
}

static void lay_out_elementwise(const tw_cl *cl, const tw_elementwise_plan *plan, const tw_cl_operands *operands,
                                tw_cl_task *task)
{
    tw_cl_elementwise *args = &task->arguments.elementwise;
    const size_t *shape = plan->problem.nest.shape;
    task->main.kernel = tw_cl_next_kernel(cl, NULL, plan->head.op->id, plan->problem.variant);
    if (task->main.kernel == NULL || plan->run == NULL)
        return;
    for (size_t x = 0; x < TW_NEST_OPERANDS; x++) {
        const bool present = x < plan->operand_count;
        const tw_cl_buffer buffer = present ? *tw_cl_operand(operands, plan->operands[x].field) : (tw_cl_buffer){0};
        *(x == 0 ? &args->out : &args->in[x - 1]) =
            take_strided(task, buffer, present ? plan->operands[x].element : 0, plan->problem.nest.stride[x], 1);
    }
    args->shape = tw_cl_shape_of(shape, shape[TW_ROW], shape[TW_COL]);
    args->items = task->main.items = (size_t)tw_cl_count_tiles(args->shape, 1, task->main.kernel->cols);
    args->constants = plan->problem.constants;
    task->arguments_size = sizeof *args;
}

static void lay_out_reduction(const tw_cl *cl, const tw_reduction_plan *plan, const tw_cl_operands *operands,
                              tw_cl_task *task)
{
    tw_cl_reduction *args = &task->arguments.reduction;
    task->main.kernel = tw_cl_next_kernel(cl, NULL, plan->head.op->id, plan->problem.variant);
    args->sliding = plan->problem.sliding;
    args->out_offset = tw_cl_take_buffer(task, operands->out, plan->head.out.alignment);
    args->a_offset = tw_cl_take_buffer(task, operands->a, plan->head.out.alignment);
    args->constants = plan->problem.constants;
    task->main.items = (size_t)tw_cl_count_outputs(&args->sliding);
    task->arguments_size = sizeof *args;
}

static void cut_into_panels(const tw_cl *cl, tw_cl_task *task, size_t element, size_t width)
{
    task->main.kernel = tw_cl_next_kernel(cl, NULL, TW_CL_CUT, tw_variant_of_size(element));
    task->arguments.layout = tw_cl_cut(task->arguments.layout, element, width);
    task->main.items = (size_t)task->arguments.layout.items;
    task->arguments_size = sizeof(tw_cl_layout);
}

static void lay_out_panels(const tw_cl *cl, const tw_panel_plan *plan, const tw_cl_operands *operands, tw_cl_task *task)
{
    tw_cl_layout *args = &task->arguments.layout;
    const size_t element = plan->problem.element, *shape = plan->problem.shape;
    args->shape = tw_cl_shape_of(shape, shape[TW_ROW], shape[TW_COL]);
    args->out = take_strided(task, operands->out, element, plan->problem.out, (int64_t)element);
    args->a = take_strided(task, operands->a, element, plan->problem.a, (int64_t)element);
    cut_into_panels(cl, task, element, plan->problem.width);
}

static void lay_out_transpose(const tw_cl *cl, const tw_transpose_plan *plan, const tw_cl_operands *operands,
                              tw_cl_task *task)
{
    tw_cl_layout *args = &task->arguments.layout;
    const size_t element = plan->problem.element, *shape = plan->problem.nest.shape;
    args->shape = tw_cl_shape_of(shape, shape[TW_COL], shape[TW_ROW]);
    args->out = take_strided(task, operands->out, element, plan->problem.nest.stride[TW_NEST_OUT], 1);
    args->a = take_strided(task, operands->a, element, plan->problem.nest.stride[TW_NEST_A], 1);
    args->a.row = plan->problem.nest.stride[TW_NEST_A][TW_COL];
    args->a.col = plan->problem.nest.stride[TW_NEST_A][TW_ROW];

    /* Panels of one column are a transpose too, and need no local memory. */
    const tw_cl_kernel *tiled = tw_cl_next_kernel(cl, NULL, TW_OP_TRANSPOSE, tw_variant_of_size(element));
    if (tiled == NULL || tw_min(shape[TW_ROW], shape[TW_COL]) * element < TW_CL_PIECE_BYTES) {
        cut_into_panels(cl, task, element, 1);
        return;
    }
    task->main =
        (tw_cl_launch){.kernel = tiled, .groups = (size_t)tw_cl_count_tiles(args->shape, tiled->rows, tiled->cols)};
    task->arguments_size = sizeof *args;
}

static size_t terms_of_an_output(const tw_plan_head *plan)
{
    if (plan->op->kind == TW_MATMUL_PLAN)
        return ((const tw_matmul_plan *)plan)->weights.layout.k;
    if (plan->op->kind != TW_REDUCTION_PLAN)
        return 1;
    const tw_sliding *x = &((const tw_reduction_plan *)plan)->problem.sliding;
    return tw_size_product((size_t)x->planes.count, tw_size_product((size_t)x->y.taps, (size_t)x->x.taps));
}

TW_PRIVATE tw_status tw_cl_plan_task(const tw_report *report, const tw_cl *cl, const tw_plan_head *plan,
                                     const tw_cl_operands *operands, tw_cl_task *task)
{
    const tw_plan_kind kind = plan->op->kind;
    *task = (tw_cl_task){0};
    if (kind == TW_MATMUL_PLAN && plan->kernel->type == TW_S32)
        return TW_FAIL(report, TW_UNSUPPORTED, "s32 matmul is for the CPU alone");
    if (kind == TW_MATMUL_PLAN && tw_dequantises((const tw_matmul_plan *)plan))
        return TW_FAIL(report, TW_UNSUPPORTED, "a matmul of bytes into floats is for the CPU alone");
    if (kind == TW_ELEMENTWISE_PLAN && ((const tw_elementwise_plan *)plan)->problem.variant.rounding == TW_ROUND_BY_ROW)
        return TW_FAIL(report, TW_UNSUPPORTED, "row_scales are for the CPU alone");
    const bool needs_f64 = plan->kernel->type == TW_F64 && kind != TW_TRANSPOSE_PLAN && kind != TW_PANEL_PLAN;
    const bool is_empty = plan->out.span == 0;
    TW_TRY(tw_cl_check_device(report, cl, needs_f64, is_empty ? 0 : terms_of_an_output(plan)));
    if (is_empty)
        return TW_OK;

    switch (kind) {
    case TW_MATMUL_PLAN: tw_cl_plan_matmul(cl, (const tw_matmul_plan *)plan, operands, task); break;
    case TW_TRANSPOSE_PLAN: lay_out_transpose(cl, (const tw_transpose_plan *)plan, operands, task); break;
    case TW_PANEL_PLAN: lay_out_panels(cl, (const tw_panel_plan *)plan, operands, task); break;
    case TW_ELEMENTWISE_PLAN: lay_out_elementwise(cl, (const tw_elementwise_plan *)plan, operands, task); break;
    case TW_REDUCTION_PLAN: lay_out_reduction(cl, (const tw_reduction_plan *)plan, operands, task); break;
    }
    if (task->main.kernel != NULL)
        return TW_OK;
    if (cl->role == TW_CL_WGMMA && !cl->has_tensor_cores)
        return TW_FAIL(report, TW_UNSUPPORTED, "the schedule %s needs one of NVIDIA's Hopper GPUs", cl->schedule);
    return TW_FAIL(report, TW_UNSUPPORTED,
                   "no kernel of the schedule %s is for %s and fits work-groups of %zu with %zu bytes of local memory",
                   cl->schedule != NULL ? cl->schedule : "(any)", tw_types[plan->kernel->type].name, cl->max_group_size,
                   cl->local_bytes);
}
