/* tw-unit: the Check suites, for a default build. CK_RUN_CASE and CK_EXCLUDE_TAGS choose among them. */
#include "unit.h"

int main(void)
{
    Suite *suite = suite_create("tilewright");
    add_matmul_tests(suite);
    add_dynamic_tests(suite);
    add_elementwise_tests(suite);
    add_estimate_tests(suite);
    add_large_tests(suite);
    add_mmalib_tests(suite);
    add_network_tests(suite);
    add_packed_tests(suite);
    add_quantised_tests(suite);
    add_refusal_tests(suite);
    add_resource_tests(suite);
    add_variant_tests(suite);

    return run_suite(suite);
}
