/* Stands in for the compiler's header, so that the unchanged x86 kernels run on any CPU through SIMDe. What SIMDe 0.7.4
 * lacks follows, lane by lane from Intel's descriptions. */
#ifndef TESTS_IMMINTRIN_H
#define TESTS_IMMINTRIN_H

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>
#include <simde/x86/fma.h>

#include <string.h>

#define TW_TARGET_AVX2
#define TW_TARGET_AVX512
#define TW_TARGET_AVXVNNI
#define TW_TARGET_AVX512VNNI
#define TW_TARGET_AVX512BF16
#define _mm256_zeroupper() ((void)0)
#undef TW_PIN
#define TW_PIN(vector) __asm__("" : "+m"(vector))
#undef TW_ADD_IN_PLACE
#define TW_ADD_IN_PLACE(acc, addend) \
    acc = _Generic(acc, __m256i : simde_mm256_add_epi32, __m512i : simde_mm512_add_epi32)(acc, addend)

typedef simde__mmask8 __mmask8;
typedef simde__mmask16 __mmask16;
typedef simde__mmask32 __mmask32;
typedef simde__mmask64 __mmask64;

#undef _mm512_madd_epi16 /* its alias has the wrong parameters */
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#undef _mm_storel_epi64 /* SIMDe lets the compiler take its address to be aligned */
#define _mm_storel_epi64(to, x) memcpy(to, (const __m128i[]){x}, 8)
#define _MM_PERM_CCAA 0xa0
#define _MM_PERM_DDBB 0xf5
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32

/* Defines a function whose result has `expression` in lane i. `in` holds the lanes of the parameter x. */
#define BY_LANE(name, result, result_lane, parameters, x_lane, expression) \
    static inline result name parameters                                   \
    {                                                                      \
        x_lane in[sizeof x / sizeof(x_lane)];                              \
        result_lane out[sizeof(result) / sizeof(result_lane)];             \
        result whole;                                                      \
        memcpy(in, &x, sizeof x);                                          \
        for (size_t i = 0; i < sizeof out / sizeof *out; i++)              \
            out[i] = (result_lane)(expression);                            \
        return memcpy(&whole, out, sizeof whole), whole;                   \
    }

#define LANE(vector, type, i)                       \
    (((union {                                      \
         __typeof__(vector) whole;                  \
         type lanes[sizeof(vector) / sizeof(type)]; \
     }){vector})                                    \
         .lanes[i])

static inline int32_t nearest_int32(float x)
{
    const volatile double shifted = (double)x + 0x1.8p52;
    return x >= -0x1p31F && x < 0x1p31F ? (int32_t)(shifted - 0x1.8p52) : INT32_MIN;
}

static inline int64_t shifted_right(int64_t x, uint64_t count)
{
    return x >> (count < 63 ? count : 63);
}

BY_LANE(_mm512_cvtepi8_epi32, __m512i, int32_t, (__m128i x), int8_t, in[i])
BY_LANE(_mm512_cvtepu8_epi32, __m512i, int32_t, (__m128i x), uint8_t, in[i])
BY_LANE(_mm512_cvtepi16_epi32, __m512i, int32_t, (__m256i x), int16_t, in[i])
BY_LANE(_mm512_cvtepi16_epi64, __m512i, int64_t, (__m128i x), int16_t, in[i])
BY_LANE(_mm512_cvtepu8_epi16, __m512i, int16_t, (__m256i x), uint8_t, in[i])
BY_LANE(_mm512_cvtepi32_epi16, __m256i, int16_t, (__m512i x), int32_t, in[i])
BY_LANE(_mm512_cvtepi32_epi8, __m128i, int8_t, (__m512i x), int32_t, in[i])
BY_LANE(_mm512_cvtepi32_ps, __m512, float, (__m512i x), int32_t, in[i])
BY_LANE(_mm512_cvtps_epi32, __m512i, int32_t, (__m512 x), float, nearest_int32(in[i]))
BY_LANE(_mm512_cvttps_epi32, __m512i, int32_t, (__m512 x), float,
        in[i] >= -0x1p31F && in[i] < 0x1p31F ? (int32_t)in[i] : INT32_MIN)
BY_LANE(_mm512_cvtph_ps, __m512, float, (__m256i x), _Float16, in[i])
BY_LANE(_mm512_maskz_cvtps_ph, __m256i, _Float16, (__mmask16 mask, __m512 x, int nearest), float,
        mask >> i & 1 ? in[i] : 0)
BY_LANE(_mm512_mulhi_epu16, __m512i, uint16_t, (__m512i x, __m512i y), uint16_t,
        (uint32_t)in[i] * LANE(y, uint16_t, i) >> 16)
BY_LANE(_mm512_sra_epi32, __m512i, int32_t, (__m512i x, __m128i count), int32_t,
        shifted_right(in[i], LANE(count, uint64_t, 0)))
BY_LANE(_mm512_sra_epi64, __m512i, int64_t, (__m512i x, __m128i count), int64_t,
        shifted_right(in[i], LANE(count, uint64_t, 0)))
BY_LANE(_mm512_srai_epi32, __m512i, int32_t, (__m512i x, unsigned count), int32_t, shifted_right(in[i], count))
BY_LANE(_mm512_srai_epi64, __m512i, int64_t, (__m512i x, unsigned count), int64_t, shifted_right(in[i], count))
BY_LANE(_mm512_srav_epi32, __m512i, int32_t, (__m512i x, __m512i counts), int32_t,
        shifted_right(in[i], LANE(counts, uint32_t, i)))
BY_LANE(_mm512_mask_shuffle_epi32, __m512i, int32_t, (__m512i kept, __mmask16 mask, __m512i x, int order), int32_t,
        mask >> i & 1 ? in[i / 4 * 4 + (order >> i % 4 * 2 & 3)] : LANE(kept, int32_t, i))
BY_LANE(_mm512_shuffle_epi32, __m512i, int32_t, (__m512i x, int order), int32_t,
        in[i / 4 * 4 + (order >> i % 4 * 2 & 3)])

static inline void copy_lanes(void *to, const void *from, uint64_t mask, size_t size)
{
    for (size_t at = 0; mask != 0; mask >>= 1, at += size)
        if (mask & 1)
            memcpy((char *)to + at, (const char *)from + at, size);
}

#define MASKED_ACCESS(prefix, suffix, vector, size)                                     \
    static inline vector prefix##_maskz_loadu_##suffix(uint64_t mask, const void *from) \
    {                                                                                   \
        vector x = {0};                                                                 \
        return copy_lanes(&x, from, mask, size), x;                                     \
    }                                                                                   \
    static inline void prefix##_mask_storeu_##suffix(void *to, uint64_t mask, vector x) \
    {                                                                                   \
        copy_lanes(to, &x, mask, size);                                                 \
    }

MASKED_ACCESS(_mm, epi8, __m128i, 1)
MASKED_ACCESS(_mm256, epi8, __m256i, 1)
MASKED_ACCESS(_mm256, epi16, __m256i, 2)
MASKED_ACCESS(_mm512, epi8, __m512i, 1)
MASKED_ACCESS(_mm512, epi16, __m512i, 2)
MASKED_ACCESS(_mm512, epi32, __m512i, 4)
MASKED_ACCESS(_mm, ps, __m128, 4)
MASKED_ACCESS(_mm, pd, __m128d, 8)
MASKED_ACCESS(_mm256, ps, __m256, 4)
MASKED_ACCESS(_mm256, pd, __m256d, 8)
MASKED_ACCESS(_mm512, ps, __m512, 4)
MASKED_ACCESS(_mm512, pd, __m512d, 8)

#define REDUCTION(suffix, vector, type)                     \
    static inline type _mm512_reduce_add_##suffix(vector x) \
    {                                                       \
        type sum = 0;                                       \
        for (size_t i = 0; i < sizeof x / sizeof sum; i++)  \
            sum += LANE(x, type, i);                        \
        return sum;                                         \
    }

REDUCTION(ps, __m512, float)
REDUCTION(pd, __m512d, double)

#endif
