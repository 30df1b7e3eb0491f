/* Runs the trials that model_trials.py wrote. Every other model has its inputs and outputs inside its workspace. */
#include <tilewright.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned passed, failed, wrong;

static char *begin_model(size_t workspace_size)
{
    wrong = 0;
    return memset(malloc(workspace_size), 0x5a, workspace_size);
}

static void end_model(char *workspace)
{
    free(workspace);
    ++*(wrong == 0 ? &passed : &failed);
}

static double size_of(double x)
{
    return x < 0 ? -x : x;
}

#define PLACE(port, macro, is_input)                                                                         \
    _Static_assert(sizeof port == macro##_COUNT * sizeof *port, "its size");                                 \
    static macro##_TYPE outside_##port[macro##_COUNT];                                                       \
    macro##_TYPE *at_##port = (passed + failed) % 2 ? outside_##port : (void *)(workspace + macro##_OFFSET); \
    memcpy(at_##port, port, (is_input) * sizeof port)

#define COMPARE(name, port)                                                                                            \
    do {                                                                                                               \
        const size_t count = sizeof port / sizeof *port;                                                               \
        double largest = 0.01;                                                                                         \
        for (size_t i = 0; i < count; i++)                                                                             \
            largest = size_of(port[i]) > largest ? size_of(port[i]) : largest;                                         \
        for (size_t i = 0; i < count; i++)                                                                             \
            if (!(size_of((double)at_##port[i] - port[i]) <= 1e-4 * largest) && wrong++ == 0)                          \
                printf("FAIL %s: %s[%d] is %g, not %g\n", name, #port, (int)i, (double)at_##port[i], (double)port[i]); \
    } while (0)

#include "trials.h"

int main(void)
{
    try_all();
    printf("%u passed, %u failed, 0 skipped\n", passed, failed);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
