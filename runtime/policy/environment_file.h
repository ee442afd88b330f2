/* An environment as people write it: in a file or a request, in our form or the hosted agents'. */
#pragma once

#include "runtime/policy/environment.h"
#include "runtime/policy/settings_file.h"

struct environment_file {
	const char *name;   /* for messages */
	const char *folder; /* absolute: where relative paths start */
	const char *bytes;  /* up to SETTINGS_FILE_MAX_BYTES */
	size_t length;
	bool (*is_file)(const char *image); /* whether `image` is a path; NULL if it never is */
};

/* Returns a valid document in our form, whose paths are absolute. It does no I/O. */
json_t *environment_file_read(const struct environment_file *file, struct error *err);

/* environment_parse() for either form. It refuses the keys that only the manager sets. */
struct environment *environment_parse_written(json_t *document, struct error *err);
