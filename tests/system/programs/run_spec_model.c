/* Runs ad01's ten layers as a spec's functions, in the model's folder, and writes the last one's output.
 *
 *     run_spec_model ROWS_AT_ONCE >OUTPUT */
#include <stdio.h>
#include <stdlib.h>
#include <tilewright.h>

enum { ROWS = 32, WIDEST = 640, LAYERS = 10 };

#define LAYER(index)                                                           \
    {                                                                          \
        tw_layer##index##_pack, tw_layer##index, TW_LAYER##index##_PACKED_SIZE \
    }

static const struct {
    void (*pack)(const int8_t *b, const int32_t *bias, void *packed);
    void (*run)(const int8_t *a, const void *packed, int8_t *out, size_t m);
    size_t packed_size;
} layers[LAYERS] = {LAYER(0), LAYER(1), LAYER(2), LAYER(3), LAYER(4), LAYER(5), LAYER(6), LAYER(7), LAYER(8), LAYER(9)};

/* Returns its size. */
static size_t load(const char *pattern, int layer, void *data, size_t room)
{
    char path[32];
    snprintf(path, sizeof path, pattern, layer);
    FILE *file = fopen(path, "rb");
    const size_t size = file != NULL ? fread(data, 1, room, file) : 0;
    if (size == 0 || fclose(file) != 0)
        exit(EXIT_FAILURE);
    return size;
}

int main(int argc, char **argv)
{
    static int8_t activations[2][ROWS * WIDEST], weights[WIDEST * WIDEST];
    static int32_t bias[WIDEST];
    const size_t m = strtoul(argv[argc - 1], NULL, 10);
    size_t n = 0;
    load("inputs.bin", 0, activations[0], sizeof activations[0]);
    for (int layer = 0; layer < LAYERS; layer++) {
        n = load("l%d_bias.bin", layer, bias, sizeof bias) / sizeof *bias;
        const size_t k = load("l%d_weights.bin", layer, weights, sizeof weights) / n;
        void *packed = malloc(layers[layer].packed_size);
        layers[layer].pack(weights, bias, packed);
        for (size_t i = 0; i < ROWS; i += m)
            layers[layer].run(activations[layer % 2] + i * k, packed, activations[1 - layer % 2] + i * n, m);
        free(packed);
    }
    return fwrite(activations[LAYERS % 2], n, ROWS, stdout) == ROWS ? EXIT_SUCCESS : EXIT_FAILURE;
}
