/* What the OpenCL kernels take by value, after their buffers. Both the host and every kernel compile these lines. */
#ifndef TW_CL_ARGUMENTS_H
#define TW_CL_ARGUMENTS_H

#include "core/kernel.h"

/* Compilers disagree about padding, so no struct here has any: each is as large as its members' sum. */
#define TW_CL_HAS_NO_PADDING(type, bytes) typedef char type##_has_no_padding[sizeof(type) == (bytes) ? 1 : -1]
TW_CL_HAS_NO_PADDING(tw_stage, 8 + 8 + 8 * 4);
TW_CL_HAS_NO_PADDING(tw_epilogue_constants, 4 * 8 + 2 * 4 + sizeof(tw_stage));
TW_CL_HAS_NO_PADDING(tw_op_constants, sizeof((tw_op_constants *)0)->words);

typedef struct tw_cl_shape {
    uint64_t batch[4], rows, cols;
} tw_cl_shape;

/* The launch geometry is worked out here, both for plans and for the constants of fixed-shape kernels. */
TW_VERB uint64_t tw_cl_count_tiles(tw_cl_shape x, uint64_t rows, uint64_t cols)
{
    return x.batch[0] * x.batch[1] * x.batch[2] * x.batch[3] * ((x.rows + rows - 1) / rows) *
           ((x.cols + cols - 1) / cols);
}

/* Where an operand lies in its buffer, in bytes. */
typedef struct tw_cl_strides {
    int64_t offset, batch[4], row, col;
} tw_cl_strides;

/* A spec's kernels make their arguments with these two. Where an initialiser has a constant array beside a variable,
 * clang copies that array from a private global, on which Mesa 22.3 crashes. */
TW_VERB tw_cl_shape tw_cl_stack_shape(uint64_t matrices, uint64_t rows, uint64_t cols)
{
    return (tw_cl_shape){{1, 1, 1, matrices}, rows, cols};
}

TW_VERB tw_cl_strides tw_cl_stack_strides(int64_t matrix, int64_t row, int64_t col)
{
    return (tw_cl_strides){0, {0, 0, 0, matrix}, row, col};
}

/* Elementwise kernels take the buffers out, and then three inputs. Each work-item makes up to 16 bytes of a row. */
typedef struct tw_cl_elementwise {
    tw_cl_shape shape;
    tw_cl_strides out, in[3];
    uint64_t items;
    tw_op_constants constants;
} tw_cl_elementwise;
TW_CL_HAS_NO_PADDING(tw_cl_elementwise, sizeof(tw_cl_shape) + 4 * sizeof(tw_cl_strides) + 8 + sizeof(tw_op_constants));

/* Reductions take the buffers out and a. Each work-item makes one channel of one pixel. */
typedef struct tw_cl_reduction {
    tw_sliding sliding;
    int64_t out_offset, a_offset;
    tw_op_constants constants;
} tw_cl_reduction;
TW_CL_HAS_NO_PADDING(tw_cl_reduction, sizeof(tw_sliding) + 2 * sizeof(int64_t) + sizeof(tw_op_constants));

TW_VERB uint64_t tw_cl_count_outputs(const tw_sliding *x)
{
    return (uint64_t)(x->images.count * x->y.outputs * x->x.outputs * x->channels);
}

/* Layout kernels take the buffers out and a. The shape is a's. */
typedef struct tw_cl_layout {
    tw_cl_shape shape;
    tw_cl_strides out, a;
    uint64_t items;
    uint64_t width, panels;
    uint64_t run, runs; /* `run` work-items write side by side, and the next ones take another panel */
} tw_cl_layout;
TW_CL_HAS_NO_PADDING(tw_cl_layout, sizeof(tw_cl_shape) + 2 * sizeof(tw_cl_strides) + 5 * sizeof(int64_t));

/* Fills in the rest of a layout op that cuts a into panels. A work-item makes four pieces. Eight neighbours fill a
 * cache line of one panel, and the next eight use the rest of the lines that those read. */
TW_VERB tw_cl_layout tw_cl_cut(tw_cl_layout x, uint64_t element, uint64_t width)
{
    const uint64_t share = (uint64_t)4 * TW_CL_PIECE_BYTES,
                   items = (x.shape.rows * width * element + share - 1) / share;
    x.width = width;
    x.panels = (x.shape.cols + width - 1) / width;
    x.run = x.a.col == (int64_t)element && items > 8 ? 8 : items + (items == 0);
    x.runs = (items + x.run - 1) / x.run;
    x.items = tw_cl_count_tiles(x.shape, x.shape.rows + (items == 0), width) * x.run * x.runs;
    return x;
}

/* A or B in the workspace.
 *
 *     panels   For each matrix, panels of K vectors. The strides count vectors.
 *     tensor   For each matrix, shape.rows lines along K. They are copied in shape.cols runs. */
enum { TW_CL_LINES = 32, TW_CL_RUN_BYTES = 1024 };
typedef struct tw_cl_packing {
    tw_cl_shape shape;
    tw_cl_strides strides;
} tw_cl_packing;

/* Matmul kernels take the buffers out, a, b, c, bias, multipliers, shifts, scales and the workspace. The shape is
 * out's. The kernel `weights` writes packed weights as its out: part_k is then their K with its padding, partials_at
 * the place of their bias, and out_size the size of an element of that. */
typedef struct tw_cl_matmul {
    tw_cl_shape shape;
    tw_cl_strides out, a, b, c;
    int64_t bias_at, bias_step, multipliers_at, shifts_at, scales_at, workspace_at;
    int64_t sums_at;   /* of the columns, from the start of each matrix of packed weights */
    uint64_t k, items; /* line_up: the work-groups that copy A */

    /* Where K is split, each part leaves its accumulators in the workspace, and `join` adds them up. */
    uint64_t part_k, part_bytes, partials_at;
    uint32_t parts, joined_parts; /* the first is 1 for `join` */

    tw_cl_packing copy_of_a, copy_of_b;
    uint64_t copied_vectors;
    tw_convolution convolution;
    uint64_t group_cols; /* conv2d: the channels of out that are cut into fours together */
    tw_epilogue_constants epilogue;
    int32_t a_flip, a_zero, b_flip, b_zero; /* a byte x stands for (int8_t)(x ^ flip) - zero */
    uint32_t out_size, has_c, has_bias, is_packed;
    uint32_t k_lanes;        /* skinny: work-items that share one output; a power of two that divides the group */
    uint32_t is_along_k;     /* skinny: the larger operand is dense along K, and so those work-items are neighbours */
    uint32_t copied, unused; /* tensor: bit 0 if A is read from its copy, and bit 1 for B */
} tw_cl_matmul;
TW_CL_HAS_NO_PADDING(tw_cl_matmul, sizeof(tw_cl_shape) + 4 * sizeof(tw_cl_strides) + 2 * sizeof(tw_cl_packing) +
                                       sizeof(tw_convolution) + sizeof(tw_epilogue_constants) + 14 * sizeof(int64_t) +
                                       14 * sizeof(int32_t));

/* The blocks of `few` lines of the smaller operand by `wide` lines of the larger. */
TW_VERB uint64_t tw_cl_count_skinny(tw_cl_shape x, uint64_t few, uint64_t wide)
{
    return x.rows <= x.cols ? tw_cl_count_tiles(x, few, wide) : tw_cl_count_tiles(x, wide, few);
}

#endif
