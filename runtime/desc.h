/* Descriptors that begin with their own size. */
#ifndef TW_DESC_H
#define TW_DESC_H

#include "report.h"

typedef struct tw_desc_form {
    size_t size, first_size; /* in this release, and in the first one that had the op */
    uint32_t flags;          /* those that apply */
} tw_desc_form;

/* Copies the caller's descriptor, which may come from an older or a newer release. */
TW_PRIVATE tw_status tw_copy_desc(const tw_report *report, const tw_desc_form *form, const void *desc, void *copy);

#endif
