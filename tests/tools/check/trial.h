/* The regression's tests: every group of trials, for every kernel record. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "../support/random.h"
#include "cases.h"
#include "core/kernel.h"

typedef struct trial_group {
    const char *name;
    bool (*run)(const tw_kernel *kernel);
} trial_group;

typedef enum outcome { PASSED, FAILED, SKIPPED } outcome;

typedef struct op_suite {
    const char *name;
    const tw_kernel *const *kernels;
    const trial_group *groups; /* ends with a NULL name */
    /* SKIPPED if the kernel is not one for this case. */
    outcome (*run_case)(const test_case *given, const tw_kernel *kernel);
} op_suite;

#define DECLARE_SUITE(op) extern const op_suite op##_suite;
TW_FOR_EACH_OP(DECLARE_SUITE)
extern const trial_group device_matmul_groups[];
extern const op_suite *const op_suites[]; /* ends with NULL */

/* If set, plans run through this in place of the CPU, and never have packed weights. */
extern bool (*device_runner)(const tw_plan *plan, const tw_operands *operands);

/* Whether to run the long sweeps. */
extern bool thorough;

/* Both survive a crash, and leave the reason for anything but a pass in last_reason(). */
outcome run_group(const trial_group *group, const tw_kernel *kernel, uint64_t seed);
outcome run_case(const test_case *given, uint32_t isas);
const char *last_reason(void);

/* Hashes the parts that `is_wanted` takes by their names, or all for NULL. A failure leaves its reason in
 * last_reason(). */
bool compute_digest(uint32_t isas, bool (*is_wanted)(const char *part), uint64_t *hash);

/* Starts a trial: frees the last one's buffers, and says what a failure from now on is about. */
TW_PRINTF(1) void begin_trial(const char *format, ...);
TW_PRINTF(1) void describe_trial(const char *format, ...);

/* Returns false. */
TW_PRINTF(1) bool trial_fails(const char *format, ...);

#endif
