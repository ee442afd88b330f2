/* Unpacking a tar archive that is not trusted. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

typedef ssize_t tree_source(void *data, size_t size, struct error *err);

/* Reads `source` to its end, and makes DRAFT_TOP in `draft_fd`. */
MUST_CHECK int tree_unpack(tree_source *source, int draft_fd, struct error *err);
