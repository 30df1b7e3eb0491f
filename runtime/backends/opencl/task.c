/* Chooses the kernels for a plan, and turns the plan into their arguments. */
#include "device.h"
#include "ops/elementwise/elementwise.h"
#include "ops/layout/plans.h"

enum { TW_CL_PIECE_BYTES = 16, TW_CL_ITEM_PIECES = 4 };

TW_PRIVATE const tw_cl_kernel *tw_cl_next_kernel(const tw_cl *cl, const tw_cl_kernel *after, const char *role,
                                                 tw_map_form form)
{
    for (const tw_cl_kernel *kernel = after != NULL ? after + 1 : tw_cl_kernels; kernel->name != NULL; kernel++) {
        if (tw_same_form(&kernel->form, &form) &&
            (strcmp(kernel->role, role) == 0 || strcmp(kernel->name, role) == 0) && tw_cl_takes(cl, kernel))
            return kernel;
    }
    return NULL;
}

/* The strides count `unit` bytes. */
static tw_cl_strides take_strided(tw_cl_task *task, tw_cl_buffer buffer, size_t element,
                                  const ptrdiff_t stride[TW_MAX_RANK], int64_t unit)
{
    return (tw_cl_strides){tw_cl_take_buffer(task, buffer, element),
                           {stride[0] * unit, stride[1] * unit, stride[2] * unit, stride[3] * unit},
                           stride[TW_ROW] * unit,
                           stride[TW_COL] * unit};
}

static void lay_out_map(const tw_cl *cl, const tw_map_plan *plan, const tw_cl_operands *operands, tw_cl_task *task)
{
    tw_cl_map *map = &task->arguments.map;
    const size_t *shape = plan->nest.shape;
    task->main.kernel = tw_cl_next_kernel(cl, NULL, plan->head.op->name, *plan->form);
    if (task->main.kernel == NULL || plan->run == NULL)
        return;
    for (size_t x = 0; x < TW_NEST_OPERANDS; x++) {
        const bool present = x < plan->operand_count;
        const tw_cl_buffer buffer = present ? tw_cl_operand(operands, plan->operands[x].field) : (tw_cl_buffer){0};
        *(x == 0 ? &map->out : &map->in[x - 1]) =
            take_strided(task, buffer, present ? plan->operands[x].element : 0, plan->nest.stride[x], 1);
    }
    map->shape = tw_cl_shape_of(shape, shape[TW_ROW], shape[TW_COL]);
    map->items = task->main.items =
        tw_batch_count(shape) * shape[TW_ROW] * tw_divide_up(shape[TW_COL], task->main.kernel->cols);
    map->constants = plan->constants;
    task->arguments_size = sizeof *map;
}

/* Eight neighbours fill a cache line of one panel, and the next eight use the rest of the lines that those read. */
static void cut_into_panels(const tw_cl *cl, tw_cl_task *task, size_t element, size_t width)
{
    tw_cl_move *move = &task->arguments.move;
    const size_t pieces = tw_divide_up((size_t)move->shape.rows * width * element, TW_CL_PIECE_BYTES);
    task->main.kernel = tw_cl_next_kernel(cl, NULL, "cut", tw_form_that_moves(element));
    move->width = width;
    move->panels = tw_divide_up((size_t)move->shape.cols, width);
    move->run = tw_min(tw_divide_up(pieces, TW_CL_ITEM_PIECES), move->a.col == (int64_t)element ? 8 : SIZE_MAX);
    move->runs = tw_divide_up(pieces, TW_CL_ITEM_PIECES * (size_t)move->run);
    move->items = move->run * move->panels * move->runs;
    for (size_t d = 0; d < TW_BATCH_RANK; d++)
        move->items *= move->shape.batch[d];
    task->main.items = (size_t)move->items;
    task->arguments_size = sizeof *move;
}

static void lay_out_panels(const tw_cl *cl, const tw_panel_plan *plan, const tw_cl_operands *operands, tw_cl_task *task)
{
    tw_cl_move *move = &task->arguments.move;
    const size_t element = plan->a.element;
    move->shape = tw_cl_shape_of(plan->a.shape, plan->a.shape[TW_ROW], plan->a.shape[TW_COL]);
    move->out = take_strided(task, operands->out, element, plan->out.stride, (int64_t)element);
    move->a = take_strided(task, operands->a, element, plan->a.stride, (int64_t)element);
    cut_into_panels(cl, task, element, plan->width);
}

static void lay_out_transpose(const tw_cl *cl, const tw_transpose_plan *plan, const tw_cl_operands *operands,
                              tw_cl_task *task)
{
    tw_cl_move *move = &task->arguments.move;
    const size_t element = plan->movers.element, *shape = plan->nest.shape;
    move->shape = tw_cl_shape_of(shape, shape[TW_COL], shape[TW_ROW]);
    move->out = take_strided(task, operands->out, element, plan->nest.stride[TW_MOVED_OUT], 1);
    move->a = take_strided(task, operands->a, element, plan->nest.stride[TW_MOVED_A], 1);
    move->a.row = plan->nest.stride[TW_MOVED_A][TW_COL];
    move->a.col = plan->nest.stride[TW_MOVED_A][TW_ROW];

    /* Panels of one column are a transpose too, and need no local memory. */
    const tw_cl_kernel *tiled = tw_cl_next_kernel(cl, NULL, "transpose", tw_form_that_moves(element));
    if (tiled == NULL || tw_min(shape[TW_ROW], shape[TW_COL]) * element < TW_CL_PIECE_BYTES) {
        cut_into_panels(cl, task, element, 1);
        return;
    }
    task->main = (tw_cl_launch){.kernel = tiled,
                                .groups = tw_batch_count(shape) * tw_divide_up(shape[TW_ROW], tiled->cols) *
                                          tw_divide_up(shape[TW_COL], tiled->rows)};
    task->arguments_size = sizeof *move;
}

TW_PRIVATE tw_status tw_cl_lay_out(const tw_report *report, const tw_cl *cl, const tw_plan_head *plan,
                                   const tw_cl_operands *operands, tw_cl_task *task)
{
    const char *op = plan->op->name;
    const bool is_product = strcmp(op, "matmul") == 0, is_transpose = strcmp(op, "transpose") == 0;
    const bool cuts = strcmp(op, "interleave") == 0 || strcmp(op, "transpose1xw") == 0;
    *task = (tw_cl_task){0};
    if (plan->packed_size != 0 || (is_product && plan->kernel->type == TW_S32))
        return TW_FAIL(report, TW_UNSUPPORTED, "%s is for the CPU alone",
                       plan->packed_size != 0 ? "TW_PACKED_B" : "s32 matmul");
    if (plan->kernel->type == TW_F64 && !cl->has_f64 && !is_transpose && !cuts)
        return TW_FAIL(report, TW_UNSUPPORTED, "f64 needs cl_khr_fp64, which this device lacks");
    if (plan->out.span == 0)
        return TW_OK;

    if (is_product)
        tw_cl_lay_out_product(cl, plan, operands, task);
    else if (is_transpose)
        lay_out_transpose(cl, (const tw_transpose_plan *)plan, operands, task);
    else if (cuts)
        lay_out_panels(cl, (const tw_panel_plan *)plan, operands, task);
    else
        lay_out_map(cl, (const tw_map_plan *)plan, operands, task);
    if (task->main.kernel != NULL)
        return TW_OK;
    return TW_FAIL(report, TW_UNSUPPORTED,
                   "no kernel of the schedule %s is for %s and fits work-groups of %zu with %zu bytes of local memory",
                   cl->schedule != NULL ? cl->schedule : "(any)", tw_types[plan->kernel->type].name, cl->max_group_size,
                   cl->local_bytes);
}
