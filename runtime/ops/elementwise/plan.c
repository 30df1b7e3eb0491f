/* Chooses an elementwise kernel, and how its operands reach it. */
#include "elementwise.h"

#include <float.h>

enum {
    TW_CHUNK_ELEMENTS = 2048, /* that pass through the workspace together */
    TW_SHORT_ROW = 512,       /* elements: below this, a row's own call, or its partial last vector, is noticeable */
    TW_WHOLE_VECTORS = 64,    /* elements that fill whole vectors, of any type on any ISA */
    TW_UNSPLIT_ELEMENTS = 256 /* elements of a row that no slice splits */
};

TW_PRIVATE tw_status tw_choose_variant(const tw_report *report, tw_elementwise_plan *plan, const void *desc,
                                       const tw_variant *wanted)
{
    tw_function *function;
    TW_TRY(tw_choose_function(report, &plan->head, desc, wanted, &function));
    plan->problem.variant = *wanted;
    plan->run = (tw_elementwise_fn *)function;
    return TW_OK;
}

TW_PRIVATE tw_status tw_read_binary(const tw_report *report, const tw_tensor *const tensors[3], tw_layout layouts[3])
{
    TW_TRY(tw_read_tensor(report, "a", tensors[0], &layouts[0]));
    TW_TRY(tw_read_tensor(report, "b", tensors[1], &layouts[1]));
    TW_TRY(tw_read_tensor(report, "out", tensors[2], &layouts[2]));
    return tw_check_broadcast_result(report, &layouts[0], &layouts[1], &layouts[2], TW_MAX_RANK);
}

TW_PRIVATE tw_status tw_read_unquantised(const tw_report *report, const tw_tensor *const tensors[3],
                                         tw_layout layouts[3])
{
    TW_TRY(tw_read_binary(report, tensors, layouts));
    for (size_t x = 0; x < 3; x++)
        TW_TRY(tw_check_unquantised(report, layouts[x].name, tensors[x]));
    return TW_OK;
}

TW_PRIVATE tw_status tw_read_scale(const tw_report *report, uint32_t flags, double *scale)
{
    TW_TRY(tw_read_flagged(report, "scale", "TW_SCALE", flags & TW_SCALE, scale, 1));
    if (!(*scale <= FLT_MAX && (float)*scale > 0))
        return TW_FAIL(report, TW_INVALID, "scale (%g) is not positive and finite as a float", *scale);
    return TW_OK;
}

static tw_access access_of(const tw_elementwise_plan *plan, size_t operand, bool joins_rows)
{
    const ptrdiff_t *stride = plan->problem.nest.stride[operand], element = plan->operands[operand].element;
    const size_t cols = plan->problem.nest.shape[TW_COL];
    if ((stride[TW_COL] == element || cols == 1) && (!joins_rows || stride[TW_ROW] == tw_offset(cols, element)))
        return TW_DIRECT;
    return stride[TW_COL] == 0 && (stride[TW_ROW] == 0 || cols >= TW_SHORT_ROW) ? TW_REPEATED : TW_STAGED;
}

/* Short rows run as one long one, unless an operand would be copied only for that. But a row that repeats is copied
 * just once, and a row of about one partial vector is copied in less time than a kernel takes for it. */
static bool should_join_rows(const tw_elementwise_plan *plan)
{
    const size_t *shape = plan->problem.nest.shape;
    bool is_free = true;
    for (size_t x = 0; x < plan->operand_count; x++)
        is_free = is_free && (access_of(plan, x, true) == access_of(plan, x, false) ||
                              (plan->problem.nest.stride[x][TW_ROW] == 0 && shape[TW_COL] % TW_WHOLE_VECTORS != 0));
    const size_t bytes = shape[TW_COL] * plan->operands[0].element;
    const bool is_mostly_edge = bytes < TW_WIDEST_VECTOR && bytes % (TW_WIDEST_VECTOR / 2) != 0;
    return (is_free || is_mostly_edge) && shape[TW_ROW] > 1 && shape[TW_COL] < TW_SHORT_ROW;
}

static void choose_access(tw_elementwise_plan *plan)
{
    const bool joins_rows = plan->joins_rows = should_join_rows(plan);
    const size_t *shape = plan->problem.nest.shape, rows = shape[TW_ROW], cols = shape[TW_COL];
    plan->grid = (tw_grid){tw_batch_count(shape), rows, cols, 1, joins_rows ? cols : TW_UNSPLIT_ELEMENTS};
    plan->chunk_rows = rows;
    plan->chunk_cols = cols;
    for (size_t x = 0; x < plan->operand_count; x++) {
        tw_elementwise_operand *operand = &plan->operands[x];
        operand->access = (uint8_t)access_of(plan, x, joins_rows);
        if (operand->access == TW_REPEATED) {
            operand->at = tw_reserve(&plan->head, tw_repeated_bytes(plan));
            plan->chunk_rows = plan->problem.nest.stride[x][TW_ROW] != 0 ? 1 : plan->chunk_rows;
        }
        if (operand->access == TW_STAGED) {
            operand->at = tw_reserve(&plan->head, (size_t)TW_CHUNK_ELEMENTS * operand->element + TW_SPREAD_BYTES);
            plan->chunk_cols = tw_min(cols, TW_CHUNK_ELEMENTS);
            plan->chunk_rows = tw_min(plan->chunk_rows, TW_CHUNK_ELEMENTS / plan->chunk_cols);
        }
    }
    plan->is_one_call = plan->head.slice_workspace == 0 && plan->grid.matrices == 1;
}

TW_PRIVATE void tw_finish_elementwise(tw_elementwise_plan *plan, const tw_layout *out,
                                      const tw_elementwise_input inputs[], size_t count)
{
    const tw_layout *layouts[TW_NEST_OPERANDS] = {out};
    plan->operand_count = 1 + count;
    plan->problem.first_input = inputs[0].field;
    plan->operands[0] = (tw_elementwise_operand){.field = TW_FIELD(out), .element = out->element};
    for (size_t x = 0; x < count; x++) {
        const tw_layout *layout = layouts[1 + x] = inputs[x].layout;
        plan->operands[1 + x] = (tw_elementwise_operand){.field = inputs[x].field, .element = layout->element};
        if (inputs[x].field < TW_FIELD(out) && plan->run != NULL) /* the stage adds its own parameters */
            tw_add_input(&plan->head, tw_footprint_of(layout, inputs[x].field, out, true));
    }
    if (out->span != 0 && plan->run != NULL) {
        plan->problem.nest = tw_nest_of(layouts, 1 + count);
        choose_access(plan);
    }
    tw_seal_plan(&plan->head, out);
}
