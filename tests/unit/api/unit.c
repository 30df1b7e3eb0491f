#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

void assert_refused(tw_status status, const tw_error *error, tw_status wanted, const char *words)
{
    ck_assert_msg(strstr(error->text, words) != NULL, "'%s' lacks '%s'", error->text, words);
    ck_assert_int_eq(status, wanted);
    ck_assert_int_eq(error->status, wanted);
}

tw_status run_planned(const tw_plan *plan, tw_operands operands, tw_error *error)
{
    const size_t size = tw_workspace_size(plan, 1);
    void *workspace = size != 0 ? malloc(size) : NULL;
    const tw_status status = tw_run(plan, &operands, workspace, size, error);
    free(workspace);
    return status;
}

tw_matmul_desc matmul_of(size_t m, size_t n, size_t k, uint32_t isas)
{
    return (tw_matmul_desc){.size = sizeof(tw_matmul_desc),
                            .isas = isas,
                            .a = tw_matrix(TW_F32, m, k),
                            .b = tw_matrix(TW_F32, k, n),
                            .out = tw_matrix(TW_F32, m, n)};
}

tw_status multiply(const tw_matmul_desc *desc, tw_operands operands, tw_error *error)
{
    tw_plan plan;
    const tw_status status = tw_matmul_init(&plan, desc, error);
    return status != TW_OK ? status : run_planned(&plan, operands, error);
}

float *filled(size_t count, float value)
{
    float *values = (float *)(void *)guarded_take(count * sizeof *values, GUARD_AFTER).data;
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

void assert_all(const float *values, size_t count, float wanted)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != wanted)
            ck_abort_msg("element %zu is %g, not %g", i, values[i], wanted);
}

TCase *tests_of(Suite *suite, const char *name, const TTest *const tests[], size_t count)
{
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, 0);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(group, tests[i]);
    suite_add_tcase(suite, group);
    return group;
}

int run_suite(Suite *suite)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner), passed = srunner_ntests_run(runner) - failed;
    srunner_free(runner);
    printf("%d passed, %d failed, 0 skipped\n", passed, failed);
    return failed == 0 && passed != 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
