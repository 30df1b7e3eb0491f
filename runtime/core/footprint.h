/* What a plan remembers of each operand, so that a run can check its pointers before anything is written. */
#ifndef TW_FOOTPRINT_H
#define TW_FOOTPRINT_H

#include "tensor.h"

/* `count` copies of a pattern, `stride` bytes apart. */
typedef struct tw_repetition {
    size_t count, stride;
} tw_repetition;

typedef struct tw_footprint {
    const char *name;
    uint8_t field;                          /* the pointer's offset in tw_operands */
    uint8_t alignment;                      /* a power of two */
    bool absent;                            /* the plan has no such operand, so a pointer is a mistake */
    bool may_be_null;                       /* the packed weights can stand in for it */
    bool may_be_out;                        /* laid out like out, and safe to overwrite element by element */
    uint8_t depth;                          /* of repetitions; 0 for a plain run of bytes */
    size_t below, span;                     /* as in tw_layout; span is 0 for an operand that is not read */
    tw_repetition repetitions[TW_MAX_RANK]; /* innermost first */
} tw_footprint;

#define TW_FIELD(name) ((uint8_t)offsetof(tw_operands, name))

/* `in_place` says that the op lets this operand be out, if their layouts agree. */
TW_PRIVATE tw_footprint tw_footprint_of(const tw_layout *layout, uint8_t field, const tw_layout *out, bool in_place);

/* Makes the footprint a plain run of bytes. Clearing its repetitions too would be most of a small run's checks. */
TW_INLINE void tw_footprint_of_bytes(tw_footprint *run, const char *name, uint8_t field, size_t bytes)
{
    run->name = name;
    run->field = field;
    run->alignment = 1;
    run->absent = run->may_be_null = run->may_be_out = false;
    run->depth = 0;
    run->below = 0;
    run->span = bytes;
}

/* The slow paths of the two checks below. */
TW_PRIVATE tw_status tw_fail_pointer(const tw_report *report, const tw_footprint *operand, const void *data);
TW_PRIVATE tw_status tw_check_meeting(const tw_report *report, const tw_footprint *written, const void *written_data,
                                      const tw_footprint *other, const void *other_data);

TW_INLINE tw_status tw_check_pointer(const tw_report *report, const tw_footprint *operand, const void *data)
{
    const bool sound = operand->span != 0 ? (data != NULL || operand->may_be_null) &&
                                                ((uintptr_t)data & (operand->alignment - 1U)) == 0
                                          : !operand->absent || data == NULL;
    return sound ? TW_OK : tw_fail_pointer(report, operand, data);
}

TW_INLINE bool tw_spans_meet(uintptr_t x, size_t x_span, uintptr_t y, size_t y_span)
{
    return x - y < y_span || y - x < x_span;
}

/* Fails if a buffer that is written shares a byte with another one. The check is exact, so windows may interleave. */
TW_INLINE tw_status tw_check_apart(const tw_report *report, const tw_footprint *written, const void *written_data,
                                   const tw_footprint *other, const void *other_data)
{
    if (!tw_spans_meet((uintptr_t)written_data - written->below, written->span, (uintptr_t)other_data - other->below,
                       other->span) ||
        written->span == 0 || other->span == 0 || (other->may_be_null && other_data == NULL))
        return TW_OK;
    return tw_check_meeting(report, written, written_data, other, other_data);
}

#endif
