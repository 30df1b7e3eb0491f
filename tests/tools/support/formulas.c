#include "formulas.h"

/* A double holds the product of two floats exactly, and rounds their sum or quotient so finely that rounding again
 * gives the nearest float. The store keeps compilers from fusing. */
static double fl(uint32_t type, double exact)
{
    const volatile double stored = exact;
    return rounded_to(type, stored);
}

static int64_t floor_quotient(int64_t x, uint64_t divisor)
{
    return x >= 0 ? (int64_t)((uint64_t)x / divisor) : -1 - (int64_t)((uint64_t)(-1 - x) / divisor);
}

/* To nearest, ties up. */
static int64_t nearest_quotient(int64_t x, uint64_t divisor)
{
    const int64_t below = floor_quotient(x, divisor);
    const uint64_t remainder = (uint64_t)x - (uint64_t)below * divisor;
    return below + (remainder >= divisor - remainder);
}

static int64_t saturated(uint32_t type, int64_t x)
{
    return x < lowest(type) ? lowest(type) : x > highest(type) ? highest(type) : x;
}

static int64_t wrapped(uint32_t type, int64_t x)
{
    const uint64_t count = UINT64_C(1) << 8 * size_of(type);
    return lowest(type) + (int64_t)((uint64_t)(x - lowest(type)) % count);
}

/* Sizes past 2^40 are all alike to a saturating result. */
static int64_t nearest_integer(double x, bool ties_to_even)
{
    const double size = magnitude(x) < 0x1p40 ? magnitude(x) : 0x1p40;
    const int64_t below = (int64_t)size;
    const double rest = size - (double)below;
    const int64_t rounded = below + (rest > 0.5 || (rest == 0.5 && (!ties_to_even || below % 2 != 0)));
    return x < 0 ? -rounded : rounded;
}

static int64_t shifted_to_nearest(int64_t x, int count)
{
    return nearest_quotient(x, UINT64_C(1) << count);
}

/* Sizes past 2^40 are all alike here too. */
static int64_t wide_shifted_to_nearest(wide_int x, int count)
{
    for (int done = 1; done < count; done++)
        x = (wide_int){x.high >> 1, (x.high & 1) << 31 | x.low >> 1};
    const int64_t high = x.high > 1024 ? 1024 : x.high < -1024 ? -1024 : x.high;
    return shifted_to_nearest(high * (INT64_C(1) << 32) + x.low, count != 0);
}

static int64_t scaled_sum(const tw_requantize_desc *desc, wide_int whole)
{
    const int n = desc->shift, right = n > 0 ? n : 0;
    if (desc->rounding == TW_ROUND_SHIFT)
        return wide_shifted_to_nearest(whole, n);
    const int64_t sum = wide_shifted_to_nearest(whole, 0);
    if (desc->rounding == TW_ROUND_FP32)
        return nearest_integer(
            fl(TW_F32, fl(TW_F32, (double)sum) * fl(TW_F32, (double)desc->a.scale / desc->out.scale)), true);
    if (desc->rounding == TW_ROUND_SINGLE)
        return shifted_to_nearest(sum * desc->multiplier, 31 + n);
    const int64_t t = shifted_to_nearest(saturated(TW_S32, sum * (INT64_C(1) << (right - n))) * desc->multiplier, 31);
    return desc->rounding == TW_ROUND_DOUBLE_UP || t >= 0 ? shifted_to_nearest(t, right)
                                                          : -shifted_to_nearest(-t, right);
}

double stage_formula(const tw_requantize_desc *desc, wide_int sum)
{
    const int64_t value = scaled_sum(desc, sum) + desc->out.zero_point;
    const int64_t min = desc->flags & TW_MIN ? (int64_t)desc->min : lowest(desc->out.type);
    const int64_t max = desc->flags & TW_MAX ? (int64_t)desc->max : highest(desc->out.type);
    return (double)(value < min ? min : value > max ? max : value);
}

tw_requantize_desc stage_for(double scale, const tw_tensor *out)
{
    tw_requantize_desc stage = {.out = *out, .rounding = TW_ROUND_DOUBLE, .shift = scale < 0x1p-32 ? 31 : 0};
    const volatile double exact = scale; /* and not the x87's longer one */
    double fraction = exact;
    for (; fraction >= 0x1p-32 && (fraction >= 1 || fraction < 0.5); fraction *= fraction >= 1 ? 0.5 : 2)
        stage.shift += fraction >= 1 ? -1 : 1;
    const int64_t multiplier = fraction < 0.5 ? 0 : nearest_integer(fraction * 0x1p31, false);
    stage.multiplier = (int32_t)(multiplier > INT32_MAX ? multiplier / 2 : multiplier);
    stage.shift -= multiplier > INT32_MAX;
    return stage;
}

static double scaled_by(double scale, const tw_tensor *out, double value)
{
    const tw_requantize_desc stage = stage_for(scale, out);
    return stage_formula(&stage, wide_sum((wide_int){0}, (int64_t)value));
}

double clamped_by(uint32_t flags, double min, double max, double value)
{
    return flags & TW_MIN && value < min ? min : flags & TW_MAX && value > max ? max : value;
}

double add_formula(const tw_add_desc *desc, double dst, double c)
{
    const uint32_t type = desc->out.type;
    if (desc->beta == 0)
        return dst;
    if (is_float(type))
        return fl(type, dst + fl(type, c * fl(type, desc->beta)));
    const uint64_t one = UINT64_C(1) << desc->out.frac_bits;
    const int64_t beta = saturated(type, nearest_integer(desc->beta * (double)one, false));
    return (double)saturated(type, (int64_t)dst + saturated(type, nearest_quotient((int64_t)c * beta, one)));
}

double mul_formula(const tw_mul_desc *desc, double a, double b)
{
    const uint32_t type = desc->out.type;
    if (is_float(type))
        return fl(type, fl(type, a * b) * fl(type, desc->flags & TW_SCALE ? desc->scale : 1));
    const int64_t p = (int64_t)a * (int64_t)b;
    const uint64_t divisor = UINT64_C(1) << desc->shift;
    const int64_t y = desc->rounding == TW_ROUND_DIV255            ? nearest_quotient(p, 255)
                      : desc->rounding == TW_ROUND_SHIFT           ? nearest_quotient(p, divisor)
                      : desc->rounding == TW_ROUND_FLOOR || p >= 0 ? floor_quotient(p, divisor)
                                                                   : -floor_quotient(-p, divisor);
    return (double)(desc->flags & TW_WRAP ? wrapped(type, y) : saturated(type, y));
}

static double unclamped_qmul(const tw_qmul_desc *desc, double a, double b)
{
    const double sa = desc->a.scale, sb = desc->b.scale, so = desc->out.scale;
    const double s = fl(TW_F32, desc->flags & TW_SCALE ? desc->scale : 1);
    a -= desc->a.zero_point;
    b -= desc->b.zero_point;
    if (desc->rounding == TW_ROUND_DOUBLE)
        return scaled_by(sa * fl(TW_F32, sb * s) / so, &desc->out, a * b);
    if (desc->rounding == TW_ROUND_STEPWISE) {
        const double x = fl(TW_F32, fl(TW_F32, a * sa) * fl(TW_F32, b * sb));
        const double y = fl(TW_F32, fl(TW_F32, fl(TW_F32, x * s) / so) + desc->out.zero_point);
        return (double)saturated(desc->out.type, nearest_integer(y, true));
    }
    const double m = fl(TW_F32, fl(TW_F32, fl(TW_F32, sa * sb) / so) * s);
    return (double)saturated(desc->out.type,
                             nearest_integer(fl(TW_F32, fl(TW_F32, a * b) * m), true) + desc->out.zero_point);
}

double qmul_formula(const tw_qmul_desc *desc, double a, double b)
{
    return clamped_by(desc->flags, desc->min, desc->max, unclamped_qmul(desc, a, b));
}

double qadd_formula(const tw_qadd_desc *desc, double a, double b)
{
    const double sign = desc->flags & TW_SUBTRACT ? -1 : 1;
    if (is_float(desc->out.type))
        return clamped_by(desc->flags, desc->min, desc->max, fl(TW_F32, a + sign * b));
    const double t = 2.0 * (desc->a.scale > desc->b.scale ? desc->a.scale : desc->b.scale);
    const tw_tensor wide = {.type = TW_S32};
    const double sum = scaled_by(desc->a.scale / t, &wide, (a - desc->a.zero_point) * 0x1p20) +
                       sign * scaled_by(desc->b.scale / t, &wide, (b - desc->b.zero_point) * 0x1p20);
    return clamped_by(desc->flags, desc->min, desc->max, scaled_by(t / (0x1p20 * desc->out.scale), &desc->out, sum));
}

double convert_formula(const tw_convert_desc *desc, double a)
{
    const tw_tensor *from = &desc->a, *to = &desc->out;
    if (is_float(to->type))
        return fl(to->type, is_float(from->type) ? a : fl(TW_F32, from->scale * (a - from->zero_point)));
    if (!is_float(from->type))
        return scaled_by((double)from->scale / to->scale, to, a - from->zero_point);
    const int64_t rounded = is_nan(a) ? 0 : nearest_integer(fl(TW_F32, a / to->scale), desc->rounding == TW_ROUND_EVEN);
    return (double)saturated(to->type, rounded + to->zero_point);
}

double lookup_formula(const tw_lookup_desc *desc, double a)
{
    return read_element(desc->out.type, &desc->table[(uint8_t)(int)a]);
}

double largest_of_row(const double *row, size_t length)
{
    double largest = 0x1p-119;
    for (size_t at = 0; at < length && !is_nan(largest); at++)
        largest = is_nan(row[at]) || magnitude(row[at]) > largest ? magnitude(row[at]) : largest;
    return largest;
}

double by_row_formula(double largest, double a)
{
    return is_finite(largest) ? (double)nearest_integer(fl(TW_F32, a * fl(TW_F32, 127 / largest)), true) : 0;
}

double dequantised_formula(int32_t sum, double row_scale, double column_scale, double bias, double c)
{
    return fl(TW_F32, fl(TW_F32, fl(TW_F32, fl(TW_F32, fl(TW_F32, sum) * row_scale) * column_scale) + bias) + c);
}
