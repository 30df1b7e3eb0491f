/* Quantises each row with a scale of its own, which the kernel finds. The plan is an elementwise one whose dimensions
 * are not merged, so that its rows are the caller's. */
#ifndef TW_BY_ROWS_H
#define TW_BY_ROWS_H

#include "ops/elementwise/elementwise.h"

/* The rest of tw_convert_init, for a descriptor that has row_scales. */
TW_PRIVATE tw_status tw_plan_by_rows(const tw_report *report, tw_elementwise_plan *plan, const tw_convert_desc *desc,
                                     const tw_layout *a, const tw_layout *out);

#endif
