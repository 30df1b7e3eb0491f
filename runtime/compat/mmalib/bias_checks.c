/* Checks the bias, the scales and the shifts: their descriptors at init, and their data at exec. */
#include "bias.h"

static size_t channel_count(const tw_mmalib_request *request, int8_t order)
{
    return order == TW_BIAS_ORDER_COL ? request->out.dim_y : request->out.dim_x;
}

static MMALIB_STATUS check_channel_rows(const tw_report *report, const char *name, const MMALIB_bufParams2D_t *x,
                                        size_t count, uint32_t matrices)
{
    const int32_t size = MMALIB_sizeof(x->data_type);
    if (x->dim_x != count)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_DIMENSION,
                                "%s.dim_x (%u) is not the %zu that its order and out call for", name,
                                (unsigned)x->dim_x, count);
    if (x->dim_y != 1 && x->dim_y != matrices)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_DIMENSION, "%s.dim_y (%u) is neither 1 nor out.dim_z (%u)",
                                name, (unsigned)x->dim_y, (unsigned)matrices);
    if (x->dim_y > 1 && x->stride_y / size < (int64_t)count)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_DIMENSION,
                                "%s.stride_y (%d) is less than the bytes in a row", name, (int)x->stride_y);
    return MMALIB_SUCCESS;
}

TW_PRIVATE MMALIB_STATUS tw_mmalib_check_channels(const tw_report *report, const tw_mmalib_request *request)
{
    const bool is_of_bytes = request->a.data_type == MMALIB_INT8, has_vectors = request->has_scale_vectors;
    if ((uint8_t)request->bias_order > 1 || (has_vectors && (uint8_t)request->scale_order > 1))
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_VALUE, "biasOrder (%d) or scaleShiftOrder (%d) is unknown",
                                request->bias_order, request->scale_order);
    if (request->has_bias && request->bias.data_type != (is_of_bytes ? MMALIB_INT32 : MMALIB_INT64))
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_TYPE,
                                "bias.data_type (%u) is not MMALIB_INT%d, which these matrices take",
                                (unsigned)request->bias.data_type, is_of_bytes ? 32 : 64);
    if (request->needs_scale && !request->has_scale)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_NULL_POINTER, "the descriptor of scale is NULL");
    if (request->has_scale && request->scale.data_type != MMALIB_INT8 && request->scale.data_type != MMALIB_UINT8)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_TYPE, "scale.data_type (%u) is not MMALIB_INT8 or UINT8",
                                (unsigned)request->scale.data_type);
    const MMALIB_STATUS status =
        request->has_bias ? check_channel_rows(report, "bias", &request->bias,
                                               channel_count(request, request->bias_order), request->out.dim_z)
                          : MMALIB_SUCCESS;
    if (status != MMALIB_SUCCESS || !request->has_scale)
        return status;
    if (request->scale.dim_x == 0)
        return TW_MMALIB_REFUSE(report, MMALIB_ERR_INVALID_DIMENSION, "scale has a dimension of 0");
    const size_t scales = has_vectors ? channel_count(request, request->scale_order) : request->scale.dim_x;
    return check_channel_rows(report, "scale", &request->scale, scales, request->out.dim_z);
}

static tw_status check_apart_from_out(const tw_report *report, const tw_mmalib_handle *handle, const void *out,
                                      const char *name, const void *data, size_t row_bytes,
                                      const MMALIB_bufParams2D_t *x)
{
    tw_footprint input;
    tw_footprint_of_bytes(&input, name, 0, data != NULL ? (size_t)tw_offset(x->dim_y - 1, x->stride_y) + row_bytes : 0);
    return tw_check_apart(report, &tw_sealed_plan(&handle->plan)->out, out, &input, data);
}

/* Nothing is written unless all of the values are sound. */
TW_PRIVATE MMALIB_STATUS tw_mmalib_check_channel_data(tw_mmalib_handle *handle, const void *out,
                                                      const tw_mmalib_channels *channels)
{
    const tw_mmalib_request *request = &handle->request;
    const tw_report report = {"mmalib", &handle->error};
    const size_t bias_bytes = request->bias.dim_x * (size_t)MMALIB_sizeof(request->bias.data_type);
    const unsigned acc_bits = 32 * (unsigned)MMALIB_sizeof(request->a.data_type);
    if (channels->scales == NULL || channels->shifts == NULL)
        return TW_MMALIB_REFUSE(&report, MMALIB_ERR_NULL_POINTER, "scale or shift is NULL; only the bias may be");
    if (channels->bias != NULL && !request->has_bias)
        return TW_MMALIB_REFUSE(&report, MMALIB_ERR_INVALID_VALUE, "there is a bias, but init had no descriptor of it");
    if (check_apart_from_out(&report, handle, out, "bias", channels->bias, bias_bytes, &request->bias) != TW_OK ||
        check_apart_from_out(&report, handle, out, "scale", channels->scales, tw_scale_count(request),
                             &request->scale) != TW_OK ||
        check_apart_from_out(&report, handle, out, "shift", channels->shifts, tw_scale_count(request),
                             &request->scale) != TW_OK)
        return MMALIB_ERR_INVALID_VALUE;
    for (size_t matrix = 0; matrix < request->scale.dim_y; matrix++) {
        const uint8_t *shifts = tw_row_for(channels->shifts, &request->scale, matrix);
        for (size_t at = 0; at < tw_scale_count(request); at++)
            if (shifts[at] >= acc_bits)
                return TW_MMALIB_REFUSE(&report, MMALIB_ERR_INVALID_SHIFT,
                                        "shift %zu of row %zu (%u) is outside 0 to %u", at, matrix,
                                        (unsigned)shifts[at], acc_bits - 1);
    }
    return MMALIB_SUCCESS;
}
