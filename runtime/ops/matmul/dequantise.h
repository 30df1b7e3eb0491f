/* A matmul of bytes into floats. Its accumulators gain the terms of A's zero point and nothing else. They then become
 * floats, are scaled by row and by column, and go through the epilogue of floats, with a bias of out's type.
 *
 * Packed weights hold the terms for a zero point of 1, and the store function multiplies them by the real one. So one
 * packing serves an A of either sign, with any zero point and scales. In the packed weights, the bias lies
 * after those terms. */
#ifndef TW_DEQUANTISE_H
#define TW_DEQUANTISE_H

#include "state.h"

/* Fills in the scales of the plan's epilogue, and adds them to its inputs. */
TW_PRIVATE tw_status tw_read_dequantisation(const tw_report *report, const tw_matmul_desc *desc,
                                            const tw_matmul_layouts *x, tw_matmul_plan *plan);

/* Copies the caller's bias into one matrix of packed weights. */
TW_PRIVATE void tw_pack_float_bias(const tw_matmul_plan *plan, const void *bias, char *matrix);

/* Points the epilogue at the area's scales of rows, and at its bias. */
TW_PRIVATE void tw_bind_dequantisation(tw_matmul_state *x, tw_area area);

#endif
