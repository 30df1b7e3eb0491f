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

double listed_param(const test_case *given, const char *name, size_t index, double otherwise)
{
    const case_param *param = param_named(given, name);
    return param != NULL && param->numbers.count != 0 ? param->numbers.values[index % param->numbers.count] : otherwise;
}

double number_param(const test_case *given, const char *name, double otherwise)
{
    return listed_param(given, name, 0, otherwise);
}

uint32_t flag_param(const test_case *given, const char *name, uint32_t flag)
{
    return number_param(given, name, 0) != 0 ? flag : 0;
}

void read_limits(const test_case *given, uint32_t *flags, double *min, double *max)
{
    *flags |= (param_named(given, "min") != NULL ? TW_MIN : 0U) | (param_named(given, "max") != NULL ? TW_MAX : 0U);
    *min = number_param(given, "min", 0);
    *max = number_param(given, "max", 0);
}

tw_rounding rounding_param(const test_case *given)
{
    static const char *const names[] = {
        [TW_ROUND_DEFAULT] = "",          [TW_ROUND_TRUNC] = "trunc",   [TW_ROUND_FLOOR] = "floor",
        [TW_ROUND_SHIFT] = "shift",       [TW_ROUND_DIV255] = "div255", [TW_ROUND_FP32] = "fp32",
        [TW_ROUND_STEPWISE] = "stepwise", [TW_ROUND_DOUBLE] = "double", [TW_ROUND_DOUBLE_UP] = "double_up",
        [TW_ROUND_SINGLE] = "single",     [TW_ROUND_AWAY] = "away",     [TW_ROUND_EVEN] = "even",
    };
    const case_param *param = param_named(given, "rounding");
    for (size_t rounding = 0; param != NULL && rounding < sizeof names / sizeof *names; rounding++)
        if (strcmp(names[rounding], param->text) == 0)
            return (tw_rounding)rounding;
    return TW_ROUND_DEFAULT;
}
