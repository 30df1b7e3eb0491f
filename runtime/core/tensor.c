#include "tensor.h"

#include <float.h>

/* The index by which the caller knows a padded dimension. */
static int user_index(const tw_layout *layout, size_t dimension)
{
    return (int)dimension - (TW_MAX_RANK - layout->rank);
}

static void put_shape(const tw_report *report, const tw_layout *layout)
{
    tw_extend_message(report, "%s [", layout->name);
    for (size_t d = TW_MAX_RANK - (size_t)layout->rank; d < TW_MAX_RANK; d++)
        tw_extend_message(report, d == TW_COL ? "%zu" : "%zu, ", layout->shape[d]);
    tw_extend_message(report, "]");
}

static tw_status fail_too_large(const tw_report *report, const tw_layout *layout, size_t dimension)
{
    const int index = user_index(layout, dimension);
    return TW_FAIL(report, TW_INVALID,
                   "%s.shape[%d] (%zu) at a stride of %td makes %s larger than the limit (%td bytes)", layout->name,
                   index, layout->shape[dimension], layout->stride[dimension], layout->name, (ptrdiff_t)PTRDIFF_MAX);
}

/* Takes the dimensions by growing stride. Each must reach past all those before it, or two elements would meet. */
static tw_status measure(const tw_report *report, tw_layout *layout)
{
    size_t order[TW_MAX_RANK], count = 0;
    for (size_t d = TW_MAX_RANK; d-- > 0;) {
        if (layout->shape[d] == 1)
            continue;
        size_t at = count++;
        for (; at > 0 && tw_magnitude(layout->stride[order[at - 1]]) > tw_magnitude(layout->stride[d]); at--)
            order[at] = order[at - 1];
        order[at] = d;
    }

    size_t extent = 1;
    for (size_t at = 0; at < count; at++) {
        const size_t d = order[at], stride = tw_magnitude(layout->stride[d]);
        if (stride == 0)
            return TW_FAIL(
                report, TW_INVALID,
                "%s.stride[%d] is 0 for a size of %zu; give all strides or none, and broadcast with a size of 1",
                layout->name, user_index(layout, d), layout->shape[d]);
        if (stride < extent)
            return TW_FAIL(report, TW_INVALID, "%s.stride[%d] (%td) is smaller than %s (%zu)", layout->name,
                           user_index(layout, d), layout->stride[d], at == 1 ? "a row" : "the block inside it", extent);
        const size_t reach = tw_size_product(layout->shape[d] - 1, stride);
        extent = tw_size_sum(extent, reach);
        if (tw_size_product(extent, layout->element) > PTRDIFF_MAX)
            return fail_too_large(report, layout, d);
        layout->below += layout->stride[d] < 0 ? reach * layout->element : 0;
    }
    layout->span = extent * layout->element;
    return TW_OK;
}

static tw_status check_fields(const tw_report *report, const char *name, const tw_tensor *tensor)
{
    if (tensor->type < TW_U8 || tensor->type >= TW_TYPE_COUNT)
        return TW_FAIL(report, TW_INVALID, "%s.type (%u) is not a tw_type", name, (unsigned)tensor->type);
    if (tensor->rank > TW_MAX_RANK)
        return TW_FAIL(report, TW_INVALID, "%s.rank (%u) is above the limit (%d)", name, (unsigned)tensor->rank,
                       TW_MAX_RANK);
    for (size_t d = tensor->rank; d < TW_MAX_RANK; d++)
        if (tensor->shape[d] != 0)
            return TW_FAIL(report, TW_INVALID, "%s.shape[%zu] (%zu) is set beyond %s.rank (%u)", name, d,
                           tensor->shape[d], name, (unsigned)tensor->rank);
    for (size_t i = 0; i < sizeof tensor->reserved / sizeof *tensor->reserved; i++)
        if (tensor->reserved[i] != 0)
            return TW_FAIL(report, TW_INVALID, "%s.reserved[%zu] (%u) must be 0", name, i,
                           (unsigned)tensor->reserved[i]);
    return TW_OK;
}

TW_PRIVATE tw_status tw_read_tensor(const tw_report *report, const char *name, const tw_tensor *tensor,
                                    tw_layout *layout)
{
    TW_TRY(check_fields(report, name, tensor));
    const size_t padding = TW_MAX_RANK - tensor->rank;
    bool dense = true, empty = false;
    for (size_t d = 0; d < tensor->rank; d++) {
        dense = dense && tensor->stride[d] == 0;
        empty = empty || tensor->shape[d] == 0;
    }

    layout->name = name;
    layout->type = (uint8_t)tensor->type;
    layout->element = tw_types[tensor->type].size;
    layout->rank = (uint8_t)tensor->rank;
    layout->below = layout->span = 0;
    size_t inside = 1;
    for (size_t d = TW_MAX_RANK; d-- > 0;) {
        layout->shape[d] = d < padding ? 1 : tensor->shape[d - padding];
        layout->stride[d] = 0;
        if (layout->shape[d] == 1 || empty)
            continue;
        layout->stride[d] = dense ? (ptrdiff_t)inside : tensor->stride[d - padding];
        inside = tw_min(tw_size_product(inside, layout->shape[d]), PTRDIFF_MAX);
    }
    return empty ? TW_OK : measure(report, layout);
}

TW_PRIVATE tw_status tw_read_matrix(const tw_report *report, const char *name, const tw_tensor *tensor,
                                    tw_layout *layout)
{
    TW_TRY(tw_read_tensor(report, name, tensor, layout));
    if (tensor->rank < 2)
        return TW_FAIL(report, TW_INVALID, "%s.rank (%u) is below that of a matrix (2)", name, (unsigned)tensor->rank);
    return TW_OK;
}

TW_PRIVATE tw_status tw_read_optional_tensor(const tw_report *report, const char *name, const tw_tensor *tensor,
                                             tw_layout *layout)
{
    if (tensor->type != TW_NONE || tensor->rank != 0 || tensor->shape[0] != 0)
        return tw_read_tensor(report, name, tensor, layout);
    *layout = (tw_layout){.name = name, .element = 1, .shape = {1, 1, 1, 1, 1, 1}};
    return TW_OK;
}

TW_PRIVATE tw_status tw_check_unquantised(const tw_report *report, const char *name, const tw_tensor *tensor)
{
    if (tensor->scale == 0 && tensor->zero_point == 0 && tensor->frac_bits == 0)
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "%s.scale (%g), zero_point (%d) and frac_bits (%u) do not apply and must be 0",
                   name, (double)tensor->scale, (int)tensor->zero_point, (unsigned)tensor->frac_bits);
}

TW_PRIVATE tw_status tw_check_quantised(const tw_report *report, const char *name, const tw_tensor *tensor)
{
    const tw_type_info *type = &tw_types[tensor->type];
    if (!(tensor->scale > 0 && tensor->scale <= FLT_MAX))
        return TW_FAIL(report, TW_INVALID, "%s.scale (%g) is not positive and finite", name, (double)tensor->scale);
    if (tensor->zero_point < type->min || tensor->zero_point > type->max)
        return TW_FAIL(report, TW_INVALID, "%s.zero_point (%d) is outside %s (%d to %d)", name, (int)tensor->zero_point,
                       type->name, (int)type->min, (int)type->max);
    if (tensor->frac_bits != 0)
        return TW_FAIL(report, TW_INVALID, "%s.frac_bits (%u) does not apply and must be 0", name,
                       (unsigned)tensor->frac_bits);
    return TW_OK;
}

TW_PRIVATE tw_status tw_check_same_type(const tw_report *report, const tw_layout *x, const tw_layout *model)
{
    if (x->type == model->type || x->type == TW_NONE)
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "%s.type (%s) differs from %s.type (%s)", x->name, tw_types[x->type].name,
                   model->name, tw_types[model->type].name);
}

static tw_status fail_shapes(const tw_report *report, const tw_layout *x, const char *relation, const tw_layout *y,
                             size_t dimension)
{
    tw_begin_message(report, TW_INVALID, "the shape of ");
    put_shape(report, x);
    tw_extend_message(report, " does not %s ", relation);
    put_shape(report, y);
    tw_extend_message(report, ": %zu against %zu", x->shape[dimension], y->shape[dimension]);
    return TW_INVALID;
}

TW_PRIVATE tw_status tw_check_broadcasts(const tw_report *report, const tw_layout *x, const tw_layout *out,
                                         size_t dimensions)
{
    for (size_t d = 0; d < dimensions; d++)
        if (x->shape[d] != 1 && x->shape[d] != out->shape[d])
            return fail_shapes(report, x, "broadcast to", out, d);
    return TW_OK;
}

TW_PRIVATE tw_status tw_check_broadcast_result(const tw_report *report, const tw_layout *x, const tw_layout *y,
                                               const tw_layout *out, size_t dimensions)
{
    for (size_t d = 0; d < dimensions; d++) {
        const tw_layout *larger = x->shape[d] == 1 ? y : x;
        if (y->shape[d] != 1 && y->shape[d] != larger->shape[d])
            return fail_shapes(report, x, "broadcast with", y, d);
        if (larger->shape[d] != 1 && out->shape[d] != larger->shape[d])
            return fail_shapes(report, larger, "broadcast to", out, d);
        if (out->shape[d] != larger->shape[d])
            return TW_FAIL(report, TW_INVALID, "%s.shape[%d] (%zu) differs from that of %s and %s (1)", out->name,
                           user_index(out, d), out->shape[d], x->name, y->name);
    }
    return TW_OK;
}

TW_PRIVATE tw_status tw_check_same_shape(const tw_report *report, const tw_layout *x, const tw_layout *y,
                                         size_t dimensions)
{
    for (size_t d = 0; d < dimensions; d++)
        if (x->shape[d] != y->shape[d])
            return fail_shapes(report, x, "agree with", y, d);
    return TW_OK;
}

TW_PRIVATE tw_status tw_check_same_size(const tw_report *report, const tw_layout *x, size_t x_dimension,
                                        const tw_layout *y, size_t y_dimension, const char *meaning)
{
    if (x->shape[x_dimension] == y->shape[y_dimension])
        return TW_OK;
    return TW_FAIL(report, TW_INVALID, "%s.shape[%d] (%zu) differs from %s, %s.shape[%d] (%zu)", x->name,
                   user_index(x, x_dimension), x->shape[x_dimension], meaning, y->name, user_index(y, y_dimension),
                   y->shape[y_dimension]);
}

TW_PRIVATE tw_status tw_read_unary(const tw_report *report, const tw_tensor *a_tensor, const tw_tensor *out_tensor,
                                   tw_layout *a, tw_layout *out)
{
    TW_TRY(tw_read_tensor(report, "a", a_tensor, a));
    TW_TRY(tw_read_tensor(report, "out", out_tensor, out));
    return tw_check_same_shape(report, a, out, TW_MAX_RANK);
}

TW_PRIVATE tw_status tw_read_row_scales(const tw_report *report, const tw_tensor *tensor, const tw_layout *rows,
                                        tw_layout *scales)
{
    TW_TRY(tw_read_optional_tensor(report, "row_scales", tensor, scales));
    if (scales->type == TW_NONE)
        return TW_OK;
    if (scales->type != TW_F32 || scales->shape[0] != 1 ||
        !tw_same_bytes(scales->shape + 1, rows->shape, TW_COL * sizeof *rows->shape)) {
        tw_layout wanted = {.name = "they must be f32", .rank = (uint8_t)(tw_max(rows->rank, 2) - 1)};
        memcpy(wanted.shape + 1, rows->shape, TW_COL * sizeof *rows->shape);
        tw_begin_message(report, TW_INVALID, "%s ", tw_types[scales->type].name);
        put_shape(report, scales);
        tw_extend_message(report, " are not one for each row of a: ");
        put_shape(report, &wanted);
        return TW_INVALID;
    }
    const tw_layout given = *scales; /* a move in place would need memmove */
    memcpy(scales->shape, given.shape + 1, TW_COL * sizeof *given.shape);
    memcpy(scales->stride, given.stride + 1, TW_COL * sizeof *given.stride);
    scales->shape[TW_COL] = 1;
    scales->stride[TW_COL] = 0;
    return tw_check_unquantised(report, "row_scales", tensor);
}
