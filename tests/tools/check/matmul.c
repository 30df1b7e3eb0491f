/* The trials of a matmul kernel. A group chooses the sizes, and everything else is drawn at random. */
#include "matmul.h"

#include <math.h>

typedef struct matmul_sizes {
    size_t m, n, k;
    size_t batch_rank;
} matmul_sizes;

static bool try_once(const tw_kernel *kernel, matmul_sizes sizes, bool has_bounded_weights)
{
    matmul_trial x = {.desc = {.kernel = kernel->name}, .m = sizes.m, .n = sizes.n, .k = sizes.k};
    begin_trial("%zux%zux%zu", x.m, x.n, x.k);
    x.desc.flags = (one_in(5) ? TW_TRANSPOSE_A : 0U) | (one_in(3) ? TW_TRANSPOSE_B : 0U) |
                   (one_in(3) || has_bounded_weights ? TW_PACKED_B : 0U);

    tw_tensor out = {.type = random_output(kernel, device_runner == NULL && one_in(2)),
                     .rank = (uint32_t)sizes.batch_rank + 2};
    for (size_t d = 0; d < sizes.batch_rank; d++)
        out.shape[d] = 1 + random_below(3);
    out.shape[out.rank - 2] = x.m;
    out.shape[out.rank - 1] = x.n;
    const bool a_is_whole = !one_in(3);
    const tw_tensor a = batched(random_input(kernel), &out, x.m, x.k, x.desc.flags & TW_TRANSPOSE_A, a_is_whole);
    const tw_tensor b = batched(is_float(out.type) ? kernel->type : random_input(kernel), &out, x.k, x.n,
                                x.desc.flags & TW_TRANSPOSE_B, !a_is_whole);
    x.a = random_operand("a", a, random_layout());
    x.b = random_operand("b", b, random_layout());
    if (has_bounded_weights)
        draw_bounded_weights(&x.b);
    x.out = make_operand("out", out, random_layout());
    draw_epilogue(&x);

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

/* Many products of a few dot products each, with no epilogue. */
static bool bare_dots(const tw_kernel *kernel)
{
    for (size_t round = 0; round < (is_float(kernel->type) ? 12U : 0U); round++) {
        matmul_trial x = {
            .desc = {.kernel = kernel->name, .flags = TW_TRANSPOSE_B}, .m = 1 + round % 4, .n = 1 + round % 3 / 2};
        x.k = 2 + random_below(70);
        begin_trial("%zux%zux%zu", x.m, x.n, x.k);
        const tw_tensor out = {.type = kernel->type, .rank = 3, .shape = {9, x.m, x.n}};
        x.a = random_operand("a", batched(kernel->type, &out, x.m, x.k, false, true), one_in(2) ? DENSE : PADDED);
        x.b = random_operand("b", batched(kernel->type, &out, x.k, x.n, true, true), SCATTERED_ROWS);
        x.out = make_operand("out", out, random_layout());
        if (!run_matmul(&x))
            return false;
    }
    return true;
}

static bool batches(const tw_kernel *kernel)
{
    if (!bare_dots(kernel))
        return false;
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

/* So few tiles and so long a K that it is split into parts. */
static bool device_parts(const tw_kernel *kernel)
{
    static const size_t depths[] = {4096, 6000, 8197};
    for (size_t round = 0; round < (thorough ? 60U : 6U); round++) {
        matmul_sizes sizes = {.m = 1 + random_below(12), .batch_rank = round % 3 == 2};
        sizes.n = 1 + random_below(thorough ? 70 : 20);
        sizes.k = PICK(depths);
        if (!try_matmul(kernel, sizes))
            return false;
    }
    return true;
}

const trial_group device_matmul_groups[] = {{"tiles", device_tile_edges}, {"slabs", device_k_tiles},
                                            {"parts", device_parts},      {"depths", depths},
                                            {"batches", batches},         {0}};

static outcome matmul_case(const test_case *given, const tw_kernel *kernel)
{
    return run_product_case(given, kernel, NULL);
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
