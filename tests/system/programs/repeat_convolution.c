/* Runs one int8 convolution of a square image with SAME padding, for an emulator to count instructions. With OpenMP,
 * it runs in two slices.
 *
 *     repeat_convolution SIDE CHANNELS OUTPUTS|depthwise FILTER STRIDE RUNS */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <tilewright.h>

int main(int argc, char **argv)
{
    static int8_t a[1 << 22], b[1 << 22], out[1 << 22];
    static double packed[1 << 20], workspace[1 << 20];
    size_t given[6] = {0};
    for (int i = 1; i < argc && argc == 7; i++)
        given[i - 1] = strtoul(argv[i], NULL, 10);
    const bool is_depthwise = given[2] == 0;
    const size_t side = given[0], channels = given[1], n = is_depthwise ? channels : given[2], taps = given[3];
    if (given[4] == 0 || side * side * (channels + n) > sizeof a || taps * taps * channels * n > sizeof b)
        return EXIT_FAILURE;
    const size_t reduced = (side - 1) / given[4] + 1;
    const tw_conv2d_desc desc = {
        .size = sizeof desc,
        .flags = TW_SAME | TW_PACKED_B | (is_depthwise ? TW_DEPTHWISE : 0),
        .a = tw_with_scale(tw_nhwc(TW_S8, 1, side, side, channels), 0.01F, -128),
        .b = tw_with_scale(tw_nhwc(TW_S8, is_depthwise ? 1 : n, taps, taps, channels), 0.01F, 0),
        .out = tw_with_scale(tw_nhwc(TW_S8, 1, reduced, reduced, n), 0.3F, -128),
        .stride = {given[4], given[4]},
        .dilation = {1, 1}};
    for (size_t at = 0; at < taps * taps * channels * (is_depthwise ? 1 : n); at++)
        b[at] = (int8_t)(at * at % 255 - 127); /* too large for the fast path of trained weights */
    tw_plan plan;
    tw_error error;
    const tw_operands operands = {.a = a, .b = packed, .out = out};
    bool failed = tw_conv2d_init(&plan, &desc, &error) ||
                  tw_pack_weights(&plan, &(tw_operands){.b = b}, packed, sizeof packed, &error);
    for (size_t runs = given[5]; runs != 0 && !failed; runs--) {
#ifdef TW_OPENMP
        failed = tw_run_parallel(&plan, &operands, workspace, sizeof workspace, 2, &error);
#else
        failed = tw_run(&plan, &operands, workspace, sizeof workspace, &error);
#endif
    }
    puts(failed ? error.text : tw_kernel_name(&plan));
    return failed;
}
