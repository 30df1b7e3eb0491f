/* NVIDIA's own libraries, as peers of tw-bench --opencl. They are loaded if they are found. */
#ifndef TESTS_OPENCL_CUDA_H
#define TESTS_OPENCL_CUDA_H

#include "../bench/bench.h"

bool load_function(const char *library, const char *name, void *function);

void open_cuda(void);
void wait_for_cuda(void);

/* Uploads the case. Returns whether cuBLAS solves it, and is then the peer. Where a library only does work of the same
 * size, whose result cannot be checked, that becomes the ceiling. */
bool cuda_contender(const bench_case *x, contender *peer, bench_ceiling *ceiling);

#endif
