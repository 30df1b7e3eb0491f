#include "outliers.h"

enum {
    TW_WEIGHTS_PER_OUTLIER = 256 /* an outlier takes the time that is saved on 150 to 200 weights */
};

typedef struct tw_outlier {
    uint32_t k;
    uint16_t column; /* its low bits */
    int16_t weight;
} tw_outlier;

TW_PRIVATE size_t tw_plan_outliers(tw_matmul_plan *plan)
{
    const tw_matmul_kernel *bounded = tw_matmul_kernel_of(plan)->for_bounded_weights;
    tw_weights *weights = &plan->weights;

    /* With whole groups, the panels of both kernels have one size, and one blocking serves both. */
    weights->outliers_at = 0;
    if (bounded == NULL || weights->layout.k % bounded->depth != 0 || weights->layout.k - 1 >= UINT32_MAX ||
        plan->problem.n <= bounded->lanes / 2U || tw_batch_count(weights->batch) != 1)
        return 0;
    weights->outliers_at = tw_size_product(tw_divide_up(plan->problem.n, bounded->kernel.cols) + 1, sizeof(uint64_t));
    weights->most_outliers = tw_size_product(weights->layout.k, plan->problem.n) / TW_WEIGHTS_PER_OUTLIER;
    /* They may not take packed weights past twice their own size. */
    const size_t own = tw_size_product(weights->layout.k, plan->problem.n),
                 panels = weights->matrix_bytes - weights->layout.bias_bytes;
    weights->most_outliers = tw_min(weights->most_outliers, (own - tw_min(panels - own, own)) / sizeof(tw_outlier));
    return tw_size_sum(weights->outliers_at, weights->most_outliers * sizeof(tw_outlier));
}

TW_PRIVATE unsigned tw_take_outliers(const tw_matmul_plan *plan, char *matrix)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan)->for_bounded_weights;
    const tw_weights *weights = &plan->weights;
    const size_t nr = kernel->kernel.cols, width = tw_panel_width(kernel, plan->problem.n), depth = kernel->depth;
    char *starts = matrix + weights->matrix_bytes, *list = starts + weights->outliers_at;
    const size_t distance = kernel->pair_distance;
    uint64_t count = 0;
    for (size_t j = 0; j < plan->problem.n; j++) {
        int8_t *group = (int8_t *)matrix + weights->layout.bias_bytes + j / nr * weights->panel_bytes + j % nr * depth;
        for (size_t k = 0; k < weights->layout.k; k += depth) {
            for (size_t second = distance; second < depth; second++) {
                int8_t *weight = &group[k * width + second];
                if ((second & distance) == 0 || tw_magnitude(*(weight - distance) + *weight) <= kernel->largest_pair)
                    continue;
                if (count == weights->most_outliers)
                    return 0;
                const tw_outlier taken = {(uint32_t)(k + second), (uint16_t)j, *weight};
                memcpy(list + count++ * sizeof taken, &taken, sizeof taken);
                *weight = 0;
            }
        }
        memcpy(starts + (j / nr + 1) * sizeof count, &count, sizeof count);
    }
    return 1U << TW_IS_BOUNDED | (unsigned)(count != 0) << TW_HAS_OUTLIERS;
}

/* The result stays within the list, even if the caller has damaged the packed weights. */
static size_t start_of(const tw_matmul_plan *plan, const char *starts, size_t column)
{
    uint64_t start;
    memcpy(&start, starts + tw_divide_up(column, plan->head.kernel->cols) * sizeof start, sizeof start);
    return tw_min((size_t)start, plan->weights.most_outliers);
}

TW_PRIVATE void tw_add_outliers(const tw_matmul_plan *plan, const void *packed, tw_area area, size_t p, tw_block *block)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan)->for_bounded_weights;
    const char *starts = tw_weights_data(packed) + plan->weights.matrix_bytes,
               *list = starts + plan->weights.outliers_at;
    const size_t first = start_of(plan, starts, area.j), end = start_of(plan, starts, area.j + area.cols);
    const size_t acc_row = block->acc_row;
    const ptrdiff_t a_row = block->a_row;
    const int centre = kernel->a_is_unsigned ? 0 : 0x80;
    block->loads_partial = p != 0 || first < end;
    if (p == 0 && first < end)
        memset(block->acc, 0, area.rows * acc_row * sizeof(uint32_t));
    for (size_t at = first; at < end; at++) {
        tw_outlier outlier;
        memcpy(&outlier, list + at * sizeof outlier, sizeof outlier);
        const size_t column = (uint16_t)(outlier.column - area.j), within = outlier.k - p;
        if (column >= area.cols || within >= block->k * kernel->depth)
            continue;
        const uint8_t *a = (const uint8_t *)block->a + within;
        uint32_t *acc = (uint32_t *)block->acc + column;
        for (size_t r = 0; r < area.rows; r++)
            acc[r * acc_row] += (uint32_t)(((a[tw_offset(r, a_row)] ^ centre) - centre) * outlier.weight);
    }
}
