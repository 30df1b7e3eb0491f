/* Plans a product of bytes with the kernel that it is given, and prints the reason if that is refused. */
#include <stdio.h>
#include <tilewright.h>

int main(int argc, char **argv)
{
    const tw_tensor byte = tw_matrix(TW_S8, 1, 1);
    const tw_matmul_desc desc = {
        .size = sizeof desc, .kernel = argv[argc - 1], .a = byte, .b = byte, .out = tw_matrix(TW_S32, 1, 1)};
    tw_plan plan;
    tw_error error;
    return tw_matmul_init(&plan, &desc, &error) != TW_OK && puts(error.text) >= 0;
}
