/* Counts the instructions and the stack that the model `net` of a bundle takes on one of qemu's boards. count-model
 * builds and runs this. COUNTER is the address of a register that follows qemu's clock. */
#include <tilewright.h>

#include <stdio.h>

enum { CALIBRATION = 10000000 /* instructions */, PAINTED = 64 * 1024 /* bytes of stack */, PAINT = 0x5a };

static _Alignas(float) char workspace[TW_NET_WORKSPACE_SIZE];

static uint32_t ticks(void)
{
    return *(const volatile uint32_t *)COUNTER;
}

static double ticks_for_an_instruction(void)
{
    uint32_t left = CALIBRATION / 2;
    const uint32_t start = ticks();
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(left) : : "cc");
    return (double)(ticks() - start) / CALIBRATION;
}

int main(void)
{
    TW_NET_INPUT0_TYPE *input = (void *)(workspace + TW_NET_INPUT0_OFFSET);
    for (size_t i = 0; i < TW_NET_INPUT0_COUNT; i++)
        input[i] = (TW_NET_INPUT0_TYPE)(i * i % 101);
    volatile char *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (ptrdiff_t depth = 1; depth <= PAINTED; depth++)
        top[-depth] = PAINT;

    const uint32_t start = ticks();
    tw_net(input, (void *)(workspace + TW_NET_OUTPUT0_OFFSET), workspace);
    const uint32_t taken = ticks() - start;

    ptrdiff_t stack = PAINTED;
    while (stack > 0 && top[-stack] == PAINT)
        stack--;
    printf("%.0f,%ld,%ld\n", taken / ticks_for_an_instruction(), (long)sizeof workspace, (long)stack);
}
