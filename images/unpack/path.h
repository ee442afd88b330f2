/* The names of an archive's entries. */
#pragma once

#include <limits.h>

#include "runtime/base/error.h"

/*
 * Writes `name` relative to the root, with no empty or "." component; the root itself is "".
 * Refuses "..", and a path that is too long or too deep.
 */
MUST_CHECK int path_clean(char out[PATH_MAX], const char *name, struct error *err);

/* Copies all before the last slash into `parent`, and returns what follows it. */
const char *path_split(const char *path, char parent[PATH_MAX]);
