/* A private folder beside a download's destination, which holds the download until it is whole. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

/* What is downloaded has this name in the folder. */
#define STAGED "new"

struct staging {
	int fd;
	int lifeline; /* when this closes, however we end, the sweeper removes the folder */
	pid_t sweeper;
};

/* Makes the folder in `dir_fd`. Close it whatever the outcome. */
MUST_CHECK int staging_open(struct staging *staging, int dir_fd, struct error *err);
void staging_close(struct staging *staging);

/*
 * Moves STAGED to `name` in `dir_fd`. Folders merge, and files and links replace their like; no
 * link there is followed. If a folder would meet something else, nothing is moved.
 */
MUST_CHECK int staging_commit(const struct staging *staging, int dir_fd, const char *name,
			      struct error *err);
