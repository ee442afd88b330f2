/* Comparing absolute paths that have no link, "." or ".." in them. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Whether `path` is `folder` or lies in it. */
static inline bool path_is_within(const char *path, const char *folder)
{
	size_t length = folder[1] ? strlen(folder) : 0;

	return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}
