/* A path at which something is to appear, and whose parents may not exist yet. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "runtime/base/error.h"

struct destination {
	char path[PATH_MAX]; /* with no slash at its end, unless it is the root */
	size_t standing;     /* the length of the part of it that is a folder already */
	int folder_fd;       /* that folder */
};

enum destination_kind {
	DESTINATION_NAME,   /* a link there is the thing itself */
	DESTINATION_FILE,   /* a link there is followed, even if it leads to nothing yet */
	DESTINATION_FOLDER, /* the same, and it may be the standing folder itself */
};

/* `folder_fd` starts as -1. Close it whatever the outcome. */
MUST_CHECK int destination_open(struct destination *destination, const char *path,
				enum destination_kind kind, struct error *err);
void destination_close(struct destination *destination);

/* Whether all of the path is a folder already. */
bool destination_stands(const struct destination *destination);

MUST_CHECK int destination_make_parents(const struct destination *destination, struct error *err);

/* After a failure: takes away the parents that did not stand before, if they are empty. */
void destination_unmake_parents(const struct destination *destination);
