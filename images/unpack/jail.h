/* Confines the process that is about to parse an archive, or to walk what one made. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "runtime/base/error.h"

struct jail_options {
	int directory_fd; /* or -1 for an empty one */
	uid_t first_id;

	/* Directories that it may also read. Each is replaced by a view from which no way leads. */
	int *view_fds;
	size_t view_count;

	bool makes_stubs; /* see held.h */
};

/*
 * Makes `directory_fd`, which it closes, all that this process can see. The process becomes host
 * id `first_id`, while the files that it makes are owned on disk by ids 0 to 65535. After a
 * failure the caller may only report it and exit.
 */
MUST_CHECK int jail_enter(const struct jail_options *options, struct error *err);
