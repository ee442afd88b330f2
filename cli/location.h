/* An operand that may be SESSION:PATH, and what its spelling says. It does no I/O. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct location {
	char session[128]; /* "" for a path of the caller's */
	const char *path;  /* borrowed, and never empty */
};

/* A session is meant if a name and a colon come first; so "./a:b" is a path. */
struct location location_parse(const char *word);

/* "x/" and "x/." can only be folders. */
bool location_needs_folder(const char *path);

/* The name of a copy of `path`. NULL for "x/.", "." and "/", which mean the contents alone. */
const char *location_name(const char *path, char out[PATH_MAX]);
