/* Runs a model that was compiled under the name `net`, with one input and one output, on each input in a file.
 *
 *     run_network INPUTS EXPECTED */
#include <tilewright.h>

#include <stdio.h>
#include <stdlib.h>

typedef TW_NET_OUTPUT0_TYPE result;

static double size_of(double x)
{
    return x < 0 ? -x : x;
}

static size_t count_wrong(const result *got, const result *wanted)
{
    double largest = 0;
    size_t wrong = 0;
    for (size_t i = 0; sizeof(result) > 1 && i < TW_NET_OUTPUT0_COUNT; i++)
        largest = size_of(wanted[i]) > largest ? size_of(wanted[i]) : largest;
    for (size_t i = 0; i < TW_NET_OUTPUT0_COUNT; i++)
        wrong += !(size_of((double)got[i] - wanted[i]) <= 1e-4 * largest);
    return wrong;
}

int main(int argc, char **argv)
{
    static _Alignas(float) char workspace[TW_NET_WORKSPACE_SIZE];
    static result wanted[TW_NET_OUTPUT0_COUNT];
    TW_NET_INPUT0_TYPE *input = (void *)(workspace + TW_NET_INPUT0_OFFSET);
    result *output = (void *)(workspace + TW_NET_OUTPUT0_OFFSET);
    FILE *inputs = argc == 3 ? fopen(argv[1], "rb") : NULL, *expected = argc == 3 ? fopen(argv[2], "rb") : NULL;
    if (inputs == NULL || expected == NULL)
        return 2;
    size_t runs = 0, wrong = 0;
    for (; fread(input, sizeof *input * TW_NET_INPUT0_COUNT, 1, inputs) == 1; runs++) {
        tw_net(input, output, workspace);
        wrong += fread(wanted, sizeof wanted, 1, expected) == 1 ? count_wrong(output, wanted) : 1;
    }
    printf("%d inputs, %d wrong elements\n", (int)runs, (int)wrong);
    return runs != 0 && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
