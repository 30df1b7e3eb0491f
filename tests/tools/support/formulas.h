/* What each elementwise op makes of one pair of elements: slow, obvious, and written from the manual alone. */
#ifndef TESTS_FORMULAS_H
#define TESTS_FORMULAS_H

#include "element.h"

/* high * 2^32 + low, exactly, with low from 0 to below 2^32. Not every compiler has 128 bits. */
typedef struct wide_int {
    int64_t high, low;
} wide_int;

static inline wide_int wide_sum(wide_int x, int64_t y)
{
    const int64_t low = x.low + (y & UINT32_MAX);
    return (wide_int){x.high + (y >> 32) + (low >> 32), low & UINT32_MAX};
}

/* For a descriptor with one multiplier and shift, or else with its scales. */
double stage_formula(const tw_requantize_desc *desc, wide_int sum);

/* The rounding `double` by the multiplier and the shift that are nearest to a real scale. */
tw_requantize_desc stage_for(double scale, const tw_tensor *out);

/* By those limits that have their flags. */
double clamped_by(uint32_t flags, double min, double max, double value);

double add_formula(const tw_add_desc *desc, double dst, double c);
double mul_formula(const tw_mul_desc *desc, double a, double b);
double qmul_formula(const tw_qmul_desc *desc, double a, double b);
double qadd_formula(const tw_qadd_desc *desc, double a, double b);
double convert_formula(const tw_convert_desc *desc, double a);
double lookup_formula(const tw_lookup_desc *desc, double a);

/* convert with row_scales: the magnitude that a row's scale comes from, and an element less its zero point. */
double largest_of_row(const double *row, size_t length);
double by_row_formula(double largest, double a);

/* A matmul of bytes into floats, from its sum and up to its clamp. An addend that is absent is -0. */
double dequantised_formula(int32_t sum, double row_scale, double column_scale, double bias, double c);

#endif
