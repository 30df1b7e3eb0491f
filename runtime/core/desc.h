/* Descriptors that begin with their own size. */
#ifndef TW_DESC_H
#define TW_DESC_H

#include "base/report.h"

typedef struct tw_desc_rules {
    size_t size, least_size; /* in this release, and up to the last field that has no default */
    uint32_t flags;          /* those that apply */
} tw_desc_rules;

#define TW_DESC_RULES(type, last_needed, flags) \
    (&(const tw_desc_rules){sizeof(type), offsetof(type, last_needed) + sizeof(((type *)0)->last_needed), flags})

/* Copies the caller's descriptor, which may come from an older or a newer release. */
TW_PRIVATE tw_status tw_copy_desc(const tw_report *report, const tw_desc_rules *rules, const void *desc, void *copy);

#endif
