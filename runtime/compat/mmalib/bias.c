/* The kernel with a bias: (A * B + bias) * scale, shifted. It goes through each matrix of out in blocks.
 *
 * For bytes, a scale that is not negative is a multiplier with the rounding `single`, and so a block is one quantised
 * matmul. Matmul has no parameters for each row, no negative multiplier and no multiplier for s16. In those cases it
 * makes only the accumulators, and plain C finishes them. */
#include "bias.h"

#include "config.h"
#include "ops/matmul/matmul.h"

enum {
    TW_QUANTISED_COLS = 2048,
    TW_ACC_ROWS = TW_HAS_MATRIX_UNIT ? 32 : 128,
    TW_ACC_COLS = 128,
    TW_ACC_COUNT = TW_ACC_ROWS * TW_ACC_COLS,
    TW_SCALE_BITS = 8,
    TW_FINISH_CYCLES = 30 /* a guess, for one element on a C7x */
};

typedef struct tw_bias_state {
    tw_matmul_desc whole;
    tw_plan plan; /* for the last block, which is usually the only one */
    size_t rows, cols;
    bool quantises;
    union {
        struct {
            int32_t bias[TW_QUANTISED_COLS], multipliers[TW_QUANTISED_COLS], shifts[TW_QUANTISED_COLS];
        };
        struct {
            int32_t low[TW_ACC_COUNT], high[TW_ACC_COUNT], no_shifts[TW_ACC_COLS]; /* the halves of accumulators */
        };
    };
} tw_bias_state;

TW_PRIVATE size_t tw_mmalib_bias_state_size(void)
{
    return sizeof(tw_bias_state);
}

TW_PRIVATE void tw_mmalib_init_bias(tw_mmalib_handle *handle)
{
    tw_bias_state *state = (tw_bias_state *)(void *)handle->workspace;
    state->whole = (tw_matmul_desc){.size = sizeof state->whole};
    state->rows = 0;
    tw_mmalib_read(&(tw_report){"mmalib", NULL}, &handle->request, &state->whole);
}

static bool may_quantise(const tw_mmalib_request *request)
{
    return request->a.data_type == MMALIB_INT8 && request->bias_order != TW_BIAS_ORDER_COL &&
           !(request->has_scale_vectors && request->scale_order == TW_BIAS_ORDER_COL);
}

static tw_area largest_block(const tw_mmalib_request *request, bool quantises)
{
    return (tw_area){.rows = tw_min(request->out.dim_y, quantises ? SIZE_MAX : TW_ACC_ROWS),
                     .cols = tw_min(request->out.dim_x, quantises ? TW_QUANTISED_COLS : TW_ACC_COLS)};
}

/* Stands in for the store function of s16, which has no output type as wide as its accumulators. out is the state's
 * `low`, and `high` follows it. */
static void store_halves(const tw_epilogue *epilogue, const void *acc, size_t acc_row, size_t i, size_t j, size_t rows,
                         size_t cols)
{
    for (size_t r = 0; r < rows; r++) {
        int32_t *low = (int32_t *)epilogue->out + tw_offset(i + r, epilogue->out_row) + j;
        for (size_t c = 0; c < cols; c++) {
            const int64_t x = ((const int64_t *)acc)[r * acc_row + c];
            low[c] = (int32_t)(uint32_t)x;
            low[TW_ACC_COUNT + c] = (int32_t)(x >> 32);
        }
    }
}

static tw_status plan_block(tw_plan *plan, tw_matmul_desc desc, size_t rows, size_t cols, bool quantises,
                            tw_error *error)
{
    static const tw_matmul_output halves = {.type = TW_S32, .store = store_halves};
    const tw_tensor by_column = tw_vector(TW_S32, cols);
    const bool has_halves = desc.a.type == TW_S16;
    desc.a.shape[0] = desc.b.shape[0] = desc.out.shape[0] = 1;
    desc.a.shape[1] = desc.out.shape[1] = rows;
    desc.b.shape[desc.flags & TW_TRANSPOSE_B ? 1 : 2] = desc.out.shape[2] = cols;
    desc.rounding = quantises ? TW_ROUND_SINGLE : TW_ROUND_DEFAULT;
    if (quantises) {
        desc.bias = desc.multipliers = desc.shifts = by_column;
    } else {
        desc.flags &= TW_TRANSPOSE_B;
        desc.min = desc.max = 0;
        desc.out = (tw_tensor){.type = TW_S32, .rank = 3, .shape = {1, rows, cols}};
        desc.shifts = has_halves ? by_column : desc.shifts;
    }
    TW_TRY(tw_matmul_init(plan, &desc, error));
    return !has_halves || tw_replace_store((tw_matmul_plan *)plan, &halves) ? TW_OK : TW_UNSUPPORTED;
}

/* One matrix of a call. */
typedef struct tw_biased_matrix {
    tw_mmalib_handle *handle;
    tw_bias_state *state;
    const tw_operands *whole;
    size_t index;
    const char *bias; /* or NULL */
    const uint8_t *scales, *shifts;
} tw_biased_matrix;

static char *place_in(const void *data, const tw_tensor *x, size_t matrix, size_t i, size_t j)
{
    return (char *)data +
           (tw_offset(matrix, x->stride[0]) + tw_offset(i, x->stride[1]) + (ptrdiff_t)j) * tw_types[x->type].size;
}

static uint64_t bias_at(const tw_biased_matrix *x, size_t i, size_t j)
{
    const size_t at = x->handle->request.bias_order == TW_BIAS_ORDER_COL ? i : j;
    int32_t narrow = 0;
    int64_t wide = 0;
    if (x->bias != NULL && x->handle->request.bias.data_type == MMALIB_INT32)
        memcpy(&narrow, x->bias + at * sizeof narrow, sizeof narrow);
    else if (x->bias != NULL)
        memcpy(&wide, x->bias + at * sizeof wide, sizeof wide);
    return (uint64_t)(narrow + wide);
}

static size_t scale_index(const tw_mmalib_request *request, size_t i, size_t j)
{
    return !request->has_scale_vectors ? 0 : request->scale_order == TW_BIAS_ORDER_COL ? i : j;
}

static int32_t scale_at(const tw_biased_matrix *x, size_t index)
{
    const uint8_t bits = x->scales[index]; /* NOLINT(*.NullDereference): tw_mmalib_check_channel_data refuses NULL */
    return x->handle->request.scale.data_type == MMALIB_INT8 ? (int8_t)bits : bits;
}

/* The bias wraps in the accumulator, and the product is exact. */
static void finish_element(const tw_biased_matrix *x, uint64_t acc, size_t i, size_t j)
{
    const tw_tensor *out = &x->state->whole.out;
    const tw_stage *stage = &((const tw_matmul_plan *)&x->handle->plan)->problem.epilogue.stage;
    const size_t at = scale_index(&x->handle->request, i, j);
    const int64_t sum =
        out->type == TW_S8 ? (int32_t)(uint32_t)(acc + bias_at(x, i, j)) : (int64_t)(acc + bias_at(x, i, j));
    const int64_t scale = scale_at(x, at), upper = (sum >> 32) * scale;
    const tw_int128 product =
        tw_int128_add((tw_int128){(uint64_t)upper << 32, upper >> 32}, (sum & UINT32_MAX) * scale);
    const int64_t result = tw_clamp(tw_shift_to_nearest(product, x->shifts[at]), stage->min, stage->max);
    void *place = place_in(x->whole->out, out, x->index, i, j);
    if (out->type == TW_S8)
        *(int8_t *)place = (int8_t)result;
    else
        *(int16_t *)place = (int16_t)result;
}

static tw_status run_block(const tw_biased_matrix *x, tw_area area, bool quantises, tw_operands operands)
{
    tw_bias_state *state = x->state;
    const tw_matmul_desc *whole = &state->whole;
    const bool is_transposed = (whole->flags & TW_TRANSPOSE_B) != 0;
    if (state->rows != area.rows || state->cols != area.cols || state->quantises != quantises) {
        state->rows = 0;
        TW_TRY(plan_block(&state->plan, *whole, area.rows, area.cols, quantises, &x->handle->error));
        state->rows = area.rows, state->cols = area.cols, state->quantises = quantises;
    }
    operands.a = place_in(x->whole->a, &whole->a, x->index, area.i, 0);
    operands.b = place_in(x->whole->b, &whole->b, x->index, is_transposed ? area.j : 0, is_transposed ? 0 : area.j);
    return tw_run(&state->plan, &operands, state + 1, tw_mmalib_workspace(TW_MMALIB_BIAS_BASE), &x->handle->error);
}

static tw_status quantise_block(const tw_biased_matrix *x, tw_area area)
{
    tw_bias_state *state = x->state;
    for (size_t c = 0; c < area.cols; c++) {
        const size_t at = scale_index(&x->handle->request, 0, area.j + c);
        state->bias[c] = (int32_t)(uint32_t)bias_at(x, 0, area.j + c);
        state->multipliers[c] = scale_at(x, at) << (31 - TW_SCALE_BITS);
        state->shifts[c] = x->shifts[at] - TW_SCALE_BITS;
    }
    return run_block(x, area, true,
                     (tw_operands){.bias = state->bias,
                                   .multipliers = state->multipliers,
                                   .shifts = state->shifts,
                                   .out = place_in(x->whole->out, &state->whole.out, x->index, area.i, area.j)});
}

static tw_status accumulate_block(const tw_biased_matrix *x, tw_area area)
{
    tw_bias_state *state = x->state;
    const bool is_plain = x->handle->request.args.funcStyle == MMALIB_FUNCTION_NATC,
               has_halves = state->whole.a.type == TW_S16;
    memset(state->no_shifts, 0, sizeof state->no_shifts);
    if (!is_plain)
        TW_TRY(run_block(x, area, false,
                         (tw_operands){.shifts = has_halves ? state->no_shifts : NULL, .out = state->low}));
    for (size_t i = area.i, at = 0; i < area.i + area.rows; i++) {
        for (size_t j = area.j; j < area.j + area.cols; j++, at++) {
            const size_t row = x->index * x->handle->request.out.dim_y + i;
            const uint64_t acc = is_plain
                                     ? tw_accumulate_plainly(&x->handle->plan, x->whole, row, j).low
                                     : (uint32_t)state->low[at] | (has_halves ? (uint64_t)state->high[at] << 32 : 0);
            finish_element(x, acc, i, j);
        }
    }
    return TW_OK;
}

static tw_status multiply_biased_matrix(const tw_biased_matrix *x)
{
    const tw_mmalib_request *request = &x->handle->request;
    bool quantises = may_quantise(request) && request->args.funcStyle != MMALIB_FUNCTION_NATC;
    for (size_t at = 0; at < tw_scale_count(request); at++)
        quantises &= scale_at(x, at) >= 0;
    const tw_area most = largest_block(request, quantises);
    for (tw_area area = {0}; area.j < request->out.dim_x; area.j += area.cols) {
        area.cols = tw_min(most.cols, request->out.dim_x - area.j);
        for (area.i = 0; area.i < request->out.dim_y; area.i += area.rows) {
            area.rows = tw_min(most.rows, request->out.dim_y - area.i);
            TW_TRY((quantises ? quantise_block : accumulate_block)(x, area));
        }
    }
    return TW_OK;
}

TW_PRIVATE MMALIB_STATUS tw_mmalib_exec_bias(tw_mmalib_handle *handle, const tw_operands *operands,
                                             const tw_mmalib_channels *channels)
{
    const tw_mmalib_request *request = &handle->request;
    MMALIB_STATUS status = tw_mmalib_check_channel_data(handle, operands->out, channels);
    for (size_t index = 0; index < request->out.dim_z && status == MMALIB_SUCCESS; index++) {
        const tw_biased_matrix x = {handle,
                                    (tw_bias_state *)(void *)handle->workspace,
                                    operands,
                                    index,
                                    tw_row_for(channels->bias, &request->bias, index),
                                    tw_row_for(channels->scales, &request->scale, index),
                                    tw_row_for(channels->shifts, &request->scale, index)};
        status = multiply_biased_matrix(&x) == TW_OK ? MMALIB_SUCCESS : MMALIB_ERR_FAILURE;
    }
    return status;
}

/* It takes the scales to be positive, and each block to be as large as the first. */
TW_PRIVATE tw_cycles tw_mmalib_estimate_bias(const tw_mmalib_request *request, tw_plan *spare)
{
    const bool quantises = may_quantise(request);
    const tw_area block = largest_block(request, quantises);
    tw_matmul_desc whole = {.size = sizeof whole};
    tw_cycles cycles = {0};
    tw_mmalib_read(&(tw_report){"mmalib", NULL}, request, &whole);
    if (plan_block(spare, whole, block.rows, block.cols, quantises, NULL) == TW_OK)
        tw_estimate(spare, TW_MMALIB_CORE, &cycles, NULL);
    const uint64_t blocks = (uint64_t)request->out.dim_z * tw_divide_up(request->out.dim_y, block.rows) *
                            tw_divide_up(request->out.dim_x, block.cols);
    cycles.est += quantises ? 0 : (uint64_t)block.rows * block.cols * TW_FINISH_CYCLES;
    return (tw_cycles){.ideal = blocks * cycles.ideal, .arch = blocks * cycles.arch, .est = blocks * cycles.est};
}
