/* What plans make of subnormal floats, on lengths that would reach a vector kernel. */
#include <stdio.h>
#include <tilewright.h>

enum { N = 32 };

static tw_plan plan;
static tw_error error;

static void run(tw_status planned, tw_operands operands)
{
    static char workspace[1 << 20];
    if (planned != TW_OK || tw_run(&plan, &operands, workspace, sizeof workspace, &error) != TW_OK)
        puts(error.text);
}

static tw_tensor quantised(float scale)
{
    tw_tensor x = tw_vector(TW_S8, N);
    x.scale = scale;
    return x;
}

int main(void)
{
    const tw_tensor row = tw_matrix(TW_F32, 1, N);
    float tiny[N], large[N], out[N] = {0};
    int8_t three[N], bytes[N];
    for (size_t i = 0; i < N; i++) {
        tiny[i] = 0x1p-140F;
        large[i] = 0x1p127F;
        three[i] = 3;
    }

    run(tw_add_init(&plan, &(tw_add_desc){.size = sizeof(tw_add_desc), .c = row, .out = row}, &error),
        (tw_operands){.c = tiny, .out = out});
    printf("add %a\n", out[0]);
    run(tw_mul_init(&plan, &(tw_mul_desc){.size = sizeof(tw_mul_desc), .a = row, .b = row, .out = row}, &error),
        (tw_operands){.a = tiny, .b = large, .out = out});
    printf("mul %a\n", out[0]);

    const tw_qmul_desc steps = {.size = sizeof steps,
                                .a = quantised(0x1p-70F),
                                .b = quantised(0x1p-70F),
                                .out = quantised(0x1p-140F),
                                .rounding = TW_ROUND_STEPWISE};
    run(tw_qmul_init(&plan, &steps, &error), (tw_operands){.a = three, .b = three, .out = bytes});
    printf("qmul %d\n", bytes[0]);

    tw_matmul_desc product = {.size = sizeof product,
                              .a = quantised(0x1p-70F),
                              .b = tw_matrix(TW_S8, 1, N),
                              .out = quantised(0x1p-140F),
                              .rounding = TW_ROUND_FP32,
                              .scales = tw_vector(TW_F32, N)};
    product.a.rank = product.out.rank = 2;
    product.a.shape[0] = product.a.shape[1] = product.out.shape[0] = 1;
    product.out.shape[1] = N;
    float scales[N];
    for (size_t i = 0; i < N; i++)
        scales[i] = 0x1p-70F;
    run(tw_matmul_init(&plan, &product, &error), (tw_operands){.a = three, .b = three, .scales = scales, .out = bytes});
    printf("scales %d\n", bytes[0]);

    product = (tw_matmul_desc){.size = sizeof product, .a = tw_matrix(TW_F32, 1, 1), .b = row, .out = row};
    for (; product.flags <= TW_FLUSH; product.flags += TW_FLUSH) {
        run(tw_matmul_init(&plan, &product, &error), (tw_operands){.a = tiny, .b = large, .out = out});
        printf("%s %a\n", tw_kernel_name(&plan), out[0]);
    }
}
