/* Linked around tw-check with --wrap, it stops at a run that leaves the upper half of an x86 vector register in use.
 * Until they are cleared, the caller's SSE code runs slowly. */
#include <tilewright.h>

#include <stdio.h>
#include <stdlib.h>

tw_status real_run_slice(const tw_plan *plan, const tw_operands *operands, void *workspace, size_t workspace_size,
                         size_t slice, size_t slices, tw_error *error) __asm__("__real_tw_run_slice");
tw_status watched_run_slice(const tw_plan *plan, const tw_operands *operands, void *workspace, size_t workspace_size,
                            size_t slice, size_t slices, tw_error *error) __asm__("__wrap_tw_run_slice");

static size_t runs;

__attribute__((destructor)) static void say_how_many(void)
{
    fprintf(stderr, "%zu runs were watched\n", runs);
}

tw_status watched_run_slice(const tw_plan *plan, const tw_operands *operands, void *workspace, size_t workspace_size,
                            size_t slice, size_t slices, tw_error *error)
{
    const uint32_t upper_halves = 1U << 2 | 1U << 6; /* of YMM and of ZMM, in XINUSE */
    uint32_t in_use, high;
    __asm__ volatile("vzeroupper" ::: "memory");
    const tw_status status = real_run_slice(plan, operands, workspace, workspace_size, slice, slices, error);
    __asm__ volatile("xgetbv" : "=a"(in_use), "=d"(high) : "c"(1) : "memory");
    runs++;
    if (in_use & upper_halves) {
        printf("%s leaves the upper halves in use\n", tw_kernel_name(plan));
        exit(EXIT_FAILURE);
    }
    return status;
}
