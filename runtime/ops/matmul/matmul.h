/* The plan of a matmul, shared by its validation, its blocking, its loops and its packed weights. */
#ifndef TW_MATMUL_H
#define TW_MATMUL_H

#include "core/slices.h"
#include "pack.h"

/* Byte strides of an operand, with its transpose flag already applied. */
typedef struct tw_matmul_strides {
    ptrdiff_t batch[TW_BATCH_RANK], row, col;
} tw_matmul_strides;

/* The strategy by which the microkernels read B. */
typedef enum tw_b_strategy {
    TW_B_PREPACKED, /* panels from tw_pack_weights */
    TW_B_PACKED,    /* panels in the workspace, a cache block at a time */
    TW_B_IN_PLACE,  /* its own dense rows; or columns, for a matrix unit */

    /* A GEMV kernel fills the accumulators, and the microkernels only apply the epilogue. */
    TW_B_GEMV_DOT, /* by dot products, along B's columns */
    TW_B_GEMV_AXPY /* by axpy, from B's dense rows, for a single row of A */
} tw_b_strategy;

/* The loops of run.c, outermost first: mc rows, nc columns, kc of the depth, then ma rows. */
typedef struct tw_blocking {
    size_t nc, mc, kc, ma;
    size_t a_row; /* elements between the rows of A in the workspace */
    tw_b_strategy b_strategy;
    bool gather_a, gather_bias, gather_c, scatter_out; /* rows that are not dense pass through the workspace */
    bool gather_b;                                     /* for dot products: its columns are not dense */
    bool widens_a, shifts_edge, keeps_acc;
    bool requantises_inline; /* unless the per-channel shifts forbid it */
    bool shifts_in_unit;     /* a matrix unit applies the output stage too */
    /* Offsets in a slice's workspace. */
    size_t b_at, gathered_a_at, widened_a_at, paired_a_at, acc_at, row_sums_at, bias_at, c_at, scratch_at, out_at,
        channels_at, float_bias_at;
} tw_blocking;

/* A depthwise convolution takes nc channels and ma pixels of a line of out at a time; see ops/conv2d/depthwise.c. */
typedef struct tw_ring {
    size_t slots, slot_bytes; /* a slot holds one row of a, as the microkernels read it */
    size_t row_at, repeated_at, slots_at, held_at, taps_at;
} tw_ring;

/* What packing found, as the positions of bits. The first means a layout for the kernel for bounded weights. */
enum { TW_IS_BOUNDED, TW_HAS_OUTLIERS, TW_HAS_INLINE_SHIFTS };

/* Which per-channel parameters were packed, as bits, and what the check of their values depended on. */
typedef struct tw_channel_tag {
    uint32_t vectors, unused;
    float row_scale, out_scale;
} tw_channel_tag;

typedef struct tw_weights_tag {
    uint32_t magic;
    uint16_t data_offset, flags;
    tw_channel_tag channels;
    /* From here on there is no padding, so that tags compare as bytes. */
    uint32_t isa;
    uint16_t nr;
    uint8_t type, bias_type;
    int16_t a_zero, b_zero;
    uint16_t b_was_unsigned, run;
    uint64_t k, n, batch[TW_BATCH_RANK];
} tw_weights_tag;

/* What tw_pack_weights reads, and the layout that it writes; see weights.c. */
typedef struct tw_weights {
    tw_weights_tag tag;
    tw_footprint b, bias;
    tw_weights_layout layout; /* of one matrix */
    size_t batch[TW_BATCH_RANK], panel_bytes, matrix_bytes;
    ptrdiff_t batch_strides[TW_BATCH_RANK]; /* of the caller's b */
    size_t outliers_at, most_outliers;      /* see outliers.h; the first is 0 where there can be none */
    size_t channels_at, channel_bytes;      /* see per_channel.h */
    size_t float_bias_at;                   /* in each matrix; see dequantise.h */
} tw_weights;

/* How the caller's bytes become the kernel's, and their zero points after that. All 0 for other types. */
typedef struct tw_byte_operands {
    uint8_t a_flip;
    bool flips_b;
    int32_t a_zero, b_zero;
} tw_byte_operands;

typedef struct tw_matmul_problem {
    tw_epilogue_constants epilogue;
    size_t m, n, k, batch[TW_BATCH_RANK]; /* k is 0 where alpha is */
    tw_matmul_strides a, b, c, out;       /* for packed weights, b has only batch strides, which count matrices */
    tw_matmul_strides row_scales;
    ptrdiff_t bias_stride;
    int32_t a_zero_point, b_zero_point;
    uint8_t a_type, b_type, out_type;
    uint8_t element, out_size, bias_size; /* bytes in an element of a or b, of c or out, and of the bias */
    bool has_c, has_bias, is_packed;
    bool has_row_scales, has_float_bias; /* if it dequantises, and then it has no other bias */
    bool has_windows; /* A is those of the plan's convolution, and its strides count the pixels of out */
} tw_matmul_problem;

/* All of a matmul in one call; see direct.c. */
typedef struct tw_direct_call {
    const tw_matmul_kernel *kernel;
    tw_microkernel_fn *sole;    /* or NULL, if it takes the macro-kernel */
    tw_row_layer_fn *row_layer; /* or NULL */
    bool widens;
    tw_block block; /* without its pointers */
} tw_direct_call;

typedef struct TW_MAY_ALIAS tw_matmul_plan {
    tw_plan_head head;
    tw_matmul_problem problem;
    /* What the CPU computes: the problem; or if it `is_swapped`, out' = B' * A'; or a matrix for each group. */
    tw_matmul_problem gemm;
    bool is_swapped, is_direct;
    uint8_t layer_flags; /* which packed weights must have for a row_layer, and TW_HAS_OUTLIERS must be clear */
    const tw_matmul_output *output;
    tw_byte_operands bytes;
    tw_blocking blocking;
    tw_weights weights;
    union {
        struct {                      /* if it `is_direct` */
            tw_direct_call direct[2]; /* the second is for bounded weights */
            tw_row_layer layer;
        };
        struct { /* if the problem `has_windows`, and so is not direct */
            tw_convolution convolution;
            tw_ring ring;
        };
    };
} tw_matmul_plan;

_Static_assert(sizeof(tw_matmul_plan) <= sizeof(tw_plan), "a matmul plan fits the caller's storage");

TW_INLINE const tw_matmul_kernel *tw_matmul_kernel_of(const tw_matmul_plan *plan)
{
    return (const tw_matmul_kernel *)plan->head.kernel;
}

TW_INLINE bool tw_has_matrix_unit(const tw_matmul_kernel *kernel)
{
    return TW_HAS_MATRIX_UNIT && kernel->matrix_unit != NULL;
}

TW_INLINE size_t tw_vector_bytes(const tw_matmul_kernel *kernel)
{
    return (size_t)kernel->lanes * kernel->acc_size;
}

/* Floats can be multiplied in place, but not by a dot instruction. With few rows, a kernel without one is faster. */
TW_INLINE bool tw_repays_groups(const tw_kernel *kernel, size_t m, bool is_packed)
{
    return !tw_builds(TW_FLOAT_TYPES) || !tw_is_float(kernel->type) || ((const tw_matmul_kernel *)kernel)->depth == 1 ||
           is_packed || m >= TW_LEAST_GROUPED_ROWS;
}

TW_INLINE bool tw_has_windows(const tw_matmul_plan *plan)
{
    return TW_HAS_CONV2D && plan->problem.has_windows;
}

TW_INLINE bool tw_is_depthwise_kernel(const tw_kernel *kernel)
{
    return TW_HAS_CONV2D && ((const tw_matmul_kernel *)kernel)->tap_depth != 0;
}

TW_INLINE bool tw_is_depthwise(const tw_matmul_plan *plan)
{
    return tw_is_depthwise_kernel(plan->head.kernel);
}

/* The taps that are padded to whole groups. A group whose taps lie apart may span two rows of the window. */
TW_INLINE size_t tw_depthwise_run(const tw_matmul_plan *plan)
{
    const tw_matmul_kernel *kernel = tw_matmul_kernel_of(plan);
    return kernel->tap_depth == kernel->depth ? (size_t)plan->convolution.x.taps : plan->gemm.k;
}

/* The groups of a convolution are this batch dimension of `gemm`, and those before it are 1. */
enum { TW_GROUPS = TW_BATCH_RANK - 3 };

/* Which of a convolution's groups one matrix of `gemm` is for. */
TW_INLINE size_t tw_group_of(const tw_matmul_plan *plan, size_t matrix)
{
    const size_t *batch = plan->gemm.batch;
    return tw_has_windows(plan) && batch[TW_GROUPS] > 1 ? matrix / (batch[TW_GROUPS + 1] * batch[TW_GROUPS + 2]) : 0;
}

TW_INLINE bool tw_multiplies_bytes(const tw_matmul_plan *plan)
{
    return tw_builds(1 << TW_U8 | 1 << TW_S8) && plan->problem.element == 1;
}

TW_INLINE bool tw_multiplies_integers(const tw_matmul_plan *plan)
{
    return !tw_builds(TW_FLOAT_TYPES) || (tw_builds(~TW_FLOAT_TYPES) && !tw_is_float(plan->problem.a_type));
}

/* Whether it multiplies bytes into floats. */
TW_INLINE bool tw_dequantises(const tw_matmul_plan *plan)
{
    return tw_builds(TW_FLOAT_TYPES) && tw_multiplies_bytes(plan) && tw_is_float(plan->problem.out_type);
}

/* Unless its epilogue is inline or dequantises, a block of bytes leaves its accumulators to one call of `store`. */
TW_INLINE bool tw_stores_by_block(const tw_matmul_plan *plan)
{
    return tw_multiplies_bytes(plan) && !tw_has_matrix_unit(tw_matmul_kernel_of(plan));
}

TW_INLINE bool tw_is_gemv(const tw_matmul_plan *plan)
{
    return !TW_IS_SMALL && plan->blocking.b_strategy >= TW_B_GEMV_DOT;
}

/* Whether dots.c can compute a problem. */
TW_INLINE bool tw_suits_bare_dots(const tw_matmul_plan *plan)
{
    enum { MOST_OUTPUTS = 8 };
    const tw_matmul_problem *x = &plan->problem;
    return !TW_IS_SMALL && tw_batch_count(x->batch) > 1 && tw_size_product(x->m, x->n) <= MOST_OUTPUTS && x->k > 1 &&
           (x->a_type == TW_F32 || x->a_type == TW_F64) && !tw_has_windows(plan) && x->a.col == x->element &&
           x->b.row == x->element && x->out.row >= 0 && !x->has_bias && !x->has_c && !x->epilogue.scaled &&
           !x->epilogue.clamped;
}

TW_INLINE tw_view tw_matrix_of(const tw_matmul_problem *problem, const void *data, const tw_matmul_strides *x,
                               size_t index)
{
    return tw_view_of((const char *)data + tw_batch_offset(problem->batch, x->batch, index), x->row, x->col);
}

/* Dot products subtract B's zero point themselves. */
TW_INLINE bool tw_sums_rows(const tw_matmul_plan *plan)
{
    return plan->bytes.b_zero != 0 && !tw_is_gemv(plan);
}

/* Whether whatever follows a row of A, within its last group, meets only zeros. That does not help floats, since a
 * NaN times zero is a NaN. */
TW_INLINE bool tw_has_zero_padding(const tw_matmul_plan *plan)
{
    return !TW_IS_SMALL && tw_multiplies_integers(plan) && !plan->bytes.flips_b && plan->bytes.b_zero == 0 &&
           !tw_matmul_kernel_of(plan)->paired && !tw_is_gemv(plan);
}

TW_INLINE bool tw_is_small_b(const tw_matmul_plan *plan)
{
    return tw_size_product(plan->gemm.k, tw_magnitude(plan->gemm.b.row)) <= TW_SMALL_B_BYTES;
}

TW_INLINE bool tw_streams_b(const tw_matmul_plan *plan, tw_b_strategy strategy)
{
    return !TW_IS_SMALL && strategy == TW_B_IN_PLACE && !tw_is_small_b(plan);
}

TW_INLINE bool tw_has_strided_bias(const tw_matmul_problem *x)
{
    return x->has_bias && x->n > 1 && x->bias_stride != x->bias_size;
}

/* What passes through the workspace, for microkernels and a matrix unit alike. The bias of bytes always does, since the
 * zero points are folded into it, unless packing has done that. */
TW_INLINE bool tw_gathers_bias(const tw_matmul_plan *plan)
{
    return !plan->gemm.is_packed && (tw_multiplies_bytes(plan) || tw_has_strided_bias(&plan->gemm));
}

TW_INLINE bool tw_gathers_float_bias(const tw_matmul_problem *x)
{
    return x->has_float_bias && !x->is_packed && x->n > 1 && x->bias_stride != x->out_size;
}

TW_INLINE bool tw_gathers_c(const tw_matmul_plan *plan)
{
    return plan->gemm.has_c && plan->gemm.n > 1 && plan->gemm.c.col != plan->gemm.out_size;
}

TW_INLINE bool tw_scatters_out(const tw_matmul_plan *plan)
{
    return plan->gemm.n > 1 && plan->gemm.out.col != plan->gemm.out_size;
}

/* The columns in a panel of packed weights. A lone panel is no wider than it must be. If it would fill no more than
 * half a vector it has no padding at all, and the microkernels read on into the next groups, for lanes that they
 * discard. */
TW_INLINE size_t tw_panel_width(const tw_matmul_kernel *kernel, size_t n)
{
    return n <= kernel->lanes / 2U ? tw_max(n, 1)
                                   : tw_min(kernel->kernel.cols, tw_round_up(tw_min(n, UINT16_MAX), kernel->lanes));
}

TW_INLINE size_t tw_whole_lines(size_t bytes)
{
    return bytes <= SIZE_MAX - TW_CACHE_LINE ? tw_round_up(bytes, TW_CACHE_LINE) : SIZE_MAX;
}

/* Of the multipliers or the shifts of one cache block, in the workspace. */
TW_INLINE size_t tw_padded_channel_bytes(const tw_matmul_plan *plan)
{
    return plan->blocking.nc * sizeof(int32_t) + TW_WIDEST_VECTOR;
}

typedef struct tw_matmul_layouts {
    tw_layout a, b, c, bias, out;
} tw_matmul_layouts;

/* `meaning` names the size that it must share with out. */
TW_INLINE tw_status tw_read_bias(const tw_report *report, const tw_tensor *bias, tw_matmul_layouts *x,
                                 const char *meaning)
{
    TW_TRY(tw_read_optional_tensor(report, "bias", bias, &x->bias));
    if (x->bias.type == TW_NONE)
        return TW_OK;
    if (x->bias.rank != 1)
        return TW_FAIL(report, TW_INVALID, "bias.rank (%u) differs from that of a vector (1)", (unsigned)x->bias.rank);
    return tw_check_same_size(report, &x->bias, TW_COL, &x->out, TW_COL, meaning);
}

/* The steps of init that matmul and conv2d share. The first takes the best kernel of the op's list, which may be a
 * depthwise one if `takes_depthwise`. The caller then gives the problem its sizes, and its strides but c's. */
TW_PRIVATE tw_status tw_begin_matmul(const tw_report *report, tw_matmul_plan *plan, const tw_matmul_desc *desc,
                                     const tw_matmul_layouts *x, bool takes_depthwise);
TW_PRIVATE tw_status tw_finish_matmul(const tw_report *report, tw_matmul_plan *plan, const tw_matmul_desc *desc,
                                      const tw_matmul_layouts *x);
TW_PRIVATE bool tw_unwrap_weights(const tw_plan_head *head, tw_operands *operands);

TW_PRIVATE tw_matmul_strides tw_strides_of(const tw_layout *layout, bool transposed);

/* Fills in the plan's epilogue, once it has its kernel and its sizes. */
TW_PRIVATE tw_status tw_read_arithmetic(const tw_report *report, const tw_matmul_desc *desc, const tw_matmul_layouts *x,
                                        tw_matmul_plan *plan);

/* Fills in plan->blocking and reserves its workspace. A matrix unit chooses its own strategy. */
TW_PRIVATE void tw_block_matmul(tw_matmul_plan *plan, tw_b_strategy strategy);

/* The size of the fewest equal blocks, each rounded up to `multiple`, that cover `count` and stay within `limit`. */
TW_PRIVATE size_t tw_even_block(size_t count, size_t limit, size_t multiple);

/* Gives the plan a kernel of its type. */
TW_PRIVATE void tw_adopt_kernel(tw_matmul_plan *plan, const tw_kernel *kernel);

/* Takes the kernel and the strategy that cost the least on a core, and blocks the plan for them. The candidates are
 * those of `kernels` with the ISA and type of the plan's own kernel; or that one alone, if `kernels` is NULL. */
TW_PRIVATE void tw_choose_matmul(tw_matmul_plan *plan, const tw_kernel *const *kernels, const tw_core *core);

/* The cycles of the microkernels over rows x cols, for `steps` k-steps and then the end of a pass. */
TW_PRIVATE double tw_cost_of_macro_kernel(const tw_core *core, const tw_matmul_kernel *kernel, size_t rows, size_t cols,
                                          double steps, bool packed);

/* Adds the cost of a blocked plan that runs on microkernels, without the output stage of integers. */
TW_PRIVATE void tw_add_matmul_cost(tw_tally *x, const tw_matmul_plan *plan);

/* How rows divide into micro-panels: `tall` rows for the tall microkernel, `whole` rows in panels of mr, and then two
 * panels whose heights may be 0. A low tile has too few accumulators to hide the latency of its multiply-adds, so a
 * short last panel takes rows from the one before it: 7 rows are 4 and 3, not 6 and 1. A small build has few heights,
 * and ends with its lowest. */
typedef struct tw_micro_panels {
    size_t tall, whole, longer, last;
} tw_micro_panels;

TW_INLINE tw_micro_panels tw_micro_panels_of(const tw_matmul_kernel *kernel, size_t rows, size_t cols)
{
    const size_t mr = kernel->kernel.rows;
    if (TW_IS_SMALL)
        return (tw_micro_panels){0, rows - rows % mr, rows % mr - (rows % mr & kernel->paired),
                                 rows % mr & kernel->paired};
    const size_t tall = cols <= kernel->lanes && kernel->tall_rows != 0 ? rows & (0 - (size_t)kernel->tall_rows) : 0;
    rows -= tall;
    const size_t spare = rows < mr ? rows : rows % mr; /* NOLINT(clang-analyzer-core.DivideZero): mr is never 0 */
    const bool shares = rows > mr && spare != 0 && 2 * spare <= mr;
    const size_t whole = rows - spare - (shares ? mr : 0);
    const size_t longer = shares ? tw_round_up((mr + spare + 1) / 2, 1U + kernel->paired) : 0;
    return (tw_micro_panels){tall, whole, longer, rows - whole - longer};
}

/* The columns of a last panel that has only one vector. They go by themselves, in tall tiles. */
TW_INLINE size_t tw_lone_columns(const tw_matmul_kernel *kernel, size_t rows, size_t cols)
{
    if (TW_IS_SMALL || kernel->tall_rows == 0 || rows < kernel->tall_rows || cols <= kernel->kernel.cols)
        return 0;
    return cols % kernel->kernel.cols <= kernel->lanes ? cols % kernel->kernel.cols : 0;
}

/* The microkernel with the widest of the highest tiles that make up this height. */
TW_INLINE const tw_microkernel *tw_microkernel_for(const tw_matmul_kernel *kernel, size_t height)
{
    const tw_microkernel *ukernel = kernel->microkernels;
    while (TW_IS_SMALL ? height % ukernel->rows != 0 : height != ukernel->rows)
        ukernel++;
    return ukernel;
}

/* The unrolled microkernel stands in for the general one of its shape, if A and B are laid out for it. */
TW_INLINE tw_microkernel_fn *tw_function_of(const tw_matmul_kernel *kernel, const tw_microkernel *ukernel,
                                            const tw_block *block)
{
    return ukernel->rows == kernel->kernel.rows && ukernel->cols == kernel->kernel.cols &&
                   block->a_step == kernel->depth << kernel->paired &&
                   block->b_step == (ptrdiff_t)kernel->kernel.cols * kernel->depth
               ? kernel->packed
               : ukernel->run;
}

/* Makes every accumulator of a plan for s16 go to another store function. That fails if out would pass through the
 * workspace, or if a matrix unit would shift; a dense out with a shift for each column rules out both. */
TW_INLINE bool tw_replace_store(tw_matmul_plan *plan, const tw_matmul_output *output)
{
    plan->output = output;
    plan->is_direct = false;
    plan->head.fixed = NULL;
    return !plan->is_swapped && !plan->blocking.scatter_out && !plan->blocking.shifts_in_unit;
}

/* The first calls the second, unless the plan is direct or suits the third. */
TW_PRIVATE void tw_run_matmul(const tw_job *job);
TW_PRIVATE void tw_run_matmul_in_blocks(const tw_job *job);
TW_PRIVATE void tw_run_bare_dots(const tw_job *job);

/* Both compute rows x cols of one cache block with the microkernels that fit it best. The second is for a B whose rows
 * end within a vector; it needs a vector's worth of columns in all, and block->acc. */
TW_PRIVATE tw_macro_kernel_fn tw_macro_kernel, tw_unpadded_macro_kernel;

/* The microkernel that computes all of such a block, or NULL if it takes several. */
TW_PRIVATE const tw_microkernel *tw_sole_microkernel(const tw_matmul_kernel *kernel, size_t rows, size_t cols);

/* The last part of planning. It decides whether the plan `is_direct`. */
TW_PRIVATE void tw_plan_direct_calls(tw_matmul_plan *plan);

/* For bytes. The first two add the block's A or B to 32-bit sums, which start from 0 in the first block of K. The last
 * turns the columns' sums into the terms that stand in for the bias, which may be NULL. */
TW_PRIVATE void tw_sum_rows(const tw_matmul_kernel *kernel, const tw_block *block, size_t rows, void *sums,
                            bool continues);
TW_PRIVATE void tw_sum_columns(const tw_matmul_plan *plan, const tw_matmul_kernel *kernel, const tw_block *block,
                               size_t cols, void *sums);
TW_PRIVATE void tw_fold_columns(const tw_matmul_plan *plan, void *sums, const tw_view *bias, size_t cols);

/* The part of a layout that describes the caller's b and bias. */
TW_INLINE tw_weights_layout tw_weights_layout_of(const tw_matmul_problem *x, size_t k)
{
    return (tw_weights_layout){.k = k,
                               .n = x->n,
                               .row = x->b.row,
                               .col = x->b.col,
                               .bias_step = x->bias_stride,
                               .bias_size = x->bias_size,
                               .is_unsigned = x->b_type == TW_U8,
                               .b_zero = x->b_zero_point};
}

/* These two turn a plan for the caller's b and bias into one for their packed form: before it has its kernel, and
 * after. */
TW_PRIVATE void tw_read_weights(tw_matmul_plan *plan, const tw_layout *b, const tw_layout *bias);
TW_PRIVATE tw_weights_tag tw_weights_tag_for(const tw_matmul_plan *plan);
TW_PRIVATE tw_status tw_lay_out_weights(const tw_report *report, tw_matmul_plan *plan);
TW_PRIVATE tw_status tw_pack_matmul(const tw_report *report, const tw_plan_head *head, const tw_operands *given,
                                    void *packed);

/* Checks what a run's packed weights and per-channel parameters hold. */
TW_PRIVATE tw_status tw_check_matmul(const tw_report *report, const tw_plan_head *head, const tw_operands *operands);

/* These read the tag of packed weights: where their first matrix is, and their flags. */
TW_INLINE size_t tw_weights_offset(const void *packed)
{
    uint16_t data_offset;
    memcpy(&data_offset, (const char *)packed + offsetof(tw_weights_tag, data_offset), sizeof data_offset);
    return data_offset;
}

TW_INLINE const char *tw_weights_data(const void *packed)
{
    return (const char *)packed + tw_weights_offset(packed);
}

TW_INLINE unsigned tw_weights_flags(const void *packed)
{
    uint16_t flags;
    memcpy(&flags, (const char *)packed + offsetof(tw_weights_tag, flags), sizeof flags);
    return flags;
}

/* Whether the microkernels can requantise in their registers, if every shift is at least TW_LEAST_INLINE_SHIFT. */
TW_INLINE bool tw_may_requantise_inline(const tw_matmul_plan *plan)
{
    const tw_matmul_problem *x = &plan->gemm;
    const tw_stage *stage = &x->epilogue.stage;
    return !TW_IS_SMALL && tw_multiplies_bytes(plan) && tw_matmul_kernel_of(plan)->has_inline_epilogue &&
           x->out_size == 1 && !x->has_c &&
           (stage->rounding == TW_ROUND_DOUBLE || stage->rounding == TW_ROUND_DOUBLE_UP) &&
           (stage->has_shifts || stage->shift >= TW_LEAST_INLINE_SHIFT);
}

#endif
