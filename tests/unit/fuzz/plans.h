#ifndef TESTS_FUZZ_PLANS_H
#define TESTS_FUZZ_PLANS_H

#include "descriptor.h"

/* libFuzzer's entry point. It aborts on a broken promise. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* By op. */
extern size_t refusals[FUZZED_OPS], runs[FUZZED_OPS];

#endif
