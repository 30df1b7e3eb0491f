#include "fixed_problems.h"

tw_status init_described(tw_plan *plan, const char *op, const tw_any_desc *desc, tw_error *error)
{
#define INIT(name)              \
    if (strcmp(op, #name) == 0) \
        return tw_##name##_init(plan, &desc->name, error);
    TW_FOR_EACH_OP(INIT)
    return TW_UNSUPPORTED;
}
