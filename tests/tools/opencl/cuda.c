/* The constants and the signatures are those of CUDA 12 and 13, and of cuDNN 9. */
#include "cuda.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

enum { TO_DEVICE = 1, TO_HOST = 2 };

static const bench_case *current;

static struct {
    int (*allocate)(void **, size_t), (*release)(void *), (*copy)(void *, const void *, size_t, int), (*wait)(void);
    void *a, *b, *out, *workspace;
} cuda;

static struct {
    int (*create)(void **);
    int (*gemm)(void *, int, int, int, int, int, const void *, const void *, int, int, const void *, int, int,
                const void *, void *, int, int, int, int);
    int (*batched)(void *, int, int, int, int, int, const void *, const void *, int, int, long long, const void *, int,
                   int, long long, const void *, void *, int, int, long long, int, int, int);
    void *handle;
} cublas;

typedef struct cudnn_algorithm {
    int algorithm, status;
    float ms;
    size_t workspace_size;
    int determinism, math, reserved[3];
} cudnn_algorithm;

static struct {
    int (*create)(void **), (*new_tensor)(void **), (*new_filter)(void **), (*new_convolution)(void **);
    int (*set_tensor)(void *, int, int, int, int, int, int), (*set_filter)(void *, int, int, int, int, int, int);
    int (*set_convolution)(void *, int, int, int, int, int, int, int, int);
    int (*set_groups)(void *, int), (*set_math)(void *, int);
    int (*find)(void *, void *, void *, void *, void *, int, int *, cudnn_algorithm *);
    int (*forward)(void *, const void *, void *, const void *, void *, const void *, void *, int, void *, size_t,
                   const void *, void *, void *);
    void *handle, *image, *filter, *convolution, *out;
    cudnn_algorithm fastest;
} cudnn;

bool load_function(const char *library, const char *name, void *function)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL), *address = handle != NULL ? dlsym(handle, name) : NULL;
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static void require(int status, const char *what)
{
    if (status != 0)
        errx(EXIT_FAILURE, "%s: %s fails with status %d", current->name, what, status);
}

/* `data` may be NULL. */
static void replace(void **buffer, const void *data, size_t size)
{
    cuda.release(*buffer);
    require(cuda.allocate(buffer, size) || (data != NULL && cuda.copy(*buffer, data, size, TO_DEVICE)),
            "CUDA's memory");
}

/* Column-major, so B goes first. TF32 is off unless it is asked for. Accumulators are f32 or s32, as ours are. */
static int multiply(const bench_problem *x)
{
    enum { R_32F = 0, R_16F = 2, R_8I = 3, R_32I = 10, COMPUTE_32F = 68, COMPUTE_32I = 72, DEFAULT_ALGORITHM = -1 };
    const int m = (int)x->rows, n = (int)x->cols, k = (int)x->depth, b_row = x->transposed_b ? k : n;
    const bool of_bytes = x->type == TW_S8;
    const int type = of_bytes ? R_8I : x->type == TW_F16 ? R_16F : R_32F, out_type = of_bytes ? R_32I : type;
    const int compute = of_bytes ? COMPUTE_32I : COMPUTE_32F;
    const void *one = of_bytes ? (const void *)&(int32_t){1} : (const void *)&(float){1}, *zero = &(int32_t){0};
    if (x->batch == 1)
        return cublas.gemm(cublas.handle, x->transposed_b, 0, n, m, k, one, cuda.b, type, b_row, cuda.a, type, k, zero,
                           cuda.out, out_type, n, compute, DEFAULT_ALGORITHM);
    return cublas.batched(cublas.handle, x->transposed_b, 0, n, m, k, one, cuda.b, type, b_row, (long long)n * k,
                          cuda.a, type, k, (long long)m * k, zero, cuda.out, out_type, n, (long long)m * n,
                          (int)x->batch, compute, DEFAULT_ALGORITHM);
}

static void run_cublas(const bench_problem *x)
{
    require(multiply(x), "cuBLAS");
}

static void run_once(const contender *x, const bench_problem *problem)
{
    cuda.copy(cuda.out, problem->out, current->out_size, TO_DEVICE);
    x->run(problem);
    cuda.copy(problem->out, cuda.out, current->out_size, TO_HOST);
}

static void run_cudnn(const bench_problem *problem)
{
    (void)problem;
    require(cudnn.forward(cudnn.handle, &(float){1}, cudnn.image, cuda.a, cudnn.filter, cuda.b, cudnn.convolution,
                          cudnn.fastest.algorithm, cuda.workspace, cudnn.fastest.workspace_size, &(float){0}, cudnn.out,
                          cuda.out),
            "cuDNN");
}

/* The bare convolution, padded alike on both sides, by the fastest algorithm that cuDNN finds. It has none for most
 * layers of bytes, so those run in f16. f32 keeps off the tensor cores, which would round its operands. */
static bench_ceiling convolution_ceiling(const bench_case *x)
{
    enum { NHWC = 1, FLOAT = 0, HALF = 2, CROSS_CORRELATION = 1, TENSOR_MATH = 1, FMA_MATH = 3 };
    const tw_conv2d_desc *desc = &x->problem.layer.conv2d;
    const size_t *a = desc->a.shape, *b = desc->b.shape, *out = desc->out.shape;
    const bool is_f32 = x->problem.type == TW_F32;
    const int type = is_f32 ? FLOAT : HALF, groups = desc->flags & TW_DEPTHWISE ? (int)a[3] : 1;
    cudnn.set_tensor(cudnn.image, NHWC, type, (int)a[0], (int)a[3], (int)a[1], (int)a[2]);
    cudnn.set_tensor(cudnn.out, NHWC, type, (int)out[0], (int)out[3], (int)out[1], (int)out[2]);
    cudnn.set_filter(cudnn.filter, type, NHWC, (int)out[3], (int)a[3] / groups, (int)b[1], (int)b[2]);
    cudnn.set_convolution(cudnn.convolution, (int)b[1] / 2, (int)b[2] / 2, (int)desc->stride[0], (int)desc->stride[1],
                          1, 1, CROSS_CORRELATION, FLOAT);
    cudnn.set_groups(cudnn.convolution, groups);
    cudnn.set_math(cudnn.convolution, is_f32 ? FMA_MATH : TENSOR_MATH);
    int found;
    require(
        cudnn.find(cudnn.handle, cudnn.image, cudnn.filter, cudnn.convolution, cudnn.out, 1, &found, &cudnn.fastest),
        "cuDNN's search");
    cudnn.set_math(cudnn.convolution, cudnn.fastest.math);
    replace(&cuda.a, is_f32 ? x->problem.a : NULL, a[0] * a[1] * a[2] * a[3] * sizeof(float));
    replace(&cuda.b, is_f32 ? x->problem.b : NULL, b[0] * b[1] * b[2] * b[3] * sizeof(float));
    replace(&cuda.out, NULL, out[0] * out[1] * out[2] * out[3] * sizeof(float));
    replace(&cuda.workspace, NULL, cudnn.fastest.workspace_size);
    return (bench_ceiling){run_cudnn, x->work, is_f32 ? "cuDNN" : "cuDNN in f16"};
}

bool cuda_contender(const bench_case *x, contender *peer, bench_ceiling *ceiling)
{
    const bench_problem *p = &x->problem;
    current = x;
    if (cudnn.handle != NULL && bench_is_layer_of(p, "conv2d"))
        *ceiling = convolution_ceiling(x);
    if (cublas.handle == NULL || p->op != BENCH_MATMUL || (p->type != TW_F32 && p->type != TW_F16 && p->type != TW_S8))
        return false;
    replace(&cuda.a, p->a, p->batch * p->rows * p->depth * p->element);
    replace(&cuda.b, p->b, p->batch * p->depth * p->cols * p->element);
    replace(&cuda.out, NULL, p->batch * p->rows * p->cols * sizeof(int32_t));
    if (multiply(p) != 0)
        return false;
    const bool solves = p->type != TW_S8 || p->keeps_acc;
    if (!solves)
        *ceiling = (bench_ceiling){run_cublas, x->work, "cuBLAS's plain product"};
    *peer = (contender){.name = "cuBLAS", .run = run_cublas, .wait = wait_for_cuda, .run_once = run_once};
    return solves;
}

void wait_for_cuda(void)
{
    if (cuda.wait != NULL)
        cuda.wait();
}

static bool load_cudnn(void)
{
    const struct {
        const char *name;
        void *function;
    } functions[] = {{"cudnnCreate", &cudnn.create},
                     {"cudnnCreateTensorDescriptor", &cudnn.new_tensor},
                     {"cudnnCreateFilterDescriptor", &cudnn.new_filter},
                     {"cudnnCreateConvolutionDescriptor", &cudnn.new_convolution},
                     {"cudnnSetTensor4dDescriptor", &cudnn.set_tensor},
                     {"cudnnSetFilter4dDescriptor", &cudnn.set_filter},
                     {"cudnnSetConvolution2dDescriptor", &cudnn.set_convolution},
                     {"cudnnSetConvolutionGroupCount", &cudnn.set_groups},
                     {"cudnnSetConvolutionMathType", &cudnn.set_math},
                     {"cudnnFindConvolutionForwardAlgorithm", &cudnn.find},
                     {"cudnnConvolutionForward", &cudnn.forward}};
    for (size_t at = 0; at < COUNT(functions); at++)
        if (!load_function("libcudnn.so.9", functions[at].name, functions[at].function))
            return false;
    return (cudnn.new_tensor(&cudnn.image) | cudnn.new_tensor(&cudnn.out) | cudnn.new_filter(&cudnn.filter) |
            cudnn.new_convolution(&cudnn.convolution)) == 0;
}

void open_cuda(void)
{
    if (!load_function("libcudart.so", "cudaMalloc", &cuda.allocate) ||
        !load_function("libcudart.so", "cudaFree", &cuda.release) ||
        !load_function("libcudart.so", "cudaMemcpy", &cuda.copy) ||
        !load_function("libcudart.so", "cudaDeviceSynchronize", &cuda.wait))
        return;
    if (load_function("libcublas.so", "cublasCreate_v2", &cublas.create) &&
        load_function("libcublas.so", "cublasGemmEx", &cublas.gemm) &&
        load_function("libcublas.so", "cublasGemmStridedBatchedEx", &cublas.batched) &&
        cublas.create(&cublas.handle) != 0)
        cublas.handle = NULL;
    if (load_cudnn() && cudnn.create(&cudnn.handle) != 0)
        cudnn.handle = NULL;
}
