#include "operand.h"

#include "cost/estimate.h"
#include <math.h>

operand_layout random_layout(void)
{
    static const operand_layout layouts[] = {DENSE, DENSE, DENSE, PADDED, PADDED, PADDED, FLIPPED, SCATTERED};
    return PICK(layouts);
}

void draw_limits(uint32_t type, uint32_t *flags, double *min, double *max)
{
    if (!one_in(3))
        return;
    const double limit = rounded_to(type, random_element(type)), other = rounded_to(type, random_element(type));
    *flags |= TW_MIN | TW_MAX;
    *min = limit < other ? limit : other;
    *max = limit < other ? other : limit;
}

static guarded take(size_t size)
{
    return guarded_take(size, one_in(4) ? GUARD_BEFORE : GUARD_AFTER);
}

/* Returns the elements from the first to the last, and counts in `below` those under element 0. */
static size_t choose_strides(operand *x, operand_layout layout, size_t *below)
{
    const size_t rank = x->tensor.rank;
    size_t order[TW_MAX_RANK], extent = 1;
    if (layout == AS_GIVEN) {
        for (size_t d = 0; d < rank; d++) {
            x->stride[d] = rank == 1 ? 1 : x->tensor.stride[d];
            extent += (x->tensor.shape[d] - 1) * (size_t)x->stride[d];
        }
        return extent;
    }
    for (size_t at = 0; at < rank; at++) {
        const size_t other = layout == SCATTERED                               ? random_below(at + 1)
                             : layout == SCATTERED_ROWS && at > 1 && one_in(4) ? 1 + random_below(at)
                             : layout == FLIPPED && at == 1                    ? 0
                                                                               : at;
        order[at] = rank - 1 - at;
        const size_t swapped = order[other];
        order[other] = order[at];
        order[at] = swapped;
    }
    for (size_t at = 0; at < rank; at++) {
        const size_t d = order[at], size = x->tensor.shape[d];
        const bool scatters = layout == SCATTERED || (layout == SCATTERED_ROWS && at > 0);
        const size_t gap = scatters ? random_below(3) : layout != DENSE && at > 0 ? 1 + random_below(7) : 0;
        const size_t step = extent + gap, reach = size > 0 ? (size - 1) * step : 0;
        const bool backwards = scatters && one_in(3);
        x->stride[d] = backwards ? -(ptrdiff_t)step : (ptrdiff_t)step;
        x->tensor.stride[d] = layout == DENSE ? 0 : x->stride[d];
        *below += backwards ? reach : 0;
        extent += reach;
    }
    return extent;
}

operand make_operand(const char *name, tw_tensor tensor, operand_layout layout)
{
    operand x = {.tensor = tensor, .count = 1};
    size_t below = 0;
    const size_t extent = choose_strides(&x, layout, &below);
    describe_trial("; %s %s", name, tw_types[tensor.type].name);
    for (size_t d = 0; d < tensor.rank; d++) {
        x.count *= tensor.shape[d];
        describe_trial(layout == DENSE ? " %zu" : " %zu:%td", tensor.shape[d], x.stride[d]);
    }
    x.memory = take(x.count != 0 ? extent * size_of(tensor.type) : 0);
    x.data = x.memory.data + (x.count != 0 ? below * size_of(tensor.type) : 0);
    x.values = (double *)(void *)guarded_take(x.count * sizeof *x.values, GUARD_AFTER).data;
    return x;
}

operand random_operand(const char *name, tw_tensor tensor, operand_layout layout)
{
    operand x = make_operand(name, tensor, layout);
    for (size_t index = 0; index < x.count; index++)
        set_element(&x, index, random_element(tensor.type));
    return x;
}

operand alias_of(const operand *out, const char *name)
{
    operand x = *out;
    describe_trial("; %s is out", name);
    x.values = (double *)(void *)guarded_take(x.count * sizeof *x.values, GUARD_AFTER).data;
    return x;
}

static double case_value(const case_tensor *tensor, size_t index)
{
    const double value = tensor->data.values[index];
    return is_narrow_float(tensor->type) ? read_element(tensor->type, &(uint16_t){(uint16_t)value})
                                         : rounded_to(tensor->type, value);
}

bool same_value(double x, double y)
{
    return is_nan(x) ? is_nan(y) : x == y && has_minus_sign(x) == has_minus_sign(y);
}

/* Counts through the finite values of a type in order. */
static int64_t position_of(uint32_t type, double value)
{
    union {
        uint16_t f16;
        uint32_t f32;
        int64_t f64;
    } bits = {.f64 = 0};
    if (!is_float(type))
        return (int64_t)value;
    write_element(type, &bits, value < 0 ? -value : value == 0 ? 0 : value);
    const int64_t position = is_narrow_float(type) ? bits.f16 : type == TW_F32 ? bits.f32 : bits.f64;
    return value < 0 ? -position : position;
}

bool is_within_tolerance(const test_case *given, double got, double wanted)
{
    if (given->tolerance == 0 || !is_finite(got) || !is_finite(wanted))
        return false;
    const uint32_t type = tensor_named(given, "out")->type;
    const int64_t x = position_of(type, got), y = position_of(type, wanted);
    return x <= y + given->tolerance && y <= x + given->tolerance;
}

bool matches_case(const operand *out, const test_case *given)
{
    const case_tensor *expected = tensor_named(given, "out");
    if (expected->type != out->tensor.type || expected->data.count != out->count)
        return trial_fails("out has another type or size than the result");
    for (size_t index = 0; index < out->count; index++) {
        const double got = out->values[index], wanted = case_value(expected, index);
        if (!same_value(got, wanted) && !is_within_tolerance(given, got, wanted))
            return trial_fails("element %zu is %.17g, not %.17g", index, got, wanted);
    }
    return true;
}

operand case_operand(const case_tensor *tensor, bool blank)
{
    if (tensor == NULL)
        return (operand){0};
    tw_tensor described = {.type = tensor->type,
                           .rank = (uint32_t)tensor->shape.count,
                           .scale = tensor->scale.count == 1 ? (float)tensor->scale.values[0] : 0,
                           .zero_point = tensor->zero_point,
                           .frac_bits = tensor->frac_bits};
    for (size_t d = 0; d < described.rank; d++)
        described.shape[d] = (size_t)tensor->shape.values[d];
    operand x = make_operand(tensor->name, described, DENSE);
    for (size_t index = 0; index < x.count && !blank; index++)
        set_element(&x, index, case_value(tensor, index));
    return x;
}

char *element_address(const operand *x, size_t index)
{
    ptrdiff_t offset = 0;
    for (size_t d = x->tensor.rank; index != 0 && d-- > 0; index /= x->tensor.shape[d])
        offset += (ptrdiff_t)(index % x->tensor.shape[d]) * x->stride[d];
    return x->data + offset * (ptrdiff_t)size_of(x->tensor.type);
}

void set_element(operand *x, size_t index, double value)
{
    char *address = element_address(x, index);
    write_element(x->tensor.type, address, value);
    x->values[index] = read_element(x->tensor.type, address);
}

size_t broadcast_index(const tw_tensor *x, const tw_tensor *whole, size_t index, size_t skipped)
{
    size_t found = 0, inside = 1;
    for (size_t back = skipped + 1; back <= x->rank && back <= whole->rank; back++) {
        const size_t size = x->shape[x->rank - back], whole_size = whole->shape[whole->rank - back];
        found += size == 1 ? 0 : index % whole_size * inside;
        inside *= size;
        index /= whole_size;
    }
    return found;
}

bool planned(tw_status status, const tw_error *error)
{
    return status == TW_OK || trial_fails("refused: %s", error->text);
}

/* A device has no slices. Its runs repeat their bytes if the operands have the same offsets, which `seed` draws. */
static bool run_in_slices(const tw_plan *plan, const tw_operands *operands, size_t slices, uint64_t seed)
{
    if (device_runner != NULL) {
        random_seed(seed);
        return device_runner(plan, operands);
    }
    const guarded workspace = take(tw_workspace_size(plan, slices));
    tw_error error;
    if (workspace.size > slices * (4 << 20))
        return trial_fails("asks for a workspace of %zu bytes for %zu slices", workspace.size, slices);
    for (size_t slice = slices; slice-- > 0;)
        if (!planned(tw_run_slice(plan, operands, workspace.data, workspace.size, slice, slices, &error), &error))
            return false;
    return guarded_margin_is_intact(&workspace) || trial_fails("wrote outside its workspace");
}

bool collect_output(operand *out, char *before)
{
    for (size_t index = 0; index < out->count; index++) {
        const char *address = element_address(out, index);
        out->values[index] = read_element(out->tensor.type, address);
        memcpy(before + (address - out->memory.data), address, size_of(out->tensor.type));
    }
    return (memcmp(before, out->memory.data, out->memory.size) == 0 && guarded_margin_is_intact(&out->memory)) ||
           trial_fails("wrote between or beside the elements of out");
}

/* Each plan of the regression is estimated, on the cores in turn. */
static bool has_an_estimate(const tw_plan *plan)
{
    static const tw_core_model *core = tw_cores;
    core = core[1].core.name != NULL ? core + 1 : tw_cores;
    tw_cycles x;
    tw_error error;
    if (!planned(tw_estimate(plan, core->core.name, &x, &error), &error))
        return false;
    const tw_plan_head *head = tw_sealed_plan(plan);
    const bool may_be_idle = head->out.span == 0 || strcmp(head->op->name, "add") == 0; /* with a beta of 0 */
    return ((x.est != 0 || may_be_idle) && x.ideal <= x.arch && x.arch <= x.est && x.est < UINT64_C(1) << 40) ||
           trial_fails("on %s, ideal, arch and est are %.0f, %.0f and %.0f", core->core.name, (double)x.ideal,
                       (double)x.arch, (double)x.est);
}

bool run_plan(const tw_plan *plan, const tw_operands *operands, operand *out)
{
    static const size_t slice_counts[] = {2, 3, 4, 7, 16};
    const size_t size = out->memory.size, slices = PICK(slice_counts);
    char *before = guarded_take(2 * size, GUARD_AFTER).data, *whole = before + size;
    const uint64_t seed = device_runner != NULL ? random_bits() : 0;

    memcpy(before, out->memory.data, size);
    if (!has_an_estimate(plan) || !run_in_slices(plan, operands, 1, seed))
        return false;
    memcpy(whole, out->memory.data, size);
    memcpy(out->memory.data, before, size);
    if (!run_in_slices(plan, operands, slices, seed))
        return false;
    if (memcmp(whole, out->memory.data, size) != 0)
        return trial_fails("gives other bytes in %zu slices than in one", slices);
    return collect_output(out, before);
}
