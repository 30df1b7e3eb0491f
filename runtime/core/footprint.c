#include "footprint.h"

static bool same_layout(const tw_layout *x, const tw_layout *y)
{
    return x->element == y->element && tw_same_bytes(x->shape, y->shape, sizeof x->shape) &&
           tw_same_bytes(x->stride, y->stride, sizeof x->stride);
}

TW_PRIVATE tw_footprint tw_footprint_of(const tw_layout *layout, uint8_t field, const tw_layout *out, bool in_place)
{
    tw_footprint footprint = {
        .name = layout->name,
        .field = field,
        .alignment = layout->element,
        .absent = layout->type == TW_NONE,
        .may_be_out = in_place && same_layout(layout, out),
        .below = layout->below,
        .span = layout->span,
    };
    /* The strides of a sound tensor nest, so the next is the least that reaches past all those before it. */
    for (size_t inside = layout->element; inside < layout->span;) {
        tw_repetition next = {0, SIZE_MAX};
        for (size_t d = 0; d < TW_MAX_RANK; d++) {
            const size_t stride = tw_magnitude(layout->stride[d]) * layout->element;
            if (stride >= inside && stride < next.stride)
                next = (tw_repetition){layout->shape[d], stride};
        }
        if (footprint.depth != 0 || next.stride != inside)
            footprint.repetitions[footprint.depth++] = next;
        inside += (next.count - 1) * next.stride;
    }
    return footprint;
}

TW_PRIVATE tw_status tw_fail_pointer(const tw_report *report, const tw_footprint *operand, const void *data)
{
    if (operand->absent)
        return TW_FAIL(report, TW_INVALID, "%s is given, but this plan takes none", operand->name);
    if (data == NULL)
        return TW_FAIL(report, TW_INVALID, "%s is NULL, but the plan needs %zu bytes of it", operand->name,
                       operand->span);
    return TW_FAIL(report, TW_INVALID, "the address of %s is %u past a multiple of its element size (%u)",
                   operand->name, (unsigned)((uintptr_t)data % operand->alignment), (unsigned)operand->alignment);
}

/* The innermost `depth` repetitions of a footprint, at some address. */
typedef struct tw_pattern {
    const tw_repetition *repetitions;
    size_t depth, span;
    uintptr_t first;
} tw_pattern;

static tw_pattern pattern_of(const tw_footprint *operand, const void *data)
{
    return (tw_pattern){operand->repetitions, operand->depth, operand->span, (uintptr_t)data - operand->below};
}

static size_t outer_stride(const tw_pattern *x)
{
    return x->depth != 0 ? x->repetitions[x->depth - 1].stride : 0;
}

/* One copy of the outermost repetition. */
static tw_pattern copy_of(const tw_pattern *x, size_t copy)
{
    const tw_repetition outer = x->repetitions[x->depth - 1];
    return (tw_pattern){x->repetitions, x->depth - 1, x->span - (outer.count - 1) * outer.stride,
                        x->first + copy * outer.stride};
}

static size_t common_divisor(size_t x, size_t y)
{
    for (size_t rest; y != 0; x = y, y = rest)
        rest = x % y;
    return x;
}

/* Takes apart the pattern with the longer stride, and tries those of its copies that reach into the other's span. */
static bool patterns_meet(tw_pattern x, tw_pattern y) /* NOLINT(misc-no-recursion): at most 12 deep */
{
    if (!tw_spans_meet(x.first, x.span, y.first, y.span))
        return false;
    if (outer_stride(&x) < outer_stride(&y))
        return patterns_meet(y, x);
    if (outer_stride(&x) == 0)
        return true;
    const tw_repetition outer = x.repetitions[x.depth - 1];
    if (outer.stride == outer_stride(&y)) {
        /* With equal strides, only the first copy of y matters: the others lie the same way among x's. */
        if (y.first < x.first)
            return patterns_meet(y, x);
        y = copy_of(&y, 0);
    }
    /* The first copy may start before y does. After it, the ways in which a copy can lie among y's come round again. */
    const size_t first = y.first > x.first ? (y.first - x.first) / outer.stride : 0, stride = outer_stride(&y);
    const size_t period = stride != 0 ? stride / common_divisor(outer.stride, stride) : outer.count;
    for (size_t copy = first; copy < outer.count && copy - first <= period; copy++) {
        const tw_pattern part = copy_of(&x, copy);
        if (part.first >= y.first + y.span)
            break;
        if (patterns_meet(part, y))
            return true;
    }
    return false;
}

TW_PRIVATE tw_status tw_check_meeting(const tw_report *report, const tw_footprint *written, const void *written_data,
                                      const tw_footprint *other, const void *other_data)
{
    const tw_pattern x = pattern_of(written, written_data), y = pattern_of(other, other_data);
    if (!patterns_meet(x, y))
        return TW_OK;
    return TW_FAIL(report, TW_OVERLAP, "%s (%zu bytes) overlaps %s (%zu bytes): their first bytes are %zu apart",
                   written->name, x.span, other->name, y.span, tw_magnitude((ptrdiff_t)(x.first - y.first)));
}
