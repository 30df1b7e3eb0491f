/* tw-check --opencl. */
#ifndef TESTS_OPENCL_CHECK_H
#define TESTS_OPENCL_CHECK_H

#include <stdbool.h>
#include <stdint.h>

/* Opens the device, prints its name, and sets device_runner. */
void check_on_device(const char *wanted);

/* Forces the matmul kernel of this type that follows the named one, and returns its name; NULL starts and ends. */
const char *force_next_schedule(const char *after, uint8_t type);

/* Whether the test that has just failed needs what the device lacks, such as f64. Asking resets the answer. */
bool failed_for_want_of_a_feature(void);

#endif
