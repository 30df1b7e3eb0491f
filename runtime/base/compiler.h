/* Linkage, attributes and the two library functions that we need, as each compiler spells them. */
#ifndef TW_COMPILER_H
#define TW_COMPILER_H

#include "version.h"

/* For Microsoft's ABI, clang has gcc's extensions but does not define __GNUC__. */
#if defined(__GNUC__) || defined(__clang__)
#define TW_GNU_C 1
#endif

/* A freestanding compiler may have no such header, and would not inline even a copy of four bytes by its plain name. */
#if __STDC_HOSTED__ || !defined(TW_GNU_C)
#include <string.h>
#else
#undef memcpy
#undef memset
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#endif

/* Linkage of a function or table that other files of the library call. The bundle, being one file, makes it static. */
#if !defined(TW_PRIVATE) && defined(__cplusplus)
#define TW_PRIVATE extern "C" /* TI's host emulation takes the kernels as C++ */
#elif !defined(TW_PRIVATE)
#define TW_PRIVATE
#endif

#if defined(TW_GNU_C) && defined(__OPTIMIZE__)
#define TW_ALWAYS_INLINE static inline __attribute__((__always_inline__, __unused__))
#else
#define TW_ALWAYS_INLINE static inline TW_MAYBE_UNUSED
#endif

/* A function of vectors. On Windows, gcc passes one through a stack slot that it has not aligned (its bug 54412), so
 * there it is inlined even without optimisation. */
#if defined(TW_GNU_C) && (defined(_WIN64) || defined(__CYGWIN__))
#define TW_VERB static inline __attribute__((__always_inline__, __unused__))
#else
#define TW_VERB TW_ALWAYS_INLINE
#endif

/* gcc inlines only into a function with every feature of the callee, and a kernel's `arch=` drops those of -mcpu. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__aarch64__) && defined(__ARM_NEON)
#define TW_INLINE TW_ALWAYS_INLINE __attribute__((target("arch=armv8-a")))
#else
#define TW_INLINE TW_ALWAYS_INLINE
#endif

#ifdef TW_GNU_C
#define TW_MAYBE_UNUSED __attribute__((__unused__))
#define TW_MAY_ALIAS __attribute__((__may_alias__))
#define TW_COLD __attribute__((__cold__))
#define TW_UNLIKELY(condition) __builtin_expect(condition, 0)
#define TW_OUTLINED __attribute__((__noinline__))
#else
#define TW_MAYBE_UNUSED
#define TW_MAY_ALIAS
#define TW_COLD
#define TW_UNLIKELY(condition) (condition)
#define TW_OUTLINED
#endif

/* To MinGW's gcc, plain `printf` means Microsoft's old formats, which lack %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define TW_PRINTF(format_index) __attribute__((__format__(__gnu_printf__, format_index, (format_index) + 1)))
#elif defined(TW_GNU_C)
#define TW_PRINTF(format_index) __attribute__((__format__(__printf__, format_index, (format_index) + 1)))
#else
#define TW_PRINTF(format_index)
#endif

/* The level is that of the nearest cache to fill, 1 or 2. */
#if defined(TW_GNU_C) && !defined(__TI_COMPILER_VERSION__)
#define TW_PREFETCH(level, address, bytes_on) \
    __builtin_prefetch((const void *)((uintptr_t)(address) + (uintptr_t)(bytes_on)), 0, 4 - (level))
#else
#define TW_PREFETCH(level, address, bytes_on) ((void)(address), (void)(bytes_on))
#endif

/* Ties an x86 vector to a register at this point, so that the compiler neither fuses nor reorders across it. */
#ifndef TW_PIN
#define TW_PIN(vector) __asm__("" : "+v"(vector))
#endif

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define TW_IS_CORTEX_M 1
#else
#define TW_IS_CORTEX_M 0
#endif

/* A model on a Cortex-M keeps within 2 KiB. */
#define TW_HAS_SMALL_STACK TW_IS_CORTEX_M

/* Hides from the compiler where a pointer came from. The second also stays where it is, even in a loop. */
#ifdef TW_GNU_C
#define TW_OPAQUE(pointer) __asm__("" : "+r"(pointer))
#define TW_OPAQUE_HERE(pointer) __asm__ volatile("" : "+r"(pointer))
#else
#define TW_OPAQUE(pointer) (void)0
#define TW_OPAQUE_HERE(pointer) (void)0
#endif

/* On a Cortex-M, keeps the next loop as it is written. Unrolling it would spill registers and fill the flash. If clang
 * 19 vectorises it for Helium and spills, it reloads only the active lanes of a vector that is still needed afterwards.
 */
#if !TW_IS_CORTEX_M
#define TW_ROLLED
#elif defined(__clang__)
#define TW_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define TW_ROLLED _Pragma("GCC unroll 1")
#else
#define TW_ROLLED
#endif

/* Adds 32-bit lanes to an x86 vector in its own register. Given the intrinsic, the compilers reorder the additions of
 * unrolled k-steps, move the accumulators from register to register, and spill one. */
#ifndef TW_ADD_IN_PLACE
#define TW_ADD_IN_PLACE(acc, addend) __asm__("vpaddd {%1, %0, %0|%0, %0, %1}" : "+v"(acc) : "v"(addend))
#endif

#endif
