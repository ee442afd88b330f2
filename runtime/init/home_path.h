/* A leading ~ in a path, for a command with COMMAND_HOME. */
#pragma once

#include <limits.h>

#include "runtime/base/error.h"

/* If `*path` is ~ or starts with ~/, points it at `room`, with `home` in the place of the ~. */
MUST_CHECK int home_path_expand(const char **path, const char *home, char room[PATH_MAX],
				struct error *err);
