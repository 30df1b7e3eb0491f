/* What the parts of the emulator share. */
#ifndef TW_C7X_MACHINE_H
#define TW_C7X_MACHINE_H

#include "base/base.h"

#include <c7x.h>
#include <inttypes.h>

enum { TW_C7X_BYTES = __C7X_VEC_SIZE_BYTES__ };

#define TW_C7X_REQUIRE(condition, ...) ((condition) ? (void)0 : tw_c7x_stop(__VA_ARGS__))

/* Stops unless the bytes from `first` to before `end` stay in a buffer that holds `start`, if one is declared. */
TW_PRIVATE void tw_c7x_check_range(const char *what, uintptr_t start, uintptr_t first, uintptr_t end);

TW_PRIVATE void tw_c7x_reset_mma(void);
TW_PRIVATE void tw_c7x_reset_streams(void);

#endif
