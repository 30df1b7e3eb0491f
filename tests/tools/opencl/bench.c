/* A sample enqueues its calls back to back and then waits, on the host's clock. CLBlast is loaded if it is found. */
#define _DEFAULT_SOURCE
#include "bench.h"

#include "core/plan.h"
#include "cuda.h"
#include "device.h"

#include <dirent.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROW_MAJOR = 101, NO_TRANS = 111, TRANS = 112 };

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

static void run_on(tw_cl *cl, const tw_plan *plan, const tw_cl_operands *operands)
{
    tw_error error;
    if (tw_cl_run(cl, plan, operands, device.queue, 0, NULL, NULL, &error) != TW_OK)
        errx(EXIT_FAILURE, "%s", error.text);
}

static void wait_for_queue(void)
{
    require_cl(clFinish(device.queue), "clFinish");
    wait_for_cuda(); /* for a ceiling */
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

static void replace(cl_mem *buffer, const void *data, size_t size)
{
    if (*buffer != NULL)
        clReleaseMemObject(*buffer);
    *buffer = size != 0 ? device_buffer(&device, data, size) : NULL;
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

static void pack_weights(const tw_plan *plan)
{
    cl_mem packed = device_buffer(&device, NULL, tw_cl_packed_size(runtime, plan));
    tw_error error;
    if (tw_cl_pack_weights(runtime, plan, &buffers, (tw_cl_buffer){packed, 0}, device.queue, 0, NULL, NULL, &error) !=
        TW_OK)
        errx(EXIT_FAILURE, "%s", error.text);
    replace(&buffers.b.memory, NULL, 0);
    replace(&buffers.bias.memory, NULL, 0);
    buffers.b.memory = packed;
}

static void upload(const bench_case *x)
{
    const bench_problem *p = &x->problem;
    const tw_plan_head *head = tw_sealed_plan(&x->plan);
    const bool multiplies = p->op == BENCH_MATMUL || bench_is_layer_of(p, "conv2d");
    const size_t channels_size = p->cols * sizeof(int32_t);
    size_t a_size = p->batch * p->rows * (multiplies ? p->depth : p->cols) * p->element;
    for (const tw_footprint *input = head->inputs; input < head->inputs + head->input_count; input++)
        a_size = input->field == TW_FIELD(a) ? input->span : a_size;
    replace(&buffers.a.memory, p->a, a_size);
    replace(&buffers.b.memory, p->b,
            multiplies     ? p->batch * p->depth * p->cols * p->element
            : p->b != NULL ? a_size
                           : 0);
    replace(&buffers.bias.memory, p->bias, p->bias != NULL ? channels_size : 0);
    replace(&buffers.multipliers.memory, x->multipliers, x->multipliers != NULL ? channels_size : 0);
    replace(&buffers.shifts.memory, x->shifts, x->shifts != NULL ? channels_size : 0);
    replace(&buffers.out.memory, NULL, x->out_size);
    replace(&buffers.workspace.memory, NULL, tw_cl_workspace_size(runtime, &x->plan));
    buffers.c.memory = p->op == BENCH_ADD ? buffers.b.memory : NULL;
    if (head->packed_size != 0)
        pack_weights(&x->plan);
}

size_t device_contenders(const bench_case *x, contender *contenders, bench_ceiling *ceiling)
{
    const bench_problem *p = &x->problem;
    const bool is_sgemm = p->op == BENCH_MATMUL && p->type == TW_F32 && p->batch == 1 && !p->packed_b;
    current = x;
    upload(x);

    size_t count = 0;
    contenders[count++] = (contender){.name = tw_cl_kernel_name(runtime, &x->plan),
                                      .run = run_tilewright,
                                      .wait = wait_for_queue,
                                      .run_once = run_once_on_queue};
    if (is_sgemm && clblast.sgemm != NULL)
        contenders[count++] =
            (contender){.name = "CLBlast", .run = run_clblast, .wait = wait_for_queue, .run_once = run_once_on_queue};
    *ceiling = p->op == BENCH_MATMUL || p->op == BENCH_LAYER ? (bench_ceiling){0} : copy_ceiling(x->work);
    count += cuda_contender(x, &contenders[count], ceiling);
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
    if (strstr(device.name, "NVIDIA") != NULL)
        open_cuda();
}
