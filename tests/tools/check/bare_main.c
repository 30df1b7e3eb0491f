/* tw-check for a target without POSIX: the cases, the digest and then the regression, with no options. */
#include "fixed.h"
#include "model.h"

#include <stdio.h>
#include <stdlib.h>

/* The ISAs whose kernels go through the regression. A slow board may be given fewer. */
#ifndef TW_CHECKED_ISAS
#define TW_CHECKED_ISAS UINT32_MAX
#endif

static unsigned counts[SKIPPED + 1];

static void record(const char *name, const char *group, outcome result)
{
    counts[result]++;
    printf("%s %s/%s%s%s\n",
           result == PASSED   ? "ok  "
           : result == FAILED ? "FAIL"
                              : "skip",
           name, group, result == PASSED ? "" : ": ", result == PASSED ? "" : last_reason());
    fflush(stdout);
}

int main(void)
{
    for (const test_case *given = compiled_cases; given->name != NULL; given++)
        record("cases", given->name, run_case(given, UINT32_MAX));
    uint64_t digest;
    if (compute_digest(UINT32_MAX, NULL, &digest))
        printf("digest %08lx%08lx\n", (unsigned long)(digest >> 32), (unsigned long)(digest & UINT32_MAX));
    else
        printf("no digest: %s\n", last_reason());
    for (const op_suite *const *suite = op_suites; *suite != NULL; suite++)
        for (const tw_kernel *const *kernel = (*suite)->kernels; *kernel != NULL; kernel++)
            for (const trial_group *group = (*suite)->groups; group->name != NULL && (*kernel)->isa & (TW_CHECKED_ISAS);
                 group++)
                record((*kernel)->name, group->name, run_group(group, *kernel, 1));
    for (const test_problem *problem = test_problems; problem->name != NULL; problem++)
        for (const tw_fixed_kernel *x = problem->kernels; x->function != NULL; x++)
            record(x->kernel.name, "ordered", run_fixed(problem, x, 1));
    for (const model_problem *model = model_problems; model->name != NULL; model++)
        record(model->name, "model", run_model(model, UINT32_MAX, 1));
    printf("%u passed, %u failed, %u skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
    return counts[FAILED] == 0 && counts[PASSED] != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
