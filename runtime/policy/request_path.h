/*
 * The one spelling of a URL's path. Servers agree on what a path in this form names; a path that
 * they could read in different ways has no such form.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "runtime/base/error.h"

#define REQUEST_PATH_MAX 8192
#define REQUEST_PATH_SIZE (3 * REQUEST_PATH_MAX + 1)

/* `path` is untrusted, and has no query. Normalizing twice changes nothing. */
MUST_CHECK int request_path_normalize(char out[REQUEST_PATH_SIZE], const char *path, size_t length,
				      struct error *err);

/* Both are normalized. A last `*` matches the rest; any other stays within one segment. */
bool request_path_matches(const char *pattern, const char *path);

/* Whether `pattern` is sure to match all that `other` does. */
bool request_path_covers(const char *pattern, const char *other);

/* The byte that the "%XX" at `text` stands for, or -1 if there is no such escape. */
int request_path_escape_at(const char *text, size_t length);
