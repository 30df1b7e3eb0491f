/* Runs a BLAS GEMM as a plan, in a workspace that each thread keeps until it ends. */
#include "gemm.h"

#include "../isa_cap.h"
#include "../plan.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct tw_thread_workspace {
    size_t size;
    char bytes[];
} tw_thread_workspace;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static pthread_key_t workspace_key;
static uint32_t allowed_isas;

/* BLAS has no way to report a failure, and an unwritten C would pass for a result. */
static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "libtilewright-cblas: %s\n", reason);
    abort();
}

static void start(void)
{
    if (pthread_key_create(&workspace_key, free) != 0)
        give_up("no thread-specific key is left");
    const char *cap = getenv("TW_MAX_ISA");
    if (cap == NULL || *cap == '\0')
        return;
    allowed_isas = tw_isa_cap(cap);
    if (allowed_isas == 0) {
        fprintf(stderr, "libtilewright-cblas: TW_MAX_ISA (%s) is ignored; the choices are", cap);
        for (const tw_isa_info *isa = tw_isas; isa->name != NULL; isa++)
            fprintf(stderr, " %s", isa->name);
        fputc('\n', stderr);
    }
}

static char *thread_workspace(size_t size)
{
    tw_thread_workspace *workspace = pthread_getspecific(workspace_key);
    if (workspace == NULL || workspace->size < size) {
        free(workspace);
        workspace = malloc(sizeof *workspace + size);
        if (workspace == NULL || pthread_setspecific(workspace_key, workspace) != 0)
            give_up("no memory for a workspace");
        workspace->size = size;
    }
    return workspace->bytes;
}

static bool is_short(int ld, int rows)
{
    return ld < 1 || ld < rows;
}

static int first_bad_argument(const tw_gemm *gemm)
{
    const bool bad[] = {
        [1] = gemm->a.op == TW_BLAS_INVALID,
        [2] = gemm->b.op == TW_BLAS_INVALID,
        [3] = gemm->m < 0,
        [4] = gemm->n < 0,
        [5] = gemm->k < 0,
        [8] = is_short(gemm->a.ld, gemm->a.op == TW_BLAS_PLAIN ? gemm->m : gemm->k),
        [10] = is_short(gemm->b.ld, gemm->b.op == TW_BLAS_PLAIN ? gemm->k : gemm->n),
        [13] = is_short(gemm->ldc, gemm->m),
    };
    for (int position = 1; position < (int)(sizeof bad / sizeof *bad); position++)
        if (bad[position])
            return position;
    return 0;
}

/* The transpose of op(X), which is rows x cols. */
static tw_tensor transpose_of(tw_type type, tw_blas_op op, int ld, int rows, int cols)
{
    tw_tensor tensor = tw_matrix(type, (size_t)cols, (size_t)rows);
    tensor.stride[0] = op == TW_BLAS_PLAIN ? ld : 1;
    tensor.stride[1] = op == TW_BLAS_PLAIN ? 1 : ld;
    return tensor;
}

int tw_blas_gemm(const tw_gemm *gemm)
{
    const int bad = first_bad_argument(gemm);
    if (bad != 0 || gemm->m == 0 || gemm->n == 0 || ((gemm->alpha == 0 || gemm->k == 0) && gemm->beta == 1))
        return bad;
    pthread_once(&started, start);

    /* Column-major C is row-major C', and C' = op(B)' * op(A)'. */
    const tw_tensor c = transpose_of(gemm->type, TW_BLAS_PLAIN, gemm->ldc, gemm->m, gemm->n);
    const tw_matmul_desc desc = {
        .size = sizeof desc,
        .isas = allowed_isas,
        .flags = TW_ALPHA | TW_BETA,
        .a = transpose_of(gemm->type, gemm->b.op, gemm->b.ld, gemm->k, gemm->n),
        .b = transpose_of(gemm->type, gemm->a.op, gemm->a.ld, gemm->m, gemm->k),
        .c = c,
        .out = c,
        .alpha = gemm->alpha,
        .beta = gemm->beta,
    };
    tw_plan plan;
    tw_error error;
    if (tw_matmul_init(&plan, &desc, &error) != TW_OK)
        give_up(error.text);

    /* BLAS leaves the pointers to its caller: a program that overlaps them gets some result, and is not stopped. */
    const tw_operands operands = {.a = gemm->b.data, .b = gemm->a.data, .c = gemm->c, .out = gemm->c};
    tw_run_unchecked(tw_sealed_plan(&plan), &operands, thread_workspace(tw_workspace_size(&plan, 1)), 0, 1);
    return 0;
}
