/* Runs a compiled model on two images. stripes.py made the model.
 *
 *     gen/tilewright --model=examples/stripes.tflite --output=vendor
 *     cc -O2 -Ivendor examples/stripes.c vendor/tilewright.c && ./a.out */
#include <stdio.h>
#include <tilewright.h>

enum { SIDE = 8 };

static double probability(int8_t stored)
{
    return (stored - TW_STRIPES_OUTPUT0_ZERO_POINT) * (double)TW_STRIPES_OUTPUT0_SCALE;
}

int main(void)
{
    static char workspace[TW_STRIPES_WORKSPACE_SIZE];
    int8_t *image = (int8_t *)workspace + TW_STRIPES_INPUT0_OFFSET; /* so it needs no buffer of its own */
    int8_t odds[TW_STRIPES_OUTPUT0_COUNT];

    for (int is_turned = 0; is_turned < 2; is_turned++) {
        for (int at = 0; at < TW_STRIPES_INPUT0_COUNT; at++)
            image[at] = (is_turned ? at / SIDE : at % SIDE) % 2 ? INT8_MAX : INT8_MIN;
        tw_stripes(image, odds, workspace);
        printf("vertical %.2f, horizontal %.2f\n", probability(odds[0]), probability(odds[1]));
    }
}
