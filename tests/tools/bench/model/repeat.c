/* Runs the model `net` of a bundle some number of times, and prints the shortest time in microseconds. vector-gain
 * builds and runs this.
 *
 *     repeat TIMES */
#define _DEFAULT_SOURCE
#include <tilewright.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
    static TW_NET_INPUT0_TYPE input[TW_NET_INPUT0_COUNT];
    static TW_NET_OUTPUT0_TYPE output[TW_NET_OUTPUT0_COUNT];
    static char workspace[TW_NET_WORKSPACE_SIZE];
    for (size_t i = 0; i < TW_NET_INPUT0_COUNT; i++)
        input[i] = (TW_NET_INPUT0_TYPE)(i * i % 101);

    double best = 1e9;
    for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        const double start = microseconds();
        tw_net(input, output, workspace);
        const double taken = microseconds() - start;
        best = taken < best ? taken : best;
    }
    printf("%.1f\n", best);
}
