#include "ops/elementwise/elementwise.h"

tw_status tw_lookup_init(tw_plan *storage, const tw_lookup_desc *given, tw_error *error)
{
    static const tw_op op = {"lookup", TW_OP_LOOKUP, tw_lookup_kernels, TW_ELEMENTWISE_OP};
    const tw_report report = {op.name, error};
    tw_elementwise_plan *plan = (tw_elementwise_plan *)storage;
    tw_lookup_desc desc;
    tw_layout a, out;

    TW_TRY(tw_begin_plan(&report, storage, &op, TW_DESC_RULES(tw_lookup_desc, table, 0), given, &desc));
    TW_TRY(tw_read_unary(&report, &desc.a, &desc.out, &a, &out));
    TW_TRY(tw_choose_variant(&report, plan, &desc, &(tw_variant){.a = a.type, .out = out.type}));
    memcpy(plan->problem.constants.lookup.table, desc.table, sizeof desc.table);
    tw_finish_elementwise(plan, &out, &(tw_elementwise_input){&a, TW_FIELD(a)}, 1);
    return tw_match_fixed(&report, &plan->head, &desc, &desc.out);
}
