/* The fuzz target without libFuzzer: seeded bytes, on a stack that is painted to show how much of it was used.
 *
 *     tw-fuzz SEED INPUTS */
#define _DEFAULT_SOURCE
#include "../../tools/support/command_line.h"
#include "../../tools/support/random.h"
#include "mmalib_calls.h"
#include "plans.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { STACK_BYTES = 4 << 20, PAINT = 0xa5 };

static _Alignas(4096) unsigned char stack[STACK_BYTES];
static uint64_t seed, inputs;
static size_t deepest;

__attribute__((no_sanitize("address"))) static void *fuzz(void *unused)
{
    static uint64_t input[32];
    for (uint64_t number = 0; number < inputs; number++) {
        random_seed(seed << 32 | number);
        for (size_t i = 0; i < COUNT(input); i++)
            input[i] = random_bits();
        LLVMFuzzerTestOneInput((const uint8_t *)input, sizeof input);
    }
    const volatile unsigned char *touched = stack;
    while (*touched == PAINT)
        touched++;
    deepest = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)touched;
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        usage_error("usage: tw-fuzz SEED INPUTS");
    seed = parse_count(&(const char *){argv[1]}, '\0', "SEED");
    inputs = parse_count(&(const char *){argv[2]}, '\0', "INPUTS");

    pthread_attr_t attributes;
    pthread_t thread;
    memset(stack, PAINT, sizeof stack);
    if (pthread_attr_init(&attributes) || pthread_attr_setstack(&attributes, stack, sizeof stack) ||
        pthread_create(&thread, &attributes, fuzz, NULL) || pthread_join(thread, NULL))
        return EXIT_FAILURE;

    bool reached_all = true;
    for (size_t op = 0; op < FUZZED_OPS; op++) {
        printf("op %zu: %zu ran, %zu refused\n", op, runs[op], refusals[op]);
        reached_all = reached_all && runs[op] != 0 && refusals[op] != 0;
    }
    for (size_t kernel = 0; kernel < MMALIB_KERNELS; kernel++) {
        printf("MMALIB's kernel %zu: %zu ran, %zu refused\n", kernel, mmalib_runs[kernel], mmalib_refusals[kernel]);
        reached_all = reached_all && mmalib_runs[kernel] != 0 && mmalib_refusals[kernel] != 0;
    }
    printf("%zu bytes of stack\n", deepest);
    return reached_all ? EXIT_SUCCESS : EXIT_FAILURE;
}
