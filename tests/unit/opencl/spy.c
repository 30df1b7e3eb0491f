#define _GNU_SOURCE
#include "spy.h"

#include "../api/unit.h"

#include <dlfcn.h>

#define REAL(function)               \
    ((union {                        \
        void *object;                \
        __typeof__(function) *call;  \
    }){dlsym(RTLD_NEXT, #function)}) \
        .call

const char *preamble;
_Thread_local char calls[64];
cl_mem forbidden_argument;

static void note(char call)
{
    if (strlen(calls) + 1 < sizeof calls)
        calls[strlen(calls)] = call;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *errcode_ret)
{
    note('s');
    const char *all[4096] = {preamble != NULL ? preamble : "\n"};
    ck_assert(lengths == NULL && count < COUNT(all));
    memcpy(all + 1, strings, count * sizeof *strings);
    return REAL(clCreateProgramWithSource)(context, count + 1, all, NULL, errcode_ret);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    note('k');
    return REAL(clCreateKernel)(program, kernel_name, errcode_ret);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size, void *param_value,
                        size_t *param_value_size_ret)
{
    if (param_name == CL_PROGRAM_BINARIES)
        note('b');
    return REAL(clGetProgramInfo)(program, param_name, param_value_size, param_value, param_value_size_ret);
}

static struct {
    cl_device_info name;
    const void *value;
    size_t size;
} pretences[2];

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size, void *param_value,
                       size_t *param_value_size_ret)
{
    for (size_t at = 0; at < COUNT(pretences); at++) {
        if (pretences[at].name == param_name) {
            memcpy(param_value, pretences[at].value, pretences[at].size);
            if (param_value_size_ret != NULL)
                *param_value_size_ret = pretences[at].size;
            return CL_SUCCESS;
        }
    }
    return REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
}

void pretend(cl_device_info name, const void *value, size_t size)
{
    pretences[1] = pretences[0];
    pretences[0].name = name;
    pretences[0].value = value;
    pretences[0].size = size;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    ck_assert(forbidden_argument == NULL || arg_size != sizeof(cl_mem) ||
              *(const cl_mem *)arg_value != forbidden_argument);
    return REAL(clSetKernelArg)(kernel, arg_index, arg_size, arg_value);
}

void reset_spy(void)
{
    preamble = NULL;
    forbidden_argument = NULL;
    memset(pretences, 0, sizeof pretences);
}
