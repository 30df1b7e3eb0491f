/* Builds one program for each kernel, from the cache folder if it can. A cache file is named after the kernel and its
 * key, and holds a header and then the driver's binary. Any fault with one only means building from source. */
#include "backends/opencl/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TW_CL_LONGEST_PATH = 4096, TW_CL_LARGEST_BINARY = 64 << 20 };

typedef struct tw_cache_header {
    uint64_t size, checksum; /* the checksum starts from the key; drivers crash on a damaged binary */
} tw_cache_header;

typedef struct tw_cl_build {
    tw_cl *cl;
    const tw_cl_kernel *kernel;
    char options[160];
    uint64_t key;
    char path[TW_CL_LONGEST_PATH]; /* empty without a cache */
} tw_cl_build;

static size_t line_count(const char *const *lines)
{
    size_t count = 0;
    while (lines[count] != NULL)
        count++;
    return count;
}

static uint64_t hash_lines(uint64_t hash, const char *const *lines)
{
    for (; *lines != NULL; lines++)
        hash = tw_cl_hash(hash, *lines, strlen(*lines));
    return hash;
}

static cl_int finish_program(const tw_cl_build *build, cl_program program, cl_kernel *kernel)
{
    cl_int code = clBuildProgram(program, 1, &build->cl->device, build->options, NULL, NULL);
    *kernel = code == CL_SUCCESS ? clCreateKernel(program, build->kernel->name, &code) : NULL;
    return code;
}

static cl_program from_binary(const tw_cl *cl, const void *binary, size_t size)
{
    return clCreateProgramWithBinary(cl->context, 1, &cl->device, &size, (const unsigned char *[]){binary}, NULL, NULL);
}

static cl_kernel from_cache(const tw_cl_build *build)
{
    FILE *file = fopen(build->path, "rb");
    if (file == NULL)
        return NULL;
    tw_cache_header header;
    const bool plausible = fread(&header, sizeof header, 1, file) == 1 && header.size - 1 < TW_CL_LARGEST_BINARY;
    const size_t size = plausible ? (size_t)header.size : 0;
    unsigned char *binary = plausible ? malloc(size) : NULL;
    cl_kernel kernel = NULL;
    if (binary != NULL && fread(binary, 1, size, file) == size &&
        tw_cl_hash(build->key, binary, size) == header.checksum) {
        cl_program program = from_binary(build->cl, binary, size);
        if (program != NULL) {
            finish_program(build, program, &kernel);
            clReleaseProgram(program);
        }
    }
    free(binary);
    fclose(file);
    return kernel;
}

/* A program has a binary for each device of its context. */
static unsigned char *binary_of(const tw_cl *cl, cl_program program, size_t *size)
{
    enum { MOST_DEVICES = 64 };
    cl_device_id devices[MOST_DEVICES] = {0};
    size_t sizes[MOST_DEVICES] = {0}, bytes = 0, own = 0;
    unsigned char *binaries[MOST_DEVICES] = {0};
    if (clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &bytes) != CL_SUCCESS)
        return NULL;
    const size_t count = bytes / sizeof(cl_device_id);
    while (own + 1 < count && devices[own] != cl->device)
        own++;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL) != CL_SUCCESS ||
        sizes[own] == 0)
        return NULL;
    *size = sizes[own];
    binaries[own] = malloc(*size);
    if (binaries[own] != NULL &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL) == CL_SUCCESS)
        return binaries[own];
    free(binaries[own]);
    return NULL;
}

/* The file appears whole or not at all. */
static void to_cache(const tw_cl_build *build, cl_program program)
{
    size_t size;
    unsigned char *binary = binary_of(build->cl, program, &size);
    char draft[TW_CL_LONGEST_PATH + 64];
    snprintf(draft, sizeof draft, "%s.%p.%llx", build->path, (void *)build->cl, (unsigned long long)time(NULL));
    FILE *file = binary != NULL ? fopen(draft, "wbx") : NULL;
    if (file != NULL) {
        const tw_cache_header header = {size, tw_cl_hash(build->key, binary, size)};
        const bool written = fwrite(&header, sizeof header, 1, file) == 1 && fwrite(binary, 1, size, file) == size;
        if (fclose(file) != 0 || !written || rename(draft, build->path) != 0)
            remove(draft);
    }
    free(binary);
}

static tw_status fail_build(const tw_report *report, const tw_cl_build *build, cl_program program, cl_int code)
{
    tw_cl *cl = build->cl;
    size_t size = 0;
    clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1), first_line[256] = "";
    if (log != NULL) {
        clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        memcpy(first_line, log, tw_min(strcspn(log, "\n"), sizeof first_line - 1));
    }
    pthread_mutex_lock(&cl->lock);
    free(cl->log);
    cl->log = log;
    pthread_mutex_unlock(&cl->lock);
    return TW_FAIL(report, TW_DEVICE, "%s did not build (OpenCL error %d); tw_cl_build_log goes on from: %s",
                   build->kernel->name, (int)code, first_line);
}

/* Replaces the program by its twin for sm_90a, which is still to be built. */
static cl_int build_for_sm90a(const tw_cl_build *build, cl_program *program)
{
    const cl_int code = clBuildProgram(*program, 1, &build->cl->device, build->options, NULL, NULL);
    if (code != CL_SUCCESS)
        return code;
    size_t size = 0;
    unsigned char *ptx = binary_of(build->cl, *program, &size);
    char *text = ptx != NULL ? tw_cl_reveal_sm90a(build->kernel, (const char *)ptx, size) : NULL;
    cl_program twin = text != NULL ? from_binary(build->cl, text, strlen(text) + 1) : NULL;
    free(ptx);
    free(text);
    if (twin == NULL)
        return CL_INVALID_BINARY;
    clReleaseProgram(*program);
    *program = twin;
    return CL_SUCCESS;
}

static tw_status from_source(const tw_report *report, const tw_cl_build *build, cl_kernel *kernel)
{
    const size_t shared = line_count(tw_cl_prelude), own = line_count(build->kernel->source);
    const char **lines = malloc((shared + own + 1) * sizeof *lines);
    cl_int code = CL_OUT_OF_HOST_MEMORY;
    cl_program program = NULL;
    if (lines != NULL) {
        memcpy(lines, tw_cl_prelude, shared * sizeof *lines);
        memcpy(lines + shared, build->kernel->source, own * sizeof *lines);
        program = clCreateProgramWithSource(build->cl->context, (cl_uint)(shared + own), lines, NULL, &code);
        free(lines);
    }
    if (program == NULL)
        return TW_FAIL(report, TW_DEVICE, "clCreateProgramWithSource failed with the OpenCL error %d", (int)code);

    /* Mali compiles when the kernel is created, so a binary from before that would save nothing. */
    code = build->kernel->traits & TW_CL_FOR_SM90A ? build_for_sm90a(build, &program) : CL_SUCCESS;
    code = code == CL_SUCCESS ? finish_program(build, program, kernel) : code;
    const tw_status status = code == CL_SUCCESS ? TW_OK : fail_build(report, build, program, code);
    if (status == TW_OK && *build->path != '\0')
        to_cache(build, program);
    clReleaseProgram(program);
    return status;
}

static tw_status build_kernel(const tw_report *report, tw_cl *cl, const tw_cl_kernel *kernel, tw_cl_program *built)
{
    tw_cl_build build = {.cl = cl, .kernel = kernel};
    snprintf(build.options, sizeof build.options, "%s%s%s%s%s",
             cl->divides_exactly ? "-cl-fp32-correctly-rounded-divide-sqrt -DTW_DIVIDES_EXACTLY" : "",
             cl->has_fma ? " -DTW_HAS_FMA" : "", cl->has_subnormals ? " -DTW_HAS_SUBNORMALS" : "",
             cl->has_tensor_cores ? " -DTW_HAS_TENSOR_CORES" : "",
             kernel->traits & TW_CL_FOR_SM90A ? " -DTW_REVEALS_SM90A" : "");
    build.key = hash_lines(hash_lines(tw_cl_hash(cl->identity, build.options, strlen(build.options)), tw_cl_prelude),
                           kernel->source);
    if (cl->cache_folder != NULL && snprintf(build.path, sizeof build.path, "%s/%s-%016llx.bin", cl->cache_folder,
                                             kernel->name, (unsigned long long)build.key) >= TW_CL_LONGEST_PATH)
        *build.path = '\0';
    built->kernel = *build.path != '\0' ? from_cache(&build) : NULL;
    if (built->kernel == NULL)
        TW_TRY(from_source(report, &build, &built->kernel));
    if (clGetKernelWorkGroupInfo(built->kernel, cl->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t),
                                 &built->max_group_size, NULL) != CL_SUCCESS)
        built->max_group_size = 1;
    return TW_OK;
}

/* A build holds no lock, so other threads' runs need not wait. If two builds race, the first to finish is kept. */
TW_PRIVATE tw_status tw_cl_need(const tw_report *report, tw_cl *cl, const tw_cl_kernel *kernel, tw_cl_program *found)
{
    tw_cl_program *kept = &cl->programs[kernel - tw_cl_kernels], built = {0};
    pthread_mutex_lock(&cl->lock);
    *found = *kept;
    pthread_mutex_unlock(&cl->lock);
    if (found->kernel != NULL || found->is_refused)
        return TW_OK;

    /* A kernel for sm_90a has another to take its place, so its failure is no error of the caller's. */
    const bool may_fail = kernel->traits & TW_CL_FOR_SM90A;
    const tw_status status = build_kernel(may_fail ? &(tw_report){report->subject, NULL} : report, cl, kernel, &built);
    if (status != TW_OK && !may_fail)
        return status;
    built.is_refused = status != TW_OK;
    pthread_mutex_lock(&cl->lock);
    if (kept->kernel == NULL)
        *kept = built;
    else if (built.kernel != NULL)
        clReleaseKernel(built.kernel);
    *found = *kept;
    pthread_mutex_unlock(&cl->lock);
    return TW_OK;
}

TW_PRIVATE bool tw_cl_is_refused(const tw_cl *cl, const tw_cl_kernel *kernel)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)&cl->lock;
    pthread_mutex_lock(lock);
    const bool is_refused = cl->programs[kernel - tw_cl_kernels].is_refused;
    pthread_mutex_unlock(lock);
    return is_refused;
}
