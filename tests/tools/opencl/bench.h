/* tw-bench --opencl. */
#ifndef TESTS_OPENCL_BENCH_H
#define TESTS_OPENCL_BENCH_H

#include "../bench/bench.h"

/* Opens the device and the peers that are installed, and prints its name and how long a first call takes. */
void bench_on_device(const char *wanted);

/* Uploads the case. Gives Tilewright, then its peers, and after those the ceiling, whose run may be NULL. */
size_t device_contenders(const bench_case *x, contender *contenders, bench_ceiling *ceiling);

#endif
