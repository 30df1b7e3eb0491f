/* Which ISAs can run. Feature bits and the operating system's consent decide; the CPU's model never does, because
 * hypervisors mask features. */
#include "cpu.h"

uint32_t tw_available_isas(void)
{
    return tw_usable_isas();
}

#ifdef TW_DETECTS_ISAS

#if defined(__x86_64__)

typedef struct tw_cpuid_leaf {
    uint32_t eax, ebx, ecx, edx;
} tw_cpuid_leaf;

/* Not from <cpuid.h>, whose __cpuid clashes with that of Windows's <intrin.h>. */
static tw_cpuid_leaf read_cpuid(uint32_t leaf, uint32_t subleaf)
{
    tw_cpuid_leaf x;
    __asm__("cpuid" : "=a"(x.eax), "=b"(x.ebx), "=c"(x.ecx), "=d"(x.edx) : "a"(leaf), "c"(subleaf));
    return x;
}

static bool has_all(uint32_t bits, uint32_t wanted)
{
    return (bits & wanted) == wanted;
}

TW_PRIVATE uint32_t tw_detect_isas(void)
{
    const uint32_t fma_osxsave_avx_f16c = 1U << 12 | 1U << 27 | 1U << 28 | 1U << 29;              /* leaf 1, ECX */
    const uint32_t avx2 = 1U << 5, avx512_f_dq_bw_vl = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31; /* leaf 7, EBX */
    const uint32_t avx512_vnni = 1U << 11;                                                        /* leaf 7, ECX */
    const uint32_t avx_vnni = 1U << 4, avx512_bf16 = 1U << 5;                                     /* leaf 7.1, EAX */
    const uint32_t saves_ymm = 0x06, saves_zmm = 0xe6; /* XCR0: the registers that the operating system saves */
    uint32_t isas = TW_ISA_SCALAR, saved, saved_high;

    if (read_cpuid(0, 0).eax < 7 || !has_all(read_cpuid(1, 0).ecx, fma_osxsave_avx_f16c))
        return isas;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(saved_high) : "c"(0));
    const tw_cpuid_leaf extended = read_cpuid(7, 0);
    if (!has_all(saved, saves_ymm) || !has_all(extended.ebx, avx2))
        return isas;
    const uint32_t later = extended.eax >= 1 ? read_cpuid(7, 1).eax : 0;
    isas |= TW_ISA_AVX2 | (has_all(later, avx_vnni) ? TW_ISA_AVXVNNI : 0U);
    if (has_all(saved, saves_zmm) && has_all(extended.ebx, avx512_f_dq_bw_vl))
        isas |= TW_ISA_AVX512 | (has_all(extended.ecx, avx512_vnni) ? TW_ISA_AVX512VNNI : 0U) |
                (has_all(later, avx512_bf16) ? TW_ISA_AVX512BF16 : 0U);
    return isas;
}

#elif defined(__linux__) || defined(__FreeBSD__)

#include <sys/auxv.h>

static unsigned long read_hwcap(int entry)
{
#ifdef __linux__
    return getauxval((unsigned long)entry);
#else
    unsigned long bits = 0;
    return elf_aux_info(entry, &bits, sizeof bits) == 0 ? bits : 0;
#endif
}

/* Both systems give the bits the same numbers, but older C libraries lack their names. */
TW_PRIVATE uint32_t tw_detect_isas(void)
{
#ifdef __arm__
    const unsigned long neon = 1UL << 12;
    return TW_ISA_SCALAR | (read_hwcap(AT_HWCAP) & neon ? TW_ISA_NEON : 0U);
#elif defined(__riscv)
    /* There is a bit for each letter. Linux sets this one only for version 1.0, and if the process may use it. */
    const unsigned long v = 1UL << ('v' - 'a');
    return TW_ISA_SCALAR | (read_hwcap(AT_HWCAP) & v ? TW_ISA_RVV : 0U);
#else
    const unsigned long asimddp = 1UL << 20, i8mm = 1UL << 13, bf16 = 1UL << 14, later = read_hwcap(AT_HWCAP2);
    return TW_ISA_SCALAR | TW_ISA_NEON | (read_hwcap(AT_HWCAP) & asimddp ? TW_ISA_NEONDOT : 0U) |
           (later & i8mm ? TW_ISA_NEONI8MM : 0U) | (later & bf16 ? TW_ISA_NEONBF16 : 0U);
#endif
}

#elif defined(__APPLE__)

/* Not from <sys/sysctl.h>, which does not compile under a strict _POSIX_C_SOURCE. */
int sysctlbyname(const char *name, void *old_value, size_t *old_size, void *new_value, size_t new_size);

static bool has_feature(const char *name)
{
    int32_t value = 0;
    size_t size = sizeof value;
    return sysctlbyname(name, &value, &size, NULL, 0) == 0 && value != 0;
}

/* The names came with macOS 12. Before that, there is only what the compiler knows. */
TW_PRIVATE uint32_t tw_detect_isas(void)
{
    return TW_GUARANTEED_ISAS | (has_feature("hw.optional.arm.FEAT_DotProd") ? TW_ISA_NEONDOT : 0U) |
           (has_feature("hw.optional.arm.FEAT_I8MM") ? TW_ISA_NEONI8MM : 0U) |
           (has_feature("hw.optional.arm.FEAT_BF16") ? TW_ISA_NEONBF16 : 0U);
}

#else

/* Not from <windows.h>, whose macros would spill into the user's own code in a unity build. */
__declspec(dllimport) int __stdcall IsProcessorFeaturePresent(unsigned long feature);

/* Windows denies a feature that is newer than itself, so the compiler may know more. */
TW_PRIVATE uint32_t tw_detect_isas(void)
{
    const unsigned long dp = 43, i8mm = 66, bf16 = 68; /* PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE, V82_I8MM, V86_BF16 */
    return TW_GUARANTEED_ISAS | (IsProcessorFeaturePresent(dp) ? TW_ISA_NEONDOT : 0U) |
           (IsProcessorFeaturePresent(i8mm) ? TW_ISA_NEONI8MM : 0U) |
           (IsProcessorFeaturePresent(bf16) ? TW_ISA_NEONBF16 : 0U);
}

#endif

#endif
