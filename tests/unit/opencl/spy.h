/* Defines some of OpenCL's functions, to watch the library's calls on their way to the real ones and to play other
 * devices. */
#ifndef SPY_H
#define SPY_H

#include "../../tools/opencl/device.h"

extern const char *preamble;         /* if set, precedes every source */
extern _Thread_local char calls[64]; /* s: from source, k: a kernel is created, b: the binary is fetched */
extern cl_mem forbidden_argument;    /* the test fails if a kernel is given this buffer */

/* Sets what the device says of itself, in place of the truth. The last two calls count. */
void pretend(cl_device_info name, const void *value, size_t size);

void reset_spy(void);

#endif
