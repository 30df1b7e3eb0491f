/* The trials of a matmul kernel. A group chooses the sizes, and everything else is drawn at random. */
#include "matmul.h"

#include <math.h>

typedef struct matmul_sizes {
    size_t m, n, k;
    size_t batch_rank;
} matmul_sizes;

static bool run_matmul(matmul_trial *x)
{
    x->desc.size = sizeof x->desc;
    x->desc.a = x->a.tensor;
    x->desc.b = x->b.tensor;
    x->desc.c = x->c.tensor;
    x->desc.bias = x->bias.tensor;
    x->desc.out = x->out.tensor;
    if (!is_float(x->a.tensor.type) || x->given != NULL)
        APPLY_STAGE(x->desc, x->stage);
    x->desc.flags &= device_runner != NULL ? ~(uint32_t)TW_PACKED_B : UINT32_MAX;
    describe_trial("; flags %u, alpha %g, beta %g", (unsigned)x->desc.flags, x->desc.alpha, x->desc.beta);

    tw_plan plan;
    tw_error error;
    tw_operands operands = {.a = x->a.data, .b = x->b.data, .c = x->c.data, .bias = x->bias.data, .out = x->out.data};
    operands = with_per_channel(operands, &x->stage);
    if (!planned(tw_matmul_init(&plan, &x->desc, &error), &error))
        return false;
    if (x->desc.flags & TW_PACKED_B) {
        const guarded packed = guarded_take(tw_packed_size(&plan), one_in(2) ? GUARD_BEFORE : GUARD_AFTER);
        const bool packs_channels = one_in(2), passes_channels = !packs_channels || one_in(4);
        const tw_operands weights = packs_channels ? operands : with_per_channel(operands, &(stage){0});
        describe_trial("; per-channel parameters packed %d, passed %d", packs_channels, passes_channels);
        if (!planned(tw_pack_weights(&plan, &weights, packed.data, packed.size, &error), &error))
            return false;
        operands = passes_channels ? operands : with_per_channel(operands, &(stage){0});
        if (!guarded_margin_is_intact(&packed))
            return trial_fails("wrote outside the packed weights");
        operands.b = packed.data;
        operands.bias = NULL;
    }
    return run_plan(&plan, &operands, &x->out) && matmul_is_right(x);
}

/* A matrix whose batch dimensions broadcast to out's. */
static tw_tensor batched(uint32_t type, const tw_tensor *out, size_t rows, size_t cols, bool transposed, bool whole)
{
    tw_tensor x = {.type = type, .rank = whole ? out->rank : (uint32_t)random_between(2, out->rank)};
    for (size_t d = 0; d + 2 < x.rank; d++)
        x.shape[d] = whole || one_in(2) ? out->shape[d + out->rank - x.rank] : 1;
    x.shape[x.rank - 2] = transposed ? cols : rows;
    x.shape[x.rank - 1] = transposed ? rows : cols;
    return x;
}

static void draw_c(matmul_trial *x, bool filled)
{
    const uint32_t type = x->out.tensor.type;
    const tw_tensor shape = batched(type, &x->out.tensor, one_in(4) ? 1 : x->m, one_in(4) ? 1 : x->n, false, false);
    x->c = one_in(2) ? alias_of(&x->out, "c") : make_operand("c", shape, random_layout());
    for (size_t index = 0; index < x->c.count && filled; index++)
        set_element(&x->c, index, random_element(type));
}

static void draw_float_epilogue(matmul_trial *x)
{
    static const double factors[] = {0, 1, -1, 0.5, 2.75};
    const uint32_t type = x->out.tensor.type;
    if (one_in(3)) {
        x->desc.flags |= TW_ALPHA;
        x->desc.alpha = one_in(8) ? 0 : factors[1 + random_below(COUNT(factors) - 1)];
    }
    if (one_in(3))
        x->bias = random_operand("bias", tw_vector(type, x->n), random_layout());
    if (one_in(4)) {
        x->desc.flags |= TW_MIN;
        x->desc.min = one_in(2) ? 0 : -0.75;
    }
    if (one_in(5)) {
        x->desc.flags |= TW_MAX;
        x->desc.max = 1.5;
    }
    if (one_in(2))
        return;

    /* With beta = 0, c stays poisoned with NaN. */
    x->desc.flags |= TW_BETA;
    x->desc.beta = PICK(factors);
    draw_c(x, x->desc.beta != 0);
}

static void draw_stage(matmul_trial *x, unsigned bits)
{
    x->stage = random_stage(&x->out.tensor, x->n, 4 * bits, 2 * bits + (x->k > 100 ? 3 : 0), true);
    /* In a real layer every scale is small. A single large one would take all columns off the inline epilogue. */
    for (size_t j = one_in(3) ? x->n : 0; j < x->stage.multipliers.count; j++)
        set_element(&x->stage.shifts, j, x->stage.shifts.values[j] < 2 ? 2 : x->stage.shifts.values[j]);
    x->a.tensor.scale = x->stage.row_scale = one_in(2) ? 1 : 0.9F;
    x->b.tensor.scale = x->stage.desc.a.scale;
}

static void draw_integer_epilogue(matmul_trial *x)
{
    const unsigned bits = 8 * (unsigned)size_of(x->a.tensor.type);
    if (x->out.tensor.type != TW_U8 && one_in(4))
        draw_c(x, true);
    if (one_in(4)) { /* a shift and nothing else, which a matrix unit does by itself */
        x->stage = (stage){.desc = {.out = x->out.tensor}, .row_scale = 1};
        if (bits != 8 || x->out.tensor.type != TW_S32) {
            x->stage.desc.rounding = TW_ROUND_SHIFT;
            x->stage.desc.shift = (int32_t)(one_in(4) ? random_below((size_t)4 * bits) : bits + random_below(4));
            x->stage.desc.flags = one_in(4) ? TW_MIN : 0;
        }
        describe_trial("; shift %d", (int)x->stage.desc.shift);
        return;
    }
    if (bits == 8) {
        x->a.tensor.zero_point = one_in(4) ? 0 : (int32_t)random_element(x->a.tensor.type);
        x->b.tensor.zero_point = one_in(2) ? 0 : (int32_t)random_element(x->b.tensor.type);
    }
    if (one_in(2)) {
        x->bias = random_operand("bias", tw_vector(TW_S32, x->n), random_layout());
        for (size_t j = 0; j < x->n && bits == 8; j++)
            set_element(&x->bias, j, one_in(20) ? x->bias.values[j] : (double)random_between(-30000, 30000));
    }
    if (bits != 8 || x->out.tensor.type != TW_S32)
        draw_stage(x, bits);
    describe_trial("; zero points %d, %d, %d", (int)x->a.tensor.zero_point, (int)x->b.tensor.zero_point,
                   (int)x->out.tensor.zero_point);
}

static uint32_t random_input(const tw_kernel *kernel)
{
    return kernel->type == TW_S8 && one_in(2) ? TW_U8 : kernel->type;
}

static uint32_t random_output(const tw_matmul_kernel *kernel)
{
    size_t count = 1;
    while (kernel->outputs[count].type != TW_NONE)
        count++;
    return kernel->outputs[random_below(count)].type;
}

/* Neighbours sum to as much as a kernel for bounded weights can take, and a few to more. */
static void draw_bounded_weights(operand *b)
{
    static const double outliers[] = {-128, -65, 65, 127};
    const double middle = b->tensor.type == TW_U8 ? 128 : 0;
    for (size_t index = 0; index < b->count; index++)
        set_element(b, index,
                    middle + (one_in(150) ? PICK(outliers)
                              : one_in(2) ? (double)random_between(-64, 64)
                              : one_in(2) ? 64
                                          : -64));
}

static bool try_once(const tw_kernel *kernel, matmul_sizes sizes, bool has_bounded_weights)
{
    matmul_trial x = {.desc = {.kernel = kernel->name}, .m = sizes.m, .n = sizes.n, .k = sizes.k};
    begin_trial("%zux%zux%zu", x.m, x.n, x.k);
    x.desc.flags = (one_in(5) ? TW_TRANSPOSE_A : 0U) | (one_in(3) ? TW_TRANSPOSE_B : 0U) |
                   (one_in(3) || has_bounded_weights ? TW_PACKED_B : 0U);

    tw_tensor out = {.type = random_output((const tw_matmul_kernel *)kernel), .rank = (uint32_t)sizes.batch_rank + 2};
    for (size_t d = 0; d < sizes.batch_rank; d++)
        out.shape[d] = 1 + random_below(3);
    out.shape[out.rank - 2] = x.m;
    out.shape[out.rank - 1] = x.n;
    const bool a_is_whole = !one_in(3);
    const tw_tensor a = batched(random_input(kernel), &out, x.m, x.k, x.desc.flags & TW_TRANSPOSE_A, a_is_whole);
    const tw_tensor b = batched(random_input(kernel), &out, x.k, x.n, x.desc.flags & TW_TRANSPOSE_B, !a_is_whole);
    x.a = random_operand("a", a, random_layout());
    x.b = random_operand("b", b, random_layout());
    if (has_bounded_weights)
        draw_bounded_weights(&x.b);
    x.out = make_operand("out", out, random_layout());
    (is_float(kernel->type) ? draw_float_epilogue : draw_integer_epilogue)(&x);

    /* A NaN or an infinity must reach its own row and no other, clamp or no clamp; with alpha = 0 it reaches none. */
    if (is_float(kernel->type) && x.a.count != 0 && one_in(6))
        set_element(&x.a, random_below(x.a.count), one_in(2) ? NAN : INFINITY);
    return run_matmul(&x);
}

/* A kernel for bounded weights gets a trial too, in whole groups, and often deep enough to have room for outliers. */
static bool try_matmul(const tw_kernel *kernel, matmul_sizes sizes)
{
    const tw_matmul_kernel *bounded = ((const tw_matmul_kernel *)kernel)->for_bounded_weights;
    if (!try_once(kernel, sizes, false))
        return false;
    if (bounded == NULL)
        return true;
    sizes.k = tw_round_up(sizes.k, bounded->depth) + (sizes.n < 200 && one_in(2) ? 64 : 0);
    return try_once(kernel, sizes, true);
}

static bool try_often(const tw_kernel *kernel, size_t times, matmul_sizes sizes)
{
    for (size_t time = 0; time < times * (thorough ? 6 : 1); time++)
        if (!try_matmul(kernel, sizes))
            return false;
    return true;
}

static size_t near(size_t edge)
{
    return edge + random_below(3) - (edge != 0);
}

/* One, two and three of a matrix unit's tiles each way: whole, one short and one over. */
static bool unit_edges(const tw_kernel *kernel)
{
    for (size_t round = 0; round < 81; round++) {
        const size_t side = kernel->rows, tiles[] = {1 + round % 3, 1 + round / 3 % 3, 1 + round / 9 % 3};
        matmul_sizes sizes = {.m = near(tiles[0] * side)};
        sizes.n = near(tiles[1] * side);
        sizes.k = near(tiles[2] * side);
        if (!try_often(kernel, 1, sizes))
            return false;
    }
    return true;
}

/* Past the depth of a staged block and of one call, and past the width of a block of accumulators. */
static bool unit_blocks(const tw_kernel *kernel)
{
    const size_t side = kernel->rows;
    return try_often(kernel, 12, (matmul_sizes){.m = side + 1, .n = side + 3, .k = 515}) &&
           try_often(kernel, 8, (matmul_sizes){.m = 2, .n = 5, .k = 4099}) &&
           try_often(kernel, 8, (matmul_sizes){.m = 1, .n = 4099, .k = 3}) &&
           try_often(kernel, 8, (matmul_sizes){.m = side, .n = 300, .k = 5});
}

/* Every microkernel in the kernel's table: whole, one column short and one over, alone and after a full micro-panel. */
static bool tile_edges(const tw_kernel *kernel)
{
    const tw_matmul_kernel *matmul = (const tw_matmul_kernel *)kernel;
    if (matmul->matrix_unit != NULL)
        return unit_edges(kernel);
    for (const tw_microkernel *ukernel = matmul->microkernels;; ukernel++) {
        for (size_t n = ukernel->cols - 1U; n <= ukernel->cols + 1U; n++) {
            const size_t m = ukernel->rows, k = 1 + random_below(13);
            if (!try_often(kernel, 3, (matmul_sizes){.m = m, .n = n, .k = k}) ||
                !try_often(kernel, 2, (matmul_sizes){.m = m + kernel->rows, .n = n + kernel->cols, .k = k}))
                return false;
        }
        if (ukernel->rows == 1 && ukernel->cols == matmul->lanes)
            return true;
    }
}

/* Every remainder of the unrolled loops and of the dot products. */
static bool depths(const tw_kernel *kernel)
{
    const size_t mr = kernel->rows, nr = kernel->cols;
    for (size_t k = 0; k <= 16 + (size_t)4 * ((const tw_matmul_kernel *)kernel)->lanes; k++)
        if (!try_often(kernel, 1, (matmul_sizes){.m = mr, .n = nr, .k = k}) ||
            !try_often(kernel, 2, (matmul_sizes){.m = 1 + random_below(4), .n = 1 + random_below(11), .k = k}))
            return false;
    return true;
}

static bool cache_blocks(const tw_kernel *kernel)
{
    const tw_matmul_kernel *matmul = (const tw_matmul_kernel *)kernel;
    if (matmul->matrix_unit != NULL)
        return unit_blocks(kernel);
    const size_t mr = kernel->rows, nr = kernel->cols, kc = matmul->kc;
    const size_t nc = matmul->b_bytes / size_of(kernel->type) / kc / nr * nr;
    for (size_t round = 0; round < (thorough ? 12U : 2U); round++) {
        const matmul_sizes edges[] = {
            {.m = 2 * mr + 1, .n = near(nr), .k = kc + round % 2},
            {.m = near(mr), .n = near(2 * nr), .k = near(2 * kc)},
            {.m = 2 * mr + 1, .n = nc + round % 2, .k = kc},
            {.m = near(8 * mr), .n = near(nr), .k = 9},
            {.m = near(13 * mr), .n = near(nr), .k = 5},
            {.m = 1 + random_below(2 * mr), .n = near(4096), .k = near(16)},
            {.m = 1, .n = near(4 * nr), .k = near(kc)},
            {.m = 1, .n = near(nr), .k = near(8 * kc)},
            {.m = near(300), .n = 1 + random_below(3), .k = 33},
        };
        for (size_t i = 0; i < COUNT(edges); i++)
            if (!try_matmul(kernel, edges[i]))
                return false;
    }
    /* More rows than stay in cache between blocks of B, and more than the partial accumulators have room for. */
    return !thorough || (try_matmul(kernel, (matmul_sizes){.m = near(780), .n = 4 * nc + nr + 1, .k = kc / 4}) &&
                         try_matmul(kernel, (matmul_sizes){.m = (1 << 18) / nc + mr + 1, .n = 2 * nc, .k = kc + 1}));
}

/* The layers that have a function of their own: one dense row, in each width of tile, with constant weights. */
static bool row_layers(const tw_kernel *kernel)
{
    for (size_t round = 0; round < (kernel->type != TW_S8 ? 0U : thorough ? 600U : 120U); round++) {
        matmul_trial x = {.desc = {.kernel = kernel->name, .flags = TW_PACKED_B | TW_TRANSPOSE_B}, .m = 1};
        x.n = one_in(2) ? 1 + random_below(kernel->cols) : ((size_t)kernel->cols << random_below(4)) - random_below(3);
        x.k = 4 * (1 + random_below(one_in(2) ? 8 : 66));
        begin_trial("a layer 1x%zux%zu", x.n, x.k);
        x.a = random_operand("a", tw_matrix(random_input(kernel), 1, x.k), DENSE);
        x.b = random_operand("b", tw_matrix(TW_S8, x.n, x.k), DENSE);
        for (size_t index = one_in(2) ? x.b.count : 0; index < x.b.count; index++)
            set_element(&x.b, index, (double)random_between(-64, 64));
        x.out = make_operand("out", tw_matrix(random_input(kernel), 1, x.n), DENSE);
        x.bias = random_operand("bias", tw_vector(TW_S32, x.n), DENSE);
        for (size_t j = 0; j < x.n; j++)
            set_element(&x.bias, j, one_in(20) ? x.bias.values[j] : (double)random_between(-30000, 30000));
        x.a.tensor.zero_point = (int32_t)random_element(x.a.tensor.type);
        draw_stage(&x, 8);
        if (x.stage.desc.rounding == TW_ROUND_SINGLE)
            x.stage.desc.rounding = TW_ROUND_DOUBLE;
        if (!run_matmul(&x))
            return false;
    }
    return true;
}

/* Few rows or columns, with a K of several blocks: the dot products, their gathers, and narrow packed weights. */
static bool thin_shapes(const tw_kernel *kernel)
{
    static const size_t depths[] = {16, 37, 130, 1100, 4200};
    for (size_t round = 0; round < (thorough ? 300U : 40U); round++) {
        const size_t few = 1 + random_below(one_in(2) ? 2 : 9), other = 1 + random_below(one_in(2) ? 17 : 70);
        const size_t k = near(depths[random_below(few * other > 40 ? 3 : COUNT(depths))]);
        if (!try_matmul(kernel, (matmul_sizes){.m = round % 2 ? few : other, .n = round % 2 ? other : few, .k = k}))
            return false;
    }
    return row_layers(kernel);
}

static bool batches(const tw_kernel *kernel)
{
    for (size_t round = 0; round < (thorough ? 400U : 40U); round++) {
        const matmul_sizes sizes = {.m = random_below(tw_min((size_t)2 * kernel->rows, 30)),
                                    .n = random_below(kernel->cols + 4U),
                                    .k = random_below(20),
                                    .batch_rank = 1 + round % (TW_MAX_RANK - 2)};
        if (!try_matmul(kernel, sizes))
            return false;
    }
    return true;
}

static bool device_tile_edges(const tw_kernel *kernel)
{
    static const size_t sides[] = {1, 4, 5, 63, 64, 65, 127, 128, 129, 256}, depths[] = {1, 15, 16, 17, 32, 48, 70};
    for (size_t round = 0; round < (thorough ? 300U : 40U); round++) {
        matmul_sizes sizes = {.m = round % 2 ? PICK(sides) : 128, .batch_rank = one_in(6)};
        sizes.n = round % 2 ? PICK(sides) : 128;
        sizes.k = PICK(depths);
        if (!try_matmul(kernel, sizes))
            return false;
    }
    return true;
}

/* Several K tiles and runs of K, with rows that may start on 16 bytes; and more tiles than one mc block has. */
static bool device_k_tiles(const tw_kernel *kernel)
{
    static const size_t depths[] = {64, 96, 128, 272, 528, 1040, 1043, 2064};
    for (size_t round = 0; round < (thorough ? 200U : 12U); round++) {
        matmul_sizes sizes = {.m = 5 + random_below(thorough ? 300 : 40), .batch_rank = one_in(6)};
        sizes.n = 5 + random_below(thorough ? 300 : 40);
        sizes.k = PICK(depths);
        if (!try_matmul(kernel, sizes))
            return false;
    }
    return !thorough || try_matmul(kernel, (matmul_sizes){.m = 17 * 128 + 3, .n = 259, .k = 16});
}

const trial_group device_matmul_groups[] = {
    {"tiles", device_tile_edges}, {"slabs", device_k_tiles}, {"depths", depths}, {"batches", batches}, {0}};

static outcome matmul_case(const test_case *given, const tw_kernel *kernel)
{
    const case_tensor *out = tensor_named(given, "out");
    const tw_type type = tensor_named(given, "a")->type;
    if ((type == TW_U8 ? TW_S8 : type) != kernel->type)
        return SKIPPED;
    const uint32_t real = kernel->type == TW_F64 ? TW_F64 : TW_F32;
    matmul_trial x = {.a = case_operand(tensor_named(given, "a"), false),
                      .b = case_operand(tensor_named(given, "b"), false),
                      .c = case_operand(tensor_named(given, "c"), false),
                      .bias = case_operand(tensor_named(given, "bias"), false),
                      .out = case_operand(out, true),
                      .given = given,
                      .expected = case_operand(out, false).values};
    x.desc = (tw_matmul_desc){
        .kernel = kernel->name,
        .flags = (is_float(type) ? TW_ALPHA | TW_BETA : 0U) |
                 (number_param(given, "transpose_a", 0) != 0 ? TW_TRANSPOSE_A : 0U) |
                 (number_param(given, "transpose_b", 0) != 0 ? TW_TRANSPOSE_B : 0U),
        .alpha = rounded_to(real, number_param(given, "alpha", is_float(type))),
        .beta = rounded_to(real, number_param(given, "beta", x.c.data != NULL)),
    };
    x.stage = case_stage(given, tensor_named(given, "b"), x.a.tensor.scale);
    if (x.out.tensor.rank >= 2 && x.a.tensor.rank >= 2) {
        x.m = x.out.tensor.shape[x.out.tensor.rank - 2];
        x.n = x.out.tensor.shape[x.out.tensor.rank - 1];
        x.k = x.a.tensor.shape[x.a.tensor.rank - (x.desc.flags & TW_TRANSPOSE_A ? 2 : 1)];
    }
    if (!run_matmul(&x))
        return FAILED;
    x.desc.flags |= TW_PACKED_B;
    memset(x.out.memory.data, POISON, x.out.memory.size);
    return run_matmul(&x) ? PASSED : FAILED;
}

const op_suite matmul_suite = {
    "matmul",
    tw_matmul_kernels,
    (const trial_group[]){{"tiles", tile_edges},
                          {"depths", depths},
                          {"blocks", cache_blocks},
                          {"thin", thin_shapes},
                          {"batches", batches},
                          {0}},
    matmul_case,
};
