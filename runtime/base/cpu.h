/* The ISAs that can run, without a call. */
#ifndef TW_CPU_H
#define TW_CPU_H

#include "base.h"
#include "config.h"

#if defined(TW_STATIC_DISPATCH)

TW_INLINE uint32_t tw_usable_isas(void)
{
    return TW_BUILT_ISAS;
}

#elif defined(TW_GNU_C) &&                                                                                    \
    (defined(__x86_64__) && defined(__SSE2__) || defined(__riscv) && defined(__linux__) && __STDC_HOSTED__ || \
     (defined(__aarch64__) || defined(__arm__)) && __STDC_HOSTED__ &&                                         \
         (defined(__linux__) || defined(__FreeBSD__) || defined(__APPLE__) || defined(_WIN32)))

#define TW_DETECTS_ISAS 1

TW_PRIVATE TW_COLD uint32_t tw_detect_isas(void);

TW_INLINE uint32_t tw_usable_isas(void)
{
    /* Threads that race here compute the same value, and it is never 0. */
    static uint32_t cache;
    uint32_t isas = __atomic_load_n(&cache, __ATOMIC_RELAXED);
    if (TW_UNLIKELY(isas == 0)) {
        isas = tw_detect_isas() & TW_BUILT_ISAS;
        __atomic_store_n(&cache, isas, __ATOMIC_RELAXED);
    }
    return isas;
}

#else

/* There is no way to ask, as on an Arm without a known operating system. */
TW_INLINE uint32_t tw_usable_isas(void)
{
    return TW_GUARANTEED_ISAS;
}

#endif

#endif
