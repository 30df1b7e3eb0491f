/* What index.html calls, and the Makefile exports. The module imports nothing in return. */
#include <tilewright.h>

static int8_t pixels[TW_STRIPES_INPUT0_COUNT], odds[TW_STRIPES_OUTPUT0_COUNT];

int8_t *image(void)
{
    return pixels;
}

void run(void)
{
    static char workspace[TW_STRIPES_WORKSPACE_SIZE];
    tw_stripes(pixels, odds, workspace);
}

float probability(int label)
{
    return (float)(odds[label] - TW_STRIPES_OUTPUT0_ZERO_POINT) * TW_STRIPES_OUTPUT0_SCALE;
}
