/* Patterns of paths, with `*`, `?`, `[...]`, and `**` for any number of folders. */
#pragma once

#include <stdbool.h>

#include "runtime/base/json.h"

bool path_glob_is_pattern(const char *text);

/* Appends what `pattern` now matches in `folder` ("" is the root). A leading dot is not special. */
MUST_CHECK int path_glob_expand(const char *folder, const char *pattern, json_t *paths,
				struct error *err);

/* Fails if `path` is not UTF-8, or the list is full. */
MUST_CHECK int path_glob_append(json_t *paths, const char *path, struct error *err);
