/* Tilewright's emulator of the C7x intrinsics that its kernels use, for gcc and clang in C11. It is not TI's header.
 *
 * It counts what is issued to each port, and is strict: what is known or feared to go wrong on a chip prints one line
 * and aborts. Each thread has a machine of its own. */
#ifndef TW_C7X_H
#define TW_C7X_H

#ifdef __cplusplus
#error "the C7x emulator is for C; C++ needs only <tilewright.h> or <mmalib.h>"
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* configure: core */

#define __C7000__ 1
#define __C7X_MMA__ 1
#define __C7X_HOSTEM__ 1
#define __little_endian__ 1
#define __C7X_VEC_SIZE_BITS__ (8 * __C7X_VEC_SIZE_BYTES__)

/* A C7x has no fused multiply-add. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif
#pragma GCC diagnostic ignored "-Wpsabi"

#pragma GCC visibility push(default)

/* The ports that instructions queue for. There are two of each from TW_C7X_STREAM on. */
typedef enum tw_c7x_port {
    TW_C7X_MMA,
    TW_C7X_LOAD,
    TW_C7X_STORE,
    TW_C7X_SHUFFLE,
    TW_C7X_STREAM,
    TW_C7X_ALU,
    TW_C7X_MULTIPLY,
    TW_C7X_PORTS
} tw_c7x_port;

/* What this thread has issued. Reset it by assignment. */
typedef struct tw_c7x_counts {
    uint64_t mma_opens;
    uint64_t mma_steps;      /* groups of MMA instructions, each ended by __HWAADV */
    uint64_t mma_operations; /* those steps that multiplied */
    uint64_t stream_reads;
    uint64_t loads, stores; /* of vectors; a __duplicate counts as a load */
    uint64_t shuffles, alus, multiplies;

    /* The time that all of those take if only the ports limit them, and when each port is next free. */
    double cycles, free_at[TW_C7X_PORTS];
} tw_c7x_counts;

extern _Thread_local tw_c7x_counts tw_c7x_issued;

/* Counts one instruction. */
void tw_c7x_issue(tw_c7x_port port);

/* A stream or a predicated access that starts in a declared buffer must stay in it. tw_run declares its own operands.
 * The result is for tw_c7x_forget, which drops that buffer and all later ones. */
size_t tw_c7x_declare(const void *buffer, size_t bytes);
void tw_c7x_forget(size_t first);

/* Prints the message, resets the machine and aborts. */
_Noreturn void tw_c7x_stop(const char *format, ...) __attribute__((format(printf, 1, 2)));

#include "tw_c7x_vectors.h"

#include "tw_c7x_fixed_point.h"
#include "tw_c7x_mma.h"
#include "tw_c7x_streams.h"

#pragma GCC visibility pop

#endif
