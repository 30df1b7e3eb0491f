/* The release. The generator reads it here, and prints it into tilewright.h. */
#ifndef TW_VERSION_H
#define TW_VERSION_H

#include <tilewright.h>

#include "plan_api.h"

/* Last, because it renames what comes after it. */
#include "names.h"

#define TW_RUNTIME_MAJOR 1
#define TW_RUNTIME_MINOR 0
#define TW_RUNTIME_PATCH 0

#if TW_VERSION_MAJOR != TW_RUNTIME_MAJOR || TW_VERSION_MINOR != TW_RUNTIME_MINOR || TW_VERSION_PATCH != TW_RUNTIME_PATCH
#define TW_QUOTED(number) #number
#define TW_DOTTED(major, minor, patch) TW_QUOTED(major) "." TW_QUOTED(minor) "." TW_QUOTED(patch)
TW_MIXED_WITH("runtime " TW_DOTTED(TW_RUNTIME_MAJOR, TW_RUNTIME_MINOR, TW_RUNTIME_PATCH));
#endif

#endif
