/* Calls the two fixed-shape kernels that kernels.lua lists. They need no plan, and here no workspace.
 *
 *     ./configure --spec=examples/kernels.lua --spec-only && ninja bundle
 *     cc -O2 -Iout/host/bundle examples/ordered.c out/host/bundle/tilewright.c */
#include <stdio.h>
#include <tilewright.h>

enum { INPUTS = 24, OUTPUTS = 2, SAMPLES = 3 };

int main(void)
{
    /* A quarter turn about z, and then a step. */
    const float pose[16] = {0, -1, 0, 10, 1, 0, 0, 20, 0, 0, 1, 30, 0, 0, 0, 1}, point[4] = {1, 2, 3, 1};
    float moved[4];
    tw_transform(pose, point, moved);

    float weights[OUTPUTS * INPUTS], samples[SAMPLES * INPUTS], out[SAMPLES * OUTPUTS];
    const float bias[OUTPUTS] = {1, 1}, gains[OUTPUTS] = {0.5F, -0.5F};
    for (size_t i = 0; i < sizeof weights / sizeof *weights; i++)
        weights[i] = 0.25F;
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++)
        samples[i] = 2;

    static _Alignas(64) char packed[TW_LAYER_PACKED_SIZE];
    tw_layer_pack(weights, bias, packed);
    tw_layer(samples, packed, gains, out, SAMPLES);

    printf("(%g, %g, %g) moves to (%g, %g, %g); the layer gives %g and %g\n", point[0], point[1], point[2], moved[0],
           moved[1], moved[2], out[0], out[1]);
}
