/* Starts a program on one of qemu's Cortex-M boards. Newlib's _start then asks qemu for the stack and the
 * arguments, through semihosting. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void _start(void);
void *_sbrk(ptrdiff_t bytes);
extern char end[]; /* of the program */

/* Newlib's own wants the stack above the heap, and on the MPS3 qemu puts it in another memory. */
void *_sbrk(ptrdiff_t bytes)
{
    static ptrdiff_t used;
    const ptrdiff_t room = (15 << 20) - (ptrdiff_t)((uintptr_t)end % (16 << 20));
    if (bytes > room - used)
        return (void *)-1;
    used += bytes;
    return end + used - bytes;
}

static void reset(void)
{
    *(volatile uint32_t *)0xe000ed88 |= 0xf << 20; /* CPACR: enables the FPU and Helium */
    __asm__ volatile("dsb; isb" ::: "memory");
    _start();
}

static void fault(void)
{
    puts("FAIL: the CPU took a fault");
    exit(EXIT_FAILURE);
}

__attribute__((section(".vectors"), used)) const struct {
    uintptr_t stack;
    void (*handlers[3])(void);
} vectors = {0x20001000, {reset, fault, fault}};
