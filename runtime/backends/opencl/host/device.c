/* Making and releasing a tw_cl. */
#include "backends/opencl/device.h"

#include <stdlib.h>

static tw_status identify_device(const tw_report *report, tw_cl *cl)
{
    static const cl_device_info parts[] = {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    cl->identity = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        char text[1024];
        size_t length;
        TW_CL_TRY(report, clGetDeviceInfo, cl->device, parts[i], sizeof text, text, &length);
        cl->identity = tw_cl_hash(cl->identity, text, length);
    }
    return TW_OK;
}

static size_t within(size_t own, size_t wanted)
{
    return wanted != 0 ? tw_min(own, wanted) : own;
}

/* The one generation on which the tensor schedule has run. Its driver reports 48 KiB of local memory, and gives a
 * kernel as much as CUDA does. */
enum { TW_CL_HOPPER = 9, TW_CL_HOPPER_LOCAL_BYTES = 227 << 10 };

static tw_status read_extensions(const tw_report *report, tw_cl *cl)
{
    enum { COMPUTE_CAPABILITY_MAJOR_NV = 0x4000 };
    char profile[32], extensions[16384];
    cl_uint generation = 0;
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_PROFILE, sizeof profile, profile, NULL);
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL);
    if (strstr(extensions, "cl_nv_device_attribute_query") != NULL)
        TW_CL_TRY(report, clGetDeviceInfo, cl->device, COMPUTE_CAPABILITY_MAJOR_NV, sizeof generation, &generation,
                  NULL);
    cl->has_tensor_cores = generation == TW_CL_HOPPER;

    /* Every kernel computes its addresses in `long`, which the embedded profile leaves optional. */
    if (strcmp(profile, "EMBEDDED_PROFILE") == 0 && strstr(extensions, "cles_khr_int64") == NULL)
        return TW_FAIL(report, TW_UNSUPPORTED,
                       "the kernels need 64-bit integers, and this device lacks cles_khr_int64");
    return TW_OK;
}

/* Mesa's llvmpipe silently ends a work-item's loops after 65,535 iterations in all, and leaving a loop counts as one.
 * A term takes up to six of them, where it is alone in each of three nested loops. */
enum { TW_CL_LLVMPIPE_TERMS = 9000 };

static tw_status read_longest_sum(const tw_report *report, tw_cl *cl)
{
    char name[1024];
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_NAME, sizeof name, name, NULL);
    cl->longest_sum = strstr(name, "llvmpipe") != NULL ? TW_CL_LLVMPIPE_TERMS : SIZE_MAX;
    return TW_OK;
}

static tw_status read_device(const tw_report *report, tw_cl *cl, const tw_cl_desc *desc)
{
    size_t group_size, item_sizes[16];
    cl_ulong local_bytes;
    cl_uint compute_units;
    cl_device_local_mem_type local_type;
    cl_device_fp_config singles, doubles;
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof group_size, &group_size, NULL);
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof item_sizes, item_sizes, NULL);
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL);
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_LOCAL_MEM_TYPE, sizeof local_type, &local_type, NULL);
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof compute_units, &compute_units,
              NULL);
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof singles, &singles, NULL);
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    TW_CL_TRY(report, clGetDeviceInfo, cl->device, CL_DEVICE_MAX_PARAMETER_SIZE, sizeof cl->argument_bytes,
              &cl->argument_bytes, NULL);
    cl->max_group_size = within(tw_min(group_size, item_sizes[0]), desc->max_work_group_size);
    TW_TRY(read_extensions(report, cl));
    cl->local_bytes =
        within(cl->has_tensor_cores ? TW_CL_HOPPER_LOCAL_BYTES : (size_t)local_bytes, desc->max_local_bytes);
    cl->compute_units = compute_units;
    cl->has_fast_local_memory = local_type == CL_LOCAL;
    cl->has_f64 = doubles != 0;
    cl->divides_exactly = (singles & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    cl->has_fma = (singles & CL_FP_FMA) != 0;
    cl->has_subnormals = (singles & CL_FP_DENORM) != 0;
    TW_TRY(read_longest_sum(report, cl));
    return identify_device(report, cl);
}

static tw_status find_schedule(const tw_report *report, tw_cl *cl, const char *wanted)
{
    static const char *const schedules[] = {"tiled", "panels", "skinny", "tensor", "wgmma"};
    for (const tw_cl_kernel *kernel = tw_cl_kernels; kernel->name != NULL; kernel++) {
        const bool is_named = strcmp(wanted, kernel->name) == 0;
        if (kernel->role >= TW_CL_TILED && (is_named || strcmp(wanted, schedules[kernel->role - TW_CL_TILED]) == 0)) {
            cl->schedule = is_named ? kernel->name : schedules[kernel->role - TW_CL_TILED];
            cl->role = kernel->role;
            cl->named = is_named ? kernel : NULL;
            return TW_OK;
        }
    }
    return TW_FAIL(report, TW_UNSUPPORTED,
                   "schedule (%s) is not tiled, panels, skinny, tensor, wgmma or a matmul kernel of this build",
                   wanted);
}

static size_t kernel_count(void)
{
    size_t count = 0;
    while (tw_cl_kernels[count].name != NULL)
        count++;
    return count;
}

static tw_status open_device(const tw_report *report, tw_cl *cl, const tw_cl_desc *desc)
{
    cl->device = desc->device;
    TW_TRY(read_device(report, cl, desc));
    if (desc->schedule != NULL && *desc->schedule != '\0')
        TW_TRY(find_schedule(report, cl, desc->schedule));
    TW_CL_TRY(report, clRetainContext, desc->context);
    cl->context = desc->context;
    return TW_OK;
}

tw_status tw_cl_create(tw_cl **made, const tw_cl_desc *given, tw_error *error)
{
    const tw_report report = {"opencl", error};
    if (made == NULL)
        return TW_FAIL(&report, TW_INVALID, "cl is NULL");
    *made = NULL;
    tw_cl_desc copy;
    const tw_cl_desc *desc = &copy;
    TW_TRY(tw_copy_desc(&report, TW_DESC_RULES(tw_cl_desc, device, 0), given, &copy));
    if (desc->context == NULL || desc->device == NULL)
        return TW_FAIL(&report, TW_INVALID, "%s is NULL", desc->context == NULL ? "context" : "device");

    const size_t own_size = sizeof(tw_cl) + kernel_count() * sizeof(tw_cl_program);
    const size_t folder_size =
        desc->cache_folder != NULL && *desc->cache_folder != '\0' ? strlen(desc->cache_folder) + 1 : 0;
    tw_cl *cl = calloc(1, own_size + folder_size);
    if (cl == NULL || pthread_mutex_init(&cl->lock, NULL) != 0) {
        free(cl);
        return TW_FAIL(&report, TW_DEVICE, "the host is out of memory");
    }
    cl->cache_folder = folder_size != 0 ? memcpy((char *)cl + own_size, desc->cache_folder, folder_size) : NULL;
    const tw_status status = open_device(&report, cl, desc);
    if (status != TW_OK)
        tw_cl_release(cl);
    else
        *made = cl;
    return status;
}

void tw_cl_release(tw_cl *cl)
{
    if (cl == NULL)
        return;
    for (size_t i = 0; tw_cl_kernels[i].name != NULL; i++)
        if (cl->programs[i].kernel != NULL)
            clReleaseKernel(cl->programs[i].kernel);
    if (cl->context != NULL)
        clReleaseContext(cl->context);
    pthread_mutex_destroy(&cl->lock);
    free(cl->log);
    free(cl);
}

size_t tw_cl_build_log(tw_cl *cl, char *text, size_t size)
{
    if (size != 0)
        *text = '\0';
    if (cl == NULL)
        return 0;
    pthread_mutex_lock(&cl->lock);
    const char *log = cl->log != NULL ? cl->log : "";
    const size_t length = strlen(log);
    if (size != 0)
        ((char *)memcpy(text, log, tw_min(length, size - 1)))[tw_min(length, size - 1)] = '\0';
    pthread_mutex_unlock(&cl->lock);
    return length;
}
