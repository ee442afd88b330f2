/* The folders that lie on a session's scratch, and careful steps through what they hold. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "runtime/base/cleanup.h"

/* From the session's root; the first is /scratch. It ends with NULL. */
extern const char *const scratch_tree_folders[];

/*
 * Opens the folder `path` of the session for reading, if it is on the same filesystem as `like`.
 * Otherwise a host path or a volume covers it, and this fails with EXDEV.
 */
MUST_CHECK int scratch_tree_open_folder(int root_fd, const char *path, const char *like);

/* Opens `name`, never through a link (ELOOP) or into a mount (EXDEV), and never waits. */
MUST_CHECK int scratch_tree_open_child(int dir_fd, const char *name, int flags);

struct extent {
	off_t start, end;
};

/*
 * Moves `extent`, which starts zeroed, to the next stretch below `size` that is not a hole.
 * Returns 1, or 0 after the last, or -1.
 */
MUST_CHECK int scratch_tree_next_extent(int fd, off_t size, struct extent *extent);

/* Calls `visit` for each "user." attribute, until one call fails. */
MUST_CHECK int scratch_tree_visit_attributes(int fd,
					     int (*visit)(void *context, const char *name,
							  const void *value, size_t size),
					     void *context);
