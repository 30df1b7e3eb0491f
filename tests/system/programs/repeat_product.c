/* repeat_product f32|s8 SIDE RUNS: runs one square layer with packed weights, for an emulator to count instructions. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilewright.h>

int main(int argc, char **argv)
{
    static float a[256 * 256], b[256 * 256], out[256 * 256], packed[260 * 260], workspace[1 << 18];
    const size_t side = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
    if (side == 0 || side > 256)
        return EXIT_FAILURE;
    const bool of_bytes = strcmp(argv[1], "s8") == 0;
    const tw_tensor square = tw_matrix(of_bytes ? TW_S8 : TW_F32, side, side);
    tw_matmul_desc desc = {sizeof desc, .flags = TW_PACKED_B, .a = square, .b = square, .out = square};
    if (of_bytes) {
        desc.a.zero_point = 3;
        desc.a.scale = desc.b.scale = 0.01F;
        desc.out.scale = 0.3F;
    }
    tw_plan plan;
    tw_error error;
    bool failed = tw_matmul_init(&plan, &desc, &error) ||
                  tw_pack_weights(&plan, &(tw_operands){.b = b}, packed, sizeof packed, &error);
    for (unsigned long runs = strtoul(argv[3], NULL, 10); runs != 0 && !failed; runs--)
        failed = tw_run(&plan, &(tw_operands){.a = a, .b = packed, .out = out}, workspace, sizeof workspace, &error);
    puts(failed ? error.text : tw_kernel_name(&plan));
    return failed;
}
