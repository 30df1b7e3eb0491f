/* Error messages, without stdio. */
#ifndef TW_REPORT_H
#define TW_REPORT_H

#include "base.h"

typedef struct tw_report {
    const char *subject; /* opens the message */
    tw_error *error;     /* or NULL */
} tw_report;

/* Both know %s, %d, %u, %zu, %td and %g. A message that is too long is cut. */
TW_PRIVATE TW_COLD TW_PRINTF(3) void tw_begin_message(const tw_report *report, tw_status status, const char *format,
                                                      ...);
TW_PRIVATE TW_COLD TW_PRINTF(2) void tw_extend_message(const tw_report *report, const char *format, ...);

#define TW_FAIL(report, status, ...) (tw_begin_message(report, status, __VA_ARGS__), status)

#define TW_TRY(call)                         \
    do {                                     \
        const tw_status tw_outcome = (call); \
        if (tw_outcome != TW_OK)             \
            return tw_outcome;               \
    } while (0)

#endif
