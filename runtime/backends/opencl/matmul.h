/* A matmul on a device: the choice of its kernel, its arguments, and its packed weights. */
#ifndef TW_CL_MATMUL_H
#define TW_CL_MATMUL_H

#include "device.h"
#include "ops/matmul/matmul.h"

typedef struct tw_cl_choice {
    const tw_cl_kernel *kernel;
    size_t parts, part_k; /* of K */
    size_t k_lanes;       /* for skinny */
} tw_cl_choice;

TW_INLINE tw_variant tw_cl_variant_of(const tw_matmul_problem *problem)
{
    return (tw_variant){.a = problem->a_type == TW_U8 ? (uint8_t)TW_S8 : problem->a_type}; /* u8 shares s8's kernels */
}

/* Of an accumulator, and of a factor in a panel. */
TW_INLINE size_t tw_cl_word_size(const tw_matmul_problem *problem)
{
    return problem->a_type == TW_F64 ? sizeof(double) : sizeof(float);
}

/* Which operands the tensor cores cannot read in place, as tw_cl_matmul's `copied`; and whether they read B across. */
TW_PRIVATE uint32_t tw_cl_needed_copies(const tw_cl_matmul *x, size_t element, bool *is_b_across);

/* `is_lean` asks for a schedule that needs no workspace. */
TW_PRIVATE tw_cl_choice tw_cl_choose(const tw_cl *cl, const tw_matmul_problem *problem, const tw_cl_matmul *x,
                                     bool is_lean);

/* The kernel of mma.sync that can take the place of this one of wgmma, or NULL. */
TW_PRIVATE const tw_cl_kernel *tw_cl_stand_in(const tw_cl *cl, const tw_cl_kernel *kernel);

TW_PRIVATE void tw_cl_plan_matmul(const tw_cl *cl, const tw_matmul_plan *plan, const tw_cl_operands *operands,
                                  tw_cl_task *task);

/* Packed weights, in bytes from their start; see weights.c. */
typedef struct tw_cl_weights {
    tw_cl_shape shape;
    tw_cl_strides b;
    size_t padded_k, sums_at, bias_at, size;
} tw_cl_weights;

TW_PRIVATE tw_cl_weights tw_cl_lay_out_weights(const tw_matmul_plan *plan);

/* The task of tw_cl_pack_weights, whose out is the packed weights. */
TW_PRIVATE void tw_cl_plan_packing(const tw_cl *cl, const tw_matmul_plan *plan, const tw_cl_operands *operands,
                                   tw_cl_task *task);

#endif
