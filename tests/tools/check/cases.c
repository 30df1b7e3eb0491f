#include "cases.h"

#include <string.h>

const case_tensor *tensor_named(const test_case *given, const char *name)
{
    for (const case_tensor *tensor = given->tensors; tensor->name != NULL; tensor++)
        if (strcmp(tensor->name, name) == 0)
            return tensor;
    return NULL;
}

const case_param *param_named(const test_case *given, const char *name)
{
    for (const case_param *param = given->params; param->name != NULL; param++)
        if (strcmp(param->name, name) == 0)
            return param;
    return NULL;
}

double number_param(const test_case *given, const char *name, double otherwise)
{
    const case_param *param = param_named(given, name);
    return param != NULL && param->numbers.count != 0 ? param->numbers.values[0] : otherwise;
}

tw_rounding rounding_param(const test_case *given)
{
    static const char *const names[] = {
        [TW_ROUND_DEFAULT] = "",          [TW_ROUND_TRUNC] = "trunc",   [TW_ROUND_FLOOR] = "floor",
        [TW_ROUND_SHIFT] = "shift",       [TW_ROUND_DIV255] = "div255", [TW_ROUND_FP32] = "fp32",
        [TW_ROUND_STEPWISE] = "stepwise", [TW_ROUND_DOUBLE] = "double", [TW_ROUND_DOUBLE_UP] = "double_up",
        [TW_ROUND_SINGLE] = "single",
    };
    const case_param *param = param_named(given, "rounding");
    for (size_t rounding = 0; param != NULL && rounding < sizeof names / sizeof *names; rounding++)
        if (strcmp(names[rounding], param->text) == 0)
            return (tw_rounding)rounding;
    return TW_ROUND_DEFAULT;
}
