/* Makes descriptors out of a fuzzer's bytes. */
#ifndef TESTS_FUZZ_DESCRIPTOR_H
#define TESTS_FUZZ_DESCRIPTOR_H

#include "fixed/fixed.h"

enum { FUZZED_OPS = 15 };
_Static_assert(FUZZED_OPS == (int)TW_OP_COUNT, "every op of the registry needs an entry in descriptor.c");

/* It reads as zeros past its end. */
typedef struct byte_stream {
    const uint8_t *at, *end;
} byte_stream;

size_t next_below(byte_stream *bytes, size_t limit);

typedef struct fuzzed_op {
    const char *name;
    union {
        tw_any_desc desc;
        char room[8192]; /* for any size that it may claim */
    };
    const tw_tensor *a, *b, *c, *bias, *out, *multipliers, *shifts, *scales, *row_scales; /* in desc, or NULL */
} fuzzed_op;

/* Mostly a sound one, so that runs are reached, and then spoilt in a few places. Returns the op's number. */
size_t describe_op(byte_stream *bytes, fuzzed_op *x);

#endif
