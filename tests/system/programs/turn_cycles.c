/* Prints the arch cycles that a core takes for so much more depth of one packed tile.
 *
 *     turn_cycles CORE TYPE ROWS COLS DEPTH */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilewright.h>

enum { TURNS = 32 };

static double arch_of(char **words, size_t tiles, size_t k)
{
    static const char *const names[] = {
        [TW_S8] = "s8", [TW_S16] = "s16", [TW_F16] = "f16", [TW_F32] = "f32", [TW_F64] = "f64"};
    tw_type type = TW_F64;
    while (type != TW_NONE && (names[type] == NULL || strcmp(names[type], words[2]) != 0))
        type--;
    const size_t m = strtoul(words[3], NULL, 10), n = tiles * strtoul(words[4], NULL, 10);
    const tw_matmul_desc desc = {.size = sizeof desc,
                                 .flags = TW_PACKED_B,
                                 .a = tw_matrix(type, m, k),
                                 .b = tw_matrix(type, k, n),
                                 .out = tw_matrix(type == TW_S8 ? TW_S32 : type, m, n)};
    tw_plan plan;
    tw_cycles cycles;
    if (tw_matmul_init(&plan, &desc, NULL) != TW_OK || tw_estimate(&plan, words[1], &cycles, NULL) != TW_OK)
        exit(EXIT_FAILURE);
    return (double)cycles.arch;
}

/* The difference leaves out the staging of A, which the tiles of a strip share. */
static double one_more_tile(char **words, size_t k)
{
    return arch_of(words, 3, k) - arch_of(words, 2, k);
}

int main(int argc, char **argv)
{
    const size_t depth = argc == 6 ? strtoul(argv[5], NULL, 10) : 0;
    return depth == 0 ||
           printf("%.2f\n", (one_more_tile(argv, 2 * depth * TURNS) - one_more_tile(argv, depth * TURNS)) / TURNS) < 0;
}
