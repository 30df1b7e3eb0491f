/* tw-unit-c7x: the emulator itself, and what only an emulator can tell about the kernels. */
#include "c7x_unit.h"

int main(void)
{
    Suite *suite = suite_create("c7x");
    add_emulator_tests(suite);
    add_kernel_tests(suite);
    add_mmalib_tests(suite);
    add_quantised_tests(suite);
    return run_suite(suite);
}
