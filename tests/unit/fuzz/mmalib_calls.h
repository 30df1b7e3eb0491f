#ifndef TESTS_FUZZ_MMALIB_CALLS_H
#define TESTS_FUZZ_MMALIB_CALLS_H

#include "descriptor.h"

enum { MMALIB_KERNELS = 6 }; /* the matmul counts once for each rank of descriptor */

/* By kernel. */
extern size_t mmalib_refusals[MMALIB_KERNELS], mmalib_runs[MMALIB_KERNELS];

void fuzz_mmalib(byte_stream *bytes);

#endif
