/* The ISAs that can run, without a call. */
#ifndef TW_CPU_H
#define TW_CPU_H

#include "base.h"
#include "config.h"

#if defined(TW_STATIC_DISPATCH) || !defined(__GNUC__) || \
    !(defined(__x86_64__) || defined(__aarch64__) || defined(__arm__))

TW_INLINE uint32_t tw_usable_isas(void)
{
    return TW_BUILT_ISAS;
}

#else

#define TW_DETECTS_ISAS 1

TW_PRIVATE __attribute__((cold)) uint32_t tw_detect_isas(void);

TW_INLINE uint32_t tw_usable_isas(void)
{
    /* Threads that race here compute the same value, and it is never 0. */
    static uint32_t cache;
    uint32_t isas = __atomic_load_n(&cache, __ATOMIC_RELAXED);
    if (__builtin_expect(isas == 0, 0)) {
        isas = tw_detect_isas() & TW_BUILT_ISAS;
        __atomic_store_n(&cache, isas, __ATOMIC_RELAXED);
    }
    return isas;
}

#endif

#endif
