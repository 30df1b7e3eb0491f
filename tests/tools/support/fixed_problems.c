#include "fixed_problems.h"

tw_status init_described(tw_plan *plan, const char *op, const tw_any_desc *desc, tw_error *error)
{
#define INIT(name) strcmp(op, #name) == 0 ? tw_##name##_init(plan, &desc->name, error)
    return INIT(matmul)
        : INIT(transpose)
        : INIT(interleave)
        : INIT(transpose1xw) : INIT(add) : INIT(mul) : INIT(qmul) : tw_requantize_init(plan, &desc->requantize, error);
}
