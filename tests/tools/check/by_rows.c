/* The trials of convert with row_scales. */
#include "by_rows.h"

#include "../support/formulas.h"

#include <math.h>

static bool run_by_rows(const tw_kernel *kernel, const operand *a, operand *out, operand *scales)
{
    const tw_convert_desc desc = {
        .size = sizeof desc, .kernel = kernel->name, .a = a->tensor, .out = out->tensor, .row_scales = scales->tensor};
    const tw_operands operands = {.a = a->data, .out = out->data, .row_scales = (void *)scales->data};
    char *before =
        memcpy(guarded_take(scales->memory.size, GUARD_AFTER).data, scales->memory.data, scales->memory.size);
    tw_plan plan;
    tw_error error;
    return planned(tw_convert_init(&plan, &desc, &error), &error) && run_plan(&plan, &operands, out) &&
           collect_output(scales, before);
}

static bool row_is_right(const operand *a, const operand *out, const operand *scales, size_t row)
{
    const size_t length = a->count / scales->count, first = row * length;
    const double largest = largest_of_row(a->values + first, length), scale = rounded_to(TW_F32, largest / 127);
    if (!same_value(scales->values[row], scale))
        return trial_fails("the scale of row %zu is %.9g, not %.9g", row, scales->values[row], scale);
    for (size_t at = first; at < first + length; at++) {
        const double wanted = by_row_formula(largest, a->values[at]) + out->tensor.zero_point;
        if (out->values[at] != wanted)
            return trial_fails("element %zu, from %.9g, is %.0f, not %.0f", at, a->values[at], out->values[at], wanted);
    }
    return true;
}

/* A row has a size of its own. With the size 127 its halves are ties. */
static void draw_row(operand *a, size_t first, size_t length)
{
    static const double sizes[] = {0, 0x1p-140, 0x1p-120, 0x1p-20, 1, 1, 127, 127, 60000, 3e38};
    const double size = PICK(sizes);
    for (size_t at = first; at < first + length; at++)
        set_element(a, at, size == 127 ? (double)random_between(-254, 254) / 2 : size * random_real());
    set_element(a, first + random_below(length),
                (one_in(2) ? 1 : -1) * (one_in(8)   ? INFINITY
                                        : one_in(8) ? NAN
                                                    : size));
}

bool try_by_rows(const tw_kernel *kernel, const tw_variant *variant, size_t length)
{
    tw_tensor rows = {.type = TW_F32, .rank = (uint32_t)random_below(4)};
    for (size_t d = 0; d < rows.rank; d++)
        rows.shape[d] = 1 + random_below(4);
    tw_tensor whole = rows;
    whole.shape[whole.rank++] = length;
    begin_trial("by rows of %zu", length);
    whole.type = variant->a;
    operand a = make_operand("a", whole, one_in(2) ? DENSE : SCATTERED_ROWS);
    whole.type = variant->out;
    whole.zero_point = variant->out == TW_U8 ? 128 : 0;
    operand out = make_operand("out", whole, one_in(2) ? DENSE : SCATTERED_ROWS);
    operand scales = make_operand("row_scales", rows, random_layout());
    for (size_t row = 0; row < scales.count; row++)
        draw_row(&a, row * length, length);
    bool is_right = run_by_rows(kernel, &a, &out, &scales);
    for (size_t row = 0; row < scales.count && is_right; row++)
        is_right = row_is_right(&a, &out, &scales, row);
    return is_right;
}

outcome by_rows_case(const test_case *given, const tw_kernel *kernel)
{
    if (kernel->type != tensor_named(given, "a")->type)
        return SKIPPED;
    const operand a = case_operand(tensor_named(given, "a"), false);
    const operand expected = case_operand(tensor_named(given, "row_scales"), false);
    operand out = case_operand(tensor_named(given, "out"), true);
    operand scales = case_operand(tensor_named(given, "row_scales"), true);
    bool is_right = run_by_rows(kernel, &a, &out, &scales) && matches_case(&out, given);
    for (size_t row = 0; row < scales.count && is_right; row++)
        is_right = same_value(scales.values[row], expected.values[row]) ||
                   trial_fails("row_scales[%zu] is %.9g, not %.9g", row, scales.values[row], expected.values[row]);
    return is_right ? PASSED : FAILED;
}
