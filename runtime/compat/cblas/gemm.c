/* Runs a BLAS GEMM as a plan. */
#include "gemm.h"

#include "compat/isa_cap.h"
#include "core/plan.h"
#include "workspace.h"

#include <stdio.h>
#include <stdlib.h>

/* BLAS has no way to report a failure, and an unwritten C would pass for a result. */
static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "libtilewright-cblas: %s\n", reason);
    abort();
}

#ifdef _MSC_VER
#pragma clang diagnostic ignored "-Wdeprecated-declarations" /* Microsoft's headers say that of getenv */
#endif

static uint32_t read_isa_cap(bool complains)
{
    const char *names = getenv("TW_MAX_ISA");
    const uint32_t cap = names != NULL && *names != '\0' ? tw_isa_cap(names) : UINT32_MAX;
    if (cap == 0 && complains) {
        fprintf(stderr, "libtilewright-cblas: TW_MAX_ISA (%s) is ignored; the choices are", names);
        for (const tw_isa_info *isa = tw_isas; *isa->name != '\0'; isa++)
            fprintf(stderr, " %s", isa->name);
        fputc('\n', stderr);
    }
    return cap != 0 ? cap : UINT32_MAX;
}

/* Returns the ISAs that are allowed. In a shared library, an atexit function runs when that library is unloaded. */
static uint32_t start_blas(void)
{
    static uint32_t allowed_isas;
    static bool has_started;
    uint32_t isas = __atomic_load_n(&allowed_isas, __ATOMIC_RELAXED);
    if (isas != 0)
        return isas;
    const bool is_first = !__atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED);
    if (is_first && atexit(tw_free_blas_workspaces) != 0)
        give_up("no memory for an atexit function");
    isas = read_isa_cap(is_first);
    __atomic_store_n(&allowed_isas, isas, __ATOMIC_RELAXED);
    return isas;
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

TW_PRIVATE int tw_blas_gemm(const tw_gemm *gemm)
{
    const int bad = first_bad_argument(gemm);
    if (bad != 0 || gemm->m == 0 || gemm->n == 0 || ((gemm->alpha == 0 || gemm->k == 0) && gemm->beta == 1))
        return bad;
    const uint32_t isas = start_blas();
    if (tw_blas_small_gemm(gemm, isas))
        return 0;

    /* Column-major C is row-major C', and C' = op(B)' * op(A)'. */
    const tw_tensor c = transpose_of(gemm->type, TW_BLAS_PLAIN, gemm->ldc, gemm->m, gemm->n);
    const tw_matmul_desc desc = {
        .size = sizeof desc,
        .isas = isas,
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
    const size_t size = tw_workspace_size(&plan, 1);
    tw_blas_workspace *workspace = size != 0 ? tw_take_blas_workspace(size) : NULL;
    if (size != 0 && workspace == NULL)
        give_up("no memory for a workspace");
    tw_run_unchecked(tw_sealed_plan(&plan), &operands, size != 0 ? workspace->bytes : NULL, 0, 1);
    if (size != 0)
        tw_give_back_blas_workspace(workspace);
    return 0;
}
