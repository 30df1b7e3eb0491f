#define _DEFAULT_SOURCE
#include "device.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 32 };

void require_cl(cl_int code, const char *what)
{
    if (code != CL_SUCCESS)
        errx(EXIT_FAILURE, "%s failed with the OpenCL error %d", what, (int)code);
}

static test_device find_device(const char *wanted)
{
    cl_platform_id platforms[MOST];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MOST, platforms, &platform_count) != CL_SUCCESS || platform_count == 0)
        errx(EXIT_FAILURE, "there is no OpenCL platform; install a driver, such as pocl-opencl-icd");
    test_device found = {0};
    char seen[2048] = "";
    for (cl_uint p = 0; p < platform_count && p < MOST; p++) {
        cl_device_id ids[MOST];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, ids, &count);
        for (cl_uint d = 0; d < count && d < MOST; d++) {
            test_device next = {.id = ids[d]};
            cl_device_type type = 0;
            clGetDeviceInfo(next.id, CL_DEVICE_NAME, sizeof next.name, next.name, NULL);
            clGetDeviceInfo(next.id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
            if (wanted != NULL ? strstr(next.name, wanted) != NULL : (type & CL_DEVICE_TYPE_GPU) != 0)
                return next;
            found = found.id == NULL && wanted == NULL ? next : found;
            snprintf(seen + strlen(seen), sizeof seen - strlen(seen), " '%s'", next.name);
        }
    }
    if (found.id == NULL)
        errx(EXIT_FAILURE, "no OpenCL device has '%s' in its name; there are:%s", wanted != NULL ? wanted : "",
             *seen != '\0' ? seen : " none");
    return found;
}

test_device open_device(const char *wanted)
{
    test_device device = find_device(wanted);
    cl_int code;
    device.context = clCreateContext(NULL, 1, &device.id, NULL, NULL, &code);
    require_cl(code, "clCreateContext");
    device.queue = clCreateCommandQueue(device.context, device.id, 0, &code);
    require_cl(code, "clCreateCommandQueue");
    return device;
}

void close_device(const test_device *device)
{
    require_cl(clReleaseCommandQueue(device->queue), "clReleaseCommandQueue");
    require_cl(clReleaseContext(device->context), "clReleaseContext");
}

tw_cl *open_runtime(const test_device *device, tw_cl_desc desc)
{
    tw_cl *cl;
    tw_error error;
    desc.size = sizeof desc;
    desc.context = device->context;
    desc.device = device->id;
    if (tw_cl_create(&cl, &desc, &error) != TW_OK)
        errx(EXIT_FAILURE, "%s", error.text);
    return cl;
}

cl_mem device_buffer(const test_device *device, const void *data, size_t size)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(device->context, data != NULL ? CL_MEM_COPY_HOST_PTR : 0, size, (void *)data, &code);
    require_cl(code, "clCreateBuffer");
    return buffer;
}

void read_buffer(const test_device *device, cl_mem buffer, void *data, size_t size)
{
    require_cl(clEnqueueReadBuffer(device->queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL),
               "clEnqueueReadBuffer");
}
