/* The regression's trials for each variant that the host runs, each in a process of its own and from another seed. */
#include "../../tools/check/trial.h"
#include "unit.h"

typedef struct variant {
    const op_suite *suite;
    const tw_kernel *kernel;
} variant;

/* The kernel is NULL past the last one. */
static variant runnable_variant(int index)
{
    for (const op_suite *const *suite = op_suites; *suite != NULL; suite++)
        for (const tw_kernel *const *kernel = (*suite)->kernels; *kernel != NULL; kernel++)
            if (((*kernel)->isa & tw_available_isas()) != 0 && index-- == 0)
                return (variant){*suite, *kernel};
    return (variant){0};
}

START_TEST(variant_agrees_with_the_reference)
{
    const variant x = runnable_variant(_i);
    ck_assert_ptr_nonnull(x.suite);
    for (const trial_group *group = x.suite->groups; group->name != NULL; group++)
        if (run_group(group, x.kernel, 2) != PASSED)
            ck_abort_msg("%s/%s, --seed=2: %s", x.kernel->name, group->name, last_reason());
}

void add_variant_tests(Suite *suite)
{
    int count = 0;
    while (runnable_variant(count).kernel != NULL)
        count++;
    TCase *group = tests_of(suite, "variants", NULL, 0);
    tcase_set_tags(group, "slow");
    tcase_add_loop_test(group, variant_agrees_with_the_reference, 0, count);
}
