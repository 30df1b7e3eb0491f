/* Prints the kernel that init takes for a dense f32 or s8 product, and how many of four slices write any of out.
 *
 *     spec_choice f32|s8 M N K */
#include <tilewright.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLICES = 4, MOST_BYTES = 1 << 20 };

int main(int count, char **words)
{
    static _Alignas(64) char a[MOST_BYTES], b[MOST_BYTES], out[MOST_BYTES], workspace[16 * MOST_BYTES];
    if (count != 5)
        return 2;
    const tw_type type = strcmp(words[1], "f32") == 0 ? TW_F32 : TW_S8;
    const size_t m = strtoul(words[2], NULL, 10), n = strtoul(words[3], NULL, 10), k = strtoul(words[4], NULL, 10);
    const tw_matmul_desc desc = {.size = sizeof desc,
                                 .a = tw_matrix(type, m, k),
                                 .b = tw_matrix(type, k, n),
                                 .out = tw_matrix(type == TW_F32 ? TW_F32 : TW_S32, m, n)};
    tw_plan plan;
    if (tw_matmul_init(&plan, &desc, NULL) != TW_OK)
        return 1;
    int working = 0;
    for (size_t slice = 0; slice < SLICES; slice++) {
        const tw_operands operands = {.a = a, .b = b, .out = memset(out, 1, sizeof out)};
        if (tw_run_slice(&plan, &operands, workspace, sizeof workspace, slice, SLICES, NULL) != TW_OK)
            return 1;
        working += memchr(out, 0, sizeof out) != NULL;
    }
    printf("%s %d\n", tw_kernel_name(&plan), working);
    return 0;
}
