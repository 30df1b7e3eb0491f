/* MMALIB's functions, each of which only gathers its arguments. */
#include "layer.h"

#undef MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams
#undef MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init
#undef MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst

#define TRANSPOSE(step) MMALIB_LINALG_matrixTranspose_ixX_oxX_##step
#define POINTWISE(step) MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_##step
#define ACCUMULATE(step) MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_##step
#define MULTIPLY(step) MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_##step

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

static MMALIB_STATUS check_pointers(MMALIB_kernelHandle handle, const void *a, const void *b, const void *d,
                                    const void *out)
{
    return handle != NULL && a != NULL && b != NULL && d != NULL && out != NULL ? MMALIB_SUCCESS
                                                                                : MMALIB_ERR_NULL_POINTER;
}

static MMALIB_STATUS exec_if(MMALIB_STATUS checked, MMALIB_kernelHandle handle, MMALIB_STATUS base,
                             tw_operands operands)
{
    return checked == MMALIB_SUCCESS ? tw_mmalib_exec(handle, base, operands) : checked;
}

#define DEFINE_HANDLE_SIZE(KERNEL)                               \
    int32_t KERNEL(getHandleSize)(const KERNEL(InitArgs) * args) \
    {                                                            \
        (void)args;                                              \
        return tw_mmalib_handle_size(TW_MMALIB_##KERNEL##_BASE); \
    }
DEFINE_HANDLE_SIZE(TRANSPOSE)
DEFINE_HANDLE_SIZE(POINTWISE)
DEFINE_HANDLE_SIZE(ACCUMULATE)
DEFINE_HANDLE_SIZE(MULTIPLY)

static tw_mmalib_request transposing(flat in, flat out, const TRANSPOSE(InitArgs) * args)
{
    tw_mmalib_request x = request_of(TW_MMALIB_TRANSPOSE_BASE, in, in, in, out, args);
    if (!x.has_null)
        x.args.funcStyle = args->funcStyle;
    return x;
}

MMALIB_STATUS TRANSPOSE(init_checkParams)(MMALIB_kernelHandle handle, flat in, flat out,
                                          const TRANSPOSE(InitArgs) * args)
{
    return tw_mmalib_check(handle, transposing(in, out, args));
}

MMALIB_STATUS TRANSPOSE(init)(MMALIB_kernelHandle handle, flat in, flat out, const TRANSPOSE(InitArgs) * args)
{
    return tw_mmalib_init(handle, transposing(in, out, args));
}

MMALIB_STATUS TRANSPOSE(exec_checkParams)(MMALIB_kernelHandle handle, const void *in, const void *out)
{
    return check_pointers(handle, in, in, in, out);
}

MMALIB_STATUS TRANSPOSE(exec)(MMALIB_kernelHandle handle, const void *in, void *out)
{
    return exec_if(check_pointers(handle, in, in, in, out), handle, TW_MMALIB_TRANSPOSE_BASE,
                   (tw_operands){.a = in, .out = out});
}

void TRANSPOSE(perfEst)(MMALIB_kernelHandle handle, flat in, flat out, const TRANSPOSE(InitArgs) * args,
                        uint64_t *idealCycles, uint64_t *archCycles, uint64_t *estCycles)
{
    (void)args;
    tw_mmalib_estimate(handle, transposing(in, out, &(TRANSPOSE(InitArgs)){0}), idealCycles, archCycles, estCycles,
                       NULL);
}

static tw_mmalib_request pointwise(flat a, flat b, flat out, const POINTWISE(InitArgs) * args)
{
    tw_mmalib_request x = request_of(TW_MMALIB_POINTWISE_BASE, a, b, b, out, args);
    if (!x.has_null)
        x.args = (MULTIPLY(InitArgs)){.funcStyle = args->funcStyle, .shift = args->shift};
    return x;
}

MMALIB_STATUS POINTWISE(init_checkParams)(MMALIB_kernelHandle handle, flat a, flat b, flat out,
                                          const POINTWISE(InitArgs) * args)
{
    return tw_mmalib_check(handle, pointwise(a, b, out, args));
}

MMALIB_STATUS POINTWISE(init)(MMALIB_kernelHandle handle, flat a, flat b, flat out, const POINTWISE(InitArgs) * args)
{
    return tw_mmalib_init(handle, pointwise(a, b, out, args));
}

MMALIB_STATUS POINTWISE(exec_checkParams)(MMALIB_kernelHandle handle, const void *a, const void *b, const void *out)
{
    return check_pointers(handle, a, b, b, out);
}

MMALIB_STATUS POINTWISE(exec)(MMALIB_kernelHandle handle, const void *a, const void *b, void *out)
{
    return exec_if(check_pointers(handle, a, b, b, out), handle, TW_MMALIB_POINTWISE_BASE,
                   (tw_operands){.a = a, .b = b, .out = out});
}

void POINTWISE(perfEst)(MMALIB_kernelHandle handle, flat a, flat b, flat out, uint64_t *archCycles, uint64_t *estCycles)
{
    tw_mmalib_estimate(handle, pointwise(a, b, out, &(POINTWISE(InitArgs)){.shift = 1}), NULL, archCycles, estCycles,
                       NULL);
}

static tw_mmalib_request accumulating(flat a, flat b, flat d, flat out, const ACCUMULATE(InitArgs) * args)
{
    tw_mmalib_request x = request_of(TW_MMALIB_ACCUMULATE_BASE, a, b, d, out, args);
    if (!x.has_null)
        x.args = (MULTIPLY(InitArgs)){.funcStyle = args->funcStyle, .shift = args->shift};
    return x;
}

MMALIB_STATUS ACCUMULATE(init_checkParams)(MMALIB_kernelHandle handle, flat a, flat b, flat d, flat out,
                                           const ACCUMULATE(InitArgs) * args)
{
    return tw_mmalib_check(handle, accumulating(a, b, d, out, args));
}

MMALIB_STATUS ACCUMULATE(init)(MMALIB_kernelHandle handle, flat a, flat b, flat d, flat out,
                               const ACCUMULATE(InitArgs) * args)
{
    return tw_mmalib_init(handle, accumulating(a, b, d, out, args));
}

MMALIB_STATUS ACCUMULATE(exec_checkParams)(MMALIB_kernelHandle handle, const void *a, const void *b, const void *d,
                                           const void *out)
{
    return check_pointers(handle, a, b, d, out);
}

MMALIB_STATUS ACCUMULATE(exec)(MMALIB_kernelHandle handle, const void *a, const void *b, const void *d, void *out)
{
    return exec_if(check_pointers(handle, a, b, d, out), handle, TW_MMALIB_ACCUMULATE_BASE,
                   (tw_operands){.a = a, .b = b, .c = d, .out = out});
}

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

/* Before an init, nothing says whether B is transposed. Where its shape does not tell either, the cycles are the same.
 */
static tw_mmalib_request oriented(tw_mmalib_request x)
{
    x.args.bTranspose = (int8_t)(x.b.dim_y != x.a.dim_x);
    return x;
}

MMALIB_STATUS MULTIPLY(init_checkParams)(MMALIB_kernelHandle handle, flat a, flat b, flat out,
                                         const MULTIPLY(InitArgs) * args)
{
    return tw_mmalib_check(handle, multiplying(a, b, out, args));
}

MMALIB_STATUS MULTIPLY(init)(MMALIB_kernelHandle handle, flat a, flat b, flat out, const MULTIPLY(InitArgs) * args)
{
    return tw_mmalib_init(handle, multiplying(a, b, out, args));
}

MMALIB_STATUS MULTIPLY(exec_checkParams)(MMALIB_kernelHandle handle, const void *a, const void *b, const void *out)
{
    return check_pointers(handle, a, b, b, out);
}

MMALIB_STATUS MULTIPLY(exec)(MMALIB_kernelHandle handle, const void *a, const void *b, void *out)
{
    return exec_if(check_pointers(handle, a, b, b, out), handle, TW_MMALIB_MULTIPLY_BASE,
                   (tw_operands){.a = a, .b = b, .out = out});
}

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
