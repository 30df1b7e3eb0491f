/* Gives whatever the bytes describe to MMALIB's init functions. If they accept it, its two styles must agree, in
 * buffers of exactly the size that the descriptors span. */
#include "mmalib_calls.h"

#include "../../tools/support/random.h"

#include <mmalib.h>

#define TRANSPOSE(step) MMALIB_LINALG_matrixTranspose_ixX_oxX_##step
#define POINTWISE(step) MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_##step
#define ACCUMULATE(step) MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_##step
#define MULTIPLY(step) MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_##step
#define BIAS(step) MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_##step

enum { TRANSPOSES, IS_POINTWISE, ACCUMULATES, MULTIPLIES, MULTIPLIES_STACKS, HAS_BIAS };
enum { A, B, ADDEND, SCALES, SHIFTS, OUT, MATRICES, LARGEST_SPAN = 1 << 18 };

size_t mmalib_refusals[MMALIB_KERNELS], mmalib_runs[MMALIB_KERNELS];

static struct {
    size_t kernel;
    MMALIB_bufParams3D_t stacks[MATRICES];
    MMALIB_bufParams2D_t flat[MATRICES];
    BIAS(InitArgs) args;
    int8_t shift;
} call;

#define REQUIRE(condition) \
    ((condition)           \
         ? (void)0         \
         : (fprintf(stderr, "mmalib %zu: not %s; %s\n", call.kernel, #condition, tw_mmalib_error(handle)), abort()))

static MMALIB_bufParams3D_t next_stack(byte_stream *bytes, uint32_t type, uint32_t count, uint32_t rows, uint32_t cols)
{
    const int32_t size = MMALIB_sizeof(type), row = ((int32_t)cols + (int32_t)next_below(bytes, 3)) * size;
    return (MMALIB_bufParams3D_t){type, cols,  rows,
                                  row,  count, row * (int32_t)rows + (int32_t)next_below(bytes, 2) * size};
}

static void spoil_call(byte_stream *bytes)
{
    static const uint32_t values[] = {0,         1, 2, 3, 13, 14, 64, 1 << 20, INT32_MAX, 1U << 31, UINT32_MAX - 63,
                                      UINT32_MAX};
    const uint32_t value = values[next_below(bytes, COUNT(values))];
    int8_t *const options[] = {&call.shift, &call.args.activationType, &call.args.bTranspose, &call.args.biasOrder,
                               &call.args.scaleShiftOrder};
    if (next_below(bytes, 3) == 0)
        *options[next_below(bytes, COUNT(options))] = (int8_t)value;
    else
        memcpy((char *)call.stacks + next_below(bytes, sizeof call.stacks / (sizeof value)) * sizeof value, &value,
               sizeof value);
}

static void describe_call(byte_stream *bytes)
{
    const size_t kernel = call.kernel = next_below(bytes, MMALIB_KERNELS);
    const uint32_t type = (uint32_t)next_below(bytes, 3),
                   count = kernel >= MULTIPLIES_STACKS ? 1 + (uint32_t)next_below(bytes, 2) : 1;
    const uint32_t m = 1 + (uint32_t)next_below(bytes, 20), n = 1 + (uint32_t)next_below(bytes, 70),
                   k = 1 + (uint32_t)next_below(bytes, 20);
    const size_t options = next_below(bytes, 16);
    call.args = (BIAS(InitArgs)){0,
                                 (int8_t)next_below(bytes, 5),
                                 99,
                                 -9,
                                 (int8_t)(kernel >= MULTIPLIES && options & 1),
                                 (int8_t)(options >> 1 & 1),
                                 options >> 2 & 1,
                                 (int8_t)(options >> 3),
                                 0};
    call.shift = (int8_t)next_below(bytes, 16);
    call.stacks[A] = next_stack(bytes, type, count, kernel == TRANSPOSES ? n : m,
                                kernel == TRANSPOSES     ? m
                                : kernel == IS_POINTWISE ? n
                                                         : k);
    call.stacks[B] = kernel == IS_POINTWISE ? next_stack(bytes, type, 1, m, n)
                     : call.args.bTranspose ? next_stack(bytes, type, count, n, k)
                                            : next_stack(bytes, type, count, k, n);
    call.stacks[ADDEND] = kernel == HAS_BIAS
                              ? next_stack(bytes, MMALIB_INT32 + type % 2, 1, count, call.args.biasOrder ? m : n)
                              : next_stack(bytes, type, 1, m, n);
    call.stacks[SCALES] = next_stack(bytes, MMALIB_INT8, 1, count, call.args.scaleShiftOrder ? m : n);
    call.stacks[OUT] = next_stack(bytes, type, count, m, n);
    while (next_below(bytes, 3) == 2)
        spoil_call(bytes);
    call.stacks[SHIFTS] = call.stacks[SCALES];
    for (size_t i = 0; i < MATRICES; i++) {
        const bool is_stack = kernel >= MULTIPLIES_STACKS && (i == A || i == B || i == OUT);
        call.stacks[i].dim_z = is_stack ? call.stacks[i].dim_z : 1;
        memcpy(&call.flat[i], &call.stacks[i], sizeof call.flat[i]);
    }
}

/* Checks, initialises and estimates. The check and the init must agree, but for the scales, which only init sees. */
static MMALIB_STATUS prepare(MMALIB_kernelHandle handle, int8_t style)
{
    const MMALIB_bufParams3D_t *x = call.stacks;
    const MMALIB_bufParams2D_t *y = call.flat;
    const MULTIPLY(InitArgs) args = {style,
                                     call.shift,
                                     call.args.bTranspose,
                                     (uint8_t)call.args.activationType,
                                     call.args.pSatMin,
                                     call.args.pSatMax};
    MMALIB_STATUS checked, status;
    uint64_t arch = 1, est = 0;
    call.args.funcStyle = style;
#define BOTH(KERNEL, ...) \
    (checked = KERNEL(init_checkParams)(handle, __VA_ARGS__), status = KERNEL(init)(handle, __VA_ARGS__))
    if (call.kernel == TRANSPOSES) {
        BOTH(TRANSPOSE, &y[A], &y[OUT], &(TRANSPOSE(InitArgs)){style});
        TRANSPOSE(perfEst)(handle, &y[A], &y[OUT], &arch, &est);
    } else if (call.kernel == IS_POINTWISE) {
        BOTH(POINTWISE, &y[A], &y[B], &y[OUT], &(POINTWISE(InitArgs)){style, call.shift});
        POINTWISE(perfEst)(handle, &y[A], &y[B], &y[OUT], &arch, &est);
    } else if (call.kernel == ACCUMULATES) {
        BOTH(ACCUMULATE, &y[A], &y[B], &y[ADDEND], &y[OUT], &(ACCUMULATE(InitArgs)){style, call.shift});
        ACCUMULATE(perfEst)(handle, &y[A], &y[B], &y[ADDEND], &y[OUT], &arch, &est, &(int32_t){0});
    } else if (call.kernel == MULTIPLIES) {
        BOTH(MULTIPLY, &y[A], &y[B], &y[OUT], &args);
        MULTIPLY(perfEst)(handle, &y[A], &y[B], &y[OUT], &arch, &est, &(int32_t){0});
    } else if (call.kernel == MULTIPLIES_STACKS) {
        BOTH(MULTIPLY, &x[A], &x[B], &x[OUT], &args);
        MULTIPLY(perfEst)(handle, &x[A], &x[B], &x[OUT], &arch, &est, &(int32_t){0});
    } else {
        checked = BIAS(init_checkParams)(handle, &x[A], &x[B], &y[ADDEND], &x[OUT], &call.args);
        status = BIAS(init)(handle, &x[A], &x[B], &y[ADDEND], &y[SCALES], &x[OUT], &call.args);
        BIAS(perfEst)(handle, &x[A], &x[B], &x[OUT], NULL, &arch, &est, &(int32_t){0});
    }
    REQUIRE(checked == status || (call.kernel == HAS_BIAS && status != MMALIB_SUCCESS));
    REQUIRE(arch <= est && (status == MMALIB_SUCCESS ? arch != 0 : strstr(tw_mmalib_error(handle), ": ") != NULL));
    return status;
}

static MMALIB_STATUS execute(MMALIB_kernelHandle handle, char *const x[])
{
    switch (call.kernel) {
    case TRANSPOSES: return TRANSPOSE(exec)(handle, x[A], x[OUT]);
    case IS_POINTWISE: return POINTWISE(exec)(handle, x[A], x[B], x[OUT]);
    case ACCUMULATES: return ACCUMULATE(exec)(handle, x[A], x[B], x[ADDEND], x[OUT]);
    case HAS_BIAS: return BIAS(exec)(handle, x[A], x[B], x[ADDEND], x[SCALES], x[SHIFTS], x[OUT]);
    default: return MULTIPLY(exec)(handle, x[A], x[B], x[OUT]);
    }
}

/* 0 for a descriptor that is too large to run, or that goes backwards. */
static size_t span_of(const MMALIB_bufParams3D_t *x)
{
    const double down = ((double)x->dim_y - 1) * x->stride_y, across = ((double)x->dim_z - 1) * x->stride_z;
    const double row = (double)x->dim_x * MMALIB_sizeof(x->data_type), span = down + across + row;
    return down >= 0 && across >= 0 && row > 0 && span <= LARGEST_SPAN && x->dim_z < 64 ? (size_t)span : 0;
}

static void run_both_styles(MMALIB_kernelHandle handle)
{
    char *data[MATRICES];
    for (size_t i = 0; i < MATRICES; i++)
        if (span_of(&call.stacks[i]) == 0)
            return;
    for (size_t i = 0; i < MATRICES; i++) {
        data[i] = malloc(span_of(&call.stacks[i]));
        for (size_t at = 0; at < span_of(&call.stacks[i]); at++)
            data[i][at] = (char)random_below(i == SHIFTS ? 32 : 256);
    }
    const size_t size = span_of(&call.stacks[OUT]);
    char *fast = data[OUT], *plain = memcpy(malloc(size), fast, size);
    REQUIRE(execute(handle, data) == MMALIB_SUCCESS);
    data[OUT] = plain;
    REQUIRE(prepare(handle, MMALIB_FUNCTION_NATC) == MMALIB_SUCCESS && execute(handle, data) == MMALIB_SUCCESS);
    REQUIRE(memcmp(fast, plain, size) == 0);
    mmalib_runs[call.kernel]++;
    free(fast);
    for (size_t i = 0; i < MATRICES; i++)
        free(data[i]);
}

void fuzz_mmalib(byte_stream *bytes)
{
    const int32_t sizes[] = {TRANSPOSE(getHandleSize)(NULL),  POINTWISE(getHandleSize)(NULL),
                             ACCUMULATE(getHandleSize)(NULL), MULTIPLY(getHandleSize)(NULL),
                             MULTIPLY(getHandleSize)(NULL),   BIAS(getHandleSize)(NULL)};
    describe_call(bytes);
    MMALIB_kernelHandle handle = malloc((size_t)sizes[call.kernel]);
    if (prepare(handle, MMALIB_FUNCTION_OPTIMIZED) == MMALIB_SUCCESS)
        run_both_styles(handle);
    else
        mmalib_refusals[call.kernel]++;
    free(handle);
}
