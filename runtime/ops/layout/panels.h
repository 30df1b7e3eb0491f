#ifndef TW_PANELS_H
#define TW_PANELS_H

#include "tensors.h"

/* transpose1xw cuts a into panels of columns, and interleave does the same to a's transpose. */
typedef struct tw_panel_request {
    const char *kernel;
    const tw_tensor *a, *out;
    size_t width; /* 0 for the op's default */
    bool of_transpose;
} tw_panel_request;

TW_PRIVATE tw_status tw_plan_panels(const tw_report *report, tw_plan *storage, const void *desc,
                                    const tw_panel_request *request);
TW_PRIVATE void tw_run_panels(const tw_job *job);

#endif
