#include "ops/layout/plans.h"

tw_status tw_interleave_init(tw_plan *plan, const tw_interleave_desc *given, tw_error *error)
{
    static const tw_op op = {"interleave", TW_OP_INTERLEAVE, tw_interleave_kernels, TW_PANEL_OP};
    const tw_report report = {op.name, error};
    tw_interleave_desc desc;
    TW_TRY(tw_begin_plan(&report, plan, &op, TW_DESC_RULES(tw_interleave_desc, out, 0), given, &desc));
    return tw_plan_panels(&report, plan, &desc, &(tw_panel_request){desc.kernel, &desc.a, &desc.out, desc.rows, true});
}
