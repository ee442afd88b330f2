/* What one archive may cost. docs/images.md repeats these. */
#pragma once

#include "runtime/base/units.h"

#define UNPACK_DEFAULT_MAX_BYTES (64 * GIB)
#define UNPACK_DEFAULT_MAX_ENTRIES 4000000U
#define UNPACK_MAX_DEPTH 256U
#define UNPACK_MAX_MEMORY (512 * MIB)
#define UNPACK_MAX_CPU_SECONDS 3600

/* Of an archive of images. */
#define UNPACK_MAX_LAYERS 256U
#define UNPACK_MAX_IMAGES 64U
#define UNPACK_MAX_NAMES 64U          /* for one image */
#define UNPACK_MAX_DOCUMENT (4 * MIB) /* an index, a manifest or a configuration */
#define UNPACK_MAX_DOCUMENTS 1024U
#define UNPACK_MAX_NESTING 8U

/* Headers and padding: all that a tar holds besides the contents of its files. */
#define UNPACK_OVERHEAD (64 * MIB)
#define UNPACK_OVERHEAD_PER_ENTRY (4 * KIB)
