/* Runs a stack of int8 layers in the current folder, whose list layers.lua prints, and writes the last one's output.
 *
 *     run_model ISA_MASK ROUNDING ROWS ROWS_AT_ONCE <LAYERS >OUTPUT */
#include <stdio.h>
#include <stdlib.h>
#include <tilewright.h>

enum { ROOM = 1 << 20 };

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "run_model: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void read_file(const char *path, void *data, size_t size)
{
    FILE *file = fopen(path, "rb");
    require(file != NULL && size <= ROOM && fread(data, 1, size, file) == size && fclose(file) == 0, path);
}

int main(int argc, char **argv)
{
    static int32_t activations[2][ROOM / 4], weights[ROOM / 4], bias[ROOM / 4], packed[ROOM], workspace[ROOM];
    require(argc == 5, "four arguments are needed");
    const size_t rows = strtoul(argv[3], NULL, 10), m = strtoul(argv[4], NULL, 10);
    tw_matmul_desc layer = {.size = sizeof layer,
                            .isas = (uint32_t)strtoul(argv[1], NULL, 10),
                            .flags = TW_TRANSPOSE_B | TW_PACKED_B | TW_MIN,
                            .rounding = (uint32_t)strtoul(argv[2], NULL, 10)};
    char weights_path[64], bias_path[64];
    size_t k, n = 0, count = 0;
    for (; scanf("%zu %zu %63s %63s", &k, &n, weights_path, bias_path) == 4; count++) {
        layer.a = tw_matrix(TW_S8, m, k);
        layer.b = tw_matrix(TW_S8, n, k);
        layer.bias = tw_vector(TW_S32, n);
        layer.out = tw_matrix(TW_S8, m, n);
        require(scanf("%f %d %f %d %f %d %lf", &layer.a.scale, &layer.a.zero_point, &layer.b.scale, &layer.b.zero_point,
                      &layer.out.scale, &layer.out.zero_point, &layer.min) == 7,
                "a layer's line is short");
        int8_t *input = (int8_t *)activations[count % 2], *output = (int8_t *)activations[1 - count % 2];
        if (count == 0)
            read_file("inputs.bin", input, rows * k);
        read_file(weights_path, weights, n * k);
        read_file(bias_path, bias, n * sizeof *bias);

        tw_plan plan;
        tw_error error;
        require(!tw_matmul_init(&plan, &layer, &error) &&
                    !tw_pack_weights(&plan, &(tw_operands){.b = weights, .bias = bias}, packed, sizeof packed, &error),
                error.text);
        for (size_t i = 0; i < rows; i += m)
            require(!tw_run(&plan, &(tw_operands){.a = input + i * k, .b = packed, .out = output + i * n}, workspace,
                            sizeof workspace, &error),
                    error.text);
    }
    return fwrite(activations[count % 2], n, rows, stdout) == rows ? EXIT_SUCCESS : EXIT_FAILURE;
}
