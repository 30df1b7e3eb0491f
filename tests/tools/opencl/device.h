/* The OpenCL device of a test program. Every function exits with a message if it fails. */
#ifndef TESTS_OPENCL_DEVICE_H
#define TESTS_OPENCL_DEVICE_H

#include <tilewright_opencl.h>

typedef struct test_device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    char name[256];
} test_device;

/* The first with `wanted` in its name; for NULL, the first GPU or else the first of any kind. */
test_device open_device(const char *wanted);
void close_device(const test_device *device);

/* `desc` needs neither its size, its context nor its device. */
tw_cl *open_runtime(const test_device *device, tw_cl_desc desc);

/* `data` may be NULL. */
cl_mem device_buffer(const test_device *device, const void *data, size_t size);
void read_buffer(const test_device *device, cl_mem buffer, void *data, size_t size);

void require_cl(cl_int code, const char *what);

#endif
