/* Turns a matmul's plan into the arguments of its kernels. */
#include "matmul.h"

static size_t tile_count(const tw_cl_matmul *x, const tw_cl_kernel *kernel)
{
    return (size_t)tw_cl_count_tiles(x->shape, kernel->rows, kernel->cols) * x->parts;
}

static tw_cl_strides take_matrix(tw_cl_task *task, tw_cl_buffer buffer, size_t element, const tw_matmul_strides *x)
{
    return (tw_cl_strides){
        tw_cl_take_buffer(task, buffer, element), {x->batch[0], x->batch[1], x->batch[2], x->batch[3]}, x->row, x->col};
}

/* The weights are signed and hold the bias. Their offset counts bytes. */
static void turn_to_packed_weights(const tw_matmul_plan *plan, tw_cl_buffer buffer, tw_cl_matmul *x)
{
    const tw_cl_weights packed = tw_cl_lay_out_weights(plan);
    x->b = packed.b;
    x->b.offset = (int64_t)buffer.offset;
    x->b_flip = 0;
    x->sums_at = (int64_t)packed.sums_at;
    x->bias_at = (int64_t)(buffer.offset + packed.bias_at);
}

static void describe_matmul(const tw_matmul_plan *plan, const tw_cl_operands *operands, tw_cl_task *task)
{
    const tw_matmul_problem *problem = &plan->problem;
    const size_t element = problem->element, out_size = problem->out_size;
    const int32_t a_flip = problem->a_type == TW_U8 ? 0x80 : 0, b_flip = problem->b_type == TW_U8 ? 0x80 : 0;
    tw_cl_matmul *x = &task->arguments.matmul;
    *x = (tw_cl_matmul){
        .shape = tw_cl_shape_of(problem->batch, problem->m, problem->n),
        .bias_step = problem->bias_stride,
        .k = problem->k,
        .parts = 1,
        .epilogue = problem->epilogue,
        .a_flip = a_flip,
        .a_zero = problem->a_zero_point - a_flip,
        .b_flip = b_flip,
        .b_zero = problem->b_zero_point - b_flip,
        .out_size = (uint32_t)out_size,
        .has_c = problem->has_c,
        .has_bias = problem->has_bias,
        .is_packed = problem->is_packed,
    };
    x->out = take_matrix(task, operands->out, out_size, &problem->out);
    x->a = take_matrix(task, operands->a, element, &problem->a);
    x->b = take_matrix(task, operands->b, element, &problem->b);
    x->c = take_matrix(task, operands->c, out_size, &problem->c);
    x->bias_at = tw_cl_take_buffer(task, problem->is_packed ? operands->b : operands->bias, problem->bias_size);
    x->multipliers_at = tw_cl_take_buffer(task, operands->multipliers, sizeof(int32_t));
    x->shifts_at = tw_cl_take_buffer(task, operands->shifts, sizeof(int32_t));
    x->scales_at = tw_cl_take_buffer(task, operands->scales, sizeof(float));
    x->workspace_at = tw_cl_take_buffer(task, operands->workspace, 1);
    task->arguments_size = sizeof *x;
    if (problem->is_packed)
        turn_to_packed_weights(plan, operands->b, x);
    x->is_along_k = problem->m <= problem->n ? x->b.row == (int64_t)element : x->a.col == (int64_t)element;
}

/* A matrix that the batch repeats is packed once. Each takes shape.rows * strides.row. Returns where they end. */
static size_t stack_matrices(const tw_cl_shape *shape, const tw_cl_strides *x, bool is_needed, tw_cl_packing *packing)
{
    size_t size = is_needed ? tw_size_product((size_t)packing->shape.rows, (size_t)packing->strides.row) : 0;
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        packing->shape.batch[d] = x->batch[d] != 0 ? shape->batch[d] : 1;
        packing->strides.batch[d] = x->batch[d] != 0 ? (int64_t)size : 0;
        size = tw_size_product(size, (size_t)packing->shape.batch[d]);
    }
    return tw_size_sum((size_t)packing->strides.offset, size);
}

/* These two return the bytes that they take of the workspace. */
static size_t lay_out_matmul_panels(const tw_cl *cl, const tw_matmul_problem *problem, tw_cl_task *task)
{
    const tw_cl_kernel *kernel = task->main.kernel;
    tw_cl_matmul *x = &task->arguments.matmul;
    x->copy_of_a = x->copy_of_b = (tw_cl_packing){.strides.row = (int64_t)problem->k};
    x->copy_of_a.shape.rows = tw_divide_up(problem->m, kernel->rows);
    x->copy_of_b.shape.rows = tw_divide_up(problem->n, kernel->cols);
    x->copy_of_b.strides.offset = (int64_t)stack_matrices(&x->shape, &x->a, true, &x->copy_of_a);
    const size_t vectors = stack_matrices(&x->shape, &x->b, !problem->is_packed, &x->copy_of_b);
    task->first = (tw_cl_launch){.kernel = tw_cl_next_kernel(cl, NULL, TW_CL_PACK, kernel->variant), .items = vectors};
    x->copied_vectors = vectors;
    x->items = task->main.items = tile_count(x, kernel);
    return tw_size_product(vectors, kernel->cols * tw_cl_word_size(problem));
}

static size_t lay_out_tensor(const tw_cl *cl, const tw_matmul_problem *problem, tw_cl_task *task)
{
    const tw_cl_kernel *kernel = task->main.kernel;
    tw_cl_matmul *x = &task->arguments.matmul;
    const size_t line = tw_round_up(problem->k * problem->element, 32);
    x->copied = tw_cl_needed_copies(x, problem->element, &(bool){0});
    x->copy_of_a = x->copy_of_b =
        (tw_cl_packing){{.rows = problem->m, .cols = tw_divide_up(line, TW_CL_RUN_BYTES)}, {.row = (int64_t)line}};
    x->copy_of_b.shape.rows = problem->n;
    x->copy_of_b.strides.offset = (int64_t)stack_matrices(&x->shape, &x->a, x->copied & 1, &x->copy_of_a);
    const size_t end = stack_matrices(&x->shape, &x->b, x->copied & 2, &x->copy_of_b);

    x->items = x->copied & 1 ? tw_cl_count_tiles(x->copy_of_a.shape, TW_CL_LINES, 1) : 0;
    const size_t groups =
        (size_t)(x->items + (x->copied & 2 ? tw_cl_count_tiles(x->copy_of_b.shape, TW_CL_LINES, 1) : 0));
    task->first =
        (tw_cl_launch){.kernel = tw_cl_next_kernel(cl, NULL, TW_CL_TENSOR_PACK, kernel->variant), .groups = groups};
    task->main.kernel = groups != 0 && task->first.kernel == NULL ? NULL : kernel;
    task->main.groups = tile_count(x, kernel);
    task->fallback.kernel = kernel->traits & TW_CL_FOR_SM90A ? tw_cl_stand_in(cl, kernel) : NULL;
    task->fallback.groups = task->fallback.kernel != NULL ? tile_count(x, task->fallback.kernel) : 0;
    return end;
}

/* The main kernel then makes bare accumulators, in dense matrices after the first `at` bytes of the workspace. Returns
 * where those end. */
static size_t lay_out_parts(const tw_cl *cl, const tw_matmul_problem *problem, size_t at, tw_cl_task *task)
{
    tw_cl_matmul *x = &task->arguments.matmul;
    const size_t acc_size = tw_cl_word_size(problem);
    const size_t outputs = (size_t)tw_cl_count_tiles(x->shape, 1, 1);
    x->partials_at = tw_whole_lines(at);
    x->part_bytes = tw_whole_lines(outputs * acc_size);
    task->last_arguments = *x;
    task->last_arguments.items = outputs;
    task->last_arguments.joined_parts = x->parts;
    task->last_arguments.parts = 1;
    task->last =
        (tw_cl_launch){.kernel = tw_cl_next_kernel(cl, NULL, TW_CL_JOIN, tw_cl_variant_of(problem)), .items = outputs};

    x->out = (tw_cl_strides){.row = (int64_t)(problem->n * acc_size), .col = (int64_t)acc_size};
    for (size_t d = TW_BATCH_RANK, size = problem->m * problem->n * acc_size; d-- > 0; size *= problem->batch[d])
        x->out.batch[d] = (int64_t)size;
    x->out_size = (uint32_t)acc_size;
    x->has_c = x->has_bias = false;
    x->epilogue = (tw_epilogue_constants){0};
    return tw_size_sum((size_t)x->partials_at, x->parts * (size_t)x->part_bytes);
}

static void lay_out_matmul(const tw_cl *cl, const tw_matmul_plan *plan, const tw_cl_operands *operands, bool is_lean,
                           tw_cl_task *task)
{
    tw_cl_matmul *x = &task->arguments.matmul;
    *task = (tw_cl_task){0};
    describe_matmul(plan, operands, task);
    const tw_cl_choice choice = tw_cl_choose(cl, &plan->problem, x, is_lean);
    const tw_cl_kernel *kernel = task->main.kernel = choice.kernel;
    if (kernel == NULL)
        return;
    x->parts = (uint32_t)choice.parts;
    x->part_k = choice.part_k;
    size_t bytes = 0;
    if (kernel->role == TW_CL_TILED) {
        task->main.groups = tile_count(x, kernel);
    } else if (kernel->role == TW_CL_SKINNY) {
        x->k_lanes = (uint32_t)choice.k_lanes;
        x->items = tw_cl_count_skinny(x->shape, kernel->rows, kernel->cols) * x->parts;
        task->main.items = (size_t)x->items * choice.k_lanes;
        task->main.least_group = choice.k_lanes;
    } else {
        bytes = (kernel->role == TW_CL_PANELS ? lay_out_matmul_panels : lay_out_tensor)(cl, &plan->problem, task);
    }
    bytes = choice.parts > 1 ? lay_out_parts(cl, &plan->problem, bytes, task) : bytes;
    task->workspace_size = bytes != 0 ? tw_size_sum(bytes, TW_CACHE_LINE - 1) : 0;
}

static void lay_out_windows(const tw_cl *cl, const tw_matmul_plan *plan, const tw_cl_operands *operands,
                            tw_cl_task *task)
{
    tw_cl_matmul *x = &task->arguments.matmul;
    const size_t n = plan->problem.n, groups = (size_t)plan->convolution.groups;
    describe_matmul(plan, operands, task);
    x->convolution = plan->convolution;
    x->group_cols = groups == n ? n : n / groups;
    x->items = tw_cl_count_tiles(x->shape, TW_CL_WINDOW_PIXELS, x->group_cols) * tw_divide_up((size_t)x->group_cols, 4);
    task->main = (tw_cl_launch){.kernel = tw_cl_next_kernel(cl, NULL, TW_OP_CONV2D, tw_cl_variant_of(&plan->problem)),
                                .items = (size_t)x->items};
}

/* The workspace's size is asked before the offsets are known. If those then call for copies that it has no room for, a
 * schedule runs that needs none. A forced schedule asks for that room instead. */
TW_PRIVATE void tw_cl_plan_matmul(const tw_cl *cl, const tw_matmul_plan *plan, const tw_cl_operands *operands,
                                  tw_cl_task *task)
{
    if (plan->problem.has_windows) {
        lay_out_windows(cl, plan, operands, task);
        return;
    }
    lay_out_matmul(cl, plan, operands, false, task);
    tw_cl_task asked;
    if (cl->schedule != NULL) {
        const tw_cl_operands askew = {.a.offset = 1, .b.offset = !plan->problem.is_packed};
        lay_out_matmul(cl, plan, &askew, false, &asked);
        task->workspace_size = tw_max(task->workspace_size, asked.workspace_size);
        return;
    }
    if ((task->arguments.matmul.a.offset | task->arguments.matmul.b.offset) % 16 == 0)
        return;
    lay_out_matmul(cl, plan, &(tw_cl_operands){0}, false, &asked);
    if (task->main.kernel == NULL || task->workspace_size > asked.workspace_size)
        lay_out_matmul(cl, plan, operands, true, task);
}
