/* What one archive may cost. docs/images.md repeats these. */
#pragma once

#include "runtime/base/units.h"

#define UNPACK_DEFAULT_MAX_BYTES (64 * GIB)
#define UNPACK_DEFAULT_MAX_ENTRIES 4000000U
#define UNPACK_MAX_DEPTH 256U
#define UNPACK_MAX_MEMORY (512 * MIB)
#define UNPACK_MAX_CPU_SECONDS 3600

/* Headers and padding: all that a tar holds besides the contents of its files. */
#define UNPACK_OVERHEAD (64 * MIB)
#define UNPACK_OVERHEAD_PER_ENTRY (4 * KIB)
