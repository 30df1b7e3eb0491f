/* What the generated fixed-shape kernels need of the runtime. */
#ifndef TW_FIXED_H
#define TW_FIXED_H

#include "base/half.h"
#include "core/fixed_records.h"
#include "ops/matmul/pack.h"

/* The place `offset` bytes past the first cache line that starts in a workspace. */
TW_INLINE void *tw_scratch(void *workspace, size_t offset)
{
    return (char *)workspace + tw_misalignment(workspace) + offset;
}

#endif
