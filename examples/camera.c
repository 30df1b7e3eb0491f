/* Takes a camera frame from RGB bytes through the first layer of a quantised network, and pools the result.
 *
 * The layer has two 3 x 3 filters, which find vertical and horizontal edges. Each has a scale of its own. */
#include <stdio.h>
#include <stdlib.h>
#include <tilewright.h>

enum { HEIGHT = 96, WIDTH = 128, FILTERS = 2 };

static uint8_t frame[HEIGHT][WIDTH][3];
static int8_t weights[FILTERS][3][3][3], edges[HEIGHT / 2][WIDTH / 2][FILTERS], strongest[FILTERS];
static tw_error error;

static void check(tw_status status)
{
    if (status != TW_OK) {
        fprintf(stderr, "%s\n", error.text);
        exit(EXIT_FAILURE);
    }
}

/* The frame is black on the left and white on the right. */
static void make_inputs(void)
{
    for (int c = 0; c < 3; c++) {
        for (int pixel = 0; pixel < HEIGHT * WIDTH; pixel++)
            frame[pixel / WIDTH][pixel % WIDTH][c] = pixel % WIDTH < WIDTH / 2 ? 0 : 255;
        for (int tap = 0; tap < 9; tap++) {
            weights[0][tap / 3][tap % 3][c] = (int8_t)(127 * (tap % 3 - 1));
            weights[1][tap / 3][tap % 3][c] = (int8_t)(127 * (tap / 3 - 1));
        }
    }
}

int main(void)
{
    const float pixel_scale = 1.0F / 255, filter_scales[FILTERS] = {0.5F / 127, 0.25F / 127}, edge_scale = 0.05F;
    make_inputs();

    /* A convolution takes u8 pixels with s8 weights as they are. Its lower limit is a ReLU. */
    const tw_conv2d_desc layer = {
        .size = sizeof layer,
        .flags = TW_SAME | TW_PACKED_B | TW_MIN,
        .a = tw_with_scale(tw_nhwc(TW_U8, 1, HEIGHT, WIDTH, 3), pixel_scale, 0),
        .b = tw_nhwc(TW_S8, FILTERS, 3, 3, 3),
        .out = tw_with_scale(tw_nhwc(TW_S8, 1, HEIGHT / 2, WIDTH / 2, FILTERS), edge_scale, 0),
        .stride = {2, 2},
        .dilation = {1, 1},
        .multipliers = tw_vector(TW_S32, FILTERS),
        .shifts = tw_vector(TW_S32, FILTERS),
    };
    int32_t multipliers[FILTERS], shifts[FILTERS];
    for (int f = 0; f < FILTERS; f++)
        check(tw_multiplier_for((double)pixel_scale * filter_scales[f] / edge_scale, &multipliers[f], &shifts[f],
                                &error));
    tw_plan convolution;
    check(tw_conv2d_init(&convolution, &layer, &error));

    const size_t packed_size = tw_packed_size(&convolution), workspace_size = tw_workspace_size(&convolution, 1);
    void *packed = malloc(packed_size), *workspace = malloc(workspace_size);
    const tw_operands constants = {.b = weights, .multipliers = multipliers, .shifts = shifts};
    check(tw_pack_weights(&convolution, &constants, packed, packed_size, &error));

    const tw_pool2d_desc whole_image = {
        .size = sizeof whole_image,
        .a = layer.out,
        .out = tw_with_scale(tw_nhwc(TW_S8, 1, 1, 1, FILTERS), edge_scale, 0),
        .window = {HEIGHT / 2, WIDTH / 2},
        .stride = {1, 1},
        .dilation = {1, 1},
    };
    tw_plan maximum;
    check(tw_pool2d_init(&maximum, &whole_image, &error));

    /* These two are all that each further frame takes. */
    check(
        tw_run(&convolution, &(tw_operands){.a = frame, .b = packed, .out = edges}, workspace, workspace_size, &error));
    check(tw_run(&maximum, &(tw_operands){.a = edges, .out = strongest}, NULL, 0, &error));

    printf("strongest edges: vertical %.2f, horizontal %.2f, by %s\n", strongest[0] * (double)edge_scale,
           strongest[1] * (double)edge_scale, tw_kernel_name(&convolution));
    free(packed);
    free(workspace);
    return strongest[0] == 90 && strongest[1] == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
