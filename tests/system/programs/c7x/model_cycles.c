/* Prints the cycles that the C7x emulator counts for a model that was compiled under the name `net`. */
#include "tilewright.c" /* a bundle keeps its emulator to itself */

#include <stdio.h>

int main(void)
{
    static _Alignas(float) char workspace[TW_NET_WORKSPACE_SIZE];
    tw_net((void *)(workspace + TW_NET_INPUT0_OFFSET), (void *)(workspace + TW_NET_OUTPUT0_OFFSET), workspace);
    printf("%.0f\n", tw_c7x_issued.cycles + (double)TW_MMA_START_CYCLES * (double)tw_c7x_issued.mma_opens);
    return 0;
}
