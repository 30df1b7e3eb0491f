/* What a Cortex-M needs before main. The model needs nothing more: it has no start-up work of its own. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern char data_start[], data_end[], data_in_flash[], bss_start[], bss_end[], stack_top[]; /* from board.ld */

int main(void);
void reset(void);
void initialise_monitor_handles(void); /* connects newlib's stdout to the debugger */

void reset(void)
{
    volatile uint32_t *const cpacr = (volatile uint32_t *)0xe000ed88;
    *cpacr |= 0xfU << 20; /* enables the FPU, and Helium where there is one */
    __asm__ volatile("dsb; isb" ::: "memory");
    memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    initialise_monitor_handles();
    const int status = main();
    fflush(stdout);
    _exit(status);
}

static void fault(void)
{
    _exit(1);
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void); /* reset, NMI and hard fault */
} vectors = {stack_top, {reset, fault, fault}};
