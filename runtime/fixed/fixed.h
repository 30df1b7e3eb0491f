/* What the kernels of a spec rest on, and the records by which init finds them. */
#ifndef TW_ORDER_H
#define TW_ORDER_H

#include "base/half.h"
#include "ops/matmul/pack.h"

/* The place `offset` bytes past the first cache line that starts in a workspace. */
TW_INLINE void *tw_scratch(void *workspace, size_t offset)
{
    return (char *)workspace + tw_misalignment(workspace) + offset;
}

/* With ties up. */
TW_INLINE int64_t tw_shift_s64_to_nearest(int64_t x, unsigned count)
{
    return count == 0 ? x : (x >> count) + (x >> (count - 1) & 1);
}

/* The weights of one kernel, which lie as those of a plan do after their tag. */
typedef struct tw_weights_layout {
    tw_packer packer;
    size_t k, n;
    ptrdiff_t row, col; /* of the caller's b, in bytes */
    size_t bias_size, bias_bytes;
    bool is_unsigned, flips;
    int32_t a_zero, b_zero; /* the first as the kernel reads A, and the second as the caller has B */
} tw_weights_layout;

TW_PRIVATE void tw_pack_ordered(const tw_weights_layout *layout, const void *b, const void *bias, void *packed);

/* Stands for a function of any type. */
typedef void tw_function(void);

typedef struct tw_ordered_kernel {
    tw_kernel kernel; /* its columns are those of a panel of packed weights, or 0 */
    tw_function *function;
    size_t workspace;
    size_t pays_up_to;                /* elements of out; for more, the general kernels are as fast or faster */
    bool reorders;                    /* it adds floats in another order than the general tiles */
    const tw_weights_layout *weights; /* for the tools */
} tw_ordered_kernel;

typedef union tw_any_desc {
    tw_matmul_desc matmul;
    tw_requantize_desc requantize;
    tw_transpose_desc transpose;
    tw_interleave_desc interleave;
    tw_transpose1xw_desc transpose1xw;
    tw_add_desc add;
    tw_mul_desc mul;
    tw_qmul_desc qmul;
} tw_any_desc;

/* An entry of a spec. `size` is the one that it leaves to run time. */
typedef struct tw_order {
    const char *op;
    size_t number;                        /* among the spec's entries, from 1 */
    size_t rows, cols;                    /* of out; 0 if they depend on the size */
    uint16_t size_tensor, size_dimension; /* the offset of a tensor in the descriptor, and a count from its end; or 0 */
    tw_status (*init)(tw_plan *plan, const tw_any_desc *desc);
    void (*describe)(tw_any_desc desc[], size_t size);
    void (*call)(tw_function *function, const tw_operands *operands, size_t size, void *workspace);
    const tw_ordered_kernel *kernels; /* best first, and then one with no function */
} tw_order;

extern const tw_order tw_orders[]; /* ends with a NULL op */

#endif
