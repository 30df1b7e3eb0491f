/* The kernel records: all that the runtime, the regression and the benchmarks know of generated code. */
#ifndef TW_KERNEL_H
#define TW_KERNEL_H

#include "cost.h"
#include "registry.h"
#include "sliding.h"

/* Stands for a function of any type. */
typedef void tw_function(void);

/* What every record starts with. */
typedef struct tw_kernel {
    const char *name;
    uint32_t isa;
    uint8_t type;
    uint16_t rows, cols; /* the register block */
} tw_kernel;

/* Runs a layout op on a rows x cols matrix. Strides count bytes, and neither pointer needs any alignment. Only the size
 * of the kernel's type matters. `transpose` needs at least its block, and `interleave` a multiple of its block's rows
 * and at least its columns. */
typedef void tw_layout_fn(const char *in, ptrdiff_t in_stride, char *out, ptrdiff_t out_stride, size_t rows,
                          size_t cols);

/* Transposes `count` pixels, at least a vector of them, of a few channels. It splits them into a plane for each
 * channel, or merges such planes. The strides are those between pixels and between planes. */
typedef struct tw_thin_kernel {
    uint8_t channels; /* of dense pixels; or 0 for any, which must be dense only if they are narrower than a segment */
    uint8_t spare;    /* pixels that must follow, because it reads or overwrites part of them */
    tw_layout_fn *run;
} tw_thin_kernel;

typedef struct tw_layout_kernel {
    tw_kernel kernel;
    tw_layout_fn *run;
    bool is_for_set_aliasing; /* it beats the next kernel only where the rows of out alias in the cache's sets */
    uint8_t lanes;            /* for a transpose's thin kernels; 0 if it has none */
    const tw_thin_kernel *splits, *merges; /* each list ends with the kernel for any number of channels */
} tw_layout_kernel;

/* The kernels that a copy may use where the layouts suit them. Each may be NULL. */
typedef struct tw_copiers {
    size_t element; /* bytes */
    const tw_layout_kernel *transpose, *transpose1xw, *interleave;
} tw_copiers;

/* Writes B as panels of nr columns, a group of `depth` consecutive rows at a time. */
typedef struct tw_packer {
    uint16_t nr, depth;
    tw_copiers elements; /* they interleave the rows of a group */
    tw_copiers groups;   /* and these cut the groups into panels */
} tw_packer;

enum { TW_ELEMENTWISE_INPUTS = 3 };

/* Dense rows of elements, whose strides count bytes. A row of input x is read at i & mask[x], so a mask of 0
 * broadcasts; such an input holds its value for as many vectors as the kernel unrolls. */
typedef struct tw_elementwise_run {
    const void *in[TW_ELEMENTWISE_INPUTS];
    size_t mask[TW_ELEMENTWISE_INPUTS];
    void *out;
    size_t rows;
    ptrdiff_t in_row[TW_ELEMENTWISE_INPUTS], out_row;
} tw_elementwise_run;

typedef void tw_elementwise_fn(const tw_elementwise_run *run, const tw_op_constants *constants, size_t count);

/* Computes channels [first, last) of the lines [line, line_end) of a reduction. */
typedef void tw_reduction_fn(const tw_sliding *sliding, const tw_op_constants *constants, const void *a, void *out,
                             size_t line, size_t line_end, size_t first, size_t last);

/* Quantises dense rows of `count` floats, each with a scale of its own, which it writes. Strides count bytes. */
typedef void tw_by_rows_fn(const char *in, ptrdiff_t in_row, char *out, ptrdiff_t out_row, char *scales,
                           ptrdiff_t scale_row, size_t rows, size_t count);

/* The roundings of a variant for integers that are not scaled at all, and of one whose function is a tw_by_rows_fn. */
enum { TW_ROUND_NONE = 128, TW_ROUND_BY_ROW };

/* What one function of an elementwise op or of a reduction computes. */
typedef struct tw_variant {
    uint8_t a, b, out; /* the types of the first two inputs and of the result */
    uint8_t rounding;
    bool wraps;
} tw_variant;

TW_INLINE bool tw_same_variant(const tw_variant *x, const tw_variant *y)
{
    return tw_same_bytes(x, y, sizeof *x);
}

typedef struct tw_variant_kernel {
    tw_kernel kernel;           /* its type is the first input's, and its columns are the vectors that it unrolls */
    const tw_variant *variants; /* ends with TW_NONE */
    tw_function *const *functions;
} tw_variant_kernel;

typedef struct tw_epilogue tw_epilogue;

/* What else the epilogue needs to turn accumulators of bytes into floats; see ops/matmul/dequantise.h. */
typedef struct tw_dequantisation {
    const float *row_scales;
    ptrdiff_t row_step;  /* in elements */
    const void *bias;    /* of out's type, or NULL */
    int32_t term_factor; /* of the epilogue's own bias */
    bool is_inline;      /* out is f32, with a bias and no c or clamp, so the main microkernel may do it all */
} tw_dequantisation;

/* Applies the epilogue to rows x cols accumulators and writes them to its out at (i, j). */
typedef void tw_store_fn(const tw_epilogue *epilogue, const void *acc, size_t acc_row, size_t i, size_t j, size_t rows,
                         size_t cols);

/* What becomes of the accumulators of one cache block. Strides count elements. */
struct tw_epilogue {
    const tw_epilogue_constants *constants;
    tw_store_fn *store;
    bool is_inline;       /* it is applied to accumulators that are still in registers */
    bool dequantises;     /* then microkernels call `store` for each tile, so that its stores overlap the next tile */
    const void *bias, *c; /* or NULL */
    void *out;
    ptrdiff_t c_row, out_row;

    /* Integers. For bytes the store function always has a bias, padded to whole vectors; and row i's accumulators
     * gain row_factor * row_sums[i * lanes] unless that factor is 0. Inline, the next two are padded too. */
    const int32_t *multipliers, *shifts; /* per channel; each of the three may be NULL */
    const float *scales;
    union {
        const uint32_t *row_sums;
        const tw_dequantisation *dequantisation; /* where out is a float, B has no zero point */
    };
    uint32_t row_factor;
};

/* One cache block of a matmul, as the microkernels see it. It is k groups deep, each of the kernel's `depth`
 * consecutive elements. Strides count elements, and group p starts at
 *
 *     A(i, p) = a[i * a_row + p * a_step]
 *     B(p, j) = b[j / nr * b_panel + p * b_step + j % nr * depth]
 *
 * so packed panels (b_step = nr * depth) and a row-major B in the caller's memory (b_panel = nr) are the same to a
 * kernel. For a depthwise kernel each column has an A of its own. Each tap_depth of its elements lie together, and the
 * qth such part starts at a[i * a_row + taps[q] + j * tap_depth]. */
typedef struct tw_block {
    size_t k;
    const void *a, *b;
    ptrdiff_t a_row, a_step, b_step, b_panel;
    const ptrdiff_t *taps;

    /* What is worth prefetching: next_b bytes on from each part of b; or, if that is 0, from the address
     * next_a + i * next_a_row while on row i. */
    size_t next_b;
    uintptr_t next_a, next_a_row;

    struct {
        ptrdiff_t b_col; /* unless it is 0, B is read along its columns, which lie this far apart */
        bool a_is_unsigned, b_is_unsigned, out_is_unsigned;
        bool shifts_in_unit;
        void *scratch;
    } for_matrix_unit;

    /* Where K is cut into cache blocks, partial accumulators are stored here and loaded again. Each stays one chain of
     * multiply-adds, so blocking changes no bit of the result. Microkernels for bytes also leave their finished
     * accumulators here, unless the epilogue is inline. */
    void *acc;
    size_t acc_row;
    bool loads_partial, stores_partial;

    tw_epilogue epilogue;
} tw_block;

/* Computes rows [i, i_end) and columns [j, j_end) of a cache block. The rows are whole tiles. The last column of tiles
 * may be ragged, but B is read to the tile's full width. */
typedef void tw_microkernel_fn(const tw_block *block, size_t i, size_t i_end, size_t j, size_t j_end);

/* A quantised layer of one row, whose packed weights start with its bias and may hold its per-channel parameters. */
typedef struct tw_row_layer {
    size_t k, n, width;                          /* K is whole groups; the last is the columns in a panel */
    size_t panels_at, shifts_at, multipliers_at; /* in the weights; the last two are 0 if the stage has one scale */
    uint8_t flip;
} tw_row_layer;

/* Runs all of such a layer, for an output stage that a microkernel could apply inline. */
typedef void tw_row_layer_fn(const tw_row_layer *layer, const tw_stage *stage, const void *a, const char *weights,
                             void *out);

typedef struct tw_microkernel {
    uint16_t rows, cols;
    uint8_t step[TW_CLASSES]; /* the instructions of one k-step */
    tw_microkernel_fn *run;
    tw_row_layer_fn *row_layer; /* in such tiles, or NULL */
} tw_microkernel;

typedef struct tw_gemv_mode {
    bool adds;        /* to what acc holds */
    uint8_t flips[2]; /* a byte of x, and of a row, stands for (its unsigned value ^ flip) - zero */
    uint8_t zeros[2];
} tw_gemv_mode;

/* acc[r * acc_step] = the dot product of x with row r, for `count` rows of k elements that lie `stride` apart. */
typedef void tw_gemv_dot_fn(const void *x, const void *rows, ptrdiff_t stride, size_t count, size_t k, void *acc,
                            size_t acc_step, tw_gemv_mode mode);

/* Adds x[p] times row p to acc, for k rows of n elements that lie `stride` apart. x is packed as A would be. */
typedef void tw_gemv_axpy_fn(const void *x, const void *rows, ptrdiff_t stride, size_t k, size_t n, void *acc);

/* Converts rows x k of A to the type that microkernels read. Strides count elements. Bytes are XORed with `flip`. */
typedef void tw_widen_fn(const void *in, ptrdiff_t in_row, void *out, size_t out_row, size_t rows, size_t k,
                         uint8_t flip);

typedef struct tw_matmul_output {
    uint8_t type;
    tw_store_fn *store;
    tw_copiers copiers; /* for a c or an out whose rows are not dense */
} tw_matmul_output;

typedef struct tw_matmul_kernel tw_matmul_kernel;
struct tw_matmul_plan;

/* A macro-kernel computes rows x cols of one cache block. */
typedef void tw_macro_kernel_fn(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, size_t cols);

/* Hardware that multiplies whole tiles. It takes bytes of either sign, and has its own blocking and macro-kernel. */
typedef struct tw_matrix_unit {
    void (*block)(struct tw_matmul_plan *plan);
    tw_macro_kernel_fn *macro_kernel;
} tw_matrix_unit;

struct tw_matmul_kernel {
    tw_kernel kernel;          /* rows is mr and cols is nr */
    uint16_t a_types, b_types; /* as bits */
    uint8_t acc_size;
    uint8_t depth;                     /* kr */
    bool paired;                       /* the microkernels read two rows of A as one, with alternating groups */
    bool a_is_unsigned;                /* for bytes; B is always signed */
    uint8_t tap_depth;                 /* 0 unless the kernel is depthwise, for conv2d alone; see tw_block */
    bool flushes;                      /* takes subnormal floats for zero */
    uint8_t a_size;                    /* bytes in an element of A as the microkernels read it */
    uint16_t lanes;                    /* columns in the narrowest tile */
    const tw_matrix_unit *matrix_unit; /* or NULL, and then the fields up to `widen` describe microkernels */
    uint16_t kc;                       /* the depth at which a micro-panel of A stays in L1 */
    uint32_t b_bytes;                  /* how much of B stays in L2 */
    bool widens;                       /* whether A may have to be converted for the microkernels */
    bool has_inline_epilogue;
    uint8_t tall_rows; /* of a microkernel for one vector of columns, first in the list: a power of two, or 0 */
    uint8_t packed_steps, packed_iteration[TW_CLASSES]; /* in one iteration of the loop of `packed` */
    const tw_core *core;                                /* whose costs the planner goes by; NULL if small */
    tw_microkernel_fn *packed;          /* the mr x nr microkernel, unrolled for dense rows of A and packed B */
    const tw_microkernel *microkernels; /* for any strides: heights from mr to 1, each from widest to `lanes` */
    tw_gemv_dot_fn *gemv_dot;           /* not for s32, and not in a small build; the next is for floats, if kr is 1 */
    tw_gemv_axpy_fn *gemv_axpy;
    tw_widen_fn *widen;                          /* if it `widens`; for microkernels, in any build with conv2d */
    const tw_layout_kernel *interleave;          /* the groups of two `paired` rows, or the taps of a depthwise group */
    tw_packer packer;                            /* it gathers A too */
    const tw_matmul_output *outputs;             /* ends with TW_NONE */
    const tw_matmul_kernel *for_bounded_weights; /* with the same nr, or NULL; see ops/matmul/outliers.h */
    uint8_t pair_distance, largest_pair;         /* in that kernel's own record */
};

typedef struct tw_type_info {
    char name[7];
    uint8_t size;
    int32_t min, max; /* of an integer type, as far as they fit */
} tw_type_info;

TW_INLINE bool tw_is_float(uint32_t type)
{
    return (TW_FLOAT_TYPES >> type & 1) != 0;
}

typedef struct tw_isa_info {
    char name[12];
    uint32_t with_fallbacks; /* its own bit, and those of the ISAs that every CPU with it has too */
} tw_isa_info;

extern const tw_type_info tw_types[TW_TYPE_COUNT];
extern const tw_isa_info tw_isas[]; /* by the position of their bits, and then an empty name */

#endif
