/* What the kernel with a bias adds to each of layer.h's functions. */
#ifndef TW_MMALIB_BIAS_H
#define TW_MMALIB_BIAS_H

#include "layer.h"

/* The scales' order has the same value. */
enum { TW_BIAS_ORDER_COL = MMALIB_LINALG_MATRIXMATRIXMULTIPLYBIAS_IXX_IXX_OXX_BIAS_ORDER_COL };

/* In one row of the scales, or of the shifts. */
TW_INLINE size_t tw_scale_count(const tw_mmalib_request *request)
{
    return request->has_scale_vectors ? request->scale.dim_x : 1;
}

/* The row of the bias, the scales or the shifts that serves a matrix. */
TW_INLINE const void *tw_row_for(const void *data, const MMALIB_bufParams2D_t *x, size_t matrix)
{
    return data != NULL && x->dim_y > 1 ? (const char *)data + tw_offset(matrix, x->stride_y) : data;
}

TW_PRIVATE MMALIB_STATUS tw_mmalib_check_channels(const tw_report *report, const tw_mmalib_request *request);
TW_PRIVATE MMALIB_STATUS tw_mmalib_check_channel_data(tw_mmalib_handle *handle, const void *out,
                                                      const tw_mmalib_channels *channels);

TW_PRIVATE size_t tw_mmalib_bias_state_size(void);
TW_PRIVATE void tw_mmalib_init_bias(tw_mmalib_handle *handle);
TW_PRIVATE MMALIB_STATUS tw_mmalib_exec_bias(tw_mmalib_handle *handle, const tw_operands *operands,
                                             const tw_mmalib_channels *channels);
TW_PRIVATE tw_cycles tw_mmalib_estimate_bias(const tw_mmalib_request *request, tw_plan *spare);

#endif
