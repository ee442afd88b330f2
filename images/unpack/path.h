/* The names of an archive's entries. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "runtime/base/error.h"

/*
 * Writes `name` relative to the root, with no empty or "." component; the root itself is "".
 * Refuses "..", and a path that is too long or too deep.
 */
MUST_CHECK int path_clean(char out[PATH_MAX], const char *name, struct error *err);

/* Copies all before the last slash into `parent`, and returns what follows it. */
const char *path_split(const char *path, char parent[PATH_MAX]);

/* Adds a component to a clean path. Sets errno if the result would be too long. */
MUST_CHECK int path_append(char path[PATH_MAX], const char *name, size_t length);

/* Starts zeroed. */
struct path_set {
	void *tree;
};

/* Returns 1 if `path` is new, or 0. */
MUST_CHECK int path_set_add(struct path_set *set, const char *path, struct error *err);
bool path_set_has(const struct path_set *set, const char *path);
void path_set_clear(struct path_set *set);
