/* Chooses the kernels for a plan, and turns the plan into their arguments. */
#include "../matmul/matmul.h"
#include "../move/plans.h"
#include "../pointwise/map.h"
#include "device.h"

enum { TW_CL_PIECE_BYTES = 16, TW_CL_ITEM_PIECES = 4, TW_CL_SKINNY = 4 };

/* The first after `after` that has this role or name and this form, and is within the device's limits. */
static const tw_cl_kernel *next_kernel(const tw_cl *cl, const tw_cl_kernel *after, const char *role, tw_map_form form)
{
    for (const tw_cl_kernel *kernel = after != NULL ? after + 1 : tw_cl_kernels; kernel->name != NULL; kernel++) {
        if (tw_same_form(&kernel->form, &form) &&
            (strcmp(kernel->role, role) == 0 || strcmp(kernel->name, role) == 0) && tw_cl_takes(cl, kernel))
            return kernel;
    }
    return NULL;
}

static tw_cl_shape shape_of(const size_t batch[], size_t rows, size_t cols)
{
    return (tw_cl_shape){{batch[0], batch[1], batch[2], batch[3]}, rows, cols};
}

/* Adds the buffer to the task, and returns the byte offset of its operand. */
static int64_t take_buffer(tw_cl_task *task, tw_cl_buffer buffer, size_t element)
{
    task->buffers[task->buffer_count++] = buffer.memory;
    return (int64_t)(buffer.offset * element);
}

/* The strides count `unit` bytes. */
static tw_cl_strides take_strided(tw_cl_task *task, tw_cl_buffer buffer, size_t element,
                                  const ptrdiff_t stride[TW_MAX_RANK], int64_t unit)
{
    return (tw_cl_strides){take_buffer(task, buffer, element),
                           {stride[0] * unit, stride[1] * unit, stride[2] * unit, stride[3] * unit},
                           stride[TW_ROW] * unit,
                           stride[TW_COL] * unit};
}

static void lay_out_map(const tw_cl *cl, const tw_map_plan *plan, const tw_cl_operands *operands, tw_cl_task *task)
{
    tw_cl_map *map = &task->arguments.map;
    const size_t *shape = plan->nest.shape;
    task->main.kernel = next_kernel(cl, NULL, plan->head.op->name, *plan->form);
    if (task->main.kernel == NULL || plan->run == NULL)
        return;
    for (size_t x = 0; x < TW_NEST_OPERANDS; x++) {
        const bool present = x < plan->operand_count;
        const tw_cl_buffer buffer = present ? tw_cl_operand(operands, plan->operands[x].field) : (tw_cl_buffer){0};
        *(x == 0 ? &map->out : &map->in[x - 1]) =
            take_strided(task, buffer, present ? plan->operands[x].element : 0, plan->nest.stride[x], 1);
    }
    map->shape = shape_of(shape, shape[TW_ROW], shape[TW_COL]);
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
    task->main.kernel = next_kernel(cl, NULL, "cut", tw_form_that_moves(element));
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
    move->shape = shape_of(plan->a.shape, plan->a.shape[TW_ROW], plan->a.shape[TW_COL]);
    move->out = take_strided(task, operands->out, element, plan->out.stride, (int64_t)element);
    move->a = take_strided(task, operands->a, element, plan->a.stride, (int64_t)element);
    cut_into_panels(cl, task, element, plan->width);
}

static void lay_out_transpose(const tw_cl *cl, const tw_transpose_plan *plan, const tw_cl_operands *operands,
                              tw_cl_task *task)
{
    tw_cl_move *move = &task->arguments.move;
    const size_t element = plan->movers.element, *shape = plan->nest.shape;
    move->shape = shape_of(shape, shape[TW_COL], shape[TW_ROW]);
    move->out = take_strided(task, operands->out, element, plan->nest.stride[TW_MOVED_OUT], 1);
    move->a = take_strided(task, operands->a, element, plan->nest.stride[TW_MOVED_A], 1);
    move->a.row = plan->nest.stride[TW_MOVED_A][TW_COL];
    move->a.col = plan->nest.stride[TW_MOVED_A][TW_ROW];

    /* Panels of one column are a transpose too, and need no local memory. */
    const tw_cl_kernel *tiled = next_kernel(cl, NULL, "transpose", tw_form_that_moves(element));
    if (tiled == NULL || tw_min(shape[TW_ROW], shape[TW_COL]) * element < TW_CL_PIECE_BYTES) {
        cut_into_panels(cl, task, element, 1);
        return;
    }
    task->main = (tw_cl_launch){.kernel = tiled,
                                .groups = tw_batch_count(shape) * tw_divide_up(shape[TW_ROW], tiled->cols) *
                                          tw_divide_up(shape[TW_COL], tiled->rows)};
    task->arguments_size = sizeof *move;
}

static size_t tile_count(const tw_matmul_plan *plan, const tw_cl_kernel *kernel)
{
    return tw_batch_count(plan->batch) * tw_divide_up(plan->m, kernel->rows) * tw_divide_up(plan->n, kernel->cols);
}

/* Ragged tiles and idle compute units waste time. A tile of half the side is about 0.7 times as fast. */
static bool is_wasteful(const tw_cl *cl, const tw_matmul_plan *plan, const tw_cl_kernel *kernel)
{
    const double useful = (double)tw_batch_count(plan->batch) * (double)plan->m * (double)plan->n;
    return useful <
           0.7 * (double)tw_round_up(tile_count(plan, kernel), cl->compute_units) * kernel->rows * kernel->cols;
}

static const tw_cl_kernel *fitting_kernel(const tw_cl *cl, const tw_matmul_plan *plan, const char *role)
{
    const tw_map_form form = {.a = plan->head.kernel->type};
    const tw_cl_kernel *kernel = next_kernel(cl, NULL, role, form), *smaller;
    while (kernel != NULL && is_wasteful(cl, plan, kernel) && (smaller = next_kernel(cl, kernel, role, form)) != NULL)
        kernel = smaller;
    return kernel;
}

static const tw_cl_kernel *choose_schedule(const tw_cl *cl, const tw_matmul_plan *plan)
{
    if (cl->schedule != NULL)
        return fitting_kernel(cl, plan, cl->schedule);
    const char *role = tw_min(plan->m, plan->n) <= TW_CL_SKINNY ? "skinny"
                       : cl->has_fast_local_memory              ? "tiled"
                                                                : "panels";
    const tw_cl_kernel *kernel = fitting_kernel(cl, plan, role);
    return kernel != NULL ? kernel : fitting_kernel(cl, plan, "panels");
}

static tw_cl_strides take_matrix(tw_cl_task *task, tw_cl_buffer buffer, size_t element, const tw_matmul_strides *x)
{
    return (tw_cl_strides){
        take_buffer(task, buffer, element), {x->batch[0], x->batch[1], x->batch[2], x->batch[3]}, x->row, x->col};
}

static void describe_product(const tw_matmul_plan *plan, const tw_cl_operands *operands, tw_cl_task *task)
{
    const size_t element = tw_types[plan->head.kernel->type].size, out_size = plan->block.out_size;
    const bool a_is_unsigned = tw_matmul_kernel_of(plan)->a_is_unsigned;
    tw_cl_product *x = &task->arguments.product;
    *x = (tw_cl_product){
        .shape = shape_of(plan->batch, plan->m, plan->n),
        .k = plan->k,
        .alpha = plan->block.alpha,
        .beta = plan->block.beta,
        .min = plan->block.min,
        .max = plan->block.max,
        .constants = plan->constants,
        .a_flip = plan->bytes.a_flip ^ (a_is_unsigned ? 0x80 : 0),
        .a_zero = plan->bytes.a_zero - (a_is_unsigned ? 128 : 0),
        .b_flip = plan->bytes.flips_b ? 0x80 : 0,
        .b_zero = plan->bytes.b_zero,
        .out_size = (uint32_t)out_size,
        .has_c = plan->has_c,
        .has_bias = plan->has_bias,
        .scaled = plan->block.scaled,
        .clamped = plan->block.clamped,
    };
    x->out = take_matrix(task, operands->out, out_size, &plan->out);
    x->a = take_matrix(task, operands->a, element, &plan->a);
    x->b = take_matrix(task, operands->b, element, &plan->b);
    x->c = take_matrix(task, operands->c, out_size, &plan->c);
    x->bias = take_matrix(task, operands->bias, plan->bias_size, &(tw_matmul_strides){.col = plan->bias_step});
    x->multipliers_at = take_buffer(task, operands->multipliers, sizeof(int32_t));
    x->shifts_at = take_buffer(task, operands->shifts, sizeof(int32_t));
    x->scales_at = take_buffer(task, operands->scales, sizeof(float));
    x->workspace_at = take_buffer(task, operands->workspace, 1);
    task->arguments_size = sizeof *x;
}

/* A matrix that the batch repeats is packed once. Returns where the operand's vectors end. */
static size_t lay_out_packing(const tw_matmul_plan *plan, const tw_matmul_strides *x, size_t panels, size_t first,
                              tw_cl_packing *packing)
{
    size_t vectors = tw_size_product(panels, plan->k);
    *packing = (tw_cl_packing){{.rows = panels, .cols = plan->k}, {.offset = (int64_t)first, .row = (int64_t)plan->k}};
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        packing->shape.batch[d] = x->batch[d] != 0 ? plan->batch[d] : 1;
        packing->strides.batch[d] = x->batch[d] != 0 ? (int64_t)vectors : 0;
        vectors = tw_size_product(vectors, (size_t)packing->shape.batch[d]);
    }
    return tw_size_sum(first, vectors);
}

static void lay_out_product(const tw_cl *cl, const tw_matmul_plan *plan, const tw_cl_operands *operands,
                            tw_cl_task *task)
{
    const tw_cl_kernel *kernel = task->main.kernel = choose_schedule(cl, plan);
    tw_cl_product *x = &task->arguments.product;
    if (kernel == NULL)
        return;
    describe_product(plan, operands, task);
    if (strcmp(kernel->role, "tiled") == 0) {
        task->main.groups = tile_count(plan, kernel);
    } else if (strcmp(kernel->role, "skinny") == 0) {
        /* Neighbours go along K where that is the dense way, and otherwise K is shared out until the device is busy. */
        const size_t sums = tw_batch_count(plan->batch) * plan->m * plan->n;
        const bool dense_along_k = plan->n <= TW_CL_SKINNY ? tw_magnitude(plan->a.col) < tw_magnitude(plan->a.row)
                                                           : tw_magnitude(plan->b.row) < tw_magnitude(plan->b.col);
        for (x->k_lanes = 1; x->k_lanes < 32 && 2 * (size_t)x->k_lanes <= tw_min(cl->max_group_size, plan->k) &&
                             (dense_along_k || sums * x->k_lanes < 1024 * cl->compute_units);)
            x->k_lanes *= 2;
        x->lanes_are_neighbours = dense_along_k;
        x->items = sums;
        task->main.items = sums * x->k_lanes;
        task->main.least_group = x->k_lanes;
    } else {
        const size_t vector_bytes = kernel->cols * (plan->head.kernel->type == TW_F64 ? sizeof(double) : sizeof(float));
        const size_t of_a = lay_out_packing(plan, &plan->a, tw_divide_up(plan->m, kernel->rows), 0, &x->packed_a);
        const size_t vectors = lay_out_packing(plan, &plan->b, tw_divide_up(plan->n, kernel->cols), of_a, &x->packed_b);
        task->first = (tw_cl_launch){.kernel = next_kernel(cl, NULL, "pack", kernel->form), .items = vectors};
        task->workspace_size =
            vectors != 0 ? tw_size_sum(tw_size_product(vectors, vector_bytes), TW_CACHE_LINE - 1) : 0;
        x->packed_vectors = vectors;
        x->items = task->main.items = tile_count(plan, kernel);
    }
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
        lay_out_product(cl, (const tw_matmul_plan *)plan, operands, task);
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
