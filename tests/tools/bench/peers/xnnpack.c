/* XNNPACK's operators, as of February 2022. Each is set up once, and runs without a thread pool. */
#include "../peer.h"

#include <cpuinfo.h>
#include <math.h>
#include <xnnpack.h>

static xnn_operator_t operation;

static const char *open_xnnpack(uint32_t isas)
{
    if (isas == TW_ISA_SCALAR || !cpuinfo_initialize())
        return NULL;
#ifdef __x86_64__
    if (!(isas & TW_ISA_AVX512))
        cpuinfo_isa.avx512f = cpuinfo_isa.avx512bw = cpuinfo_isa.avx512dq = cpuinfo_isa.avx512vl = false;
#endif
    return xnn_initialize(NULL) == xnn_status_success ? "XNNPACK" : NULL;
}

static bool prepare_qmul(const bench_problem *x)
{
    const size_t count = x->rows * x->cols;
    if (x->type == TW_S8)
        return xnn_create_multiply_nd_qs8((int8_t)x->qa.zero_point, x->qa.scale, (int8_t)x->qb.zero_point, x->qb.scale,
                                          (int8_t)x->qout.zero_point, x->qout.scale, INT8_MIN, INT8_MAX, 0,
                                          &operation) == xnn_status_success &&
               xnn_setup_multiply_nd_qs8(operation, 1, &count, 1, &count, x->a, x->b, x->out, NULL) ==
                   xnn_status_success;
    return x->type == TW_U8 &&
           xnn_create_multiply_nd_qu8((uint8_t)x->qa.zero_point, x->qa.scale, (uint8_t)x->qb.zero_point, x->qb.scale,
                                      (uint8_t)x->qout.zero_point, x->qout.scale, 0, UINT8_MAX, 0,
                                      &operation) == xnn_status_success &&
           xnn_setup_multiply_nd_qu8(operation, 1, &count, 1, &count, x->a, x->b, x->out, NULL) == xnn_status_success;
}

static bool prepare_layer(const bench_problem *x)
{
    return xnn_create_fully_connected_nc_qs8(x->depth, x->cols, x->depth, x->cols, (int8_t)x->qa.zero_point,
                                             x->qa.scale, x->qb.scale, x->b, x->bias, (int8_t)x->qout.zero_point,
                                             x->qout.scale, INT8_MIN, INT8_MAX, 0, &operation) == xnn_status_success &&
           xnn_setup_fully_connected_nc_qs8(operation, x->rows, x->a, x->out, NULL) == xnn_status_success;
}

static bool prepare_float_layer(const bench_problem *x)
{
    return xnn_create_fully_connected_nc_f32(x->depth, x->cols, x->depth, x->cols, x->b, NULL, -INFINITY, INFINITY, 0,
                                             &operation) == xnn_status_success &&
           xnn_setup_fully_connected_nc_f32(operation, x->rows, x->a, x->out, NULL) == xnn_status_success;
}

static bool prepare(const bench_problem *x)
{
    if (operation != NULL)
        xnn_delete_operator(operation);
    operation = NULL;
    if (x->op == BENCH_MATMUL)
        return x->packed_b && x->transposed_b &&
               (x->type == TW_S8 ? prepare_layer(x) : bench_is_sgemm(x) && prepare_float_layer(x));
    if (x->op == BENCH_MUL && x->type == TW_U8) {
        bench_problem as_quantised = *x;
        as_quantised.qa = as_quantised.qb = (bench_quantisation){1, 0};
        as_quantised.qout = (bench_quantisation){(float)(x->rounding == TW_ROUND_DIV255 ? 255 : 1 << x->shift), 0};
        return prepare_qmul(&as_quantised);
    }
    return x->op == BENCH_QMUL && prepare_qmul(x);
}

static void run(const bench_problem *x)
{
    (void)x;
    xnn_run_operator(operation, NULL);
}

const bench_peer bench_plugin = {open_xnnpack, {{prepare, run}}};
