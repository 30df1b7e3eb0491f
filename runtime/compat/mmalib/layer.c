#include "layer.h"

#include "bias.h"
#include "config.h"
#include "cost/estimate.h"

static bool multiplies_matrices(MMALIB_STATUS base)
{
    return base == TW_MMALIB_MULTIPLY_BASE || base == TW_MMALIB_ACCUMULATE_BASE || base == TW_MMALIB_BIAS_BASE;
}

/* The matrix unit reads its operands in place, and a C7x has little memory to spare. */
TW_PRIVATE size_t tw_mmalib_workspace(MMALIB_STATUS base)
{
    if (multiplies_matrices(base))
        return (TW_BUILT_ISAS & TW_ISA_C7X) != 0 ? 72 << 10 : 4 << 20;
    return base == TW_MMALIB_POINTWISE_BASE ? 32 << 10 : 0;
}

TW_PRIVATE int32_t tw_mmalib_handle_size(MMALIB_STATUS base)
{
    return (int32_t)(sizeof(tw_mmalib_handle) + (base == TW_MMALIB_BIAS_BASE ? tw_mmalib_bias_state_size() : 0) +
                     tw_mmalib_workspace(base));
}

static bool is_ready_for(const tw_mmalib_handle *x, MMALIB_STATUS base)
{
    return x != NULL && tw_sealed_plan(&x->plan) != NULL && x->request.base == base;
}

int32_t MMALIB_sizeof(uint32_t data_type)
{
    static const int8_t sizes[] = {1, 2, 4, 8, 16, 1, 2, 3, 4, 8, 16, 2, 4, 8};
    return data_type < sizeof sizes ? (int32_t)sizes[data_type] : -1;
}

const char *tw_mmalib_error(MMALIB_kernelHandle handle)
{
    return handle != NULL ? ((const tw_mmalib_handle *)handle)->error.text : "mmalib: the handle is NULL";
}

static uint32_t type_of(const tw_mmalib_request *request, uint32_t code)
{
    static const uint8_t types[] = {[MMALIB_INT8] = TW_S8,  [MMALIB_INT16] = TW_S16,  [MMALIB_INT32] = TW_S32,
                                    [MMALIB_UINT8] = TW_U8, [MMALIB_UINT16] = TW_U16, [MMALIB_UINT32] = TW_U32};
    const uint32_t last = request->base == TW_MMALIB_TRANSPOSE_BASE ? MMALIB_UINT32
                          : request->base == TW_MMALIB_BIAS_BASE    ? MMALIB_INT16
                                                                    : MMALIB_INT32;
    return code <= last ? types[code] : TW_NONE;
}

/* `which` is 0 for an input, 1 for the output and 2 for their combination. */
static MMALIB_STATUS bad_type(const tw_mmalib_request *request, unsigned which)
{
    return request->base == TW_MMALIB_BIAS_BASE ? MMALIB_ERR_INVALID_TYPE : (MMALIB_STATUS)(request->base + which);
}

static MMALIB_STATUS read_matrix(const tw_report *report, const tw_mmalib_request *request, const char *name,
                                 const MMALIB_bufParams3D_t *x, tw_tensor *tensor)
{
    const uint32_t type = type_of(request, x->data_type);
    const int32_t size = tw_types[type].size, stride_z = x->dim_z > 1 ? x->stride_z : 0;
    const int32_t stride_y = x->dim_y > 1 ? x->stride_y : 0;
    if (type == TW_NONE)
        return TW_MMALIB_REFUSE(report, bad_type(request, x == &request->out), "%s.data_type (%u) is not MMALIB_INT8%s",
                                name, (unsigned)x->data_type,
                                request->base == TW_MMALIB_BIAS_BASE ? " or INT16" : ", INT16 or INT32");
    if (x->data_type != request->a.data_type)
        return TW_MMALIB_REFUSE(report, bad_type(request, 2), "%s.data_type (%u) differs from the first input's (%u)",
                                name, (unsigned)x->data_type, (unsigned)request->a.data_type);
    if (x->dim_x == 0 || x->dim_y == 0 || x->dim_z == 0)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_DIMENSION, "%s has a dimension of 0", name);
    if (stride_y % size != 0 || stride_z % size != 0)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_NOT_ALIGNED_PTRS_STRIDES,
                                "%s's strides count bytes, and must be whole elements of %d", name, (int)size);
    if (x->dim_y > 1 && stride_y / size < (int64_t)x->dim_x)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_DIMENSION,
                                "%s.stride_y (%d) is less than the bytes in a row", name, (int)stride_y);
    *tensor = (tw_tensor){.type = type,
                          .rank = 3,
                          .shape = {x->dim_z, x->dim_y, x->dim_x},
                          .stride = {stride_z / size, stride_y / size, 1}};
    return MMALIB_SUCCESS;
}

TW_PRIVATE MMALIB_STATUS tw_mmalib_read(const tw_report *report, const tw_mmalib_request *request, tw_matmul_desc *desc)
{
    const bool is_elementwise = request->base == TW_MMALIB_POINTWISE_BASE,
               accumulates = request->base == TW_MMALIB_ACCUMULATE_BASE;
    const struct {
        const char *name;
        const MMALIB_bufParams3D_t *given;
        tw_tensor *tensor;
        bool is_there, is_like_out;
    } matrices[] = {{"a", &request->a, &desc->a, true, is_elementwise},
                    {"b", &request->b, &desc->b, request->base != TW_MMALIB_TRANSPOSE_BASE, is_elementwise},
                    {"c", &request->d, &desc->c, accumulates, accumulates},
                    {"out", &request->out, &desc->out, true, false}};
    if (request->has_null)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_NULL_POINTER, "a descriptor or the arguments are NULL");
    for (size_t i = 0; i < sizeof matrices / sizeof *matrices; i++) {
        const MMALIB_bufParams3D_t *x = matrices[i].given;
        if (!matrices[i].is_there)
            continue;
        const MMALIB_STATUS status = read_matrix(report, request, matrices[i].name, x, matrices[i].tensor);
        if (status != MMALIB_SUCCESS)
            return status;
        if (matrices[i].is_like_out && (x->dim_x != request->out.dim_x || x->dim_y != request->out.dim_y))
            return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_DIMENSION, "%s's dimensions differ from out's",
                                    matrices[i].name);
    }

    const tw_type_info *type = &tw_types[desc->out.type];
    const int shifts = (is_elementwise ? 16 : 32) * type->size, activation = request->args.activationType;
    const int32_t min = request->args.pSatMin, max = request->args.pSatMax;
    if (request->args.shift < 0 || request->args.shift >= shifts)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_SHIFT, "shift (%d) is outside 0 to %d", request->args.shift,
                                shifts - 1);
    if (activation > MMALIB_PSAT || (activation == MMALIB_PSAT && (min > max || min < type->min || max > type->max)))
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_ACTIVATION,
                                "activationType (%d) is unknown, or its limits are no range of %s", activation,
                                type->name);
    const uint32_t limits = activation == MMALIB_RELU ? TW_MIN : activation == MMALIB_PSAT ? TW_MIN | TW_MAX : 0U;
    desc->flags = limits | (request->args.bTranspose != 0 ? TW_TRANSPOSE_B : 0U);
    desc->min = activation == MMALIB_PSAT ? min : 0;
    desc->max = activation == MMALIB_PSAT ? max : 0;
    desc->rounding = TW_ROUND_SHIFT;
    desc->shift = (int32_t)request->args.shift;
    return request->base == TW_MMALIB_BIAS_BASE ? tw_mmalib_check_channels(report, request) : MMALIB_SUCCESS;
}

static MMALIB_STATUS plan_request(const tw_mmalib_request *request, tw_plan *plan, tw_error *error)
{
    const tw_report report = {"mmalib", error};
    tw_matmul_desc x = {.size = sizeof x};
    const MMALIB_STATUS status = tw_mmalib_read(&report, request, &x);
    if (status != MMALIB_SUCCESS)
        return status;
    const uint32_t isas = request->args.funcStyle == MMALIB_FUNCTION_NATC ? TW_ISA_SCALAR : 0;
    const tw_transpose_desc transpose = {sizeof transpose, NULL, isas, 0, x.a, x.out};
    const tw_mul_desc mul = {sizeof mul, NULL, isas, 0, x.a, x.b, x.out, x.rounding, x.shift, 0};
    switch (multiplies_matrices(request->base)          ? tw_matmul_init(plan, &x, error)
            : request->base == TW_MMALIB_TRANSPOSE_BASE ? tw_transpose_init(plan, &transpose, error)
                                                        : tw_mul_init(plan, &mul, error)) {
    case TW_OK: break;
    case TW_UNSUPPORTED: return MMALIB_ERR_NOT_IMPLEMENTED;
    default: return MMALIB_ERR_INVALID_DIMENSION;
    }
    if (tw_workspace_size(plan, 1) > tw_mmalib_workspace(request->base))
        return TW_MMALIB_REFUSE(&report, MMALIB_ERR_BUFFER_TOO_SMALL,
                                "this layout needs %zu bytes of workspace, and a handle has %zu",
                                tw_workspace_size(plan, 1), tw_mmalib_workspace(request->base));
    return MMALIB_SUCCESS;
}

TW_PRIVATE MMALIB_STATUS tw_mmalib_check(MMALIB_kernelHandle handle, tw_mmalib_request request)
{
    tw_plan plan;
    if (handle == NULL)
        return MMALIB_ERR_NULL_POINTER;
    *((tw_mmalib_handle *)handle)->error.text = '\0';
    return plan_request(&request, &plan, &((tw_mmalib_handle *)handle)->error);
}

TW_PRIVATE MMALIB_STATUS tw_mmalib_init(MMALIB_kernelHandle handle, tw_mmalib_request request)
{
    tw_mmalib_handle *x = handle;
    if (x == NULL)
        return MMALIB_ERR_NULL_POINTER;
    *x->error.text = '\0';
    x->request = request;
    const MMALIB_STATUS status = plan_request(&request, &x->plan, &x->error);
    if (status != MMALIB_SUCCESS)
        ((tw_plan_head *)&x->plan)->seal = 0;
    else if (request.base == TW_MMALIB_BIAS_BASE)
        tw_mmalib_init_bias(x);
    return status;
}

TW_PRIVATE MMALIB_STATUS tw_mmalib_exec(MMALIB_kernelHandle handle, MMALIB_STATUS base, tw_operands operands,
                                        const tw_mmalib_channels *channels)
{
    tw_mmalib_handle *x = handle;
    const tw_report report = {"mmalib", &x->error};
    if (!is_ready_for(x, base))
        return TW_MMALIB_REFUSE(&report, MMALIB_ERR_FAILURE, "the handle has had no successful init of this kernel");
    const bool is_plain = multiplies_matrices(base) && x->request.args.funcStyle == MMALIB_FUNCTION_NATC;
    const tw_status status = is_plain || channels != NULL
                                 ? tw_check_run(&x->plan, &operands, x->workspace, tw_mmalib_workspace(base), &x->error)
                                 : tw_run(&x->plan, &operands, x->workspace, tw_mmalib_workspace(base), &x->error);
    if (status != TW_OK)
        return status == TW_OVERLAP ? MMALIB_ERR_INVALID_VALUE : MMALIB_ERR_NOT_ALIGNED_PTRS_STRIDES;
    if (channels != NULL)
        return tw_mmalib_exec_bias(x, &operands, channels);
    if (is_plain)
        tw_multiply_plainly(&x->plan, &operands);
    return MMALIB_SUCCESS;
}

static void give(uint64_t *to, uint64_t cycles)
{
    if (to != NULL)
        *to = cycles;
}

TW_PRIVATE void tw_mmalib_estimate(MMALIB_kernelHandle handle, tw_mmalib_request request, uint64_t *ideal,
                                   uint64_t *arch, uint64_t *est, int32_t *case_number)
{
    tw_plan plan;
    tw_cycles cycles = {0};
    if (is_ready_for(handle, request.base)) {
        const tw_mmalib_request *given = &((const tw_mmalib_handle *)handle)->request;
        request.args = given->args;
        request.has_scale_vectors = given->has_scale_vectors;
        request.bias_order = given->bias_order;
        request.scale_order = given->scale_order;
    }
    const bool has_estimate = plan_request(&request, &plan, NULL) == MMALIB_SUCCESS &&
                              tw_estimate(&plan, TW_MMALIB_CORE, &cycles, NULL) == TW_OK;
    if (has_estimate && request.base == TW_MMALIB_BIAS_BASE)
        cycles = tw_mmalib_estimate_bias(&request, &plan);
    give(ideal, cycles.ideal);
    give(arch, cycles.arch);
    give(est, cycles.est);
    if (case_number == NULL)
        return;
    const size_t side =
        has_estimate ? tw_core_named(TW_MMALIB_CORE)->core.vector_bytes / (size_t)MMALIB_sizeof(request.a.data_type)
                     : 1;
    const size_t tiles = tw_divide_up(request.out.dim_y, side) * tw_divide_up(request.out.dim_x, side);
    *case_number = has_estimate ? tw_mma_case(tiles, tw_divide_up(request.a.dim_x, side)) : 0;
}
