/* A quantised layer on a bare-metal target. The library needs memcpy, memset and libgcc, and nothing else.
 *
 *     tilewright --target=arm-none-eabi --ops=matmul --types=s8 --small
 *     arm-none-eabi-gcc -mcpu=cortex-m4 -Os -ffreestanding -I. -c examples/freestanding.c tilewright.c */
#include <tilewright.h>

/* The index of the larger of two outputs, or -1. */
int classify(const int8_t input[4]);

int classify(const int8_t input[4])
{
    static const int8_t weights[4 * 2] = {9, -9, 7, -7, -7, 7, -9, 9};
    static tw_plan plan;
    static char workspace[1024];
    const tw_matmul_desc desc = {
        .size = sizeof desc, .a = tw_matrix(TW_S8, 1, 4), .b = tw_matrix(TW_S8, 4, 2), .out = tw_matrix(TW_S32, 1, 2)};
    int32_t scores[2];
    if (tw_matmul_init(&plan, &desc, NULL) != TW_OK ||
        tw_run(&plan, &(tw_operands){.a = input, .b = weights, .out = scores}, workspace, sizeof workspace, NULL) !=
            TW_OK)
        return -1;
    return scores[1] > scores[0];
}
