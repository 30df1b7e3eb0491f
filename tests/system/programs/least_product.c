/* The least program that multiplies, for its size; or, with NOTHING defined, the same without the library. */
#include <tilewright.h>

int main(int argc, char **argv)
{
#ifdef NOTHING
    return argv[argc] != NULL;
#else
    tw_plan plan;
    const tw_operands operands = {.a = argv};
    return tw_matmul_init(&plan, (const tw_matmul_desc *)argv, NULL) ||
           tw_pack_weights(&plan, &operands, argv, tw_packed_size(&plan), NULL) ||
           tw_run(&plan, &operands, argv, tw_workspace_size(&plan, (size_t)argc), NULL);
#endif
}
