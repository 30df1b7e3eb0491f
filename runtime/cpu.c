/* Which ISAs can run. Feature bits and the operating system's consent decide; the CPU's model never does, because
 * hypervisors mask features. */
#include "cpu.h"

uint32_t tw_available_isas(void)
{
    return tw_usable_isas();
}

#ifdef TW_DETECTS_ISAS

#ifdef __x86_64__

#include <cpuid.h>

static bool has_all(uint32_t bits, uint32_t wanted)
{
    return (bits & wanted) == wanted;
}

TW_PRIVATE uint32_t tw_detect_isas(void)
{
    /* Bits of XCR0: the registers that the operating system saves. */
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };
    enum { HAS_AVXVNNI = 1 << 4 }; /* bit_AVXVNNI, which older compilers lack */
    uint32_t isas = TW_ISA_SCALAR, eax, ebx, ecx, edx, saved;

    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return isas;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    if (!has_all(saved, SAVES_YMM) || !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || !has_all(ebx, bit_AVX2))
        return isas;
    isas |= TW_ISA_AVX2;
    if (has_all(saved, SAVES_ZMM) && has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL))
        isas |= TW_ISA_AVX512 | (has_all(ecx, bit_AVX512VNNI) ? TW_ISA_AVX512VNNI : 0);
    if (eax >= 1 && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && has_all(eax, HAS_AVXVNNI))
        isas |= TW_ISA_AVXVNNI;
    return isas;
}

#elif defined(__linux__) && __STDC_HOSTED__

#include <sys/auxv.h>

TW_PRIVATE uint32_t tw_detect_isas(void)
{
#ifdef __arm__
    enum { HAS_NEON = 1 << 12 }; /* HWCAP_NEON, which the C libraries spell differently */
    return TW_ISA_SCALAR | (getauxval(AT_HWCAP) & HAS_NEON ? TW_ISA_NEON : 0U);
#else
    enum { HAS_DOT = 1 << 20, HAS_I8MM = 1 << 13 }; /* HWCAP_ASIMDDP and HWCAP2_I8MM, which older libraries lack */
    return TW_ISA_SCALAR | TW_ISA_NEON | (getauxval(AT_HWCAP) & HAS_DOT ? TW_ISA_NEONDOT : 0U) |
           (getauxval(AT_HWCAP2) & HAS_I8MM ? TW_ISA_NEONI8MM : 0U);
#endif
}

#else

/* Only an operating system may read the feature registers, so elsewhere the extensions need static dispatch. */
TW_PRIVATE uint32_t tw_detect_isas(void)
{
#ifdef __ARM_NEON
    return TW_ISA_SCALAR | TW_ISA_NEON;
#else
    return TW_ISA_SCALAR;
#endif
}

#endif

#endif
