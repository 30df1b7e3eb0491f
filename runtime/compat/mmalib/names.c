/* MMALIB's functions, each of which only gathers its arguments. */
#include "layer.h"

#undef MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams
#undef MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init
#undef MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst
#undef MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst

#define TRANSPOSE(suffix) MMALIB_LINALG_matrixTranspose_ixX_oxX_##suffix
#define POINTWISE(suffix) MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_##suffix
#define ACCUMULATE(suffix) MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_##suffix
#define MULTIPLY(suffix) MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_##suffix
#define BIAS(suffix) MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_##suffix

typedef const MMALIB_bufParams2D_t *flat;
typedef const MMALIB_bufParams3D_t *stacked;

static MMALIB_bufParams3D_t one_of(flat x)
{
    return (MMALIB_bufParams3D_t){x->data_type, x->dim_x, x->dim_y, x->stride_y, 1, 0};
}

static tw_mmalib_request request_of(MMALIB_STATUS base, flat a, flat b, flat d, flat out, const void *args)
{
    if (a == NULL || b == NULL || d == NULL || out == NULL || args == NULL)
        return (tw_mmalib_request){.base = base, .has_null = true};
    return (tw_mmalib_request){.base = base, .a = one_of(a), .b = one_of(b), .d = one_of(d), .out = one_of(out)};
}

/* Defines the functions that prepare a kernel. `...` declares its matrices, and `request` gathers them with `args`. */
#define TW_MMALIB_INIT(KERNEL, request, ...)                                                                       \
    int32_t KERNEL(getHandleSize)(const KERNEL(InitArgs) * args)                                                   \
    {                                                                                                              \
        (void)args;                                                                                                \
        return tw_mmalib_handle_size(TW_MMALIB_##KERNEL##_BASE);                                                   \
    }                                                                                                              \
    MMALIB_STATUS KERNEL(init_checkParams)(MMALIB_kernelHandle handle, __VA_ARGS__, const KERNEL(InitArgs) * args) \
    {                                                                                                              \
        return tw_mmalib_check(handle, request);                                                                   \
    }                                                                                                              \
    MMALIB_STATUS KERNEL(init)(MMALIB_kernelHandle handle, __VA_ARGS__, const KERNEL(InitArgs) * args)             \
    {                                                                                                              \
        return tw_mmalib_init(handle, request);                                                                    \
    }

/* Defines the functions that run a kernel. `...` declares its inputs, the first of which is a. `second` and `addend`
 * become the plan's b and c, and `are_given` tests that no input is NULL. */
#define TW_MMALIB_EXEC(KERNEL, second, addend, are_given, ...)                                          \
    MMALIB_STATUS KERNEL(exec_checkParams)(MMALIB_kernelHandle handle, __VA_ARGS__, const void *out)    \
    {                                                                                                   \
        return handle != NULL && (are_given) && out != NULL ? MMALIB_SUCCESS : MMALIB_ERR_NULL_POINTER; \
    }                                                                                                   \
    MMALIB_STATUS KERNEL(exec)(MMALIB_kernelHandle handle, __VA_ARGS__, void *out)                      \
    {                                                                                                   \
        const tw_operands operands = {.a = a, .b = (second), .c = (addend), .out = out};                \
        return handle != NULL && (are_given) && out != NULL                                             \
                   ? tw_mmalib_exec(handle, TW_MMALIB_##KERNEL##_BASE, operands, NULL)                  \
                   : MMALIB_ERR_NULL_POINTER;                                                           \
    }

static tw_mmalib_request transposing(flat in, flat out, const TRANSPOSE(InitArgs) * args)
{
    tw_mmalib_request x = request_of(TW_MMALIB_TRANSPOSE_BASE, in, in, in, out, args);
    if (!x.has_null)
        x.args.funcStyle = args->funcStyle;
    return x;
}

TW_MMALIB_INIT(TRANSPOSE, transposing(a, out, args), flat a, flat out)
TW_MMALIB_EXEC(TRANSPOSE, NULL, NULL, a != NULL, const void *a)

void TRANSPOSE(perfEst)(MMALIB_kernelHandle handle, flat in, flat out, const TRANSPOSE(InitArgs) * args,
                        uint64_t *idealCycles, uint64_t *archCycles, uint64_t *estCycles)
{
    (void)args;
    tw_mmalib_estimate(handle, transposing(in, out, &(TRANSPOSE(InitArgs)){0}), idealCycles, archCycles, estCycles,
                       NULL);
}

void tw_mmalib_five_perfEst(MMALIB_kernelHandle handle, flat in, flat out, uint64_t *archCycles, uint64_t *estCycles)
{
    TRANSPOSE(perfEst)(handle, in, out, NULL, NULL, archCycles, estCycles);
}

static tw_mmalib_request elementwise(flat a, flat b, flat out, const POINTWISE(InitArgs) * args)
{
    tw_mmalib_request x = request_of(TW_MMALIB_POINTWISE_BASE, a, b, b, out, args);
    if (!x.has_null)
        x.args = (MULTIPLY(InitArgs)){.funcStyle = args->funcStyle, .shift = args->shift};
    return x;
}

TW_MMALIB_INIT(POINTWISE, elementwise(a, b, out, args), flat a, flat b, flat out)
TW_MMALIB_EXEC(POINTWISE, b, NULL, a != NULL && b != NULL, const void *a, const void *b)

void POINTWISE(perfEst)(MMALIB_kernelHandle handle, flat a, flat b, flat out, uint64_t *archCycles, uint64_t *estCycles)
{
    tw_mmalib_estimate(handle, elementwise(a, b, out, &(POINTWISE(InitArgs)){.shift = 1}), NULL, archCycles, estCycles,
                       NULL);
}

static tw_mmalib_request accumulating(flat a, flat b, flat d, flat out, const ACCUMULATE(InitArgs) * args)
{
    tw_mmalib_request x = request_of(TW_MMALIB_ACCUMULATE_BASE, a, b, d, out, args);
    if (!x.has_null)
        x.args = (MULTIPLY(InitArgs)){.funcStyle = args->funcStyle, .shift = args->shift};
    return x;
}

TW_MMALIB_INIT(ACCUMULATE, accumulating(a, b, d, out, args), flat a, flat b, flat d, flat out)
TW_MMALIB_EXEC(ACCUMULATE, b, d, a != NULL && b != NULL && d != NULL, const void *a, const void *b, const void *d)

void ACCUMULATE(perfEst)(MMALIB_kernelHandle handle, flat a, flat b, flat d, flat out, uint64_t *archCycles,
                         uint64_t *estCycles, int32_t *caseNumber)
{
    tw_mmalib_estimate(handle, accumulating(a, b, d, out, &(ACCUMULATE(InitArgs)){0}), NULL, archCycles, estCycles,
                       caseNumber);
}

static tw_mmalib_request multiplying(flat a, flat b, flat out, const MULTIPLY(InitArgs) * args)
{
    tw_mmalib_request x = request_of(TW_MMALIB_MULTIPLY_BASE, a, b, b, out, args);
    if (!x.has_null)
        x.args =
            (MULTIPLY(InitArgs)){.funcStyle = args->funcStyle, .shift = args->shift, .bTranspose = args->bTranspose};
    return x;
}

static tw_mmalib_request multiplying_stacks(stacked a, stacked b, stacked out, const MULTIPLY(InitArgs) * args)
{
    if (a == NULL || b == NULL || out == NULL || args == NULL)
        return (tw_mmalib_request){.base = TW_MMALIB_MULTIPLY_BASE, .has_null = true};
    return (tw_mmalib_request){.base = TW_MMALIB_MULTIPLY_BASE, .a = *a, .b = *b, .out = *out, .args = *args};
}

/* Before an init, only B's shape says whether it is transposed. If B is square, the cycles are the same either way. */
static tw_mmalib_request oriented(tw_mmalib_request x)
{
    x.args.bTranspose = (int8_t)(x.b.dim_y != x.a.dim_x);
    return x;
}

TW_MMALIB_INIT(MULTIPLY, multiplying(a, b, out, args), flat a, flat b, flat out)
TW_MMALIB_EXEC(MULTIPLY, b, NULL, a != NULL && b != NULL, const void *a, const void *b)

void MULTIPLY(perfEst)(MMALIB_kernelHandle handle, flat a, flat b, flat out, uint64_t *archCycles, uint64_t *estCycles,
                       int32_t *caseNumber)
{
    tw_mmalib_estimate(handle, oriented(multiplying(a, b, out, &(MULTIPLY(InitArgs)){0})), NULL, archCycles, estCycles,
                       caseNumber);
}

MMALIB_STATUS tw_mmalib_3d_init_checkParams(MMALIB_kernelHandle handle, stacked a, stacked b, stacked out,
                                            const MULTIPLY(InitArgs) * args)
{
    return tw_mmalib_check(handle, multiplying_stacks(a, b, out, args));
}

MMALIB_STATUS tw_mmalib_3d_init(MMALIB_kernelHandle handle, stacked a, stacked b, stacked out,
                                const MULTIPLY(InitArgs) * args)
{
    return tw_mmalib_init(handle, multiplying_stacks(a, b, out, args));
}

void tw_mmalib_3d_perfEst(MMALIB_kernelHandle handle, stacked a, stacked b, stacked out, uint64_t *archCycles,
                          uint64_t *estCycles, int32_t *caseNumber)
{
    tw_mmalib_estimate(handle, oriented(multiplying_stacks(a, b, out, &(MULTIPLY(InitArgs)){0})), NULL, archCycles,
                       estCycles, caseNumber);
}

static tw_mmalib_request biasing(stacked a, stacked b, flat bias, flat scale, stacked out, const BIAS(InitArgs) * args)
{
    if (a == NULL || b == NULL || out == NULL || args == NULL)
        return (tw_mmalib_request){.base = TW_MMALIB_BIAS_BASE, .has_null = true};
    const MMALIB_bufParams2D_t none = {0};
    return (tw_mmalib_request){
        .base = TW_MMALIB_BIAS_BASE,
        .a = *a,
        .b = *b,
        .out = *out,
        .args = {args->funcStyle, 0, args->bTranspose, (uint8_t)args->activationType, args->pSatMin, args->pSatMax},
        .bias = bias != NULL ? *bias : none,
        .scale = scale != NULL ? *scale : none,
        .has_bias = bias != NULL,
        .has_scale = scale != NULL,
        .has_scale_vectors = args->scaleAndShiftFlag,
        .bias_order = args->biasOrder,
        .scale_order = args->scaleShiftOrder,
    };
}

int32_t BIAS(getHandleSize)(const BIAS(InitArgs) * args)
{
    (void)args;
    return tw_mmalib_handle_size(TW_MMALIB_BIAS_BASE);
}

MMALIB_STATUS BIAS(init_checkParams)(MMALIB_kernelHandle handle, stacked a, stacked b, flat bias, stacked out,
                                     const BIAS(InitArgs) * args)
{
    return tw_mmalib_check(handle, biasing(a, b, bias, NULL, out, args));
}

MMALIB_STATUS BIAS(init)(MMALIB_kernelHandle handle, stacked a, stacked b, flat bias, flat scale, stacked out,
                         const BIAS(InitArgs) * args)
{
    tw_mmalib_request request = biasing(a, b, bias, scale, out, args);
    request.needs_scale = true;
    return tw_mmalib_init(handle, request);
}

MMALIB_STATUS BIAS(exec_checkParams)(MMALIB_kernelHandle handle, const void *a, const void *b, const void *bias,
                                     const void *out)
{
    (void)bias;
    return handle != NULL && a != NULL && b != NULL && out != NULL ? MMALIB_SUCCESS : MMALIB_ERR_NULL_POINTER;
}

MMALIB_STATUS BIAS(exec)(MMALIB_kernelHandle handle, const void *a, const void *b, const void *bias, const void *scale,
                         const void *shift, void *out)
{
    if (BIAS(exec_checkParams)(handle, a, b, bias, out) != MMALIB_SUCCESS)
        return MMALIB_ERR_NULL_POINTER;
    return tw_mmalib_exec(handle, TW_MMALIB_BIAS_BASE, (tw_operands){.a = a, .b = b, .out = out},
                          &(tw_mmalib_channels){bias, scale, shift});
}

void BIAS(perfEst)(MMALIB_kernelHandle handle, stacked a, stacked b, stacked out, uint64_t *idealCycles,
                   uint64_t *archCycles, uint64_t *estCycles, int32_t *caseNumber)
{
    tw_mmalib_estimate(handle, oriented(biasing(a, b, NULL, NULL, out, &(BIAS(InitArgs)){0})), idealCycles, archCycles,
                       estCycles, caseNumber);
}
