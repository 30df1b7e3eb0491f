#include "ops/layout/plans.h"

tw_status tw_transpose1xw_init(tw_plan *plan, const tw_transpose1xw_desc *given, tw_error *error)
{
    static const tw_op op = {"transpose1xw", TW_OP_TRANSPOSE1XW, tw_transpose1xw_kernels, TW_PANEL_OP};
    const tw_report report = {op.name, error};
    tw_transpose1xw_desc desc;
    TW_TRY(tw_begin_plan(&report, plan, &op, TW_DESC_RULES(tw_transpose1xw_desc, out, 0), given, &desc));
    return tw_plan_panels(&report, plan, &desc, &(tw_panel_request){desc.kernel, &desc.a, &desc.out, desc.w, false});
}
