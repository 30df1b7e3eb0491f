/* Chooses a schedule for a matmul, and turns the plan into its arguments. */
#include "ops/matmul/matmul.h"
#include "device.h"

static size_t tile_count(const tw_matmul_problem *problem, const tw_cl_kernel *kernel)
{
    return (size_t)tw_cl_count_tiles(tw_cl_shape_of(problem->batch, problem->m, problem->n), kernel->rows,
                                     kernel->cols);
}

/* Ragged tiles and idle compute units waste time. A tile of half the side is about 0.7 times as fast. */
static bool is_wasteful(const tw_cl *cl, const tw_matmul_problem *problem, const tw_cl_kernel *kernel)
{
    const double useful = (double)tw_batch_count(problem->batch) * (double)problem->m * (double)problem->n;
    return useful <
           0.7 * (double)tw_round_up(tile_count(problem, kernel), cl->compute_units) * kernel->rows * kernel->cols;
}

static const tw_cl_kernel *fitting_kernel(const tw_cl *cl, const tw_matmul_problem *problem, unsigned role)
{
    const tw_variant variant = {.a = problem->a_type == TW_U8 ? (uint8_t)TW_S8 : problem->a_type}; /* u8 shares s8's */
    const tw_cl_kernel *kernel = tw_cl_next_kernel(cl, NULL, role, variant), *smaller;
    while (kernel != NULL && is_wasteful(cl, problem, kernel) &&
           (smaller = tw_cl_next_kernel(cl, kernel, role, variant)) != NULL)
        kernel = smaller;
    return kernel;
}

static const tw_cl_kernel *choose_schedule(const tw_cl *cl, const tw_matmul_problem *problem)
{
    if (cl->schedule != NULL)
        return fitting_kernel(cl, problem, cl->role);
    const bool is_skinny = tw_min(problem->m, problem->n) <= TW_CL_SKINNY_SIDE;
    const tw_cl_kernel *kernel = is_skinny              ? fitting_kernel(cl, problem, TW_CL_SKINNY)
                                 : cl->has_tensor_cores ? fitting_kernel(cl, problem, TW_CL_TENSOR)
                                                        : NULL;
    if (kernel == NULL && !is_skinny && cl->has_fast_local_memory)
        kernel = fitting_kernel(cl, problem, TW_CL_TILED);
    return kernel != NULL ? kernel : fitting_kernel(cl, problem, TW_CL_PANELS);
}

static tw_cl_strides take_matrix(tw_cl_task *task, tw_cl_buffer buffer, size_t element, const tw_matmul_strides *x)
{
    return (tw_cl_strides){
        tw_cl_take_buffer(task, buffer, element), {x->batch[0], x->batch[1], x->batch[2], x->batch[3]}, x->row, x->col};
}

static void describe_matmul(const tw_matmul_problem *problem, const tw_cl_operands *operands, tw_cl_task *task)
{
    const size_t element = problem->element, out_size = problem->out_size;
    const int32_t a_flip = problem->a_type == TW_U8 ? 0x80 : 0, b_flip = problem->b_type == TW_U8 ? 0x80 : 0;
    tw_cl_matmul *x = &task->arguments.matmul;
    *x = (tw_cl_matmul){
        .shape = tw_cl_shape_of(problem->batch, problem->m, problem->n),
        .k = problem->k,
        .epilogue = problem->epilogue,
        .a_flip = a_flip,
        .a_zero = problem->a_zero_point - a_flip,
        .b_flip = b_flip,
        .b_zero = problem->b_zero_point - b_flip,
        .out_size = (uint32_t)out_size,
        .has_c = problem->has_c,
        .has_bias = problem->has_bias,
    };
    x->out = take_matrix(task, operands->out, out_size, &problem->out);
    x->a = take_matrix(task, operands->a, element, &problem->a);
    x->b = take_matrix(task, operands->b, element, &problem->b);
    x->c = take_matrix(task, operands->c, out_size, &problem->c);
    x->bias = take_matrix(task, operands->bias, problem->bias_size, &(tw_matmul_strides){.col = problem->bias_stride});
    x->multipliers_at = tw_cl_take_buffer(task, operands->multipliers, sizeof(int32_t));
    x->shifts_at = tw_cl_take_buffer(task, operands->shifts, sizeof(int32_t));
    x->scales_at = tw_cl_take_buffer(task, operands->scales, sizeof(float));
    x->workspace_at = tw_cl_take_buffer(task, operands->workspace, 1);
    task->arguments_size = sizeof *x;
}

/* A matrix that the batch repeats is packed once. Each takes shape.rows * strides.row. Returns where they end. */
static size_t stack_matrices(const tw_matmul_problem *problem, const tw_matmul_strides *x, tw_cl_packing *packing)
{
    size_t size = tw_size_product((size_t)packing->shape.rows, (size_t)packing->strides.row);
    for (size_t d = TW_BATCH_RANK; d-- > 0;) {
        packing->shape.batch[d] = x->batch[d] != 0 ? problem->batch[d] : 1;
        packing->strides.batch[d] = x->batch[d] != 0 ? (int64_t)size : 0;
        size = tw_size_product(size, (size_t)packing->shape.batch[d]);
    }
    return tw_size_sum((size_t)packing->strides.offset, size);
}

static void lay_out_matmul_panels(const tw_cl *cl, const tw_matmul_problem *problem, tw_cl_task *task)
{
    const tw_cl_kernel *kernel = task->main.kernel;
    tw_cl_matmul *x = &task->arguments.matmul;
    const size_t vector_bytes = kernel->cols * (problem->a_type == TW_F64 ? sizeof(double) : sizeof(float));
    x->packed_a = x->packed_b = (tw_cl_packing){.strides.row = (int64_t)problem->k};
    x->packed_a.shape.rows = tw_divide_up(problem->m, kernel->rows);
    x->packed_b.shape.rows = tw_divide_up(problem->n, kernel->cols);
    x->packed_b.strides.offset = (int64_t)stack_matrices(problem, &problem->a, &x->packed_a);
    const size_t vectors = stack_matrices(problem, &problem->b, &x->packed_b);
    task->first = (tw_cl_launch){.kernel = tw_cl_next_kernel(cl, NULL, TW_CL_PACK, kernel->variant), .items = vectors};
    task->workspace_size = vectors != 0 ? tw_size_sum(tw_size_product(vectors, vector_bytes), TW_CACHE_LINE - 1) : 0;
    x->packed_vectors = vectors;
    x->items = task->main.items = tile_count(problem, kernel);
}

/* Neighbouring work-items go along K if that is the dense direction. Otherwise K is split until the device is busy. */
static void lay_out_skinny(const tw_cl *cl, const tw_matmul_problem *problem, tw_cl_task *task)
{
    tw_cl_matmul *x = &task->arguments.matmul;
    const size_t outputs = tw_batch_count(problem->batch) * problem->m * problem->n;
    const bool dense_along_k = problem->n <= TW_CL_SKINNY_SIDE
                                   ? tw_magnitude(problem->a.col) < tw_magnitude(problem->a.row)
                                   : tw_magnitude(problem->b.row) < tw_magnitude(problem->b.col);
    for (x->k_lanes = 1; x->k_lanes < TW_CL_MOST_K_LANES &&
                         2 * (size_t)x->k_lanes <= tw_min(cl->max_group_size, problem->k) &&
                         (dense_along_k || outputs * x->k_lanes < 1024 * cl->compute_units);)
        x->k_lanes *= 2;
    x->lanes_are_neighbours = dense_along_k;
    x->items = outputs;
    task->main.items = outputs * x->k_lanes;
    task->main.least_group = x->k_lanes;
}

/* The tensor cores read an operand in place if it is signed and dense along K, and each line starts on 16 bytes. */
static bool is_readable_in_place(const tw_cl_strides *x, int64_t line_stride, int64_t k_stride, size_t element,
                                 int32_t flip)
{
    const int64_t starts = x->offset | x->batch[0] | x->batch[1] | x->batch[2] | x->batch[3] | line_stride;
    return flip == 0 && k_stride == (int64_t)element && starts % 16 == 0;
}

/* The workspace always has room for copies, because its size is asked before the operands' offsets are known. */
static void lay_out_tensor(const tw_cl *cl, const tw_matmul_problem *problem, tw_cl_task *task)
{
    tw_cl_matmul *x = &task->arguments.matmul;
    const size_t element = problem->element, copy = tw_round_up(problem->k * element, 32);
    const size_t runs = tw_divide_up(copy, TW_CL_RUN_BYTES);
    const size_t record = tw_round_up(copy + (element == 1 ? runs * sizeof(int32_t) : 0), TW_CACHE_LINE);
    x->packed_a = x->packed_b =
        (tw_cl_packing){{.rows = problem->m, .cols = runs}, {.row = (int64_t)record, .col = (int64_t)copy}};
    x->packed_b.shape.rows = problem->n;
    x->packed_b.strides.offset = (int64_t)stack_matrices(problem, &problem->a, &x->packed_a);
    const size_t end = stack_matrices(problem, &problem->b, &x->packed_b);
    task->workspace_size = end != 0 ? tw_size_sum(end, TW_CACHE_LINE - 1) : 0;

    const bool copies_a = !is_readable_in_place(&x->a, x->a.row, x->a.col, element, x->a_flip);
    const bool copies_b = !is_readable_in_place(&x->b, x->b.col, x->b.row, element, x->b_flip);
    const size_t for_a = copies_a || x->b_zero != 0 ? (size_t)tw_cl_count_tiles(x->packed_a.shape, TW_CL_LINES, 1) : 0;
    const size_t for_b = copies_b || x->a_zero != 0 ? (size_t)tw_cl_count_tiles(x->packed_b.shape, TW_CL_LINES, 1) : 0;
    x->copied = (copies_a ? 1U : 0) | (copies_b ? 2U : 0);
    x->items = for_a;
    task->first = (tw_cl_launch){.kernel = tw_cl_next_kernel(cl, NULL, TW_CL_TENSOR_PACK, task->main.kernel->variant),
                                 .groups = for_a + for_b};
    task->main.groups = tile_count(problem, task->main.kernel);
}

static void lay_out_windows(const tw_matmul_plan *plan, tw_cl_task *task)
{
    tw_cl_matmul *x = &task->arguments.matmul;
    x->convolution = plan->convolution;
    x->items = task->main.items = (size_t)tw_cl_count_tiles(x->shape, 1, 1);
}

TW_PRIVATE void tw_cl_plan_matmul(const tw_cl *cl, const tw_plan_head *head, const tw_cl_operands *operands,
                                  tw_cl_task *task)
{
    const tw_matmul_problem *problem = &((const tw_matmul_plan *)head)->problem;
    const tw_cl_kernel *kernel = task->main.kernel =
        problem->has_windows ? fitting_kernel(cl, problem, TW_OP_CONV2D) : choose_schedule(cl, problem);
    if (kernel == NULL)
        return;
    describe_matmul(problem, operands, task);
    if (problem->has_windows)
        lay_out_windows((const tw_matmul_plan *)head, task);
    else if (kernel->role == TW_CL_TILED)
        task->main.groups = tile_count(problem, kernel);
    else if (kernel->role == TW_CL_TENSOR)
        lay_out_tensor(cl, problem, task);
    else if (kernel->role == TW_CL_SKINNY)
        lay_out_skinny(cl, problem, task);
    else
        lay_out_matmul_panels(cl, problem, task);
}
