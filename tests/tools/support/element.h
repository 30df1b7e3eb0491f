/* Elements of any type as doubles, which hold them all exactly. Nothing here comes from the library. */
#ifndef TESTS_ELEMENT_H
#define TESTS_ELEMENT_H

#include <float.h>
#include <stdbool.h>
#include <string.h>
#include <tilewright.h>

size_t size_of(uint32_t type);
bool is_float(uint32_t type);
bool is_narrow_float(uint32_t type); /* f16 or bf16 */

/* The most that rounding an f32 accumulator of this size to such a type adds to its error; 0 for other types. */
double output_error(uint32_t type, double size);

/* The range of an integer type. */
int64_t lowest(uint32_t type);
int64_t highest(uint32_t type);

double read_element(uint32_t type, const void *address);

/* Floats round to nearest, ties to even. An integer must be in range. */
void write_element(uint32_t type, void *address, double value);

double rounded_to(uint32_t type, double value);

/* A float in [-1, 1], or an integer from the whole range, with its two ends favoured. */
double random_element(uint32_t type);

/* Not the macros of <math.h>, which MinGW cannot compile without warnings. */
static inline bool is_nan(double value)
{
    return value != value;
}

static inline bool is_finite(double value)
{
    return value >= -DBL_MAX && value <= DBL_MAX;
}

static inline bool has_minus_sign(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63;
}

static inline double magnitude(double value)
{
    return value < 0 ? -value : value;
}

#endif
