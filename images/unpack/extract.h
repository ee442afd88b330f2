/* From an archive's bytes to a root filesystem. The caller is confined already. */
#pragma once

#include "images/unpack/protocol.h"
#include "runtime/base/error.h"

/* Makes the directory `path` and fills it, reading `input_fd` to its end. Clears the umask. */
MUST_CHECK int extract_archive(int input_fd, const char *path, const struct unpack_limits *limits,
			       struct unpack_report *report, struct error *err);
