/* The kernels multiply bytes as they are. With A and B in the kernel's own signedness,
 *
 *     sum (a - za) * (b - zb) = sum a * b  -  zb * sum a  -  za * sum b  +  K * za * zb
 *
 * and all of it wraps at 32 bits. The last two terms go into the bias, and the store adds the second. The microkernels
 * themselves make the sums of a and of b, against an operand of ones that has no stride. */
#include "matmul.h"

TW_PRIVATE void tw_sum_rows(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, void *sums,
                            bool continues)
{
    tw_block counting = *block;
    counting.b = tw_ones()->s8;
    counting.b_step = counting.for_matrix_unit.b_col = 0;
    counting.acc = sums;
    counting.acc_row = kernel->lanes;
    counting.loads_partial = continues;
    counting.stores_partial = true;
    tw_macro_kernel(kernel, &counting, rows, kernel->lanes);
}

TW_PRIVATE void tw_sum_columns(const tw_matmul_plan *plan, const tw_matmul_kernel *kernel, const tw_block *block,
                               size_t cols, void *sums)
{
    tw_block counting = *block;
    counting.k = plan->bytes.a_zero != 0 ? block->k : 0;
    counting.a = kernel->a_size == 1 ? (const void *)tw_ones()->s8 : tw_ones()->s16;
    counting.a_row = counting.a_step = 0;
    counting.acc = sums;
    counting.stores_partial = true;
    tw_macro_kernel(kernel, &counting, 1, cols);
}

TW_PRIVATE void tw_fold_columns(const tw_matmul_plan *plan, void *sums, const tw_view *bias, size_t cols)
{
    /* The zeros that pad B's last group were flipped to -128 along with the rest. */
    const size_t padding = (0 - plan->gemm.k) & (tw_matmul_kernel_of(plan)->depth - 1U);
    const uint32_t a_zero = tw_is_gemv(plan) ? 0 : (uint32_t)plan->bytes.a_zero,
                   excess = plan->bytes.flips_b ? 128 * (uint32_t)padding : 0;
    const uint32_t constant = a_zero * ((uint32_t)plan->gemm.k * (uint32_t)plan->bytes.b_zero - excess);
    uint32_t *terms = sums;
    for (size_t j = 0; j < cols; j++) {
        uint32_t addend = 0;
        if (bias != NULL)
            memcpy(&addend, tw_view_at(*bias, 0, j).data, sizeof addend);
        terms[j] = addend + constant - a_zero * terms[j];
    }
}
