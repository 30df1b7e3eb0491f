#include "variant.h"

static const tw_variant *find_variant(const tw_kernel *kernel, const tw_variant *wanted)
{
    for (const tw_variant *variant = ((const tw_variant_kernel *)kernel)->variants; variant->a != TW_NONE; variant++)
        if (variant->a == wanted->a && variant->b == wanted->b && variant->out == wanted->out &&
            (wanted->rounding == UINT8_MAX ||
             (variant->rounding == wanted->rounding && variant->wraps == wanted->wraps)))
            return variant;
    return NULL;
}

static bool has_variant(const tw_kernel *kernel, const void *wanted)
{
    return find_variant(kernel, wanted) != NULL;
}

/* The first kernel of the op that takes these types, in any mode. */
static const tw_kernel *first_with_types(const tw_op *op, tw_variant types)
{
    const tw_kernel *const *kernel = op->kernels;
    types.rounding = UINT8_MAX;
    while (*kernel != NULL && !has_variant(*kernel, &types))
        kernel++;
    return *kernel;
}

static void put_types(const tw_report *report, const char *before, const tw_variant *variant)
{
    tw_extend_message(report, "%s%s", before, tw_types[variant->a].name);
    if (variant->b != TW_NONE)
        tw_extend_message(report, ", %s", tw_types[variant->b].name);
    tw_extend_message(report, " -> %s", tw_types[variant->out].name);
}

TW_PRIVATE tw_status tw_check_variant_types(const tw_report *report, const tw_op *op, const tw_variant *wanted)
{
    if (first_with_types(op, *wanted) != NULL)
        return TW_OK;
    tw_begin_message(report, TW_UNSUPPORTED, "the types");
    put_types(report, " ", wanted);
    const char *separator = " are not among those of this build: ";
    for (const tw_kernel *const *kernel = op->kernels; *kernel != NULL; kernel++) {
        for (const tw_variant *variant = ((const tw_variant_kernel *)*kernel)->variants; variant->a != TW_NONE;
             variant++) {
            if (first_with_types(op, *variant) == *kernel &&
                (variant[1].b != variant->b || variant[1].out != variant->out)) {
                put_types(report, separator, variant);
                if (variant->a == TW_S16 && variant->b == TW_U8)
                    put_types(report, "; ", &(tw_variant){.a = variant->b, .b = variant->a, .out = variant->out});
                separator = "; ";
            }
        }
    }
    return TW_UNSUPPORTED;
}

TW_PRIVATE tw_status tw_choose_function(const tw_report *report, tw_plan_head *plan, const void *desc,
                                        const tw_variant *wanted, tw_function **function)
{
    TW_TRY(tw_check_variant_types(report, plan->op, wanted));
    TW_TRY(tw_choose_kernel(report, plan, desc, &(tw_need){has_variant, NULL, wanted, wanted->a}));
    const tw_variant_kernel *kernel = (const tw_variant_kernel *)plan->kernel;
    *function = kernel->functions[find_variant(&kernel->kernel, wanted) - kernel->variants];
    return TW_OK;
}
