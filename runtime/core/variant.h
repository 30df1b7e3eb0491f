/* Chooses among the variants of an elementwise op or of a reduction. */
#ifndef TW_VARIANT_H
#define TW_VARIANT_H

#include "plan.h"

/* Fails, with a list of the choices, unless the build has a variant of these types. */
TW_PRIVATE tw_status tw_check_variant_types(const tw_report *report, const tw_op *op, const tw_variant *wanted);

/* Sets plan->kernel, and gives that kernel's function for the variant. */
TW_PRIVATE tw_status tw_choose_function(const tw_report *report, tw_plan_head *plan, const void *desc,
                                        const tw_variant *wanted, tw_function **function);

#endif
