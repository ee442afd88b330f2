/* Building a tree in a draft from entries that are not trusted. No link in it is ever followed. */
#pragma once

#include <archive_entry.h>
#include <stdbool.h>

#include "runtime/base/error.h"

struct tree_builder {
	int draft_fd;
	bool keeps_owners;

	/* Writes the contents of the regular file that is being added. */
	int (*fill)(void *context, int fd, struct error *err);
	void *context;
};

/* Makes missing parents. A later entry replaces an earlier one, unless that is a folder. */
MUST_CHECK int tree_build_add(const struct tree_builder *builder, struct archive_entry *entry,
			      struct error *err);

/* fchmodat(), but where the session may set no setuid or setgid bit, it sets the rest. */
MUST_CHECK int tree_build_set_mode(int dir_fd, const char *name, mode_t mode);
