/* A small GEMM takes less time than its plan would take to make, so it goes straight to the macro-kernel. */
#include "gemm.h"
#include "ops/matmul/matmul.h"

enum { TW_SMALL_SIDE = 32, TW_SMALL_PANELS_BYTES = 8 << 10 };

/* The kernel that a plan takes for the largest of these. */
static const tw_matmul_kernel *small_kernel(tw_type type, uint32_t isas)
{
    static const tw_kernel *kernels[2];
    const tw_kernel *kernel = __atomic_load_n(&kernels[type == TW_F64], __ATOMIC_RELAXED);
    if (kernel != NULL)
        return (const tw_matmul_kernel *)kernel;
    const tw_tensor square = tw_matrix(type, TW_SMALL_SIDE, TW_SMALL_SIDE);
    const tw_matmul_desc desc = {.size = sizeof desc, .isas = isas, .a = square, .b = square, .out = square};
    tw_plan plan;
    kernel = tw_matmul_init(&plan, &desc, NULL) == TW_OK ? tw_sealed_plan(&plan)->kernel : NULL;
    __atomic_store_n(&kernels[type == TW_F64], kernel, __ATOMIC_RELAXED);
    return (const tw_matmul_kernel *)kernel;
}

static tw_scalar scalar_of(tw_type type, double value)
{
    return type == TW_F64 ? (tw_scalar){.f64 = value} : (tw_scalar){.f32 = (float)value};
}

TW_PRIVATE bool tw_blas_small_gemm(const tw_gemm *gemm, uint32_t isas)
{
    /* As in gemm.c, this computes C' = op(B)' * op(A)'. */
    const size_t m = (size_t)gemm->n, n = (size_t)gemm->m, k = (size_t)gemm->k;
    const bool is_small = m <= TW_SMALL_SIDE && n <= TW_SMALL_SIDE && k - 1 < TW_SMALL_SIDE && gemm->alpha != 0;
    const tw_matmul_kernel *kernel = is_small && !TW_IS_SMALL ? small_kernel(gemm->type, isas) : NULL;
    if (kernel == NULL)
        return false;
    const size_t nr = kernel->kernel.cols, element = kernel->acc_size;
    const bool a_is_plain = gemm->b.op == TW_BLAS_PLAIN, b_is_plain = gemm->a.op == TW_BLAS_PLAIN;
    tw_epilogue_constants constants;
    constants.alpha = scalar_of(gemm->type, gemm->alpha);
    constants.beta = scalar_of(gemm->type, gemm->beta);
    constants.scaled = gemm->alpha != 1;
    constants.clamped = false;

    tw_block block; /* only what the microkernels of floats read; clearing the rest would be noticeable */
    block.k = k;
    block.a = gemm->b.data;
    block.a_row = a_is_plain ? gemm->b.ld : 1;
    block.a_step = a_is_plain ? 1 : gemm->b.ld;
    block.b = gemm->a.data;
    block.b_step = gemm->a.ld;
    block.b_panel = (ptrdiff_t)nr;
    block.next_b = block.next_a = block.next_a_row = 0;
    block.loads_partial = block.stores_partial = false;
    block.epilogue.constants = &constants;
    block.epilogue.store = kernel->outputs->store;
    block.epilogue.is_inline = true;
    block.epilogue.bias = NULL;
    block.epilogue.c = gemm->beta != 0 ? gemm->c : NULL;
    block.epilogue.out = gemm->c;
    block.epilogue.c_row = block.epilogue.out_row = gemm->ldc;

    TW_ALIGNED char panels[TW_SMALL_PANELS_BYTES];
    if (!b_is_plain || (n & (kernel->lanes - 1U)) != 0) {
        if ((n + nr - 1) * k * element > sizeof panels && tw_round_up(n, nr) * k * element > sizeof panels)
            return false;
        const tw_view b = tw_view_of(gemm->a.data, tw_offset(element, gemm->a.ld), (ptrdiff_t)element);
        const tw_layout_kernel *cutter = kernel->packer.groups.transpose1xw;
        block.b = panels;
        block.b_step = (ptrdiff_t)nr;
        block.b_panel = tw_offset(k, block.b_step);
        if (b_is_plain)
            cutter->run(b.data, b.row, panels, tw_offset(element, block.b_panel), k, n);
        else
            tw_pack_b(&kernel->packer, panels, k * nr * element, tw_flipped(b), k, n, false);
    }
    tw_macro_kernel(kernel, &block, m, n);
    return true;
}
