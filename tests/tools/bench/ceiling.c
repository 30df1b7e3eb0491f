/* Twelve independent chains of one instruction fill any core's pipes. Assembly keeps the compiler from simplifying
 * them. */
#include "bench.h"

enum { ROUNDS = 1000, CHAINS = 12 };

#define EACH_CHAIN(instructions) ".irp chain, 0,1,2,3,4,5,6,7,8,9,10,11\n" instructions "\n.endr\n"

#if defined(__x86_64__)

#define DEFINE_LOOP(name, instructions)                                                                          \
    static void name(const bench_problem *problem)                                                               \
    {                                                                                                            \
        (void)problem;                                                                                           \
        size_t left = ROUNDS;                                                                                    \
        __asm__ volatile("vzeroall\n1:\n" EACH_CHAIN(instructions) "dec %0\njnz 1b\nvzeroupper"                  \
                         : "+r"(left)                                                                            \
                         :                                                                                       \
                         : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
                           "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                                \
    }

DEFINE_LOOP(fma_256, "vfmadd231ps %%ymm14, %%ymm15, %%ymm\\chain")
DEFINE_LOOP(fma_512, "vfmadd231ps %%zmm14, %%zmm15, %%zmm\\chain")
DEFINE_LOOP(madd_256, "vpmaddwd %%ymm14, %%ymm15, %%ymm13\nvpaddd %%ymm13, %%ymm\\chain, %%ymm\\chain")
DEFINE_LOOP(madd_512, "vpmaddwd %%zmm14, %%zmm15, %%zmm13\nvpaddd %%zmm13, %%zmm\\chain, %%zmm\\chain")
DEFINE_LOOP(bounded_256, "vpmaddubsw %%ymm14, %%ymm15, %%ymm13\nvpmaddwd %%ymm13, %%ymm15, %%ymm13\nvpaddd %%ymm13, "
                         "%%ymm\\chain, %%ymm\\chain")
DEFINE_LOOP(bounded_512, "vpmaddubsw %%zmm14, %%zmm15, %%zmm13\nvpmaddwd %%zmm13, %%zmm15, %%zmm13\nvpaddd %%zmm13, "
                         "%%zmm\\chain, %%zmm\\chain")
DEFINE_LOOP(vnni_512, "vpdpbusd %%zmm14, %%zmm15, %%zmm\\chain")
#if __GNUC__ >= 11 || __clang_major__ >= 12
DEFINE_LOOP(bf16_512, "vdpbf16ps %%zmm14, %%zmm15, %%zmm\\chain")
DEFINE_LOOP(vnni_256, "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\chain")
#endif

#elif defined(__aarch64__)

static void fma_128(const bench_problem *problem)
{
    (void)problem;
    size_t left = ROUNDS;
    __asm__ volatile(EACH_CHAIN("movi v\\chain\\().4s, #0") "movi v15.4s, #0\n1:\n" EACH_CHAIN(
                         "fmla v\\chain\\().4s, v15.4s, v15.4s") "subs %0, %0, #1\nb.ne 1b"
                     : "+r"(left)
                     :
                     : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v15");
}

#endif

bench_ceiling arithmetic_ceiling(const bench_problem *problem, uint32_t isa)
{
    static const struct {
        uint32_t isa;
        bool floats, needs_trained_weights;
        void (*run)(const bench_problem *);
        double products; /* in one step of a chain, of f32 or of bytes */
    } loops[] = {
#if defined(__x86_64__)
        {TW_ISA_AVX2, true, false, fma_256, 8},
        {TW_ISA_AVX512, true, false, fma_512, 16},
        {TW_ISA_AVX2, false, true, bounded_256, 32},
        {TW_ISA_AVX512, false, true, bounded_512, 64},
        {TW_ISA_AVX2, false, false, madd_256, 16},
        {TW_ISA_AVX512, false, false, madd_512, 32},
        {TW_ISA_AVX512VNNI, false, false, vnni_512, 64},
#if __GNUC__ >= 11 || __clang_major__ >= 12
        {TW_ISA_AVX512BF16, true, false, bf16_512, 32},
        {TW_ISA_AVXVNNI, false, false, vnni_256, 32},
#endif
#elif defined(__aarch64__)
        {TW_ISA_NEON, true, false, fma_128, 4},
#endif
        {0},
    };
    const tw_type type = problem->type;
    size_t i = 0;
    while (loops[i].run != NULL && (loops[i].isa != isa || (loops[i].floats ? !is_float(type) : size_of(type) != 1) ||
                                    (loops[i].needs_trained_weights && !problem->looks_trained)))
        i++;
    return (bench_ceiling){loops[i].run, (type == TW_F64 ? 1.0 : 2.0) * ROUNDS * CHAINS * loops[i].products, "peak"};
}

/* One stream is too few to keep memory busy. They lie an odd number of lines apart, so as not to share cache sets. */
static void read_weights(const bench_problem *x)
{
    enum { STREAMS = 8, LINE = 64 };
    const size_t length = ((x->cols * x->depth * x->element / STREAMS / LINE - 1) | 1) * LINE;
    for (size_t at = 0; at < length; at += LINE)
        for (size_t stream = 0; stream < STREAMS; stream++)
            (void)((const volatile char *)x->b)[stream * length + at];
}

bench_ceiling reading_ceiling(const bench_case *x)
{
    return (bench_ceiling){read_weights, x->work, "reading B"};
}
