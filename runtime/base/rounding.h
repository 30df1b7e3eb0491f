/* Keeps each float operation correctly rounded, whatever the compiler's flags. Integer results depend on that, because
 * scales are floats. A flag that a compiler announces is refused here, and the others are neutralised. */
#ifndef TW_ROUNDING_H
#define TW_ROUNDING_H

#include "compiler.h"

#include <float.h>

/* gcc before 12 has no macro for -fassociative-math and -freciprocal-math, but then stops promising IEEE arithmetic.
 * It promises none for a soft-float target either, nor in ISO C with -ffp-contract=fast. */
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||     \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST) ||              \
    (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0 && __GNUC__ < 12 && !defined(__STRICT_ANSI__) && \
     (defined(__SSE2_MATH__) || defined(__ARM_FP) && __ARM_FP & 8))
#error "-ffast-math and its parts would change Tilewright's results; end this file's flags with -fno-fast-math"
#endif

#ifndef __cplusplus
_Static_assert(sizeof(0.5) == sizeof(double), "-fsingle-precision-constant would change Tilewright's results; end this "
                                              "file's flags with -fno-single-precision-constant");
#endif

/* The x87 keeps more bits than the type has, and neither gcc nor clang drops them at an assignment or a cast. The
 * other values of FLT_EVAL_METHOD, 16 and 32, are about _Float16. */
#if (defined(__i386__) || defined(__x86_64__)) && !defined(__SSE2_MATH__) || FLT_EVAL_METHOD < 0 || \
    FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#define TW_HAS_EXCESS_PRECISION 1
#endif

/* Not by a volatile compound literal, which gcc optimises away. */
TW_INLINE float tw_stored_f32(float x)
{
    const volatile float stored = x;
    return stored;
}

TW_INLINE double tw_stored_f64(double x)
{
    const volatile double stored = x;
    return stored;
}

#define TW_THROUGH_MEMORY(variable) \
    ((variable) = _Generic((variable), float : tw_stored_f32, double : tw_stored_f64)(variable))

/* Stops the compiler from fusing the product in a variable into a later sum. */
#if !defined(TW_GNU_C) || defined(TW_HAS_EXCESS_PRECISION)
#define TW_KEEP_ROUNDED(variable) TW_THROUGH_MEMORY(variable)
#elif defined(__x86_64__) && defined(__AVX__)
#define TW_KEEP_ROUNDED(variable) __asm__("" : "+x"(variable))
#elif defined(__x86_64__) && defined(__SSE2__) || defined(__arm__) && !defined(__ARM_FEATURE_FMA)
#define TW_KEEP_ROUNDED(variable) ((void)0)
#elif defined(__aarch64__) || defined(__arm__) && __ARM_FP & 8
#define TW_KEEP_ROUNDED(variable) __asm__("" : "+w"(variable))
#elif defined(__arm__) && __ARM_FP & 4 /* an FPU of single precision alone, as most Cortex-Ms have */
TW_INLINE float tw_held_f32(float x)
{
    __asm__("" : "+t"(x));
    return x;
}
#define TW_KEEP_ROUNDED(variable) \
    ((variable) = _Generic((variable), float : tw_held_f32, double : tw_stored_f64)(variable))
#else
#define TW_KEEP_ROUNDED(variable) TW_THROUGH_MEMORY(variable)
#endif

/* The result of an operation, as a float and nothing finer. */
TW_INLINE float tw_rounded(float x)
{
#ifdef TW_HAS_EXCESS_PRECISION
    return tw_stored_f32(x);
#else
    return x;
#endif
}

/* On some targets, clang has no pragma that undoes -freciprocal-math. It cannot take the reciprocal of a divisor that
 * it sees only once. */
TW_INLINE float tw_divide(float x, float y)
{
    const volatile float divisor = y;
    return tw_rounded(x / divisor);
}

#endif
