/* A sample enqueues its calls back to back and then waits, on the host's clock. CLBlast and cuBLAS are loaded if found.
 */
#define _DEFAULT_SOURCE
#include "bench.h"

#include "device.h"

#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROW_MAJOR = 101, NO_TRANS = 111, TRANS = 112, TO_DEVICE = 1, TO_HOST = 2 };

static test_device device;
static tw_cl *runtime;
static const bench_case *current;
static tw_cl_operands buffers;
static cl_kernel copy_kernel;
static cl_mem copied[2];
static size_t copied_words;

static struct {
    int (*sgemm)(int, int, int, size_t, size_t, size_t, float, cl_mem, size_t, size_t, cl_mem, size_t, size_t, float,
                 cl_mem, size_t, size_t, cl_command_queue *, cl_event *);
} clblast;

static struct {
    int (*allocate)(void **, size_t), (*release)(void *), (*copy)(void *, const void *, size_t, int), (*wait)(void),
        (*create)(void **);
    int (*gemm)(void *, int, int, int, int, int, const void *, const void *, int, int, const void *, int, int,
                const void *, void *, int, int, int, int);
    void *handle, *a, *b, *out;
} cuda;

static bool load_function(const char *library, const char *name, void *function)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL), *address = handle != NULL ? dlsym(handle, name) : NULL;
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static void run_on(tw_cl *cl, const tw_plan *plan, const tw_cl_operands *operands)
{
    tw_error error;
    if (tw_cl_run(cl, plan, operands, device.queue, 0, NULL, NULL, &error) != TW_OK)
        errx(EXIT_FAILURE, "%s", error.text);
}

static void wait_for_queue(void)
{
    require_cl(clFinish(device.queue), "clFinish");
}

static void run_tilewright(const bench_problem *problem)
{
    (void)problem;
    run_on(runtime, &current->plan, &buffers);
}

static void run_clblast(const bench_problem *x)
{
    clblast.sgemm(ROW_MAJOR, NO_TRANS, x->transposed_b ? TRANS : NO_TRANS, x->rows, x->cols, x->depth, 1,
                  buffers.a.memory, 0, x->depth, buffers.b.memory, 0, x->transposed_b ? x->depth : x->cols, 0,
                  buffers.out.memory, 0, x->cols, &device.queue, NULL);
}

/* Column-major, so B goes first. TF32 is off unless it is asked for. Accumulators are f32 or s32, as ours are. */
static void run_cublas(const bench_problem *x)
{
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth;
    enum { R_32F = 0, R_16F = 2, R_8I = 3, R_32I = 10, COMPUTE_32F = 68, COMPUTE_32I = 72, DEFAULT_ALGORITHM = -1 };
    const bool of_bytes = x->type == TW_S8;
    const int type = of_bytes ? R_8I : x->type == TW_F16 ? R_16F : R_32F;
    const void *one = of_bytes ? (const void *)&(int32_t){1} : (const void *)&(float){1};
    cuda.gemm(cuda.handle, x->transposed_b, 0, n, m, k, one, cuda.b, type, x->transposed_b ? k : n, cuda.a, type, k,
              &(int32_t){0}, cuda.out, of_bytes ? R_32I : type, n, of_bytes ? COMPUTE_32I : COMPUTE_32F,
              DEFAULT_ALGORITHM);
}

static void wait_for_cuda(void)
{
    cuda.wait();
}

static void run_copy(const bench_problem *problem)
{
    (void)problem;
    require_cl(clEnqueueNDRangeKernel(device.queue, copy_kernel, 1, NULL, &copied_words, NULL, 0, NULL, NULL),
               "the copy");
}

static void run_once_on_queue(const contender *x, const bench_problem *problem)
{
    require_cl(clEnqueueWriteBuffer(device.queue, buffers.out.memory, CL_TRUE, 0, current->out_size, problem->out, 0,
                                    NULL, NULL),
               "a write");
    x->run(problem);
    read_buffer(&device, buffers.out.memory, problem->out, current->out_size);
}

static void run_once_on_cuda(const contender *x, const bench_problem *problem)
{
    cuda.copy(cuda.out, problem->out, current->out_size, TO_DEVICE);
    x->run(problem);
    cuda.copy(problem->out, cuda.out, current->out_size, TO_HOST);
}

static void replace(cl_mem *buffer, const void *data, size_t size)
{
    if (*buffer != NULL)
        clReleaseMemObject(*buffer);
    *buffer = size != 0 ? device_buffer(&device, data, size) : NULL;
}

static void replace_on_cuda(void **buffer, const void *data, size_t size)
{
    cuda.release(*buffer);
    if (cuda.allocate(buffer, size) != 0 || cuda.copy(*buffer, data, size, TO_DEVICE) != 0)
        errx(EXIT_FAILURE, "CUDA has no room for %zu bytes", size);
}

static bench_ceiling copy_ceiling(double bytes)
{
    copied_words = (size_t)bytes / 32 / 1024 * 1024 + 1024;
    for (cl_uint i = 0; i < 2; i++) {
        replace(&copied[i], NULL, 16 * copied_words);
        require_cl(clSetKernelArg(copy_kernel, i, sizeof(cl_mem), &copied[i]), "clSetKernelArg");
    }
    return (bench_ceiling){run_copy, 32.0 * (double)copied_words, "copy"};
}

size_t device_contenders(const bench_case *x, contender *contenders, bench_ceiling *ceiling)
{
    const bench_problem *p = &x->problem;
    const bool multiplies = p->op == BENCH_MATMUL, is_sgemm = multiplies && p->type == TW_F32 && p->batch == 1;
    const size_t a_size = p->batch * p->rows * (multiplies ? p->depth : p->cols) * p->element;
    const size_t b_size = multiplies ? p->batch * p->depth * p->cols * p->element : p->b != NULL ? a_size : 0;
    current = x;
    replace(&buffers.a.memory, p->a, a_size);
    replace(&buffers.b.memory, p->b, b_size);
    replace(&buffers.bias.memory, p->bias, p->bias != NULL ? p->cols * sizeof *p->bias : 0);
    replace(&buffers.out.memory, NULL, x->out_size);
    replace(&buffers.workspace.memory, NULL, tw_cl_workspace_size(runtime, &x->plan));
    buffers.c.memory = p->op == BENCH_ADD ? buffers.b.memory : NULL;

    size_t count = 0;
    contenders[count++] = (contender){.name = tw_cl_kernel_name(runtime, &x->plan),
                                      .run = run_tilewright,
                                      .wait = wait_for_queue,
                                      .run_once = run_once_on_queue};
    if (is_sgemm && clblast.sgemm != NULL)
        contenders[count++] =
            (contender){.name = "CLBlast", .run = run_clblast, .wait = wait_for_queue, .run_once = run_once_on_queue};
    if ((is_sgemm || (multiplies && p->batch == 1 && (p->type == TW_F16 || p->keeps_acc))) && cuda.handle != NULL) {
        replace_on_cuda(&cuda.a, p->a, a_size);
        replace_on_cuda(&cuda.b, p->b, b_size);
        replace_on_cuda(&cuda.out, p->out, x->out_size);
        contenders[count++] =
            (contender){.name = "cuBLAS", .run = run_cublas, .wait = wait_for_cuda, .run_once = run_once_on_cuda};
    }
    *ceiling = multiplies ? (bench_ceiling){0} : copy_ceiling(x->work);
    return count;
}

static double first_call_ms(const char *cache_folder)
{
    const size_t side = 2048;
    const tw_tensor square = tw_matrix(TW_F32, side, side);
    tw_cl_operands operands = {0};
    tw_plan plan;
    if (tw_matmul_init(&plan,
                       &(tw_matmul_desc){.size = sizeof(tw_matmul_desc), .a = square, .b = square, .out = square},
                       NULL) != TW_OK)
        return 0;
    replace(&operands.a.memory, NULL, side * side * sizeof(float));
    replace(&operands.out.memory, NULL, side * side * sizeof(float));
    tw_cl *fresh = open_runtime(&device, (tw_cl_desc){.cache_folder = cache_folder});
    replace(&operands.workspace.memory, NULL, tw_cl_workspace_size(fresh, &plan));
    operands.b = operands.a;

    const double start = now_ns();
    run_on(fresh, &plan, &operands);
    const double taken = now_ns() - start;
    wait_for_queue();
    tw_cl_release(fresh);
    replace(&operands.a.memory, NULL, 0);
    replace(&operands.out.memory, NULL, 0);
    replace(&operands.workspace.memory, NULL, 0);
    return taken / 1e6;
}

static void time_first_calls(void)
{
    char folder[] = "/tmp/tw-bench-XXXXXX";
    DIR *files = mkdtemp(folder) != NULL ? opendir(folder) : NULL;
    if (files == NULL)
        err(EXIT_FAILURE, "%s", folder);
    const double cold = first_call_ms(folder), cached = first_call_ms(folder);
    fprintf(stderr, "The first f32 matmul takes %.0f ms to enqueue, and %.0f ms from the cache.\n", cold, cached);
    rewinddir(files);
    for (const struct dirent *file; (file = readdir(files)) != NULL;)
        unlinkat(dirfd(files), file->d_name, 0);
    closedir(files);
    rmdir(folder);
}

void bench_on_device(const char *wanted)
{
    device = open_device(wanted);
    runtime = open_runtime(&device, (tw_cl_desc){.schedule = getenv("TW_BENCH_SCHEDULE")});
    fprintf(stderr, "OpenCL device: %s\n", device.name);
    time_first_calls();

    const char *source = "kernel void copy(global uint4 *to, const global uint4 *from) { to[get_global_id(0)] = "
                         "from[get_global_id(0)]; }";
    cl_program program = clCreateProgramWithSource(device.context, 1, &source, NULL, NULL);
    require_cl(clBuildProgram(program, 1, &device.id, "", NULL, NULL), "building the copy");
    copy_kernel = clCreateKernel(program, "copy", NULL);
    clReleaseProgram(program);

    load_function("libclblast.so.1", "CLBlastSgemm", &clblast.sgemm);
    if (strstr(device.name, "NVIDIA") != NULL && load_function("libcudart.so", "cudaMalloc", &cuda.allocate) &&
        load_function("libcudart.so", "cudaFree", &cuda.release) &&
        load_function("libcudart.so", "cudaMemcpy", &cuda.copy) &&
        load_function("libcudart.so", "cudaDeviceSynchronize", &cuda.wait) &&
        load_function("libcublas.so", "cublasCreate_v2", &cuda.create) &&
        load_function("libcublas.so", "cublasGemmEx", &cuda.gemm) && cuda.create(&cuda.handle) != 0)
        cuda.handle = NULL;
}
